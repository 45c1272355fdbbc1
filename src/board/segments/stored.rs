//! Segments as rows of a snapshot.
//!
//! The rows of segment items and of sets only say what their ids mean, as the rows of items do. A row that remembers
//! a set has the set's number as the number of its section.

use std::collections::HashMap;

use super::{SegmentList, SegmentValue, Segments};
use crate::board::definition::LATEST_MS;
use crate::board::items::{FIRST_SEGMENT_ITEM, FIRST_SET, Items, LONGEST_ID, is_segment_item};
use crate::board::rows::{Row, Section, Topic, ensure, number_of_set};
use crate::collections::{Id, Link};

impl Segments {
    /// Emits the meaning of every id.
    pub fn save_ids(&self, items: &Items, emit: &mut impl FnMut(Row<'_>)) {
        let Some(index) = &self.0 else { return };
        for (id, _, segment) in index.segments.iter_from(0) {
            let Some(SegmentValue { name, value }) = index.describe(id) else { continue };
            let section = Section { signal: name, ..Section::of(Topic::SegmentItem) };
            for Link { key: item, value: id } in segment.items.iter().filter(|link| !items.is_deleted(link.key)) {
                emit(Row { section, key: value, item: Some(item), numbers: &[(id - FIRST_SEGMENT_ITEM).into()] });
            }
        }
        for (set, ..) in index.sets.iter_from(0) {
            for SegmentValue { name, value } in self.values_in_set(Some(FIRST_SET + set)) {
                let numbers = &[number_of_set(Some(FIRST_SET + set)), name as i64];
                emit(Row { section: Section::of(Topic::SegmentSet), key: value, item: None, numbers });
            }
        }
    }

    /// Emits the times at which names were added.
    pub fn save_names(&self, emit: &mut impl FnMut(Row<'_>)) {
        for (position, name) in self.0.iter().flat_map(|index| &index.names).enumerate() {
            let section = Section { signal: position, ..Section::of(Topic::SegmentAdded) };
            name.added_at.inspect(|time| emit(Row { section, key: &[], item: None, numbers: &[*time] }));
        }
    }
}

/// Reads those rows back.
#[derive(Default)]
pub struct SegmentLoader {
    /// The segments of each set, by the set's number in the snapshot.
    sets: HashMap<i64, SegmentList>,
    /// The loader holds these ids until the rows that use them have come.
    held: Vec<Id>,
}

impl SegmentLoader {
    /// Returns `None` if the row is not one that `Segments` could have made.
    pub fn take(&mut self, row: Row<'_>, segments: &mut Segments, items: &mut Items) -> Option<()> {
        let names = &mut segments.0.as_mut()?.names;
        let value_of = |name: usize| {
            ensure(name < names.len() && (1..=LONGEST_ID).contains(&row.key.len()))?;
            Some(SegmentValue { name, value: row.key })
        };
        match (row.section.topic, row.item, row.numbers) {
            (Topic::SegmentAdded, None, &[time @ 0..=LATEST_MS]) => {
                names.get_mut(row.section.signal)?.added_at = Some(time)
            }
            (Topic::SegmentItem, Some(item), &[number]) => {
                let id = FIRST_SEGMENT_ITEM.checked_add(number.try_into().ok()?).filter(|id| is_segment_item(*id))?;
                let value = value_of(row.section.signal)?;
                let segment = segments.find_or_add(value);
                ensure(items.restore_segment_item(id, segment, item))?;
                ensure(segments.index_mut().segments.value_mut(segment).items.get_or_insert_with(item, || id) == id)?;
                self.held.push(id);
            }
            (Topic::SegmentSet, None, &[number @ 1..=i64::MAX, name]) => {
                let (value, set) = (value_of(name.try_into().ok()?)?, self.sets.entry(number).or_default());
                ensure(set.last().and_then(|last| segments.describe(*last)).is_none_or(|last| last.name < value.name))?;
                set.push(segments.find_or_add(value));
            }
            _ => return None,
        }
        Some(())
    }

    /// Returns the segments of the set that has this number in the snapshot.
    pub fn set(&self, number: i64) -> Option<&[Id]> {
        self.sets.get(&number).map(|set| &set[..])
    }

    pub fn finish(self, segments: &mut Segments, items: &mut Items) {
        // A set that no row has used is made and let go, since only that frees its segments.
        let sets = Vec::from_iter(self.sets.values().filter_map(|set| segments.acquire_set(set, items)));
        self.held.into_iter().chain(sets).for_each(|id| _ = items.release(id));
    }
}
