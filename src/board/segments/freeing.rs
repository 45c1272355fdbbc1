//! How segment items, sets and segments are freed. No reply depends on how far that has got.

use super::sets::key_of_set;
use super::{Index, SegmentList, Segments};
use crate::board::items::{FIRST_SET, Freed, Items};
use crate::collections::{Budget, Id};

/// Freeing an id may free a segment and an item too.
const UNITS_PER_FREED_ID: usize = 2;
const SWEPT_PER_UNIT: usize = 4;

impl Index {
    fn free_if_unused(&mut self, segment: Id) {
        let found = self.segments.value(segment);
        if found.items.is_empty() && found.sets == 0 {
            if let Some(name) = self.describe(segment).map(|value| value.name) {
                self.names[name].segments.remove(segment);
            }
            self.segments.remove(segment);
        }
    }

    fn forget(&mut self, freed: Freed, items: &mut Items) {
        match freed {
            Freed::Item(found) => {
                self.segments.value_mut(found.segment).items.remove(found.item);
                self.free_if_unused(found.segment);
                items.release(found.item);
            }
            Freed::Set(set) => {
                SegmentList::from_iter(self.segments_in(set)).into_iter().for_each(|segment| self.leave_set(segment));
                self.sets.remove(set - FIRST_SET);
            }
        }
    }

    fn leave_set(&mut self, segment: Id) {
        self.segments.value_mut(segment).sets -= 1;
        self.free_if_unused(segment);
    }

    /// Takes the segments of dropped names out of a set. The set keeps its id, but new events no longer find it.
    fn prune(&mut self, set: Id, items: &mut Items) {
        let (kept, dropped): (SegmentList, SegmentList) =
            self.segments_in(set).partition(|id| self.describe(*id).is_some());
        if dropped.is_empty() {
            return;
        }
        self.sets.remove(set - FIRST_SET);
        self.sets.add_unlinked(set - FIRST_SET, &key_of_set(&kept), ());
        dropped.into_iter().for_each(|segment| self.leave_set(segment));
        if kept.is_empty() {
            items.segment_ids.get_or_insert_default().empty_sets.insert_new(set, ());
        }
    }
}

impl Segments {
    /// Frees the ids that nothing holds any more, and returns whether it is done.
    pub fn free_unheld(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        let Some(index) = &mut self.0 else { return true };
        while let Some(ids) = items.segment_ids.as_mut().filter(|ids| ids.has_unheld()) {
            if !budget.take() {
                return false;
            }
            budget.spend(UNITS_PER_FREED_ID - 1);
            ids.free_one().into_iter().for_each(|freed| index.forget(freed, items));
        }
        if index.names.is_empty() && index.segments.len() == 0 && index.sets.len() == 0 {
            (self.0, items.segment_ids) = (None, None);
        }
        true
    }

    pub fn is_pruning(&self) -> bool {
        self.0.as_ref().is_some_and(|index| index.unpruned.is_some())
    }

    /// Goes on taking dropped names out of the sets, and returns whether it is done.
    pub fn prune_sets(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        let index = self.index_mut();
        while let Some(from) = index.unpruned
            && budget.take()
        {
            let next = index.sets.next_id(from);
            index.unpruned = next.map(|set| set + 1);
            next.inspect(|set| index.prune(FIRST_SET + set, items));
            budget.spend(UNITS_PER_FREED_ID);
        }
        index.unpruned.is_none()
    }

    /// Begins to look for the segment items of deleted items.
    pub fn start_sweep(&mut self) {
        self.0.iter_mut().for_each(|index| index.unswept = Some(0));
    }

    pub fn is_sweeping(&self) -> bool {
        self.0.as_ref().is_some_and(|index| index.unswept.is_some())
    }

    /// Looks at a few segment items, and returns the first that `is_gone`. The caller must drop its sums.
    pub fn sweep_a_little(&mut self, items: &Items) -> Option<Id> {
        (0..SWEPT_PER_UNIT).find_map(|_| {
            let next = items.next_segment_item(self.index().unswept?).map(|(id, _)| id);
            self.index_mut().unswept = next.map(|id| id + 1);
            next.filter(|id| self.is_gone(*id, items))
        })
    }

    /// Panics unless the segments agree with their items and sets, and each segment is in use.
    pub fn audit(&self, items: &Items) {
        let Some(index) = &self.0 else { return assert_eq!(items.segment_item_count(), 0) };
        let sets = index.sets.iter_from(0).flat_map(|(set, ..)| index.segments_in(FIRST_SET + set));
        let (in_sets, mut segment_items, mut named) = (Vec::from_iter(sets), 0, 0);
        for (id, _, segment) in index.segments.iter_from(0) {
            assert!(!segment.items.is_empty() || segment.sets > 0, "a segment has leaked");
            assert_eq!(segment.sets as usize, in_sets.iter().filter(|other| **other == id).count());
            for link in segment.items.iter() {
                assert!(items.segment_item(link.value).is_some_and(|it| (it.segment, it.item) == (id, link.key)));
            }
            segment_items += segment.items.len();
            named += usize::from(index.describe(id).is_some_and(|it| self.of_name(it.name).get(id).is_some()));
        }
        assert_eq!(segment_items, items.segment_item_count());
        assert_eq!(named, index.names.iter().map(|name| name.segments.len()).sum::<usize>());
    }
}
