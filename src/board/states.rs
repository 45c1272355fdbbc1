//! Events of a toggle or a rating, which change the state that an actor has on an item.

use smallvec::SmallVec;

use super::Board;
use super::definition::{SignalKind, Timing};
use super::drain::{NO_RATING, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use super::events::{Action, Event, Mode, Outcome, When};
use super::signals::{ActorKey, First, State};
use crate::collections::Id;
use crate::refusal::{Code, Refusable, Refusal, quoted};

/// A change that nothing can refuse any more.
struct Planned<'a> {
    event: Event<'a>,
    old: State,
    new: State,
    window_at: Option<i64>,
}

impl Board {
    pub(super) fn change_state(&mut self, event: &Event<'_>, value: Option<i64>, when: When) -> Refusable<Outcome> {
        let (actor, signal) = (ActorKey::new(event.actor), &self.signals[event.signal]);
        signal.actors_at(when.at, &self.clock).inspect(|actors| actors.prefetch(&actor));
        let known = self.items.find(event.item);
        let state_in = |signal: usize| known.map(|id| self.signals[signal].state(&actor, id)).unwrap_or_default();
        let old = state_in(event.signal);
        if old.value == value {
            return Ok(Outcome::Duplicate);
        }
        let is_charged = value.is_some() && event.mode != Mode::Import;
        if is_charged && signal.is_over_limit(&actor, when.at) {
            return Err(self.over_limit(event));
        }
        let mut changes = SmallVec::<[_; 2]>::new();
        for signal in self.definition.rivals_of(event.signal).filter(|_| value.is_some()) {
            if let old @ State { value: Some(_), .. } = state_in(signal) {
                changes.push(self.plan(Event { signal, action: Action::Undo, ..*event }, known, old, None, when)?);
            }
        }
        changes.push(self.plan(*event, known, old, value, when)?);

        let id = self.items.acquire(event.item);
        for Planned { event, old, new, window_at } in changes {
            self.commit_at(when.now);
            self.signals[event.signal].set_state(&actor, id, old, new, &mut self.items);
            self.spread_state(&event, id, new.value, window_at);
        }
        if is_charged {
            self.signals[event.signal].charge(&actor, when.at, &self.clock);
        }
        self.items.release(id);
        Ok(Outcome::Counted)
    }

    #[cold]
    fn over_limit(&mut self, event: &Event<'_>) -> Refusal {
        self.outcomes[Outcome::Limited as usize] += 1;
        let (actor, rules) = (quoted(event.actor), &self.definition.signals[event.signal]);
        let (name, limit) = (&rules.name, rules.limit.expect("only a limit can be passed"));
        let cause =
            format_args!("actor {actor} has reached the limit of {} '{name}' events in {}", limit.events.0, limit.per);
        Refusal::new(Code::Limited, cause)
    }

    fn plan<'a>(
        &self,
        event: Event<'a>,
        id: Option<Id>,
        old: State,
        value: Option<i64>,
        When { at, now }: When,
    ) -> Refusable<Planned<'a>> {
        let (kind, is_import) = (self.signals[event.signal].kind, event.mode == Mode::Import);
        let first = if is_import { First::Imported } else { First::At(at) };
        let new = State { value, first: old.first.or((kind == SignalKind::Toggle(Timing::First)).then_some(first)) };
        let window_at = window_time(new, at, now).filter(|_| !is_import);
        if matches!(kind, SignalKind::Toggle(_)) {
            self.check_room(&event, id, toggle_delta(value), window_at, now)?;
        }
        Ok(Planned { event, old, new, window_at })
    }

    /// Undoes the actor's toggles and ratings, erases all trace of the actor, and says how many it undid.
    pub fn forget(&mut self, actor: &[u8]) -> usize {
        let key = ActorKey::new(actor);
        if !self.signals.iter().any(|signal| signal.knows(&key, &self.clock, &self.items)) {
            return 0;
        }
        self.commit();
        (0..self.signals.len()).map(|signal| self.forget_in(signal, actor, &key)).sum()
    }

    fn forget_in(&mut self, signal: usize, actor: &[u8], key: &ActorKey) -> usize {
        let (kind, now) = (self.signals[signal].kind, self.clock.stored_time());
        let pairs = self.signals[signal].remove_actor(key);
        let has_states = !matches!(kind, SignalKind::Count(_));
        let states = pairs.iter().filter(|(id, _)| has_states && !self.items.is_deleted(*id));
        let states =
            states.map(|&(id, number)| (id, State::decode(kind, number))).filter(|(_, state)| state.value.is_some());
        let mut undone: Vec<_> = states.map(|(id, state)| (self.items.name(id).to_vec(), id, state)).collect();
        // Ids and hash order differ from server to server, and the drain queue must not.
        undone.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (item, id, state) in &undone {
            let event = Event { signal, item, actor, action: Action::Undo, at: None, token: None, mode: Mode::Live };
            // Erasure is never refused, so a sum that is at its limit goes without the undo.
            let window_at = window_time(*state, now, now)
                .filter(|at| self.check_room(&event, Some(*id), -1, Some(*at), now).is_ok());
            self.signals[signal].retally(*id, state.value, None, &mut self.items);
            self.spread_state(&event, *id, None, window_at);
        }
        for (id, _) in pairs {
            // Each counts as a write, for its share of expiry.
            self.commit();
            self.lists.note_item(id);
            self.items.release(id);
        }
        undone.len()
    }

    /// Tells the windows and the drain queue of a toggle or rating that has changed.
    fn spread_state(&mut self, event: &Event<'_>, id: Id, value: Option<i64>, window_at: Option<i64>) {
        let is_toggle = matches!(self.signals[event.signal].kind, SignalKind::Toggle(_));
        self.lists.note_item(id);
        if event.mode == Mode::Import {
            return;
        }
        if is_toggle {
            self.add_to_sums(event, id, toggle_delta(value), window_at);
        }
        if let Some(drain) = &mut self.drain {
            let state = if is_toggle { value.map_or(TOGGLE_OFF, |_| TOGGLE_ON) } else { value.unwrap_or(NO_RATING) };
            let signal = self.definition.signals[event.signal].name.as_bytes();
            drain.note(Subject { kind: RowKind::State, signal, item: event.item, actor: event.actor }, state);
        }
    }
}

fn toggle_delta(value: Option<i64>) -> i64 {
    if value.is_some() { 1 } else { -1 }
}

/// When a toggle's change goes in timed windows, if it does. A first time can be ahead of now after a rewind.
fn window_time(state: State, at: i64, now: i64) -> Option<i64> {
    match state.first {
        None => Some(at),
        Some(First::At(first)) => (first <= now).then_some(first),
        Some(First::Imported) => None,
    }
}
