//! Random definitions, and random changes to them.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::civil::Weekday;

use super::data::FIELDS;
use super::lists::vocabulary;
use super::segments::{self, SEGMENTS};
use super::{Dice, History, Scene, Shape};
use crate::history::definition::{
    Dedup, Definition, Kind, Limit, Name, People, Period, Prior, Scope, Shard, Signal, Span, Tiers, Window,
};
use crate::history::{DAY, HOUR, MINUTE, Request, SECOND};

/// Among them: clocks that change at midnight (Havana, Santiago), by half an hour (Lord Howe) and by
/// two (Troll), offsets in quarter hours, and a skipped day (Apia, 2011).
pub const ZONES: &[Name] = &[
    "UTC",
    "Asia/Seoul",
    "America/New_York",
    "Europe/Berlin",
    "America/Havana",
    "America/Santiago",
    "America/St_Johns",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Antarctica/Troll",
    "Pacific/Chatham",
    "Pacific/Apia",
    "Africa/Casablanca",
];
const DAY_STARTS: &[(i8, i8)] =
    &[(0, 0), (0, 0), (0, 0), (0, 30), (1, 30), (2, 0), (2, 30), (4, 0), (23, 30), (23, 59)];
const DURATIONS: &[i64] =
    &[SECOND, 10 * SECOND, MINUTE, 7 * MINUTE, 30 * MINUTE, HOUR, HOUR, 6 * HOUR, DAY, 3 * DAY, 14 * DAY];
const PERIODS: &[Period] = &[Period::Hour, Period::Hour, Period::Day, Period::Day, Period::Week, Period::Month];
const WEEK_STARTS: &[Weekday] = &[Weekday::Monday, Weekday::Monday, Weekday::Sunday, Weekday::Thursday];
const WEIGHTS: &[f64] = &[1.0, 1.0, 1.0, 0.3, 0.7, 2.0, 5.0, 0.05, 0.0, -1.0, -0.5, 0.0000004, 1.0 / 3.0];
pub const SIGNALS: &[Name] = &["view", "like", "rating", "trade", "Z-9_", "report", "fav", "down"];
pub const PEOPLE: &[Name] = &["now", "week", "a-b", "view"];
pub const WINDOWS: &[Name] = &["today", "24h", "trend", "best", "AGO", "w_5", "w-6"];

pub fn random_definition(rng: &mut Rng) -> Definition {
    let mut definition = Definition {
        version: rng.i64(0..2),
        timezone: (!rng.one_in(4)).then(|| rng.pick(ZONES)),
        day_starts: rng.pick(DAY_STARTS),
        week_starts: rng.pick(WEEK_STARTS),
        event_clock: rng.one_in(3),
        lateness: rng.pick(DURATIONS),
        drain: rng.bool(),
        journal: journal(rng),
        signals: BTreeMap::new(),
        windows: BTreeMap::new(),
        default_window: "",
        segments: segments::names(rng),
        people: BTreeMap::new(),
        expire_items: rng.maybe(6, |rng| rng.pick(DURATIONS)),
        shard: None,
        fields: if rng.one_in(4) {
            BTreeMap::new()
        } else {
            FIELDS.iter().copied().filter(|_| !rng.one_in(3)).collect()
        },
    };
    for _ in 0..rng.u8(1..8) {
        put_signal(rng, &mut definition);
    }
    for _ in 0..rng.pick(&[0, 0, 1, 2, 5]) {
        put_people(rng, &mut definition);
    }
    for _ in 0..rng.u8(1..7) {
        put_window(rng, &mut definition);
    }
    drop_dangling_names(rng, &mut definition);
    definition
}

impl History {
    pub(super) fn fresh_definition(&mut self) -> Definition {
        let mut definition = random_definition(&mut self.rng);
        if self.shape == Shape::Shop {
            definition.fields.extend(FIELDS.iter().copied());
        }
        if self.shape == Shape::Bots {
            definition.signals.insert("like", Signal { actors: true, ..Signal::plain(Kind::Toggle { first: false }) });
            (definition.journal, definition.drain) = (Some(14 * DAY), false);
        }
        if self.shape == Shape::Small {
            definition.shard = self.rng.maybe(12, shard);
        } else {
            definition.signals.insert("trade", Signal::plain(Kind::Count(Dedup::None)));
            drop_dangling_names(&mut self.rng, &mut definition);
        }
        definition
    }

