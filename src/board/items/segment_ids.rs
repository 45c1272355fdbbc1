//! The ids that segments add to those of the items, and the references to them.
//!
//! A *segment item* is one item as one segment sees it. Its id is in a range of its own, so windows can keep its sums
//! exactly as they keep an item's. A *set* stands for all the segments of one event, for a toggle or a journal entry
//! to remember. Both are held and released through `Items`. An id that loses its last reference is only noted here,
//! and `Segments` frees it later.

use crate::collections::{Footprint, Id, IdMap, footprint};

pub const FIRST_SEGMENT_ITEM: Id = 2 << 30;
pub const FIRST_SET: Id = 3 << 30;

pub fn is_segment_item(id: Id) -> bool {
    (FIRST_SEGMENT_ITEM..FIRST_SET).contains(&id)
}

/// A segment item holds its item.
#[derive(Clone, Copy)]
pub struct SegmentItem {
    pub segment: Id,
    pub item: Id,
    references: u32,
}

/// The maps count from the first id of their kind.
#[derive(Default)]
pub struct SegmentIds {
    items: IdMap<SegmentItem>,
    taken_below: Id,
    set_references: IdMap<u32>,
    /// These ids have been without a reference, and may have one again.
    unheld: IdMap<()>,
    /// These sets have lost all their segments, so that toggles need not remember them.
    pub empty_sets: IdMap<()>,
}

impl Footprint for SegmentItem {}
footprint!(SegmentIds: items, set_references, unheld, empty_sets);

impl SegmentIds {
    /// Returns the number of segment items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn get(&self, id: Id) -> Option<SegmentItem> {
        self.items.get(id - FIRST_SEGMENT_ITEM).copied()
    }

    /// Returns the first segment item whose id is at least `from`.
    pub fn next(&self, from: Id) -> Option<(Id, SegmentItem)> {
        let mut later = self.items.iter_from(from.saturating_sub(FIRST_SEGMENT_ITEM));
        later.next().map(|(at, found)| (FIRST_SEGMENT_ITEM + at, *found))
    }

    pub(super) fn vacant_id(&mut self) -> Id {
        self.taken_below = self.items.first_vacant(self.taken_below);
        FIRST_SEGMENT_ITEM + self.taken_below
    }

    /// Adds a segment item with one reference, and returns false if the id is taken.
    pub(super) fn add(&mut self, id: Id, segment: Id, item: Id) -> bool {
        self.items.insert_new(id - FIRST_SEGMENT_ITEM, SegmentItem { segment, item, references: 1 })
    }

    fn references(&mut self, id: Id) -> &mut u32 {
        match id.checked_sub(FIRST_SET) {
            Some(set) => self.set_references.get_or_insert_with(set, || 0),
            None => &mut self.items.get_mut(id - FIRST_SEGMENT_ITEM).expect("the id is in use").references,
        }
    }

    pub(super) fn hold(&mut self, id: Id) {
        *self.references(id) += 1;
    }

    /// Returns whether that was the last reference.
    pub(super) fn release(&mut self, id: Id) -> bool {
        let references = self.references(id);
        *references -= 1;
        let is_last = *references == 0;
        if is_last {
            self.unheld.insert_new(id, ());
        }
        is_last
    }

    pub fn has_unheld(&self) -> bool {
        !self.unheld.is_empty()
    }

    /// Looks at one id that has been without a reference. If it still is, the id is freed and returned.
    pub fn free_one(&mut self) -> Option<Freed> {
        let id = self.unheld.next_id(0)?;
        self.unheld.remove(id);
        if *self.references(id) > 0 {
            return None;
        } else if let Some(set) = id.checked_sub(FIRST_SET) {
            self.set_references.remove(set);
            self.empty_sets.remove(id);
            return Some(Freed::Set(id));
        }
        self.taken_below = self.taken_below.min(id - FIRST_SEGMENT_ITEM);
        self.items.remove(id - FIRST_SEGMENT_ITEM).map(Freed::Item)
    }

    /// Returns each id that has references, with their number. Panics if an id with none would never be freed.
    pub(super) fn counted(&self) -> impl Iterator<Item = (Id, u32)> {
        let items = self.items.iter().map(|(at, found)| (FIRST_SEGMENT_ITEM + at, found.references));
        let all = items.chain(self.set_references.iter().map(|(at, references)| (FIRST_SET + at, *references)));
        all.filter(|(id, references)| {
            assert!(*references > 0 || self.unheld.get(*id).is_some(), "an id of the segments has leaked");
            *references > 0
        })
    }

    pub(super) fn held_items(&self) -> impl Iterator<Item = Id> {
        self.items.iter().map(|(_, found)| found.item)
    }
}

pub enum Freed {
    /// The caller must release the item.
    Item(SegmentItem),
    Set(Id),
}
