//! Voids a table's entries by their times, without visiting them.
//!
//! Each entry has the number of the generation in which it was written. A longer cooldown or a clock repair must
//! not bring back the entries that had expired, so it ends the generation and says which times stay valid.

use std::ops::RangeInclusive;

/// For each past generation, the times of the entries that are still valid.
#[derive(Default)]
pub struct Generations(Vec<RangeInclusive<i64>>);

impl Generations {
    pub fn current(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn is_valid(&self, generation: u64, time: i64) -> bool {
        self.0.get(generation as usize).is_none_or(|valid| valid.contains(&time))
    }

    /// Voids every entry so far whose time is outside `times`.
    pub fn keep_only(&mut self, times: RangeInclusive<i64>) {
        for valid in &mut self.0 {
            *valid = *valid.start().max(times.start())..=*valid.end().min(times.end());
        }
        self.0.push(times);
    }
}
