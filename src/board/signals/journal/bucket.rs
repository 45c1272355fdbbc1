//! The entries of one stretch of time, by actor. A bucket expires whole.
//!
//! An actor's entries are a packed list, until they are so many that they get a tree.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::iter;
use std::ops::Bound::{Excluded, Included};
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::board::items::{Garbage, Holder, Items};
use crate::board::rows::{number_of_set, set_of_number};
use crate::collections::varint::{self, unzigzag, zigzag};
use crate::collections::{Budget, Defrag, Footprint, Id, RecordTable};

const LONGEST_LIST_BYTES: usize = 2_048;
/// This value stands in for a list that has become a tree. No entry is so short.
const IN_A_TREE: &[u8] = &[0];
const HAS_DELTA: u64 = 1;
/// The entry has an unusual era or segments. One flag stands for both, so that other entries stay short.
const HAS_MORE: u64 = 2;
const SWEPT_TOGETHER: usize = 16;

/// What one event added. Each holds its item and its set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JournalEntry {
    pub id: Id,
    pub at: i64,
    pub delta: i64,
    /// The era tells which wipes came after the event.
    pub era: u32,
    /// The event went to the segments of this set.
    pub segments: Option<Id>,
}

/// An item's latest gain, if it has any, is the last of its entries.
impl Ord for JournalEntry {
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |entry: &Self| (entry.id, entry.delta > 0, entry.at, entry.delta, entry.era, entry.segments);
        place(self).cmp(&place(other))
    }
}

impl PartialOrd for JournalEntry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl JournalEntry {
    const FIRST: Self = Self { id: 0, at: i64::MIN, delta: i64::MIN, era: 0, segments: None };

    pub fn held_ids(self) -> impl Iterator<Item = Id> {
        iter::once(self.id).chain(self.segments)
    }

    pub fn hold(self, items: &mut Items) {
        self.held_ids().for_each(|id| items.hold(id));
    }

    pub fn release(self, items: &mut Items) {
        self.held_ids().for_each(|id| _ = items.release(id));
    }

    fn all_of(ids: RangeInclusive<Id>) -> RangeInclusive<Self> {
        let first = Self { id: *ids.start(), ..Self::FIRST };
        first..=Self { id: *ids.end(), at: i64::MAX, delta: i64::MAX, era: u32::MAX, segments: Some(Id::MAX) }
    }
}

/// A tree has each entry with the number of times that it came.
type Tree = BTreeMap<JournalEntry, u32>;

/// What a list leaves out.
#[derive(Clone, Copy)]
struct Packing {
    end: i64,
    usual_era: u32,
}

impl Packing {
    fn pack(self, JournalEntry { id, at, delta, era, segments }: JournalEntry, mut push: impl FnMut(u8)) {
        let has_more = era != self.usual_era || segments.is_some();
        let flags = if delta == 1 { 0 } else { HAS_DELTA } | if has_more { HAS_MORE } else { 0 };
        varint::write(u64::from(id) << 2 | flags, &mut push);
        varint::write((self.end - at) as u64, &mut push);
        if flags & HAS_DELTA != 0 {
            varint::write(zigzag(delta), &mut push);
        }
        if has_more {
            varint::write(era.into(), &mut push);
            varint::write(number_of_set(segments) as u64, &mut push);
        }
    }

    fn unpack(self, list: &[u8]) -> impl Iterator<Item = JournalEntry> {
        let mut at = 0;
        iter::from_fn(move || {
            let head = (at < list.len()).then(|| varint::read(list, &mut at))?;
            let mut next = || varint::read(list, &mut at);
            Some(JournalEntry {
                id: (head >> 2) as Id,
                at: self.end - next() as i64,
                delta: if head & HAS_DELTA == 0 { 1 } else { unzigzag(next()) },
                era: if head & HAS_MORE == 0 { self.usual_era } else { next() as u32 },
                segments: if head & HAS_MORE == 0 { None } else { set_of_number(next() as i64) },
            })
        })
    }

    /// Moves the entries that `keep` accepts to the front of the list, and returns their length.
    fn retain(self, list: &mut [u8], keep: impl FnMut(&JournalEntry) -> bool) -> usize {
        let (kept, mut len): (SmallVec<[_; 32]>, _) = (self.unpack(list).filter(keep).collect(), 0);
        for entry in kept {
            self.pack(entry, |byte| {
                list[len] = byte;
                len += 1;
            });
        }
        len
    }
}

/// One actor's, in one bucket.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    packing: Packing,
    list: &'a [u8],
    tree: Option<&'a Tree>,
}

