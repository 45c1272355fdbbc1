//! This file fills in a document's defaults and checks its parts against each other.

use jiff::civil::Time;

use super::bins::{Bins, MAX_BINS};
use super::document::{Document, People, Signal, Window};
use super::json::{ByName, Object, Whole, Word};
use super::{
    ClockKind, Decimals, Dedup, Definition, Duration, FieldKind, FieldRules, Invalid, LimitScope, MAX_EVENTS_PER_ITEM,
    MAX_SEGMENTS, Number, PeopleRules, Period, Positive, Purpose, Score, Setting, SignalKind, SignalRules, Term,
    TierScale, Tiers, Timing, Variable, WindowKind, WindowRules, is_valid_name,
};
use crate::expression::Syntax;

const MAX_NAMES: usize = 16;
const MAX_PEOPLE: usize = 4;
const MAX_KEPT: u16 = 400;
const MAX_STEPS: i64 = 1_500;
const LARGEST_WEIGHT: f64 = 1e9;
const LARGEST_RATING: f64 = 1e12;

type Validated<T> = Result<T, Invalid>;

pub fn resolve(document: Document) -> Validated<Definition> {
    let signals = each_named("signals", document.signals.unwrap_or_else(default_signals), resolve_signal)?;
    let windows = document.windows.unwrap_or_else(default_windows);
    let scores: Vec<_> = windows.0.values().map(|Object(window)| window.score.clone()).collect();
    let windows = each_named("windows", windows, |name, window| resolve_window(name, window, &signals))?;
    let window_names = || windows.iter().map(|window| &*window.name);
    let default_window = match &document.default_window {
        Some(name) => position_of("default_window", "window", name, window_names())?,
        None if windows.len() == 1 => 0,
        None => {
            return Err(Invalid::new(
                "default_window",
                format!("is needed with several windows; name one of {}", list(window_names())),
            ));
        }
    };
    let fields = document.fields.map(resolve_fields).transpose()?.unwrap_or_default();
    let people = document.people.map(|people| resolve_people(people, &signals)).transpose()?.unwrap_or_default();
    let mut definition = Definition {
        version: document.version.map_or(0, |Whole(version)| version),
        timezone: required("timezone", document.timezone)?.into(),
        day_starts_ms: document.day_starts.as_deref().map_or(Ok(0), time_of_day_ms)?,
        week_starts: document.week_starts.map(|Word(weekday)| weekday).unwrap_or_default(),
        clock: document.clock.map_or(ClockKind::Wall, |Word(clock)| clock),
        lateness: document.lateness.unwrap_or(Duration::HOUR),
        drain: document.drain.unwrap_or(false),
        journal: document.journal,
        signals,
        windows,
        default_window: default_window as u8,
        segments: resolve_segments(document.segments.unwrap_or_default(), &fields)?,
        fields,
        people,
        expire_items: document.expire_items,
        shard: document.shard.map(|Object(shard)| shard),
    };
    for (window, text) in scores.into_iter().enumerate() {
        definition.windows[window].score = text.map(|text| resolve_score(text, window, &definition)).transpose()?;
    }
    Ok(definition)
}

fn resolve_score(text: String, window: usize, definition: &Definition) -> Validated<Box<Score>> {
    let setting = Setting { definition, window, purpose: Purpose::Score, viewer: None };
    let place = format!("windows.{}.score", definition.windows[window].name);
    let program = Syntax::parse(text.as_bytes()).and_then(|syntax| syntax.check(&setting, None));
    let program = program.map_err(|mistake| Invalid::new(&place, mistake.describe(text.as_bytes())))?;
    ensure(!program.variables().iter().any(|variable| matches!(variable, Variable::Overall(_))), &place, || {
        "overall can be used in FILTER and BY only".into()
    })?;
    Ok(Box::new(Score { text: text.into(), program }))
}

fn resolve_fields(ByName(fields): ByName<Word<FieldKind>>) -> Validated<Box<[FieldRules]>> {
    ensure(fields.len() <= MAX_NAMES, "fields", || format!("takes {MAX_NAMES} entries at most, not {}", fields.len()))?;
    let resolve_one = |(name, Word(kind)): (String, _)| {
        check_field_name("fields", &name).map(|()| FieldRules { name: name.into(), kind })
    };
    fields.into_iter().map(resolve_one).collect()
}

