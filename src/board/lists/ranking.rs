//! The best items of a list, in order: a *head* of so many, or the *whole* list.
//!
//! It is right as of its position in the change log. Every listed item that it lacks, and that the log
//! doesn't name after that, comes after its last.

use std::collections::HashSet;

use smallvec::SmallVec;

use super::change_log::{ChangeLog, Position};
use super::entry::{Entry, Key, Place, UNLISTED};
use super::scan::{Scan, Source, Step};
use crate::board::items::{Held, Holder, Items, LazyFree};
use crate::collections::{Budget, GROUP, Id, IdMap, Ids, RankTree, RankTreeBuilder, Sorter};

pub const WHOLE: usize = usize::MAX;
/// An entry, and its share of a tree's nodes and their slack.
const BYTES_PER_ENTRY: usize = 28;
const UNITS_PER_MOVE: usize = 2;
const COLLECTED_PER_UNIT: usize = 8;

enum Build {
    /// A head takes in each item that the scan finds, if it is good enough.
    Head(Scan),
    /// A whole list is quicker to collect, sort and load.
    Collect(Scan, Vec<Entry>),
    Sort(Sorter<Entry>, RankTreeBuilder<Entry>),
}

pub struct Ranking {
    tree: RankTree<Entry>,
    /// The key that each entry has in the tree. Each holds its item, so that its name can break ties.
    keys: IdMap<Key>,
    depth: usize,
    /// Whether the list may go on past the last entry.
    is_cut: bool,
    position: Position,
    build: Option<Box<Build>>,
}

impl Ranking {
    pub fn new(depth: usize, source: &Source<'_>, log: &ChangeLog, items: &Items) -> Self {
        let build = if depth == WHOLE {
            // With room for items that arrive meanwhile, since growing would copy it all at one go.
            let len = source.max_len(items);
            Build::Collect(Scan::new(items), Vec::with_capacity(len + len / 8))
        } else {
            Build::Head(Scan::new(items))
        };
        let (tree, keys) = Default::default();
        Self { tree, keys, depth, is_cut: false, position: log.end(), build: Some(Box::new(build)) }
    }

    pub fn tree(&self) -> &RankTree<Entry> {
        &self.tree
    }

    pub fn key_of(&self, id: Id) -> Key {
        self.keys.get(id).copied().unwrap_or(UNLISTED)
    }

