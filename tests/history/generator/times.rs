//! How time passes, and the times that requests name.

use fastrand::Rng;
use jiff::Timestamp;

use super::{Dice, History, Scene, Shape, Step};
use crate::history::coverage::reach;
use crate::history::definition::{Dedup, Kind, Period, Span};
use crate::history::{DAY, HOUR, MINUTE, Request, SECOND};

/// Shortly before a year's end, a leap day, changes of the clocks, and the day that Apia skipped.
const STARTS: &[&str] = &[
    "2025-12-31T08:00:00Z",
    "2024-02-28T12:00:00Z",
    "2025-03-08T20:00:00Z",
    "2025-03-29T20:00:00Z",
    "2025-04-05T10:00:00Z",
    "2025-10-04T10:00:00Z",
    "2025-10-25T20:00:00Z",
    "2025-11-01T20:00:00Z",
    "2011-12-29T20:00:00Z",
];

pub fn start(rng: &mut Rng) -> i64 {
    rng.pick(STARTS).parse::<Timestamp>().unwrap().as_millisecond() + rng.i64(0..600) * MINUTE
}

impl History {
    pub(super) fn plan_time(&mut self, scene: &Scene) {
        let clock = scene.model.clock;
        let calm = self.shape != Shape::Small && !self.rng.one_in(4);
        let time = match self.rng.u8(..100) {
            _ if calm => clock + self.rng.i64(0..MINUTE),
            0..25 => clock + self.rng.i64(0..2 * SECOND),
            25..50 => clock + self.duration(scene) / self.rng.pick(&[2, 5, 10]),
            50..60 => scene.now.max(clock) + self.duration(scene) + self.nudge(),
            60..90 => self.boundary(scene, clock, true),
            90 | 91 => {
                reach("month's end");
                scene.calendar.period(Period::Month, clock).end + self.nudge()
            }
            92..95 => {
                let Some(shift) = scene.calendar.next_shift(clock) else { return };
                reach("change of the clocks");
                clock.max(shift + self.rng.pick(&[-DAY, -HOUR, -20 * MINUTE, -1, 0, 20 * MINUTE, HOUR]))
            }
            95 if !self.has_idled_for_years => {
                reach("ten idle years");
                self.has_idled_for_years = true;
                clock + 3653 * DAY
            }
            96 | 97 => {
                reach("server's clock set back");
                clock - self.duration(scene)
            }
            _ => return self.plan_clock_repair(scene),
        };
        self.planned.push_back(Step::Clock(time));
        if scene.definition.event_clock && self.rng.bool() {
            self.plan(Request::Tick { time: Some(time), force: false });
        }
    }

    fn plan_clock_repair(&mut self, scene: &Scene) {
        let time = scene.model.clock - self.rng.pick(&[HOUR, 40 * DAY]);
        self.planned.push_back(Step::Clock(time));
        self.plan(Request::Tick { time: Some(time), force: true });
    }

    pub(super) fn tick(&mut self, scene: &Scene) -> Request {
        let force = self.shape == Shape::Small && self.rng.one_in(10);
        Request::Tick { time: (force || !self.rng.one_in(4)).then(|| self.event_time(scene)), force }
    }

    pub(super) fn at(&mut self, scene: &Scene) -> Option<i64> {
        let odds = if scene.definition.event_clock { 80 } else { 30 };
        (self.rng.u8(..100) < odds).then(|| self.event_time(scene))
    }

    /// For a backfill, which is seldom recent.
    pub(super) fn long_ago(&mut self, scene: &Scene) -> i64 {
        let time = scene.model.clock - self.duration(scene) * self.rng.pick(&[1, 1, 2, 3, 5, 8]);
        if self.rng.bool() { time } else { self.boundary(scene, time, false) }
    }

    fn event_time(&mut self, scene: &Scene) -> i64 {
        let (clock, lateness) = (scene.model.clock, scene.definition.lateness);
        let now = if scene.now == 0 { clock } else { scene.now };
        match self.rng.u8(..100) {
            0..35 => clock,
            35..65 => now - self.rng.i64(0..=lateness),
            65..75 => now - lateness + self.nudge(),
            75..85 => self.boundary(scene, now, false),
            85..94 => now - self.duration(scene),
            94..97 => clock + self.rng.i64(0..3 * SECOND),
            97 | 98 => clock + 5 * MINUTE + self.nudge(),
            _ => clock / SECOND,
        }
    }

    /// For `FROM` and `UNTIL`.
    pub(super) fn deadline(&mut self, scene: &Scene) -> i64 {
        let clock = scene.model.clock;
        match self.rng.u8(..30) {
            0 => clock / SECOND,
            1..6 => clock + self.nudge(),
            6..12 => clock - self.duration(scene),
            12..20 => clock + self.duration(scene),
            _ => self.boundary(scene, clock, true),
        }
    }

    /// Within a millisecond of where a period, step or span around `time` ends, or starts.
    fn boundary(&mut self, scene: &Scene, time: i64, end: bool) -> i64 {
        let around = if self.rng.one_in(3) {
            scene.calendar.period(self.rng.pick(&[Period::Hour, Period::Hour, Period::Day]), time)
        } else {
            let length = self.duration(scene);
            time - time % length..time - time % length + length
        };
        if end { around.end + self.nudge() } else { around.start + self.nudge() }
    }

    /// One of the definition's durations, more often a short one.
    fn duration(&mut self, scene: &Scene) -> i64 {
        let of_period = |period| match period {
            Period::Hour => HOUR,
            Period::Day => DAY,
            Period::Week => 7 * DAY,
            Period::Month => 30 * DAY,
            Period::Year => 365 * DAY,
        };
        let mut durations = vec![scene.definition.lateness];
        durations.extend(scene.definition.journal);
        durations.extend(scene.definition.people.values().map(|people| people.step));
        for signal in scene.definition.signals.values() {
            durations.extend(signal.limit.map(|limit| limit.per));
            match signal.kind {
                Kind::Count(Dedup::Cooldown(length)) => durations.push(length),
                Kind::Count(Dedup::Per(period)) => durations.push(of_period(period)),
                _ => {}
            }
        }
        durations.extend(scene.definition.windows.values().filter_map(|window| match window.span {
            Span::Calendar { period, .. } => Some(of_period(period)),
            Span::Sliding { step, .. } | Span::Rising { step, .. } => Some(step),
            Span::Decay { half_life } => Some(half_life),
            Span::Total => None,
        }));
        self.rng.pick(&durations).min(self.rng.pick(&durations))
    }

    fn nudge(&mut self) -> i64 {
        self.rng.pick(&[-1, 0, 0, 1])
    }
}
