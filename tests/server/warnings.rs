//! The `warnings` of `HOT.INFO`.

use crate::common::{HOUR, NOON, Protocols, server_at_noon};
use crate::support::Server;

#[track_caller]
fn assert_warnings(server: &Server, beginnings: &[&str]) {
    let info = server.run("HOT.INFO b");
    let warnings = info.field("warnings").texts();
    assert_eq!(server.run("HOT.INFO b JSON").json()["warnings"], serde_json::json!(warnings));
    let are_right = warnings.iter().zip(beginnings).all(|(warning, beginning)| warning.starts_with(beginning));
    assert!(are_right && warnings.len() == beginnings.len(), "{warnings:?}");
}

#[test]
fn windows_that_never_list_or_outlast_the_journal_are_named() {
    let both = Protocols::defined(
        r#""journal": "1d", "default_window": "day",
        "signals": {"stars": {"kind": "rating"}, "report": {"kind": "toggle", "weight": -1}},
        "windows": {"day": {"kind": "calendar", "period": "day"}, "ever": {"kind": "total"},
            "least": {"kind": "sliding", "length": "1d", "step": "1h", "all": true},
            "week": {"kind": "calendar", "period": "week", "weights": {"report": 1}}}"#,
    );
    assert_warnings(&both.server, &["Window 'day' can never list", "The journal (1d) is shorter than window 'week'"]);
}

#[test]
fn an_ignored_definition_is_reported_for_an_hour() {
    let server = server_at_noon();
    (0..2).for_each(|_| _ = server.run(r#"HOT.DEFINE b '{"version": 2}'"#));
    assert_warnings(&server, &[]);
    server.run(r#"HOT.DEFINE b '{"version": 1}'"#);
    assert_warnings(&server, &["A HOT.DEFINE was ignored in the last hour, since its version was below 2."]);
    server.set_clock(NOON + 2 * HOUR);
    assert_warnings(&server, &[]);
}

#[test]
fn a_queue_is_reported_after_an_hour_with_rows_and_no_acknowledgement() {
    let mut both = Protocols::defined(r#""drain": true"#);
    both.tick(NOON + 5 * HOUR);
    both.run("HOT.MADD b view 2 kettle ann mug ann");
    both.tick(NOON + 6 * HOUR);
    assert_warnings(&both.server, &[]);
    let batch = both.server.run("HOT.DRAIN b COUNT 1").field("batch").int();
    both.tick(NOON + 6 * HOUR + 1);
    assert_warnings(&both.server, &["Rows have waited for over an hour"]);
    both.server.run(&format!("HOT.ACK b {batch}"));
    assert_warnings(&both.server, &[]);
}
