//! This file has a definition, checked and with its defaults filled in.

use std::num::NonZeroU64;

use ordered_float::OrderedFloat;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::decimals::Decimals;
use super::duration::Duration;
use super::json::{Whole, Word};
use super::period::{Period, Weekday};
use super::shard::Shard;
use crate::expression::Program;
use crate::refusal::{Refusable, Refusal, invalid, quoted};

pub type Number = OrderedFloat<f64>;

/// A number above 0. An optional one takes half the room of an optional `Number`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positive(NonZeroU64);

impl Positive {
    pub fn new(number: Number) -> Option<Self> {
        (number.0 > 0.0).then(|| NonZeroU64::new(number.to_bits()).map(Self))?
    }

    pub fn get(self) -> Number {
        f64::from_bits(self.0.get()).into()
    }
}

pub const MAX_SEGMENTS: usize = 8;
pub const MAX_EVENTS_PER_ITEM: u64 = 1_000_000;

/// Signals, windows, fields and people are sorted by name, and known elsewhere by their position.
#[derive(Debug, PartialEq, Eq)]
pub struct Definition {
    pub version: u64,
    pub timezone: Box<str>,
    pub day_starts_ms: i64,
    pub week_starts: Weekday,
    pub clock: ClockKind,
    pub lateness: Duration,
    pub drain: bool,
    pub journal: Option<Duration>,
    pub signals: Box<[SignalRules]>,
    pub windows: Box<[WindowRules]>,
    pub default_window: u8,
    pub fields: Box<[FieldRules]>,
    /// The names of the segments are in the user's order.
    pub segments: Box<[Box<str>]>,
    pub people: Box<[PeopleRules]>,
    /// An item is deleted when its `UNTIL` is this long past.
    pub expire_items: Option<Duration>,
    pub shard: Option<Shard>,
}

/// These rules count the different actors who have sent a count within the last so many steps.
#[derive(Debug, PartialEq, Eq)]
pub struct PeopleRules {
    pub name: Box<str>,
    pub signal: usize,
    pub length: Duration,
    pub step: Duration,
}

/// A field is a top-level key of the items' `DATA` that lists may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldRules {
    pub name: Box<str>,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldKind {
    Number,
    Text,
    Time,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClockKind {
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
    /// Only a count can be given decimals.
    pub decimals: Decimals,
    /// A count's dedup may mistake this share of first events for repeats.
    pub approximate: Option<Positive>,
    /// Only a toggle can be in a group.
    pub group: Option<Box<str>>,
    /// If true, the board keeps an index of the actors who have a toggle or rating on each item.
    pub actors: bool,
    /// A rating's histogram has bins of this width.
    pub histogram: Option<Positive>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Word<LimitScope>,
}

/// A limit applies to the whole board, to each shard or to each item. The first two differ only on a split board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LimitScope {
    #[default]
    Board,
    Shard,
    Item,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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
    /// There is one term for each signal.
    pub terms: Box<[Term]>,
    pub tiers: Option<Tiers>,
    pub score: Option<Box<Score>>,
    /// If true, items with a score of 0 or less are listed too.
    pub all: bool,
    pub ranks: Ranks,
}

/// A `Score` is an expression that replaces a window's weighted sum.
pub struct Score {
    pub text: Box<str>,
    pub program: Program<Variable>,
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Score {}

impl std::fmt::Debug for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(f)
    }
}

