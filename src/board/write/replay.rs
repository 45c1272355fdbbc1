//! Events from a log, each of which leaves a receipt.

use super::events::{Action, Event, Mode, Outcome};
use crate::board::Board;
use crate::board::signals::{ActorKey, Receipt};
use crate::refusal::{Code, Refusable};

impl Board {
    pub fn receipts(&self, signal: usize) -> &[Receipt] {
        self.signals[signal].receipts.all()
    }

    /// Changes with every receipt, so that a loader can tell that another has come between.
    pub fn receipts_stamp(&self) -> u64 {
        self.signals.iter().fold(0, |stamp, signal| signal.receipts.digest().wrapping_add(stamp))
    }

    pub fn add_receipt(&mut self, signal: usize, receipt: Receipt) {
        self.commit();
        self.signals[signal].receipts.add(receipt);
    }

    /// Records an event that happened `at` that time. An import yields to a newer state.
    pub fn replay(&mut self, event: &Event<'_>, at: i64, run: u32, fingerprint: u64) -> Refusable<Outcome> {
        let outcome = if event.mode == Mode::Import && self.has_newer_state(event, at) {
            self.outcomes[Outcome::Duplicate as usize] += 1;
            Outcome::Duplicate
        } else {
            match self.record(event) {
                Err(refusal) if refusal.code() == Code::Limited => Outcome::Limited,
                result => result?,
            }
        };
        let backfill = if event.mode == Mode::Live { 0 } else { Receipt::LACKS_MARKS };
        let undo = if matches!(event.action, Action::Undo) { Receipt::HAS_UNDO } else { 0 };
        let receipt = Receipt { run, first: at, last: at, events: 1, digest: fingerprint, flags: backfill | undo };
        self.add_receipt(event.signal, receipt);
        Ok(outcome)
    }

    /// A state with no time counts as newer: it says how things stood when it was set, which a log does not.
    fn has_newer_state(&self, event: &Event<'_>, at: i64) -> bool {
        let (Some(id), actor) = (self.items.find(event.item), &ActorKey::new(event.actor)) else { return false };
        let stands_since_later = |signal: usize| {
            let state = self.signals[signal].states().get(actor, id);
            state.value.is_some() && state.time.is_none_or(|time| time.at > at)
        };
        // The stored time may lag on a primary, and a replica must come to the same answer.
        let earliest_kept = self.clock.late_bound_at(self.clock.write_time());
        self.signals[event.signal].states().latest.get(actor, id, &self.clock) > Some(at.max(earliest_kept))
            || self.signals_ordered_by(event).any(stands_since_later)
    }
}
