//! How a signal lets go: of what time has made useless, and of what a new definition has no place for.

use super::{ApproximateMarks, Journal, Roster, Signal, TIMES, cooldown_for};
use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::definition::{Dedup, Duration, Period, SignalKind, SignalRules};
use crate::board::items::{Items, LazyFree};
use crate::collections::Budget;

impl Signal {
    /// The kind of period that marks go by, and the oldest that has any.
    fn oldest_period(&self) -> Option<(Period, i64)> {
        let SignalKind::Count(Dedup::Period(period)) = self.kind else { return None };
        Some((period, self.approximate.as_ref().map_or(self.tables.oldest(), |marks| marks.oldest())?))
    }

    /// Drops the marks of periods in which no event can fall any more, and the journal's old buckets.
    pub fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        if let Some(journal) = &mut self.journal {
            journal.unlink_expired(clock.stored_time(), lazy_free);
        }
        if let Some((period, oldest)) = self.oldest_period()
            && oldest < clock.calendar().number_at(period, clock.stored_time())
        {
            let first_open = clock.calendar().number_at(period, clock.late_bound());
            self.tables.remove_before(first_open, |table| lazy_free.push(table));
            self.approximate.iter_mut().for_each(|marks| marks.remove_before(first_open, lazy_free));
        }
    }

    /// Says whether it had any.
    pub fn clear_marks(&mut self, period: Period, number: i64, lazy_free: &mut LazyFree) -> bool {
        let is_marked_by = self.kind == SignalKind::Count(Dedup::Period(period));
        is_marked_by
            && match &mut self.approximate {
                Some(marks) => marks.remove(number, lazy_free),
                None => self.tables.remove(number).map(|table| lazy_free.push(table)).is_some(),
            }
    }

    /// When marks next stop applying all at once.
    pub fn next_change(&self, clock: &Clock) -> i64 {
        let has_marks = |number| {
            self.approximate.as_ref().map_or(self.tables.get(number).is_some(), |marks| marks.has_period(number))
        };
        let marked_now = self.oldest_period().filter(|_| has_marks(self.table_number(clock.stored_time(), clock)));
        marked_now.map_or(NEVER, |(period, _)| clock.calendar().end_at(period, clock.stored_time()))
    }

    pub fn next_sweep(&self, clock: &Clock) -> i64 {
        let closes = |(period, oldest)| clock.calendar().start(period, oldest + 1) + clock.lateness_ms();
        let cooldowns = self.cooldown.as_ref().map_or(NEVER, |cooldown| cooldown.sweep_timer.due());
        let records = self.tokens.next_sweep().min(self.limit_counters.next_sweep()).min(self.latest.next_sweep());
        let journal = self.journal.as_ref().map_or(NEVER, |journal| journal.next_sweep());
        self.oldest_period().map_or(cooldowns, closes).min(records).min(journal)
    }

    /// Whether it has cooldowns or journaled counts, which end one by one.
    pub fn is_drifting(&self) -> bool {
        let is_journaling = self.journal.as_ref().is_some_and(|journal| journal.next_sweep() != NEVER);
        (self.cooldown.is_some() && !self.tables.is_empty())
            || (is_journaling && matches!(self.kind, SignalKind::Count(_)))
    }

    /// Sets out to drop all that it has on deleted items.
    pub fn start_sweep(&mut self) {
        self.start_pair_sweep();
        self.latest.start_sweep();
        self.journal.iter_mut().for_each(|journal| journal.start_sweep());
    }

    fn start_pair_sweep(&mut self) {
        self.is_sweeping = true;
        self.tables.iter_mut().for_each(|(_, table)| table.start_sweep());
    }

    /// Says whether it has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        let span_ms = self.limit.as_ref().map_or(0, |limit| limit.per.ms());
        self.sweep_pairs(clock, items, budget)
            && self.tokens.sweep(clock, 0, budget)
            && self.limit_counters.sweep(clock, span_ms, budget)
            && self.latest.sweep(clock, items, budget)
            && self.journal.as_mut().is_none_or(|journal| journal.sweep(items, budget))
            && self.roster.as_mut().is_none_or(|roster| roster.free_dropped(budget))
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
            self.start_pair_sweep();
        }
    }

    /// Takes on new rules of the same kind.
    pub fn adopt(&mut self, rules: &SignalRules, keeps_marks: bool, now: i64, lazy_free: &mut LazyFree) {
        if rules.limit.map(|limit| (limit.per, limit.scope))
            != self.limit.as_ref().map(|limit| (limit.per, limit.scope))
        {
            self.limit_counters.clear(lazy_free);
        }
        (self.kind, self.limit) = (rules.kind, rules.limit.map(Box::new));
        if !keeps_marks {
            self.clear_pairs(lazy_free);
            self.receipts.note_lost_marks();
            self.approximate = rules.approximate.map(ApproximateMarks::new);
        } else if let (Some(cooldown), SignalKind::Count(Dedup::Cooldown(length))) = (&mut self.cooldown, rules.kind) {
            cooldown.set_length(length.ms(), now);
        }
        self.tokens.bring_forward(now);
        self.latest.bring_forward(now);
        self.limit_counters.bring_forward(now);
    }

    /// Starts or stops keeping a journal and a roster.
    pub fn keep(&mut self, journal: Option<Duration>, has_roster: bool, now: i64, lazy_free: &mut LazyFree) {
        match journal.map(Duration::ms) {
            Some(length) => self.journal.get_or_insert_with(|| Box::new(Journal::new(length))).set_length(length, now),
            None => self.journal.take().into_iter().for_each(|journal| journal.discard(lazy_free)),
        }
        if has_roster {
            self.roster.get_or_insert_with(|| Box::new(Roster::unindexed()));
        } else if let Some(roster) = self.roster.take() {
            lazy_free.push(*roster);
        }
        if journal.is_none() && matches!(self.kind, SignalKind::Count(_)) {
            self.wipes.clear(lazy_free);
        }
    }

    /// The signal must be a toggle or a rating.
    pub fn drop_times(&mut self, lazy_free: &mut LazyFree) {
        self.tables.remove(TIMES).into_iter().for_each(|times| lazy_free.push(times));
    }

    fn clear_pairs(&mut self, lazy_free: &mut LazyFree) {
        std::mem::take(&mut self.tables).into_values().for_each(|table| lazy_free.push(table));
        self.approximate.iter_mut().for_each(|marks| marks.remove_before(i64::MAX, lazy_free));
        self.cooldown = cooldown_for(self.kind);
    }

    /// Before the clock is set back to `time`: drops what begins later, and keeps what has expired from coming back.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        if let SignalKind::Count(Dedup::Period(_)) = self.kind {
            let last_kept = self.table_number(time, clock);
            self.tables.remove_after(last_kept, |table| lazy_free.push(table));
            self.approximate.iter_mut().for_each(|marks| marks.remove_after(last_kept, lazy_free));
        }
        self.cooldown.iter_mut().for_each(|cooldown| cooldown.rewind(time, clock.late_bound()));
        self.tokens.rewind(time, time, clock);
        // A counter's stamp is the end of its span.
        self.limit_counters.rewind(time, time + self.limit.as_ref().map_or(0, |limit| limit.per.ms() - 1), clock);
        self.latest.rewind(time, clock, items, lazy_free);
        self.journal.iter_mut().for_each(|journal| journal.seal(clock.stored_time()));
    }

    /// Empties dedup marks, limit counters and tokens.
    pub fn forget_events(&mut self, lazy_free: &mut LazyFree) {
        if matches!(self.kind, SignalKind::Count(_)) {
            self.clear_pairs(lazy_free);
        }
        self.tokens.clear(lazy_free);
        self.limit_counters.clear(lazy_free);
    }

    pub fn discard(mut self, lazy_free: &mut LazyFree) {
        self.keep(None, false, 0, lazy_free);
        self.forget_events(lazy_free);
        self.clear_pairs(lazy_free);
        self.wipes.clear(lazy_free);
        self.latest.discard(lazy_free);
        self.tally.discard(lazy_free);
        self.rating_sums.into_iter().for_each(|sums| lazy_free.push(*sums));
    }
}
