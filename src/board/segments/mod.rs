//! The segments that events have named, and the items in each.
//!
//! A *segment* is one value of one of the definition's segment names, such as the country KR. It has no windows of its
//! own. Instead each of its items gets a second id, a *segment item*, and the board's windows keep sums under that id.
//! So whatever clears, expires or saves a window does the same to every segment, and a small segment stays small.
//!
//! A segment item lasts while anything holds it, and a segment while it has items or a set names it. `sets.rs` has the
//! sets, `freeing.rs` frees what is no longer held, and `stored.rs` has the rows of a snapshot.

mod freeing;
mod sets;
mod stored;

pub use stored::SegmentLoader;

use smallvec::SmallVec;

use super::definition::MAX_SEGMENTS;
use super::items::{Items, LazyFree};
use crate::collections::{Id, IdMap, Interner, SparseIdMap, footprint, varint};

/// An event's or a reader's value for one segment name. The value is never empty.
#[derive(Clone, Copy)]
pub struct SegmentValue<'a> {
    /// This is the name's position in the definition.
    pub name: usize,
    pub value: &'a [u8],
}

/// The segments of one event.
pub type SegmentList = SmallVec<[Id; MAX_SEGMENTS]>;

struct Name {
    /// No other name of the board has had this number, so a name that is dropped and added again starts empty.
    serial: u64,
    /// There is no time if the board was created with the name.
    added_at: Option<i64>,
    segments: IdMap<()>,
}

#[derive(Default)]
struct Segment {
    /// This leads from each item to its segment item.
    items: SparseIdMap,
    /// This many sets name the segment.
    sets: u32,
}

#[derive(Default)]
struct Index {
    /// The names are in the definition's order.
    names: Vec<Name>,
    serials: u64,
    /// A segment is known by its name's serial number, followed by its value.
    segments: Interner<Segment>,
    /// A set is known by the ids of its segments.
    sets: Interner<()>,
    /// A sweep goes on from this segment item.
    unswept: Option<Id>,
    /// The sets from this one on may have segments whose names were dropped.
    unpruned: Option<Id>,
}

/// The index is boxed, so that a board with no segments pays for one pointer.
#[derive(Default)]
pub struct Segments(Option<Box<Index>>);

footprint!(Name: segments);
footprint!(Segment: items);
footprint!(Index: names, segments, sets);
footprint!(Segments: 0);

impl Index {
    #[inline(always)]
    fn key(&self, SegmentValue { name, value }: SegmentValue<'_>) -> SmallVec<[u8; 64]> {
        let mut key = SmallVec::new();
        varint::write(self.names[name].serial, |byte| key.push(byte));
        key.extend_from_slice(value);
        key
    }

    /// Returns `None` if the segment's name has been dropped.
    fn describe(&self, segment: Id) -> Option<SegmentValue<'_>> {
        let (key, mut start) = (self.segments.name(segment), 0);
        let serial = varint::read(key, &mut start);
        let name = self.names.iter().position(|name| name.serial == serial)?;
        Some(SegmentValue { name, value: &key[start..] })
    }
}

impl Segments {
    pub fn new(names: usize) -> Self {
        let mut segments = Self::default();
        segments.redeclare(&vec![None; names], None, &mut LazyFree::default());
        segments
    }

    /// Gives each name the segments of the old name that `sources` says. A name with no source is added `at` that time.
    pub fn redeclare(&mut self, sources: &[Option<usize>], at: Option<i64>, lazy_free: &mut LazyFree) {
        if sources.is_empty() && self.0.is_none() {
            return;
        }
        let index = self.0.get_or_insert_default();
        let mut old = Vec::from_iter(std::mem::take(&mut index.names).into_iter().map(Some));
        for source in sources {
            index.names.push(source.and_then(|source| old[source].take()).unwrap_or_else(|| {
                index.serials += 1;
                Name { serial: index.serials, added_at: at, segments: IdMap::default() }
            }));
        }
        for dropped in old.into_iter().flatten() {
            lazy_free.push(dropped.segments);
            (index.unswept, index.unpruned) = (Some(0), Some(0));
        }
    }

    fn index(&self) -> &Index {
        self.0.as_deref().expect("the board has segments")
    }

    fn index_mut(&mut self) -> &mut Index {
        self.0.as_deref_mut().expect("the board has segments")
    }

    pub fn find(&self, value: SegmentValue<'_>) -> Option<Id> {
        self.index().segments.find(&self.index().key(value))
    }

    /// The caller must put the segment in a set or give it an item, or it will never be freed.
    pub fn find_or_add(&mut self, value: SegmentValue<'_>) -> Id {
        let index = self.index_mut();
        let key = index.key(value);
        index.segments.find(&key).unwrap_or_else(|| {
            let segment = index.segments.add(&key, Segment::default());
            index.names[value.name].segments.insert_new(segment, ());
            segment
        })
    }

    /// Returns `None` if the segment's name has been dropped.
    pub fn describe(&self, segment: Id) -> Option<SegmentValue<'_>> {
        self.index().describe(segment)
    }

    /// Returns all the segments of one name.
    pub fn of_name(&self, name: usize) -> &IdMap<()> {
        &self.index().names[name].segments
    }

    /// Returns the map from the segment's items to their segment items. An unknown segment has none.
    pub fn items_of(&self, segment: Id) -> &SparseIdMap {
        let found = self.0.as_ref().and_then(|index| index.segments.get(segment));
        found.map_or(SparseIdMap::EMPTY, |segment| &segment.items)
    }

    /// Returns the item's segment item, and true if that is new. The caller must release a new one.
    pub fn find_or_add_item(&mut self, segment: Id, item: Id, items: &mut Items) -> (Id, bool) {
        let mut is_new = false;
        let id = self.index_mut().segments.value_mut(segment).items.get_or_insert_with(item, || {
            is_new = true;
            items.add_segment_item(segment, item)
        });
        (id, is_new)
    }

    /// Returns true if an item or a segment item is no longer part of the board, and only waits to be freed.
    pub fn is_gone(&self, id: Id, items: &Items) -> bool {
        match items.segment_item(id) {
            Some(found) => items.is_deleted(found.item) || self.describe(found.segment).is_none(),
            None => items.is_deleted(id),
        }
    }

    /// Returns `None` if the board was created with the name.
    pub fn added_at(&self, name: usize) -> Option<i64> {
        self.index().names[name].added_at
    }

    /// Makes a name count as added at `time`, if it was added later.
    pub fn backdate(&mut self, name: usize, time: i64) {
        self.index_mut().names[name].added_at.iter_mut().for_each(|added_at| *added_at = time.min(*added_at));
    }
}
