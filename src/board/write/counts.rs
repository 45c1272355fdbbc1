//! Events of a count: dedup and limits, imports and backfills.

use super::events::{Event, Outcome, When};
use super::sums::count_row;
use crate::board::Board;
use crate::board::drain::{RowKind, Subject};
use crate::board::signals::ActorKey;
use crate::collections::Id;
use crate::refusal::Refusable;

impl Board {
    /// The count that imports have given the item.
    pub(super) fn imported(&self, signal: usize, item: &[u8]) -> i64 {
        self.items.find(item).map_or(0, |id| self.signals[signal].tally().get(id))
    }

    pub(super) fn count(&mut self, event: &Event<'_>, delta: i64, When { at, now }: When) -> Refusable<Outcome> {
        let (actor, signal) = (ActorKey::new(event.actor), &self.signals[event.signal]);
        signal.prefetch(&actor, at, &self.clock);
        let known = self.items.find(event.item);
        known.inspect(|id| self.windows.iter().for_each(|window| window.prefetch(event.signal, *id)));
        let (is_limited, is_held) = (signal.limit.is_some(), signal.has_exact_marks());
        // Otherwise nothing can refuse the event after dedup, and one lookup both checks and marks.
        if is_limited || !self.surely_has_room(delta) || (known.is_none() && signal.is_approximate()) {
            if signal.marks_of(&actor, at, &self.clock).is_duplicate(known, || event.item) {
                return Ok(Outcome::Duplicate);
            }
            if signal.is_over_limit(&actor, at) {
                return Ok(Outcome::Limited);
            }
            self.check_room(event, known, delta, Some(at), now)?;
        }
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        if !self.signals[event.signal].mark(&actor, id, at, &self.clock, &mut self.items) {
            return Ok(Outcome::Duplicate);
        }
        self.add_count(event, id, delta, When { at, now }, is_held);
        if is_limited {
            self.signals[event.signal].charge(&actor, at, &self.clock);
        }
        Ok(Outcome::Counted)
    }

    /// Unless the item `is_held`, a sum that comes to 0 could free it midway.
    #[inline(always)]
    fn add_count(&mut self, event: &Event<'_>, id: Id, delta: i64, when: When, is_held: bool) {
        if !is_held {
            self.items.hold(id);
        }
        self.commit_at(when.now);
        self.add_to_sums(event, id, delta, Some(when.at));
        self.lists.note_item(id);
        if !is_held {
            self.items.release(id);
        }
    }

    pub(super) fn backfill(&mut self, event: &Event<'_>, delta: i64, when: When) -> Refusable<Outcome> {
        let known = self.items.find(event.item);
        self.check_room(event, known, delta, Some(when.at), when.now)?;
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        self.add_count(event, id, delta, when, false);
        Ok(Outcome::Counted)
    }

    pub(super) fn import_count(&mut self, event: &Event<'_>, value: i64) -> Refusable<Outcome> {
        let known = self.items.find(event.item);
        let delta = value - self.imported(event.signal, event.item);
        if delta == 0 {
            return Ok(Outcome::Duplicate);
        }
        self.check_room(event, known, delta, None, 0)?;
        let id = self.items.acquire(event.item);
        self.commit();
        self.volume = self.volume.saturating_add(delta.abs());
        self.signals[event.signal].import(id, delta, &mut self.items);
        if let Some(drain) = &mut self.drain {
            let rules = &self.definition.signals[event.signal];
            drain.note_import(
                Subject { kind: RowKind::ImportedCount(rules.decimals), ..count_row(rules, event.item) },
                value,
            );
        }
        self.lists.note_item(id);
        self.items.release(id);
        Ok(Outcome::Counted)
    }
}
