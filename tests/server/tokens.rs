//! `ID` and `RETRY`.

use crate::common::{HOUR, MIDNIGHT, MINUTE, NOON, Protocols};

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
fn an_empty_token_is_no_token() {
    let mut both = Protocols::defined(r#""signals": {"trade": {"kind": "count", "dedup": "none"}}"#);
    both.expect("HOT.ADD b trade kettle ann ID ''", "1");
    both.expect("HOT.ADD b trade kettle ann ID ''", "1");
}

#[test]
fn a_token_that_comes_back_with_another_value_is_refused() {
    let mut both = Protocols::furnished();
    for (event, value, other) in [("ADD b trade mug zoe VALUE", 3, 2), ("RATE b mug zoe", 4, 5)] {
        both.expect(&format!("HOT.{event} {value} ID o7"), "1");
        both.server.run("DEBUG RELOAD");
        assert!(both.refuse(&format!("HOT.{event} {other} ID o7"), "ERR").contains("another value"));
        both.expect(&format!("HOT.{event} {value}.0 ID o7"), "0");
    }
    both.refuse("HOT.VIEW b mug zoe ID a RETRY b", "ERR");
}

#[test]
fn a_resent_batch_counts_once_and_keeps_its_own_repeats() {
    let mut both = Protocols::defined(r#""signals": {"trade": {"kind": "count", "dedup": "none"}}"#);
    let replica = both.server.replica();
    for option in ["ID", "RETRY"] {
        let batch = format!("HOT.MADD b trade 4 {option} ann '' ann {option} ann {option} '' {option} token");
        assert_eq!(both.run(&format!("{batch} OUTCOMES")).texts()[2..], ["counted", "counted"]);
        assert_eq!(both.run(&format!("{batch} OUTCOMES")).texts()[2..], ["duplicate", "duplicate"]);
        both.expect_fields(&format!("HOT.GET b {option}"), "values.trade", "3");
    }
    replica.assert_mirrors(&both.server);
}

#[test]
fn retry_keeps_nothing_where_dedup_would_catch_the_resend() {
    let mut both = Protocols::defined(r#""signals": {"view": {"kind": "count", "dedup": "day"}}"#);
    let (_replica, mut client) = (both.server.replica(), both.server.connect());
    client.run("COPY b plain");
    client.run_all(
        (0..2_000).flat_map(|n| [format!("HOT.VIEW b mug {n} RETRY t{n}"), format!("HOT.VIEW plain mug {n}")]),
    );
    let digests = client.run("DEBUG DIGEST-VALUE b plain");
    assert_eq!(digests.items()[0], digests.items()[1]);
    let offset = both.server.info("master_repl_offset");
    client.expect("HOT.VIEW b mug 7 RETRY another", "0");
    assert_eq!(both.server.info("master_repl_offset"), offset);

    both.tick(MIDNIGHT - MINUTE);
    both.expect("HOT.VIEW b pan ann RETRY late", "1");
    both.tick(MIDNIGHT + MINUTE);
    both.expect("HOT.VIEW b pan ann RETRY late", "0");
    both.expect("HOT.VIEW b pan ann RETRY new", "1");
}
