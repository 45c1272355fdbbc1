//! From a window's sums to scores, a group of items at a time. One item is a group of one, so there is one formula.

use super::entry::{Key, UNLISTED, key_of_score};
use super::fading::Fading;
use super::parts::{ListId, Parts};
use super::weights::{Weight, to_6_decimals};
use crate::board::definition::{SignalKind, WindowKind, WindowRules};
use crate::collections::{Column, GROUP, Id, Ids};

/// Rounding moves a score by less than this, and by less than this share of it.
const ROUNDING: f64 = 1e-6;

/// An item's value for one signal.
#[derive(Clone, Copy)]
pub enum Amount {
    Whole(i64),
    Real(f64),
}

pub struct Scorer<'a> {
    parts: Parts<'a>,
    window: usize,
    period: i64,
    pub rules: &'a WindowRules,
    pub fading: Option<Fading<'a>>,
}

impl<'a> Scorer<'a> {
    #[inline(always)]
    pub fn new(parts: Parts<'a>, list: &ListId) -> Self {
        let (window, rules) = (list.window, &parts.definition.windows[list.window]);
        let decay = if let WindowKind::Decay { .. } = rules.kind { parts.decay(window) } else { None };
        Self { parts, window, period: list.period, rules, fading: decay.map(Fading::new) }
    }

    fn signals(&self) -> std::ops::Range<usize> {
        0..self.parts.signals.len()
    }

    fn weight(&self, signal: usize) -> Weight {
        Weight::of(signal, self.rules, self.parts.definition)
    }

    fn is_rating(&self, signal: usize) -> bool {
        matches!(self.parts.signals[signal].kind, SignalKind::Rating { .. })
    }

