//! Writes about an actor as a whole: blocking, erasing and merging.

use std::ops::Range;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::events::{Action, Event};
use super::states::Landing;
use crate::board::Board;
use crate::board::signals::{ActorKey, State, Tracker};
use crate::collections::Id;

impl Board {
    /// Returns whether that changed anything.
    pub fn set_blocked(&mut self, actor: &[u8], is_blocked: bool) -> bool {
        let changes = self.blocked.has(&ActorKey::new(actor)) != is_blocked;
        if changes {
            self.commit();
            self.blocked.set(actor, is_blocked);
        }
        changes
    }

    /// Returns the range of the one signal, or else of all signals.
    pub(super) fn signal_range(&self, signal: Option<usize>) -> Range<usize> {
        signal.map_or(0..self.signals.len(), |signal| signal..signal + 1)
    }

    fn knows(&self, actor: &ActorKey, signals: Range<usize>) -> bool {
        let people = signals.clone().flat_map(|signal| self.people.of_signal(signal));
        let mut counted_on = people.flat_map(|entry| entry.items_of(actor, self.clock.stored_time()));
        self.signals[signals].iter().any(|signal| signal.knows(actor, &self.clock, &self.items))
            || counted_on.any(|id| !self.items.is_deleted(id))
    }

    /// Undoes the actor's toggles and ratings, and erases all trace of the actor. Returns how many states it undid.
    pub fn forget(&mut self, actor: &[u8], signal: Option<usize>) -> usize {
        let (key, signals) = (ActorKey::new(actor), self.signal_range(signal));
        if !self.knows(&key, signals.clone()) {
            return 0;
        }
        self.commit();
        let mut undone = 0;
        self.take_states(actor, signals.clone(), |board, undo, id, state| {
            undone += usize::from(state.value.is_some());
            board.undo_taken_state(undo, &key, id, state, Some(board.clock.stored_time()));
        });
        signals.for_each(|signal| self.remove_actor(signal, &key, None));
        undone
    }

    /// Gives `to` what `from` has, and returns how many toggles and ratings that moved.
    pub fn merge(&mut self, from: &[u8], to: &[u8]) -> usize {
        let (guest, member, signals) = (ActorKey::new(from), ActorKey::new(to), self.signal_range(None));
        debug_assert_ne!(from, to);
        if self.blocked.has(&guest) || self.blocked.has(&member) || !self.knows(&guest, signals.clone()) {
            return 0;
        }
        self.commit();
        let mut moved = 0;
        // Before a group was defined, the guest may have turned on several of its toggles. All of them move.
        let mut moved_in_groups = HashSet::new();
        self.take_states(from, signals.clone(), |board, undo, id, state| {
            let (signal, state_in) = (undo.signal, |signal: usize| board.signals[signal].states().get(&member, id));
            let has_rival = |rival| state_in(rival).value.is_some() && !moved_in_groups.contains(&(rival, id));
            let own = state_in(signal);
            if state.value.is_none() || own.value.is_some() || board.definition.rivals_of(signal).any(has_rival) {
                board.undo_taken_state(undo, &guest, id, state, state.time.map(|time| time.at));
                return board.keep_time_of_state(signal, &member, id, state, None);
            }
            board.signals[signal].states_mut().set(&member, id, own, state, &mut board.items);
            board.queue_state(signal, undo.item, from, None);
            board.queue_state(signal, undo.item, to, state.value);
            if board.definition.rivals_of(signal).any(|rival| rival > signal) {
                moved_in_groups.insert((signal, id));
            }
            moved += 1;
        });
        signals.for_each(|signal| self.remove_actor(signal, &guest, Some(&member)));
        moved
    }

    /// Removes all of the actor's states. Hands `each` of them over inside an edit, with an event that would undo it.
    fn take_states(
        &mut self,
        actor: &[u8],
        signals: Range<usize>,
        mut each: impl FnMut(&mut Self, &Event<'_>, Id, State),
    ) {
        let key = ActorKey::new(actor);
        for signal in signals {
            let Tracker::States(states) = &mut self.signals[signal].tracker else { continue };
            // In order of id, each table is read from end to end, which is much faster than in order of name.
            let mut taken = states.take_actor(&key, &mut self.items);
            if self.drain.is_some() {
                // Ids differ from server to server, and the order of the drain queue must not.
                taken.sort_by_cached_key(|(id, _)| (self.items.sort_hint(self.items.name(*id)), self.items.name(*id)));
            }
            for (id, state) in taken {
                let item = SmallVec::<[u8; 64]>::from_slice(self.items.name(id));
                self.edit(id, self.clock.write_time(), |board| {
                    each(board, &Event::plain(signal, &item, actor, Action::Undo), id, state);
                    board.signals[signal].states_mut().finish_taking(&key, id, state, &mut board.items);
                });
            }
        }
    }

    /// Takes a state out of the sums, if it stood. Under the former rules, the undo is dated `formerly_at`.
    fn undo_taken_state(&mut self, undo: &Event<'_>, actor: &ActorKey, id: Id, state: State, formerly_at: Option<i64>) {
        if state.value.is_none() {
            return;
        }
        let landing = match formerly_at.and_then(|at| state.added_at(at)) {
            _ if !self.has_former_rules() => Landing::WhereAdded,
            Some(at) if at <= self.clock.stored_time() && self.has_room_for_undo(undo, id, at) => Landing::At(at),
            _ => Landing::Nowhere,
        };
        self.spread_change(undo, actor, id, state, State::default(), landing);
    }

    fn remove_actor(&mut self, signal: usize, actor: &ActorKey, heir: Option<&[u8]>) {
        let Self { signals, people, clock, items, .. } = self;
        let mut held = signals[signal].remove_actor(actor, heir, clock, items);
        people.of_signal_mut(signal).for_each(|entry| entry.remove_actor(actor, heir, clock, items, &mut held));
        for id in held {
            self.edit(id, self.clock.write_time(), |board| board.items.release(id));
        }
    }
}
