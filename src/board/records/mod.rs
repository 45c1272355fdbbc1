//! Records that last while an event could still refer to them: tokens, limit counters and deleted items' versions.
//!
//! Each record has a stamp, and is live until the board's late bound passes that stamp. A lookup ignores a record that
//! is not live, so the sweep that removes such records can come at any later time. `pairs.rs` does the same for
//! records that belong to an actor and an item.

mod generations;
mod pairs;

pub use generations::Generations;
pub use pairs::ExpiringPairs;

use super::clock::{Clock, NEVER, SweepTimer};
use super::items::LazyFree;
use crate::collections::{Budget, RecordTable, footprint, varint};

/// A record is live as long as `stamp` is not before the board's late bound.
#[derive(Clone, Copy)]
pub struct Stamped {
    pub stamp: i64,
    pub number: u64,
}

impl Stamped {
    /// Returns `None` if a clock repair has voided it.
    fn decode(value: &[u8], generations: &Generations) -> Option<Self> {
        let at = &mut 0;
        let record = Self { stamp: varint::read(value, at) as i64, number: varint::read(value, at) };
        let generation = if *at < value.len() { varint::read(value, at) } else { 0 };
        generations.is_valid(generation, record.stamp).then_some(record)
    }
}

#[derive(Default)]
struct StampedTable {
    records: RecordTable,
    generations: Generations,
    sweep_timer: SweepTimer,
}

/// The table is boxed, so that an owner that has no records pays for one pointer.
#[derive(Default)]
pub struct ExpiringRecords(Option<Box<StampedTable>>);

footprint!(StampedTable: records);
footprint!(ExpiringRecords: 0);

impl ExpiringRecords {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Returns `None` unless the record is there and its stamp is at least `earliest`.
    pub fn get(&self, key: &[u8], earliest: i64) -> Option<Stamped> {
        let table = self.0.as_ref()?;
        Stamped::decode(table.records.get(key)?, &table.generations).filter(|record| record.stamp >= earliest)
    }

    /// Starts the first of the two fetches that `get` will wait for.
    pub fn prefetch(&self, key: &[u8]) {
        if let Some(table) = &self.0 {
            table.records.start_fetch(key);
        }
    }

    pub fn set(&mut self, key: &[u8], record: Stamped, clock: &Clock) {
        let table = self.0.get_or_insert_default();
        let numbers = [record.stamp as u64, record.number, table.generations.current()];
        table.records.set(key, &varint::encode(&numbers[..if numbers[2] == 0 { 2 } else { 3 }]));
        table.sweep_timer.note_expiry(record.stamp + clock.lateness_ms() + 1);
    }

    pub fn remove(&mut self, key: &[u8]) {
        if let Some(table) = &mut self.0 {
            table.records.remove(key);
        }
    }

    pub fn live(&self, clock: &Clock) -> impl Iterator<Item = (&[u8], Stamped)> {
        let all = self.0.iter().flat_map(|table| {
            table.records.iter().filter_map(|(key, value)| Some((key, Stamped::decode(value, &table.generations)?)))
        });
        all.filter(|(_, record)| record.stamp >= clock.late_bound())
    }

    pub fn clear(&mut self, lazy_free: &mut LazyFree) {
        if let Some(table) = self.0.take() {
            lazy_free.push(table.records);
        }
    }

    /// Prepares for the clock to be set back to `time`: keeps the live records whose stamps are at most `latest`.
    pub fn rewind(&mut self, time: i64, latest: i64, clock: &Clock) {
        self.0.iter_mut().for_each(|table| table.generations.keep_only(clock.late_bound()..=latest));
        self.bring_forward(time);
    }

    pub fn bring_forward(&mut self, now: i64) {
        self.0.iter_mut().for_each(|table| table.sweep_timer.bring_forward(now));
    }

    pub fn next_sweep(&self) -> i64 {
        self.0.as_ref().map_or(NEVER, |table| table.sweep_timer.due())
    }

    /// Returns whether it has no more to do for now. `span_ms` is how far past now a stamp can be.
    pub fn sweep(&mut self, clock: &Clock, span_ms: i64, budget: &mut Budget) -> bool {
        let Some(StampedTable { records, generations, sweep_timer }) = self.0.as_deref_mut() else { return true };
        let is_live =
            |value: &[u8]| Stamped::decode(value, generations).is_some_and(|it| it.stamp >= clock.late_bound());
        while records.sweep(budget, |_, value| is_live(value).then_some(value.len())) {
            if records.is_empty() {
                self.0 = None;
                return true;
            }
            if !sweep_timer.start(clock.stored_time(), span_ms + clock.lateness_ms()) {
                return true;
            }
            records.start_sweep();
        }
        false
    }
}
