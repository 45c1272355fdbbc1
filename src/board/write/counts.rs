//! Events of a count: dedup and limits, imports and backfills.

use super::events::{Event, Outcome, When};
use super::sums::count_row;
use crate::board::Board;
use crate::board::drain::{RowKind, Subject};
use crate::board::signals::ActorKey;
use crate::collections::Id;
use crate::refusal::Refusable;

impl Board {
    /// Returns the count that imports have given the item.
    pub(super) fn imported(&self, signal: usize, item: &[u8]) -> i64 {
        self.items.find(item).map_or(0, |id| self.signals[signal].tally().get(id))
    }

    #[inline(always)]
    pub(super) fn count(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        known: Option<Id>,
        delta: i64,
        when: When,
    ) -> Refusable<Outcome> {
        let (When { at, now }, signal) = (when, &self.signals[event.signal]);
        let (is_limited, is_approximate) = (signal.limit.is_some(), signal.counts().is_approximate());
        // Otherwise nothing can refuse the event after dedup, and one lookup both checks and marks.
        if (is_limited || !self.surely_has_room(delta) || (known.is_none() && is_approximate))
            && let Some(outcome) = self.check_count(event, actor, known, delta, when)?
        {
            return Ok(outcome);
        }
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        // Marking is the last check. It changes nothing unless the event counts.
        if !self.signals[event.signal].counts_mut().mark(actor, id, at, &self.clock, &mut self.items) {
            debug_assert!(known.is_some(), "a new item is left with no reference");
            return Ok(Outcome::Duplicate);
        }
        self.edit(
            id,
            now,
            #[inline(always)]
            |board| {
                board.add_count(event, id, delta, at);
                if is_limited {
                    board.charge(event.signal, actor, id, at);
                }
            },
        );
        Ok(Outcome::Counted)
    }

    /// Counts an event against its signal's limit, if there is one.
    #[inline(never)]
    pub(super) fn charge(&mut self, signal: usize, actor: &ActorKey, id: Id, at: i64) {
        if let Some(limit) = &mut self.signals[signal].limit {
            limit.charge(actor, id, at, &self.clock, &mut self.items);
        }
    }

    /// Returns the event's outcome, unless it would count.
    #[inline(never)]
    fn check_count(
        &self,
        event: &Event<'_>,
        actor: &ActorKey,
        id: Option<Id>,
        delta: i64,
        When { at, now }: When,
    ) -> Refusable<Option<Outcome>> {
        let signal = &self.signals[event.signal];
        if signal.counts().marks_of(actor, at, &self.clock).is_some_and(|marks| marks.refuse(id, || event.item)) {
            Ok(Some(Outcome::Duplicate))
        } else if signal.is_over_limit(actor, id, at) {
            Ok(Some(Outcome::Limited))
        } else {
            self.check_room(event, id, delta, Some(at), now).map(|()| None)
        }
    }

    #[inline(never)]
    pub(super) fn backfill(
        &mut self,
        event: &Event<'_>,
        known: Option<Id>,
        delta: i64,
        When { at, now }: When,
    ) -> Refusable<Outcome> {
        self.check_room(event, known, delta, Some(at), now)?;
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        self.edit(id, now, |board| board.add_count(event, id, delta, at));
        Ok(Outcome::Counted)
    }

    #[inline(never)]
    pub(super) fn import_count(&mut self, event: &Event<'_>, known: Option<Id>, value: i64) -> Refusable<Outcome> {
        let delta = value - self.imported(event.signal, event.item);
        if delta == 0 {
            return Ok(Outcome::Duplicate);
        }
        self.check_room(event, known, delta, None, 0)?;
        self.edit_named(event.item, |board, id| board.add_to_imported(event.signal, id, delta));
        if let Some(drain) = &mut self.drain {
            let rules = &self.definition.signals[event.signal];
            drain.note_import(
                Subject { kind: RowKind::ImportedCount(rules.decimals), ..count_row(rules, event.item) },
                value,
            );
        }
        Ok(Outcome::Counted)
    }

    pub(super) fn add_to_imported(&mut self, signal: usize, id: Id, delta: i64) {
        self.items.assert_pinned(id);
        self.volume = self.volume.saturating_add(delta.abs());
        self.signals[signal].counts_mut().import(id, delta, &mut self.items);
    }
}
