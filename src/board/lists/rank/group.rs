//! A `Group` counts the items that share a value or a tag, and may keep the first few of them.

use super::head::Head;
use crate::board::items::{Garbage, Holder, Items};
use crate::board::lists::request::{Entry, Key, Place, UNLISTED};
use crate::collections::{Budget, Grid, Id, footprint};

/// Most items of a scan touch only this struct, so it is small, and its owner's data `T` is stored inline.
#[derive(Default)]
pub struct Group<T> {
    pub items: u32,
    /// This is the head's last entry, if the head is cut.
    last: Option<Entry>,
    pub head: Option<Box<Head>>,
    pub extra: T,
}

/// The groups are indexed by group id.
pub struct Groups<T>(pub Grid<Group<T>>);

footprint!(for [T] Groups<T>: 0);
footprint!(for [T] Group<T>: head);

impl<T> Group<T> {
    /// Returns the head's entries at positions `from..to`. `to` may be at most one past the entries that matter.
    pub fn entries(&self, from: usize, to: usize) -> impl Iterator<Item = &Entry> {
        self.head.iter().flat_map(move |head| head.tree.runs(from..to).flatten())
    }

    pub fn in_head(&self) -> usize {
        self.head.as_ref().map_or(0, |head| head.tree.len())
    }

    /// Moves an item into, within or out of the head. Returns true if the item moved.
    pub fn shift(&mut self, id: Id, old: Key, new: Key, depth: usize, items: &mut Items, budget: &mut Budget) -> bool {
        // Only a head holds references to its items, so the id of an item that has left may be free or reused.
        let may_be_in = items.has(id) && !self.excludes(id, old, items);
        if !may_be_in && self.excludes(id, new, items) {
            return false;
        }
        let head = self.head.get_or_insert_default();
        let was_at = if may_be_in && head.has(id, old, items) { old } else { UNLISTED };
        let is_at = head.shift(id, was_at, new, items, budget);
        head.trim(depth, items, budget);
        head.is_cut &= head.tree.len() < self.items as usize;
        self.last = if head.is_cut { head.tree.last() } else { None };
        is_at != was_at
    }

    /// Returns true if an item with this key would be unlisted, or below the head.
    #[inline(always)]
    pub fn excludes(&self, id: Id, key: Key, items: &Items) -> bool {
        let is_below =
            |last: Entry| key < last.key || (key == last.key && Place::of(id, key, items).locate(&last).is_lt());
        key == UNLISTED || self.last.is_some_and(is_below)
    }
}

impl<T: Default> Holder for Groups<T> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.values().flat_map(|group| &group.head).for_each(|head| head.list_held(held));
    }
}

impl<T: Default + Send> Garbage for Groups<T> {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        self.0.free(budget, |group, budget| {
            group.head.take_if(|head| budget.take() && head.free(items, budget));
            group.head.is_none()
        })
    }
}
