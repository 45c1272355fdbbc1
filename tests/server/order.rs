//! Toggles and ratings go by their times, and an undone toggle leaves the time that it went to.

use crate::common::{DAY, HOUR, NOON, Protocols};

const EARLIER: i64 = NOON - 2_000;

const DAY_AND_EVER: &str = r#""default_window": "today",
    "windows": {"today": {"kind": "calendar", "period": "day", "keep": 90}, "ever": {"kind": "total"}}"#;

#[test]
fn an_event_that_arrives_after_a_later_one_is_a_duplicate() {
    let mut both = Protocols::furnished();
    both.expect("HOT.UNLIKE b pan zoe", "0");
    both.expect("HOT.RATE b pan zoe 1", "1");
    both.expect("HOT.LIKE b kettle ann", "0");
    both.server.run("DEBUG RELOAD");
    both.expect_fields(&format!("HOT.LIKE b pan zoe AT {EARLIER} DETAILS"), "outcome mine.like", "'duplicate' 0");
    both.expect_fields(&format!("HOT.RATE b pan zoe 5 AT {EARLIER} DETAILS"), "outcome mine.rating", "'duplicate' 1.0");
    both.expect(&format!("HOT.UNDO b rating pan zoe AT {EARLIER}"), "0");
    both.expect(&format!("HOT.UNLIKE b kettle ann AT {EARLIER}"), "0");
    both.expect("HOT.LIKE b pan zoe", "1");
}

#[test]
fn a_repeated_like_guards_against_an_unlike_from_between_the_two() {
    let mut both = Protocols::defined(DAY_AND_EVER);
    let replica = both.server.replica();
    both.expect(&format!("HOT.LIKE b pan zoe AT {}", EARLIER - 1), "1");
    both.expect("HOT.LIKE b pan zoe", "0");
    replica.assert_mirrors(&both.server);
    both.expect(&format!("HOT.UNLIKE b pan zoe AT {EARLIER}"), "0");
}

#[test]
fn a_vote_is_the_latest_for_its_whole_group() {
    let mut both = Protocols::defined(
        r#""signals": {"up": {"kind": "toggle", "group": "vote"}, "down": {"kind": "toggle", "group": "vote"}}"#,
    );
    both.expect("HOT.ADD b down post ann", "1");
    both.expect_fields(&format!("HOT.ADD b up post ann AT {EARLIER} DETAILS"), "mine", "{down: 1, up: 0}");
}

#[test]
fn a_blocked_event_and_an_erased_one_guard_nothing() {
    let mut both = Protocols::defined(DAY_AND_EVER);
    for (actor, lines) in [
        ("ann", "BLOCK b ann; LIKE b pan ann; UNBLOCK b ann"),
        ("bob", "UNLIKE b pan bob; FORGET b bob"),
        ("cy", "UNLIKE b pan cy; DEL b pan"),
        ("dee", "UNLIKE b pan dee; MERGE b dee member"),
    ] {
        lines.split("; ").for_each(|line| drop(both.run(&format!("HOT.{line}"))));
        both.expect(&format!("HOT.LIKE b pan {actor} AT {EARLIER}"), "1");
    }
    both.expect(&format!("HOT.LIKE b pan member AT {EARLIER}"), "0");
}

#[test]
fn a_merge_leaves_one_like_today_on_a_default_board() {
    let mut both = Protocols::start();
    both.expect("HOT.MADD b like 2 kettle guest kettle member", "[1, 1]");
    both.run("HOT.MERGE b guest member");
    both.expect_fields("HOT.GET b kettle", "values.like standing.like", "1 1");
}

#[test]
fn forgetting_an_old_like_leaves_today_alone() {
    let mut both = Protocols::defined(DAY_AND_EVER);
    both.run("HOT.LIKE b kettle ann");
    both.run("HOT.LIKE b kettle old IMPORT");
    both.tick(NOON + 60 * DAY);
    both.run("HOT.LIKE b kettle bob");
    both.expect("HOT.FORGET b ann", "1");
    both.expect("HOT.FORGET b old", "1");
    both.expect("HOT.TOP b 5", "['kettle']");
    for (list, likes) in [("AGO 0", "1"), ("AGO 60", "0"), ("WINDOW ever", "1")] {
        both.expect_fields(&format!("HOT.GET b kettle {list}"), "values.like", likes);
    }
}

#[test]
fn a_window_that_was_made_cleared_or_imported_into_since_a_like_loses_nothing() {
    let with_week = DAY_AND_EVER.replace(r#""ever""#, r#""week": {"kind": "calendar", "period": "week"}, "ever""#);
    for (change, window) in [
        (Protocols::define(&with_week), "week"),
        ("HOT.CLEAR b today".into(), "today"),
        ("HOT.IMPORT b today like kettle 0".into(), "today"),
    ] {
        let mut both = Protocols::defined(DAY_AND_EVER);
        both.run("HOT.LIKE b kettle ann");
        both.run(&change);
        both.run("HOT.LIKE b kettle bob");
        both.server.run("DEBUG RELOAD");
        both.tick(NOON + HOUR);
        both.run("HOT.FORGET b ann");
        both.expect_fields(&format!("HOT.GET b kettle WINDOW {window}"), "values.like", "1");
        both.run("HOT.FORGET b bob");
        both.expect_fields(&format!("HOT.GET b kettle WINDOW {window}"), "values.like", "0");
    }
}

#[test]
fn a_blocked_actors_undos_of_nothing_leave_no_trace() {
    let mut both = Protocols::defined(DAY_AND_EVER);
    both.run("HOT.BLOCK b bot");
    let before = both.server.digest();
    both.expect("HOT.UNLIKE b pan bot", "0");
    assert_eq!(both.server.digest(), before);
}

#[test]
fn the_order_holds_after_any_number_of_clock_repairs() {
    let mut both = Protocols::defined(DAY_AND_EVER);
    both.run("HOT.UNLIKE b pan ann");
    both.server.connect().run_all(vec![format!("HOT.TICK b {NOON} FORCE"); 1 << 16]);
    both.run("HOT.UNLIKE b mug ann");
    both.expect(&format!("HOT.MADD b like 3 pan ann mug ann cup ann AT {EARLIER}"), "[0, 0, 1]");
}
