//! A valid definition, and its JSON. Durations are in milliseconds.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Weekday;
use serde_json::{Map, Value as Json, json};

use super::expression::Formula;
use super::{DAY, HOUR, MINUTE, SECOND};

pub type Name = &'static str;

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub version: i64,
    pub timezone: Option<Name>,
    pub day_starts: (i8, i8),
    pub week_starts: Weekday,
    pub event_clock: bool,
    pub lateness: i64,
    pub drain: bool,
    pub journal: Option<i64>,
    pub signals: BTreeMap<Name, Signal>,
    pub windows: BTreeMap<Name, Window>,
    pub default_window: Name,
    pub fields: BTreeMap<Name, FieldType>,
    pub segments: Vec<Name>,
    pub people: BTreeMap<Name, People>,
    pub expire_items: Option<i64>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct People {
    pub of: Name,
    pub length: i64,
    pub step: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldType {
    Number,
    Text,
    Time,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub kind: Kind,
    pub weight: f64,
    pub floor: bool,
    pub limit: Option<Limit>,
    /// Of a count with calendar or `forever` dedup. So small that no history meets a mistake.
    pub approximate: Option<f64>,
    /// 0 but for a count.
    pub decimals: u32,
    /// Of a toggle.
    pub group: Option<Name>,
    /// Not of a count.
    pub actors: bool,
    /// Of a rating: the width of a bin.
    pub histogram: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Count(Dedup),
    Toggle { first: bool },
    Rating { min: f64, max: f64, prior: Option<Prior> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dedup {
    None,
    Per(Period),
    Cooldown(i64),
    Forever,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    pub mean: f64,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub events: u32,
    pub per: i64,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Board,
    Shard,
    Item,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub span: Span,
    pub weights: BTreeMap<Name, f64>,
    pub log: BTreeSet<Name>,
    pub require: BTreeMap<Name, i64>,
    pub tiers: Option<Tiers>,
    pub score: Option<Formula>,
    pub all: bool,
    pub shares_ranks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Calendar { period: Period, keep: usize },
    Sliding { length: i64, step: i64 },
    Decay { half_life: i64 },
    Rising { length: i64, baseline: i64, step: i64 },
    Total,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tiers {
    pub by_percentile: bool,
    pub bounds: Vec<f64>,
}

impl Default for Definition {
    fn default() -> Self {
        let signal = |kind, weight| Signal { weight, ..Signal::plain(kind) };
        Self {
            version: 0,
            timezone: None,
            day_starts: (0, 0),
            week_starts: Weekday::Monday,
            event_clock: false,
            lateness: HOUR,
            drain: false,
            journal: None,
            signals: BTreeMap::from([
                ("view", signal(Kind::Count(Dedup::Per(Period::Day)), 0.3)),
                ("like", signal(Kind::Toggle { first: false }, 0.7)),
            ]),
            windows: BTreeMap::from([("today", Window::plain(Span::Calendar { period: Period::Day, keep: 7 }))]),
            default_window: "today",
            fields: BTreeMap::new(),
            segments: Vec::new(),
            people: BTreeMap::new(),
            expire_items: None,
            shard: None,
        }
    }
}

impl Definition {
    /// `terse` leaves out what has its default value.
    pub fn to_json(&self, terse: bool) -> Json {
        let usual = Self::default();
        let signals: Map<_, _> = self.signals.iter().map(|(&name, it)| (name.into(), it.to_json(terse))).collect();
        let windows: Map<_, _> = self.windows.iter().map(|(&name, it)| (name.into(), it.to_json(terse))).collect();
        let fields: Map<_, _> =
            self.fields.iter().map(|(&name, it)| (name.into(), format!("{it:?}").to_lowercase().into())).collect();
        let people: Map<_, _> = self.people.iter().map(|(&name, it)| (name.into(), it.to_json(terse))).collect();
        let (hour, minute) = self.day_starts;
        Object::new(terse)
            .default("version", self.version, self.version == 0)
            .optional("timezone", self.timezone)
            .default("day_starts", format!("{hour:02}:{minute:02}"), self.day_starts == (0, 0))
            .default("week_starts", format!("{:?}", self.week_starts), self.week_starts == Weekday::Monday)
            .default("clock", if self.event_clock { "event" } else { "wall" }, !self.event_clock)
            .default("lateness", duration(self.lateness, terse), self.lateness == usual.lateness)
            .default("drain", self.drain, !self.drain)
            .optional("journal", self.journal.map(|length| duration(length, terse)))
            .default("signals", signals, self.signals == usual.signals)
            .default("windows", windows, self.windows == usual.windows)
            .default("default_window", self.default_window, self.windows.len() == 1)
            .default("fields", fields, self.fields.is_empty())
            .default("segments", self.segments.clone(), self.segments.is_empty())
            .default("people", people, self.people.is_empty())
            .optional("expire_items", self.expire_items.map(|length| duration(length, terse)))
            .optional("shard", self.shard.map(|shard| json!({"index": shard.index, "of": shard.of})))
            .end()
    }
}

impl Signal {
    pub fn plain(kind: Kind) -> Self {
        Self {
            kind,
            weight: 1.0,
            floor: true,
            limit: None,
            approximate: None,
            decimals: 0,
            group: None,
            actors: false,
            histogram: None,
        }
    }

    /// The number 1, in its smallest unit.
    pub fn one(self) -> f64 {
        10i32.pow(self.decimals).into()
    }

    /// The ratings that the bins of its histogram stand for, in millionths.
    pub fn bins(self) -> Option<Vec<i64>> {
        let Kind::Rating { min, max, .. } = self.kind else { return None };
        let [min, max, width] = [min, max, self.histogram?].map(|number| (number * 1e6).round() as i64);
        Some((min..=max).step_by(width as usize).collect())
    }

    fn to_json(self, terse: bool) -> Json {
        let object = Object::new(terse);
        let object = match self.kind {
            Kind::Count(dedup) => {
                object.field("kind", "count").default("decimals", self.decimals, self.decimals == 0).field(
                    "dedup",
                    match dedup {
                        Dedup::None => "none".into(),
                        Dedup::Per(period) => period.name(),
                        Dedup::Cooldown(length) => duration(length, terse),
                        Dedup::Forever => "forever".into(),
                    },
                )
            }
            Kind::Toggle { first } => {
                object.field("kind", "toggle").default("timing", if first { "first" } else { "event" }, !first)
            }
            Kind::Rating { min, max, prior } => object
                .field("kind", "rating")
                .default("min", min, min == 1.0)
                .default("max", max, max == 5.0)
                .optional("prior", prior.map(|prior| json!({"mean": prior.mean, "count": prior.count}))),
        };
        object
            .optional("approximate", self.approximate)
            .optional("histogram", self.histogram)
            .optional("group", self.group)
            .optional("actors", self.actors.then_some(true))
            .default("weight", self.weight, self.weight == 1.0)
            .default("floor", self.floor, self.floor)
            .optional("limit", self.limit.map(|limit| limit.to_json(terse)))
            .end()
    }
}

impl People {
    fn to_json(self, terse: bool) -> Json {
        json!({"of": self.of, "length": duration(self.length, terse), "step": duration(self.step, terse)})
    }
}

impl Limit {
    fn to_json(self, terse: bool) -> Json {
        let object = Object::new(terse).field("events", self.events).field("per", duration(self.per, terse));
        object.default("scope", format!("{:?}", self.scope).to_lowercase(), self.scope == Scope::Board).end()
    }
}

impl Window {
    pub fn plain(span: Span) -> Self {
        let (weights, log, require) = Default::default();
        Self { span, weights, log, require, tiers: None, score: None, all: false, shares_ranks: false }
    }

    fn to_json(&self, terse: bool) -> Json {
        let object = Object::new(terse);
        let time = |length| duration(length, terse);
        let object = match self.span {
            Span::Calendar { period, keep } => {
                object.field("kind", "calendar").field("period", period.name()).default("keep", keep, keep == 1)
            }
            Span::Sliding { length, step } => {
                object.field("kind", "sliding").field("length", time(length)).field("step", time(step))
            }
            Span::Decay { half_life } => object.field("kind", "decay").field("half_life", time(half_life)),
            Span::Rising { length, baseline, step } => object
                .field("kind", "rising")
                .field("length", time(length))
                .field("baseline", time(baseline))
                .field("step", time(step)),
            Span::Total => object.field("kind", "total"),
        };
        let tiers =
            |it: &Tiers| json!({"by": if it.by_percentile { "percentile" } else { "score" }, "bounds": it.bounds});
        // A decay window has no `all` or `ranks`, even as their defaults.
        let object = Object { terse: terse || matches!(self.span, Span::Decay { .. }), ..object };
        object
            .optional("score", self.score.as_ref().map(|score| score.text().expect("a score is text")))
            .default("all", self.all, !self.all)
            .default("ranks", if self.shares_ranks { "shared" } else { "unique" }, !self.shares_ranks)
            .optional("weights", (!self.weights.is_empty()).then(|| json!(self.weights)))
            .optional("log", (!self.log.is_empty()).then(|| json!(self.log)))
            .optional("require", (!self.require.is_empty()).then(|| json!(self.require)))
            .optional("tiers", self.tiers.as_ref().map(tiers))
            .end()
    }
}

impl Period {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Each duration has two spellings, which must mean the same.
fn duration(length: i64, terse: bool) -> String {
    let units = [(7 * DAY, 'w'), (DAY, 'd'), (HOUR, 'h'), (MINUTE, 'm')];
    let (unit, letter) = units.into_iter().find(|(unit, _)| terse && length % unit == 0).unwrap_or((SECOND, 's'));
    format!("{}{letter}", length / unit)
}

struct Object {
    fields: Map<String, Json>,
    terse: bool,
}

impl Object {
    fn new(terse: bool) -> Self {
        Self { fields: Map::new(), terse }
    }

    fn field(self, name: &str, value: impl Into<Json>) -> Self {
        self.optional(name, Some(value))
    }

    fn default(self, name: &str, value: impl Into<Json>, is_default: bool) -> Self {
        let needed = !(self.terse && is_default);
        self.optional(name, needed.then_some(value))
    }

    fn optional(mut self, name: &str, value: Option<impl Into<Json>>) -> Self {
        self.fields.extend(value.map(|value| (name.to_owned(), value.into())));
        self
    }

    fn end(self) -> Json {
        self.fields.into()
    }
}
