//! Marks that hold no ids.

use crate::common::{DAY, HOUR, NOON, Protocols, server_at_noon};
use crate::support::{Client, Reply};

fn signals(dedup: &str, share: &str) -> String {
    format!(r#""signals": {{"view": {{"kind": "count", "dedup": "{dedup}", "approximate": {share}}}}}"#)
}

/// Each number is a first view, of one of 100 items.
fn views(client: &mut Client, numbers: std::ops::Range<usize>) -> Vec<Reply> {
    client.run_all(numbers.map(|number| format!("HOT.VIEW b item-{} actor-{}", number % 100, number / 100)))
}

fn refused(replies: &[Reply]) -> usize {
    replies.iter().filter(|reply| reply.int() == 0).count()
}

#[test]
fn a_repeat_never_counts_whatever_became_of_its_item_and_actor() {
    let mut both = Protocols::defined(&signals("day", "0.001"));
    both.expect("HOT.MADD b view 3 kettle ann kettle ann mug ann", "[1, 0, 1]");
    both.expect("HOT.FORGET b ann", "0");
    both.expect("HOT.MERGE b ann bob", "0");
    both.run("HOT.DEL b mug");
    both.expect("HOT.MADD b view 3 kettle ann mug ann kettle bob", "[0, 0, 1]");
    both.expect_fields("HOT.GET b mug FOR ann", "values.view mine.view", "0 1");
    both.expect("HOT.TOP b 5 FOR cy FILTER mine.view>0", "[]");
    assert_eq!(both.server.run("HOT.INFO b").pick("items actors"), "1 0");

    both.run("HOT.CLEAR b today MARKS");
    both.expect("HOT.VIEW b kettle ann", "1");
    both.tick(NOON + DAY / 2);
    both.expect(&format!("HOT.VIEW b kettle ann AT {}", NOON + 11 * HOUR), "0");
    both.expect("HOT.VIEW b kettle ann", "1");
}

#[test]
fn a_replica_and_a_restart_make_the_same_few_mistakes() {
    let (steady, mut restarted) = (server_at_noon(), server_at_noon());
    let replica = steady.replica();
    for server in [&steady, &restarted] {
        server.run(&Protocols::define(&signals("forever", "0.05")));
    }
    let mut mistakes = 0;
    for numbers in [0..50, 50..500, 500..5_000, 5_000..20_000] {
        let replies = views(&mut steady.connect(), numbers.clone());
        assert_eq!(views(&mut restarted.connect(), numbers.clone()), replies);
        mistakes += refused(&replies);
        assert!(mistakes <= numbers.end / 20, "{mistakes} mistakes in {}", numbers.end);
        restarted.run("SAVE");
        restarted.restart();
    }
    assert!(mistakes > 0);
    assert_eq!(refused(&views(&mut restarted.connect(), 0..20_000)), 20_000);
    replica.assert_mirrors(&steady);
    replica.run("REPLICAOF NO ONE");
    let replies = views(&mut steady.connect(), 20_000..30_000);
    assert!(refused(&replies) > 0);
    assert_eq!(views(&mut replica.connect(), 20_000..30_000), replies);
}

#[test]
fn a_viewers_list_takes_in_new_mistakes_within_a_minute() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(&Protocols::define(&signals("forever", "0.05")));
    client.run(&format!("HOT.TICK b {NOON}"));
    client.run_all((0..10_000).map(|item| format!("HOT.VIEW b old-{item} '' BACKFILL")));
    let seen = "FOR nobody FILTER mine.view>0";
    client.expect(&format!("HOT.TOP b 1000 {seen}"), "[]");
    // So few that the cached list could catch up from the changes.
    views(&mut client, 0..100);
    client.run(&format!("HOT.TICK b {}", NOON + 60_000));
    client.run("COPY b fresh");
    let mistaken = client.run(&format!("HOT.TOP fresh 1000 {seen}"));
    assert!(mistaken.to_string().contains("old-"));
    assert_eq!(client.run(&format!("HOT.TOP b 1000 {seen}")), mistaken);
}

#[test]
fn it_is_for_calendar_and_forever_dedup_and_a_change_needs_force() {
    let mut both = Protocols::defined(&signals("day", "0.001"));
    for (fields, cause) in [
        (signals("none", "0.001"), "needs a dedup of hour, day, week, month or forever"),
        (signals("10m", "0.001"), "needs a dedup of"),
        (signals("day", "0.051"), "from 0.000001 to 0.05"),
        (signals("day", "0"), "from 0.000001 to 0.05"),
        (r#""signals": {"like": {"kind": "toggle", "approximate": 0.01}}"#.into(), "approximate"),
        (signals("day", "0.01"), "the dedup marks of signal 'view' (another approximate)"),
    ] {
        let error = both.refuse(&Protocols::define(&fields), "ERR");
        assert!(error.contains(cause), "{fields}: {error}");
    }
    both.run("HOT.VIEW b kettle ann");
    both.run(&format!("{} FORCE", Protocols::define(&signals("day", "0.01"))));
    both.expect("HOT.VIEW b kettle ann", "1");
    both.expect_fields("HOT.GET b kettle", "values.view", "2");
}