/// `HOT.GROUPS` takes the name of a field, the name of a segment or `tags` in one argument, so all must differ.
fn resolve_segments(names: Vec<String>, fields: &[FieldRules]) -> Validated<Box<[Box<str>]>> {
    ensure(names.len() <= MAX_SEGMENTS, "segments", || {
        format!("takes {MAX_SEGMENTS} names at most, not {}", names.len())
    })?;
    for (at, name) in names.iter().enumerate() {
        check_field_name("segments", name)?;
        ensure(!names[..at].contains(name), "segments", || format!("duplicate name '{name}'"))?;
        ensure(fields.iter().all(|field| *field.name != **name), "segments", || {
            format!("the name '{name}' is a field's too; a field describes the item, and a segment the visitor")
        })?;
    }
    Ok(names.into_iter().map(Box::from).collect())
}

fn resolve_people(people: ByName<Object<People>>, signals: &[SignalRules]) -> Validated<Box<[PeopleRules]>> {
    let count = people.0.len();
    ensure(count <= MAX_PEOPLE, "people", || format!("takes {MAX_PEOPLE} entries at most, not {count}"))?;
    let resolve_one = |name: &str, People { of, length, step }| {
        let signal = position_of("of", "signal", &required("of", of)?, signals.iter().map(|signal| &*signal.name))?;
        let SignalRules { name: of, kind, .. } = &signals[signal];
        ensure(matches!(kind, SignalKind::Count(_)), "of", || {
            format!("must be a count, and '{of}' is a {}; its standing is its number of people", kind.name())
        })?;
        let (length, step) = (required("length", length)?, required("step", step)?);
        check_steps(step, &[("length", length)]).map(|()| PeopleRules { name: name.into(), signal, length, step })
    };
    if count == 0 { Ok(Box::default()) } else { each_named("people", people, resolve_one) }
}

fn check_field_name(place: &str, name: &str) -> Validated<()> {
    let is_valid = is_valid_name(name) && !name.contains('-') && !name.as_bytes()[0].is_ascii_digit();
    ensure(is_valid, place, || format!("the name '{name}' is not 1 to 32 of A-Z a-z 0-9 _ with no digit first"))?;
    ensure(name != "tags", place, || "the name 'tags' stands for the items' tags; set those with TAGS".into())
}

fn default_signals() -> ByName<Object<Signal>> {
    let signal = |kind: &str, weight: f64, dedup| {
        Object(Signal { kind: Some(Word(kind.into())), weight: Some(weight.into()), dedup, ..Signal::default() })
    };
    ByName(
        [
            ("view".into(), signal("count", 0.3, Some(Dedup::Period(Period::Day)))),
            ("like".into(), signal("toggle", 0.7, None)),
        ]
        .into(),
    )
}

fn default_windows() -> ByName<Object<Window>> {
    let today = Window {
        kind: Some(Word("calendar".into())),
        period: Some(Word(Period::Day)),
        keep: Some(Whole(7)),
        ..Window::default()
    };
    ByName([("today".into(), Object(today))].into())
}

fn each_named<T, R>(
    place: &str,
    ByName(named): ByName<Object<T>>,
    resolve: impl Fn(&str, T) -> Validated<R>,
) -> Validated<Box<[R]>> {
    ensure((1..=MAX_NAMES).contains(&named.len()), place, || {
        format!("needs 1 to {MAX_NAMES} entries, not {}", named.len())
    })?;
    let resolve_one = |(name, Object(fields)): (String, _)| {
        check_name(place, &name)?;
        resolve(&name, fields).map_err(|inner| inner.within(&format!("{place}.{name}")))
    };
    named.into_iter().map(resolve_one).collect()
}

fn check_name(place: &str, name: &str) -> Validated<()> {
    ensure(is_valid_name(name), place, || format!("the name '{name}' is not 1 to 32 of A-Z a-z 0-9 _ -"))
}

