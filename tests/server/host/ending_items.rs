//! `expire_items`: the primary deletes the items that have ended, and tells its replicas and its AOF.

use std::fs;

use crate::common::{DAY, HOUR, MINUTE, NOON, Waiter, server_at_noon};
use crate::support::{Server, wait_until};

/// The item `first` expires in two hours and `second` in four. `lasting` never does.
fn hold_auctions(server: &Server, clock: &str) {
    server.connect().run_all([
        format!(
            r#"HOT.DEFINE b '{{"clock": "{clock}", "expire_items": "1h", "windows": {{"w": {{"kind": "total"}}}}}}'"#
        ),
        format!("HOT.TICK b {NOON}"),
        format!("HOT.SET b first UNTIL {}", NOON + HOUR),
        format!("HOT.SET b second UNTIL {}", NOON + 3 * HOUR),
        "HOT.SET b lasting TAGS 1 red".into(),
        "HOT.MADD b view 3 first ann second ann lasting ann".into(),
    ]);
}

fn stored(server: &Server) -> String {
    server.run("HOT.TOP b 9 INVISIBLE").texts().join(" ")
}

#[test]
fn the_primary_deletes_an_item_when_it_is_due_and_its_replica_never_does_by_itself() {
    let primary = server_at_noon();
    let replica = Server::stopped().clock(NOON + 400 * DAY).started();
    replica.follow(&primary);
    hold_auctions(&primary, "wall");
    primary.set_clock(NOON + 2 * HOUR - MINUTE);
    [&primary, &replica].into_iter().for_each(Server::let_timers_run);
    replica.assert_mirrors(&primary);
    assert_eq!([stored(&primary), stored(&replica)], ["first lasting second"; 2]);

    let waiter = Waiter::on(&replica, "b", "9 INVISIBLE");
    primary.set_clock(NOON + 2 * HOUR);
    waiter.expect("['lasting', 'second']");
    replica.assert_mirrors(&primary);

    replica.run("REPLICAOF NO ONE");
    wait_until("the new primary deletes the other", || stored(&replica) == "lasting");
}

#[test]
fn a_deletion_is_announced_and_goes_to_the_aof() {
    let config = "appendonly yes\nappendfsync always\nnotify-keyspace-events Ed";
    let mut server = Server::stopped().clock(NOON).config(config).started();
    hold_auctions(&server, "wall");
    let mut subscriber = server.connect();
    subscriber.send("SUBSCRIBE __keyevent@0__:hot.del");
    subscriber.next_push();
    server.set_clock(NOON + 3 * HOUR);
    assert_eq!(subscriber.next_push().items()[2].text(), "b");
    let digest = server.digest();

    server.kill();
    let files = fs::read_dir(server.dir().join("appendonlydir")).unwrap();
    let aof = Vec::from_iter(files.flat_map(|file| fs::read(file.unwrap().path()).unwrap()));
    assert!(String::from_utf8_lossy(&aof).contains("HOT.DEL\r\n$1\r\nb\r\n$5\r\nfirst\r\n"));
    server.set_clock(NOON);
    server.boot();
    assert_eq!((stored(&server), server.digest()), ("lasting second".into(), digest));
}

#[test]
fn a_paused_primary_deletes_nothing_until_the_pause_ends() {
    let primary = server_at_noon();
    let replica = primary.replica();
    hold_auctions(&primary, "wall");
    primary.run("CLIENT PAUSE 8640000000 WRITE");
    let offset = primary.info("master_repl_offset");
    primary.set_clock(NOON + DAY);
    primary.let_timers_run();
    assert_eq!((stored(&primary), primary.info("master_repl_offset")), ("first lasting second".into(), offset));
    primary.run("CLIENT UNPAUSE");
    wait_until("the replica has the deletions", || stored(&replica) == "lasting");
    replica.assert_mirrors(&primary);
}

#[test]
fn on_the_event_clock_only_the_boards_own_time_counts() {
    let mut server = server_at_noon();
    hold_auctions(&server, "event");
    server.set_clock(NOON + DAY);
    server.let_timers_run();
    assert_eq!(stored(&server), "first lasting second");
    server.restart();
    server.run(&format!("HOT.TICK b {}", NOON + 2 * HOUR));
    wait_until("a tick ends the first", || stored(&server) == "lasting second");
    server.run(&format!("HOT.VIEW b lasting bob AT {}", NOON + 4 * HOUR));
    wait_until("an event ends the second", || stored(&server) == "lasting");
}

