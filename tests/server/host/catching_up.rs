//! Work on a big board is done in slices, and no reply shows it half done.

use std::sync::Barrier;
use std::thread;

use crate::common::{HOUR, NOON, Waiter, add_many, all_new};
use crate::support::{Client, Reply, Server, wait_until};

const ITEMS: u32 = 60_000;
const PROBES: [&str; 4] =
    ["HOT.CARD b", "HOT.TOP b 3 WITHSCORES", "HOT.TOP b 3 OFFSET 15000 WITHSCORES", "HOT.GET b item-0059999"];

fn define(early_weight: u32) -> String {
    format!(
        r#"HOT.DEFINE b '{{"windows": {{"w": {{"kind": "sliding", "length": "2h", "step": "1h"}}}}, "signals": {{
            "early": {{"kind": "count", "dedup": "none", "weight": {early_weight}}}, "late": {{"kind": "count", "dedup": "none"}}}}}}'"#
    )
}

/// The first two thirds of the items have an event in the older step, and the last two thirds in the newer.
fn big_board() -> Server {
    let server = Server::stopped().clock(NOON).started();
    let mut client = server.connect();
    client.run(&define(2));
    add_many(&mut client, "b", "early", 0..ITEMS / 3 * 2, all_new);
    server.set_clock(NOON + HOUR);
    add_many(&mut client, "b", "late", ITEMS / 3..ITEMS, all_new);
    server
}

/// What `PROBES` give once the early events no longer score.
#[track_caller]
fn assert_only_late_events_score(replies: &[Reply]) {
    assert_eq!(replies[0].int(), 40_000);
    assert_eq!(replies[1].to_string(), "['item-0020000', 1.0, 'item-0020001', 1.0, 'item-0020002', 1.0]");
    assert_eq!(replies[2].to_string(), "['item-0035000', 1.0, 'item-0035001', 1.0, 'item-0035002', 1.0]");
    assert_eq!(replies[3].pick("rank"), "40000");
}

/// Reads on a primary and its replica all through `change`. Each reply must be the one from before
/// or the one from after, and never the former once the latter has been seen.
#[track_caller]
fn assert_no_reader_sees_half(change: impl FnOnce(&Server)) {
    let primary = big_board();
    let replica = primary.replica();
    let before = primary.connect().run_all(PROBES);
    let readers = [&primary, &primary, &replica].map(Server::connect);
    let start = Barrier::new(readers.len() + 1);
    let read_until_changed = |mut client: Client| {
        start.wait();
        let mut round = Vec::new();
        wait_until("the list changes", || {
            round = client.run_all(PROBES);
            round != before
        });
        let after = client.run_all(PROBES);
        assert_only_late_events_score(&after);
        let unchanged = round.iter().zip(&before).take_while(|(seen, old)| seen == old).count();
        assert_eq!(round[unchanged..], after[unchanged..]);
    };
    thread::scope(|scope| {
        for client in readers {
            scope.spawn(|| read_until_changed(client));
        }
        start.wait();
        change(&primary);
    });
    replica.assert_mirrors(&primary);
}

#[test]
fn while_a_big_step_expires() {
    assert_no_reader_sees_half(|primary| primary.set_clock(NOON + 2 * HOUR));
}

#[test]
fn while_a_big_board_is_re_weighted() {
    assert_no_reader_sees_half(|primary| drop(primary.run(&define(0))));
}

#[test]
fn a_reader_is_put_aside_and_woken_but_a_write_never_is() {
    let server = big_board();
    let mut client = server.connect();
    let sliced_reads = || server.info_number("hot_sliced_reads");
    let replies = client.run_all([&define(0), "HOT.ADD b late item-0059999 '' DETAILS"]);
    assert_eq!((replies[1].pick("outcome rank").as_str(), sliced_reads()), ("'counted' 1", 0));

    assert_eq!(client.run_all([&define(3), "HOT.CARD b"])[1].int(), 60_000);
    assert_eq!(sliced_reads(), 1);
    client.run_all(["HOT.ADD b late new ''", "HOT.CARD b", "HOT.TOP b 3 OFFSET 50000"]);
    assert_eq!(sliced_reads(), 1);
}

