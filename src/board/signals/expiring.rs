//! Records that last while an event could still refer to them: retry tokens and limit counters.

use xxhash_rust::xxh3::xxh3_128;

use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::items::LazyFree;
use crate::collections::{Budget, Footprint, RecordTable, footprint, varint};

/// It is live as long as `stamp` is not before the board's late bound.
#[derive(Clone, Copy)]
pub struct Record {
    pub stamp: i64,
    pub count: u64,
}

impl Record {
    fn decode(value: &[u8]) -> Self {
        let at = &mut 0;
        Self { stamp: varint::read(value, at) as i64, count: varint::read(value, at) }
    }
}

/// Boxed, so that a signal that has none pays for one pointer.
#[derive(Default)]
pub struct ExpiringRecords(Option<Box<(RecordTable, SweepTimer)>>);

footprint!(ExpiringRecords: 0);

impl Footprint for SweepTimer {}

impl ExpiringRecords {
    pub fn get(&self, key: &[u8]) -> Option<Record> {
        self.0.as_ref()?.0.get(key).map(Record::decode)
    }

    pub fn set(&mut self, key: &[u8], record: Record, clock: &Clock) {
        let (table, sweep_timer) = &mut **self.0.get_or_insert_default();
        table.set(key, &varint::encode(&[record.stamp as u64, record.count]));
        sweep_timer.note_expiry(record.stamp + clock.lateness_ms() + 1);
    }

    pub fn remove(&mut self, key: &[u8]) {
        if let Some(held) = &mut self.0 {
            held.0.remove(key);
        }
    }

    pub fn live(&self, clock: &Clock) -> impl Iterator<Item = (&[u8], Record)> {
        let all = self.0.iter().flat_map(|held| held.0.iter()).map(|(key, value)| (key, Record::decode(value)));
        all.filter(|(_, record)| record.stamp >= clock.late_bound())
    }

    pub fn clear(&mut self, lazy_free: &mut LazyFree) {
        if let Some(held) = self.0.take() {
            lazy_free.push(held.0);
        }
    }

    pub fn bring_forward(&mut self, now: i64) {
        if let Some(held) = &mut self.0 {
            held.1.bring_forward(now);
        }
    }

    pub fn next_sweep(&self) -> i64 {
        self.0.as_ref().map_or(NEVER, |held| held.1.due())
    }

    /// Says whether it has no more to do for now. `span_ms` is how far past now a stamp can be.
    pub fn sweep(&mut self, clock: &Clock, span_ms: i64, budget: &mut Budget) -> bool {
        let Some((table, sweep_timer)) = self.0.as_deref_mut() else { return true };
        while table.sweep(budget, |_, value| Record::decode(value).stamp >= clock.late_bound()) {
            if table.is_empty() {
                self.0 = None;
                return true;
            }
            if !sweep_timer.start(clock.stored_time(), span_ms + clock.lateness_ms()) {
                return true;
            }
            table.start_sweep();
        }
        false
    }
}

pub type TokenDigest = [u8; 16];

/// What an event does. A token matches only among events that do the same.
#[derive(Clone, Copy)]
pub enum Deed {
    Add,
    Undo,
    /// Of this value, so that a refund may have its order's token.
    Backfill(i64),
}

/// Stands for an event's token without keeping the token, the item or the actor.
pub fn token_digest(token: &[u8], item: &[u8], actor: &[u8], deed: Deed) -> TokenDigest {
    let deed = match deed {
        Deed::Add => 0,
        Deed::Undo => 1,
        Deed::Backfill(value) => 2 + varint::zigzag(value),
    };
    let mut text = smallvec::SmallVec::<[u8; 256]>::new();
    text.extend_from_slice(&varint::encode(&[deed, token.len() as u64, item.len() as u64]));
    [token, item, actor].iter().for_each(|part| text.extend_from_slice(part));
    xxh3_128(&text).to_le_bytes()
}
