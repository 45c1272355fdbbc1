//! Each kind of window, `HOT.HISTORY` and `HOT.CLEAR`.

use crate::common::{DAY, HOUR, MIDNIGHT, MINUTE, NOON, Protocols, Waiter};
use crate::support::Server;

fn board(window: &str) -> Protocols {
    Protocols::defined(&format!(
        r#""signals": {{"hit": {{"kind": "count", "dedup": "none"}}}}, "windows": {{"w": {window}}}"#
    ))
}

#[track_caller]
fn hit(both: &mut Protocols, item: &str, value: i64, time: i64) {
    both.expect(&format!("HOT.ADD b hit {item} '' VALUE {value} AT {time}"), "1");
}

#[test]
fn a_calendar_window_keeps_a_list_for_each_period() {
    let mut both = board(r#"{"kind": "calendar", "period": "day", "keep": 2}"#);
    hit(&mut both, "kettle", 4, NOON);
    hit(&mut both, "kettle", 2, MIDNIGHT);
    hit(&mut both, "kettle", 1, MIDNIGHT - 1);
    both.expect(
        "HOT.HISTORY b kettle",
        &format!("[[{}, 0.0], [{}, 5.0], [{MIDNIGHT}, 2.0]]", MIDNIGHT - 2 * DAY, MIDNIGHT - DAY),
    );
    both.expect("HOT.CLEAR b w AGO 1", "OK");
    both.expect("HOT.TOP b 5 AGO 1", "[]");
    both.expect("HOT.TOP b 5", "['kettle']");
}

#[test]
fn a_sliding_window_moves_a_step_at_a_time_with_late_events_in_their_own() {
    let mut both = board(r#"{"kind": "sliding", "length": "30m", "step": "10m"}"#);
    hit(&mut both, "new", 2, NOON + 25 * MINUTE);
    hit(&mut both, "old", 3, NOON + MINUTE);
    hit(&mut both, "gone", 9, NOON - 1);
    let steps = [NOON, NOON + 10 * MINUTE, NOON + 20 * MINUTE];
    both.expect("HOT.HISTORY b old", &format!("[[{}, 3.0], [{}, 0.0], [{}, 0.0]]", steps[0], steps[1], steps[2]));
    assert_eq!(both.run("HOT.HISTORY b new JSON").json()[2][1].as_f64(), Some(2.0));
    both.tick(NOON + 30 * MINUTE - 1);
    both.expect("HOT.TOP b 5 WITHSCORES", "['old', 3.0, 'new', 2.0]");
    both.tick(NOON + 30 * MINUTE);
    both.expect("HOT.TOP b 5 WITHSCORES", "['new', 2.0]");
}

#[test]
fn a_decay_window_halves_and_is_still_right_after_ten_years() {
    let mut both = board(r#"{"kind": "decay", "half_life": "1m"}"#);
    for start in [NOON, NOON + 3_650 * DAY] {
        hit(&mut both, "old", 8, start);
        hit(&mut both, "new", 3, start + 2 * MINUTE);
        both.expect("HOT.TOP b 5 WITHSCORES", "['new', 3.0, 'old', 2.0]");
        both.expect_fields("HOT.GET b old", "values.hit", "2.0");
        both.tick(start + 13 * MINUTE);
        both.expect("HOT.TOP b 5", "['new']");
    }
}

#[test]
fn a_rising_window_prefers_a_newcomer_to_a_steady_favourite() {
    let mut both = board(r#"{"kind": "rising", "length": "1h", "baseline": "2h", "step": "1h"}"#);
    for (hour, value) in [(0, 99), (1, 99), (2, 109)] {
        hit(&mut both, "steady", value, NOON + hour * HOUR);
    }
    hit(&mut both, "newcomer", 5, NOON + 2 * HOUR);
    both.expect("HOT.TOP b 5 WITHSCORES", "['newcomer', 5.0, 'steady', 1.0]");
    both.expect_fields("HOT.GET b steady", "values.hit", "109");
}

#[test]
fn a_total_window_applies_its_own_weights_log_and_minimum() {
    let mut both = board(r#"{"kind": "total", "weights": {"hit": 2}, "log": ["hit"], "require": {"hit": 3}}"#);
    hit(&mut both, "often", 9, NOON);
    hit(&mut both, "seldom", 2, NOON);
    both.tick(NOON + 3_650 * DAY);
    both.expect("HOT.TOP b 5 WITHSCORES", "['often', 4.60517]");
    both.expect_fields("HOT.GET b seldom", "score rank", "2.197225 nil");
}

#[test]
fn clear_empties_one_window_and_keeps_marks_and_states() {
    let mut both = Protocols::furnished();
    for window in ["today", "hour", "trending", "rising"] {
        both.expect(&format!("HOT.CARD b WINDOW {window}"), "3");
        both.expect(&format!("HOT.CLEAR b {window}"), "OK");
        both.expect(&format!("HOT.CARD b WINDOW {window}"), "0");
    }
    both.expect("HOT.CARD b WINDOW ever", "4");
    both.expect("HOT.VIEW b kettle ann", "0");
    both.expect("HOT.LIKE b kettle ann", "0");
}

#[test]
fn a_week_starts_on_any_day_and_moving_it_loses_only_what_goes_by_weeks() {
    let fields = |weekday| {
        format!(
            r#""week_starts": "{weekday}", "default_window": "week", "signals": {{"view": {{"kind": "count", "dedup": "week"}}}},
            "windows": {{"week": {{"kind": "calendar", "period": "week"}}, "day": {{"kind": "calendar", "period": "day"}}}}"#
        )
    };
    let (mut both, sunday) = (Protocols::defined(&fields("Sunday")), NOON - 12 * HOUR + 5 * DAY);
    both.expect("HOT.VIEW b kettle ann", "1");
    both.expect(&format!("HOT.VIEW b kettle ann AT {}", sunday - 1), "0");
    both.expect(&format!("HOT.VIEW b kettle ann AT {sunday}"), "1");
    both.expect("HOT.HISTORY b kettle", &format!("[[{}, 1.0], [{sunday}, 1.0]]", sunday - 7 * DAY));

    let to_monday = Protocols::define(&fields("monday"));
    let error = both.refuse(&to_monday, "ERR");
    assert!(
        error.ends_with("marks of signal 'view' (another week_starts); all of window 'week' (another week_starts)")
    );
    both.run(&format!("{to_monday} FORCE"));
    both.expect("HOT.TOP b 5", "[]");
    both.expect("HOT.TOP b 5 WINDOW day", "['kettle']");
}

#[test]
fn a_year_ends_at_local_midnight_on_a_board_idle_since_winter() {
    // 1 January 2031 in Sydney, in summer time.
    const NEW_YEAR: i64 = 1_924_952_400_000;
    let server = Server::stopped().clock(NOON + 160 * DAY).started();
    server.run(r#"HOT.DEFINE b '{"timezone": "Australia/Sydney", "windows": {"year": {"kind": "calendar", "period": "year"}}}'"#);
    server.run("HOT.VIEW b kettle ann");
    let replica = server.replica();
    let waiter = Waiter::on(&replica, "b", "5");
    server.set_clock(NEW_YEAR);
    waiter.expect("[]");
    replica.connect().expect("HOT.TOP b 5 DATE 2030-12-31", "['kettle']");
    replica.connect().expect("HOT.HISTORY b kettle", &format!("[[{}, 0.3], [{NEW_YEAR}, 0.0]]", NEW_YEAR - 365 * DAY));
}

#[test]
fn steady_traffic_is_not_rising_in_a_new_or_cleared_window() {
    let mut both = board(r#"{"kind": "rising", "length": "1d", "baseline": "7d", "step": "1h"}"#);
    let mut client = both.server.connect();
    for start in [NOON, NOON + 9 * DAY] {
        for day in 0..9 {
            let hours = (0..24).map(|hour| start + day * DAY + hour * HOUR);
            client.run_all(hours.map(|time| format!("HOT.ADD b hit steady '' VALUE 40 AT {time}")));
            let expected = if day == 0 { "960.0 1" } else { "0.0 nil" };
            assert_eq!(client.run("HOT.GET b steady").pick("score rank"), expected, "on day {day}");
        }
        both.run("HOT.CLEAR b w");
    }
}