fn resolve_signal(name: &str, signal: Signal) -> Validated<SignalRules> {
    let (kind, own_fields): (_, &[_]) = match required("kind", signal.kind.as_ref())?.0.as_str() {
        "count" => (SignalKind::Count(required("dedup", signal.dedup)?), &["dedup", "approximate", "decimals"]),
        "toggle" => (
            SignalKind::Toggle(signal.timing.map_or(Timing::Event, |Word(timing)| timing)),
            &["timing", "group", "actors"],
        ),
        "rating" => (resolve_rating(&signal)?, &["min", "max", "prior", "actors", "histogram"]),
        other => return Err(unknown("kind", "kind", other, ["count", "toggle", "rating"].into_iter())),
    };
    only_fields(
        signal.given_fields(),
        &[own_fields, &["kind", "weight", "floor", "limit"]],
        &format!("a {} signal", kind.name()),
    )?;
    let limit = signal.limit.map(|Object(limit)| limit);
    ensure(limit.is_none_or(|limit| limit.events.0 > 0), "limit.events", || "must be at least 1".into())?;
    let is_too_high =
        limit.is_some_and(|limit| limit.scope.0 == LimitScope::Item && limit.events.0 > MAX_EVENTS_PER_ITEM);
    ensure(!is_too_high, "limit.events", || format!("may be {MAX_EVENTS_PER_ITEM} at most for each item"))?;
    let decimals = Decimals::new(signal.decimals.map_or(0, |Whole(digits)| digits));
    if let Some(group) = &signal.group {
        check_name("group", group)?;
    }
    Ok(SignalRules {
        name: name.into(),
        kind,
        weight: within("weight", signal.weight.unwrap_or(1.0.into()), LARGEST_WEIGHT)?,
        floor: signal.floor.unwrap_or(true),
        limit,
        decimals: decimals.ok_or_else(|| Invalid::new("decimals", format!("must be from 0 to {}", Decimals::MAX)))?,
        approximate: signal
            .approximate
            .map(|share| check_approximate(share, kind))
            .transpose()?
            .and_then(Positive::new),
        group: signal.group.map(Box::from),
        actors: signal.actors.unwrap_or(false),
        histogram: signal.histogram.map(|width| check_histogram(width, kind)).transpose()?.and_then(Positive::new),
    })
}

fn check_histogram(width: Number, kind: SignalKind) -> Validated<Number> {
    ensure((1e-6..=LARGEST_RATING).contains(&width.0), "histogram", || {
        format!("is the width of a bin, and must be from 0.000001 to {LARGEST_RATING}")
    })?;
    let bins = if let SignalKind::Rating { min, max, .. } = kind { Bins::new(min.0, max.0, width.0).count } else { 0 };
    ensure(bins <= MAX_BINS, "histogram", || format!("a width of {width} makes {bins} bins; the limit is {MAX_BINS}"))
        .map(|()| width)
}

fn check_approximate(share: Number, kind: SignalKind) -> Validated<Number> {
    ensure(matches!(kind, SignalKind::Count(Dedup::Period(_) | Dedup::Forever)), "approximate", || {
        "needs a dedup of hour, day, week, month or forever".into()
    })?;
    ensure((1e-6..=0.05).contains(&share.0), "approximate", || "must be from 0.000001 to 0.05".into()).map(|()| share)
}

fn resolve_rating(signal: &Signal) -> Validated<SignalKind> {
    let min = within("min", signal.min.unwrap_or(1.0.into()), LARGEST_RATING)?;
    let max = within("max", signal.max.unwrap_or(5.0.into()), LARGEST_RATING)?;
    ensure(min <= max, "min", || format!("{min} is above max, {max}"))?;
    let prior = signal.prior.as_ref().map(|Object(prior)| *prior);
    if let Some(prior) = prior {
        within("prior.mean", prior.mean, LARGEST_RATING)?;
        within("prior.count", prior.count, LARGEST_RATING)?;
        ensure(prior.count.0 >= 0.0, "prior.count", || "must not be negative".into())?;
    }
    Ok(SignalKind::Rating { min, max, prior })
}

