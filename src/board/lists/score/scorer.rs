//! From values to scores, a group of items at a time. One item is a group of one, so there is one formula.

use super::evaluator::{Batch, Evaluator};
use super::values::Values;
use super::weights::{Weight, to_6_decimals};
use crate::board::definition::WindowKind;
use crate::board::lists::request::{Key, ListId, Parts, UNLISTED, key_of_score, score_of_key};
use crate::board::windows::{Rising, Window};
use crate::collections::{GROUP, Id, Ids};
use crate::expression::NULL;

/// Rounding moves a score by less than this, and by less than this share of it.
const ROUNDING: f64 = 1e-6;

/// Unrounded, by slot. NaN for null.
pub type Scores = [f64; GROUP];

pub struct Scorer<'a> {
    pub values: Values<'a>,
    /// `BY`, or else the window's `score`. With neither, the score is a weighted sum.
    pub formula: Option<Evaluator<'a>>,
    now: i64,
    /// Whether a score of 0 or less is listed.
    all: bool,
}

impl<'a> Scorer<'a> {
    #[inline(always)]
    pub fn new(parts: Parts<'a>, list: &'a ListId) -> Self {
        let (own, refinement) = (Self::of_window(Values::new(parts, list), list.now), list.refinement());
        Self {
            formula: refinement.by.as_deref().map(Evaluator::of).or(own.formula),
            all: own.all || refinement.all,
            ..own
        }
    }

    #[inline(always)]
    fn of_window(values: Values<'a>, now: i64) -> Self {
        let formula = values.rules.score.as_ref().map(|score| Evaluator::new(&score.program, now));
        Self { values, formula, now, all: values.rules.all }
    }

    /// The window's own, for the same periods.
    pub fn own(&self) -> Self {
        Self::of_window(self.values, self.now)
    }

    /// Whether only a value can get an item listed.
    fn needs_a_value(&self) -> bool {
        self.formula.is_none() && !self.all
    }

    fn weight(&self, signal: usize) -> Weight {
        Weight::of(signal, self.values.rules, self.values.parts.definition)
    }

    /// No more items than this are listed.
    pub fn max_items(&self) -> usize {
        let fading = self.values.fading.iter().flat_map(|fading| fading.window.lanes()).map(|lane| lane.len());
        let columns = self.values.signals().flat_map(|signal| self.values.columns(signal));
        if self.needs_a_value() { columns.map(|column| column.cells().len()).chain(fading).sum() } else { usize::MAX }
    }

    /// In a decay window, rankings go on below the last listed item.
    pub fn lowest_listed(&self) -> Key {
        self.values.fading.map_or(UNLISTED + 1, |fading| fading.lowest_listed(self.values.parts.clock.read_time()))
    }

    /// Fills the span of the batch, which must be zeros. Not for a decay window.
    fn fill(&self, batch: Batch<'_>, scores: &mut Scores) {
        let span = batch.ids.span();
        if let Some(formula) = &self.formula {
            return formula.run(&self.values, batch, &|_, _| NULL, |results| {
                scores[span.clone()].copy_from_slice(&results[span])
            });
        }
        let mut values = [0.0; GROUP];
        for signal in self.values.signals() {
            if self.values.gather(signal, batch.ids, &mut values) {
                self.weight(signal).add_terms(&mut scores[span.clone()], &values[span.clone()]);
            }
        }
        if let (Window::Rising(window), WindowKind::Rising { length, .. }) =
            (&self.values.parts.windows[self.values.window], self.values.rules.kind)
        {
            self.compare_with_baseline(batch.ids, scores, length.ms() as f64, window);
        }
    }

