//! Blocking, merging and erasing actors.

use crate::common::{DAY, HOUR, MINUTE, NOON, Protocols};

#[test]
fn a_blocked_actors_events_change_nothing_but_the_event_clock() {
    let mut both = Protocols::furnished();
    both.expect("HOT.BLOCK b ann ann troll", "1");
    let before = both.server.digest();
    both.expect_fields("HOT.LIKE b pan ann DETAILS", "outcome", "'blocked'");
    both.expect("HOT.MADD b trade 1 new ann BACKFILL OUTCOMES", "['blocked']");
    both.expect("HOT.ADD b trade pan ann ID order-2", "0");
    assert_eq!(both.server.digest(), before);
    both.refuse("HOT.RATE b pan ann 9", "ERR");
    both.refuse(&format!("HOT.VIEW b pan ann AT {}", NOON - DAY), "LATE");
    both.expect(&format!("HOT.VIEW b pan ann AT {}", NOON + MINUTE), "0");
    both.expect_fields("HOT.INFO b", "now blocked blocked_actors", &format!("{} 4 2", NOON + MINUTE));
    assert_eq!(both.server.info_number("hot_events_blocked"), 8);

    both.expect("HOT.UNLIKE b kettle ann", "1");
    both.expect("HOT.LIKE b mug ann IMPORT", "1");
    both.run("HOT.FORGET b ann");
    both.expect("HOT.VIEW b pan ann", "0");
    both.expect("HOT.UNBLOCK b ann bob", "1");
    both.expect("HOT.ADD b trade pan ann ID order-2", "1");
}

#[test]
fn only_blocking_makes_a_board() {
    let mut both = Protocols::start();
    both.expect("HOT.UNBLOCK b bot", "0");
    both.expect("HOT.MERGE b guest member", "0");
    both.refuse("HOT.MERGE b guest guest", "ERR");
    both.expect("EXISTS b", "0");
    both.expect("HOT.BLOCK b bot", "1");
    both.expect("HOT.VIEW b kettle bot", "0");
}

fn forum() -> Protocols {
    Protocols::defined(
        r#""journal": "7d", "drain": true, "signals": {"view": {"kind": "count", "dedup": "day"}, "peek": {"kind": "count", "dedup": "30m"},
            "up": {"kind": "toggle", "group": "vote", "actors": true}, "down": {"kind": "toggle", "group": "vote"}}"#,
    )
}

#[test]
fn a_guest_who_signs_in_keeps_their_marks_votes_and_history() {
    let mut both = forum();
    both.run("HOT.ADD b peek post member");
    both.tick(NOON + 20 * MINUTE);
    for signal in ["view", "peek", "up"] {
        both.run(&format!("HOT.ADD b {signal} post guest"));
    }
    both.tick(NOON + 40 * MINUTE);
    both.expect("HOT.MERGE b guest member", "1");
    both.expect_fields(
        "HOT.GET b post FOR member",
        "mine values",
        "{down: 0, peek: 1, up: 1, view: 1} {down: 0, peek: 2, up: 1, view: 1}",
    );
    both.expect_fields("HOT.GET b post FOR guest", "mine", "{down: 0, peek: 0, up: 0, view: 0}");
    both.expect("HOT.ACTORS b up post 9", &format!("[['member', 1, {}]]", NOON + 20 * MINUTE));
    both.expect("HOT.ITEMS b view member 9", "['post']");
    assert_eq!(
        both.server.run("HOT.DRAIN b").field("states").to_string(),
        "[['up', 'post', 'guest', 0], ['up', 'post', 'member', 1]]"
    );
    both.expect("HOT.RETRACT b member", "{events: 4, states: 1, more: 0}");
    both.expect("HOT.TOP b 9 ALL", "[]");
}

#[test]
fn the_members_own_vote_wins_and_the_guests_leaves_the_day_that_it_went_to() {
    let mut both = forum();
    both.run("HOT.MADD b up 2 same guest other guest");
    both.run("HOT.ADD b up undated guest IMPORT");
    both.tick(NOON + DAY);
    both.run("HOT.MADD b up 2 same member undated member");
    both.run("HOT.ADD b down other member");
    both.run("HOT.BLOCK b member");
    both.expect("HOT.MERGE b guest member", "0");
    both.expect_fields("HOT.GET b same", "standing.up", "2");
    both.run("HOT.UNBLOCK b member");
    both.expect("HOT.MERGE b guest member", "0");
    both.expect("HOT.TOP b 9 AGO 1 BY up", "[]");
    both.expect("HOT.TOP b 9 BY up+standing.up WITHSCORES", "['same', 2.0, 'undated', 2.0]");
}

#[test]
fn one_signal_of_an_actor_can_be_forgotten() {
    let mut both = Protocols::furnished();
    both.expect("HOT.FORGET b ann SIGNAL view", "0");
    both.expect_fields("HOT.GET b kettle FOR ann", "mine.view mine.like values.view", "0 1 2");
    both.expect("HOT.ITEMS b view ann 9", "[]");
    both.expect("HOT.ITEMS b trade ann 9", "['kettle']");
    both.expect("HOT.FORGET b ann SIGNAL like", "1");
    assert!(both.refuse("HOT.FORGET b ann SIGNAL views", "ERR").contains("unknown signal 'views'"));
}

#[test]
fn one_signal_of_a_period_can_be_cleared_with_its_marks() {
    let mut both = Protocols::furnished();
    both.expect("HOT.CARD b WINDOW ever FOR ann FILTER mine.view", "2");
    both.run("HOT.CLEAR b today AGO 1 MARKS");
    both.run("HOT.CLEAR b today SIGNAL like MARKS");
    both.expect_fields("HOT.GET b kettle FOR ann", "values.like values.view mine.like mine.view", "0 2 1 1");
    both.run("HOT.CLEAR b today MARKS");
    both.expect("HOT.CARD b WINDOW ever FOR ann FILTER mine.view", "0");
    both.expect("HOT.VIEW b kettle ann", "1");
    both.expect("HOT.ADD b peek mug ann", "0");
    assert!(both.refuse("HOT.CLEAR b hour MARKS", "ERR").contains("MARKS needs a calendar window"));
}

#[test]
fn after_forget_and_unblock_an_actor_is_nowhere_in_a_dump_but_in_rows_to_drain() {
    let both = Protocols::furnished();
    let (mut client, actor) = (both.server.connect(), "jane@example.org");
    client.run("CONFIG SET rdbcompression no");
    let is_in_dump = || both.server.run("DUMP b").bytes().windows(actor.len()).any(|bytes| bytes == actor.as_bytes());
    for line in [
        "VIEW b kettle ? ID page-1",
        "ADD b peek kettle ?",
        "ADD b trade kettle ? VALUE 2",
        &format!("ADD b trade pan ? AT {} BACKFILL", NOON - 30 * HOUR),
        "LIKE b kettle ?",
        "LIKE b mug ?",
        "UNLIKE b mug ?",
        "RATE b mug ? 4",
        "LIKE b pan guest",
        "MERGE b guest ?",
        "BLOCK b ?",
        "FORGET b ?",
    ] {
        client.run(&format!("HOT.{}", line.replace('?', actor)));
    }
    assert!(is_in_dump());
    let batch = client.run("HOT.DRAIN b").field("batch").int();
    client.run(&format!("HOT.ACK b {batch}"));
    assert!(is_in_dump());
    client.run(&format!("HOT.UNBLOCK b {actor}"));
    assert!(!is_in_dump());
}
