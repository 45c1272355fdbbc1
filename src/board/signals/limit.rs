//! How many events an actor may send in a span of time.

use super::Signal;
use crate::board::clock::Clock;
use crate::board::records::Stamped;

impl Signal {
    /// Returns the actor's counter after one more event at `at`, if the signal has a limit.
    fn next_counter(&self, actor: &[u8], at: i64) -> Option<Stamped> {
        let span_ms = self.limit.as_ref()?.per.ms();
        let span_last = at - at % span_ms + span_ms - 1;
        let unused = Stamped { stamp: span_last, number: 0 };
        let counter = self.limit_counters.get(actor, span_last).unwrap_or(unused);
        Some(Stamped { number: counter.number + 1, ..counter })
    }

    pub fn is_over_limit(&self, actor: &[u8], at: i64) -> bool {
        self.limit
            .as_ref()
            .zip(self.next_counter(actor, at))
            .is_some_and(|(limit, counter)| counter.number > limit.events.0)
    }

    pub fn charge(&mut self, actor: &[u8], at: i64, clock: &Clock) {
        if let Some(counter) = self.next_counter(actor, at) {
            self.limit_counters.set(actor, counter, clock);
        }
    }
}
