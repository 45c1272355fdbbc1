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
        signal.prefetch(&actor, when.at, &self.clock);
        let known = self.items.find(event.item);
        let state_in = |signal: usize| known.map(|id| self.signals[signal].state(&actor, id)).unwrap_or_default();
        let old = state_in(event.signal);
        let time = if event.mode == Mode::Import { event.at.map(|_| when.at) } else { Some(when.at) };
        if old.value == value {
            if let Some((id, _)) = known.zip(value.and(time)).filter(|_| event.mode == Mode::Import) {
                self.fill_in_time(event.signal, &actor, id, old, time);
            }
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
            self.signals[event.signal].set_state(&actor, id, old, new, time, &mut self.items);
            self.spread_state(&event, id, new.value, window_at);
        }
        if is_charged {
            self.signals[event.signal].charge(&actor, when.at, &self.clock);
        }
        self.items.release(id);
        Ok(Outcome::Counted)
    }

    fn fill_in_time(&mut self, signal: usize, actor: &ActorKey, id: Id, state: State, time: Option<i64>) {
        if self.signals[signal].keeps_times() && self.signals[signal].time_of(actor, id).is_none() {
            self.commit();
            self.signals[signal].set_state(actor, id, state, state, time, &mut self.items);
            self.lists.note_item(id);
        }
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

    /// Removes a state with its first time, as an undo at `at` would, or with none in total windows only. Says whether it stood.
    pub(super) fn remove_state(&mut self, signal: usize, actor: &[u8], id: Id, at: Option<i64>) -> bool {
        let (key, now) = (ActorKey::new(actor), self.clock.stored_time());
        let state = self.signals[signal].state(&key, id);
        if state == State::default() {
            return false;
        }
        let item = self.items.name(id).to_vec();
        let event = Event { signal, item: &item, actor, action: Action::Undo, at, token: None, mode: Mode::Live };
        // This is never refused, so a sum that is at its limit goes without the undo.
        let has_room = |at: &i64| *at <= now && self.check_room(&event, Some(id), -1, Some(*at), now).is_ok();
        let window_at = at.and_then(|at| window_time(state, at, now)).filter(has_room);
        self.items.hold(id);
        self.signals[signal].set_state(&key, id, state, State::default(), None, &mut self.items);
        if state.value.is_some() {
            self.spread_state(&event, id, None, window_at);
        }
        self.items.release(id);
        state.value.is_some()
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
        self.queue_state(event.signal, event.item, event.actor, value);
    }

    pub(super) fn queue_state(&mut self, signal: usize, item: &[u8], actor: &[u8], value: Option<i64>) {
        let Some(drain) = &mut self.drain else { return };
        let rules = &self.definition.signals[signal];
        let state = match rules.kind {
            SignalKind::Toggle(_) => value.map_or(TOGGLE_OFF, |_| TOGGLE_ON),
            _ => value.unwrap_or(NO_RATING),
        };
        drain.note(Subject { kind: RowKind::State, signal: rules.name.as_bytes(), item, actor }, state);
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
