//! Deciding whether an event counts, and passing it on to the windows, the lists and the drain.

use super::Board;
use super::definition::{ClockKind, SignalKind, Timing, WindowKind};
use super::drain::{NO_RATING, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use super::items::LARGEST_SUM;
use super::signals::{ActorKey, First, State, token_digest};
use super::windows::Increment;
use crate::collections::Id;
use crate::refusal::{Code, Refusable, Refusal, invalid, quoted};

/// It must suit the signal's kind.
#[derive(Clone, Copy)]
pub enum Action {
    Count(i64),
    /// A rating in millionths, or 0 to turn a toggle on.
    Set(i64),
    Undo,
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub signal: usize,
    pub item: &'a [u8],
    pub actor: &'a [u8],
    pub action: Action,
    pub at: Option<i64>,
    pub token: Option<&'a [u8]>,
    pub is_import: bool,
}

impl Event<'_> {
    fn increment(&self, id: Id, delta: i64, at: i64) -> Increment {
        Increment { signal: self.signal, is_toggle: !matches!(self.action, Action::Count(_)), id, delta, at }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Counted,
    Duplicate,
    Limited,
}

/// When an event happens, and the board's time once it has.
#[derive(Clone, Copy)]
struct When {
    at: i64,
    now: i64,
}

impl Board {
    pub fn record(&mut self, event: &Event<'_>) -> Refusable<Outcome> {
        let when = self.when(event.at)?;
        let outcome = match event.token {
            Some(token) => self.apply_once(event, token, when)?,
            None => self.apply(event, when)?,
        };
        if when.now > self.clock.write_time() {
            self.commit_at(when.now);
        }
        self.outcomes[outcome as usize] += 1;
        Ok(outcome)
    }

    fn apply(&mut self, event: &Event<'_>, when: When) -> Refusable<Outcome> {
        match event.action {
            Action::Count(value) if event.is_import => self.import_count(event, value),
            Action::Count(value) => self.count(event, value, when),
            Action::Set(value) => self.change_state(event, Some(value), when),
            Action::Undo => self.change_state(event, None, when),
        }
    }

    fn apply_once(&mut self, event: &Event<'_>, token: &[u8], when: When) -> Refusable<Outcome> {
        let token = token_digest(token, event.item, event.actor, matches!(event.action, Action::Undo));
        if self.signals[event.signal].has_token(&token, self.clock.late_bound_at(when.now)) {
            return Ok(Outcome::Duplicate);
        }
        let outcome = self.apply(event, when)?;
        self.commit_at(when.now);
        let stamp = when.now.max(event.at.unwrap_or(0));
        self.signals[event.signal].add_token(&token, stamp, &self.clock);
        Ok(outcome)
    }

    /// Starts fetching what events of these items and actors will need. Done for many at once, the waits overlap.
    pub fn prefetch(&self, event: &Event<'_>, pairs: &[[&[u8]; 2]]) {
        let (signal, clock) = (&self.signals[event.signal], &self.clock);
        if let Some(actors) = signal.actors_at(event.at.unwrap_or(clock.write_time()), clock) {
            actors.prefetch_all(pairs.iter().map(|[_, actor]| ActorKey::new(actor)));
        }
        self.items.prefetch_named(pairs.iter().map(|[item, _]| *item));
    }

    fn when(&self, given: Option<i64>) -> Refusable<When> {
        let now = self.clock.write_time();
        let Some(at) = given else { return Ok(When { at: now, now }) };
        let earliest = self.clock.late_bound_at(now);
        match self.definition.clock {
            _ if at < earliest => Err(self.too_late(at, earliest)),
            ClockKind::Wall => Ok(When { at: at.min(now), now }),
            ClockKind::Event => Ok(When { at, now: at.max(now) }),
        }
    }

    #[cold]
    fn too_late(&self, at: i64, earliest: i64) -> Refusal {
        let mut cause = format!(
            "AT {at} is before {earliest}, the earliest that a lateness of {} allows",
            self.definition.lateness
        );
        if self.definition.clock == ClockKind::Event {
            cause += &format!(
                "; on the event clock, now ({}) is the latest time seen, so one event dated in the future may have \
                 moved it. HOT.TICK key time FORCE sets it back, and empties the timed windows",
                self.clock.stored_time()
            );
        }
        Refusal::new(Code::Late, cause)
    }

    /// The count that imports have given the item.
    pub fn imported(&self, signal: usize, item: &[u8]) -> i64 {
        self.items.find(item).map_or(0, |id| self.signals[signal].tally().get(id))
    }

    fn count(&mut self, event: &Event<'_>, delta: i64, When { at, now }: When) -> Refusable<Outcome> {
        let (actor, signal) = (ActorKey::new(event.actor), &self.signals[event.signal]);
        signal.actors_at(at, &self.clock).inspect(|actors| actors.prefetch(&actor));
        let known = self.items.find(event.item);
        known.inspect(|id| self.windows.iter().for_each(|window| window.prefetch(event.signal, *id)));
        let is_limited = signal.limit.is_some();
        // Otherwise nothing can refuse the event after dedup, and one lookup both checks and marks.
        if is_limited || !self.surely_has_room(delta) {
            if known.is_some_and(|id| signal.is_duplicate(&actor, id, at, &self.clock)) {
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
        self.items.hold(id);
        self.commit_at(now);
        if is_limited {
            self.signals[event.signal].charge(&actor, at, &self.clock);
        }
        self.add_to_sums(event, id, delta, Some(at));
        self.lists.note_item(id);
        self.items.release(id);
        Ok(Outcome::Counted)
    }

    fn import_count(&mut self, event: &Event<'_>, value: i64) -> Refusable<Outcome> {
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
        self.lists.note_item(id);
        self.items.release(id);
        Ok(Outcome::Counted)
    }

    fn change_state(&mut self, event: &Event<'_>, value: Option<i64>, When { at, now }: When) -> Refusable<Outcome> {
        let (actor, signal) = (ActorKey::new(event.actor), &self.signals[event.signal]);
        signal.actors_at(at, &self.clock).inspect(|actors| actors.prefetch(&actor));
        let known = self.items.find(event.item);
        let old = known.map(|id| signal.state(&actor, id)).unwrap_or_default();
        if old.value == value {
            return Ok(Outcome::Duplicate);
        }
        let is_charged = value.is_some() && !event.is_import;
        if let Some(limit) = signal.limit.filter(|_| is_charged && signal.is_over_limit(&actor, at)) {
            self.outcomes[Outcome::Limited as usize] += 1;
            let (actor, name) = (quoted(event.actor), &self.definition.signals[event.signal].name);
            let cause = format_args!(
                "actor {actor} has reached the limit of {} '{name}' events in {}",
                limit.events.0, limit.per
            );
            return Err(Refusal::new(Code::Limited, cause));
        }
        let first = if event.is_import { First::Imported } else { First::At(at) };
        let new =
            State { value, first: old.first.or((signal.kind == SignalKind::Toggle(Timing::First)).then_some(first)) };
        let window_at = window_time(new, at, now).filter(|_| !event.is_import);
        if matches!(signal.kind, SignalKind::Toggle(_)) {
            self.check_room(event, known, toggle_delta(value), window_at, now)?;
        }
        let id = self.items.acquire(event.item);
        self.commit_at(now);
        let signal = &mut self.signals[event.signal];
        signal.set_state(&actor, id, old, new, &mut self.items);
        if is_charged {
            signal.charge(&actor, at, &self.clock);
        }
        self.spread_state(event, id, value, window_at);
        self.items.release(id);
        Ok(Outcome::Counted)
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
            let event = Event { signal, item, actor, action: Action::Undo, at: None, token: None, is_import: false };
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
        if event.is_import {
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

    fn add_to_sums(&mut self, event: &Event<'_>, id: Id, delta: i64, at: Option<i64>) {
        self.volume = self.volume.saturating_add(delta.abs());
        if let Some(at) = at {
            let increment = event.increment(id, delta, at);
            self.windows.iter_mut().for_each(|window| window.add(increment, &self.clock, &mut self.items));
        }
        if let Some(drain) = &mut self.drain {
            drain.note(count_row(&self.definition.signals[event.signal].name, event.item), delta);
        }
    }

    fn surely_has_room(&self, delta: i64) -> bool {
        self.volume <= LARGEST_SUM - delta.abs()
    }

    fn check_room(&self, event: &Event<'_>, id: Option<Id>, delta: i64, at: Option<i64>, now: i64) -> Refusable<()> {
        if self.surely_has_room(delta) {
            return Ok(());
        }
        let name = &self.definition.signals[event.signal].name;
        let in_windows = self.windows.iter().zip(&self.definition.windows).filter_map(|(window, rules)| {
            let sum = window.sum_under(event.increment(id?, delta, at.unwrap_or(now)), now, &self.clock);
            if rules.kind == WindowKind::Total {
                Some(sum + self.signals[event.signal].tally().get(id?))
            } else {
                at.map(|_| sum)
            }
        });
        let drain = self.drain.as_ref().filter(|_| !event.is_import);
        let waiting = drain.map(|drain| drain.waiting_delta(count_row(name, event.item)));
        if in_windows.chain(waiting).any(|sum| (sum + delta).abs() > LARGEST_SUM) {
            return Err(invalid!("the '{name}' sum of item {} would pass the limit of 2^51", quoted(event.item)));
        }
        Ok(())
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

fn count_row<'a>(signal: &'a str, item: &'a [u8]) -> Subject<'a> {
    Subject { kind: RowKind::Count, signal: signal.as_bytes(), item, actor: &[] }
}
