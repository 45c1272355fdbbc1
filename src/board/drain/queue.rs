//! Rows in the order of their positions, which can also be found by their keys.

use std::iter;

use crate::collections::{Budget, Footprint, Id, Interner, footprint};

const NO_ROW: Id = Id::MAX;

#[derive(Clone, Copy)]
pub struct QueuedChange {
    /// Positions count the rows of both queues, so that a position never changes and no two rows share one.
    pub position: i64,
    /// A delta, a state or an imported value.
    pub amount: i64,
    /// Whether the amount is the delta of a toggle, which only repeats what the rows of its states say.
    pub is_of_toggle: bool,
}

struct Linked {
    change: QueuedChange,
    older: Id,
    newer: Id,
    /// The row before it with the same key. That row may have left, and its id have gone to another.
    earlier: Id,
}

impl Footprint for Linked {}

pub struct Queue {
    /// Of the rows that share a key, `find` knows the newest.
    rows: Interner<Linked>,
    oldest: Id,
    newest: Id,
}

footprint!(Queue: rows);

impl Default for Queue {
    fn default() -> Self {
        Self { rows: Interner::default(), oldest: NO_ROW, newest: NO_ROW }
    }
}

impl Queue {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Returns the newest row with this key.
    pub fn find(&self, key: &[u8]) -> Option<(Id, QueuedChange)> {
        self.rows.find(key).map(|row| (row, self.rows.value(row).change))
    }

    /// Returns every row with this key, the newest first.
    pub fn find_all(&self, key: &[u8]) -> impl Iterator<Item = QueuedChange> {
        iter::successors(self.rows.find(key), |row| self.earlier_than(*row)).map(|row| self.rows.value(row).change)
    }

    fn earlier_than(&self, row: Id) -> Option<Id> {
        let Linked { change, earlier, .. } = *self.rows.value(row);
        // A row that has taken over the id is newer than this one.
        let is_still_there =
            earlier != NO_ROW && self.rows.get(earlier).is_some_and(|linked| linked.change.position < change.position);
        is_still_there.then_some(earlier)
    }

    /// Returns each row's key and change, the oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], QueuedChange)> {
        let present = |row: Id| (row != NO_ROW).then_some(row);
        let rows = iter::successors(present(self.oldest), move |row| present(self.rows.value(*row).newer));
        rows.map(|row| (self.rows.name(row), self.rows.value(row).change))
    }

    /// Returns 0 if the queue is empty.
    pub fn newest_position(&self) -> i64 {
        if self.newest == NO_ROW { 0 } else { self.rows.value(self.newest).change.position }
    }

    pub fn change_mut(&mut self, row: Id) -> &mut QueuedChange {
        &mut self.rows.value_mut(row).change
    }

    /// Adds a row, whose position must be after all others.
    pub fn push(&mut self, key: &[u8], change: QueuedChange) {
        let earlier = self.rows.find(key).inspect(|row| self.rows.unlink(*row)).unwrap_or(NO_ROW);
        let row = self.rows.add(key, Linked { change, older: NO_ROW, newer: NO_ROW, earlier });
        self.join(self.newest, row);
        self.newest = row;
    }

    /// Removes a row, which must be the oldest of all or the newest with its key.
    pub fn remove(&mut self, row: Id) {
        let earlier = self.earlier_than(row);
        let Linked { older, newer, .. } = self.rows.remove(row);
        self.join(older, newer);
        earlier.inspect(|earlier| self.rows.link(*earlier));
    }

    /// Gives `on_removal` the key of each row.
    pub fn remove_up_to(&mut self, position: i64, mut on_removal: impl FnMut(&[u8])) {
        while self.oldest != NO_ROW && self.rows.value(self.oldest).change.position <= position {
            on_removal(self.rows.name(self.oldest));
            self.remove(self.oldest);
        }
    }

    fn join(&mut self, older: Id, newer: Id) {
        *if older == NO_ROW { &mut self.oldest } else { &mut self.rows.value_mut(older).newer } = newer;
        *if newer == NO_ROW { &mut self.newest } else { &mut self.rows.value_mut(newer).older } = older;
    }

    /// Gives the rows the positions from 1 on, without gaps.
    pub fn renumber(&mut self) {
        let mut row = self.oldest;
        for position in 1..=self.len() as i64 {
            let linked = self.rows.value_mut(row);
            (linked.change.position, row) = (position, linked.newer);
        }
    }

    /// Frees part of a queue that will not be used again, and returns whether little is left.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        self.rows.free(budget)
    }
}
