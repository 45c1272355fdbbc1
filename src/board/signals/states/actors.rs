//! Finding states by something other than their actor: a scan of them all, and the roster that a scan fills.

use std::ops::Range;

use super::States;
use super::roster::{Roster, UNITS_PER_ENTRY};
use super::state::{Layout, State, time_of_key};
use crate::board::items::{Items, Key, LazyFree, UNLISTED};
use crate::board::signals::actor::ActorKey;
use crate::collections::{Budget, Id, PairCursor};

impl States {
    /// Hands `each` the actor's key, the item and the state of a few standing states, as `PairTable::scan` does.
    pub fn scan(
        &self,
        cursor: PairCursor,
        items: &Items,
        mut each: impl FnMut(&[u8], Id, State),
    ) -> Option<PairCursor> {
        let tables = self.tables.as_deref()?;
        tables.states.scan(cursor, |actor, id, number| {
            let state = self.layout.decode(number, tables.times.get(actor, id));
            if state.value.is_some() && !items.is_deleted(id) {
                each(actor, id, state);
            }
        })
    }

    /// Starts or stops keeping a roster.
    pub fn keep_roster(&mut self, has_roster: bool, lazy_free: &mut LazyFree) {
        if has_roster {
            self.roster.get_or_insert_with(|| Box::new(Roster::unindexed()));
        } else if let Some(roster) = self.roster.take() {
            lazy_free.push(*roster);
        }
    }

    pub(super) fn shift_in_roster(&mut self, actor: &[u8], id: Id, old: Key, new: Key) {
        if let Some(roster) = &mut self.roster {
            roster.shift(id, &ActorKey::id_of(actor), old, new);
        }
    }

    /// Goes on putting older states into the roster, and returns whether the roster is complete.
    pub fn index_actors(&mut self, items: &Items, budget: &mut Budget) -> bool {
        while let Some(cursor) = self.roster.as_ref().and_then(|roster| roster.unindexed) {
            if self.tables.is_some() && !budget.take() {
                return false;
            }
            let mut roster = self.roster.take().expect("the cursor is the roster's");
            roster.unindexed = self.scan(cursor, items, |actor, id, state| {
                roster.shift(id, &ActorKey::id_of(actor), UNLISTED, state.roster_key());
                budget.spend(UNITS_PER_ENTRY);
            });
            self.roster = Some(roster);
        }
        true
    }

    /// Returns a page of the item's actors, each with the value and the time of their state. The roster must be
    /// complete.
    pub fn actors_of(&self, id: Id, positions: Range<usize>) -> Vec<(&[u8], i64, Option<i64>)> {
        let page = self.roster.as_ref().map(|roster| roster.page(id, positions)).unwrap_or_default();
        let value_of = |actor| match self.layout {
            Layout::Rating => self.get(&ActorKey::new(actor), id).value.unwrap_or(0),
            Layout::Toggle | Layout::ToggleWithFirst => 0,
        };
        page.into_iter().map(|(actor, key)| (actor, value_of(actor), time_of_key(key))).collect()
    }

    /// Panics unless the roster agrees with the states.
    pub fn audit(&self, items: &Items) {
        let Some(roster) = &self.roster else { return };
        let (mut states, mut cursor) = (Vec::new(), Some(PairCursor::default()));
        while let Some(from) = cursor {
            cursor = self.scan(from, items, |actor, id, state| {
                states.push((id, state.roster_key(), ActorKey::id_of(actor).to_vec()));
            });
        }
        roster.audit(states);
    }
}