    fn sums(&self, signal: usize) -> Option<&'a Column> {
        self.parts.windows[self.window].sums(self.period, signal)
    }

    /// A total window shows imports, toggles and ratings as they stand.
    fn standing(&self, signal: usize) -> Option<&'a Column> {
        matches!(self.rules.kind, WindowKind::Total).then(|| self.parts.signals[signal].tally())
    }

    fn with_baseline(&self, signal: usize) -> Option<&'a Column> {
        self.parts.windows[self.window].sums_with_baseline(signal)
    }

    /// No more items than this have a score.
    pub fn max_items(&self) -> usize {
        let fading = self.fading.iter().flat_map(|fading| fading.window.lanes()).map(|lane| lane.len());
        let columns =
            self.signals().flat_map(|signal| [self.sums(signal), self.standing(signal), self.with_baseline(signal)]);
        columns.flatten().map(|column| column.cells().len()).chain(fading).sum()
    }

    pub fn value(&self, signal: usize, id: Option<Id>) -> Amount {
        if let Some(fading) = self.fading {
            let cell = id.and_then(|id| fading.window.lanes()[signal].get(id));
            return Amount::Real(cell.map_or(0.0, |cell| fading.worth(*cell, self.parts.clock.read_time())));
        }
        if self.is_rating(signal) {
            let rated = id.filter(|_| self.rules.kind == WindowKind::Total);
            return Amount::Real(rated.map_or(0.0, |id| self.parts.signals[signal].mean_rating(id)));
        }
        let sum_in = |column: Option<&Column>| column.zip(id).map_or(0, |(column, id)| column.get(id));
        Amount::Whole(sum_in(self.sums(signal)) + sum_in(self.standing(signal)))
    }

    /// Fills the span of `ids` with their values, unless all are 0. Returns the slots that may not be.
    fn gather(&self, signal: usize, ids: Ids, values: &mut [f64; GROUP]) -> u64 {
        let in_use = |column: Option<&'a Column>| {
            let mask = column.map_or(0, |column| column.cells().mask(ids.group) & ids.mask);
            (column.filter(|_| mask != 0), mask)
        };
        let ((sums, summed), (standing, stood)) = (in_use(self.sums(signal)), in_use(self.standing(signal)));
        match (sums, standing) {
            (None, None) => {}
            (Some(column), None) => column.gather(ids, values, |sum| sum as f64),
            _ => ids.slots().for_each(|slot| {
                values[slot] = match self.value(signal, Some(ids.id(slot))) {
                    Amount::Whole(whole) => whole as f64,
                    Amount::Real(real) => real,
                }
            }),
        }
        summed | stood
    }

    /// Adds the unrounded scores to `scores`. Returns those of `ids` that have one, and those that meet `require`.
    fn weigh(&self, ids: Ids, scores: &mut [f64; GROUP]) -> (Ids, u64) {
        let (mut values, mut scored, mut meeting) = ([0.0; GROUP], 0, u64::MAX);
        for signal in self.signals() {
            let gathered = self.gather(signal, ids, &mut values);
            if gathered != 0 {
                self.weight(signal).add_terms(&mut scores[ids.span()], &values[ids.span()]);
                scored |= gathered;
            }
            if let Some(least) = self.rules.terms[signal].require {
                if self.is_rating(signal) {
                    self.parts.signals[signal].tally().gather(ids, &mut values, |ratings| ratings as f64);
                } else if gathered == 0 {
                    values[ids.span()].fill(0.0);
                }
                meeting &= ids.slots().map(|slot| u64::from(values[slot] >= least.0) << slot).sum::<u64>();
            }
        }
        if let WindowKind::Rising { length, baseline, .. } = self.rules.kind {
            scored |= self.compare_with_baseline(ids, scores, length.ms() as f64, baseline.ms() as f64);
        }
        (ids.and(scored), meeting)
    }

    /// Turns recent sums into a rising window's scores. Returns the slots with any sum since the baseline began.
    fn compare_with_baseline(&self, ids: Ids, scores: &mut [f64; GROUP], length_ms: f64, baseline_ms: f64) -> u64 {
        let (mut recent, mut all, mut before, mut held) = ([0; GROUP], [0; GROUP], [0.0; GROUP], 0);
        for signal in self.signals() {
            let Some((sums, with_baseline)) = self.sums(signal).zip(self.with_baseline(signal)) else { continue };
            sums.gather(ids, &mut recent, |sum| sum);
            with_baseline.gather(ids, &mut all, |sum| sum);
            held |= with_baseline.cells().mask(ids.group);
            let mut values = [0.0; GROUP];
            ids.span().for_each(|slot| values[slot] = all[slot].wrapping_sub(recent[slot]) as f64);
            self.weight(signal).add_terms(&mut before[ids.span()], &values[ids.span()]);
        }
        for slot in ids.span() {
            let expected = before[slot].max(0.0) * length_ms / baseline_ms;
            scores[slot] = (scores[slot] - expected) / (expected + 1.0).sqrt();
        }
        held
    }

    pub fn score(&self, id: Id) -> f64 {
        if let Some(fading) = self.fading {
            return fading.worth(fading.sum(id, |signal| self.weight(signal)), self.parts.clock.read_time());
        }
        let (ids, mut scores) = (Ids::one(id), [0.0; GROUP]);
        self.weigh(ids, &mut scores);
        to_6_decimals(scores[ids.span().start])
    }

    /// Hands `found` each of `ids` whose score and values would get it listed with a key of at least `least`.
    pub fn keys(&self, ids: Ids, least: Key, mut found: impl FnMut(Id, Key)) {
        let mut offer = |id, key| {
            if key != UNLISTED && key >= least {
                found(id, key);
            }
        };
        if let Some(fading) = self.fading {
            let held = fading.window.lanes().iter().fold(0, |held, lane| held | lane.mask(ids.group));
            return ids
                .and(held)
                .iter()
                .for_each(|id| offer(id, fading.key(fading.sum(id, |signal| self.weight(signal)))));
        }
        let mut scores = [0.0; GROUP];
        let (scored, meeting) = self.weigh(ids, &mut scores);
        // Most of a scan's items are far below, and need no rounding.
        let too_low = f64::from_bits(least) * (1.0 - ROUNDING) - ROUNDING;
        if scores[ids.span()].iter().fold(true, |are_low, score| are_low & (*score < too_low)) {
            return;
        }
        scored
            .and(meeting)
            .slots()
            .filter(|slot| scores[*slot] >= too_low)
            .for_each(|slot| offer(ids.id(slot), key_of_score(to_6_decimals(scores[slot]))));
    }

    /// The start of each period or step, oldest first, and the item's score in it. `None` if the window has no history.
    pub fn history(&self, id: Option<Id>) -> Option<Vec<(i64, f64)>> {
        let score_in = |columns: Vec<Option<&Column>>| {
            let mut score = [0.0];
            for (signal, column) in columns.into_iter().enumerate() {
                let value = column.zip(id).map_or(0, |(column, id)| column.get(id));
                self.weight(signal).add_terms(&mut score, &[value as f64]);
            }
            to_6_decimals(score[0])
        };
        let history = self.parts.windows[self.window].history(self.parts.clock)?;
        Some(history.into_iter().map(|(start, columns)| (start, score_in(columns))).collect())
    }
}
