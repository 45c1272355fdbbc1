//! A board's three times.
//!
//! - The *stored time* is saved and replicated, and moves only with a write.
//! - The *read time* is what readers see. On a primary it follows the server's clock, since they must
//!   not wait for a write. Only what can be worked out again (lists, running sums) depends on it.
//! - The *write time* is what the next write will store: the read time where this server's clock
//!   decides, and otherwise the stored time.

mod calendar;
mod sweep_timer;
mod zone;

pub use calendar::Calendar;
pub use sweep_timer::{NEVER, SweepTimer};
pub use zone::Zone;

use super::definition::{ClockKind, Definition};
use super::rows::ensure;

pub struct Clock {
    stored_time: i64,
    read_time: i64,
    late_bound: i64,
    lateness_ms: i64,
    calendar: Calendar,
    /// Whether this server's clock decides the write time.
    is_leading: bool,
    /// Whether replicas may lack the zone that `calendar` has.
    zone_is_news: bool,
}

impl Clock {
    pub fn new(definition: &Definition, zone: Zone, time: i64) -> Self {
        let mut clock = Self {
            stored_time: time,
            read_time: time,
            late_bound: 0,
            lateness_ms: definition.lateness.ms(),
            calendar: Calendar::new(zone, definition),
            is_leading: false,
            zone_is_news: false,
        };
        clock.advance(time);
        clock
    }

    pub fn stored_time(&self) -> i64 {
        self.stored_time
    }

    pub fn read_time(&self) -> i64 {
        self.read_time
    }

    pub fn write_time(&self) -> i64 {
        if self.is_leading { self.read_time } else { self.stored_time }
    }

    /// Returns the earliest time that an event may have. It never goes back.
    pub fn late_bound(&self) -> i64 {
        self.late_bound
    }

    /// Returns what the late bound will be once `time` is stored.
    pub fn late_bound_at(&self, time: i64) -> i64 {
        self.late_bound.max(time - self.lateness_ms)
    }

    pub fn restore_late_bound(&mut self, late_bound: i64) -> Option<()> {
        ensure((self.late_bound..=self.stored_time).contains(&late_bound)).map(|()| self.late_bound = late_bound)
    }

    pub fn lateness_ms(&self) -> i64 {
        self.lateness_ms
    }

    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    /// Lets this server's clock decide, if the board is on the wall clock.
    pub fn lead(&mut self, definition: &Definition, clock_ms: i64) {
        self.is_leading = definition.clock == ClockKind::Wall;
        if self.is_leading && clock_ms > self.read_time {
            self.cover(definition, clock_ms);
            self.read_time = clock_ms;
            self.calendar.advance(clock_ms);
        }
    }

    /// Leaves the time to a log.
    pub fn follow(&mut self) {
        self.is_leading = false;
    }

    /// Sets the read time back to the stored time.
    pub fn drop_lead(&mut self) {
        self.read_time = self.stored_time;
        self.calendar.advance(self.read_time);
    }

    pub fn advance(&mut self, time: i64) {
        self.stored_time = self.stored_time.max(time);
        self.read_time = self.read_time.max(time);
        self.late_bound = self.late_bound_at(self.stored_time);
        self.calendar.advance(self.read_time);
    }

    pub fn redefine(&mut self, definition: &Definition, zone: Zone, time: i64) {
        (self.calendar, self.lateness_ms) = (Calendar::new(zone, definition), definition.lateness.ms());
        self.advance(time);
    }

    pub fn zone(&self) -> &Zone {
        self.calendar.zone()
    }

    /// Makes sure that the zone reaches `time`. Only a primary may call this.
    pub fn cover(&mut self, definition: &Definition, time: i64) {
        if time >= self.zone().outdated_at(definition) {
            self.set_zone(self.zone_for(definition, time));
            self.zone_is_news = true;
        }
    }

    /// Makes the zone reach from the earlier of `time` and the read time to the later. Only a primary may call this.
    pub fn cover_both(&mut self, definition: &Definition, time: i64) {
        let (since, until) = (time.min(self.stored_time), time.max(self.read_time));
        self.set_zone(Zone::fetch_between(definition, since, until, Some((self.zone(), self.read_time))));
        self.zone_is_news = true;
    }

    /// Returns the zone that serves `definition` from the stored time to `time`, and agrees with the one in use.
    pub fn zone_for(&self, definition: &Definition, time: i64) -> Zone {
        Zone::fetch_between(definition, self.stored_time, time, Some((self.zone(), self.read_time)))
    }

    pub fn set_zone(&mut self, zone: Zone) {
        self.calendar.replace_zone(zone);
        self.calendar.advance(self.read_time);
    }

    pub fn mark_zone_as_news(&mut self) {
        self.zone_is_news = true;
    }

    pub fn take_zone_news(&mut self) -> Option<&Zone> {
        std::mem::take(&mut self.zone_is_news).then(|| self.zone())
    }
}
