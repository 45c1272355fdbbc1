//! How a signal drops what time has made useless, and what a new definition has no place for.

use super::journal::Journal;
use super::limit::Limiter;
use super::{Signal, Tracker};
use crate::board::clock::{Clock, NEVER};
use crate::board::definition::{Duration, SignalKind, SignalRules};
use crate::board::items::{Items, LazyFree};
use crate::collections::Budget;

impl Signal {
    /// Drops the marks of closed periods, and the journal's old buckets.
    #[inline(always)]
    pub fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        if let Some(journal) = &mut self.journal {
            journal.unlink_expired(clock.stored_time(), lazy_free);
        }
        if let Tracker::Counts(counts) = &mut self.tracker {
            counts.unlink_expired(clock, lazy_free);
        }
    }

    /// Returns the time at which marks next stop applying all at once.
    pub fn next_change(&self, clock: &Clock) -> i64 {
        self.as_counts().map_or(NEVER, |counts| counts.next_change(clock))
    }

    pub fn next_sweep(&self, clock: &Clock) -> i64 {
        let tracked = match &self.tracker {
            Tracker::Counts(counts) => counts.next_sweep(clock),
            Tracker::States(states) => states.latest.0.next_sweep(),
        };
        let limit = self.limit.as_deref().map_or(NEVER, Limiter::next_sweep);
        tracked.min(self.tokens.next_sweep()).min(limit).min(self.next_journal_sweep())
    }

    fn next_journal_sweep(&self) -> i64 {
        self.journal.as_deref().map_or(NEVER, Journal::next_sweep)
    }

    /// Returns whether the signal has cooldowns or journaled counts, which end one by one.
    pub fn is_drifting(&self) -> bool {
        self.as_counts().is_some_and(|counts| counts.has_cooldowns() || self.next_journal_sweep() != NEVER)
    }

    /// Begins to drop all that the signal has on deleted items.
    pub fn start_sweep(&mut self) {
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.start_sweep(),
            Tracker::States(states) => states.start_sweep(),
        }
        self.journal.iter_mut().for_each(|journal| journal.start_sweep());
        self.limit.iter_mut().for_each(|limit| limit.start_sweep());
    }

    /// Returns whether the sweep has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        let is_swept = match &mut self.tracker {
            Tracker::Counts(counts) => counts.sweep(clock, items, budget),
            Tracker::States(states) => states.sweep(clock, items, budget),
        };
        is_swept
            && self.tokens.sweep(clock, 0, budget)
            && self.limit.as_mut().is_none_or(|limit| limit.sweep(clock, items, budget))
            && self.journal.as_mut().is_none_or(|journal| journal.sweep(items, budget))
    }

    /// Takes on new rules of the same kind, and starts or stops keeping a journal.
    pub fn adopt(
        &mut self,
        rules: &SignalRules,
        keeps_marks: bool,
        journal: Option<Duration>,
        now: i64,
        lazy_free: &mut LazyFree,
    ) {
        match rules.limit {
            Some(limit) => self.limit.get_or_insert_with(|| Box::new(Limiter::new(limit))).adopt(limit, now, lazy_free),
            None => self.limit.take().into_iter().for_each(|mut limit| limit.clear(lazy_free)),
        }
        self.kind = rules.kind;
        self.tokens.bring_forward(now);
        match journal.map(Duration::ms) {
            Some(length) => self.journal.get_or_insert_with(|| Box::new(Journal::new(length))).set_length(length, now),
            None => self.journal.take().into_iter().for_each(|journal| journal.discard(lazy_free)),
        }
        let SignalKind::Count(dedup) = rules.kind else {
            self.states_mut().latest.0.bring_forward(now);
            self.states_mut().keep_histogram(rules.bins(), lazy_free);
            return self.states_mut().keep_roster(rules.actors, lazy_free);
        };
        if keeps_marks {
            self.counts_mut().adopt(dedup, now);
        } else {
            self.counts_mut().start_over(dedup, rules.approximate, lazy_free);
            self.receipts.note_lost_marks();
        }
        if journal.is_none() {
            self.wipes.clear(lazy_free);
        }
    }

    /// Prepares for the clock to be set back to `time`: drops what begins later, and keeps what has expired from
    /// coming back.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.rewind(time, clock, lazy_free),
            Tracker::States(states) => states.latest.rewind(time, clock, items, lazy_free),
        }
        self.tokens.rewind(time, time, clock);
        self.limit.iter_mut().for_each(|limit| limit.rewind(time, clock, items, lazy_free));
        self.journal.iter_mut().for_each(|journal| journal.seal(clock.stored_time()));
    }

    /// Empties dedup marks, limit counters and tokens.
    pub fn forget_events(&mut self, lazy_free: &mut LazyFree) {
        if let Tracker::Counts(counts) = &mut self.tracker {
            counts.clear_marks(lazy_free);
        }
        self.tokens.clear(lazy_free);
        self.limit.iter_mut().for_each(|limit| limit.clear(lazy_free));
    }

    pub fn discard(mut self, lazy_free: &mut LazyFree) {
        self.forget_events(lazy_free);
        self.wipes.clear(lazy_free);
        self.journal.into_iter().for_each(|journal| journal.discard(lazy_free));
        match self.tracker {
            Tracker::Counts(counts) => counts.discard(lazy_free),
            Tracker::States(states) => states.discard(lazy_free),
        }
    }
}
