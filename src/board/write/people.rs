//! Counting the actors of events among an item's people.

use super::events::{Event, Outcome, When};
use super::values::not_begun;
use crate::board::Board;
use crate::board::signals::ActorKey;
use crate::collections::Id;
use crate::refusal::Refusable;

impl Board {
    /// Follows a count or a backfill. A duplicate shows that its actor is still there, so it takes part too.
    #[inline(never)]
    pub(super) fn note_person(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        guess: Option<Id>,
        outcome: Outcome,
        When { at, now }: When,
    ) {
        let known = self.items.confirm(event.item, guess);
        let takes_part = match outcome {
            // The event has been committed already, so it does no harm to look only once, inside the edit.
            Outcome::Counted => self.people.of_signal(event.signal).next().is_some(),
            Outcome::Duplicate => self.people.of_signal(event.signal).any(|entry| entry.is_news(actor, known, at, now)),
            Outcome::Limited | Outcome::Blocked => false,
        };
        if takes_part && !event.actor.is_empty() {
            let id = known.unwrap_or_else(|| self.items.add(event.item));
            self.edit(id, now, |Self { people, clock, items, .. }| {
                people.of_signal_mut(event.signal).for_each(|entry| entry.note(actor, id, at, clock, items));
            });
        }
    }

    /// Counts an actor among one entry's people, with no event. Returns whether that changed anything.
    pub fn add_person(&mut self, entry: usize, item: &[u8], actor: &[u8], at: i64) -> Refusable<bool> {
        let (actor, now, step_ms) =
            (&ActorKey::new(actor), self.clock.write_time(), self.definition.people[entry].step.ms());
        if at / step_ms > now / step_ms {
            return Err(not_begun());
        }
        let is_news = self.people.all()[entry].is_news(actor, self.items.find(item), at, now);
        if is_news {
            self.edit_named(item, |Self { people, clock, items, .. }, id| {
                people.all_mut()[entry].note(actor, id, at, clock, items)
            });
        }
        Ok(is_news)
    }
}