    /// Turns recent sums into a rising window's scores.
    fn compare_with_baseline(&self, ids: Ids, scores: &mut Scores, length_ms: f64, window: &Rising) {
        let seen_ms = window.seen_ms() as f64;
        let (mut recent, mut all, mut before) = ([0; GROUP], [0; GROUP], [0.0; GROUP]);
        for signal in self.values.signals() {
            let [sums, with_baseline] = window.running_sums(signal);
            sums.gather(ids, &mut recent, |sum| sum);
            with_baseline.gather(ids, &mut all, |sum| sum);
            let mut values = [0.0; GROUP];
            ids.span().for_each(|slot| values[slot] = all[slot].wrapping_sub(recent[slot]) as f64);
            self.values.decimals(signal).scale(&mut values[ids.span()]);
            self.weight(signal).add_terms(&mut before[ids.span()], &values[ids.span()]);
        }
        for slot in ids.span() {
            let expected = if seen_ms > 0.0 { before[slot].max(0.0) * length_ms / seen_ms } else { 0.0 };
            scores[slot] = (scores[slot] - expected) / (expected + 1.0).sqrt();
        }
    }

    /// Of a batch of one. `None` for null.
    pub fn score(&self, item: Batch<'_>) -> Option<f64> {
        let (slot, mut scores) = (item.ids.span().start, [0.0; GROUP]);
        if let Some(fading) = self.values.fading {
            let sum = fading.sum(item.ids.id(slot), |signal| self.weight(signal));
            return Some(fading.worth(sum, self.values.parts.clock.read_time()));
        }
        self.fill(item, &mut scores);
        Some(scores[slot]).filter(|score| !score.is_nan()).map(to_6_decimals)
    }

    /// What one signal adds to a weighted sum.
    pub fn term(&self, signal: usize, id: Id) -> f64 {
        let mut term = [0.0];
        let value = match self.values.fading {
            Some(fading) => fading.window.lanes()[signal]
                .get(id)
                .map_or(0.0, |cell| fading.unrounded_worth(*cell, self.values.parts.clock.read_time())),
            None => self.values.value(signal, id).into(),
        };
        self.weight(signal).add_terms(&mut term, &[value]);
        to_6_decimals(term[0])
    }

    /// Leaves out those of the batch whose values keep them off the list or far below `least`, and scores the rest.
    pub fn shortlist(&self, batch: Batch<'_>, least: Key, scores: &mut Scores) -> Ids {
        if let Some(fading) = self.values.fading {
            return batch.ids.and(fading.window.lanes().iter().fold(0, |held, lane| held | lane.mask(batch.ids.group)));
        }
        let ids = if self.needs_a_value() { batch.ids } else { self.values.present(batch.ids) };
        if ids.mask == 0 {
            return ids;
        }
        self.fill(batch.only(ids), scores);
        let (least, floor) = (score_of_key(least), if self.all { f64::NEG_INFINITY } else { 0.0 });
        let too_low = (least - ROUNDING * (1.0 + least.abs())).max(floor);
        self.values.qualified(ids.matching(scores, |score| score > too_low))
    }

    /// For an item on the shortlist, and its score there.
    #[inline(always)]
    pub fn key(&self, id: Id, unrounded: f64) -> Key {
        if let Some(fading) = self.values.fading {
            return fading.key(fading.sum(id, |signal| self.weight(signal)));
        }
        let score = to_6_decimals(unrounded);
        if score > 0.0 || self.all { key_of_score(score) } else { UNLISTED }
    }

    /// Of a batch of one, by its values alone.
    pub fn key_of_one(&self, item: Batch<'_>) -> Key {
        let mut scores = [0.0; GROUP];
        let slot = self.shortlist(item, UNLISTED, &mut scores).slots().next();
        slot.map_or(UNLISTED, |slot| self.key(item.ids.id(slot), scores[slot]))
    }

    /// The start of each period or step, oldest first, and the score in it of a batch of one. `None` if the window has no history.
    pub fn history(&self, item: Batch<'_>) -> Option<Vec<(i64, f64)>> {
        let history = self.values.parts.windows[self.values.window].history(self.values.parts.clock)?;
        let score_in = |sums| Scorer::of_window(self.values.of_sums(sums), self.now).score(item).unwrap_or(0.0);
        Some(history.iter().map(|(start, sums)| (*start, score_in(sums))).collect())
    }
}
