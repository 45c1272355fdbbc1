//! What keeps an event from counting too often: rate limits, retry tokens and imports.

use crate::common::{HOUR, MINUTE, NOON, Protocols};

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
fn a_token_stops_a_retry_until_lateness_has_passed() {
    let mut both = Protocols::defined(r#""signals": {"trade": {"kind": "count", "dedup": "none"}}"#);
    let trade = "HOT.ADD b trade kettle ann ID order-1";
    both.expect(trade, "1");
    both.expect("HOT.ADD b trade mug ann ID order-1", "1");
    both.expect("HOT.ADD b trade kettle bob ID order-1", "1");
    both.run("HOT.DEL b kettle");
    both.run("HOT.FORGET b ann");
    both.tick(NOON + HOUR);
    both.expect(trade, "0");
    both.tick(NOON + HOUR + 1);
    both.expect(trade, "1");
}

#[test]
fn a_retried_like_does_not_override_a_later_unlike() {
    let mut both = Protocols::furnished();
    both.expect("HOT.LIKE b pan ann ID click", "1");
    both.expect("HOT.UNLIKE b pan ann ID click", "1");
    both.expect_fields("HOT.LIKE b pan ann ID click DETAILS", "outcome mine.like", "'duplicate' 0");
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
fn an_import_with_no_value_does_not_replace_a_total() {
    let mut both = Protocols::furnished();
    assert!(both.refuse("HOT.VIEW b heirloom ann IMPORT", "ERR").contains("VALUE"));
    let replica = both.server.replica();
    let replies = both.run("HOT.MADD b view 3 cup ann heirloom ann cup bob IMPORT");
    assert!(replies.to_string().starts_with("[1, (error) ERR") && replies.items()[2].int() == 0, "{replies}");
    both.expect_fields("HOT.GET b heirloom WINDOW ever", "values.view", "40");
    both.expect("HOT.ADD b view heirloom '' VALUE 1 IMPORT", "1");
    both.expect("HOT.ADD b view heirloom '' VALUE 40 IMPORT", "1");
    replica.assert_mirrors(&both.server);
}

#[test]
fn an_empty_token_is_no_token() {
    let mut both = Protocols::defined(r#""signals": {"trade": {"kind": "count", "dedup": "none"}}"#);
    both.expect("HOT.ADD b trade kettle ann ID ''", "1");
    both.expect("HOT.ADD b trade kettle ann ID ''", "1");
}

#[test]
fn outcomes_are_plain_strings_even_for_refused_events() {
    let mut both = Protocols::furnished();
    both.expect("HOT.MADD b trade 2 mug ann pan ann OUTCOMES", "['counted', 'limited']");
    both.expect("HOT.MADD b view 2 mug ann '' ann OUTCOMES", "['duplicate', 'ERR the item is empty']");
}
