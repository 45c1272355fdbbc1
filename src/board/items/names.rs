//! Items' names and ids.
//!
//! Everything that stores an id holds a reference to it, and the id is freed with the last one.
//! Deleting an item only marks its id as deleted, since its sums and marks lie scattered all over the board.

use super::segment_ids::{FIRST_SEGMENT_ITEM, SegmentIds, SegmentItem};
use crate::collections::{Id, IdMap, Interner, NameFetch, footprint};

pub const LONGEST_ID: usize = 512;
const LONGEST_REFERENCE: usize = 127;

#[derive(Default)]
struct Deleted {
    all: IdMap<()>,
    /// Windows may still have sums for these items. Each is held.
    unpurged: Vec<Id>,
}

#[derive(Default)]
pub struct Items {
    /// Each name has its count of references.
    names: Interner<u32>,
    /// This is `None` while no deleted item has an id.
    deleted: Option<Box<Deleted>>,
    /// This is `None` while the board has no segments.
    pub segment_ids: Option<Box<SegmentIds>>,
    /// References to deleted items that no sweep has set out to collect.
    pub unswept_references: u32,
    /// The first name. Most others share whatever prefix it has.
    reference: Box<[u8]>,
    /// The item that a write is changing. Its id is not freed before `unpin`, even if nothing holds it.
    pinned: Option<Id>,
    /// This is set when the pinned item may have no reference, so that most writes need not look.
    may_be_unheld: bool,
}

footprint!(Deleted: all, unpurged);
footprint!(Items: names, deleted, segment_ids, reference);

impl Items {
    pub fn count(&self) -> usize {
        self.names.len() - self.deleted.as_ref().map_or(0, |deleted| deleted.all.len())
    }

    pub fn find(&self, name: &[u8]) -> Option<Id> {
        self.names.find(name)
    }

