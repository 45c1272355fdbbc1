//! This file feeds a ranking whose groups are segments. That ranking has segment items where others have items.
//!
//! The change log names a segment item whose sums have changed. It names an item if something has changed that all
//! segments see, such as its tags. Such an item is looked for in every segment while that is quick. Otherwise a second
//! pass builds an index of each item's segments, which is kept from then on.

use std::collections::BTreeSet;

use super::change_log::{ChangeLog, Position};
use crate::board::items::{FIRST_SEGMENT_ITEM, Items, LazyFree};
use crate::board::lists::request::{Key, UNLISTED};
use crate::board::lists::score::{Source, scan};
use crate::collections::{Budget, GROUP, Id, IdMap, Link, footprint};

/// This many lookups fit in one slice.
const MOST_LOOKUPS: usize = 1_024;
const BYTES_PER_INDEXED: usize = 24;

/// A pass over all the segments of a name goes on from this item of this segment.
#[derive(Clone, Copy, Default)]
struct Cursor {
    segment: Id,
    item: Id,
}

#[derive(Default)]
struct Index {
    /// Each pair is an item and a segment that has or had it.
    pairs: BTreeSet<(Id, Id)>,
    unindexed: Option<Cursor>,
    /// The search for pairs that are gone goes on from here.
    unchecked: (Id, Id),
}

pub struct BySegment {
    name: usize,
    unranked: Option<Cursor>,
    /// These items must be looked at again in all their segments.
    changed: IdMap<()>,
    /// That is under way for this item.
    in_hand: Option<Cursor>,
    index: Option<Index>,
    /// This counts the lookups for changed items since the ranking was last up to date.
    lookups: usize,
}

footprint!(Index: pairs);
footprint!(BySegment: changed, index);

/// Returns the next segment that has items from the cursor on, and the first group of those.
fn next_links<'a>(cursor: &mut Cursor, name: usize, source: &Source<'a>) -> Option<&'a [Link]> {
    let segment = source.parts.segments.of_name(name).next_id(cursor.segment)?;
    let item = if segment == cursor.segment { cursor.item } else { 0 };
    let links = source.parts.segments.items_of(segment).group_from(item);
    *cursor = if links.is_empty() { Cursor { segment: segment + 1, item: 0 } } else { Cursor { segment, item } };
    Some(links)
}

