//! This file explains why an item stands where it does.

use super::list::{Item, List};
use crate::board::catalog::Settings;
use crate::board::definition::WindowKind;
use crate::board::lists::request::UNLISTED;

/// A reason explains why an item is not on a list.
#[derive(Clone, Copy)]
pub enum Reason {
    Absent,
    Hidden,
    Unavailable,
    Early,
    Ended,
    Require,
    Score,
    Filter,
    Cap,
}

impl<'a> List<'a> {
    pub fn settings(&self, item: Item<'_>) -> Settings<'a> {
        self.parts().catalog.settings(item.id)
    }

    /// Returns what each signal adds to the score. The result is empty unless the score is a weighted sum.
    pub fn terms(&self, item: Item<'_>) -> Vec<f64> {
        let is_sum =
            self.scorer.formula().is_none() && !matches!(self.scorer.values.rules.kind, WindowKind::Rising { .. });
        if !is_sum {
            return Vec::new();
        }
        self.scorer.values.signals().map(|signal| self.scorer.term(signal, item.id)).collect()
    }

    /// Returns true if the item is invisible because the board expires items, and the item has no settings.
    pub fn lacks_settings(&self, item: Item<'_>) -> bool {
        self.parts().keep_on_offer(self.batch(item).ids).mask == 0
    }

    pub fn is_in_segment(&self) -> bool {
        self.id.segment.is_some()
    }

    /// Only an expression can make a score null.
    pub fn has_null_score(&self, item: Item<'_>) -> bool {
        self.scorer.score(self.batch(item)).is_none()
    }

    pub fn reasons(&self, item: Item<'_>) -> Vec<Reason> {
        if item.rank.is_some() {
            return Vec::new();
        }
        let (parts, batch, scorer) = (self.parts(), self.batch(item), &self.scorer);
        let (visibility, now) = (parts.catalog.visibility.of(Some(item.id)), parts.clock.read_time());
        let key = scorer.score(batch).map_or(UNLISTED, |score| scorer.key(item.id, score));
        let has_tags = self.has_items && parts.catalog.tags.has_all(item.id, &self.id.tags);
        let must_be_visible = !self.id.refinement().with_invisible;
        let tests = [
            (Reason::Absent, scorer.values.present(batch.ids).mask == 0),
            (Reason::Hidden, must_be_visible && visibility.is_hidden),
            (Reason::Unavailable, must_be_visible && (!visibility.is_available || self.lacks_settings(item))),
            (Reason::Early, must_be_visible && now < visibility.from),
            (Reason::Ended, must_be_visible && now >= visibility.until),
            (Reason::Require, scorer.values.qualified(batch.ids).mask == 0),
            (Reason::Score, key < self.lowest_listed),
            (Reason::Filter, !has_tags || self.source().filtered(batch, |_| self.score(item)).mask == 0),
        ];
        let reasons: Vec<_> = tests.into_iter().filter(|(_, applies)| *applies).map(|(reason, _)| reason).collect();
        if reasons.is_empty() { vec![Reason::Cap] } else { reasons }
    }
}
