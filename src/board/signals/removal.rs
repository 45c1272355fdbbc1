//! Taking an actor out of a signal, to forget them or to pass what they did to another.

use super::{Signal, Tracker};
use crate::board::clock::Clock;
use crate::board::items::Items;
use crate::collections::Id;

impl Signal {
    /// Returns whether the signal has anything on the actor that can be seen.
    pub fn knows(&self, actor: &[u8], clock: &Clock, items: &Items) -> bool {
        let is_tracked = match &self.tracker {
            Tracker::Counts(counts) => counts.knows(actor, clock, items),
            Tracker::States(states) => states.knows(actor, clock, items),
        };
        let mut entries = self.journal.iter().flat_map(|journal| journal.entries_of(actor, clock.stored_time()));
        is_tracked
            || self.limit.as_ref().is_some_and(|limit| limit.knows(actor, clock, items))
            || entries.any(|entry| !items.is_deleted(entry.id))
    }

    /// Removes the actor's marks, latest events, journal entries and limit counter, and gives `heir` all but the
    /// counter. Returns an id for each reference that those had, which the caller must release.
    pub fn remove_actor(&mut self, actor: &[u8], heir: Option<&[u8]>, clock: &Clock, items: &mut Items) -> Vec<Id> {
        debug_assert!(self.as_states().is_none_or(|states| states.of(actor).is_none()), "states are removed first");
        let mut held = Vec::new();
        self.limit.iter_mut().for_each(|limit| limit.remove_actor(actor, items, &mut held));
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.remove_actor(actor, heir, clock, items, &mut held),
            Tracker::States(states) => states.latest.remove_actor(actor, heir, clock, items, &mut held),
        }
        if let Some(journal) = &mut self.journal {
            for entry in journal.take(actor, None, clock.stored_time(), items) {
                if let Some(heir) = heir {
                    entry.hold(items);
                    journal.put(heir, entry);
                }
                entry.segments.inspect(|set| _ = items.release(*set));
                held.push(entry.id);
            }
        }
        held
    }
}