    pub(super) fn redefinition(&mut self, scene: &Scene) -> Request {
        let mut definition = scene.definition.clone();
        if scene.model.board.is_none() || (self.shape != Shape::Bots && self.rng.one_in(25)) {
            definition = Definition { version: definition.version, ..self.fresh_definition() };
        } else {
            for _ in 0..self.rng.u8(..4) {
                change(&mut self.rng, &mut definition);
            }
        }
        if self.shape == Shape::Small && self.rng.one_in(12) {
            definition.shard = self.rng.maybe(2, shard);
        }
        let is_defined = scene.model.board.as_ref().is_some_and(|board| board.is_defined);
        if self.rng.one_in(if is_defined { 20 } else { 3 }) {
            return Request::DefineIfLost(definition);
        }
        Request::Define { definition, force: self.rng.bool() }
    }
}

fn change(rng: &mut Rng, definition: &mut Definition) {
    let signal_name = rng.choice(definition.signals.keys().copied()).unwrap();
    let window_name = rng.choice(definition.windows.keys().copied()).unwrap();
    let reshaped = window(rng, definition.windows[window_name].span, definition);
    let (signals, windows) = (&mut definition.signals, &mut definition.windows);
    let signal = signals.get_mut(signal_name).unwrap();
    match rng.u8(..50) {
        42 | 43 => put_people(rng, definition),
        44 => _ = definition.people.remove(rng.pick(PEOPLE)),
        45 => definition.expire_items = rng.maybe(3, |rng| rng.pick(DURATIONS)),
        46 | 47 => signals.values_mut().for_each(|signal| signal.histogram = histogram(rng)),
        48 => signal.limit = signal.limit.map(|old| Limit { scope: limit(rng).scope, ..old }),
        49 => {
            for signal in signals.values_mut().filter(|signal| matches!(signal.kind, Kind::Rating { .. })) {
                signal.kind = kind_like(rng, signal.kind);
            }
        }
        0 => definition.version = (definition.version + rng.i64(-1..=1)).max(0),
        1 => definition.timezone = rng.maybe(2, |rng| rng.pick(ZONES)),
        2 => definition.day_starts = rng.pick(DAY_STARTS),
        3 => definition.event_clock ^= true,
        4 | 5 => definition.lateness = rng.pick(DURATIONS),
        6 => definition.drain ^= true,
        7 => definition.default_window = window_name,
        8 | 9 => signal.weight = weight(rng),
        10 => signal.floor ^= true,
        11 => signal.limit = rng.maybe(2, limit),
        12 => signal.limit = signal.limit.map(|old| Limit { per: old.per, ..limit(rng) }),
        13 | 14 => {
            signal.kind = kind_like(rng, signal.kind);
            signal.approximate = approximate(rng, signal.kind);
        }
        35 => signal.approximate = approximate(rng, signal.kind),
        36..39 => {
            let name = rng.pick(SEGMENTS);
            segments::put_name(rng, definition, name);
        }
        39 => rng.shuffle(&mut definition.segments),
        40 | 41 => _ = definition.segments.pop(),
        15 | 16 => {
            for signal in signals.values_mut() {
                if let Kind::Count(Dedup::Cooldown(length)) = &mut signal.kind {
                    *length = rng.pick(DURATIONS);
                }
            }
        }
        17 | 18 => {
            for window in windows.values_mut() {
                if let Span::Calendar { keep, .. } = &mut window.span {
                    *keep = rng.usize(..6);
                }
            }
        }
        19 | 20 => _ = windows.insert(window_name, reshaped),
        31 | 32 => definition.journal = journal(rng),
        33 | 34 => signal.actors ^= !matches!(signal.kind, Kind::Count(_)),
        29 => definition.week_starts = rng.pick(WEEK_STARTS),
        30 => (signal.decimals, signal.group) = (decimals(rng, signal.kind), group(rng, signal.kind)),
        21 if signals.len() > 1 => signals.retain(|&name, _| name != signal_name),
        22 if windows.len() > 1 => windows.retain(|&name, _| name != window_name),
        26 => _ = definition.fields.remove(rng.pick(FIELDS).0),
        27 => _ = definition.fields.insert(rng.pick(FIELDS).0, rng.pick(FIELDS).1),
        28 => definition.fields.extend([rng.pick(FIELDS)]),
        23 => put_signal(rng, definition),
        _ => put_window(rng, definition),
    }
    drop_dangling_names(rng, definition);
}

