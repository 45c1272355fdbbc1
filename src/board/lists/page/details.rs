//! This file defines what a reader may learn of an item, beyond its place.

use smallvec::SmallVec;

use super::list::{Item, List};
use crate::board::definition::Definition;
use crate::board::lists::score::{Amount, mine};
use crate::board::signals::{ActorKey, Marks};
use crate::collections::Ids;

impl<'a> List<'a> {
    pub fn definition(&self) -> &'a Definition {
        self.parts().definition
    }

    /// Returns an upper bound on the bytes of any item's `DATA` and tags together.
    pub fn longest_description(&self) -> usize {
        2 * self.parts().catalog.longest as usize
    }

    pub fn value(&self, item: Item<'_>, signal: usize) -> Amount {
        self.cached(item).map_or_else(|| self.scorer.values.value(signal, item.id), |details| details.values[signal])
    }

    /// `signal` must be a toggle or a rating.
    pub fn standing(&self, item: Item<'_>, signal: usize) -> i64 {
        self.parts().signals[signal].tally().get(item.id)
    }

    /// `signal` must be a rating.
    pub fn mean(&self, item: Item<'_>, signal: usize) -> Option<f64> {
        self.scorer.values.mean(signal, item.id)
    }

    pub fn is_visible(&self, item: Item<'_>) -> bool {
        self.parts().keep_visible(Ids::one(item.id)).mask != 0
    }

    pub fn people(&self, item: Item<'_>, entry: usize) -> i64 {
        self.parts().people.counts(entry).get(item.id)
    }

    /// Returns each bin's rating, and how many ratings stand in it. `signal` must be a rating.
    pub fn histogram(&self, item: Item<'_>, signal: usize) -> Option<Vec<(f64, i64)>> {
        self.parts().signals[signal].states().bins_of(item.id)
    }

    pub fn tags(&self, item: Item<'_>) -> SmallVec<[&'a [u8]; 8]> {
        self.parts().catalog.tags.sorted_names(item.id)
    }

    pub fn data(&self, item: Item<'_>) -> Option<&'a [u8]> {
        self.parts().catalog.data(Some(item.id))
    }

    /// Returns the actor's marks for each signal.
    pub fn marks_of(&self, actor: &ActorKey) -> Vec<Marks<'a>> {
        self.scorer.values.signals().map(|signal| self.scorer.values.marks_of(signal, actor)).collect()
    }

    /// Returns `None` for a rating that the actor has not given.
    pub fn mine(&self, item: Item<'_>, marks: &Marks<'_>) -> Option<Amount> {
        mine(marks, item.id, || item.name)
    }
}
