//! The best items of a list, in order: a *head* of so many, or the *whole* list.
//!
//! A ranking is correct as of its position in the change log.
//! Every listed item that it lacks, and that the log doesn't name after that, ranks below its last entry.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::by_segment::BySegment;
use super::cap;
use super::change_log::{ChangeLog, Position};
use super::order::{Order, WHOLE};
use super::partition::Partition;
use super::rollup::Rollup;
use crate::board::items::{FIRST_SEGMENT_ITEM, Holder, Items, LazyFree};
use crate::board::lists::request::{Entry, Key, Need, Place, Slice, Start, UNLISTED};
use crate::board::lists::score::{FETCHED_TOGETHER, Scan, ScanStep, Source};
use crate::collections::{Budget, GROUP, Id, Ids, RankTree, RankTreeBuilder, Sorter, footprint};

const COLLECTED_PER_UNIT: usize = 8;
const COSTLY_ITEM_UNITS: usize = 4;
/// Under a cap, one segment item can move three in the groups, and its segment must then be ranked again.
const UNITS_PER_SEGMENT_ITEM: usize = 24;
/// A whole list takes this many bytes for each item while it is sorted.
const BYTES_PER_SORTED_ITEM: usize = 64;

enum Build {
    /// Each item that the scan finds is placed in the same way as a changed item.
    Place(Scan),
    /// A whole list with no groups is quicker to collect, sort and load.
    Collect(Scan, Vec<Entry>),
    Sort(Sorter<Entry>, RankTreeBuilder<Entry>),
}

/// Items go through the cap, if there is one, and then into the roll-up or else the order.
pub struct Ranking {
    cap: Option<Box<Partition<()>>>,
    rollup: Option<Box<Rollup>>,
    order: Order,
    position: Position,
    build: Option<Box<Build>>,
    /// If the groups are segments, this does the work of `build`.
    by_segment: Option<Box<BySegment>>,
}

footprint!(Ranking: cap, rollup, order, by_segment);

impl Ranking {
    /// Returns the most bytes that a whole list with no groups can take while it is built.
    pub fn most_bytes(source: &Source<'_>, items: &Items) -> usize {
        source.max_len(items) * BYTES_PER_SORTED_ITEM
    }

    /// A list with groups must be `WHOLE`. `shortfalls` is how often the list has run short.
    pub fn new(
        depth: usize,
        shortfalls: u32,
        source: &Source<'_>,
        log: &ChangeLog,
        items: &Items,
        slice: &Slice,
    ) -> Self {
        // Sorting reserves memory for every item that might pass the filter. Placing takes it only for those that do.
        let build = if depth == WHOLE
            && !source.refinement.has_groups()
            && source.items_per_step() == GROUP
            && slice.has_room_for(Self::most_bytes(source, items))
        {
            // The vector has room for items that arrive during the scan, since growing would copy all of it at
            // once.
            let len = source.max_len(items);
            Build::Collect(Scan::new(source, items), Vec::with_capacity(len + len / 8))
        } else {
            Build::Place(Scan::new(source, items))
        };
        let by_segment = source.list.grouped_segment_name().map(|name| Box::new(BySegment::new(name)));
        let first_id = if by_segment.is_some() { FIRST_SEGMENT_ITEM } else { 0 };
        Self {
            cap: source.refinement.cap.map(|cap| Box::new(Partition::new(cap, first_id, true, shortfalls))),
            rollup: source.refinement.rollup.map(|rollup| Box::new(Rollup::new(rollup, first_id, shortfalls))),
            order: Order::new(depth),
            position: log.end(),
            build: by_segment.is_none().then(|| Box::new(build)),
            by_segment,
        }
    }

    pub fn tree(&self) -> &RankTree<Entry> {
        &self.order.head.tree
    }

    pub fn rollup(&self) -> Option<&Rollup> {
        self.rollup.as_deref()
    }

    pub fn key_of(&self, id: Id) -> Key {
        self.order.key_of(id)
    }

    /// Returns true if one of the groups has run short, which makes the ranking useless.
    pub fn is_short(&self) -> bool {
        self.cap.as_ref().is_some_and(|groups| groups.is_short)
            || self.rollup().is_some_and(|rollup| rollup.groups.is_short)
    }

    pub fn depth(&self) -> usize {
        self.order.depth
    }

    pub fn is_cut(&self) -> bool {
        self.order.head.is_cut
    }

    pub fn is_built(&self) -> bool {
        self.build.is_none() && self.by_segment.as_ref().is_none_or(|by_segment| by_segment.is_done())
    }

    /// Returns the extra units of work that one write can cause, compared with a plain list.
    pub fn units_per_write(&self, source: &Source<'_>) -> usize {
        if self.by_segment.is_none() {
            return source.units_per_item();
        }
        UNITS_PER_SEGMENT_ITEM + source.parts.definition.segments.len() * (1 + source.units_per_item())
    }

