//! What the number in a cooldown mark means: the second of the last counted event, and an era.
//!
//! Raising a cooldown must not revive the marks that had run out, and there is no time to visit
//! them. So each raise starts an era, and notes up to which second the earlier eras' marks are void.

use crate::board::clock::SweepTimer;

const SECOND_BITS: u32 = 36;

pub struct Cooldown {
    length_s: i64,
    /// For each past era, the last second whose marks are void.
    void_until: Vec<i64>,
    pub sweep_timer: SweepTimer,
}

impl Cooldown {
    pub fn new(length_ms: i64) -> Self {
        Self { length_s: length_ms / 1_000, void_until: Vec::new(), sweep_timer: SweepTimer::default() }
    }

    pub fn length_ms(&self) -> i64 {
        self.length_s * 1_000
    }

    pub fn mark_at(&self, time: i64) -> u64 {
        (self.void_until.len() as u64) << SECOND_BITS | (time / 1_000) as u64
    }

    pub fn second_of(mark: u64) -> i64 {
        (mark & ((1 << SECOND_BITS) - 1)) as i64
    }

    /// Whether the mark makes an event at `time` a duplicate.
    pub fn blocks(&self, mark: u64, time: i64) -> bool {
        let second = Self::second_of(mark);
        let void_until = self.void_until.get((mark >> SECOND_BITS) as usize);
        time / 1_000 < second + self.length_s && void_until.is_none_or(|last| second > *last)
    }

    pub fn set_length(&mut self, length_ms: i64, now: i64) {
        if length_ms > self.length_ms() {
            let ended = now / 1_000 - self.length_s;
            self.void_until.push(ended);
            self.void_until.iter_mut().for_each(|last| *last = ended.max(*last));
        }
        self.length_s = length_ms / 1_000;
        self.sweep_timer.bring_forward(now);
    }
}
