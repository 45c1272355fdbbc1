//! This file scores one group of items at a time, in every kind of window except decay.

use super::evaluator::{Batch, Evaluator};
use super::values::Values;
use super::weights::to_6_decimals;
use crate::board::definition::WindowKind;
use crate::board::lists::request::{Key, UNLISTED, key_of_score, score_of_key};
use crate::board::windows::{Rising, Window};
use crate::collections::{GROUP, Ids};
use crate::expression::NULL;

/// Rounding moves a score by less than this, and by less than this share of it.
const ROUNDING: f64 = 1e-6;

/// The scores are unrounded and indexed by slot. NaN stands for null.
pub type Scores = [f64; GROUP];

pub struct SumScorer<'a> {
    /// The formula is `BY`, or else the window's `score`. With neither, the score is a weighted sum.
    pub formula: Option<Evaluator<'a>>,
    /// If true, items with a score of 0 or less are listed too.
    pub all: bool,
}

impl SumScorer<'_> {
    /// Returns true if an item with no values cannot be listed.
    fn needs_a_value(&self) -> bool {
        self.formula.is_none() && !self.all
    }

    pub fn max_items(&self, values: &Values<'_>) -> usize {
        let columns = values.signals().flat_map(|signal| values.columns(signal));
        if self.needs_a_value() { columns.map(|column| column.cells().len()).sum() } else { usize::MAX }
    }

    /// Writes the batch's scores. `scores` must be zero over the span of the batch.
    fn fill(&self, values: &Values<'_>, batch: Batch<'_>, scores: &mut Scores) {
        let span = batch.ids.span();
        if let Some(formula) = &self.formula {
            return formula
                .run(values, batch, &|_, _| NULL, |results| scores[span.clone()].copy_from_slice(&results[span]));
        }
        let mut of_signal = [0.0; GROUP];
        for signal in values.signals() {
            if values.gather(signal, batch.ids, &mut of_signal) {
                values.weight(signal).add_terms(&mut scores[span.clone()], &of_signal[span.clone()]);
            }
        }
        if let (Window::Rising(window), WindowKind::Rising { length, .. }) =
            (&values.parts.windows[values.window], values.rules.kind)
        {
            compare_with_baseline(values, batch.ids, scores, length.ms() as f64, window);
        }
    }

    pub fn score(&self, values: &Values<'_>, item: Batch<'_>) -> Option<f64> {
        let mut scores = [0.0; GROUP];
        self.fill(values, item, &mut scores);
        Some(scores[item.ids.span().start]).filter(|score| !score.is_nan()).map(to_6_decimals)
    }

    pub fn shortlist(&self, values: &Values<'_>, batch: Batch<'_>, least: Key, scores: &mut Scores) -> Ids {
        let ids = if self.needs_a_value() && !values.may_score_while_absent() {
            batch.ids
        } else {
            values.present(batch.ids)
        };
        if ids.mask == 0 {
            return ids;
        }
        self.fill(values, batch.only(ids), scores);
        let (least, floor) = (score_of_key(least), if self.all { f64::NEG_INFINITY } else { 0.0 });
        let too_low = (least - ROUNDING * (1.0 + least.abs())).max(floor);
        values.qualified(ids.matching(scores, |score| score > too_low))
    }

    #[inline(always)]
    pub fn key(&self, unrounded: f64) -> Key {
        let score = to_6_decimals(unrounded);
        if score > 0.0 || self.all { key_of_score(score) } else { UNLISTED }
    }
}

/// Turns recent sums into a rising window's scores.
fn compare_with_baseline(values: &Values<'_>, ids: Ids, scores: &mut Scores, length_ms: f64, window: &Rising) {
    let seen_ms = window.seen_ms().min(values.most_seen_ms) as f64;
    let (mut recent, mut all, mut before) = ([0; GROUP], [0; GROUP], [0.0; GROUP]);
    for signal in values.signals() {
        let [sums, with_baseline] = window.running_sums(signal);
        values.gather_column(sums, ids, &mut recent);
        values.gather_column(with_baseline, ids, &mut all);
        let mut older = [0.0; GROUP];
        ids.span().for_each(|slot| older[slot] = all[slot].wrapping_sub(recent[slot]) as f64);
        values.decimals(signal).scale(&mut older[ids.span()]);
        values.weight(signal).add_terms(&mut before[ids.span()], &older[ids.span()]);
    }
    for slot in ids.span() {
        let expected = if seen_ms > 0.0 { before[slot].max(0.0) * length_ms / seen_ms } else { 0.0 };
        scores[slot] = (scores[slot] - expected) / (expected + 1.0).sqrt();
    }
}
