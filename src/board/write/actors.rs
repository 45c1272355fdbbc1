//! Writes about an actor as a whole: blocking, erasing and merging.

use std::ops::Range;

use super::states::Landing;
use crate::board::Board;
use crate::board::signals::{ActorKey, State};
use crate::collections::Id;

impl Board {
    /// Says whether that changed anything.
    pub fn set_blocked(&mut self, actor: &[u8], is_blocked: bool) -> bool {
        let changes = self.blocked.has(actor) != is_blocked;
        if changes {
            self.commit();
            self.blocked.set(actor, is_blocked);
        }
        changes
    }

    /// One, or all.
    pub(super) fn signal_range(&self, signal: Option<usize>) -> Range<usize> {
        signal.map_or(0..self.signals.len(), |signal| signal..signal + 1)
    }

    fn knows(&self, actor: &ActorKey, signals: Range<usize>) -> bool {
        self.signals[signals].iter().any(|signal| signal.knows(actor, &self.clock, &self.items))
    }

    /// By signal and then by name: ids and hash order differ from server to server, and the drain queue must not.
    fn sorted_states(&self, actor: &ActorKey, signals: Range<usize>) -> Vec<(usize, Id, State)> {
        let of_signal =
            |signal: usize| self.signals[signal].states_of(actor).map(move |(id, state)| (signal, id, state));
        let mut states: Vec<_> = signals.flat_map(of_signal).filter(|(_, id, _)| !self.items.is_deleted(*id)).collect();
        states.sort_by_cached_key(|(signal, id, _)| (*signal, self.items.name(*id)));
        states
    }

    /// Undoes the actor's toggles and ratings, erases all trace of the actor, and says how many it undid.
    pub fn forget(&mut self, actor: &[u8], signal: Option<usize>) -> usize {
        let (key, signals) = (ActorKey::new(actor), self.signal_range(signal));
        if !self.knows(&key, signals.clone()) {
            return 0;
        }
        self.commit();
        let (states, now) = (self.sorted_states(&key, signals.clone()), self.clock.stored_time());
        self.commit_each(states.len());
        let landing = if self.has_former_rules() { Landing::At(now) } else { Landing::WhereAdded };
        let undone =
            states.into_iter().filter(|(signal, id, _)| self.remove_state(*signal, actor, *id, landing)).count();
        signals.for_each(|signal| self.remove_actor(signal, &key, None));
        undone
    }

    /// Gives `to` what `from` has, and says how many toggles and ratings that moved.
    pub fn merge(&mut self, from: &[u8], to: &[u8]) -> usize {
        let (guest, member, signals) = (ActorKey::new(from), ActorKey::new(to), self.signal_range(None));
        if self.blocked.has(from) || self.blocked.has(to) || !self.knows(&guest, signals.clone()) {
            return 0;
        }
        self.commit();
        let can_move = |&(signal, id, state): &(usize, Id, State)| {
            let mut group = self.definition.rivals_of(signal).chain([signal]);
            state.value.is_some() && group.all(|signal| self.signals[signal].state(&member, id).value.is_none())
        };
        let states = self.sorted_states(&guest, signals.clone());
        let moving: Vec<_> = states.iter().map(can_move).collect();
        self.commit_each(states.len());
        for ((signal, id, state), &moves) in states.into_iter().zip(&moving) {
            let time = self.signals[signal].time_of(&guest, id);
            if !moves {
                let formerly = time.map_or(Landing::Nowhere, |time| Landing::At(time.at));
                let landing = if self.has_former_rules() { formerly } else { Landing::WhereAdded };
                self.remove_state(signal, from, id, landing);
                continue;
            }
            let (item, replaced) = (self.items.name(id).to_vec(), self.signals[signal].state(&member, id));
            self.signals[signal].set_state(&member, id, replaced, state, time, &mut self.items);
            self.signals[signal].set_state(&guest, id, state, State::default(), None, &mut self.items);
            self.queue_state(signal, &item, from, None);
            self.queue_state(signal, &item, to, state.value);
            self.lists.note_item(id);
        }
        signals.for_each(|signal| self.remove_actor(signal, &guest, Some(&member)));
        moving.into_iter().filter(|moves| *moves).count()
    }

    /// Each change counts as a write, for its share of expiry.
    fn commit_each(&mut self, changes: usize) {
        self.revision += changes as u64;
    }

    fn remove_actor(&mut self, signal: usize, actor: &ActorKey, heir: Option<&ActorKey>) {
        let held = self.signals[signal].remove_actor(actor, heir, &self.clock, &mut self.items);
        self.commit_each(held.len());
        for id in held {
            self.lists.note_item(id);
            self.items.release(id);
        }
    }
}