    /// Returns true, once, each time that writes have cost groups by segment as much as a new scan would.
    pub fn take_rescan(&mut self, items: &Items) -> bool {
        self.by_segment.as_mut().is_some_and(|by_segment| by_segment.take_rescan(items))
    }

    pub fn is_up_to_date(&self, log: &ChangeLog) -> bool {
        self.is_built() && self.position == log.end() && !self.is_short()
    }

    /// Returns true if the ranking is deep enough for the read.
    #[inline(always)]
    pub fn meets(&self, need: Need<'_>, items: &Items) -> bool {
        let reaches = |start, count| position_of(start, self.tree(), items).saturating_add(count) <= self.tree().len();
        !self.is_cut() || matches!(need, Need::Page { start, count } if reaches(start, count))
    }

    /// Counts the changes that are not applied yet.
    /// Returns `None` if the ranking has run short or the log has lost some.
    pub fn backlog(&self, log: &ChangeLog) -> Option<usize> {
        (log.has(self.position) && !self.is_short()).then(|| (log.end() - self.position) as usize)
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let building = match self.build.as_deref() {
            Some(Build::Place(scan)) => scan.bytes(),
            Some(Build::Collect(scan, entries)) => scan.bytes() + entries.capacity() * size_of::<Entry>(),
            Some(Build::Sort(sorter, _)) => sorter.capacity() * size_of::<Entry>(),
            None => self.by_segment.as_deref().map_or(0, BySegment::bytes),
        };
        let groups = self.cap.as_deref().map_or(0, Partition::bytes) + self.rollup().map_or(0, Rollup::bytes);
        size_of::<Self>() + self.order.bytes() + groups + building
    }

    /// Goes on building and catching up. Returns true when the ranking is up to date, or has run short.
    pub fn advance(&mut self, source: &Source<'_>, log: &ChangeLog, items: &mut Items, budget: &mut Budget) -> bool {
        let has_placed_all = if let Some(mut by_segment) = self.by_segment.take() {
            let mut position = self.position;
            let place = |id, key, items: &mut Items, budget: &mut Budget| self.place(id, key, source, items, budget);
            let is_done = by_segment.advance((log, &mut position), source, items, budget, place);
            (self.position, self.by_segment) = (position, Some(by_segment));
            is_done
        } else {
            // A ranking that can apply changes during its scan does so first, before the log drops them.
            let is_sorting = matches!(self.build.as_deref(), Some(Build::Collect(..) | Build::Sort(..)));
            (is_sorting || self.catch_up(source, log, items, budget))
                && self.go_on_building(source, items, budget)
                && self.catch_up(source, log, items, budget)
        };
        has_placed_all && self.rollup.as_mut().is_none_or(|rollup| rollup.finish(source, items, budget))
    }

    fn catch_up(&mut self, source: &Source<'_>, log: &ChangeLog, items: &mut Items, budget: &mut Budget) -> bool {
        // A popular item is in the log many times. Where items are costly, it pays to remember which are done.
        let (units, mut done) = (source.units_per_item(), HashSet::new());
        for (at, id) in log.since(self.position).enumerate() {
            if !budget.take() {
                return false;
            }
            if at % FETCHED_TOGETHER == 0 {
                source.scorer.values.prefetch(log.since(self.position), items);
            }
            if units < COSTLY_ITEM_UNITS || done.insert(id) {
                budget.spend(units);
                self.place(id, source.key(id, items), source, items, budget);
            }
            self.position += 1;
        }
        true
    }

    fn go_on_building(&mut self, source: &Source<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        while let Some(mut build) = self.build.take() {
            let next = match &mut *build {
                Build::Place(scan) => self.scan(scan, source, items, budget).then_some(None),
                Build::Collect(scan, entries) => self.collect(scan, entries, source, items, budget).then(|| {
                    Some(Box::new(Build::Sort(Sorter::new(std::mem::take(entries)), RankTreeBuilder::default())))
                }),
                Build::Sort(sorter, builder) => {
                    let sorted = sorter.sort(budget, |a, b| a.compare(b, items));
                    sorted
                        .and_then(|sorted| builder.build(sorted, budget))
                        .map(|tree| self.order.head.tree = tree)
                        .map(|()| None)
                }
            };
            let Some(next) = next else {
                self.build = Some(build);
                return false;
            };
            self.build = next;
        }
        true
    }

    fn scan(&mut self, scan: &mut Scan, source: &Source<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        let mut found = SmallVec::<[(Id, Key); GROUP]>::new();
        loop {
            let ids = match scan.next(source, items, budget) {
                ScanStep::Group(ids) => ids,
                step => return matches!(step, ScanStep::Done),
            };
            source.keys(ids, self.order.head.least(), items, |id, key| found.push((id, key)));
            budget.spend(found.len() / COLLECTED_PER_UNIT);
            let uncapped_rollup = if self.cap.is_none() { self.rollup.as_mut() } else { None };
            if !uncapped_rollup.is_some_and(|rollup| rollup.add_new(&found, &source.scorer, budget)) {
                found.iter().for_each(|&(id, key)| self.place(id, key, source, items, budget));
            }
            found.clear();
        }
    }

