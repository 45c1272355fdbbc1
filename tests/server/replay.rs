//! `HOT.REPLAY`, and the receipts that it leaves.

use crate::common::{DAY, HOUR, NOON, Protocols, furnish, server_at_noon};
use crate::support::Client;

fn stamp(client: &mut Client) -> i64 {
    client.run("HOT.RECEIPTS b view").field("stamp").int()
}

#[test]
fn a_batch_applies_once_and_stops_at_the_first_event_that_is_refused() {
    let mut both = Protocols::furnished();
    let events = [
        format!("{NOON} view lamp zoe ''"),
        format!("{NOON} view lamp zoe ''"),
        format!("{NOON} view lamp troll ''"),
        format!("{NOON} like kettle ann undo"),
        format!("{} view lamp yan ''", NOON - DAY),
        format!("{NOON} view lamp xi ''"),
    ];
    let batch = format!("HOT.REPLAY b 0 7 6 {}", events.join(" "));
    let reply = both.run(&batch);
    assert_eq!(reply.pick("counted duplicates limited blocked"), "2 1 0 1");
    assert!(reply.field("error").text().starts_with("LATE "), "{reply}");
    assert!(both.refuse(&batch, "ERR").contains("another replay"));
    both.expect_fields("HOT.GET b lamp", "values.view", "1");

    let likes = both.run("HOT.RECEIPTS b like");
    let [receipt] = likes.field("receipts").items() else { panic!("{likes}") };
    let numbers = Vec::from_iter(receipt.items().iter().map(|number| number.int()));
    assert_eq!((&numbers[..4], numbers[5]), (&[7, NOON, NOON, 1][..], 2));
    assert_eq!(likes.field("earliest").int(), NOON - HOUR);
    both.refuse(&format!("HOT.REPLAY b {} 7 1 {}", likes.field("stamp"), events[4]), "LATE");
}

#[test]
fn a_backfill_yields_to_newer_states_and_to_those_with_no_time() {
    let mut both = Protocols::furnished();
    both.run("HOT.LIKE b pan old IMPORT");
    both.run("HOT.UNLIKE b pan zoe");
    let events =
        ["like kettle ann undo", "rating kettle ann 1", "like pan old undo", "like pan zoe ''", "like lamp yan ''"];
    let events = events.map(|event| format!("{} {event}", NOON - 365 * DAY)).join(" ");
    both.expect_fields(&format!("HOT.REPLAY b 0 1 5 {events} BACKFILL"), "counted duplicates error", "1 4 nil");
    both.expect_fields("HOT.GET b kettle FOR ann", "mine.like mine.rating", "1 4.5");
    both.expect("HOT.ACTORS b like pan 5", "[['old', 1, nil]]");
    both.expect("HOT.ITEMS b like yan 5", "['lamp']");
}

#[test]
fn receipts_stay_small_reach_a_replica_and_go_with_their_signal() {
    let primary = server_at_noon();
    let (replica, mut client) = (primary.replica(), primary.connect());
    furnish(&mut client, "b", "wall");
    let memory = |client: &mut Client| client.run("HOT.INFO b").field("memory").int();
    let before = memory(&mut client);
    for batch in 0..10 {
        let events = (0..5_000).map(|event| format!("{} view mug '' ''", NOON - DAY + batch * HOUR + event * 500));
        let line = format!("HOT.REPLAY b {} 1 5000 {} BACKFILL", stamp(&mut client), Vec::from_iter(events).join(" "));
        assert_eq!(client.run(&line).pick("counted error"), "5000 nil");
    }
    let receipts = client.run("HOT.RECEIPTS b view");
    assert_eq!(receipts.field("receipts").items().iter().map(|it| it.items()[3].int()).sum::<i64>(), 50_000);
    assert!((40_000..200_000).contains(&(memory(&mut client) - before)));
    replica.assert_mirrors(&primary);
    client.run("DEBUG RELOAD");
    assert_eq!(client.run("HOT.RECEIPTS b view").pick("stamp receipts"), receipts.pick("stamp receipts"));

    client.run(r#"HOT.DEFINE b '{"signals": {"view": {"kind": "toggle"}}}' FORCE"#);
    assert_eq!(client.run("HOT.RECEIPTS b view").pick("stamp receipts"), "0 []");
}

#[test]
fn bad_input_is_named() {
    let mut both = Protocols::furnished();
    for (line, cause) in [
        (format!("REPLAY b 0 1 2 {NOON} view mug zoe ''"), "the time is missing"),
        (format!("REPLAY b 0 1 1 {NOON} view mug zoe '' IMPORT"), "unknown option"),
        (format!("REPLAY b 0 -1 1 {NOON} view mug zoe ''"), "the run must be"),
        (format!("REPLAY b 0 1 1 {NOON} view mug zoe undo"), "can't be undone"),
        (format!("REPLAY b 0 1 1 {NOON} view mug '' ''"), "the actor is empty"),
        (format!("ADDRECEIPT b view 1 {NOON} {} 1 1 0", NOON - 1), "before the first"),
        (format!("ADDRECEIPT b view 1 {NOON} {NOON} 1 1 8"), "flags must be"),
        ("RECEIPTS b click".into(), "click"),
    ] {
        let error = both.refuse(&format!("HOT.{line}"), "ERR");
        assert!(error.contains(cause), "{line}: {error}");
    }
    both.refuse(&format!("HOT.REPLAY missing 0 1 1 {NOON} view mug zoe ''"), "NOBOARD");
}
