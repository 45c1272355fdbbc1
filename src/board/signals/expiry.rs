//! How a signal lets go: of what time has made useless, and of what a new definition has no place for.

use super::{Signal, cooldown_for};
use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::definition::{Dedup, Period, SignalKind, SignalRules};
use crate::board::items::{Items, LazyFree};
use crate::collections::Budget;

impl Signal {
    /// The kind of period that marks go by, and the oldest that has any.
    fn oldest_period(&self) -> Option<(Period, i64)> {
        let SignalKind::Count(Dedup::Period(period)) = self.kind else { return None };
        Some((period, self.tables.oldest()?))
    }

    /// Drops the marks of periods in which no event can fall any more.
    pub fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        if let Some((period, oldest)) = self.oldest_period()
            && oldest < clock.calendar().number_at(period, clock.stored_time())
        {
            let first_open = clock.calendar().number_at(period, clock.late_bound());
            self.tables.remove_before(first_open, |table| lazy_free.push(table));
        }
    }

    /// When marks next stop applying all at once.
    pub fn next_change(&self, clock: &Clock) -> i64 {
        let marked_now =
            self.oldest_period().filter(|_| self.tables.get(self.table_number(clock.stored_time(), clock)).is_some());
        marked_now.map_or(NEVER, |(period, _)| clock.calendar().end_at(period, clock.stored_time()))
    }

    pub fn next_sweep(&self, clock: &Clock) -> i64 {
        let closes = |(period, oldest)| clock.calendar().start(period, oldest + 1) + clock.lateness_ms();
        let cooldowns = self.cooldown.as_ref().map_or(NEVER, |cooldown| cooldown.sweep_timer.due());
        let leases = self.tokens.next_sweep().min(self.limit_counters.next_sweep());
        self.oldest_period().map_or(cooldowns, closes).min(leases)
    }

    pub fn has_cooldowns(&self) -> bool {
        self.cooldown.is_some() && !self.tables.is_empty()
    }

    pub fn start_sweep(&mut self) {
        self.is_sweeping = true;
        self.tables.iter_mut().for_each(|(_, table)| table.start_sweep());
    }

    /// Says whether it has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        let span_ms = self.limit.map_or(0, |limit| limit.per.ms());
        self.sweep_pairs(clock, items, budget)
            && self.tokens.sweep(clock, 0, budget)
            && self.limit_counters.sweep(clock, span_ms, budget)
    }

    fn sweep_pairs(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        loop {
            if self.is_sweeping {
                let mut keep = |id, number| {
                    let is_live =
                        self.cooldown.as_ref().is_none_or(|cooldown| cooldown.blocks(number, clock.late_bound()));
                    let is_kept = is_live && !items.is_deleted(id);
                    if !is_kept {
                        items.release(id);
                    }
                    is_kept
                };
                if !self.tables.iter_mut().all(|(_, table)| table.sweep(budget, &mut keep)) {
                    return false;
                }
                self.is_sweeping = false;
            }
            let Some(cooldown) = &mut self.cooldown else { return true };
            if self.tables.get(0).is_none_or(|table| table.owners().is_empty()) {
                self.tables.remove(0);
                cooldown.sweep_timer = SweepTimer::default();
            }
            if !cooldown.sweep_timer.start(clock.stored_time(), cooldown.length_ms() + clock.lateness_ms()) {
                return true;
            }
            self.start_sweep();
        }
    }

    /// Takes on new rules of the same kind.
    pub fn adopt(&mut self, rules: &SignalRules, keeps_marks: bool, now: i64, lazy_free: &mut LazyFree) {
        if rules.limit.map(|limit| limit.per) != self.limit.map(|limit| limit.per) {
            self.limit_counters.clear(lazy_free);
        }
        (self.kind, self.limit) = (rules.kind, rules.limit);
        if !keeps_marks {
            self.clear_pairs(lazy_free);
        } else if let (Some(cooldown), SignalKind::Count(Dedup::Cooldown(length))) = (&mut self.cooldown, rules.kind) {
            cooldown.set_length(length.ms(), now);
        }
        self.tokens.bring_forward(now);
        self.limit_counters.bring_forward(now);
    }

    fn clear_pairs(&mut self, lazy_free: &mut LazyFree) {
        std::mem::take(&mut self.tables).into_values().for_each(|table| lazy_free.push(table));
        self.cooldown = cooldown_for(self.kind);
    }

    /// Empties dedup marks, limit counters and tokens.
    pub fn rewind(&mut self, lazy_free: &mut LazyFree) {
        if matches!(self.kind, SignalKind::Count(_)) {
            self.clear_pairs(lazy_free);
        }
        self.tokens.clear(lazy_free);
        self.limit_counters.clear(lazy_free);
    }

    pub fn discard(mut self, lazy_free: &mut LazyFree) {
        self.rewind(lazy_free);
        self.clear_pairs(lazy_free);
        self.tally.discard(lazy_free);
        lazy_free.push(self.rating_sums);
    }
}
