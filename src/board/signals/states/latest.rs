//! The time of the latest event on each toggle or rating, by which a delayed event is known to be out of date.
//!
//! A state that stands has its own time. This table has the times that no state shows: those of an undo, of an event
//! that changed nothing, and of a switch-on elsewhere in the group. It keeps each until the late bound reaches it.

use crate::board::clock::Clock;
use crate::board::items::{Items, LazyFree};
use crate::board::records::{ExpiringPairs, Stamped};
use crate::collections::{Budget, Id, footprint};

/// A pair's stamp is the time.
#[derive(Default)]
pub struct LatestEvents(pub ExpiringPairs<0>);

footprint!(LatestEvents: 0);

fn earliest(clock: &Clock) -> i64 {
    clock.late_bound() + 1
}

impl LatestEvents {
    pub fn get(&self, actor: &[u8], id: Id, clock: &Clock) -> Option<i64> {
        self.0.get(actor, id, earliest(clock)).map(|record| record.stamp)
    }

    /// Does nothing if it has a later time, or if no event can be earlier than `time` any more.
    pub fn raise(&mut self, actor: &[u8], id: Id, time: i64, clock: &Clock, items: &mut Items) {
        if time > self.get(actor, id, clock).unwrap_or(clock.late_bound()) {
            self.0.set(actor, id, Stamped { stamp: time, number: 0 }, time + clock.lateness_ms(), items);
        }
    }

    /// Returns the items on which the actor has a time. Some may be deleted.
    pub fn items_of(&self, actor: &[u8], clock: &Clock) -> impl Iterator<Item = Id> {
        self.0.of(actor, earliest(clock)).map(|(id, _)| id)
    }

    pub fn iter(&self, clock: &Clock) -> impl Iterator<Item = (&[u8], Id, i64)> {
        self.0.iter(earliest(clock)).map(|(actor, id, record)| (actor, id, record.stamp))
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
        let taken = self.0.take_actor(actor, earliest(clock), items, held);
        if let Some(heir) = heir {
            taken.into_iter().for_each(|(id, record)| self.raise(heir, id, record.stamp, clock, items));
        }
    }

    /// Prepares for the clock to be set back to `time`: voids the times that are later, and those that have expired.
    pub fn rewind(&mut self, time: i64, clock: &Clock, items: &mut Items, lazy_free: &mut LazyFree) {
        self.0.rewind(time, earliest(clock)..=time, items, lazy_free);
    }

    /// Returns whether it has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        self.0.sweep(earliest(clock), clock.stored_time(), clock.lateness_ms(), items, budget)
    }
}