/// A variable is the meaning of a name in an expression.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Variable {
    Item,
    Tags,
    Visible,
    Now,
    Score,
    Tier,
    Field(usize),
    Value(usize),
    /// This is the value on the whole board, whatever segment is read.
    Overall(usize),
    Standing(usize),
    Mean(usize),
    Mine(usize),
    People(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ranks {
    #[default]
    Unique,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    Calendar { period: Period, keep: u16 },
    Sliding { length: Duration, step: Duration },
    Decay { half_life: Duration },
    Rising { length: Duration, baseline: Duration, step: Duration },
    Total,
}

/// A term has one window's settings for one signal.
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
    pub fn signal_named(&self, name: &[u8]) -> Option<usize> {
        self.signals.iter().position(|signal| signal.name.as_bytes() == name)
    }

    pub fn window_named(&self, name: &[u8]) -> Option<usize> {
        self.windows.iter().position(|window| window.name.as_bytes() == name)
    }

    pub fn field_named(&self, name: &[u8]) -> Option<usize> {
        self.fields.iter().position(|field| field.name.as_bytes() == name)
    }

    /// The error lists the entries that exist.
    pub fn find_people(&self, name: &[u8]) -> Result<usize, String> {
        self.people.iter().position(|people| people.name.as_bytes() == name).ok_or_else(|| {
            let known: Vec<_> = self.people.iter().map(|people| &*people.name).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            format!("unknown people {}; the definition's \"people\" has {known}", quoted(name))
        })
    }

    pub fn segment_named(&self, name: &[u8]) -> Option<usize> {
        self.segments.iter().position(|segment| segment.as_bytes() == name)
    }

    pub fn find_segment(&self, name: &[u8]) -> Refusable<usize> {
        self.segment_named(name).ok_or_else(|| match &*self.segments {
            [] => invalid!("unknown segment {}; the definition has no \"segments\"", quoted(name)),
            known => unknown("segment", name, known.iter().map(AsRef::as_ref)),
        })
    }

    pub fn find_signal(&self, name: &[u8]) -> Refusable<usize> {
        self.signal_named(name).ok_or_else(|| unknown("signal", name, self.signals.iter().map(|signal| &*signal.name)))
    }

    /// Returns the default window if `name` is `None`.
    pub fn find_window(&self, name: Option<&[u8]>) -> Refusable<usize> {
        let Some(name) = name else { return Ok(self.default_window.into()) };
        self.window_named(name).ok_or_else(|| unknown("window", name, self.windows.iter().map(|window| &*window.name)))
    }

    /// The error lists the fields that exist.
    pub fn find_field(&self, name: &[u8]) -> Result<usize, String> {
        self.field_named(name).ok_or_else(|| {
            let known: Vec<_> = self.fields.iter().map(|field| &*field.name).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            let fix = if name.starts_with(b".") { " (the dot is for expressions only)" } else { "" };
            format!("unknown field {}{fix}; the definition's \"fields\" has {known}", quoted(name))
        })
    }

    /// Expressions may use `now` only on a board with a time field.
    pub fn has_time_field(&self) -> bool {
        self.fields.iter().any(|field| field.kind == FieldKind::Time)
    }

    /// Returns true if the change to `new` makes a board need more memory, even before any event.
    pub fn grows_into(&self, new: &Self) -> bool {
        let has_room = |signal: &SignalRules| {
            self.signal_named(signal.name.as_bytes()).is_some_and(|old| {
                let old = &self.signals[old];
                (old.actors || !signal.actors) && (signal.histogram.is_none() || old.histogram == signal.histogram)
            })
        };
        (new.drain && !self.drain)
            || (new.journal.is_some() && self.journal.is_none())
            || new.fields.iter().any(|field| !self.fields.contains(field))
            || new.people.iter().any(|people| self.find_people(people.name.as_bytes()).is_err())
            || new.segments.iter().any(|name| !self.segments.contains(name))
            || !new.signals.iter().all(has_room)
            || new.windows.iter().any(|window| self.window_named(window.name.as_bytes()).is_none())
    }

    /// Returns the other toggles of the signal's group.
    pub fn rivals_of(&self, signal: usize) -> impl Iterator<Item = usize> {
        let group = self.signals[signal].group.as_ref();
        let is_rival = move |other: &usize| *other != signal && self.signals[*other].group.as_ref() == group;
        (0..group.map_or(0, |_| self.signals.len())).filter(is_rival)
    }

    /// Returns the greatest length of a month, or of a year if any window has yearly periods.
    pub fn longest_period_ms(&self) -> i64 {
        let is_yearly = |window: &WindowRules| matches!(window.kind, WindowKind::Calendar { period: Period::Year, .. });
        if self.windows.iter().any(is_yearly) { Period::Year } else { Period::Month }.longest_ms()
    }

    /// Returns how long before now a calendar period can start and still matter.
    pub fn lookback_ms(&self) -> i64 {
        let kept = self.windows.iter().map(|window| match window.kind {
            WindowKind::Calendar { period, keep } => i64::from(keep) * period.longest_ms(),
            _ => 0,
        });
        kept.fold(self.lateness.ms(), i64::max) + 2 * self.longest_period_ms()
    }
}

impl SignalRules {
    /// Returns the bins of a rating's histogram, if it has one.
    pub fn bins(&self) -> Option<Bins> {
        let (SignalKind::Rating { min, max, .. }, Some(width)) = (self.kind, self.histogram) else { return None };
        Some(Bins::new(min.0, max.0, width.get().0))
    }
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

impl WindowRules {
    /// With percentile tiers, an item's tier depends on all the other items.
    pub fn has_percentiles(&self) -> bool {
        self.tiers.as_ref().is_some_and(|tiers| tiers.by.0 == TierScale::Percentile)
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

#[cold]
fn unknown<'a>(what: &str, name: &[u8], known: impl Iterator<Item = &'a str>) -> Refusal {
    invalid!("unknown {what} {}; known: {}", quoted(name), known.collect::<Vec<_>>().join(", "))
}
