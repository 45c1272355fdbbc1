//! `HOT.DEFINE`.

use serde_json::json;

use crate::common::{DAY, NOON, Protocols, every_feature, server_at_noon};

fn weighted(version: u32, view: u32, like: u32) -> String {
    format!(
        r#""version": {version}, "signals": {{"view": {{"kind": "count", "dedup": "day", "weight": {view}}},
                                              "like": {{"kind": "toggle", "weight": {like}}}}}"#
    )
}

#[test]
fn a_write_creates_the_default_board() {
    let server = server_at_noon();
    server.run("HOT.VIEW written kettle ann");
    server.run("HOT.DEFINE defined {}");
    let [written, defined] =
        ["written", "defined"].map(|key| server.run(&format!("HOT.INFO {key} JSON")).json()["definition"].clone());
    assert_eq!(written, defined);
    for (place, default) in [
        ("/version", json!(0)),
        ("/timezone", json!("UTC")),
        ("/day_starts", json!("00:00")),
        ("/clock", json!("wall")),
        ("/lateness", json!("1h")),
        ("/drain", json!(false)),
        ("/signals/view/weight", json!(0.3)),
        ("/signals/view/dedup", json!("day")),
        ("/signals/like/weight", json!(0.7)),
        ("/windows/today/keep", json!(7)),
        ("/default_window", json!("today")),
    ] {
        assert_eq!(written.pointer(place), Some(&default), "{place}");
    }
}

#[test]
fn the_same_definition_in_either_form_changes_nothing() {
    let mut both = Protocols::furnished();
    let before = both.server.digest();
    let resolved = both.server.run("HOT.INFO b").field("definition").text().to_owned();
    for definition in [every_feature("event"), resolved] {
        both.expect(&format!("HOT.DEFINE b '{definition}'"), "OK");
        both.expect(&format!("HOT.DEFINE b '{definition}' FORCE"), "OK");
    }
    assert_eq!(both.server.digest(), before);
}

#[test]
fn new_weights_reorder_current_and_past_lists_and_a_lower_version_is_ignored() {
    let mut both = Protocols::defined(&weighted(1, 3, 1));
    both.run("HOT.VIEW b seen ann");
    both.run("HOT.LIKE b loved ann");
    both.tick(NOON + DAY);
    both.run("HOT.VIEW b seen ann");
    both.expect("HOT.TOP b 5 AGO 1 WITHSCORES", "['seen', 3.0, 'loved', 1.0]");

    both.expect(&Protocols::define(&weighted(2, 1, 5)), "OK");
    both.expect(&Protocols::define(&weighted(1, 3, 1)), "OK");
    both.expect("HOT.TOP b 5 AGO 1 WITHSCORES", "['loved', 5.0, 'seen', 1.0]");
    both.expect("HOT.TOP b 5 WITHSCORES", "['seen', 1.0]");
    both.expect("HOT.VIEW b seen ann", "0");
}

#[test]
fn a_change_that_loses_data_needs_force_and_loses_only_that() {
    for (old, new, lost) in [
        (r#""period": "day""#, r#""period": "week""#, "today"),
        (r#""step": "20m""#, r#""step": "30m""#, "hour"),
        (r#""half_life": "1h""#, r#""half_life": "2h""#, "trending"),
        (r#""baseline": "4h""#, r#""baseline": "8h""#, "rising"),
    ] {
        let mut both = Protocols::furnished();
        let define = format!("HOT.DEFINE b '{}'", every_feature("event").replace(old, new));
        assert!(both.refuse(&define, "ERR").contains(lost));
        both.expect(&format!("{define} FORCE"), "OK");
        for window in crate::common::WINDOWS {
            assert_eq!(
                both.run(&format!("HOT.CARD b WINDOW {window}")).int() == 0,
                window == lost,
                "{window} after {new}"
            );
        }
        both.expect("HOT.VIEW b kettle ann", "0");
    }
}

#[test]
fn another_dedup_rule_loses_marks_but_not_counts() {
    let mut both = Protocols::furnished();
    let define =
        format!("HOT.DEFINE b '{}'", every_feature("event").replace(r#""dedup": "day""#, r#""dedup": "week""#));
    assert!(both.refuse(&define, "ERR").contains("view"));
    both.run(&format!("{define} FORCE"));
    both.expect_fields("HOT.VIEW b kettle ann DETAILS", "outcome values.view", "'counted' 3");
}

#[test]
fn a_new_total_window_starts_with_imports_and_standing_states() {
    let mut both = Protocols::furnished();
    let definition = every_feature("event").replace(r#""windows": {"#, r#""windows": {"fresh": {"kind": "total"},"#);
    both.expect(&format!("HOT.DEFINE b '{definition}'"), "OK");
    both.expect("HOT.TOP b 5 WINDOW fresh WITHSCORES", "['heirloom', 40.0, 'kettle', 6.5, 'mug', 2.0]");
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    let mut both = Protocols::start();
    for (definition, place) in [
        (r#"{"timezome": "UTC"}"#, "timezome"),
        (r#"{"timezone": "Mars/Olympus"}"#, "timezone"),
        (r#"{"day_starts": "24:00"}"#, "day_starts"),
        (r#"{"lateness": "0s"}"#, "lateness"),
        (r#"{"clock": "sundial"}"#, "clock"),
        (r#"{"drain": "yes"}"#, "drain"),
        (r#"{"signals": {"view": {"kind": "count"}}}"#, "signals.view.dedup"),
        (r#"{"signals": {"view": {"kind": "count", "dedup": "daily"}}}"#, "signals.view.dedup"),
        (r#"{"signals": {"like": {"kind": "toggle", "weight": "high"}}}"#, "signals.like.weight"),
        (r#"{"signals": {"stars": {"kind": "rating", "min": 6}}}"#, "signals.stars"),
        (r#"{"windows": {"w": {"kind": "sliding", "length": "1h", "step": "7m"}}}"#, "windows.w.step"),
        (r#"{"windows": {"w": {"kind": "decay", "half_life": "1h", "log": ["view"]}}}"#, "windows.w.log"),
        (r#"{"windows": {"w": {"kind": "total", "weights": {"veiw": 1}}}}"#, "windows.w.weights"),
        (r#"{"windows": {"w": {"kind": "total", "tiers": {"by": "score", "bounds": [1, 2]}}}}"#, "windows.w.tiers"),
        (r#"{"windows": {"a": {"kind": "total"}, "b": {"kind": "total"}}}"#, "default_window"),
        (r#"{"version": 1"#, "line 1"),
    ] {
        let error = both.refuse(&format!("HOT.DEFINE b '{definition}'"), "ERR");
        assert!(error.contains(place), "{definition} -> {error}");
    }
}

#[test]
fn an_older_definition_cannot_drop_or_shorten_the_journal() {
    let mut both = Protocols::defined(r#""version": 1, "journal": "7d""#);
    both.run("HOT.VIEW b kettle bot");
    for older in [r#""version": 1"#, r#""version": 1, "journal": "1d""#].map(Protocols::define) {
        assert!(both.refuse(&older, "ERR").contains("journal"));
        assert!(both.run(&format!("{older} DRYRUN")).field("losses").texts()[0].contains("journal"));
    }
    both.expect(&Protocols::define(r#""version": 1, "journal": "8d""#), "OK");
    both.expect("HOT.RETRACT b bot", "{events: 1, states: 0, more: 0}");
}
