//! The units of time that a definition speaks in.

use serde::{Deserialize, Serialize};

pub const HOUR_MS: i64 = 3_600_000;
pub const DAY_MS: i64 = 24 * HOUR_MS;
/// In the year 3084. Bounding now and every duration keeps all arithmetic on times from overflowing.
pub const LATEST_MS: i64 = 1 << 45;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
}

impl Period {
    pub const ALL: [Self; 4] = [Self::Hour, Self::Day, Self::Week, Self::Month];

    pub fn name(self) -> &'static str {
        ["hour", "day", "week", "month"][self as usize]
    }

    pub fn longest_ms(self) -> i64 {
        [HOUR_MS, DAY_MS, 7 * DAY_MS, 31 * DAY_MS][self as usize]
    }
}
