//! What each actor's events of one signal have lately added.
//!
//! Entries are kept in buckets by time, and by actor within a bucket. A reader ignores the entries that are older than
//! the journal's length. A bucket is dropped whole once all of its entries are that old.

mod actor_scan;
mod bucket;

pub use actor_scan::{ActorScan, Selection};
pub use bucket::{Entries, JournalEntry};

use bucket::TimeBucket;

use super::actor::ActorKey;
use crate::board::clock::NEVER;
use crate::board::definition::LATEST_MS;
use crate::board::items::{Holder, Items, LazyFree};
use crate::board::rows::{Row, Section, Topic, ensure, number_of_set, set_of_number};
use crate::collections::{Budget, Id, RecordTable, footprint};

/// Each bucket repeats its actors, and outlasts its first entry by its width.
const BUCKETS: i64 = 8;
const LARGEST_DELTA: u64 = 1_000_000_000_000;

pub struct Journal {
    length_ms: i64,
    /// The buckets are in order of their ends.
    buckets: Vec<TimeBucket>,
    /// No entry is later, nor ever was.
    latest: i64,
}

footprint!(Journal: buckets);

impl Journal {
    pub fn new(length_ms: i64) -> Self {
        Self { length_ms, buckets: Vec::new(), latest: -1 }
    }

    /// Returns the latest time that it no longer keeps.
    pub fn horizon(&self, now: i64) -> i64 {
        now - self.length_ms
    }

    pub fn len(&self) -> usize {
        self.buckets.iter().map(TimeBucket::len).sum()
    }

    /// Returns where an event that happens now is likely to look for its actor.
    pub fn newest_actors(&self) -> Option<&RecordTable> {
        self.buckets.last().map(TimeBucket::actors)
    }

    pub fn actor_tables(&self) -> impl Iterator<Item = &RecordTable> {
        self.buckets.iter().map(TimeBucket::actors)
    }

    pub fn record(&mut self, actor: &[u8], entry: JournalEntry, now: i64, items: &mut Items) {
        if entry.at > self.horizon(now) {
            entry.hold(items);
            self.put(actor, entry);
        }
    }

    /// The entry must hold its item and its set.
    pub fn put(&mut self, actor: &[u8], entry: JournalEntry) {
        let width = self.length_ms / BUCKETS;
        let end = (entry.at / width + 1) * width;
        let after = self.buckets.partition_point(|bucket| bucket.end() <= end);
        let mut alike = (0..after).rev().take_while(|at| self.buckets[*at].end() == end);
        let at = alike.find(|at| self.buckets[*at].floor < entry.at).unwrap_or(after);
        if at == after {
            self.buckets.insert(at, TimeBucket::new(end, entry.era));
        }
        self.buckets[at].add(actor, entry);
        self.latest = self.latest.max(entry.at);
    }

    /// Returns the actor's entries in each bucket, with the latest time of those that are gone.
    pub fn parts_of<'a>(&'a self, actor: &[u8], now: i64) -> impl Iterator<Item = (Entries<'a>, i64)> {
        let horizon = self.horizon(now);
        self.buckets.iter().filter_map(move |bucket| Some((bucket.entries_of(actor)?, bucket.floor.max(horizon))))
    }

    /// Returns the actor's entries. Some may be of deleted items.
    pub fn entries_of(&self, actor: &[u8], now: i64) -> impl Iterator<Item = JournalEntry> {
        self.parts_of(actor, now).flat_map(|(entries, gone)| entries.iter().filter(move |entry| entry.at > gone))
    }

    /// Removes the actor's entries: all, or those of some items, in ascending order. Returns those that
    /// were still of use, which the caller must release.
    pub fn take(&mut self, actor: &[u8], ids: Option<&[Id]>, now: i64, items: &mut Items) -> Vec<JournalEntry> {
        let (horizon, mut live, mut taken) = (self.horizon(now), Vec::new(), Vec::new());
        for bucket in &mut self.buckets {
            bucket.take(actor, ids, &mut taken);
            for entry in taken.drain(..) {
                if entry.at > bucket.floor.max(horizon) && !items.is_deleted(entry.id) {
                    live.push(entry);
                } else {
                    entry.release(items);
                }
            }
        }
        live
    }

    /// Keeps what has gone from coming back, before the journal gets longer or time goes back.
    pub fn seal(&mut self, now: i64) {
        let horizon = self.horizon(now);
        self.buckets.iter_mut().for_each(|bucket| bucket.floor = bucket.floor.max(horizon));
    }

    pub fn set_length(&mut self, length_ms: i64, now: i64) {
        self.seal(now);
        self.length_ms = length_ms;
    }

    pub fn unlink_expired(&mut self, now: i64, lazy_free: &mut LazyFree) {
        let horizon = self.horizon(now);
        let expired = self.buckets.iter().take_while(|bucket| bucket.end() - 1 <= horizon).count();
        self.buckets.drain(..expired).for_each(|bucket| lazy_free.push(bucket));
    }

    pub fn next_sweep(&self) -> i64 {
        self.buckets.first().map_or(NEVER, |oldest| oldest.end() - 1 + self.length_ms)
    }

    pub fn start_sweep(&mut self) {
        self.buckets.iter_mut().for_each(TimeBucket::start_sweep);
    }

    /// Goes on dropping the entries of deleted items, and returns whether it is done.
    pub fn sweep(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        self.buckets.iter_mut().all(|bucket| bucket.sweep(items, budget, |id, items| items.is_deleted(id)))
    }

    pub fn discard(self, lazy_free: &mut LazyFree) {
        self.buckets.into_iter().for_each(|bucket| lazy_free.push(bucket));
    }

    pub fn save(&self, signal: usize, now: i64, emit: &mut impl FnMut(Row<'_>)) {
        let section = |topic| Section { signal, ..Section::of(topic) };
        emit(Row { section: section(Topic::Journal), key: &[], item: None, numbers: &[self.latest] });
        for bucket in &self.buckets {
            let gone = bucket.floor.max(self.horizon(now));
            for (key, entries) in bucket.iter() {
                for JournalEntry { id, at, delta, era, segments } in entries.iter().filter(|entry| entry.at > gone) {
                    let numbers = &[self.latest - at, delta, era.into()];
                    let section = Section { number: number_of_set(segments), ..section(Topic::JournalEntry) };
                    emit(Row { section, key, item: Some(id), numbers });
                }
            }
        }
    }

    /// Returns `None` if the row is not one that `save` could have made. The caller has checked the row's set.
    pub fn restore(&mut self, row: Row<'_>, now: i64, items: &mut Items) -> Option<()> {
        match (row.section.topic, row.item, row.numbers) {
            (Topic::Journal, None, &[latest @ -1..=LATEST_MS]) if self.latest < 0 => self.latest = latest,
            (Topic::JournalEntry, Some(id), &[age @ 0..=LATEST_MS, delta, era]) => {
                let segments = set_of_number(row.section.number);
                let entry = JournalEntry { id, at: self.latest - age, delta, era: era.try_into().ok()?, segments };
                ensure(entry.at > self.horizon(now).max(-1) && (1..=LARGEST_DELTA).contains(&delta.unsigned_abs()))?;
                ensure(ActorKey::is_valid(row.key))?;
                entry.hold(items);
                self.put(row.key, entry);
            }
            _ => return None,
        }
        Some(())
    }
}

impl Holder for Journal {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.buckets.iter().for_each(|bucket| bucket.list_held(held));
    }
}
