//! Dedup marks that hold no ids. They go by the item's name, so they outlive the item.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::ActorKey;
use crate::board::definition::Number;
use crate::board::items::LazyFree;
use crate::board::rows::{Row, Section, Topic};
use crate::collections::{Fingerprints, Precision, Timeline, footprint};

pub struct ApproximateMarks {
    precision: Precision,
    /// Numbered as a signal's tables of exact marks are.
    filters: Timeline<Fingerprints>,
}

footprint!(ApproximateMarks: filters);

/// One actor's, in one period.
#[derive(Clone, Copy)]
pub struct ActorMarks<'a> {
    filter: &'a Fingerprints,
    actor: u64,
}

impl ActorMarks<'_> {
    pub fn has(&self, item: &[u8]) -> bool {
        self.filter.has(hash_of(self.actor, item))
    }
}

/// It is fixed, so that every server makes the same mistakes.
fn hash_of(actor_hash: u64, item: &[u8]) -> u64 {
    xxh3_128_with_seed(item, actor_hash) as u64
}

impl ApproximateMarks {
    pub fn new(share: Number) -> Box<Self> {
        Box::new(Self { precision: Precision::new(share.0), filters: Timeline::default() })
    }

    pub fn of(&self, actor: &ActorKey, period: i64) -> Option<ActorMarks<'_>> {
        Some(ActorMarks { filter: self.filters.get(period)?, actor: xxh3_64(actor) })
    }

    /// Says whether the mark seemed new.
    pub fn mark(&mut self, actor: &ActorKey, item: &[u8], period: i64) -> bool {
        self.filter_of(period).insert(hash_of(xxh3_64(actor), item))
    }

    fn filter_of(&mut self, period: i64) -> &mut Fingerprints {
        self.filters.get_or_insert_with(period, || Fingerprints::new(self.precision))
    }

    pub fn oldest(&self) -> Option<i64> {
        self.filters.oldest()
    }

    pub fn has_period(&self, period: i64) -> bool {
        self.filters.get(period).is_some()
    }

    /// Says whether it had any.
    pub fn remove(&mut self, period: i64, lazy_free: &mut LazyFree) -> bool {
        self.filters.remove(period).map(|filter| lazy_free.push(filter)).is_some()
    }

    pub fn remove_before(&mut self, period: i64, lazy_free: &mut LazyFree) {
        self.filters.remove_before(period, |filter| lazy_free.push(filter));
    }

    pub fn remove_after(&mut self, period: i64, lazy_free: &mut LazyFree) {
        self.filters.remove_after(period, |filter| lazy_free.push(filter));
    }

    pub fn save(&self, signal: usize, emit: &mut impl FnMut(Row<'_>)) {
        for (number, filter) in self.filters.iter() {
            let section = Section { signal, number, ..Section::of(Topic::Fingerprints) };
            for (index, key) in (0..).zip(filter.buckets()) {
                emit(Row { section, key: &key, item: None, numbers: &[index] });
            }
        }
    }

    pub fn restore(&mut self, period: i64, bucket: i64, bytes: &[u8]) -> Option<()> {
        self.filter_of(period).restore(bucket.try_into().ok()?, bytes)
    }
}
