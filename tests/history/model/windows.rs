//! An item's values and score in a window, added up from its events.

use std::ops::Range;

use super::board::{Board, Entry, Item};
use super::segments::Audience;
use super::{Outcome, Refusal, require};
use crate::history::Expected;
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Dedup, Kind, Name, Span, Window};
use crate::history::expression::{Formula, Scalar};
use crate::history::request::{Pick, Segment};

const ALL_TIME: Range<i64> = i64::MIN..i64::MAX;

/// A window, or one period or step of it, at one moment.
pub struct View<'a> {
    pub board: &'a Board,
    pub name: Name,
    pub window: &'a Window,
    pub audience: &'a Audience,
    pub times: Range<i64>,
    pub now: i64,
}

/// A number, and how far from it a reply may be.
#[derive(Clone, Copy)]
pub struct Approximate {
    pub value: f64,
    pub slack: f64,
}

impl Board {
    pub fn view(&self, name: Option<Name>, pick: Option<Pick>, now: i64) -> Result<View<'_>, Refusal> {
        let name = name.unwrap_or(self.definition.default_window);
        let window = self.definition.windows.get(name).ok_or("ERR")?;
        let times = match (window.span, pick) {
            (Span::Calendar { period, .. }, None) => self.calendar.period(period, now),
            (Span::Calendar { period, keep }, Some(pick)) => {
                let mut kept = self.calendar.kept(period, keep, now).into_iter();
                let picked = match pick {
                    Pick::Ago(periods) => kept.nth(periods),
                    Pick::Date(date) => kept.find(|period| period.contains(&self.calendar.day_start(date))),
                };
                reach_if(picked.is_none(), "period not kept");
                picked.ok_or("ERR")?
            }
            (_, Some(_)) => return Err("ERR"),
            (Span::Sliding { length, step } | Span::Rising { length, step, .. }, None) => {
                let end = step_at(now, step).end;
                end - length..end
            }
            (Span::Decay { .. } | Span::Total, None) => ALL_TIME,
        };
        Ok(View { board: self, name, window, audience: &None, times, now })
    }

    /// The period or step that holds `time`, if the window still has it and keeps a whole sum for it.
    pub fn cell(&self, span: Span, time: i64, now: i64) -> Option<Range<i64>> {
        let stepped = |length: i64, step| (time >= step_at(now, step).end - length).then(|| step_at(time, step));
        match span {
            Span::Calendar { period, keep } => {
                self.calendar.periods(period, now).take(keep + 1).find(|it| it.contains(&time))
            }
            Span::Sliding { length, step } => stepped(length, step),
            Span::Rising { length, baseline, step } => stepped(length + baseline, step),
            Span::Decay { .. } => None,
            Span::Total => Some(ALL_TIME),
        }
    }

    pub fn clear(&mut self, name: Name, pick: Option<Pick>, signal: Option<Name>, marks: bool) -> Outcome {
        let (view, signals) = (self.view(Some(name), pick, self.now)?, self.signals(signal)?);
        require(view.window.span != Span::Total)?;
        let (times, dedup) = match view.window.span {
            Span::Calendar { period, .. } => (view.times, Some(Kind::Count(Dedup::Per(period))).filter(|_| marks)),
            _ => require(!marks).map(|()| (ALL_TIME, None))?,
        };
        let is_wiped = |entry: &Entry| times.contains(&entry.time) && signals.contains(&entry.signal);
        for item in self.items.values_mut() {
            let mut segments = item.entries.keys().filter(|audience| audience.is_some());
            reach_if(segments.any(|audience| item.entries(audience, name).iter().any(is_wiped)), "segment cleared");
            for (_, entries) in item.all_entries_mut().filter(|(window, _)| *window == name) {
                reach_if(entries.iter().any(is_wiped), "events cleared");
                entries.retain(|entry| !is_wiped(entry));
            }
        }
        self.first_steps.retain(|(window, signal), _| *window != name || !signals.contains(signal));
        let exact =
            self.items.values_mut().flat_map(|item| &mut item.traces).map(|(key, trace)| (key.0, &mut trace.marks));
        for (signal, marks) in exact.chain(self.approximate_marks.iter_mut().map(|(key, marks)| (key.0, marks))) {
            if signals.contains(&signal) && Some(self.definition.signals[signal].kind) == dedup {
                reach_if(marks.iter().any(|mark| times.contains(mark)), "marks cleared");
                marks.retain(|mark| !times.contains(mark));
            }
        }
        Ok(Expected::Ok)
    }
}

impl Item {
    pub fn sum(&self, audience: &Audience, window: Name, signal: Name, times: &Range<i64>) -> i64 {
        let entries = self.entries(audience, window).iter();
        entries.filter(|entry| entry.signal == signal && times.contains(&entry.time)).map(|entry| entry.amount).sum()
    }
}