impl<'a> Entries<'a> {
    /// Returns an upper bound on the number of their items.
    pub fn max_items(self) -> usize {
        // An entry has two numbers at least.
        self.tree.map_or_else(|| self.list.iter().filter(|byte| **byte < 0x80).count() / 2, Tree::len)
    }

    pub fn iter(self) -> impl Iterator<Item = JournalEntry> + use<'a> {
        let in_tree =
            self.tree.into_iter().flatten().flat_map(|(entry, times)| iter::repeat_n(*entry, *times as usize));
        self.packing.unpack(self.list).chain(in_tree)
    }

    /// Returns the entries of a list. A tree has none of those.
    pub fn listed(self) -> impl Iterator<Item = JournalEntry> {
        self.packing.unpack(self.list)
    }

    pub fn listed_bytes(self) -> usize {
        self.list.len()
    }

    /// Returns a tree's entries of those items that follow `after`, each with the number of times that it came.
    pub fn in_tree(
        self,
        ids: RangeInclusive<Id>,
        after: Option<JournalEntry>,
    ) -> impl Iterator<Item = (JournalEntry, u32)> {
        let (first, last) = JournalEntry::all_of(ids).into_inner();
        let start = after.filter(|after| (first..last).contains(after)).map_or(Included(first), Excluded);
        self.tree
            .into_iter()
            .flat_map(move |tree| tree.range((start, Included(last))))
            .map(|(entry, times)| (*entry, *times))
    }

    /// Returns the entries of a list that added something.
    pub fn listed_gains(self) -> impl Iterator<Item = JournalEntry> {
        self.listed().filter(|entry| entry.delta > 0)
    }

    /// Returns, from a tree, the latest entry that added something to each of those items.
    pub fn latest_gains(self, ids: RangeInclusive<Id>) -> impl Iterator<Item = JournalEntry> {
        let (first, mut last_id) = (*ids.start(), None);
        let backwards =
            move |ids| self.tree.map(|tree| tree.range(JournalEntry::all_of(ids)).rev()).into_iter().flatten();
        let mut left = backwards(ids);
        let last_of_each = iter::from_fn(move || {
            let mut entry = *left.next()?.0;
            // It may have any number more.
            if last_id == Some(entry.id) {
                left = backwards(first..=(entry.id > first).then(|| entry.id - 1)?);
                entry = *left.next()?.0;
            }
            last_id = Some(entry.id);
            Some(entry)
        });
        last_of_each.filter(|entry| entry.delta > 0)
    }
}

pub struct TimeBucket {
    packing: Packing,
    /// Entries up to this time are gone, though the journal may since have been made longer.
    pub floor: i64,
    lists: RecordTable,
    trees: BTreeMap<Box<[u8]>, Tree>,
    len: usize,
    /// A sweep of the trees goes on from this actor and entry.
    unswept: Option<(Box<[u8]>, JournalEntry)>,
}

/// Defragmentation does not move the trees.
impl Footprint for TimeBucket {
    fn estimate(&self, samples: usize) -> usize {
        let sampled: usize = self.trees.values().take(samples).map(|tree| tree.estimate(1)).sum();
        self.lists.estimate(samples) + sampled * self.trees.len() / self.trees.len().clamp(1, samples)
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        self.lists.defrag(pass)
    }
}

impl TimeBucket {
    pub fn new(end: i64, usual_era: u32) -> Self {
        let (lists, trees) = Default::default();
        Self { packing: Packing { end, usual_era }, floor: i64::MIN, lists, trees, len: 0, unswept: None }
    }

    /// Returns a time that is later than all of the bucket's entries.
    pub fn end(&self) -> i64 {
        self.packing.end
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn actors(&self) -> &RecordTable {
        &self.lists
    }

    pub fn add(&mut self, actor: &[u8], entry: JournalEntry) {
        let Self { packing, lists, trees, len, .. } = self;
        *len += 1;
        lists.edit(actor, |value| {
            let list = value.bytes();
            if list != IN_A_TREE && list.len() < LONGEST_LIST_BYTES {
                let mut packed = SmallVec::<[u8; 32]>::new();
                packing.pack(entry, |byte| packed.push(byte));
                return value.replace(list.len()..list.len(), &packed);
            }
            let put = |tree: &mut Tree, entry| *tree.entry(entry).or_default() += 1;
            if let Some(tree) = trees.get_mut(actor) {
                return put(tree, entry);
            }
            let tree = trees.entry(actor.into()).or_default();
            packing.unpack(list).chain([entry]).for_each(|entry| put(tree, entry));
            value.replace(0..list.len(), IN_A_TREE);
        });
    }

    fn entries_in<'a>(&'a self, actor: &[u8], list: &'a [u8]) -> Entries<'a> {
        let (list, tree) = if list == IN_A_TREE { (&[][..], self.trees.get(actor)) } else { (list, None) };
        Entries { packing: self.packing, list, tree }
    }

    pub fn entries_of(&self, actor: &[u8]) -> Option<Entries<'_>> {
        self.lists.get(actor).map(|list| self.entries_in(actor, list))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Entries<'_>)> {
        self.lists.iter().map(|(actor, list)| (actor, self.entries_in(actor, list)))
    }

