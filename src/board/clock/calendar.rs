//! Numbers a board's hours, days, weeks, months and years, and says when each starts.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::zone::Zone;
use crate::board::definition::{DAY_MS, Definition, HOUR_MS, Period};

const EPOCH: Date = Date::constant(1970, 1, 1);
/// The epoch was a Thursday.
const DAYS_FROM_MONDAY: i32 = 3;

pub struct Calendar {
    zone: Zone,
    day_starts_ms: i32,
    /// Days from the start of week 0 to the epoch.
    epoch_weekday: i32,
    /// The number and extent of the current period of each kind, where nearly all events fall.
    current: [(i64, Range<i64>); Period::ALL.len()],
}

fn day_number(date: Date) -> i64 {
    date.duration_since(EPOCH).as_hours() / 24
}

impl Calendar {
    pub fn new(zone: Zone, definition: &Definition) -> Self {
        let epoch_weekday = DAYS_FROM_MONDAY - definition.week_starts as i32;
        Self { zone, day_starts_ms: definition.day_starts_ms as i32, epoch_weekday, current: Default::default() }
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    pub fn replace_zone(&mut self, zone: Zone) {
        (self.zone, self.current) = (zone, Default::default());
    }

    #[inline(always)]
    pub fn advance(&mut self, now: i64) {
        // Each longer period is made of whole days, so none can end while the hour and the day stay the same.
        if [Period::Hour, Period::Day].iter().any(|period| !self.current[*period as usize].1.contains(&now)) {
            self.find_current(now);
        }
    }

    #[cold]
    fn find_current(&mut self, now: i64) {
        for period in Period::ALL {
            if !self.current[period as usize].1.contains(&now) {
                let number = self.number_at(period, now);
                self.current[period as usize] = (number, self.start(period, number)..self.start(period, number + 1));
            }
        }
    }

    #[inline(always)]
    pub fn number_at(&self, period: Period, time: i64) -> i64 {
        let (number, extent) = &self.current[period as usize];
        if extent.contains(&time) { *number } else { self.work_out_number(period, time) }
    }

    #[cold]
    fn work_out_number(&self, period: Period, time: i64) -> i64 {
        let search = |period, mut number| {
            while self.start(period, number) > time {
                number -= 1;
            }
            while self.start(period, number + 1) <= time {
                number += 1;
            }
            number
        };
        let day = || search(Period::Day, time.div_euclid(DAY_MS));
        let date = || EPOCH.saturating_add(SignedDuration::from_hours(day() * 24));
        match period {
            Period::Hour => search(period, time.div_euclid(HOUR_MS)),
            Period::Day => day(),
            Period::Week => (day() + i64::from(self.epoch_weekday)).div_euclid(7),
            Period::Month => {
                let date = date();
                i64::from(date.year()) * 12 + i64::from(date.month() - 1)
            }
            Period::Year => date().year().into(),
        }
    }

    pub fn start(&self, period: Period, number: i64) -> i64 {
        let day = match period {
            // Only an offset's minutes matter, so that an hour that daylight saving repeats is two hours.
            Period::Hour => return self.zone.time_of(number * HOUR_MS, |offset| offset.rem_euclid(HOUR_MS)),
            Period::Day => number,
            Period::Week => number * 7 - i64::from(self.epoch_weekday),
            Period::Month => day_number(
                Date::new(number.div_euclid(12) as i16, number.rem_euclid(12) as i8 + 1, 1).unwrap_or(Date::MAX),
            ),
            Period::Year => return self.start(Period::Month, number * 12),
        };
        self.zone.time_of(day * DAY_MS + i64::from(self.day_starts_ms), |offset| offset)
    }

    /// Returns the end of the period that holds `time`.
    pub fn end_at(&self, period: Period, time: i64) -> i64 {
        self.start(period, self.number_at(period, time) + 1)
    }

    /// Returns the period that holds the start of `date`.
    pub fn number_on(&self, period: Period, date: Date) -> i64 {
        self.number_at(period, self.start(Period::Day, day_number(date)))
    }
}