impl<'a> View<'a> {
    /// As `IN` chooses it.
    pub fn within(self, segment: &'a Option<Segment>) -> Result<Self, Refusal> {
        let is_whole = self.board.definition.check_segments(segment.as_slice())?.is_empty();
        reach_if(is_whole && segment.is_some(), "read with an empty value");
        Ok(if is_whole { self } else { Self { audience: segment, ..self } })
    }

    pub fn entries<'b>(&self, item: &'b Item) -> &'b [Entry] {
        item.entries(self.audience, self.name)
    }

    pub fn is_decay(&self) -> bool {
        matches!(self.window.span, Span::Decay { .. })
    }

    /// The periods or steps of `HISTORY`, oldest first.
    pub fn history(&self) -> Result<Vec<Self>, Refusal> {
        let cells: Vec<_> = match self.window.span {
            Span::Calendar { period, keep } => {
                self.board.calendar.kept(period, keep, self.now).into_iter().rev().collect()
            }
            Span::Sliding { step, .. } => self.times.clone().step_by(step as usize).map(|it| it..it + step).collect(),
            _ => return Err("ERR"),
        };
        Ok(cells.into_iter().map(|times| Self { times, ..*self }).collect())
    }

    pub fn value_reply(&self, item: &Item, signal: Name) -> Expected {
        let value = self.value(item, signal);
        match self.board.definition.signals[signal].kind {
            Kind::Rating { .. } => Expected::Double(value, 0.0),
            _ if self.is_decay() => Expected::Double(value, tolerance(self.decayed(item, signal).map(f64::abs).sum())),
            _ if self.board.definition.signals[signal].decimals > 0 => Expected::Double(value, 0.0),
            _ => Expected::Int(self.whole_value(item, signal)),
        }
    }

    /// By `formula`, or else as the window has it. `None` for null.
    pub fn score(&self, name: &[u8], formula: Option<&Formula>) -> Option<Approximate> {
        match formula.or(self.window.score.as_ref()).map(|formula| self.evaluate(formula, name, None, &|_| None)) {
            Some(Scalar::Number(score)) => Some(Approximate { value: rounded(score), slack: 0.0 }),
            Some(_) => None,
            None => Some(self.score_by_weights(self.board.item(name))),
        }
    }

    fn score_by_weights(&self, item: &Item) -> Approximate {
        let sum = self.weighted_sum(item);
        let exact = |score: f64| Approximate { value: rounded(score), slack: 0.0 };
        match self.window.span {
            Span::Decay { .. } => {
                let size = |signal| self.weight(signal).abs() * self.decayed(item, signal).map(f64::abs).sum::<f64>();
                Approximate { value: sum, slack: tolerance(self.signals().map(size).sum()) }
            }
            Span::Rising { length, baseline, step } => {
                let before = Self { times: self.times.start - baseline..self.times.start, ..*self }.weighted_sum(item);
                let first_steps = self.board.first_steps.iter().filter(|((window, _), _)| *window == self.name);
                let seen =
                    first_steps.map(|(_, first)| (self.times.start - first).clamp(0, baseline)).max().unwrap_or(0);
                let start = self.audience.as_ref().and_then(|(name, _)| self.board.segment_starts.get(name));
                let most = start.map_or(seen, |start| (self.times.start - step_at(*start, step).start).max(0));
                reach_if(before > 0.0 && most < seen, "baseline older than a segment's name");
                let seen = seen.min(most);
                reach_if(before > 0.0 && seen < baseline, "baseline seen in part");
                let expected = if seen == 0 { 0.0 } else { before.max(0.0) * length as f64 / seen as f64 };
                reach_if(expected > 0.0 && sum > expected, "rising above a baseline");
                exact((sum - expected) / (expected + 1.0).sqrt())
            }
            _ => exact(sum),
        }
    }

    pub fn meets_requirements(&self, item: &Item) -> bool {
        self.window.require.iter().all(|(signal, &least)| match self.board.definition.signals[signal].kind {
            Kind::Rating { .. } => item.standing(signal).len() as i64 >= least,
            _ => self.value(item, signal) >= least as f64,
        })
    }

    pub fn signals(&self) -> impl Iterator<Item = Name> {
        self.board.definition.signals.keys().copied()
    }

    pub fn value(&self, item: &Item, signal: Name) -> f64 {
        match self.board.definition.signals[signal].kind {
            Kind::Rating { prior, .. } => {
                let ratings = if self.window.span == Span::Total { item.standing(signal) } else { Vec::new() };
                if ratings.is_empty() {
                    return 0.0;
                }
                let (mean, count) = prior.map_or((0.0, 0.0), |prior| (prior.mean, f64::from(prior.count)));
                (mean * count + ratings.iter().sum::<i64>() as f64 / 1e6) / (count + ratings.len() as f64)
            }
            _ if self.is_decay() => self.decayed(item, signal).sum(),
            _ => self.whole_value(item, signal) as f64 / self.board.definition.signals[signal].one(),
        }
    }

    pub fn whole_value(&self, item: &Item, signal: Name) -> i64 {
        let sum = item.sum(self.audience, self.name, signal, &self.times);
        match (self.window.span, self.board.definition.signals[signal].kind) {
            (Span::Total, Kind::Toggle { .. }) => item.standing_among(self.audience, signal) as i64,
            (Span::Total, _) if self.audience.is_none() => sum + item.imported.get(signal).unwrap_or(&0),
            _ => sum,
        }
    }

    /// What each event is worth now.
    fn decayed(&self, item: &Item, signal: Name) -> impl Iterator<Item = f64> {
        let Span::Decay { half_life } = self.window.span else { panic!("not a decay window") };
        let entries = self.entries(item).iter().filter(move |entry| entry.signal == signal);
        let one = self.board.definition.signals[signal].one();
        entries.map(move |entry| entry.amount as f64 / one * ((entry.time - self.now) as f64 / half_life as f64).exp2())
    }

    fn weighted_sum(&self, item: &Item) -> f64 {
        self.signals().fold(0.0, |sum, signal| sum + self.term(item, signal).value)
    }

    /// Unrounded.
    pub fn term(&self, item: &Item, signal: Name) -> Approximate {
        let value = self.value(item, signal);
        let term = if self.window.log.contains(signal) {
            libm::log(1.0 + value.max(0.0))
        } else if self.board.definition.signals[signal].floor {
            value.max(0.0)
        } else {
            value
        };
        let size = || self.weight(signal).abs() * self.decayed(item, signal).map(f64::abs).sum::<f64>();
        Approximate { value: self.weight(signal) * term, slack: if self.is_decay() { tolerance(size()) } else { 0.0 } }
    }

    /// `None` if a decayed value is too small to tell.
    pub fn is_present(&self, item: &Item) -> Option<bool> {
        if self.audience.is_some() {
            return self.is_present_in_segment(item);
        }
        let largest = self.signals().map(|signal| self.value(item, signal).abs()).fold(0.0, f64::max);
        let is_described = item.settings.data.is_some() || !item.settings.tags.is_empty();
        if !is_described && largest < 0.001 && self.board.has_people(item, self.now) {
            reach("item present by its people");
            return Some(true);
        }
        match is_described || item.traces.values().any(|trace| trace.state.is_some()) {
            false if self.is_decay() && !self.entries(item).is_empty() && largest < 0.001 => None,
            is_present => Some(is_present || largest > 0.0),
        }
    }

    fn is_present_in_segment(&self, item: &Item) -> Option<bool> {
        if !self.is_decay() {
            return Some(self.counts_and_toggles().any(|signal| self.whole_value(item, signal) != 0));
        }
        let size = |signal| self.decayed(item, signal).map(f64::abs).sum::<f64>();
        if self.counts_and_toggles().any(|signal| self.value(item, signal).abs() > tolerance(size(signal))) {
            return Some(true);
        }
        // These are far from showing in 6 decimals.
        self.counts_and_toggles().all(|signal| size(signal) < 1e-7).then_some(false)
    }

    pub fn counts_and_toggles(&self) -> impl Iterator<Item = Name> {
        self.signals().filter(|signal| !matches!(self.board.definition.signals[signal].kind, Kind::Rating { .. }))
    }

    /// The `span` periods that end `back` periods before this one.
    pub fn spanning(self, span: usize, back: usize) -> Result<Self, Refusal> {
        let Span::Calendar { period, keep } = self.window.span else { return Err("ERR") };
        let kept = self.board.calendar.kept(period, keep, self.now);
        let last = kept.iter().position(|period| *period == self.times).unwrap() + back;
        reach_if(last + span > kept.len(), "span not kept");
        Ok(Self { times: kept.get(last + span - 1).ok_or("ERR")?.start..kept[last].end, ..self })
    }

    fn weight(&self, signal: Name) -> f64 {
        self.window.weights.get(signal).copied().unwrap_or(self.board.definition.signals[signal].weight)
    }
}

impl Approximate {
    pub fn least(self) -> f64 {
        self.value - self.slack
    }

    pub fn most(self) -> f64 {
        self.value + self.slack
    }

    pub fn reply(self) -> Expected {
        Expected::Double(self.value, self.slack)
    }
}

pub fn rounded(number: f64) -> f64 {
    if (number * 1e6).abs() < 2f64.powi(53) { (number * 1e6).round() / 1e6 + 0.0 } else { number }
}

fn tolerance(size_of_contributions: f64) -> f64 {
    1e-6 + size_of_contributions / 1e6
}

fn step_at(time: i64, step: i64) -> Range<i64> {
    let start = time - time.rem_euclid(step);
    start..start + step
}
