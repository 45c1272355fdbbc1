//! What a board is: its signals, its windows and its sense of time, checked and with defaults filled in.

mod change;
mod document;
mod duration;
mod json;
mod resolve;

use ordered_float::OrderedFloat;
use serde::{Deserialize, Serialize};

pub use change::Change;
pub use duration::Duration;
pub use json::{Whole, Word};

use super::calendar::Period;

pub const MOST_BYTES: usize = 64 * 1024;

pub type Number = OrderedFloat<f64>;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Invalid {
    place: String,
    problem: String,
}

/// Signals and windows are sorted by name, and known elsewhere by their position.
#[derive(Debug, PartialEq, Eq)]
pub struct Definition {
    pub version: u64,
    pub timezone: Box<str>,
    pub day_starts_ms: i64,
    pub clock: Clock,
    pub lateness: Duration,
    pub drain: bool,
    pub signals: Box<[SignalRules]>,
    pub windows: Box<[WindowRules]>,
    pub default_window: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Wall,
    Event,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SignalRules {
    pub name: Box<str>,
    pub kind: SignalKind,
    pub weight: Number,
    pub floor: bool,
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalKind {
    Count(Dedup),
    Toggle(Timing),
    Rating { min: Number, max: Number, prior: Option<Prior> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Dedup {
    None,
    Period(Period),
    Forever,
    Cooldown(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    Event,
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub events: Whole,
    pub per: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Prior {
    pub mean: Number,
    pub count: Number,
}

#[derive(Debug, PartialEq, Eq)]
pub struct WindowRules {
    pub name: Box<str>,
    pub kind: WindowKind,
    /// One for each signal.
    pub terms: Box<[Term]>,
    pub tiers: Option<Tiers>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    Calendar { period: Period, keep: u16 },
    Sliding { length: Duration, step: Duration },
    Decay { half_life: Duration },
    Rising { length: Duration, baseline: Duration, step: Duration },
    Total,
}

/// What a window says of one signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term {
    pub weight: Option<Number>,
    pub log: bool,
    pub require: Option<Number>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tiers {
    pub by: Word<TierScale>,
    pub bounds: Vec<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TierScale {
    Score,
    Percentile,
}

impl Definition {
    /// Reads what a user wrote. `timezone` is the one to use if the text names none.
    pub fn parse(text: &[u8], timezone: &str) -> Result<Self, Invalid> {
        let mut document = document::Document::read(text)?;
        document.timezone = Some(match document.timezone {
            Some(name) if name != timezone => super::zone::known_name(&name).ok_or_else(|| {
                Invalid::new(
                    "timezone",
                    format!(
                        "unknown time zone '{name}'; use an IANA name such as Europe/Paris, or an offset such as +09:00"
                    ),
                )
            })?,
            _ => timezone.into(),
        });
        resolve::resolve(document)
    }

    /// Reads what `to_json` wrote, perhaps in a release that knows other time zones.
    pub fn parse_resolved(text: &[u8]) -> Result<Self, Invalid> {
        resolve::resolve(document::Document::read_any_length(text)?)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&document::Document::from(self)).expect("a definition is plain data")
    }

    pub fn signal_named(&self, name: &[u8]) -> Option<usize> {
        self.signals.iter().position(|signal| signal.name.as_bytes() == name)
    }

    pub fn window_named(&self, name: &[u8]) -> Option<usize> {
        self.windows.iter().position(|window| window.name.as_bytes() == name)
    }

    /// Whether a board needs more memory under `new`, before any event.
    pub fn grows_into(&self, new: &Self) -> bool {
        (new.drain && !self.drain)
            || new.signals.iter().any(|signal| self.signal_named(signal.name.as_bytes()).is_none())
            || new.windows.iter().any(|window| self.window_named(window.name.as_bytes()).is_none())
    }

    /// How far before now a calendar period can start and still matter.
    pub fn lookback_ms(&self) -> i64 {
        let kept = self.windows.iter().map(|window| match window.kind {
            WindowKind::Calendar { period, keep } => i64::from(keep) * period.longest_ms(),
            _ => 0,
        });
        kept.fold(self.lateness.ms(), i64::max) + 2 * Period::Month.longest_ms()
    }
}

impl Invalid {
    fn new(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: shortened(&place.into()), problem: shortened(&problem.into()) }
    }
}

/// Cuts the middle out of a message that quotes a long text, since what was expected comes last.
fn shortened(message: &str) -> String {
    const KEPT_AT_EACH_END: usize = 200;
    let letters: Vec<char> = message.chars().collect();
    if letters.len() <= 4 * KEPT_AT_EACH_END {
        return message.into();
    }
    let (start, end) = (&letters[..KEPT_AT_EACH_END], &letters[letters.len() - KEPT_AT_EACH_END..]);
    format!("{}...{}", String::from_iter(start), String::from_iter(end))
}

impl SignalKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Count(_) => "count",
            Self::Toggle(_) => "toggle",
            Self::Rating { .. } => "rating",
        }
    }
}

impl WindowKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Calendar { .. } => "calendar",
            Self::Sliding { .. } => "sliding",
            Self::Decay { .. } => "decay",
            Self::Rising { .. } => "rising",
            Self::Total => "total",
        }
    }
}

pub fn is_valid_name(name: &str) -> bool {
    (1..=32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