fn resolve_window(name: &str, window: Window, signals: &[SignalRules]) -> Validated<WindowRules> {
    let (kind, own_fields): (_, &[_]) = match required("kind", window.kind.as_ref())?.0.as_str() {
        "calendar" => {
            let keep = u16::try_from(window.keep.map_or(1, |Whole(keep)| keep)).ok().filter(|keep| *keep <= MAX_KEPT);
            let keep = keep.ok_or_else(|| Invalid::new("keep", format!("must be at most {MAX_KEPT}")))?;
            (
                WindowKind::Calendar { period: required("period", window.period)?.0, keep },
                &["period", "keep", "score", "log", "require", "all", "ranks"],
            )
        }
        "sliding" => {
            let (length, step) = (required("length", window.length)?, required("step", window.step)?);
            check_steps(step, &[("length", length)])?;
            (WindowKind::Sliding { length, step }, &["length", "step", "score", "log", "require", "all", "ranks"])
        }
        "decay" => (WindowKind::Decay { half_life: required("half_life", window.half_life)? }, &["half_life"]),
        "rising" => {
            let (length, baseline) = (required("length", window.length)?, required("baseline", window.baseline)?);
            let step = required("step", window.step)?;
            check_steps(step, &[("length", length), ("baseline", baseline)])?;
            (WindowKind::Rising { length, baseline, step }, &["length", "baseline", "step", "require", "all", "ranks"])
        }
        "total" => (WindowKind::Total, &["score", "log", "require", "all", "ranks"]),
        other => {
            return Err(unknown(
                "kind",
                "kind",
                other,
                ["calendar", "sliding", "decay", "rising", "total"].into_iter(),
            ));
        }
    };
    only_fields(
        window.given_fields(),
        &[own_fields, &["kind", "weights", "tiers"]],
        &format!("a {} window", kind.name()),
    )?;

    if let Some(field) =
        window.given_fields().find(|field| window.score.is_some() && ["weights", "log"].contains(field))
    {
        return Err(Invalid::new(field, "can't be used with score, which replaces the weighted sum"));
    }

    let mut terms = vec![Term::default(); signals.len()];
    let signal_at = |place, name: &str| position_of(place, "signal", name, signals.iter().map(|signal| &*signal.name));
    for (name, weight) in window.weights.into_iter().flat_map(|ByName(weights)| weights) {
        terms[signal_at("weights", &name)?].weight = Some(within(&format!("weights.{name}"), weight, LARGEST_WEIGHT)?);
    }
    for name in window.log.into_iter().flatten() {
        terms[signal_at("log", &name)?].log = true;
    }
    for (name, least) in window.require.into_iter().flat_map(|ByName(minimums)| minimums) {
        terms[signal_at("require", &name)?].require = Some(least);
    }
    let tiers = window.tiers.map(|Object(tiers)| check_tiers(tiers)).transpose()?;
    let (all, ranks) = (window.all.unwrap_or(false), window.ranks.map(|Word(ranks)| ranks).unwrap_or_default());
    Ok(WindowRules { name: name.into(), kind, terms: terms.into(), tiers, score: None, all, ranks })
}

fn check_steps(step: Duration, spans: &[(&str, Duration)]) -> Validated<()> {
    for (field, span) in spans {
        ensure(span.ms() % step.ms() == 0, "step", || format!("{step} does not divide the {field}, {span}"))?;
    }
    let steps: i64 = spans.iter().map(|(_, span)| span.ms() / step.ms()).sum();
    ensure(steps <= MAX_STEPS, "step", || format!("{step} makes {steps} steps; the limit is {MAX_STEPS}"))
}

fn check_tiers(tiers: Tiers) -> Validated<Tiers> {
    let bounds = &tiers.bounds;
    let (valid, rule) = match tiers.by.0 {
        TierScale::Score => (bounds.is_sorted_by(|a, b| a > b), "descend"),
        TierScale::Percentile => (
            bounds.is_sorted_by(|a, b| a < b) && bounds.iter().all(|bound| (0.0..=100.0).contains(&bound.0)),
            "ascend, from 0 to 100",
        ),
    };
    ensure(valid && !bounds.is_empty(), "tiers.bounds", || format!("must be one or more numbers that {rule}"))?;
    Ok(tiers)
}

fn time_of_day_ms(text: &str) -> Validated<i64> {
    // jiff would read 4:5 as five past four.
    let time = Time::strptime("%H:%M", text).ok().filter(|time| text.ends_with(&format!(":{:02}", time.minute())));
    time.map(|time| time.duration_since(Time::midnight()).as_millis() as i64)
        .ok_or_else(|| Invalid::new("day_starts", format!("'{text}' is not a time from 00:00 to 23:59, as HH:MM")))
}

fn only_fields<'a>(mut given: impl Iterator<Item = &'a str>, allowed: &[&[&str]], owner: &str) -> Validated<()> {
    match given.find(|field| !allowed.iter().any(|fields| fields.contains(field))) {
        Some(field) => Err(Invalid::new(field, format!("does not apply to {owner}"))),
        None => Ok(()),
    }
}

fn ensure(holds: bool, place: &str, problem: impl FnOnce() -> String) -> Validated<()> {
    if holds { Ok(()) } else { Err(Invalid::new(place, problem())) }
}

fn required<T>(place: &str, field: Option<T>) -> Validated<T> {
    field.ok_or_else(|| Invalid::new(place, "is required"))
}

fn within(place: &str, number: Number, largest: f64) -> Validated<Number> {
    ensure(number.abs() <= largest, place, || format!("must be between -{largest} and {largest}")).map(|()| number)
}

fn position_of<'a>(
    place: &str,
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Validated<usize> {
    known.clone().position(|known| known == name).ok_or_else(|| unknown(place, what, name, known))
}

fn unknown<'a>(place: &str, what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Invalid {
    Invalid::new(place, format!("unknown {what} '{name}'; known: {}", list(known)))
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<Vec<_>>().join(", ")
}
