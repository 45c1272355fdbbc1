//! A table of (actor, item) pairs that expire. Each pair has a stamp, such as a time or the number of a step.
//!
//! The owner says which is the earliest stamp that is still live. A lookup ignores a pair with an earlier one.

use std::ops::RangeInclusive;

use super::Stamped;
use super::generations::Generations;
use crate::board::clock::{NEVER, SweepTimer};
use crate::board::items::{HeldPairs, Holder, Items, LazyFree};
use crate::collections::varint::{unzigzag, zigzag};
use crate::collections::{Budget, Id, PairCursor, RecordTable, footprint};

const GENERATION_SHIFT: u32 = 58;
/// After this generation, a clock repair copies what is valid to a new table. That is slow, but no real board gets so
/// far.
const LAST_GENERATION: u64 = u64::MAX >> GENERATION_SHIFT;

/// A pair is stored as its generation, then its stamp, then a number of `NUMBER_BITS` bits.
#[derive(Default)]
struct Coding<const NUMBER_BITS: u32> {
    /// Stamps are stored as their distance from this one, which takes fewer bytes.
    base: i64,
    generations: Generations,
}

impl<const NUMBER_BITS: u32> Coding<NUMBER_BITS> {
    fn encode(&self, Stamped { stamp, number }: Stamped) -> u64 {
        self.generations.current() << GENERATION_SHIFT | zigzag(stamp - self.base) << NUMBER_BITS | number
    }

    /// Returns `None` unless the pair is live.
    fn decode(&self, stored: u64, earliest: i64) -> Option<Stamped> {
        let stamp = self.base + unzigzag((stored % (1 << GENERATION_SHIFT)) >> NUMBER_BITS);
        let is_live = stamp >= earliest && self.generations.is_valid(stored >> GENERATION_SHIFT, stamp);
        is_live.then_some(Stamped { stamp, number: stored % (1 << NUMBER_BITS) })
    }
}

#[derive(Default)]
struct Table<const NUMBER_BITS: u32> {
    pairs: HeldPairs,
    coding: Coding<NUMBER_BITS>,
    sweep_timer: SweepTimer,
}

/// The table is boxed, so that an owner that has no pairs pays for one pointer.
#[derive(Default)]
pub struct ExpiringPairs<const NUMBER_BITS: u32>(Option<Box<Table<NUMBER_BITS>>>);

footprint!(for [const NUMBER_BITS: u32] Table<NUMBER_BITS>: pairs);
footprint!(for [const NUMBER_BITS: u32] ExpiringPairs<NUMBER_BITS>: 0);

