//! A refused command changes nothing and creates no key.

use crate::common::{NOON, Protocols, every_command};

/// Wrong on any board.
const MALFORMED: &[&str] = &[
    "HOT.DEFINE b {} PLEASE",
    "HOT.DEFINE b []",
    "HOT.DEFINE b ''",
    "HOT.VIEW b '' ann",
    "HOT.VIEW b kettle ''",
    "HOT.VIEW b kettle zoe SOON",
    "HOT.VIEW b kettle zoe AT",
    "HOT.VIEW b kettle zoe AT nan",
    "HOT.VIEW b kettle zoe AT -1894708800000",
    "HOT.VIEW b kettle zoe AT 9223372036854775807",
    "HOT.VIEW b kettle zoe AT 1894708800000.5.5",
    "HOT.VIEW b kettle zoe AT 1894708800000 AT 1894708800000",
    "HOT.VIEW b kettle zoe AT 1894708800000 IMPORT",
    "HOT.VIEW b kettle zoe ID token IMPORT",
    "HOT.VIEW b kettle zoe DETAILS JSON",
    "HOT.VIEW b kettle zoe DETAILS WINDOW never",
    "HOT.LIKE b kettle ''",
    "HOT.ADD b click kettle zoe",
    "HOT.ADD b VIEW kettle zoe",
    "HOT.ADD b view kettle zoe VALUE 0",
    "HOT.ADD b view kettle zoe VALUE 1.5",
    "HOT.ADD b like kettle zoe VALUE 1",
    "HOT.ADD b rating kettle zoe",
    "HOT.UNDO b view kettle ann",
    "HOT.RATE b kettle zoe nan",
    "HOT.RATE b kettle zoe inf",
    "HOT.RATE b kettle zoe 5.1",
    "HOT.RATE b kettle zoe 0.9",
    "HOT.MADD b view 2 kettle zoe",
    "HOT.MADD b view 1 kettle zoe mug",
    "HOT.MADD b view -1 kettle zoe",
    "HOT.MADD b view 9223372036854775807 kettle zoe",
    "HOT.MADD b click 1 kettle zoe",
    "HOT.MADD b rating 1 kettle zoe",
    "HOT.MADD b view 1 kettle zoe AT 1894708800",
    "HOT.TOP b -1",
    "HOT.TOP b many",
    "HOT.TOP b 5 OFFSET -1",
    "HOT.TOP b 5 OFFSET 1 AFTER 1 mug",
    "HOT.TOP b 5 AFTER nan mug",
    "HOT.TOP b 5 AFTER 1",
    "HOT.TOP b 5 AGO 1 DATE 2030-01-15",
    "HOT.TOP b 5 DATE 2030-02-30",
    "HOT.TOP b 5 WITHSCORES DETAILS",
    "HOT.TOP b 5 TAG ''",
    "HOT.BTOP b 0 -1 5",
    "HOT.BTOP b 0 soon 5",
    "HOT.GET b kettle WITHSCORES",
    "HOT.MGET b 3 kettle mug",
    "HOT.CARD b JSON",
    "HOT.SCAN b start",
    "HOT.SCAN b 0 COUNT 0",
    "HOT.SET b kettle TAGS 2 sale",
    "HOT.SET b kettle TAGS 1 ''",
    "HOT.SET b kettle TAGS 1 sale DATA {oops",
    "HOT.SET b kettle TAGS 1 sale AVAILABLE 2",
    "HOT.SET b kettle TAGS 1 sale UNTIL 1894708800",
    "HOT.SET b kettle TAGS 1 sale VERSION new",
    "HOT.HIDE b kettle ''",
    "HOT.SHOW b spam ''",
    "HOT.DEL b kettle ''",
    "HOT.FORGET b ''",
    "HOT.SYNC b 1894708800001",
    "HOT.LOAD b nonsense",
];

/// Wrong on a furnished board.
const UNFITTING: &[&str] = &[
    "HOT.TOP b 5 WINDOW never",
    "HOT.TOP b 5 WINDOW hour AGO 1",
    "HOT.TOP b 5 WINDOW ever DATE 2030-01-15",
    "HOT.TOP b 5 WINDOW trending AFTER 1 mug",
    "HOT.BTOP b 0 0 5 WINDOW never",
    "HOT.HISTORY b kettle WINDOW trending",
    "HOT.HISTORY b kettle WINDOW rising",
    "HOT.HISTORY b kettle WINDOW ever",
    "HOT.CLEAR b ever",
    "HOT.CLEAR b never",
    "HOT.CLEAR b today AGO 3",
    "HOT.CLEAR b hour AGO 1",
    "HOT.TICK b FORCE",
    "HOT.DRAIN b COUNT 0",
    "HOT.ACK b latest",
    "HOT.INFO b XML",
    "HOT.ADD b trade kettle ''",
];

#[test]
fn on_a_missing_key() {
    let mut both = Protocols::start();
    for line in MALFORMED {
        both.refuse(line, "ERR");
    }
    both.server.connect().expect_error(&format!("HOT.VIEW b kettle zoe AT {}", NOON / 2), "LATE");
    both.expect("DBSIZE", "0");
    assert_eq!(both.server.info_number("rdb_changes_since_last_save"), 0);
}

#[test]
fn on_a_board() {
    let mut both = Protocols::furnished();
    let changes = both.server.info_number("rdb_changes_since_last_save");
    for line in MALFORMED.iter().chain(UNFITTING) {
        both.refuse(line, "ERR");
    }
    both.refuse(&format!("HOT.ADD b click kettle zoe AT {}", NOON + 1), "ERR");
    assert_eq!(both.server.info_number("rdb_changes_since_last_save"), changes);
}

#[test]
fn on_a_key_of_another_type() {
    let mut both = Protocols::start();
    both.run("ZADD b 1 kettle");
    for line in every_command() {
        both.refuse(line, "WRONGTYPE");
    }
    both.run("HOT.VIEW board kettle ann");
    both.refuse("ZCARD board", "WRONGTYPE");
}

#[test]
fn an_unknown_name_is_answered_with_the_known_ones() {
    let mut both = Protocols::furnished();
    for (line, names) in [
        ("HOT.ADD b click kettle ann", ["click", "view", "trade"]),
        ("HOT.CARD b WINDOW never", ["never", "today", "ever"]),
    ] {
        let error = both.refuse(line, "ERR");
        assert!(names.iter().all(|name| error.contains(name)), "{error}");
    }
}

#[test]
fn a_short_form_needs_a_signal_of_its_kind() {
    let mut both = Protocols::defined(
        r#""signals": {"view": {"kind": "toggle"}, "like": {"kind": "count", "dedup": "none"}, "rating": {"kind": "count", "dedup": "none"}}"#,
    );
    for line in ["HOT.VIEW b kettle ann", "HOT.LIKE b kettle ann", "HOT.UNLIKE b kettle ann", "HOT.RATE b kettle ann 3"]
    {
        both.refuse(line, "ERR");
    }
}