    #[inline(always)]
    pub fn start_fetch(&self, name: &[u8]) -> NameFetch<'_> {
        self.names.start_fetch(name)
    }

    /// Returns what `find` would, and is quicker if the guess is right. Any guess is safe, however old.
    #[inline(always)]
    pub fn confirm(&self, name: &[u8], guess: Option<Id>) -> Option<Id> {
        match guess {
            Some(id) if self.names.is_named(id, name) && !self.is_deleted(id) => guess,
            _ => self.find(name),
        }
    }

    /// Adds a name that `find` does not know. The caller must hold or pin the item.
    pub fn add(&mut self, name: &[u8]) -> Id {
        self.may_be_unheld = true;
        self.note_first(name);
        self.names.add(name, 0)
    }

    fn note_first(&mut self, name: &[u8]) {
        if self.names.len() == 0 {
            self.reference = name[..name.len().min(LONGEST_REFERENCE)].into();
        }
    }

    /// Adds a name under a given id, which must be free, and holds it. `find` won't know it until `finish_restoring`.
    pub fn restore(&mut self, id: Id, name: &[u8]) {
        self.note_first(name);
        self.names.add_unlinked(id, name, 1);
    }

    /// Lets go of what `restore` held, and returns whether the names all differ.
    pub fn finish_restoring(&mut self) -> bool {
        let are_distinct = self.names.link_all();
        let ids: Vec<_> = self.iter_from(0).map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| _ = self.release(id));
        are_distinct
    }

    pub fn bytes(&self) -> usize {
        self.names.bytes()
    }

    /// Returns the names, so that they can be freed a little at a time.
    pub fn into_names(self) -> Interner<u32> {
        self.names
    }

    pub fn has(&self, id: Id) -> bool {
        if id < FIRST_SEGMENT_ITEM { self.names.get(id).is_some() } else { self.segment_item(id).is_some() }
    }

    /// Returns `None` for an item's own id, and for an id that is free.
    pub fn segment_item(&self, id: Id) -> Option<SegmentItem> {
        if id < FIRST_SEGMENT_ITEM { None } else { self.segment_ids.as_ref()?.get(id) }
    }

    /// Returns the first segment item whose id is at least `from`.
    pub fn next_segment_item(&self, from: Id) -> Option<(Id, SegmentItem)> {
        self.segment_ids.as_ref()?.next(from)
    }

    pub fn segment_item_count(&self) -> usize {
        self.segment_ids.as_deref().map_or(0, SegmentIds::len)
    }

    /// Returns the item that a segment item stands for. An item stands for itself.
    #[inline(always)]
    pub fn item_of(&self, id: Id) -> Id {
        self.segment_item(id).map_or(id, |found| found.item)
    }

    /// Adds a segment item, which the caller must release.
    pub fn add_segment_item(&mut self, segment: Id, item: Id) -> Id {
        let id = self.segment_ids.get_or_insert_default().vacant_id();
        self.restore_segment_item(id, segment, item);
        id
    }

    /// Does the same under a given id, and returns false if that id is taken.
    pub fn restore_segment_item(&mut self, id: Id, segment: Id, item: Id) -> bool {
        self.hold(item);
        self.segment_ids.get_or_insert_default().add(id, segment, item)
    }

    /// Finds or adds the name, and holds it.
    pub fn acquire(&mut self, name: &[u8]) -> Id {
        let id = self.find(name).unwrap_or_else(|| self.add(name));
        self.hold(id);
        id
    }

    #[inline(always)]
    pub fn hold(&mut self, id: Id) {
        if id < FIRST_SEGMENT_ITEM {
            *self.names.value_mut(id) += 1;
        } else {
            self.hold_for_segments(id);
        }
    }

    #[inline(never)]
    fn hold_for_segments(&mut self, id: Id) {
        self.segment_ids.get_or_insert_default().hold(id);
    }

    /// Keeps the id in use until `unpin`. This is cheaper than a reference, but only one item can be pinned.
    pub fn pin(&mut self, id: Id) {
        debug_assert!(self.pinned.is_none() && self.has(id));
        self.pinned = Some(id);
    }

    #[inline(always)]
    pub fn unpin(&mut self) {
        if let Some(id) = self.pinned.take()
            && self.may_be_unheld
        {
            self.free_if_unheld(id);
        }
    }

    #[inline(never)]
    fn free_if_unheld(&mut self, id: Id) {
        self.may_be_unheld = false;
        if *self.names.value(id) == 0 {
            self.free(id);
        }
    }

    /// Checks, in a debug build, that the caller is inside `Board::edit` for this item.
    pub fn assert_pinned(&self, id: Id) {
        debug_assert_eq!(self.pinned, Some(self.item_of(id)), "an item is changed outside `Board::edit`");
    }

    /// Returns whether that was the last reference.
    pub fn release(&mut self, id: Id) -> bool {
        if id >= FIRST_SEGMENT_ITEM {
            return self.segment_ids.get_or_insert_default().release(id);
        }
        let references = self.names.value_mut(id);
        *references -= 1;
        let is_last = *references == 0;
        if is_last {
            self.free(id);
        }
        is_last
    }

    #[cold]
    fn free(&mut self, id: Id) {
        if self.pinned == Some(id) {
            self.may_be_unheld = true;
            return;
        }
        self.names.remove(id);
        self.deleted.take_if(|deleted| deleted.all.remove(id).is_some() && deleted.all.is_empty());
    }

    /// Marks the item as deleted. Its name is free at once for a new item.
    pub fn delete(&mut self, id: Id) {
        self.names.unlink(id);
        self.hold(id);
        let deleted = self.deleted.get_or_insert_default();
        deleted.all.insert_new(id, ());
        deleted.unpurged.push(id);
    }

    pub fn has_unpurged(&self) -> bool {
        self.deleted.as_ref().is_some_and(|deleted| !deleted.unpurged.is_empty())
    }

    /// Has `purge` take one deleted item's sums away.
    pub fn purge_one(&mut self, purge: impl FnOnce(Id, &mut Self)) {
        let Some(Deleted { unpurged, .. }) = self.deleted.as_deref_mut() else { return };
        let Some(id) = unpurged.pop() else { return };
        if unpurged.is_empty() {
            *unpurged = Vec::new();
        }
        purge(id, self);
        self.unswept_references = self.unswept_references.saturating_add(self.names.value(id) - 1);
        self.release(id);
    }

    pub fn is_deleted(&self, id: Id) -> bool {
        self.deleted.as_ref().is_some_and(|deleted| deleted.all.get(id).is_some())
    }

    pub fn is_empty_set(&self, set: Id) -> bool {
        self.segment_ids.as_ref().is_some_and(|ids| ids.empty_sets.get(set).is_some())
    }

    pub fn deleted_in(&self, group: u32) -> u64 {
        self.deleted.as_ref().map_or(0, |deleted| deleted.all.mask(group))
    }

    /// Returns the group's items that are not deleted.
    pub fn live_in(&self, group: u32) -> u64 {
        self.names.mask(group) & !self.deleted_in(group)
    }

    /// Returns what `IdMap::blocks` does.
    pub fn blocks(&self) -> u32 {
        self.names.blocks()
    }

    /// Returns what `IdMap::groups_in` does.
    pub fn groups_in(&self, block: u32) -> u64 {
        self.names.groups_in(block)
    }

    /// Panics unless `held` has an id for each reference from outside.
    pub fn audit(&self, mut held: Vec<Id>) {
        assert_eq!(self.pinned, None);
        held.extend(self.deleted.iter().flat_map(|deleted| &deleted.unpurged));
        held.extend(self.segment_ids.iter().flat_map(|ids| ids.held_items()));
        held.sort_unstable();
        let recounted: Vec<_> = held.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect();
        let counted = self.names.iter_from(0).map(|(id, _, references)| (id, *references));
        let counted: Vec<_> = counted.chain(self.segment_ids.iter().flat_map(|ids| ids.counted())).collect();
        assert_eq!(counted, recounted, "references were miscounted");
    }

    pub fn prefetch(&self, id: Id) {
        self.names.prefetch(id);
    }

    /// A segment item has the name of its item.
    pub fn name(&self, id: Id) -> &[u8] {
        self.names.name(self.item_of(id))
    }

    /// Returns the ids from `from` up, each with its name unless it is deleted.
    pub fn iter_from(&self, from: Id) -> impl Iterator<Item = (Id, Option<&[u8]>)> {
        self.names.iter_from(from).map(|(id, name, _)| (id, (!self.is_deleted(id)).then_some(name)))
    }

    /// Returns a number that orders names as their bytes do, but for ties: where the name parts from the reference and
    /// to which side, then its next seven bytes. It spares most ties a look at the names.
    pub fn sort_hint(&self, name: &[u8]) -> u64 {
        let shared = name.iter().zip(&self.reference).take_while(|(a, b)| a == b).count();
        let is_below = name.get(shared) < self.reference.get(shared);
        let side = if is_below { shared } else { 255 - shared };
        let rest = &name[shared..name.len().min(shared + 7)];
        rest.iter().fold(side as u64, |hint, byte| hint << 8 | u64::from(*byte)) << (8 * (7 - rest.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pinned_id_outlives_its_last_reference_until_it_is_unpinned() {
        let mut items = Items::default();
        let id = items.acquire(b"a");
        items.pin(id);
        items.release(id);
        assert_eq!(items.find(b"a"), Some(id));
        items.unpin();
        assert_eq!((items.find(b"a"), items.count()), (None, 0));
    }

    #[test]
    fn a_guess_is_safe_after_its_item_is_deleted_or_its_id_is_reused() {
        let mut items = Items::default();
        let [deleted, freed] = [b"a", b"b"].map(|name| items.acquire(name));
        items.delete(deleted);
        items.release(freed);
        assert_eq!((items.confirm(b"a", Some(deleted)), items.confirm(b"b", Some(freed))), (None, None));
        assert_eq!(items.acquire(b"a"), freed);
        assert_eq!((items.confirm(b"a", Some(deleted)), items.confirm(b"b", Some(freed))), (Some(freed), None));
    }

    #[test]
    fn sort_hints_never_contradict_the_names() {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut name = || (0..rng.usize(1..12)).map(|_| [0, 1, 255][rng.usize(..3)]).collect::<Vec<u8>>();
        for _ in 0..200 {
            let mut items = Items::default();
            items.add(&name());
            let mut names: Vec<_> = (0..200).map(|_| name()).collect();
            names.sort();
            assert!(names.is_sorted_by_key(|name| items.sort_hint(name)));
        }
    }
}
