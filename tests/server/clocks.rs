//! A board's time: both clocks, `AT`, `HOT.TICK` and time zones.

use crate::common::{DAY, HOUR, MIDNIGHT, MINUTE, NOON, Protocols, furnish, server_at_noon};

#[test]
fn the_event_clock_starts_at_0_and_follows_events_forward() {
    let mut both = Protocols::start();
    both.run(r#"HOT.DEFINE b '{"clock": "event"}'"#);
    both.expect("HOT.TICK b", "0");
    both.expect(&format!("HOT.VIEW b kettle ann AT {}", NOON - HOUR), "1");
    both.expect(&format!("HOT.VIEW b kettle ann AT {NOON}"), "0");
    both.expect(&format!("HOT.TICK b {}", NOON - DAY), &NOON.to_string());
}

#[test]
fn the_bound_on_lateness_is_exact_and_never_goes_back() {
    let mut both = Protocols::defined(r#""lateness": "10m""#);
    both.expect(&format!("HOT.VIEW b kettle ann AT {}", NOON - 10 * MINUTE), "1");
    let too_late = format!("HOT.VIEW b kettle bob AT {}", NOON - 10 * MINUTE - 1);
    both.refuse(&too_late, "LATE");
    both.run(&Protocols::define(r#""lateness": "1d""#));
    both.refuse(&too_late, "LATE");
}

#[test]
fn times_in_seconds_or_far_ahead_are_refused_on_both_clocks() {
    let server = server_at_noon();
    let mut client = server.connect();
    for clock in ["wall", "event"] {
        furnish(&mut client, clock, clock);
        for command in [format!("HOT.VIEW {clock} kettle zoe AT"), format!("HOT.TICK {clock}")] {
            assert!(client.expect_error(&format!("{command} {}", NOON / 1000), "ERR").contains("milliseconds"));
            client.expect_error(&format!("{command} {}", NOON + HOUR), "ERR");
        }
    }
}

#[test]
fn on_the_wall_clock_a_time_just_ahead_is_taken_as_now() {
    let server = server_at_noon();
    let mut client = server.connect();
    server.set_clock(MIDNIGHT - 4 * MINUTE);
    client.expect(&format!("HOT.VIEW b kettle ann AT {MIDNIGHT}"), "1");
    assert!((MIDNIGHT - 4 * MINUTE..MIDNIGHT).contains(&client.run(&format!("HOT.TICK b {MIDNIGHT}")).int()));
    client.expect("HOT.TOP b 5 DATE 2030-01-15", "['kettle']");
}

#[test]
fn the_first_read_after_midnight_sees_the_new_day() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run("HOT.VIEW b kettle ann");
    for day in 0..3 {
        server.set_clock(MIDNIGHT + day * DAY);
        // The server may read its clock once for each turn of its loop.
        client.run("PING");
        client.expect("HOT.TOP b 5", "[]");
        client.expect("HOT.TOP b 5 AGO 1", "['kettle']");
        client.expect("HOT.VIEW b kettle ann", "1");
    }
}

#[test]
fn a_clock_that_jumped_ahead_holds_now_there_until_it_is_forced_back() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "wall");
    server.set_clock(NOON + 10 * DAY);
    client.run("HOT.VIEW b mug zoe");
    server.set_clock(NOON);
    assert!(client.run("HOT.TICK b").int() >= NOON + 10 * DAY);

    assert!(client.run(&format!("HOT.TICK b {NOON} FORCE")).int() < NOON + HOUR);
    client.expect("HOT.TOP b 5", "[]");
    client.expect("HOT.TOP b 2 WINDOW ever", "['heirloom', 'kettle']");
    client.expect(&format!("HOT.VIEW b mug zoe AT {NOON}"), "1");
    client.expect("HOT.LIKE b kettle ann", "0");
}

#[test]
fn repairing_a_small_jump_loses_only_what_began_after_the_true_time() {
    let mut both = Protocols::defined(
        r#""default_window": "day", "signals": {"view": {"kind": "count", "dedup": "day"},
            "install": {"kind": "count", "dedup": "forever"}, "peek": {"kind": "count", "dedup": "1h"}},
           "windows": {"day": {"kind": "calendar", "period": "day", "keep": 7},
                       "hour": {"kind": "sliding", "length": "1h", "step": "1m"}}"#,
    );
    both.run("HOT.VIEW b yesterday ann");
    both.tick(NOON + DAY);
    let marked = ["HOT.VIEW b kettle ann", "HOT.ADD b install kettle ann", "HOT.ADD b peek kettle ann"];
    marked.iter().for_each(|line| both.expect(line, "1"));
    both.tick(NOON + DAY + 2 * MINUTE);
    both.expect("HOT.ADD b peek mug ann", "1");

    both.expect(&format!("HOT.TICK b {} FORCE", NOON + DAY), &(NOON + DAY).to_string());
    both.expect("HOT.TOP b 5 AGO 1", "['yesterday']");
    both.expect("HOT.TOP b 5", "['kettle', 'mug']");
    both.expect("HOT.TOP b 5 WINDOW hour", "['kettle']");
    marked.iter().for_each(|line| both.expect(line, "0"));
    both.expect("HOT.ADD b peek mug ann", "1");
}

#[test]
fn a_backfill_goes_live_when_redefined_to_the_wall_clock() {
    let mut both = Protocols::start();
    both.run(r#"HOT.DEFINE b '{"clock": "event"}'"#);
    both.run(&format!("HOT.VIEW b kettle ann AT {}", NOON - 2 * DAY));
    both.expect("HOT.DEFINE b {}", "OK");
    both.expect("HOT.TOP b 5", "[]");
    both.expect("HOT.TOP b 5 AGO 2", "['kettle']");
}

#[test]
fn days_follow_the_zone_through_daylight_saving() {
    let mut both = Protocols::defined(
        r#""timezone": "America/New_York", "day_starts": "02:30", "windows": {"w": {"kind": "calendar", "period": "day", "keep": 2}}"#,
    );
    // On 10 March 2030 New York skips from 02:00 to 03:00, so that day starts at 03:30.
    let march_9 = MIDNIGHT + 52 * DAY;
    both.tick(march_9 + 2 * DAY + 12 * HOUR);
    let history = both.run("HOT.HISTORY b kettle");
    let starts: Vec<_> = history.items().iter().map(|point| (point.items()[0].int() - march_9) / MINUTE).collect();
    assert_eq!(starts, [7 * 60 + 30, (24 + 7) * 60 + 30, (48 + 6) * 60 + 30]);
}
