//! Fetching what an event will need, so that it waits for memory as seldom as it can.
//!
//! The actor and the item each take two fetches, of which the second depends on the first. Both first fetches start
//! together, and then both second ones. For many events, each stage is done for all before the next. Nothing here
//! decides anything: a lookup stays safe to use however the board changes meanwhile.

use smallvec::SmallVec;

use super::events::{Event, Outcome};
use crate::board::Board;
use crate::board::people::Headcount;
use crate::board::signals::ActorKey;
use crate::collections::{Fetch, Id, NameFetch, RecordTable};
use crate::refusal::Refusable;

/// What has been worked out ahead of one event.
pub struct Lookup {
    actor: ActorKey,
    /// `Items::confirm` must check this id.
    guess: Option<Id>,
}

struct Fetches<'a> {
    tracked: Fetch<'a>,
    journaled: Fetch<'a>,
    item: NameFetch<'a>,
}

impl Board {
    /// Prepares events that are like `event`, but have these items and actors.
    pub fn look_up_all(&self, event: &Event<'_>, pairs: &[[&[u8]; 2]]) -> Vec<Lookup> {
        let tables = self.signals[event.signal].actors_at(event.at.unwrap_or(self.clock.write_time()), &self.clock);
        let lookup_of = |[_, actor]: &[&[u8]; 2]| Lookup { actor: ActorKey::new(actor), guess: None };
        let mut lookups = Vec::from_iter(pairs.iter().map(lookup_of));
        let start = |([item, _], lookup): (&[&[u8]; 2], &Lookup)| self.start_fetches(tables, item, &lookup.actor);
        let fetches = Vec::from_iter(pairs.iter().zip(&lookups).map(start));
        for (lookup, fetches) in lookups.iter_mut().zip(fetches) {
            lookup.guess = self.finish_fetches(event.signal, fetches);
            if let Some(id) = lookup.guess {
                self.items.prefetch(id);
            }
        }
        lookups
    }

    /// Does what `record` does, for an event that `look_up_all` has prepared.
    pub fn record_looked_up(&mut self, event: &Event<'_>, lookup: &Lookup) -> Refusable<Outcome> {
        debug_assert_eq!(*lookup.actor, *ActorKey::new(event.actor));
        self.record_with(event, &lookup.actor, lookup.guess, self.when(event)?)
    }

    /// Only fetches, for a caller whose events differ in more than their items and actors.
    pub fn prefetch(&self, event: &Event<'_>, pairs: &[[&[u8]; 2]]) {
        self.look_up_all(event, pairs);
    }

    /// Prepares one event, and returns a guess at its item's id. Confirming the guess will fetch the name.
    #[inline(always)]
    pub(super) fn look_up(&self, event: &Event<'_>, actor: &ActorKey, at: i64) -> Option<Id> {
        let tables = self.signals[event.signal].actors_at(at, &self.clock);
        let fetches = self.start_fetches(tables, event.item, actor);
        if self.people.is_empty() {
            self.finish_fetches(event.signal, fetches)
        } else {
            self.finish_with_people(event.signal, actor, fetches)
        }
    }

    #[inline(never)]
    fn finish_with_people(&self, signal: usize, actor: &[u8], fetches: Fetches<'_>) -> Option<Id> {
        let tables = self.people.of_signal(signal).filter_map(Headcount::actors);
        let of_people = SmallVec::<[_; 4]>::from_iter(tables.map(|table| table.start_fetch(actor)));
        let id = self.finish_fetches(signal, fetches);
        of_people.into_iter().for_each(Fetch::finish);
        id.inspect(|id| self.people.of_signal(signal).for_each(|entry| entry.window.prefetch(0, *id)))
    }

    #[inline(always)]
    fn start_fetches<'a>(&'a self, tables: [Option<&'a RecordTable>; 2], item: &[u8], actor: &[u8]) -> Fetches<'a> {
        let tracked = if let Some(table) = tables[0] { table.start_fetch(actor) } else { Fetch::default() };
        let journaled = tables[1].map(|table| table.start_fetch(actor)).unwrap_or_default();
        Fetches { tracked, journaled, item: self.items.start_fetch(item) }
    }

    /// Starts fetching the actor's records and the item's sums, and returns a guess at the item's id.
    #[inline(always)]
    fn finish_fetches(&self, signal: usize, fetches: Fetches<'_>) -> Option<Id> {
        fetches.tracked.finish();
        fetches.journaled.finish();
        let id = fetches.item.guess()?;
        for window in &self.windows {
            window.prefetch(signal, id);
        }
        Some(id)
    }
}