impl BySegment {
    pub fn new(name: usize) -> Self {
        Self {
            name,
            unranked: Some(Cursor::default()),
            changed: IdMap::default(),
            in_hand: None,
            index: None,
            lookups: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.unranked.is_none() && self.in_hand.is_none() && self.changed.is_empty()
    }

    /// Returns true, once, each time that writes have caused as much work as a whole pass before the ranking was done.
    pub fn take_rescan(&mut self, items: &Items) -> bool {
        let is_due = self.lookups > items.segment_item_count() + MOST_LOOKUPS;
        if is_due || self.is_done() {
            self.lookups = 0;
        }
        is_due
    }

    /// Returns the key that a segment item has on its segment's list. The id may be free, or of another name.
    pub fn key(&self, id: Id, source: &mut Source<'_>, items: &Items) -> Key {
        let Some((item, segment)) = self.own(id, source, items) else { return UNLISTED };
        source.set_segment(segment);
        source.key(item, items)
    }

    /// Returns the item and the segment of a segment item of this name.
    fn own(&self, id: Id, source: &Source<'_>, items: &Items) -> Option<(Id, Id)> {
        let found = items.segment_item(id)?;
        source.parts.segments.of_name(self.name).get(found.segment).map(|()| (found.item, found.segment))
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
        let source = &mut Source::new(source.parts, source.list);
        for id in log.since(*position) {
            if !budget.take() {
                return false;
            } else if id < FIRST_SEGMENT_ITEM {
                self.changed.insert_new(id, ());
            } else {
                let own = self.own(id, source, items);
                self.index.iter_mut().for_each(|index| index.pairs.extend(own));
                budget.spend(source.units_per_item());
                place(id, self.key(id, source, items), items, budget);
            }
            *position += 1;
        }
        self.rank_all(source, items, budget, &mut place)
            && self.keep_index(source, items, budget)
            && self.rank_changed(source, items, budget, &mut place)
    }

    /// Goes on with the first pass, and returns true when it is over.
    fn rank_all(
        &mut self,
        source: &mut Source<'_>,
        items: &mut Items,
        budget: &mut Budget,
        place: &mut impl FnMut(Id, Key, &mut Items, &mut Budget),
    ) -> bool {
        while let Some(cursor) = &mut self.unranked
            && budget.take()
        {
            match next_links(cursor, self.name, source) {
                None => self.unranked = None,
                Some([]) => {}
                Some(links) => {
                    let (ids, mut keys) = (scan::take_step(links, &mut cursor.item, source, budget), [UNLISTED; GROUP]);
                    source.set_segment(cursor.segment);
                    source.keys(ids, UNLISTED, items, |id, key| keys[id as usize % GROUP] = key);
                    let keyed = links.iter().map(|link| (link.value, keys[link.key as usize % GROUP]));
                    keyed.filter(|(_, key)| *key != UNLISTED).for_each(|(id, key)| place(id, key, items, budget));
                }
            }
        }
        self.unranked.is_none()
    }

    /// Builds the index if it is needed, and returns true unless it is incomplete.
    fn keep_index(&mut self, source: &Source<'_>, items: &Items, budget: &mut Budget) -> bool {
        if self.index.is_none() && self.changed.len() * source.parts.segments.of_name(self.name).len() <= MOST_LOOKUPS {
            return true;
        }
        let index = self.index.get_or_insert_with(|| Index { unindexed: Some(Cursor::default()), ..Index::default() });
        while let Some(cursor) = &mut index.unindexed
            && budget.take()
        {
            let Some(links) = next_links(cursor, self.name, source) else {
                index.unindexed = None;
                break;
            };
            index.pairs.extend(links.iter().map(|link| (link.key, cursor.segment)));
            links.last().inspect(|last| cursor.item = last.key + 1);
            budget.spend(links.len());
        }
        // Segments come and go, so the index sheds the pairs that are gone once they are the majority.
        while index.pairs.len() > 2 * items.segment_item_count() + MOST_LOOKUPS && budget.take() {
            index.shed_one(source);
        }
        index.unindexed.is_none()
    }

    /// Goes on with the changed items, and returns true when none is left.
    fn rank_changed(
        &mut self,
        source: &mut Source<'_>,
        items: &mut Items,
        budget: &mut Budget,
        place: &mut impl FnMut(Id, Key, &mut Items, &mut Budget),
    ) -> bool {
        let segments = source.parts.segments;
        while !self.is_done() && budget.take() {
            let Some(Cursor { segment, item }) = self.in_hand.take().or_else(|| self.take_changed()) else { break };
            let next = match &self.index {
                Some(index) => index.pairs.range((item, segment)..=(item, Id::MAX)).next().map(|(_, segment)| *segment),
                None => segments.of_name(self.name).next_id(segment),
            };
            let Some(segment) = next else { continue };
            (self.in_hand, self.lookups) = (Some(Cursor { segment: segment + 1, item }), self.lookups + 1);
            if let Some(id) = segments.items_of(segment).get(item) {
                budget.spend(source.units_per_item());
                place(id, self.key(id, source, items), items, budget);
            }
        }
        self.is_done()
    }

    fn take_changed(&mut self) -> Option<Cursor> {
        let item = self.changed.next_id(0)?;
        self.changed.remove(item).map(|()| Cursor { segment: 0, item })
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.changed.bytes()
            + self.index.as_ref().map_or(0, |index| index.pairs.len() * BYTES_PER_INDEXED)
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.changed);
        self.index.into_iter().for_each(|index| garbage.push(index.pairs));
    }
}

impl Index {
    /// Looks at the next pair in turn, and drops it if the segment no longer has the item.
    fn shed_one(&mut self, source: &Source<'_>) {
        let Some(&(item, segment)) = self.pairs.range(self.unchecked..).next().or(self.pairs.first()) else { return };
        self.unchecked = (item, segment + 1);
        if source.parts.segments.items_of(segment).get(item).is_none() {
            self.pairs.remove(&(item, segment));
        }
    }
}
