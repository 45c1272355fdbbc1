//! This file turns values into scores and keys.
//! A decay window has one way to do that, and all other windows have another.

use super::evaluator::{Batch, Evaluator};
use super::fading::Fading;
use super::sum_scorer::{Scores, SumScorer};
use super::values::Values;
use super::weights::to_6_decimals;
use crate::board::lists::request::{Key, ListId, Parts, UNLISTED};
use crate::board::windows::Scaled;
use crate::collections::{GROUP, Id, IdMap, Ids};

pub struct Scorer<'a> {
    pub values: Values<'a>,
    method: Method<'a>,
    now: i64,
}

enum Method<'a> {
    Sums(SumScorer<'a>),
    Fading(Fading<'a>),
}

impl<'a> Scorer<'a> {
    #[inline(always)]
    pub fn new(parts: Parts<'a>, list: &'a ListId) -> Self {
        let (mut scorer, refinement) = (Self::of_window(Values::new(parts, list), list.now), list.refinement());
        if let Method::Sums(SumScorer { formula, all }) = &mut scorer.method {
            *formula = refinement.by.as_deref().map(Evaluator::of).or(formula.take());
            *all |= refinement.all;
        }
        scorer
    }

    #[inline(always)]
    fn of_window(values: Values<'a>, now: i64) -> Self {
        let formula = values.rules.score.as_ref().map(|score| Evaluator::new(&score.program, now));
        let method = values.fading.map_or(Method::Sums(SumScorer { formula, all: values.rules.all }), Method::Fading);
        Self { values, method, now }
    }

    /// Returns the window's own scorer for the same periods.
    pub fn own(&self) -> Self {
        Self::of_window(self.values, self.now)
    }

    /// Takes a decay window's scores at another instant than the board's time.
    pub fn at(self, time: i64) -> Self {
        let Method::Fading(fading) = self.method else { return self };
        let mut values = self.values;
        values.fading = Some(Fading::new(fading.window, time));
        Self::of_window(values, self.now)
    }

    pub fn formula(&self) -> Option<&Evaluator<'a>> {
        if let Method::Sums(sums) = &self.method { sums.formula.as_ref() } else { None }
    }

    /// Returns the sum from which an item's score in a decay window is worked out.
    pub fn weighted(&self, fading: Fading<'_>, id: Id) -> Scaled {
        fading.sum(self.values.summed_as(id), |signal| self.values.weight(signal))
    }

    /// Returns an upper bound on the number of listed items.
    pub fn max_items(&self) -> usize {
        match &self.method {
            Method::Sums(sums) => sums.max_items(&self.values),
            Method::Fading(fading) => fading.window.lanes().iter().map(IdMap::len).sum(),
        }
    }

    /// In a decay window, a ranking also has items below this key, which have faded.
    pub fn lowest_listed(&self) -> Key {
        self.values.fading.map_or(UNLISTED + 1, Fading::lowest_listed)
    }

    /// Returns the score of a batch of one item, or `None` if the score is null.
    pub fn score(&self, item: Batch<'_>) -> Option<f64> {
        match &self.method {
            Method::Sums(sums) => sums.score(&self.values, item),
            Method::Fading(fading) => Some(fading.worth(self.weighted(*fading, item.ids.id(item.ids.span().start)))),
        }
    }

    /// Returns what one signal adds to a weighted sum.
    pub fn term(&self, signal: usize, id: Id) -> f64 {
        let mut term = [0.0];
        let value = match &self.method {
            Method::Sums(_) => self.values.value(signal, id).into(),
            Method::Fading(fading) => fading.value(signal, self.values.summed_as(id)),
        };
        self.values.weight(signal).add_terms(&mut term, &[value]);
        to_6_decimals(term[0])
    }

    /// Leaves out the items of the batch whose values keep them off the list or far below `least`, and scores the rest.
    pub fn shortlist(&self, batch: Batch<'_>, least: Key, scores: &mut Scores) -> Ids {
        match &self.method {
            Method::Sums(sums) => sums.shortlist(&self.values, batch, least, scores),
            Method::Fading(fading) => self.values.with_fading_cells(*fading, batch.ids),
        }
    }

    /// Returns the key of an item on the shortlist. `unrounded` is the score that `shortlist` gave the item.
    #[inline(always)]
    pub fn key(&self, id: Id, unrounded: f64) -> Key {
        match &self.method {
            Method::Sums(sums) => sums.key(unrounded),
            Method::Fading(fading) => fading.key(self.weighted(*fading, id)),
        }
    }

    /// Returns the key of a batch of one item, ignoring visibility, tags and the filter.
    pub fn key_of_one(&self, item: Batch<'_>) -> Key {
        let mut scores = [0.0; GROUP];
        let slot = self.shortlist(item, UNLISTED, &mut scores).slots().next();
        slot.map_or(UNLISTED, |slot| self.key(item.ids.id(slot), scores[slot]))
    }

    /// Returns the start of each period or step, oldest first, with the score that one item had in it.
    /// Returns `None` if the window has no history.
    pub fn history(&self, item: Batch<'_>) -> Option<Vec<(i64, f64)>> {
        let history = self.values.parts.windows[self.values.window].history(self.values.parts.clock)?;
        let score_in = |sums| Scorer::of_window(self.values.of_sums(sums), self.now).score(item).unwrap_or(0.0);
        Some(history.starts.iter().copied().zip(history.rows().map(score_in)).collect())
    }
}
