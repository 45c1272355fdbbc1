use std::fmt;
use std::num::NonZeroU32;

use jiff::{Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use super::period::{DAY_MS, HOUR_MS, LATEST_MS};

/// The units are ordered from longest to shortest.
const UNITS: [(char, i64); 5] = [('w', 7 * DAY_MS), ('d', DAY_MS), ('h', HOUR_MS), ('m', 60_000), ('s', 1_000)];

/// A duration prints in one unit, such as `90m`. Two durations of the same length are equal, whatever their units.
#[derive(Clone, Copy, Debug, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Duration {
    count: NonZeroU32,
    /// The unit is a position in `UNITS`.
    unit: u8,
}

impl Duration {
    pub const HOUR: Self = Self { count: NonZeroU32::MIN, unit: 2 };

    pub fn ms(self) -> i64 {
        i64::from(self.count.get()) * UNITS[usize::from(self.unit)].1
    }
}

impl PartialEq for Duration {
    fn eq(&self, other: &Self) -> bool {
        self.ms() == other.ms()
    }
}

/// Returns the length in milliseconds, and the position in `UNITS` of the longest unit that was written.
fn read(text: &str) -> Result<(i128, usize), &'static str> {
    // jiff has a limit for each unit, which is below ours for some.
    for (unit, (letter, unit_ms)) in UNITS.into_iter().enumerate() {
        if let Some(count) = text.strip_suffix(letter).and_then(|digits| digits.parse::<u64>().ok()) {
            return Ok((i128::from(count) * i128::from(unit_ms), unit));
        }
    }
    let span: Span = text.parse().map_err(|_| "is not a duration, such as 90m, 24 hours or P7D")?;
    if span.get_years() != 0 || span.get_months() != 0 {
        return Err("has months or years, which have no fixed length; write it in days");
    }
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| "is too long")?;
    if length.subsec_nanos() != 0 {
        return Err("is not a whole number of seconds");
    }
    let written = [span.get_weeks().into(), span.get_days().into(), span.get_hours().into(), span.get_minutes()];
    Ok((length.as_millis(), written.into_iter().take_while(|count| *count == 0).count()))
}

impl TryFrom<String> for Duration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let duration = read(&text).and_then(|(ms, longest)| {
            let divides = |unit: &usize| ms % i128::from(UNITS[*unit].1) == 0;
            let unit = (longest..UNITS.len()).find(divides).filter(|_| ms > 0).ok_or("is not above zero")?;
            let count = u32::try_from(ms / i128::from(UNITS[unit].1)).ok().and_then(NonZeroU32::new);
            let count = count.filter(|_| ms <= LATEST_MS.into());
            Ok(Self { count: count.ok_or("is too long")?, unit: unit as u8 })
        });
        duration.map_err(|problem| format!("'{text}' {problem}"))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.count, UNITS[usize::from(self.unit)].0)
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.to_string()
    }
}
