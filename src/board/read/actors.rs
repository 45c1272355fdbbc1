//! This file says who has acted on an item: from a roster for toggles and ratings, and from the journal for counts.

use std::ops::Range;

use crate::board::Board;
use crate::board::signals::{ActorScan, Selection};
use crate::collections::{Budget, Id};
use crate::refusal::Refusable;

impl Board {
    /// Gets the signal ready for `actors_of`. Returns false if the budget was not enough.
    pub fn index_actors(&mut self, signal: usize, budget: &mut Budget) -> bool {
        self.signals[signal].index_actors(&self.items, budget)
    }

    /// Returns the actors who have a state on the item, newest first, each with the state and its time.
    pub fn actors_of(&self, signal: usize, item: &[u8], positions: Range<usize>) -> Vec<(&[u8], i64, Option<i64>)> {
        self.items.find(item).map(|id| self.signals[signal].actors_of(id, positions)).unwrap_or_default()
    }

    /// Goes on looking for the `depth` actors whose events since that time add up to the most, on one item or on all.
    /// Returns true once the scan is over.
    pub fn scan_actors(
        &self,
        scan: &mut ActorScan,
        signal: usize,
        item: Option<&[u8]>,
        (since, depth): (i64, usize),
        budget: &mut Budget,
    ) -> Refusable<bool> {
        self.check_journal("HOT.ACTORS of a count")?;
        let ids = item.map_or(Some(0..=Id::MAX), |item| self.items.find(item).map(|id| id..=id));
        let Some((ids, journal)) = ids.zip(self.signals[signal].journal.as_ref()) else {
            *scan = ActorScan::default();
            return Ok(true);
        };
        Ok(scan.advance(journal, &Selection { ids, since, now: self.clock.read_time(), depth }, &self.items, budget))
    }
}