fn drop_dangling_names(rng: &mut Rng, definition: &mut Definition) {
    definition.segments.retain(|name| !definition.fields.contains_key(name));
    let is_count = |name| definition.signals.get(name).is_some_and(|signal| matches!(signal.kind, Kind::Count(_)));
    definition.people.retain(|_, people| is_count(people.of));
    for signal in definition.signals.values_mut().filter(|signal| signal.bins().is_none_or(|bins| bins.len() > 21)) {
        signal.histogram = None;
    }
    let whole = definition.clone();
    for window in definition.windows.values_mut() {
        window.score.take_if(|score| !whole.allows(score, window.span, false, None));
        window.weights.retain(|name, _| definition.signals.contains_key(name));
        window.require.retain(|name, _| definition.signals.contains_key(name));
        window.log.retain(|name| definition.signals.contains_key(name));
    }
    if !definition.windows.contains_key(definition.default_window) {
        definition.default_window = rng.choice(definition.windows.keys().copied()).unwrap();
    }
}

fn put_signal(rng: &mut Rng, definition: &mut Definition) {
    let name = rng.pick(SIGNALS);
    let (count, toggle) = (Kind::Count(Dedup::None), Kind::Toggle { first: false });
    let rating = Kind::Rating { min: 1.0, max: 5.0, prior: None };
    let like = match name {
        _ if rng.one_in(8) => rng.pick(&[count, toggle, rating]),
        "like" | "fav" | "down" => toggle,
        "rating" => rating,
        _ => count,
    };
    let kind = kind_like(rng, like);
    let signal = Signal {
        kind,
        approximate: approximate(rng, kind),
        weight: weight(rng),
        floor: !rng.one_in(3),
        limit: rng.maybe(4, limit),
        decimals: decimals(rng, like),
        group: group(rng, like),
        actors: !matches!(like, Kind::Count(_)) && rng.bool(),
        histogram: histogram(rng),
    };
    definition.signals.insert(name, signal);
}

/// `drop_dangling_names` removes it where it doesn't fit.
fn histogram(rng: &mut Rng) -> Option<f64> {
    (!rng.one_in(3)).then(|| rng.pick(&[1.0, 1.0, 0.5, 2.0, 2.0, 0.2, 0.3, 1.5, 0.05, 0.333333, 100.0]))
}

fn put_people(rng: &mut Rng, definition: &mut Definition) {
    let counts = definition.signals.iter().filter(|(_, signal)| matches!(signal.kind, Kind::Count(_)));
    let Some(of) = rng.choice(Vec::from_iter(counts.map(|(name, _)| *name))) else { return };
    let step = rng.pick(DURATIONS);
    let length = step * if rng.one_in(20) { 1500 } else { rng.i64(1..8) };
    definition.people.insert(rng.pick(PEOPLE), People { of, length, step });
}

fn shard(rng: &mut Rng) -> Shard {
    let of = rng.u32(1..4);
    Shard { index: rng.u32(..of), of }
}

fn journal(rng: &mut Rng) -> Option<i64> {
    (!rng.one_in(4)).then(|| rng.pick(DURATIONS) * rng.pick(&[1, 10, 100]))
}

fn approximate(rng: &mut Rng, kind: Kind) -> Option<f64> {
    rng.maybe(3, |rng| rng.pick(&[1e-6, 1e-6, 2e-6]))
        .filter(|_| matches!(kind, Kind::Count(Dedup::Per(_) | Dedup::Forever)))
}

