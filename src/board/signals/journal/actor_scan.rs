//! A scan of the journal for the actors whose events add up to the most.
//!
//! An actor can be in several buckets. The scan adds an actor up when it meets them in the last of those, so it needs
//! no table of all actors, and keeps only the best so far. The journal may change between two slices.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Journal;
use super::bucket::{Entries, JournalEntry, TimeBucket};
use crate::board::items::Items;
use crate::board::signals::actor::ActorKey;
use crate::collections::{Budget, Id};

const ENTRIES_PER_UNIT: usize = 8;
/// An actor with very many entries is added up this many at a time.
const ENTRIES_AT_ONCE: usize = 256;

/// This says which entries are added up, and how many actors are wanted.
pub struct Selection {
    pub ids: RangeInclusive<Id>,
    pub since: i64,
    pub now: i64,
    pub depth: usize,
}

/// A bucket's end, and its position among the buckets with that end. Neither changes while the bucket lasts.
type BucketName = (i64, usize);

/// An actor who is being added up.
struct Candidate {
    key: Box<[u8]>,
    bucket: BucketName,
    /// In a tree, the sum goes on after this entry.
    after: Option<JournalEntry>,
    sum: i128,
    latest: Option<i64>,
}

#[derive(Default)]
pub struct ActorScan {
    bucket: BucketName,
    cursor: usize,
    candidates: Vec<Candidate>,
    is_done: bool,
    /// The best actors so far, in order, and the sum and the latest time of each.
    best: BTreeSet<(Reverse<i128>, Box<[u8]>)>,
    by_actor: BTreeMap<Box<[u8]>, (i128, i64)>,
}

impl Journal {
    fn buckets_from(&self, first: BucketName) -> impl Iterator<Item = (BucketName, &TimeBucket)> {
        let runs = self.buckets.chunk_by(|a, b| a.end() == b.end());
        let named = runs.flat_map(|run| run.iter().enumerate().map(|(at, bucket)| ((bucket.end(), at), bucket)));
        named.skip_while(move |(name, _)| *name < first)
    }
}

fn after((end, at): BucketName) -> BucketName {
    (end, at + 1)
}

impl Selection {
    /// Returns true if the entries may include one that is selected.
    fn may_be_in(&self, entries: Entries<'_>) -> bool {
        entries.in_tree(self.ids.clone(), None).next().is_some()
            || entries.listed().any(|entry| self.ids.contains(&entry.id) && entry.at >= self.since)
    }
}

impl ActorScan {
    /// Goes on with the scan, and returns true once it is over.
    pub fn advance(&mut self, journal: &Journal, selection: &Selection, items: &Items, budget: &mut Budget) -> bool {
        while !self.is_done && budget.take() {
            match self.candidates.last_mut() {
                None => self.find_candidates(journal, selection, budget),
                Some(candidate) => {
                    if !candidate.add_some(journal, selection, items, budget)
                        && let Some(done) = self.candidates.pop()
                    {
                        self.offer(done, selection.depth);
                    }
                }
            }
        }
        self.is_done
    }

    fn find_candidates(&mut self, journal: &Journal, selection: &Selection, budget: &mut Budget) {
        let Some((name, bucket)) = journal.buckets_from(self.bucket).next() else { return self.is_done = true };
        let (actors, next) = bucket.scan(if name == self.bucket { self.cursor } else { 0 });
        for (key, entries) in actors {
            budget.spend(1 + entries.listed_bytes() / (4 * ENTRIES_PER_UNIT));
            let mut later = journal.buckets_from(after(name)).filter_map(|(_, bucket)| {
                budget.spend(1);
                bucket.entries_of(key)
            });
            if selection.may_be_in(entries) && !later.any(|entries| selection.may_be_in(entries)) {
                self.candidates.push(Candidate { key: key.into(), bucket: (0, 0), after: None, sum: 0, latest: None });
            }
        }
        (self.bucket, self.cursor) = (if next == 0 { after(name) } else { name }, next);
    }

    fn offer(&mut self, Candidate { key, sum, latest, .. }: Candidate, depth: usize) {
        let Some(latest) = latest else { return };
        let actor: Box<[u8]> = ActorKey::id_of(&key)[..].into();
        // A scan of a table that shrinks can meet an actor twice.
        if let Some((old, _)) = self.by_actor.remove(&actor) {
            self.best.remove(&(Reverse(old), actor.clone()));
        }
        let place = (Reverse(sum), actor);
        if self.best.len() < depth || self.best.last().is_some_and(|last| place < *last) {
            self.by_actor.insert(place.1.clone(), (sum, latest));
            self.best.insert(place);
        }
        if self.best.len() > depth
            && let Some((_, dropped)) = self.best.pop_last()
        {
            self.by_actor.remove(&dropped);
        }
    }

    /// Returns each of the best actors, with their sum and the time of their latest event.
    pub fn found(&self) -> impl Iterator<Item = (&[u8], i128, i64)> {
        self.best.iter().map(|(Reverse(sum), actor)| (&**actor, *sum, self.by_actor[actor].1))
    }
}

impl Candidate {
    /// Adds some of the actor's entries in one bucket, and returns false if no bucket was left.
    fn add_some(&mut self, journal: &Journal, selection: &Selection, items: &Items, budget: &mut Budget) -> bool {
        let Some((name, bucket)) = journal.buckets_from(self.bucket).next() else { return false };
        let gone = bucket.floor.max(journal.horizon(selection.now));
        let from = std::mem::take(&mut self.after).and_then(|entry| (name == self.bucket).then_some(entry));
        self.bucket = after(name);
        let Some(entries) = bucket.entries_of(&self.key) else { return true };
        let mut add = |entry: JournalEntry, times: u32| {
            if entry.at > gone
                && entry.at >= selection.since
                && selection.ids.contains(&entry.id)
                && !items.is_deleted(entry.id)
            {
                self.sum += i128::from(entry.delta) * i128::from(times);
                self.latest = self.latest.max(Some(entry.at));
            }
        };
        let mut count = entries.listed().inspect(|entry| add(*entry, 1)).count();
        for (entry, times) in entries.in_tree(selection.ids.clone(), from) {
            add(entry, times);
            count += 1;
            if count == ENTRIES_AT_ONCE {
                (self.bucket, self.after) = (name, Some(entry));
                break;
            }
        }
        budget.spend(count / ENTRIES_PER_UNIT);
        true
    }
}
