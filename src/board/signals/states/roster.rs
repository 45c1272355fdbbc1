//! Who has a toggle or rating on each item, newest first. It is worked out from the states, and never stored.

use std::cmp::Ordering;
use std::ops::Range;

use crate::board::items::{Entry, Garbage, Holder, Items, Key, Place, UNLISTED, for_each_named};
use crate::collections::{Budget, Id, IdMap, PairCursor, RankTree, footprint};

pub const UNITS_PER_ENTRY: usize = 4;

#[derive(Default)]
pub struct Roster {
    /// Each entry holds its actor here.
    actors: Items,
    /// The states hold the items.
    by_item: IdMap<RankTree<Entry>>,
    /// The trees of deleted items wait here until they have released their actors.
    dropped: Vec<RankTree<Entry>>,
    /// The roster may lack the states from this cursor on.
    pub unindexed: Option<PairCursor>,
}

footprint!(Roster: actors, by_item, dropped);

impl Roster {
    /// Makes a roster for a signal that may have states already.
    pub fn unindexed() -> Self {
        Self { unindexed: Some(PairCursor::default()), ..Self::default() }
    }

    /// Moves the actor from one key to another. Either key may be `UNLISTED`. It does no harm if the actor is not at
    /// `old`, or is at `new` already.
    pub fn shift(&mut self, item: Id, actor: &[u8], old: Key, new: Key) {
        let (id, tree) = (self.actors.acquire(actor), self.by_item.get_or_insert_with(item, RankTree::default));
        let before = tree.len();
        Place::of(id, new, &self.actors).shift(old, new, tree);
        match tree.len().cmp(&before) {
            Ordering::Greater => self.actors.hold(id),
            Ordering::Less => _ = self.actors.release(id),
            Ordering::Equal => {}
        }
        if tree.len() == 0 {
            self.by_item.remove(item);
        }
        self.actors.release(id);
    }

    /// Returns the item's actors at those of the positions that exist.
    pub fn page(&self, item: Id, positions: Range<usize>) -> Vec<(&[u8], Key)> {
        let Some(tree) = self.by_item.get(item) else { return Vec::new() };
        let mut page = Vec::with_capacity(positions.len().min(tree.len()));
        for_each_named(tree, positions, &self.actors, |entry, name| page.push((name, entry.key)));
        page
    }

    pub fn remove_item(&mut self, item: Id) {
        self.dropped.extend(self.by_item.remove(item));
    }

    /// Returns whether it is done.
    pub fn free_dropped(&mut self, budget: &mut Budget) -> bool {
        while let Some(tree) = self.dropped.last_mut() {
            if !budget.take() {
                return false;
            }
            let Some(last) = tree.last() else {
                self.dropped.pop();
                continue;
            };
            budget.spend(UNITS_PER_ENTRY);
            Place::of(last.id, last.key, &self.actors).shift(last.key, UNLISTED, tree);
            self.actors.release(last.id);
        }
        self.dropped.shrink_to_fit();
        true
    }

    /// Panics unless it has these items, keys and actors, or some of them while it is being made.
    pub fn audit(&self, mut states: Vec<(Id, Key, Vec<u8>)>) {
        let entries_of = |tree: &RankTree<Entry>| Vec::from_iter(tree.runs(0..usize::MAX).flatten().copied());
        let trees = self.by_item.iter().map(|(_, tree)| tree).chain(&self.dropped);
        self.actors.audit(trees.flat_map(entries_of).map(|entry| entry.id).collect());
        let pages = self.by_item.iter().map(|(item, _)| (item, self.page(item, 0..usize::MAX)));
        let held: Vec<_> = pages
            .flat_map(|(item, page)| page.into_iter().map(move |(actor, key)| (item, key, actor.to_vec())))
            .collect();
        states.retain(|state| self.unindexed.is_none() || held.contains(state));
        states.sort_by(|a, b| (a.0, b.1, &a.2).cmp(&(b.0, a.1, &b.2)));
        assert_eq!(held, states, "a roster differs from the states");
    }
}

impl Holder for Roster {}

impl Garbage for Roster {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.free_dropped(budget) {
            let Some(item) = self.by_item.next_id(0) else { return true };
            self.remove_item(item);
        }
        false
    }
}
