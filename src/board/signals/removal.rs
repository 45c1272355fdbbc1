//! Taking an actor out of a signal, to forget them or to pass what they did to another.

use super::cooldown::Cooldown;
use super::{ActorKey, Signal};
use crate::board::clock::Clock;
use crate::board::items::Items;
use crate::collections::Id;

impl Signal {
    /// Whether it has anything on the actor that can be seen.
    pub fn knows(&self, actor: &ActorKey, clock: &Clock, items: &Items) -> bool {
        let mut pairs = self.tables.iter().flat_map(|(_, table)| table.pairs_of(actor));
        let mut entries = self.journal.iter().flat_map(|journal| journal.entries_of(actor, clock.stored_time()));
        self.limit_counters.get(actor, clock.late_bound()).is_some()
            || self.latest.of(actor, clock).any(|(id, _)| !items.is_deleted(id))
            || pairs.any(|(id, number)| !items.is_deleted(id) && self.is_live(number, clock))
            || entries.any(|entry| !items.is_deleted(entry.id))
    }

    /// Removes the actor's marks, latest events, journal entries and limit counter, and gives `heir` all but the counter.
    /// No state may stand. Returns an id for each reference that they had, which the caller must release.
    pub fn remove_actor(
        &mut self,
        actor: &ActorKey,
        heir: Option<&ActorKey>,
        clock: &Clock,
        items: &mut Items,
    ) -> Vec<Id> {
        self.limit_counters.remove(actor);
        if let Some(heir) = heir {
            for (id, time) in Vec::from_iter(self.latest.of(actor, clock).filter(|(id, _)| !items.is_deleted(*id))) {
                self.latest.raise(heir, id, time, clock, items);
            }
        }
        let mut held = Vec::from_iter(self.latest.remove_actor(actor));
        let tables: Vec<_> =
            self.tables.iter_mut().map(|(number, table)| (number, table.remove_owner(actor))).collect();
        for (table, pairs) in tables {
            for (id, mark) in pairs {
                if let Some(heir) =
                    heir.filter(|heir| !items.is_deleted(id) && self.outlasts(mark, heir, table, id, clock))
                {
                    self.put(table, heir, id, mark, items);
                }
                held.push(id);
            }
        }
        if let Some(journal) = &mut self.journal {
            for entry in journal.take(actor, None, clock.stored_time(), items) {
                if let Some(heir) = heir {
                    items.hold(entry.id);
                    journal.put(heir, entry);
                }
                held.push(entry.id);
            }
        }
        held
    }

    /// Whether a mark is of use for longer than the one that the actor has.
    fn outlasts(&self, mark: u64, actor: &ActorKey, table: i64, id: Id, clock: &Clock) -> bool {
        let own = self.tables.get(table).and_then(|table| table.get(actor, id)).filter(|own| self.is_live(*own, clock));
        self.is_live(mark, clock) && own.is_none_or(|own| Cooldown::second_of(own) < Cooldown::second_of(mark))
    }
}