    fn collect(
        &mut self,
        scan: &mut Scan,
        entries: &mut Vec<Entry>,
        source: &Source<'_>,
        items: &mut Items,
        budget: &mut Budget,
    ) -> bool {
        loop {
            let group = match scan.next(source, items, budget) {
                ScanStep::Group(ids) => ids,
                step => return matches!(step, ScanStep::Done),
            };
            let (start, mut listed) = (entries.len(), group.and(0));
            source.keys(group, UNLISTED, items, |id, key| {
                entries.push(Place::of(id, key, items).entry);
                listed.mask |= Ids::one(id).mask;
            });
            if listed.mask != 0 {
                self.order.reserve(listed, entries[start..].iter().map(|entry| entry.key).collect(), items);
                budget.spend(listed.count() / COLLECTED_PER_UNIT);
            }
        }
    }

    fn place(&mut self, id: Id, key: Key, source: &Source<'_>, items: &mut Items, budget: &mut Budget) {
        let mut keep = |id, key, items: &mut Items, budget: &mut Budget| match &mut self.rollup {
            Some(rollup) => rollup.place(id, key, &source.scorer, items, budget),
            None => self.order.place(id, key, items, budget),
        };
        let Some(groups) = &mut self.cap else { return keep(id, key, items, budget) };
        for (id, key) in cap::pass(groups, id, key, &source.parts, items, budget) {
            keep(id, key, items, budget);
        }
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        self.order.discard(garbage);
        self.by_segment.into_iter().for_each(|by_segment| by_segment.discard(garbage));
        self.cap.into_iter().for_each(|groups| groups.discard(garbage));
        self.rollup.into_iter().for_each(|rollup| rollup.discard(garbage));
    }

    /// Returns every id that the ranking may have, with the key that it should have.
    fn recount(&self, source: &Source<'_>, items: &Items) -> Vec<(Id, Key)> {
        let Some(by_segment) = &self.by_segment else {
            return items.iter_from(0).map(|(id, _)| (id, source.key(id, items))).collect();
        };
        let mut source = Source::new(source.parts, source.list);
        let all = std::iter::successors(items.next_segment_item(0), |(id, _)| items.next_segment_item(id + 1));
        all.map(|(id, _)| (id, by_segment.key(id, &mut source, items))).collect()
    }

    /// Panics unless the ranking agrees with a recount, item by item.
    pub fn audit(&self, source: &Source<'_>, log: &ChangeLog, items: &Items) {
        if !self.is_built() || self.backlog(log).is_none() {
            return;
        }
        let entries: Vec<Entry> = self.tree().runs(0..usize::MAX).flatten().copied().collect();
        assert!(entries.is_sorted_by_key(|entry| (!entry.key, items.name(entry.id))), "a ranking is out of order");
        let mut held = Vec::new();
        self.order.list_held(&mut held);
        assert!(entries.len() == held.len() && entries.len() <= self.depth(), "a ranking has the wrong length");
        assert!(
            entries.iter().all(|entry| self.key_of(entry.id) == { entry.key }),
            "a ranking has two keys for an item"
        );
        let pending: HashSet<Id> = log.since(self.position).collect();
        for (id, key) in self.recount(source, items) {
            if pending.contains(&id) || pending.contains(&items.item_of(id)) {
                continue;
            }
            let is_below = || entries.last().is_none_or(|last| Place::of(id, key, items).locate(last).is_lt());
            let is_right = match (&self.cap, self.rollup()) {
                (Some(cap), _) => {
                    cap.agrees_on(id, key, &source.scorer, items) && [key, UNLISTED].contains(&self.key_of(id))
                }
                (None, Some(rollup)) => rollup.groups.agrees_on(id, key, &source.scorer, items),
                (None, None) => self.key_of(id) == key || (self.key_of(id) == UNLISTED && self.is_cut() && is_below()),
            };
            let trail = source.refinement.trail.as_ref();
            let has_expired =
                trail.is_some_and(|trail| key.max(self.key_of(id)) < source.parts.lowest_on_trail(trail.signal));
            assert!(is_right || has_expired, "a ranking missed a change");
        }
    }
}

/// Returns the position in the tree at which a page begins, from 0.
#[inline(always)]
pub fn position_of(start: Start<'_>, tree: &RankTree<Entry>, items: &Items) -> usize {
    match start {
        Start::Offset(offset) => offset,
        Start::After { key, item } => {
            let place = Place::named(item, key, items);
            tree.count_while(|entry| place.reaches(entry))
        }
    }
}

impl Holder for Ranking {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.order.list_held(held);
        self.cap.iter().for_each(|groups| groups.list_held(held));
        self.rollup.iter().for_each(|rollup| rollup.groups.list_held(held));
    }
}
