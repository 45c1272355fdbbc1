//! This file describes an item's details, as every command that has them replies.

use super::reply::{Compose, Reply};
use crate::board::definition::SignalKind;
use crate::board::{Amount, Item, List, Marks, Outcome, Settings};

const CONSTANT_FIELDS: usize = 10;
pub const SETTINGS: usize = 6;

/// Replies count the outcomes under these names.
pub const OUTCOMES: [(&str, Outcome); 4] = [
    ("counted", Outcome::Counted),
    ("duplicates", Outcome::Duplicate),
    ("limited", Outcome::Limited),
    ("blocked", Outcome::Blocked),
];

pub fn name_of(outcome: Outcome) -> &'static str {
    ["counted", "duplicate", "limited", "blocked"][outcome as usize]
}

/// `marks` are the viewer's. The caller must add `more_fields` to the map.
pub fn describe(
    reply: &mut dyn Reply,
    list: &List<'_>,
    item: Item<'_>,
    marks: Option<&[Marks<'_>]>,
    more_fields: usize,
) {
    match reply.as_json() {
        Some(json) => describe_in(json, list, item, marks, more_fields),
        None => describe_in(reply, list, item, marks, more_fields),
    }
}

fn describe_in(
    reply: &mut (impl Reply + ?Sized),
    list: &List<'_>,
    item: Item<'_>,
    marks: Option<&[Marks<'_>]>,
    more_fields: usize,
) {
    let signals = || list.definition().signals.iter().enumerate();
    let whole = |count: Option<usize>| count.map(|count| Amount::Whole(count as i64));

    let (people, histograms) = (&list.definition().people, signals().filter(|(_, signal)| signal.histogram.is_some()));
    let has_histograms = histograms.clone().next().is_some();
    let optional = [!people.is_empty(), has_histograms, marks.is_some(), list.companion.is_some(), item.fill.is_some()];
    reply.map(CONSTANT_FIELDS + optional.into_iter().map(usize::from).sum::<usize>() + more_fields);
    reply.field("item").bytes(item.name);
    reply.field("score").double(list.score(item));
    reply.field("rank").amount(whole(item.rank));
    reply.field("tier").amount(whole(list.tier(item)));

    reply.field("values").map(signals().len());
    signals().for_each(|(at, signal)| reply.field(&signal.name).amount(Some(list.value(item, at))));

    let with_states = signals().filter(|(_, signal)| !matches!(signal.kind, SignalKind::Count(_)));
    reply.field("standing").map(with_states.clone().count());
    with_states.for_each(|(at, signal)| reply.field(&signal.name).integer(list.standing(item, at)));

    reply.field("visible").integer(list.is_visible(item).into());
    reply.field("tags").strings(&list.tags(item));
    match list.data(item) {
        Some(data) => reply.field("data").json(data),
        None => reply.field("data").nil(),
    }
    if let Some(marks) = marks {
        reply.field("mine").map(signals().len());
        signals().for_each(|(at, signal)| reply.field(&signal.name).amount(list.mine(item, &marks[at])));
    }

    let ratings = signals().filter(|(_, signal)| matches!(signal.kind, SignalKind::Rating { .. }));
    reply.field("means").map(ratings.clone().count());
    ratings.for_each(|(at, signal)| reply.field(&signal.name).amount(list.mean(item, at).map(Amount::Real)));
    if !people.is_empty() {
        reply.field("people").map(people.len());
        people.iter().enumerate().for_each(|(at, rules)| reply.field(&rules.name).integer(list.people(item, at)));
    }
    if has_histograms {
        let ready: Vec<_> =
            histograms.filter_map(|(at, signal)| Some((&signal.name, list.histogram(item, at)?))).collect();
        reply.field("histograms").map(ready.len());
        ready.into_iter().for_each(|(name, bins)| describe_bins(reply.field(name), bins));
    }
    if let Some(previous) = &list.companion {
        reply.field("previous").amount(whole(previous.find(item.name).rank));
    }
    if let Some(fill) = item.fill {
        reply.field("filled").integer(fill.into());
    }
}

fn describe_bins(reply: &mut (impl Reply + ?Sized), bins: Vec<(f64, i64)>) {
    reply.array(bins.len());
    for (rating, standing) in bins {
        reply.array(2);
        reply.double(rating);
        reply.integer(standing);
    }
}

/// Adds `SETTINGS` fields to a map.
pub fn describe_settings(reply: &mut dyn Reply, settings: &Settings<'_>) {
    reply.field("available").integer(settings.is_available.into());
    reply.field("hidden").integer(settings.is_hidden.into());
    for (name, number) in [("from", settings.from), ("until", settings.until), ("version", settings.version)] {
        reply.field(name).amount(number.map(Amount::Whole));
    }
    reply.field("feeds").map(settings.feeds.len());
    settings.feeds.iter().for_each(|(feed, version)| reply.field(feed).integer(*version));
}