    /// Returns a few actors with their entries, and the next cursor, as `RecordTable::scan` does.
    pub fn scan(&self, cursor: usize) -> (impl Iterator<Item = (&[u8], Entries<'_>)>, usize) {
        let (records, next) = self.lists.scan(cursor);
        (records.map(|(actor, list)| (actor, self.entries_in(actor, list))), next)
    }

    /// Moves the actor's entries to `taken`: all, or those of some items, in ascending order.
    pub fn take(&mut self, actor: &[u8], ids: Option<&[Id]>, taken: &mut Vec<JournalEntry>) {
        let Some(entries) = self.entries_of(actor) else { return };
        let (before, mut list) = (taken.len(), entries.list.to_vec());
        match (ids, entries.tree) {
            (None, _) => {
                taken.extend(entries.iter());
                list.clear();
            }
            (Some(ids), None) => {
                let len = self.packing.retain(&mut list, |entry| {
                    let is_taken = ids.binary_search(&entry.id).is_ok();
                    taken.extend(is_taken.then_some(*entry));
                    !is_taken
                });
                list.truncate(len);
            }
            (Some(ids), Some(tree)) => {
                let found = ids.iter().flat_map(|id| tree.range(JournalEntry::all_of(*id..=*id)));
                taken.extend(found.flat_map(|(entry, times)| iter::repeat_n(*entry, *times as usize)));
                let tree = self.trees.get_mut(actor).expect("it was just read");
                taken[before..].iter().for_each(|entry| _ = tree.remove(entry));
                if !tree.is_empty() {
                    list.extend(IN_A_TREE);
                }
            }
        }
        self.len -= taken.len() - before;
        if list.is_empty() {
            self.lists.remove(actor);
            self.trees.remove(actor);
        } else {
            self.lists.set(actor, &list);
        }
    }

    pub fn start_sweep(&mut self) {
        self.lists.start_sweep();
        self.unswept = Some((Box::default(), JournalEntry::FIRST));
    }

    /// Goes on with the sweep, letting go of the entries of the items for which `is_gone` holds. Returns whether it is
    /// over.
    pub fn sweep(&mut self, items: &mut Items, budget: &mut Budget, is_gone: impl Fn(Id, &Items) -> bool) -> bool {
        let mut keep = |entry: &JournalEntry, times: u32| {
            let is_kept = !is_gone(entry.id, items);
            if !is_kept {
                (0..times).for_each(|_| entry.release(items));
                self.len -= times as usize;
            }
            is_kept
        };
        while let Some((actor, from)) = self.unswept.take_if(|_| budget.take()) {
            let Some((found, tree)) = self.trees.range_mut(actor.clone()..).next() else { break };
            let from = if *found == actor { from } else { JournalEntry::FIRST };
            let some: SmallVec<[_; SWEPT_TOGETHER + 1]> =
                tree.range(from..).take(SWEPT_TOGETHER + 1).map(|(entry, times)| (*entry, *times)).collect();
            for (entry, times) in some.iter().take(SWEPT_TOGETHER) {
                budget.spend(1 + *times as usize / 32);
                if !keep(entry, *times) {
                    tree.remove(entry);
                }
            }
            self.unswept = Some(match some.get(SWEPT_TOGETHER) {
                Some((next, _)) => (found.clone(), *next),
                None => ([found, &[0][..]].concat().into(), JournalEntry::FIRST),
            });
            if let Some(actor) = tree.is_empty().then(|| found.clone()) {
                self.lists.remove(&actor);
                self.trees.remove(&actor);
            }
        }
        self.unswept.is_none()
            && self.lists.sweep(budget, |_, list| {
                let len =
                    if list == IN_A_TREE { list.len() } else { self.packing.retain(list, |entry| keep(entry, 1)) };
                (len > 0).then_some(len)
            })
    }
}

impl Holder for TimeBucket {
    fn list_held(&self, held: &mut Vec<Id>) {
        let entries = || self.iter().flat_map(|(_, entries)| entries.iter());
        held.extend(entries().flat_map(JournalEntry::held_ids));
        assert_eq!(entries().count(), self.len, "entries were miscounted");
    }
}

impl Garbage for TimeBucket {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while self.sweep(items, budget, |_, _| true) && self.len > 0 {
            self.start_sweep();
        }
        self.len == 0
    }
}
