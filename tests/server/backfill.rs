//! `BACKFILL`: counts that were decided long ago.

use crate::common::{DAY, HOUR, NOON, Protocols};

#[test]
fn it_goes_wherever_its_time_is_still_kept() {
    let mut both = Protocols::furnished();
    both.run("HOT.CLEAR b today AGO 2");
    for hours in [0, 2, 48, 24 * 400] {
        both.expect(&format!("HOT.VIEW b lamp '' AT {} BACKFILL", NOON - hours * HOUR), "1");
    }
    for (list, views) in [("today", "2"), ("today AGO 2", "1"), ("hour", "1"), ("trending", "1.25"), ("ever", "4")] {
        both.expect_fields(&format!("HOT.GET b lamp WINDOW {list}"), "values.view", views);
    }
    assert!(both.server.run("HOT.DRAIN b").field("counts").to_string().ends_with("['view', 'lamp', 4]]"));
    assert!(both.refuse(&format!("HOT.VIEW b lamp ann AT {}", NOON - DAY), "LATE").contains("BACKFILL"));
}

#[test]
fn it_skips_dedup_and_limits_and_leaves_no_mark() {
    let mut both = Protocols::furnished();
    both.expect("HOT.MADD b view 3 kettle ann lamp zoe lamp zoe BACKFILL", "[1, 1, 1]");
    both.expect("HOT.VIEW b lamp zoe", "1");
    both.expect("HOT.MADD b trade 3 lamp zoe lamp zoe lamp zoe BACKFILL", "[1, 1, 1]");
    both.expect("HOT.MADD b trade 3 lamp zoe lamp zoe lamp zoe", "[1, 1, 0]");
}

#[test]
fn a_refund_takes_the_sale_from_its_own_day_once_under_the_orders_token() {
    let mut both = Protocols::defined(
        r#""signals": {"sale": {"kind": "count", "dedup": "none", "decimals": 2}},
        "windows": {"day": {"kind": "calendar", "period": "day", "keep": 30}}"#,
    );
    let refund = |value| format!("HOT.ADD b sale kettle ann VALUE {value} AT {NOON} ID order-7 BACKFILL");
    both.run("HOT.ADD b sale kettle ann VALUE 59.97 ID order-7");
    both.expect(&refund("-5"), "1");
    both.tick(NOON + 21 * DAY);
    both.expect(&refund("-19.99"), "1");
    both.expect(&refund("-19.990"), "0");
    both.expect(&refund("-0.01"), "1");
    both.expect("HOT.TOP b 5 AGO 21 WITHSCORES", "['kettle', 34.97]");
    both.expect("HOT.TOP b 5 ALL", "[]");
    both.tick(NOON + 21 * DAY + HOUR);
    both.expect(&refund("-19.99"), "0");
    both.tick(NOON + 21 * DAY + HOUR + 1);
    both.expect(&refund("-19.99"), "1");
}

#[test]
fn it_is_for_counts_and_not_for_the_future() {
    let mut both = Protocols::furnished();
    for (line, cause) in [
        ("HOT.LIKE b kettle zoe BACKFILL", "BACKFILL is for counts, and 'like' is a toggle"),
        ("HOT.UNLIKE b kettle ann BACKFILL", "BACKFILL is for counts"),
        ("HOT.MADD b like 1 kettle zoe BACKFILL", "BACKFILL is for counts"),
        ("HOT.RATE b kettle zoe 3 BACKFILL", "'rating' is a rating"),
        ("HOT.VIEW b kettle zoe BACKFILL IMPORT", "can't be used together"),
    ] {
        let error = both.refuse(line, "ERR");
        assert!(error.contains(cause), "{line}: {error}");
    }
    // The message names the running clock, so it differs from one call to the next.
    let future = format!("HOT.VIEW b kettle zoe BACKFILL AT {}", NOON + HOUR);
    let before = both.server.digest();
    for mut client in [both.server.connect(), both.server.connect_resp2()] {
        assert!(client.expect_error(&future, "ERR").contains("5 minutes"));
    }
    assert_eq!(both.server.digest(), before);
}
