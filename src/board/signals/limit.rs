//! How many events an actor may send in a span of time.

use super::expiring::Record;
use super::{ActorKey, Signal};
use crate::board::clock::Clock;

impl Signal {
    /// The actor's counter after one more event at `at`, if the signal has a limit.
    fn next_counter(&self, actor: &ActorKey, at: i64) -> Option<Record> {
        let span_ms = self.limit?.per.ms();
        let span_last = at - at % span_ms + span_ms - 1;
        let charged = self.limit_counters.get(actor).filter(|counter| counter.stamp >= span_last);
        Some(
            charged.map_or(Record { stamp: span_last, count: 1 }, |counter| Record {
                count: counter.count + 1,
                ..counter
            }),
        )
    }

    pub fn is_over_limit(&self, actor: &ActorKey, at: i64) -> bool {
        self.limit.zip(self.next_counter(actor, at)).is_some_and(|(limit, counter)| counter.count > limit.events.0)
    }

    pub fn charge(&mut self, actor: &ActorKey, at: i64, clock: &Clock) {
        if let Some(counter) = self.next_counter(actor, at) {
            self.limit_counters.set(actor, counter, clock);
        }
    }
}