    /// How many entries have a key of at least `least`.
    pub fn count_from(&self, least: Key) -> usize {
        if least == UNLISTED + 1 { self.tree.len() } else { self.tree.count_while(|entry| entry.key >= least) }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    pub fn is_built(&self) -> bool {
        self.build.is_none()
    }

    pub fn is_up_to_date(&self, log: &ChangeLog) -> bool {
        self.is_built() && self.position == log.end()
    }

    /// How many changes it has yet to take in. `None` if the log has lost some, which makes it useless.
    pub fn backlog(&self, log: &ChangeLog) -> Option<usize> {
        log.has(self.position).then(|| (log.end() - self.position) as usize)
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        let unsorted = match self.build.as_deref() {
            Some(Build::Collect(_, entries)) => entries.capacity(),
            Some(Build::Sort(sorter, _)) => sorter.capacity(),
            _ => 0,
        };
        size_of::<Self>() + self.keys.bytes() + self.keys.len() * BYTES_PER_ENTRY + unsorted * size_of::<Entry>()
    }

    /// Brings it nearer to date, and says whether it got there.
    pub fn advance(&mut self, source: &Source<'_>, log: &ChangeLog, items: &mut Items, budget: &mut Budget) -> bool {
        // A head can take changes in the middle of its scan, and so stays in the log's reach.
        (self.depth == WHOLE || self.catch_up(source, log, items, budget))
            && self.go_on_building(source, items, budget)
            && self.catch_up(source, log, items, budget)
    }

    fn catch_up(&mut self, source: &Source<'_>, log: &ChangeLog, items: &mut Items, budget: &mut Budget) -> bool {
        for id in log.since(self.position) {
            if !budget.take() {
                return false;
            }
            self.place(id, source.key(id, items), items, budget);
            self.position += 1;
        }
        true
    }

    fn go_on_building(&mut self, source: &Source<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        while let Some(mut build) = self.build.take() {
            let next = match &mut *build {
                Build::Head(scan) => self.scan_head(scan, source, items, budget).then_some(None),
                Build::Collect(scan, entries) => self.collect(scan, entries, source, items, budget).then(|| {
                    Some(Box::new(Build::Sort(Sorter::new(std::mem::take(entries)), RankTreeBuilder::default())))
                }),
                Build::Sort(sorter, builder) => {
                    let sorted = sorter.sort(budget, |a, b| a.compare(b, items));
                    sorted.and_then(|sorted| builder.build(sorted, budget)).map(|tree| self.tree = tree).map(|()| None)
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

    fn scan_head(&mut self, scan: &mut Scan, source: &Source<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        let mut found = SmallVec::<[(Id, Key); GROUP]>::new();
        loop {
            let ids = match scan.next(source, items, budget) {
                Step::Group(ids) => ids,
                step => return matches!(step, Step::Done),
            };
            let least = self.tree.last().filter(|_| self.is_cut).map_or(UNLISTED, |last| last.key);
            source.keys(ids, least, items, |id, key| found.push((id, key)));
            budget.spend(found.len() / COLLECTED_PER_UNIT);
            found.drain(..).for_each(|(id, key)| self.place(id, key, items, budget));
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
                Step::Group(ids) => ids,
                step => return matches!(step, Step::Done),
            };
            let (start, mut listed) = (entries.len(), group.and(0));
            source.keys(group, UNLISTED, items, |id, key| {
                entries.push(Place::of(id, key, items).entry);
                listed.mask |= Ids::one(id).mask;
            });
            if listed.mask != 0 {
                listed.iter().for_each(|id| items.hold(id));
                self.keys.set_group(listed, entries[start..].iter().map(|entry| entry.key).collect());
                budget.spend(listed.count() / COLLECTED_PER_UNIT);
            }
        }
    }

    /// Gives the item its place, or none.
    fn place(&mut self, id: Id, key: Key, items: &mut Items, budget: &mut Budget) {
        let old = self.key_of(id);
        if key == old {
            return;
        }
        let is_above = |last: Entry| key >= last.key && Place::of(id, key, items).locate(&last).is_ge();
        let new = if !self.is_cut || self.tree.last().is_some_and(is_above) { key } else { UNLISTED };
        if new == old {
            return;
        }
        budget.spend(UNITS_PER_MOVE);
        Place::of(id, new, items).shift(old, new, &mut self.tree);
        if new == UNLISTED {
            self.keys.remove(id);
            items.release(id);
            return;
        }
        *self.keys.get_or_insert_with(id, || {
            items.hold(id);
            new
        }) = new;
        if let Some(last) = self.tree.last().filter(|_| self.tree.len() > self.depth) {
            self.is_cut = true;
            self.place(last.id, UNLISTED, items, budget);
        }
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(Held(self.keys));
        garbage.push(self.tree);
    }

    /// Panics unless it agrees with a recount, item by item.
    pub fn audit(&self, source: &Source<'_>, log: &ChangeLog, items: &Items) {
        if !self.is_built() || !log.has(self.position) {
            return;
        }
        let entries: Vec<Entry> = self.tree.runs(0..self.tree.len()).flatten().copied().collect();
        assert!(entries.is_sorted_by_key(|entry| (!entry.key, items.name(entry.id))), "a ranking is out of order");
        assert!(entries.len() == self.keys.len() && entries.len() <= self.depth, "a ranking has the wrong length");
        assert!(
            entries.iter().all(|entry| self.key_of(entry.id) == { entry.key }),
            "a ranking has two keys for an item"
        );
        let pending: HashSet<Id> = log.since(self.position).collect();
        for (id, _) in items.iter_from(0).filter(|(id, _)| !pending.contains(id)) {
            let key = source.key(id, items);
            let is_below =
                || self.is_cut && entries.last().is_none_or(|last| Place::of(id, key, items).locate(last).is_lt());
            assert!(self.key_of(id) == key || (self.key_of(id) == UNLISTED && is_below()), "a ranking missed a change");
        }
    }
}

impl Holder for Ranking {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.keys.iter().map(|(id, _)| id));
    }
}
