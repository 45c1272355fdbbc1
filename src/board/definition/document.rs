//! A `Document` is a definition as JSON. Every field is optional, and no field is checked against another yet.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::json::{ByName, Object, Whole, Word};
use super::{
    ClockKind, Dedup, Definition, Duration, FieldKind, Invalid, Limit, MINUTE_MS, Number, Period, Positive, Prior,
    Ranks, Shard, SignalKind, SignalRules, Term, Tiers, Timing, Weekday, WindowKind, WindowRules,
};

const MAX_BYTES: usize = 64 * 1024;

/// Declares a JSON object whose fields may all be left out.
macro_rules! optional_fields {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? }) => {
        #[derive(Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>),*
        }

        impl $name {
            #[allow(dead_code, reason = "only objects with a kind have fields that can be out of place")]
            pub fn given_fields(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$field.is_some().then_some(stringify!($field))),*].into_iter().flatten()
            }
        }
    };
}

optional_fields!(Document {
    #[serde(rename = "$schema", skip_serializing)]
    schema: IgnoredAny,
    version: Whole,
    timezone: String,
    day_starts: String,
    week_starts: Word<Weekday>,
    clock: Word<ClockKind>,
    lateness: Duration,
    drain: bool,
    journal: Duration,
    signals: ByName<Object<Signal>>,
    windows: ByName<Object<Window>>,
    default_window: String,
    fields: ByName<Word<FieldKind>>,
    segments: Vec<String>,
    people: ByName<Object<People>>,
    expire_items: Duration,
    shard: Object<Shard>,
});

optional_fields!(Signal {
    kind: Word<String>,
    weight: Number,
    floor: bool,
    dedup: Dedup,
    approximate: Number,
    decimals: Whole,
    timing: Word<Timing>,
    group: String,
    actors: bool,
    min: Number,
    max: Number,
    prior: Object<Prior>,
    histogram: Number,
    limit: Object<Limit>,
});

optional_fields!(Window {
    kind: Word<String>,
    period: Word<Period>,
    keep: Whole,
    length: Duration,
    baseline: Duration,
    step: Duration,
    half_life: Duration,
    score: String,
    weights: ByName<Number>,
    log: Vec<String>,
    require: ByName<Number>,
    all: bool,
    ranks: Word<Ranks>,
    tiers: Object<Tiers>,
});

optional_fields!(People { of: String, length: Duration, step: Duration });

