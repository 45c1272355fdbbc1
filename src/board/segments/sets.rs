//! The sets by which a toggle or a journal entry remembers all the segments of its event under one id.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Index, SegmentList, SegmentValue, Segments};
use crate::board::definition::MAX_SEGMENTS;
use crate::board::items::{FIRST_SET, Items};
use crate::collections::Id;

pub(super) fn key_of_set(segments: &[Id]) -> SmallVec<[u8; MAX_SEGMENTS * size_of::<Id>()]> {
    let mut sorted = SegmentList::from_slice(segments);
    sorted.sort_unstable();
    sorted.iter().flat_map(|id| id.to_le_bytes()).collect()
}

impl Index {
    /// Returns the set's segments, including those whose names have been dropped.
    pub(super) fn segments_in(&self, set: Id) -> impl Iterator<Item = Id> {
        self.sets.name(set - FIRST_SET).as_chunks().0.iter().copied().map(Id::from_le_bytes)
    }
}

impl Segments {
    /// Finds or adds the set of these segments, and holds it. There is no set of no segments.
    pub fn acquire_set(&mut self, segments: &[Id], items: &mut Items) -> Option<Id> {
        if segments.is_empty() {
            return None;
        }
        let (index, key) = (self.index_mut(), key_of_set(segments));
        let found = index.sets.find(&key).unwrap_or_else(|| {
            segments.iter().for_each(|segment| index.segments.value_mut(*segment).sets += 1);
            index.sets.add(&key, ())
        });
        items.hold(FIRST_SET + found);
        Some(FIRST_SET + found)
    }

    /// Returns the set's segments, without those whose names have been dropped.
    pub fn in_set(&self, set: Option<Id>) -> SegmentList {
        let all = set.into_iter().flat_map(|set| self.index().segments_in(set));
        all.filter(|segment| self.describe(*segment).is_some()).collect()
    }

    /// Returns the names and values of the same segments, in the definition's order.
    pub fn values_in_set(&self, set: Option<Id>) -> Vec<SegmentValue<'_>> {
        let mut values = Vec::from_iter(self.in_set(set).into_iter().filter_map(|segment| self.describe(segment)));
        values.sort_unstable_by_key(|value| value.name);
        values
    }

    /// Returns a number for the set that is the same on every server, as the set's id is not.
    pub fn fingerprint_of_set(&self, set: Option<Id>) -> u64 {
        self.in_set(set).into_iter().fold(0, |sum, segment| sum.wrapping_add(self.fingerprint(segment)))
    }

    /// Returns such a number for one segment.
    pub fn fingerprint(&self, segment: Id) -> u64 {
        self.describe(segment).map_or(0, |SegmentValue { name, value }| xxh3_64_with_seed(value, name as u64))
    }
}
