//! This file has tiers as ranges of keys, for filters that ask for them.

use super::score_key::{Key, key_of_score};
use crate::board::definition::Tiers;

#[derive(Clone)]
pub struct TierKeys {
    /// For each bound, this is the lowest key that meets it.
    pub keys: Vec<Key>,
    /// Lists of different eras are different lists.
    pub era: u64,
}

impl TierKeys {
    pub fn by_score(tiers: &Tiers) -> Self {
        Self { keys: tiers.bounds.iter().map(|bound| key_of_score(bound.0)).collect(), era: 0 }
    }

    pub fn tier(&self, key: Key) -> usize {
        1 + self.keys.partition_point(|bound| key < *bound)
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.keys[..])
    }
}
