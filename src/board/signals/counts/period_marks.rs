//! The dedup marks of one period, exact or approximate.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::cooldown::Cooldown;
use crate::board::items::{HeldPairs, LazyFree};
use crate::collections::{Defrag, Fingerprints, Footprint, Id, Pairs};

pub enum PeriodMarks {
    Exact(HeldPairs),
    /// Fingerprints go by the item's name and hold no id, so they outlive the item.
    Approximate(Fingerprints),
}

impl PeriodMarks {
    pub fn exact(&self) -> Option<&HeldPairs> {
        if let Self::Exact(pairs) = self { Some(pairs) } else { None }
    }

    pub fn exact_mut(&mut self) -> Option<&mut HeldPairs> {
        if let Self::Exact(pairs) = self { Some(pairs) } else { None }
    }

    pub fn discard(self, lazy_free: &mut LazyFree) {
        match self {
            Self::Exact(pairs) => lazy_free.push(pairs),
            Self::Approximate(fingerprints) => lazy_free.push(fingerprints),
        }
    }
}

impl Footprint for PeriodMarks {
    fn estimate(&self, samples: usize) -> usize {
        match self {
            Self::Exact(pairs) => pairs.estimate(samples),
            Self::Approximate(fingerprints) => fingerprints.estimate(samples),
        }
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        match self {
            Self::Exact(pairs) => pairs.defrag(pass),
            Self::Approximate(fingerprints) => fingerprints.defrag(pass),
        }
    }
}

/// Hashes an actor's approximate marks. The hash has no secret, so that every server makes the same mistakes.
#[derive(Clone, Copy)]
pub struct MarkHasher(u64);

impl MarkHasher {
    pub fn new(actor: &[u8]) -> Self {
        Self(xxh3_64(actor))
    }

    pub fn hash(self, item: &[u8]) -> u64 {
        xxh3_128_with_seed(item, self.0) as u64
    }
}

/// One actor's marks, as an event at a given time would find them.
#[derive(Clone, Copy)]
pub enum ActorMarks<'a> {
    Exact { pairs: Pairs<'a>, cooldown: Option<&'a Cooldown>, time: i64 },
    Approximate(&'a Fingerprints, MarkHasher),
}

impl ActorMarks<'_> {
    /// Returns whether dedup would refuse a count. `id` is `None` for an item that the board does not know.
    pub fn refuse<'n>(&self, id: Option<Id>, name: impl FnOnce() -> &'n [u8]) -> bool {
        match *self {
            Self::Exact { pairs, cooldown, time } => {
                let mark = id.and_then(|id| pairs.get(id));
                mark.is_some_and(|mark| cooldown.is_none_or(|cooldown| cooldown.blocks(mark, time)))
            }
            Self::Approximate(fingerprints, hasher) => fingerprints.has(hasher.hash(name())),
        }
    }
}
