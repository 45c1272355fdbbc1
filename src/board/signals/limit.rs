//! How many events an actor may send in a span of time, on the whole board or on each item.

use crate::board::clock::Clock;
use crate::board::definition::{LATEST_MS, Limit, LimitScope, MAX_EVENTS_PER_ITEM};
use crate::board::items::{Holder, Items, LazyFree, is_storable};
use crate::board::records::{ExpiringPairs, ExpiringRecords, Stamped};
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{Budget, Id, footprint};

const COUNTER_BITS: u32 = MAX_EVENTS_PER_ITEM.ilog2() + 1;

/// The limit's scope decides which of the two tables has the counters.
pub struct Limiter {
    pub rules: Limit,
    /// A counter's stamp is the last millisecond of its span.
    by_actor: ExpiringRecords,
    /// A counter's stamp is the number of its span.
    by_item: ExpiringPairs<COUNTER_BITS>,
}

footprint!(Limiter: by_actor, by_item);

impl Limiter {
    pub fn new(rules: Limit) -> Self {
        Self { rules, by_actor: ExpiringRecords::default(), by_item: ExpiringPairs::default() }
    }

    fn is_by_item(&self) -> bool {
        self.rules.scope.0 == LimitScope::Item
    }

    fn span_at(&self, time: i64) -> i64 {
        time / self.rules.per.ms()
    }

    fn end_of(&self, span: i64) -> i64 {
        (span + 1) * self.rules.per.ms()
    }

    /// Returns the first span in which an event can still fall.
    fn first_open(&self, clock: &Clock) -> i64 {
        self.span_at(clock.late_bound())
    }

    /// Returns the counter after one more event at `at`. `id` is `None` for an item that the board does not know.
    fn next_counter(&self, actor: &[u8], id: Option<Id>, at: i64) -> Stamped {
        let span = self.span_at(at);
        let (stamp, counter) = match self.is_by_item() {
            true => (span, id.and_then(|id| self.by_item.get(actor, id, span))),
            false => (self.end_of(span) - 1, self.by_actor.get(actor, self.end_of(span) - 1)),
        };
        let counter = counter.unwrap_or(Stamped { stamp, number: 0 });
        Stamped { number: counter.number + 1, ..counter }
    }

    pub fn refuses(&self, actor: &[u8], id: Option<Id>, at: i64) -> bool {
        self.next_counter(actor, id, at).number > self.rules.events.0
    }

    pub fn charge(&mut self, actor: &[u8], id: Id, at: i64, clock: &Clock, items: &mut Items) {
        let counter = self.next_counter(actor, Some(id), at);
        if self.is_by_item() {
            self.set_on_item(actor, id, counter, clock, items)
        } else {
            self.by_actor.set(actor, counter, clock)
        }
    }

    fn set_on_item(&mut self, actor: &[u8], id: Id, counter: Stamped, clock: &Clock, items: &mut Items) {
        self.by_item.set(actor, id, counter, self.end_of(counter.stamp) + clock.lateness_ms(), items);
    }

    pub fn knows(&self, actor: &[u8], clock: &Clock, items: &Items) -> bool {
        self.by_actor.get(actor, clock.late_bound()).is_some()
            || self.by_item.of(actor, self.first_open(clock)).any(|(id, _)| !items.is_deleted(id))
    }

    /// Adds the items of the removed counters to `held`, and the caller must release those.
    pub fn remove_actor(&mut self, actor: &[u8], items: &Items, held: &mut Vec<Id>) {
        self.by_actor.remove(actor);
        self.by_item.take_actor(actor, i64::MAX, items, held);
    }

    /// Takes on new rules. The counters stay if they count the same things.
    pub fn adopt(&mut self, rules: Limit, now: i64, lazy_free: &mut LazyFree) {
        if (rules.per, rules.scope) != (self.rules.per, self.rules.scope) {
            self.clear(lazy_free);
        }
        self.rules = rules;
        self.by_actor.bring_forward(now);
        self.by_item.bring_forward(now);
    }

    /// Prepares for the clock to be set back to `time`: keeps the live counters of the spans that have begun by then.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        self.by_actor.rewind(time, time + self.rules.per.ms() - 1, clock);
        self.by_item.rewind(time, self.first_open(clock)..=self.span_at(time), items, lazy_free);
    }

    pub fn clear(&mut self, lazy_free: &mut LazyFree) {
        self.by_actor.clear(lazy_free);
        self.by_item.clear(lazy_free);
    }

    /// Returns the number of counters that hold an item.
    pub fn pair_count(&self) -> usize {
        self.by_item.len()
    }

    pub fn next_sweep(&self) -> i64 {
        self.by_actor.next_sweep().min(self.by_item.next_sweep())
    }

    /// Begins to drop the counters of deleted items.
    pub fn start_sweep(&mut self) {
        self.by_item.start_sweep();
    }

    /// Returns whether it has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        let (span_ms, earliest) = (self.rules.per.ms(), self.first_open(clock));
        self.by_actor.sweep(clock, span_ms, budget)
            && self.by_item.sweep(earliest, clock.stored_time(), span_ms + clock.lateness_ms(), items, budget)
    }

    pub fn save(&self, signal: usize, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        let section = Section { signal, ..Section::of(Topic::LimitCounter) };
        let by_actor = self.by_actor.live(clock).map(|(actor, counter)| (actor, None, counter));
        let by_item = self.by_item.iter(self.first_open(clock)).map(|(actor, id, counter)| (actor, Some(id), counter));
        for (key, item, Stamped { stamp, number }) in by_actor.chain(by_item) {
            emit(Row { section, key, item, numbers: &[stamp, number as i64] });
        }
    }

    /// Returns `None` if the row is not one that `save` could have made. The caller has checked the actor.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let &[stamp @ 0..=i64::MAX, count @ 1..=i64::MAX] = row.numbers else { return None };
        let counter = Stamped { stamp, number: count as u64 };
        match (row.item, self.is_by_item()) {
            (None, false) if is_storable(count) && stamp <= 2 * LATEST_MS => self.by_actor.set(row.key, counter, clock),
            (Some(id), true) => {
                ensure(counter.number <= MAX_EVENTS_PER_ITEM && stamp <= self.span_at(LATEST_MS))?;
                self.set_on_item(row.key, id, counter, clock, items);
            }
            _ => return None,
        }
        Some(())
    }
}

impl Holder for Limiter {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.by_item.list_held(held);
    }
}