#[test]
fn the_very_next_read_is_whole_in_a_pipeline_a_transaction_and_a_script() {
    let server = big_board();
    let mut client = server.connect();
    let (change, undo) = (define(0), define(2));
    assert_only_late_events_score(&client.run_all([&*change].into_iter().chain(PROBES))[1..]);

    client.run_all([&undo, "HOT.CARD b"]);
    let transaction = client.run_all([&change, "MULTI"].into_iter().chain(PROBES).chain(["EXEC"]));
    assert_only_late_events_score(transaction.last().unwrap().items());

    client.run_all([&undo, "HOT.CARD b"]);
    assert_eq!(client.run_all([&change, r#"EVAL_RO 'return redis.call("HOT.CARD", KEYS[1])' 1 b"#])[1].int(), 40_000);
}

#[test]
fn a_long_pipeline_goes_on_after_a_read_that_finds_work_to_do() {
    let server = big_board();
    let reads = std::iter::repeat_n("HOT.CARD b".to_owned(), 5_000);
    let replies = server.connect().run_all([define(0)].into_iter().chain(reads));
    assert!(replies[1..].iter().all(|reply| reply.int() == 40_000));
}

#[test]
fn writes_and_dumps_in_the_middle_are_kept_whole() {
    let primary = big_board();
    let replica = primary.replica();
    let mut client = primary.connect();
    let replies = client.run_all([
        &define(0),
        "HOT.ADD b late item-0000007 '' VALUE 5",
        "HOT.DEL b item-0020000",
        "COPY b c",
        "HOT.ADD b late item-0059999 '' VALUE 2 DETAILS",
        "HOT.TOP b 3 WITHSCORES",
        "HOT.TOP c 2",
        "HOT.CARD b",
    ]);
    assert_eq!(replies[4].pick("outcome values.late rank"), "'counted' 3 2");
    assert_eq!(
        format!("{:?}", &replies[5..]),
        "[['item-0000007', 5.0, 'item-0059999', 3.0, 'item-0020001', 1.0], ['item-0000007', 'item-0020001'], 40000]"
    );
    replica.assert_mirrors(&primary);
}

#[test]
fn a_cache_that_was_filled_during_the_work_hears_of_later_changes() {
    let server = big_board();
    let (mut cache, mut writer) = (server.connect(), server.connect());
    cache.run("CLIENT TRACKING ON");
    let is_synchronous = server.version() < (7, 2);
    wait_until("a write comes during the work", || {
        cache.run_all([define(1), define(0)]);
        cache.take_pushes();
        cache.send("HOT.CARD b");
        // If the reader is put aside, this ends the tracking that its command began.
        let replies = writer.run_all(["MULTI", "INFO hot", "HOT.ADD b late item-0059999 ''", "EXEC"]);
        assert_eq!(cache.receive().int(), 40_000);
        let heard_before_the_reply = cache.take_pushes().len();
        let has_waited = replies[3].items()[0].text().contains("hot_waiting_clients:1");
        if is_synchronous { heard_before_the_reply == 1 } else { has_waited }
    });
    cache.run_all(is_synchronous.then_some("HOT.CARD b"));
    writer.run("HOT.ADD b late new ''");
    assert_eq!(cache.take_pushes().len(), 1);
}

#[test]
fn a_waiter_gets_the_whole_new_list() {
    let server = big_board();
    let waiter = Waiter::on(&server, "b", "2 OFFSET 39999");
    server.set_clock(NOON + 2 * HOUR);
    waiter.expect("['item-0059999']");
}

#[test]
fn a_reader_that_is_waiting_for_the_work_survives_the_loss_of_the_board() {
    let server = big_board();
    let mut other = server.connect();
    other.run("COPY b spare");
    for (loss, after) in [("UNLINK b", "0"), ("RENAME b c", "0"), ("SWAPDB 0 1", "0"), ("DEBUG RELOAD", "40000")] {
        let (mut reader, mut leaver) = (server.connect(), server.connect());
        reader.run(&define(0));
        reader.send("HOT.CARD b");
        leaver.send("HOT.CARD b");
        drop(leaver);
        other.run(loss);
        let length = reader.receive().to_string();
        assert!(length == "40000" || length == after || length.starts_with("(error) LOADING"), "{loss}: {length}");
        if loss.starts_with("SWAPDB") {
            other.run(loss);
        }
        other.run_all(["COPY spare b REPLACE", "HOT.CARD b"]);
    }
    wait_until("no client is blocked", || server.info_number("blocked_clients") == 0);
}

#[test]
fn many_items_ending_at_one_instant_leave_together() {
    let server = big_board();
    let mut client = server.connect();
    client.run_all((0..ITEMS / 3).map(|n| format!("HOT.SET b {} UNTIL {}", all_new(n)[0], NOON + HOUR + HOUR / 2)));
    server.set_clock(NOON + HOUR + HOUR / 2);
    client.run("PING");
    client.expect("HOT.CARD b", "40000");
}
