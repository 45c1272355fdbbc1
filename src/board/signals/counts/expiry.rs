//! How a count drops the marks that time or a new definition has made useless.

use super::{Counts, is_live};
use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::definition::{Dedup, Period, Positive};
use crate::board::items::{HeldPairs, Items, LazyFree};
use crate::collections::Budget;

impl Counts {
    /// Returns the kind of period that marks go by, and the oldest period that has any.
    fn oldest_period(&self) -> Option<(Period, i64)> {
        self.period.zip(self.marks.oldest())
    }

    /// Drops the marks of periods in which no event can fall any more.
    #[inline(always)]
    pub fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        if let Some((period, oldest)) = self.oldest_period()
            && oldest < clock.calendar().number_at(period, clock.stored_time())
        {
            let first_open = clock.calendar().number_at(period, clock.late_bound());
            self.marks.remove_before(first_open, |marks| marks.discard(lazy_free));
        }
    }

    /// Drops the marks of one period, if marks go by that kind of period. Returns whether there were any.
    pub fn clear_period(&mut self, period: Period, number: i64, lazy_free: &mut LazyFree) -> bool {
        self.period == Some(period) && self.marks.remove(number).map(|marks| marks.discard(lazy_free)).is_some()
    }

    /// Returns the time at which the marks of the present period all stop applying.
    pub fn next_change(&self, clock: &Clock) -> i64 {
        let now = clock.stored_time();
        match self.period {
            Some(period) if self.marks.get(self.period_at(now, clock)).is_some() => {
                clock.calendar().end_at(period, now)
            }
            _ => NEVER,
        }
    }

    pub fn next_sweep(&self, clock: &Clock) -> i64 {
        match self.oldest_period() {
            Some((period, oldest)) => clock.calendar().start(period, oldest + 1) + clock.lateness_ms(),
            None => self.cooldown.as_ref().map_or(NEVER, |cooldown| cooldown.sweep_timer.due()),
        }
    }

    pub fn has_cooldowns(&self) -> bool {
        self.cooldown.is_some() && !self.marks.is_empty()
    }

    pub fn start_sweep(&mut self) {
        self.marks.iter_mut().filter_map(|(_, marks)| marks.exact_mut()).for_each(HeldPairs::start_sweep);
    }

    /// Returns whether the sweep has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        loop {
            let mut tables = self.marks.iter_mut().filter_map(|(_, marks)| marks.exact_mut());
            if !tables.all(|table| table.sweep(items, budget, |mark| is_live(mark, &self.cooldown, clock))) {
                return false;
            }
            drop(tables);
            let is_empty = self.tables().all(|table| table.owners().is_empty());
            let Some(cooldown) = &mut self.cooldown else { return true };
            if is_empty {
                self.marks.remove(0);
                cooldown.sweep_timer = SweepTimer::default();
            }
            if !cooldown.sweep_timer.start(clock.stored_time(), cooldown.length_ms() + clock.lateness_ms()) {
                return true;
            }
            self.start_sweep();
        }
    }

    /// Takes on a rule under which the marks stay valid. Only the length of a cooldown can differ.
    pub fn adopt(&mut self, dedup: Dedup, now: i64) {
        if let (Some(cooldown), Dedup::Cooldown(length)) = (&mut self.cooldown, dedup) {
            cooldown.set_length(length.ms(), now);
        }
    }

    /// Takes on a rule under which the marks are of no use.
    pub fn start_over(&mut self, dedup: Dedup, approximate: Option<Positive>, lazy_free: &mut LazyFree) {
        self.clear_marks(lazy_free);
        *self = Self { imported: std::mem::take(&mut self.imported), ..Self::new(dedup, approximate) };
    }

    pub fn clear_marks(&mut self, lazy_free: &mut LazyFree) {
        self.marks.remove_before(i64::MAX, |marks| marks.discard(lazy_free));
        self.cooldown.iter_mut().for_each(|cooldown| cooldown.start_over());
    }

    /// Prepares for the clock to be set back to `time`: drops later marks, and keeps expired ones from coming back.
    pub fn rewind(&mut self, time: i64, clock: &Clock, lazy_free: &mut LazyFree) {
        self.marks.remove_after(self.period_at(time, clock), |marks| marks.discard(lazy_free));
        self.cooldown.iter_mut().for_each(|cooldown| cooldown.rewind(time, clock.late_bound()));
    }

    pub fn discard(mut self, lazy_free: &mut LazyFree) {
        self.clear_marks(lazy_free);
        self.imported.discard(lazy_free);
    }
}
