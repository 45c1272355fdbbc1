//! This file feeds a ranking whose groups are segments. That ranking has segment items where others have items.
//!
//! The change log names a segment item whose sums have changed. It names an item if something has changed that all
//! segments see, such as its tags. Those items are collected, and one pass then looks for them in every segment.

use super::change_log::{ChangeLog, Position};
use crate::board::items::{FIRST_SEGMENT_ITEM, Items, LazyFree};
use crate::board::lists::request::{Key, UNLISTED};
use crate::board::lists::score::{Source, scan};
use crate::collections::{Budget, GROUP, Id, IdMap, Link, SparseIdMap, footprint};

/// One pass over all the segments of a name.
#[derive(Default)]
struct Pass {
    /// The first pass looks at every item, and later ones only at these.
    only: Option<IdMap<()>>,
    segment: Id,
    next_item: Id,
}

pub struct BySegment {
    name: usize,
    pass: Option<Pass>,
    /// These items wait for the next pass.
    changed: IdMap<()>,
    /// This many passes have begun since the owner last asked.
    pub passes_begun: u32,
}

footprint!(BySegment: changed);

impl Pass {
    /// Returns the segment's next items that the pass may have to look at, or none at the segment's end.
    fn next_links<'a>(&mut self, segment: &'a SparseIdMap) -> &'a [Link] {
        let from = self.only.as_ref().map_or(Some(self.next_item), |only| only.next_id(self.next_item));
        from.map_or(&[], |from| segment.group_from(from))
    }
}

impl BySegment {
    pub fn new(name: usize) -> Self {
        Self { name, pass: Some(Pass::default()), changed: IdMap::default(), passes_begun: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.pass.is_none() && self.changed.is_empty()
    }

    /// Returns the key that a segment item has on its segment's list. The id may be free, or of another name.
    pub fn key(&self, id: Id, source: &mut Source<'_>, items: &Items) -> Key {
        let of_name = source.parts.segments.of_name(self.name);
        let Some(found) = items.segment_item(id).filter(|it| of_name.get(it.segment).is_some()) else {
            return UNLISTED;
        };
        source.set_segment(found.segment);
        source.key(found.item, items)
    }

    /// Hands `place` each segment item whose key may have changed, with that key. Returns true when none is left.
    pub fn advance(
        &mut self,
        (log, position): (&ChangeLog, &mut Position),
        source: &Source<'_>,
        items: &mut Items,
        budget: &mut Budget,
        mut place: impl FnMut(Id, Key, &mut Items, &mut Budget),
    ) -> bool {
        let mut source = Source::new(source.parts, source.list);
        for id in log.since(*position) {
            if !budget.take() {
                return false;
            } else if id < FIRST_SEGMENT_ITEM {
                self.changed.insert_new(id, ());
            } else {
                budget.spend(source.units_per_item());
                place(id, self.key(id, &mut source, items), items, budget);
            }
            *position += 1;
        }
        while self.go_on_with_pass(&mut source, items, budget, &mut place) && !self.changed.is_empty() {
            self.pass = Some(Pass { only: Some(std::mem::take(&mut self.changed)), ..Pass::default() });
            self.passes_begun += 1;
        }
        self.is_done()
    }

    /// Returns true when the pass is over.
    fn go_on_with_pass(
        &mut self,
        source: &mut Source<'_>,
        items: &mut Items,
        budget: &mut Budget,
        place: &mut impl FnMut(Id, Key, &mut Items, &mut Budget),
    ) -> bool {
        let segments = source.parts.segments;
        while let Some(pass) = &mut self.pass
            && budget.take()
        {
            let Some(segment) = segments.of_name(self.name).next_id(pass.segment) else {
                self.pass = None;
                break;
            };
            if segment != pass.segment {
                (pass.segment, pass.next_item) = (segment, 0);
            }
            let segment_items = segments.items_of(segment);
            let links @ [_, ..] = pass.next_links(segment_items) else {
                (pass.segment, pass.next_item) = (segment + 1, 0);
                continue;
            };
            let ids = scan::take_step(links, &mut pass.next_item, source, budget);
            let (ids, mut keys) =
                (ids.and(pass.only.as_ref().map_or(u64::MAX, |only| only.mask(ids.group))), [UNLISTED; GROUP]);
            source.set_segment(segment);
            source.keys(ids, UNLISTED, items, |id, key| keys[id as usize % GROUP] = key);
            for Link { key: item, value: id } in segment_items.links_of(ids) {
                let key = keys[item as usize % GROUP];
                if key != UNLISTED || pass.only.is_some() {
                    place(id, key, items, budget);
                }
            }
        }
        self.pass.is_none()
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let in_pass = self.pass.as_ref().and_then(|pass| pass.only.as_ref()).map_or(0, IdMap::bytes);
        size_of::<Self>() + self.changed.bytes() + in_pass
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.changed);
        self.pass.and_then(|pass| pass.only).into_iter().for_each(|only| garbage.push(only));
    }
}
