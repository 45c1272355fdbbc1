//! What the number in a cooldown mark means: the second of the last counted event, and its generation.

use crate::board::clock::{Clock, SweepTimer};
use crate::board::definition::Dedup;
use crate::board::records::Generations;

const SECOND_BITS: u32 = 36;

pub struct Cooldown {
    length_s: i64,
    generations: Generations,
    pub sweep_timer: SweepTimer,
}

impl Cooldown {
    /// Returns `None` unless the rule is a cooldown.
    pub fn of(dedup: Dedup) -> Option<Box<Self>> {
        let Dedup::Cooldown(length) = dedup else { return None };
        let (generations, sweep_timer) = Default::default();
        Some(Box::new(Self { length_s: length.ms() / 1_000, generations, sweep_timer }))
    }

    /// Forgets all about the marks so far, which the caller has dropped.
    pub fn start_over(&mut self) {
        (self.generations, self.sweep_timer) = Default::default();
    }

    pub fn length_ms(&self) -> i64 {
        self.length_s * 1_000
    }

    /// Returns the mark of a cooldown that begins at `time`, and plans the sweep that will remove the mark.
    pub fn begin(&mut self, time: i64, clock: &Clock) -> u64 {
        self.sweep_timer.note_expiry(time + self.length_ms() + clock.lateness_ms());
        self.generations.current() << SECOND_BITS | (time / 1_000) as u64
    }

    pub fn second_of(mark: u64) -> i64 {
        (mark & ((1 << SECOND_BITS) - 1)) as i64
    }

    /// Returns the earliest second whose mark makes an event at `time` a duplicate.
    fn first_blocking(&self, time: i64) -> i64 {
        time / 1_000 - self.length_s + 1
    }

    /// Returns whether the mark makes an event at `time` a duplicate.
    pub fn blocks(&self, mark: u64, time: i64) -> bool {
        let second = Self::second_of(mark);
        second >= self.first_blocking(time) && self.generations.is_valid(mark >> SECOND_BITS, second)
    }

    /// A longer cooldown does not bring back the marks that had run out.
    pub fn set_length(&mut self, length_ms: i64, now: i64) {
        if length_ms > self.length_ms() {
            self.generations.keep_only(self.first_blocking(now)..=i64::MAX);
        }
        self.length_s = length_ms / 1_000;
        self.sweep_timer.bring_forward(now);
    }

    /// Prepares for the clock to be set back to `time`: voids the marks that begin later, and those that have expired.
    pub fn rewind(&mut self, time: i64, late_bound: i64) {
        self.generations.keep_only(self.first_blocking(late_bound)..=time / 1_000);
        self.sweep_timer.bring_forward(time);
    }
}
