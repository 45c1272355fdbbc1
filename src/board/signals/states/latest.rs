//! The time of the latest event on each toggle or rating, by which a delayed event is known to be out of date.
//!
//! A state that stands has its own time. This table has the times that no state shows: those of an undo, of an event
//! that changed nothing, and of a switch-on elsewhere in the group. It keeps each until the late bound reaches it.

use crate::board::clock::{Clock, NEVER, SweepTimer};
use crate::board::items::{HeldPairs, Holder, Items, LazyFree};
use crate::board::records::Generations;
use crate::collections::{Budget, Id, footprint};

use super::state::{TIME_BITS, time_in};

/// After this generation, a clock repair copies what is valid to a new table. That is slow, but no real board gets so
/// far.
const LAST_GENERATION: u64 = 255;

#[derive(Default)]
struct LatestTimes {
    /// A pair's number has the time in its low bits, and the generation above them.
    pairs: HeldPairs,
    generations: Generations,
    sweep_timer: SweepTimer,
}

/// The table is boxed, so that a signal that has no such times pays for one pointer.
#[derive(Default)]
pub struct LatestEvents(Option<Box<LatestTimes>>);

footprint!(LatestTimes: pairs);
footprint!(LatestEvents: 0);

fn live_time(number: u64, generations: &Generations, clock: &Clock) -> Option<i64> {
    Some(time_in(number)).filter(|time| *time > clock.late_bound() && generations.is_valid(number >> TIME_BITS, *time))
}

impl LatestEvents {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |table| table.pairs.len())
    }

    pub fn get(&self, actor: &[u8], id: Id, clock: &Clock) -> Option<i64> {
        let table = self.0.as_ref()?;
        live_time(table.pairs.get(actor, id)?, &table.generations, clock)
    }

    /// Does nothing if it has a later time, or if no event can be earlier than `time` any more.
    pub fn raise(&mut self, actor: &[u8], id: Id, time: i64, clock: &Clock, items: &mut Items) {
        if time > self.get(actor, id, clock).unwrap_or(clock.late_bound()) {
            let table = self.0.get_or_insert_default();
            table.pairs.set(actor, id, table.generations.current() << TIME_BITS | time as u64, items);
            table.sweep_timer.note_expiry(time + clock.lateness_ms());
        }
    }

    /// Returns the actor's items and times. Some items may be deleted.
    pub fn of(&self, actor: &[u8], clock: &Clock) -> impl Iterator<Item = (Id, i64)> {
        self.0.iter().flat_map(move |table| {
            let pairs = table.pairs.pairs_of(actor);
            pairs.filter_map(|(id, number)| Some((id, live_time(number, &table.generations, clock)?)))
        })
    }

    pub fn iter(&self, clock: &Clock) -> impl Iterator<Item = (&[u8], Id, i64)> {
        self.0.iter().flat_map(move |table| {
            let pairs = table.pairs.iter().flat_map(|(actor, pairs)| pairs.map(move |pair| (actor, pair)));
            pairs.filter_map(|(actor, (id, number))| Some((actor, id, live_time(number, &table.generations, clock)?)))
        })
    }

    /// Removes the actor's times, and gives them to the heir. Adds their items to `held`, and the caller must release
    /// those.
    pub fn remove_actor(
        &mut self,
        actor: &[u8],
        heir: Option<&[u8]>,
        clock: &Clock,
        items: &mut Items,
        held: &mut Vec<Id>,
    ) {
        for (id, number) in self.0.as_mut().map(|table| table.pairs.take_actor(actor)).unwrap_or_default() {
            let time = self.0.as_ref().and_then(|table| live_time(number, &table.generations, clock));
            if let (Some(heir), Some(time), false) = (heir, time, items.is_deleted(id)) {
                self.raise(heir, id, time, clock, items);
            }
            held.push(id);
        }
    }

    /// Prepares for the clock to be set back to `time`: voids the times that are later, and those that have expired.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        if self.0.as_ref().is_some_and(|table| table.generations.current() == LAST_GENERATION) {
            let old = std::mem::take(self);
            old.iter(clock).for_each(|(actor, id, time)| self.raise(actor, id, time, clock, items));
            old.discard(lazy_free);
        }
        self.0.iter_mut().for_each(|table| table.generations.keep_only(clock.late_bound() + 1..=time));
        self.bring_forward(time);
    }

    pub fn bring_forward(&mut self, now: i64) {
        self.0.iter_mut().for_each(|table| table.sweep_timer.bring_forward(now));
    }

    pub fn next_sweep(&self) -> i64 {
        self.0.as_ref().map_or(NEVER, |table| table.sweep_timer.due())
    }

    pub fn start_sweep(&mut self) {
        self.0.iter_mut().for_each(|table| table.pairs.start_sweep());
    }

    /// Returns whether it has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        let Some(LatestTimes { pairs, generations, sweep_timer }) = self.0.as_deref_mut() else { return true };
        while pairs.sweep(items, budget, |number| live_time(number, generations, clock).is_some()) {
            if pairs.owners().is_empty() {
                self.0 = None;
                return true;
            }
            if !sweep_timer.start(clock.stored_time(), clock.lateness_ms()) {
                return true;
            }
            pairs.start_sweep();
        }
        false
    }

    pub fn discard(self, lazy_free: &mut LazyFree) {
        self.0.into_iter().for_each(|table| lazy_free.push(table.pairs));
    }
}

impl Holder for LatestEvents {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.iter().for_each(|table| table.pairs.list_held(held));
    }
}