#[test]
fn a_former_primary_whose_clock_was_ahead_goes_by_the_event_clock_too() {
    let (first, second) = (server_at_noon(), server_at_noon());
    second.follow(&first);
    hold_auctions(&first, "wall");
    second.catch_up_with(&first);
    // The pause keeps this time from being stored, though a reader has seen it.
    first.run("CLIENT PAUSE 8640000000 WRITE");
    first.set_clock(NOON + 2 * HOUR);
    first.connect().expect("HOT.TOP b 9", "['lasting', 'second']");
    second.run("REPLICAOF NO ONE");
    first.follow_and_unpause(&second);
    second.run(r#"HOT.DEFINE b '{"clock": "event", "expire_items": "1h", "windows": {"w": {"kind": "total"}}}' FORCE"#);
    first.catch_up_with(&second);

    first.run("REPLICAOF NO ONE");
    let changes = first.info("rdb_changes_since_last_save");
    first.let_timers_run();
    assert_eq!(first.info("rdb_changes_since_last_save"), changes);
    assert_eq!(stored(&first), "first lasting second");
}

#[test]
fn a_replica_also_deletes_an_item_that_belongs_to_another_shard() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    // A board that becomes a shard looks at its first 1,000 items only. The CRC-32 of `a` is odd, and of `d` even.
    let own = (0..).map(|item: u32| item.to_string()).filter(|item| crc32fast::hash(item.as_bytes()).is_multiple_of(2));
    client.run_all(own.take(1_000).map(|item| format!("HOT.HIDE b {item}")));
    client.run_all(["a", "d"].map(|item| format!("HOT.SET b {item} UNTIL {}", NOON + HOUR)));
    client.expect(r#"HOT.DEFINE b '{"expire_items": "1h", "shard": {"index": 0, "of": 2}}'"#, "OK");
    primary.set_clock(NOON + 2 * HOUR);
    wait_until("both have gone", || client.run("HOT.INFO b").field("items").int() == 1_000);
    replica.assert_mirrors(&primary);
}

#[test]
fn a_late_view_does_not_bring_an_item_back() {
    let server = server_at_noon();
    hold_auctions(&server, "wall");
    server.set_clock(NOON + DAY);
    wait_until("both have gone", || stored(&server) == "lasting");
    let mut client = server.connect();
    client.run_all(["HOT.VIEW b first bob", "HOT.SET b first AVAILABLE 1"]);
    let explanation = client.run("HOT.EXPLAIN b first");
    assert_eq!(explanation.pick("visible rank reasons"), "0 nil ['unavailable']");
    assert!(explanation.pick("advice").contains("expire_items"), "{explanation}");
    client.run("HOT.SET b first DATA {}");
    client.expect("HOT.TOP b 9", "['first', 'lasting']");
}

#[test]
fn a_board_of_mostly_ended_items_warns_and_one_line_of_the_definition_clears_them() {
    const WARNING: &str =
        r#"Over half of the items are past their UNTIL, and still take memory; "expire_items" deletes them."#;
    let server = server_at_noon();
    let mut client = server.connect();
    let is_warned = || server.run("HOT.INFO b").field("warnings").texts().contains(&WARNING);
    let set = |item: i32, until: i64| format!("HOT.SET b {item} UNTIL {until}");
    client.run_all((1..10_000).map(|item| set(item, if item <= 5_001 { NOON - DAY } else { NOON + DAY })));
    assert!(!is_warned(), "with 9,999 items");
    client.run(&set(10_000, NOON + DAY));
    assert!(is_warned());
    client.run(&set(1, NOON + DAY));
    assert!(!is_warned(), "with exactly half");
    server.set_clock(NOON + 2 * DAY);
    assert!(is_warned());

    let memory = client.run("MEMORY USAGE b").int();
    client.run(r#"HOT.DEFINE b '{"expire_items": "7d"}'"#);
    assert!(!is_warned(), "with expire_items");
    client.run(r#"HOT.DEFINE b '{"expire_items": "1h"}'"#);
    wait_until("all have gone", || client.run("HOT.INFO b").field("items").int() == 0);
    wait_until("the memory is back", || client.run("MEMORY USAGE b").int() <= memory / 10);
}
