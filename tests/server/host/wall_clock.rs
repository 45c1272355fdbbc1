//! A system clock that steps forward.

use crate::common::{DAY, MINUTE, NOON, WINDOWS, furnish, server_at_noon};
use crate::support::{Server, wait_until};

fn furnished(settle: &str) -> Server {
    let server = server_at_noon();
    server.run(&format!("CONFIG SET hot.clock-settle {settle}"));
    furnish(&mut server.connect(), "b", "wall");
    server
}

fn now(server: &Server) -> i64 {
    server.run("HOT.TICK b").int()
}

#[test]
fn a_step_that_is_taken_back_costs_nothing() {
    let server = furnished("10m");
    let (mut client, replica) = (server.connect(), server.replica());
    let lists = || WINDOWS.map(|window| server.run(&format!("HOT.TOP b 5 WINDOW {window}")));
    let before = lists();
    server.set_clock(NOON + 30 * DAY);
    wait_until("the step is seen", || server.info_number("hot_clock_step_ms") > 29 * DAY);
    assert!(server.log().contains("the system clock has stepped forward"));
    client.expect("HOT.VIEW b kettle ann", "0");
    client.expect("HOT.VIEW b kettle zoe", "1");
    assert_eq!(lists(), before);

    server.set_clock(NOON + MINUTE);
    wait_until("the step is gone", || server.info_number("hot_clock_step_ms") == 0);
    client.expect(&format!("HOT.VIEW b kettle yan AT {NOON}"), "1");
    assert_eq!(lists(), before);
    assert!(now(&server) < NOON + 10 * MINUTE);
    replica.assert_mirrors(&server);
}

#[test]
fn a_step_that_lasts_is_followed() {
    let server = furnished("1s");
    server.set_clock(NOON + 30 * DAY);
    wait_until("the board follows", || now(&server) >= NOON + 30 * DAY);
    assert!(server.log().contains("has lasted hot.clock-settle"));
    assert_eq!(server.info_number("hot_clock_step_ms"), 0);
}

#[test]
fn a_small_step_and_the_debug_offset_are_followed_at_once() {
    let server = furnished("10m");
    let later = now(&server) + MINUTE / 2;
    server.set_clock(later);
    wait_until("the board follows", || now(&server) >= later);
    server.run(&format!("CONFIG SET hot.debug-time-offset {DAY}"));
    server.connect().expect("HOT.TOP b 5", "[]");
    server.connect().expect("HOT.TOP b 1 AGO 1", "['kettle']");
    assert!(!server.log().contains("stepped forward"));
}