impl<const NUMBER_BITS: u32> ExpiringPairs<NUMBER_BITS> {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |table| table.pairs.len())
    }

    pub fn actors(&self) -> Option<&RecordTable> {
        self.0.as_ref().map(|table| table.pairs.owners())
    }

    pub fn get(&self, actor: &[u8], id: Id, earliest: i64) -> Option<Stamped> {
        let table = self.0.as_ref()?;
        table.coding.decode(table.pairs.get(actor, id)?, earliest)
    }

    /// The pair is no longer live from the time `expires_at` on.
    pub fn set(&mut self, actor: &[u8], id: Id, record: Stamped, expires_at: i64, items: &mut Items) {
        let new = || Box::new(Table { coding: Coding { base: record.stamp, ..Coding::default() }, ..Table::default() });
        let table = self.0.get_or_insert_with(new);
        table.pairs.set(actor, id, table.coding.encode(record), items);
        table.sweep_timer.note_expiry(expires_at);
    }

    pub fn remove(&mut self, actor: &[u8], id: Id, items: &mut Items) {
        self.0.iter_mut().for_each(|table| table.pairs.set_or_remove(actor, id, None, items));
    }

    /// Returns the actor's live pairs. Some may be of deleted items.
    pub fn of(&self, actor: &[u8], earliest: i64) -> impl Iterator<Item = (Id, Stamped)> {
        self.0.iter().flat_map(move |table| {
            table
                .pairs
                .pairs_of(actor)
                .filter_map(move |(id, stored)| Some((id, table.coding.decode(stored, earliest)?)))
        })
    }

    pub fn iter(&self, earliest: i64) -> impl Iterator<Item = (&[u8], Id, Stamped)> {
        self.0.iter().flat_map(move |table| {
            let pairs = table.pairs.iter().flat_map(|(actor, pairs)| pairs.map(move |pair| (actor, pair)));
            pairs.filter_map(move |(actor, (id, stored))| Some((actor, id, table.coding.decode(stored, earliest)?)))
        })
    }

    /// Hands `each` a few live pairs, as `PairTable::scan` does.
    pub fn scan(
        &self,
        cursor: PairCursor,
        earliest: i64,
        mut each: impl FnMut(&[u8], Id, Stamped),
    ) -> Option<PairCursor> {
        let table = self.0.as_ref()?;
        table.pairs.scan(cursor, |actor, id, stored| {
            table.coding.decode(stored, earliest).into_iter().for_each(|record| each(actor, id, record))
        })
    }

    /// Removes the actor's pairs, and returns those that were live and of items that are not deleted.
    /// Adds the item of every removed pair to `held`, and the caller must release those.
    pub fn take_actor(&mut self, actor: &[u8], earliest: i64, items: &Items, held: &mut Vec<Id>) -> Vec<(Id, Stamped)> {
        let Some(table) = &mut self.0 else { return Vec::new() };
        let taken = table.pairs.take_actor(actor);
        held.extend(taken.iter().map(|(id, _)| id));
        let of_live_items = taken.into_iter().filter(|(id, _)| !items.is_deleted(*id));
        of_live_items.filter_map(|(id, stored)| Some((id, table.coding.decode(stored, earliest)?))).collect()
    }

    /// Prepares for the clock to be set back to `time`: voids the pairs whose stamps are not among those `kept`.
    pub fn rewind(&mut self, time: i64, kept: RangeInclusive<i64>, items: &mut Items, lazy_free: &mut LazyFree) {
        if self.0.as_ref().is_some_and(|table| table.coding.generations.current() == LAST_GENERATION) {
            let mut old = std::mem::take(self);
            old.iter(*kept.start()).for_each(|(actor, id, record)| self.set(actor, id, record, time, items));
            old.clear(lazy_free);
        }
        self.0.iter_mut().for_each(|table| table.coding.generations.keep_only(kept.clone()));
        self.bring_forward(time);
    }

    pub fn bring_forward(&mut self, now: i64) {
        self.0.iter_mut().for_each(|table| table.sweep_timer.bring_forward(now));
    }

    pub fn next_sweep(&self) -> i64 {
        self.0.as_ref().map_or(NEVER, |table| table.sweep_timer.due())
    }

    /// Begins to drop the pairs of deleted items.
    pub fn start_sweep(&mut self) {
        self.0.iter_mut().for_each(|table| table.pairs.start_sweep());
    }

    /// Returns whether it has no more to do for now. A pair lives for about `lifetime_ms`.
    pub fn sweep(&mut self, earliest: i64, now: i64, lifetime_ms: i64, items: &mut Items, budget: &mut Budget) -> bool {
        let Some(Table { pairs, coding, sweep_timer }) = self.0.as_deref_mut() else { return true };
        while pairs.sweep(items, budget, |stored| coding.decode(stored, earliest).is_some()) {
            if pairs.owners().is_empty() {
                self.0 = None;
                return true;
            }
            if !sweep_timer.start(now, lifetime_ms) {
                return true;
            }
            pairs.start_sweep();
        }
        false
    }

    pub fn clear(&mut self, lazy_free: &mut LazyFree) {
        self.0.take().into_iter().for_each(|table| lazy_free.push(table.pairs));
    }
}

impl<const NUMBER_BITS: u32> Holder for ExpiringPairs<NUMBER_BITS> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.iter().for_each(|table| table.pairs.list_held(held));
    }
}
