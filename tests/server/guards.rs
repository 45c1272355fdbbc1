//! What keeps an event from counting too often: rate limits and imports.

use crate::common::{MINUTE, NOON, Protocols};

#[test]
fn a_count_over_its_limit_replies_0_and_leaves_no_mark() {
    let mut both = Protocols::defined(
        r#""signals": {"view": {"kind": "count", "dedup": "day", "limit": {"events": 2, "per": "1m"}}}"#,
    );
    both.expect("HOT.MADD b view 4 a ann a ann b ann c ann", "[1, 0, 1, 0]");
    both.expect_fields("HOT.VIEW b c ann DETAILS", "outcome mine.view", "'limited' 0");
    both.expect("HOT.VIEW b c bob", "1");
    both.tick(NOON + MINUTE);
    both.expect("HOT.VIEW b c ann", "1");
    assert_eq!(both.server.run("HOT.INFO b").pick("counted duplicates limited"), "4 1 2");
}

#[test]
fn a_toggle_over_its_limit_is_refused_but_an_undo_never_is() {
    let mut both =
        Protocols::defined(r#""signals": {"like": {"kind": "toggle", "limit": {"events": 1, "per": "1m"}}}"#);
    both.expect("HOT.LIKE b a ann", "1");
    both.expect("HOT.LIKE b a ann", "0");
    both.refuse("HOT.LIKE b b ann", "LIMITED");
    both.refuse(&format!("HOT.LIKE b b ann ID token AT {}", NOON + 1), "LIMITED");
    both.expect("HOT.UNLIKE b a ann", "1");
    both.refuse("HOT.LIKE b a ann", "LIMITED");
}

#[test]
fn an_import_is_safe_to_repeat_and_reaches_total_windows_only() {
    let mut both = Protocols::furnished();
    let pending = both.server.run("HOT.INFO b").field("pending").int();
    for changed in ["1", "0"] {
        both.expect("HOT.ADD b view cup '' VALUE 100 IMPORT", changed);
        both.expect("HOT.RATE b cup ann 4 IMPORT", changed);
        both.expect("HOT.MADD b like 2 cup ann cup bob IMPORT", &format!("[{changed}, {changed}]"));
    }
    assert_eq!(both.server.run("HOT.INFO b").field("pending").int(), pending);
    both.expect_fields("HOT.GET b cup", "score standing.like", "0.0 2");

    both.expect("HOT.VIEW b cup ann", "1");
    both.expect_fields("HOT.GET b cup WINDOW ever", "values.view values.like values.rating", "101 2 4.0");
    both.expect_fields("HOT.ADD b view cup '' VALUE 0 IMPORT DETAILS WINDOW ever", "values.view", "1");
}

#[test]
fn the_import_of_a_count_needs_a_value() {
    let mut both = Protocols::furnished();
    for line in ["VIEW b heirloom ann", "ADD b view cup ann", "MADD b view 3 cup ann cup bob cup cy"] {
        assert!(both.refuse(&format!("HOT.{line} IMPORT"), "ERR").contains("BACKFILL"));
    }
}

#[test]
fn outcomes_are_plain_strings_even_for_refused_events() {
    let mut both = Protocols::furnished();
    both.expect("HOT.MADD b trade 2 mug ann pan ann OUTCOMES", "['counted', 'limited']");
    both.expect("HOT.MADD b view 2 mug ann '' ann OUTCOMES", "['duplicate', 'ERR the item is empty']");
}