impl Document {
    pub fn read(text: &[u8]) -> Result<Self, Invalid> {
        if text.len() > MAX_BYTES {
            return Err(Invalid::new("top level", format!("{} bytes is more than the limit of 64 KiB", text.len())));
        }
        // Editors on Windows start a file with a byte order mark.
        Self::read_any_length(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
    }

    /// Filling in defaults can take a definition past the limit on what users send.
    pub fn read_any_length(text: &[u8]) -> Result<Self, Invalid> {
        let mut json = serde_json::Deserializer::from_slice(text);
        let Object(document) = serde_path_to_error::deserialize(&mut json).map_err(|error| {
            let path = error.path().to_string();
            let place = path.trim_end_matches(['.', '?']);
            Invalid::new(if place.is_empty() { "top level" } else { place }, explain(error.inner(), text))
        })?;
        json.end().map_err(|error| Invalid::new("top level", explain(&error, text)))?;
        Ok(document)
    }
}

/// Adds a hint to the parser's error if the cause is a comment or a byte-order mark, which JSON-like files often have.
fn explain(error: &serde_json::Error, text: &[u8]) -> String {
    let line = text.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1));
    let cause = match line.and_then(|line| line.get(error.column().saturating_sub(1)..)) {
        _ if !error.is_syntax() => "",
        Some([b'/', b'/' | b'*', ..] | [b'#', ..]) => ": that is a comment, and JSON has none",
        Some([0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => ": that is the byte-order mark of UTF-16; save the file as UTF-8",
        Some([0xef, 0xbb, 0xbf, ..]) => ": that is a byte-order mark, which may only start the text",
        _ => "",
    };
    format!("{error}{cause}")
}

/// Leaves out an option that the board does not use, so that a new option changes no stored definition or digest.
fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

impl From<&Definition> for Document {
    fn from(definition: &Definition) -> Self {
        let minutes = definition.day_starts_ms / MINUTE_MS;
        let signals = definition.signals.iter().map(|signal| (signal.name.to_string(), Object(signal.into())));
        let windows = definition
            .windows
            .iter()
            .map(|window| (window.name.to_string(), Object(Window::of(window, &definition.signals))));
        let fields = definition.fields.iter().map(|field| (field.name.to_string(), Word(field.kind)));
        let people = definition.people.iter().map(|rules| {
            let of = Some(definition.signals[rules.signal].name.to_string());
            (rules.name.to_string(), Object(People { of, length: Some(rules.length), step: Some(rules.step) }))
        });
        Self {
            schema: None,
            version: Some(Whole(definition.version)),
            timezone: Some(definition.timezone.to_string()),
            day_starts: Some(format!("{:02}:{:02}", minutes / 60, minutes % 60)),
            week_starts: unless_default(definition.week_starts).map(Word),
            clock: Some(Word(definition.clock)),
            lateness: Some(definition.lateness),
            drain: Some(definition.drain),
            journal: definition.journal,
            signals: Some(ByName(signals.collect())),
            windows: Some(ByName(windows.collect())),
            default_window: Some(definition.windows[usize::from(definition.default_window)].name.to_string()),
            fields: (fields.len() > 0).then(|| ByName(fields.collect())),
            segments: unless_default(definition.segments.iter().map(|name| name.to_string()).collect()),
            people: (people.len() > 0).then(|| ByName(people.collect())),
            expire_items: definition.expire_items,
            shard: definition.shard.map(Object),
        }
    }
}

impl From<&SignalRules> for Signal {
    fn from(rules: &SignalRules) -> Self {
        let common = Self {
            kind: Some(Word(rules.kind.name().into())),
            weight: Some(rules.weight),
            floor: Some(rules.floor),
            limit: rules.limit.map(Object),
            decimals: unless_default(rules.decimals.digits().into()).map(Whole),
            approximate: rules.approximate.map(Positive::get),
            actors: unless_default(rules.actors),
            histogram: rules.histogram.map(Positive::get),
            group: rules.group.as_deref().map(String::from),
            ..Self::default()
        };
        match rules.kind {
            SignalKind::Count(dedup) => Self { dedup: Some(dedup), ..common },
            SignalKind::Toggle(timing) => Self { timing: Some(Word(timing)), ..common },
            SignalKind::Rating { min, max, prior } => {
                Self { min: Some(min), max: Some(max), prior: prior.map(Object), ..common }
            }
        }
    }
}

impl Window {
    fn of(rules: &WindowRules, signals: &[SignalRules]) -> Self {
        let terms = || signals.iter().map(|signal| signal.name.to_string()).zip(&rules.terms);
        let numbers = |pick: fn(&Term) -> Option<Number>| {
            let named: BTreeMap<_, _> = terms().filter_map(|(name, term)| Some((name, pick(term)?))).collect();
            (!named.is_empty()).then_some(ByName(named))
        };
        let log: Vec<_> = terms().filter(|(_, term)| term.log).map(|(name, _)| name).collect();
        let common = Self {
            kind: Some(Word(rules.kind.name().into())),
            score: rules.score.as_ref().map(|score| score.text.to_string()),
            all: unless_default(rules.all),
            ranks: unless_default(rules.ranks).map(Word),
            weights: numbers(|term| term.weight),
            log: (!log.is_empty()).then_some(log),
            require: numbers(|term| term.require),
            tiers: rules.tiers.clone().map(Object),
            ..Self::default()
        };
        match rules.kind {
            WindowKind::Calendar { period, keep } => {
                Self { period: Some(Word(period)), keep: Some(Whole(keep.into())), ..common }
            }
            WindowKind::Sliding { length, step } => Self { length: Some(length), step: Some(step), ..common },
            WindowKind::Decay { half_life } => Self { half_life: Some(half_life), ..common },
            WindowKind::Rising { length, baseline, step } => {
                Self { length: Some(length), baseline: Some(baseline), step: Some(step), ..common }
            }
            WindowKind::Total => common,
        }
    }
}

impl TryFrom<String> for Dedup {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let word = text.to_ascii_lowercase();
        let mut periods = Period::ALL.into_iter().filter(|period| *period != Period::Year);
        match word.as_str() {
            "none" => Ok(Self::None),
            "forever" => Ok(Self::Forever),
            _ if text.contains(|letter: char| letter.is_ascii_digit()) => text.try_into().map(Self::Cooldown),
            _ => periods.find(|period| period.name() == word).map(Self::Period).ok_or_else(|| {
                format!(
                    "unknown rule '{text}'; known: none, hour, day, week, month, forever, or a cooldown such as 10m"
                )
            }),
        }
    }
}

impl From<Dedup> for String {
    fn from(dedup: Dedup) -> Self {
        match dedup {
            Dedup::None => "none".into(),
            Dedup::Period(period) => period.name().into(),
            Dedup::Forever => "forever".into(),
            Dedup::Cooldown(length) => length.into(),
        }
    }
}