fn decimals(rng: &mut Rng, kind: Kind) -> u32 {
    if matches!(kind, Kind::Count(_)) { rng.pick(&[0, 0, 0, 0, 1, 2, 2, 6]) } else { 0 }
}

fn group(rng: &mut Rng, kind: Kind) -> Option<Name> {
    rng.pick(&[None, Some("vote"), Some("vote"), Some("vote"), Some("like")])
        .filter(|_| matches!(kind, Kind::Toggle { .. }))
}

fn kind_like(rng: &mut Rng, kind: Kind) -> Kind {
    match kind {
        Kind::Count(_) => Kind::Count(match rng.u8(..8) {
            0 | 1 => Dedup::None,
            2 => Dedup::Forever,
            3 | 4 => Dedup::Cooldown(rng.pick(DURATIONS)),
            _ => Dedup::Per(rng.pick(PERIODS)),
        }),
        Kind::Toggle { .. } => Kind::Toggle { first: rng.bool() },
        Kind::Rating { .. } => {
            let (min, max) = rng.pick(&[(1.0, 5.0), (1.0, 5.0), (0.0, 10.0), (-2.0, 2.0), (0.5, 1.5)]);
            let prior = rng.maybe(2, |rng| Prior { mean: rng.pick(&[min, (min + max) / 2.0]), count: rng.u32(1..6) });
            Kind::Rating { min, max, prior }
        }
    }
}

fn weight(rng: &mut Rng) -> f64 {
    if rng.one_in(50) { rng.pick(&[1e9, -1e9]) } else { rng.pick(WEIGHTS) }
}

fn limit(rng: &mut Rng) -> Limit {
    let scope = rng.pick(&[Scope::Board, Scope::Shard, Scope::Shard, Scope::Item, Scope::Item]);
    let events = rng.pick(if scope == Scope::Item { &[1, 1, 1, 2] } else { &[1, 2, 3, 10] });
    Limit { events, per: rng.pick(DURATIONS), scope }
}

fn put_window(rng: &mut Rng, definition: &mut Definition) {
    let step = rng.pick(DURATIONS);
    let steps = |rng: &mut Rng| step * if rng.one_in(30) { 750 } else { rng.i64(1..8) };
    let span = match rng.u8(..6) {
        0 if rng.one_in(4) => Span::Calendar { period: Period::Year, keep: rng.pick(&[0, 1, 2, 11]) },
        0 | 1 => Span::Calendar { period: rng.pick(PERIODS), keep: if rng.one_in(40) { 400 } else { rng.usize(..5) } },
        2 => Span::Sliding { length: steps(rng), step },
        3 => Span::Rising { length: steps(rng), baseline: steps(rng), step },
        4 => Span::Decay { half_life: step },
        _ => Span::Total,
    };
    definition.windows.insert(rng.pick(WINDOWS), window(rng, span, definition));
}

fn window(rng: &mut Rng, span: Span, definition: &Definition) -> Window {
    let mut window = Window::plain(span);
    let decays = matches!(span, Span::Decay { .. });
    for &signal in definition.signals.keys() {
        window.weights.extend(rng.maybe(5, |rng| (signal, weight(rng))));
        if !decays && !matches!(span, Span::Rising { .. }) && rng.one_in(6) {
            window.log.insert(signal);
        }
        if !decays && rng.one_in(10) {
            window.require.insert(signal, rng.i64(1..4));
        }
    }
    if !decays && !matches!(span, Span::Rising { .. }) && rng.one_in(3) {
        let score = vocabulary(definition, false).score(rng, rng.clone().u8(..3));
        window = Window { score: score.text().and(Some(score)), require: window.require, ..Window::plain(span) };
    }
    (window.all, window.shares_ranks) = (!decays && rng.one_in(4), !decays && rng.one_in(3));
    window.tiers = rng.maybe(2, |rng| {
        let by_percentile = rng.bool();
        let choices = if by_percentile { [10.0, 25.0, 33.3, 50.0, 75.0] } else { [10.0, 3.0, 2.0, 1.0, 0.3] };
        let surely = rng.pick(&choices);
        Tiers { by_percentile, bounds: choices.into_iter().filter(|&bound| bound == surely || rng.bool()).collect() }
    });
    window
}
