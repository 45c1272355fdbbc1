//! A head has the best of some items, in order. Every item that it lacks ranks below its last entry.

use crate::board::items::{Garbage, Holder, Items};
use crate::board::lists::request::{Entry, Key, Place, UNLISTED};
use crate::collections::{Budget, Id, RankTree, footprint};

/// This size includes an entry's share of the tree's nodes and of their unused space.
pub const BYTES_PER_ENTRY: usize = 28;
const UNITS_PER_MOVE: usize = 2;

/// Each entry holds a reference to its item, so that the name can break ties. The head's owner tracks each item's key.
#[derive(Default)]
pub struct Head {
    pub tree: RankTree<Entry>,
    /// The head is cut if more items may follow its last entry.
    pub is_cut: bool,
}

footprint!(Head: tree);

impl Head {
    /// Returns the lowest key with which an item can enter the head.
    pub fn least(&self) -> Key {
        match self.tree.last() {
            Some(last) if self.is_cut => last.key,
            _ => UNLISTED,
        }
    }

    pub fn has(&self, id: Id, key: Key, items: &Items) -> bool {
        let place = Place::of(id, key, items);
        let at = self.tree.count_while(|entry| place.locate(entry).is_lt());
        self.tree.runs(at..at + 1).flatten().any(|entry| entry.id == id)
    }

    /// Moves an item from key `old` to `key`, and returns its key in the head afterwards.
    /// Any of the three may be `UNLISTED`.
    pub fn shift(&mut self, id: Id, old: Key, key: Key, items: &mut Items, budget: &mut Budget) -> Key {
        let is_above = |last: Entry| key >= last.key && Place::of(id, key, items).locate(&last).is_ge();
        let new = if key == old || !self.is_cut || self.tree.last().is_some_and(is_above) { key } else { UNLISTED };
        if new != old {
            budget.spend(UNITS_PER_MOVE);
            Place::of(id, new, items).shift(old, new, &mut self.tree);
            match (old, new) {
                (UNLISTED, _) => items.hold(id),
                (_, UNLISTED) => _ = items.release(id),
                _ => {}
            }
        }
        new
    }

    /// Takes out the last item if there are more than `depth`, and returns it.
    pub fn trim(&mut self, depth: usize, items: &mut Items, budget: &mut Budget) -> Option<Id> {
        let last = (self.tree.len() > depth).then(|| self.tree.last())??;
        self.is_cut = true;
        self.shift(last.id, last.key, UNLISTED, items, budget);
        Some(last.id)
    }
}

impl Holder for Head {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.tree.runs(0..usize::MAX).flatten().map(|entry| entry.id));
    }
}

impl Garbage for Head {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while self.trim(0, items, budget).is_some() && budget.take() {}
        self.tree.len() == 0
    }
}
