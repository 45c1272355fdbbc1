//! What a reader may learn of an item, beyond its place.

use smallvec::SmallVec;

use super::list::{Item, List};
use super::scorer::Amount;
use crate::board::definition::{Definition, SignalKind};
use crate::board::signals::{ActorKey, MILLIONTHS};

impl<'a> List<'a> {
    pub fn definition(&self) -> &'a Definition {
        self.parts.definition
    }

    pub fn value(&self, item: Item<'_>, signal: usize) -> Amount {
        self.scorer.value(signal, item.id)
    }

    /// Of a toggle or rating signal.
    pub fn standing(&self, item: Item<'_>, signal: usize) -> i64 {
        item.id.map_or(0, |id| self.parts.signals[signal].tally().get(id))
    }

    pub fn is_visible(&self, item: Item<'_>) -> bool {
        self.parts.catalog.visibility.of(item.id).shows_at(self.parts.clock.read_time())
    }

    pub fn tags(&self, item: Item<'_>) -> SmallVec<[&'a [u8]; 8]> {
        item.id.map(|id| self.parts.catalog.tags.sorted_names(id)).unwrap_or_default()
    }

    pub fn data(&self, item: Item<'_>) -> Option<&'a [u8]> {
        self.parts.catalog.data(item.id)
    }

    /// `None` for a rating that the actor has not given.
    pub fn mine(&self, item: Item<'_>, signal: usize, actor: &ActorKey) -> Option<Amount> {
        let (signal, clock) = (&self.parts.signals[signal], self.parts.clock);
        let state = || item.id.and_then(|id| signal.state(actor, id).value);
        let is_set = match signal.kind {
            SignalKind::Count(_) => item.id.is_some_and(|id| signal.is_duplicate(actor, id, clock.read_time(), clock)),
            SignalKind::Toggle(_) => state().is_some(),
            SignalKind::Rating { .. } => return state().map(|rating| Amount::Real(rating as f64 / MILLIONTHS)),
        };
        Some(Amount::Whole(is_set.into()))
    }
}
