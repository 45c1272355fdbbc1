//! `INFO hot` and `HOT.INFO`.

use crate::common::{DAY, NOON, Waiter, furnish, server_at_noon};
use crate::support::wait_until;

#[test]
fn the_section_counts_boards_events_and_waiters() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run_all([
        r#"HOT.DEFINE b '{"clock": "event", "signals": {"view": {"kind": "count", "dedup": "day", "limit": {"events": 3, "per": "1h"}}}}'"#,
        &format!("HOT.MADD b view 6 a ann a ann a ann b ann c ann d ann AT {NOON}"),
        "COPY b c",
    ]);
    client.expect_error(&format!("HOT.VIEW b a bob AT {}", NOON - DAY), "LATE");
    client.expect_error("HOT.TOP b many", "ERR");
    let _waiter = Waiter::on(&server, "b", "5");

    let section = client.run("INFO hot");
    let lines: Vec<_> = section.text().lines().collect();
    for line in [
        concat!("hot_version:", env!("CARGO_PKG_VERSION")),
        "hot_boards:2",
        "hot_events_counted:3",
        "hot_events_duplicate:2",
        "hot_events_limited:1",
        "hot_events_late:1",
        "hot_errors:2",
        "hot_waiting_clients:1",
        "hot_ticks:0",
        "hot_panics:0",
    ] {
        assert!(lines.contains(&line), "{line} in {lines:?}");
    }
    client.run("DEL c");
    wait_until("the board is freed", || server.info_number("hot_boards") == 1);
}

#[test]
fn errors_are_counted_under_their_codes() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.expect_error("HOT.INFO b", "NOBOARD");
    client.expect_error(&format!("HOT.VIEW b kettle ann AT {}", NOON - DAY), "LATE");
    assert_eq!(["errorstat_NOBOARD", "errorstat_LATE"].map(|field| server.info(field)), ["count=1", "count=1"]);
}

#[test]
fn a_board_describes_itself_in_each_protocol_and_in_json() {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "event");
    server.run("HOT.VIEW b kettle ann");
    let json = server.run("HOT.INFO b JSON").json();
    for mut client in [server.connect(), server.connect_resp2()] {
        let info = client.run("HOT.INFO b");
        assert_eq!(info.pick("now pending items counted duplicates limited"), format!("{NOON} 11 5 11 1 0"));
        assert_eq!(info.field("version").text(), env!("CARGO_PKG_VERSION"));
        assert!(info.field("actors").int() >= 3);
        assert_eq!(info.field("definition").json(), json["definition"]);
        for field in ["now", "pending", "items", "actors", "counted", "duplicates", "limited"] {
            assert_eq!(json[field], info.field(field).int(), "{field}");
        }
    }
}

#[test]
fn a_board_that_is_ahead_of_the_clock_is_logged_once_and_counted() {
    let server = server_at_noon();
    let mut client = server.connect();
    server.set_clock(NOON + DAY);
    client.run_all(["HOT.VIEW b kettle ann", "HOT.VIEW idle kettle ann"]);
    wait_until("the timer has seen that clock", || server.run("OBJECT IDLETIME idle").int() > 0);
    server.set_clock(NOON);
    wait_until("both boards are noticed", || server.info_number("hot_boards_ahead") == 2);
    client.run("HOT.VIEW b kettle bob");
    assert!(client.run("HOT.INFO b").field("ahead").int() > DAY / 2);

    client.run(&format!("HOT.TICK b {NOON} FORCE"));
    wait_until("the repair is noticed", || server.info_number("hot_boards_ahead") == 1);
    assert_eq!(client.run("HOT.INFO b").pick("ahead"), "0");
    server.set_clock(NOON + 2 * DAY);
    wait_until("the clock has caught up", || server.info_number("hot_boards_ahead") == 0);
    assert_eq!(server.log().matches("ahead of this server's clock").count(), 2);
}
