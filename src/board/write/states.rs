//! Events of a toggle or a rating, which change the state that an actor has on an item.

use super::events::{Action, Event, Mode, Outcome, When};
use crate::board::Board;
use crate::board::definition::{LimitScope, SignalKind, SignalRules, Timing};
use crate::board::drain::{NO_RATING, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use crate::board::signals::{ActorKey, Added, First, JournalEntry, State, StateTime};
use crate::collections::Id;
use crate::refusal::{Code, Refusable, Refusal, quoted};

/// Where the change of a toggle goes in timed windows.
#[derive(Clone, Copy)]
pub(super) enum Landing {
    Nowhere,
    /// The change goes into every window, at this time.
    At(i64),
    /// The undo comes out of the windows that still hold the switch-on, at the time to which the switch-on was added.
    WhereAdded,
}

impl Landing {
    fn time(self) -> Option<i64> {
        if let Self::At(at) = self { Some(at) } else { None }
    }
}

/// A change that nothing can refuse any more.
struct Planned<'a> {
    event: Event<'a>,
    old: State,
    new: State,
    landing: Landing,
}

impl Board {
    pub(super) fn change_state(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        known: Option<Id>,
        value: Option<i64>,
        when: When,
    ) -> Refusable<Outcome> {
        let signal = &self.signals[event.signal];
        let state_in = |signal: usize| known.map(|id| self.signals[signal].states().get(actor, id)).unwrap_or_default();
        let (old, is_import) = (state_in(event.signal), event.mode == Mode::Import);
        if !is_import && known.is_some_and(|id| self.is_out_of_date(event, actor, id, old, when)) {
            return Ok(Outcome::Duplicate);
        }
        if old.value == value {
            self.repeat_state(event, actor, known, old, when);
            return Ok(Outcome::Duplicate);
        }
        let is_charged = value.is_some() && !is_import;
        if is_charged && signal.is_over_limit(actor, known, when.at) {
            return Err(self.over_limit(event));
        }
        let (mut undos, mut absent_rivals) = (Vec::new(), Vec::new());
        if value.is_some() {
            for (signal, rival) in self.definition.rivals_of(event.signal).map(|signal| (signal, state_in(signal))) {
                let undo = Event { signal, action: Action::Undo, ..*event };
                match rival.value {
                    Some(_) => undos.push(self.plan(undo, known, rival, None, when)?),
                    None => absent_rivals.push(signal),
                }
            }
        }
        let change = self.plan(*event, known, old, value, when)?;

        // A switch-on undoes the others of its group. The tables may hold one that the board has lost or deleted.
        absent_rivals.into_iter().for_each(|signal| self.queue_state_for_tables(&Event { signal, ..*event }, None));
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        self.edit(id, when.now, |board| {
            let time = (!is_import || event.at.is_some()).then_some(when.at);
            undos.iter().for_each(|undo| _ = board.make_change(undo, actor, id, time));
            let new = board.make_change(&change, actor, id, time);
            if is_charged {
                board.charge(event.signal, actor, id, when.at);
            }
            if !is_import {
                let signals = board.signals_lacking_time(event, actor, Some(id), new, when);
                signals.into_iter().for_each(|signal| board.note_as_latest(signal, actor, id, when.at));
            }
        });
        Ok(Outcome::Counted)
    }

    /// Handles an event that leaves the state as it is. The event's time may still be news.
    fn repeat_state(&mut self, event: &Event<'_>, actor: &ActorKey, known: Option<Id>, state: State, when: When) {
        let stands = state.value.is_some();
        if event.mode == Mode::Import {
            if stands && state.time.is_none() && event.at.is_some() && self.keeps_times(event.signal) {
                let added = if self.has_former_rules() { Added::Perhaps } else { Added::Never };
                let dated = State { time: Some(StateTime { at: when.at, added }), ..state };
                self.edit_named(event.item, |board, id| {
                    board.signals[event.signal].states_mut().set(actor, id, state, dated, &mut board.items);
                });
            }
            return;
        }
        let signals = self.signals_lacking_time(event, actor, known, state, when);
        // A blocked actor may undo what stands, but may not fill the board with undos of nothing.
        if signals.is_empty() || (!stands && self.blocked.has(actor)) {
            return;
        }
        let id = known.unwrap_or_else(|| self.items.add(event.item));
        self.edit(id, when.now, |board| {
            signals.into_iter().for_each(|signal| board.note_as_latest(signal, actor, id, when.at));
            if !stands {
                // The tables may hold a state that the board has lost or deleted.
                board.queue_state_for_tables(event, None);
            }
        });
    }

    pub fn has_state(&self, signal: usize, item: &[u8], actor: &[u8]) -> bool {
        let found = self.items.find(item).zip(self.signals[signal].as_states());
        found.is_some_and(|(id, states)| states.get(&ActorKey::new(actor), id).value.is_some())
    }

    #[cold]
    fn over_limit(&mut self, event: &Event<'_>) -> Refusal {
        self.outcomes[Outcome::Limited as usize] += 1;
        let (actor, rules) = (quoted(event.actor), &self.definition.signals[event.signal]);
        let (name, limit) = (&rules.name, rules.limit.expect("only a limit can be passed"));
        let place = if limit.scope.0 == LimitScope::Item { " on this item" } else { "" };
        let cause = format_args!(
            "actor {actor} has reached the limit of {} '{name}' events in {}{place}",
            limit.events.0, limit.per
        );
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
        // A first time is ahead of now only after a clock repair, which has shown it to be wrong.
        let is_ahead = matches!(old.first, Some(First::At(first)) if first > now);
        let is_dated_anew = is_ahead && value.is_some() && !is_import && !self.has_former_rules();
        let first = (kind == SignalKind::Toggle(Timing::First)).then_some(if is_import {
            First::Imported
        } else {
            First::At(at)
        });
        let new = State { value, first: if is_dated_anew { first } else { old.first.or(first) }, ..State::default() };
        let landing = match new.added_at(at) {
            _ if is_import || !matches!(kind, SignalKind::Toggle(_)) => Landing::Nowhere,
            Some(at) if at <= now => Landing::At(at),
            Some(_) if !self.has_former_rules() => Landing::WhereAdded,
            _ => Landing::Nowhere,
        };
        if matches!(kind, SignalKind::Toggle(_)) {
            self.check_room(&event, id, toggle_delta(value), landing.time(), now)?;
        }
        Ok(Planned { event, old, new, landing })
    }

    /// An undo that can't be refused goes without the timed windows if a sum is at its limit.
    pub(super) fn has_room_for_undo(&self, event: &Event<'_>, id: Id, at: i64) -> bool {
        self.check_room(event, Some(id), -1, Some(at), self.clock.stored_time()).is_ok()
    }

    /// Stores a state that has changed, and tells the windows and the drain queue. Returns the state with its time.
    fn make_change(&mut self, change: &Planned<'_>, actor: &ActorKey, id: Id, time: Option<i64>) -> State {
        let Planned { ref event, old, mut new, landing } = *change;
        if new.value.is_some() && matches!(self.signals[event.signal].kind, SignalKind::Toggle(_)) {
            let segments = self.segments_of(event);
            new.segments = self.segments.acquire_set(&segments, &mut self.items);
        }
        self.spread_change(event, actor, id, old, new, landing);
        let at = if new.value.is_some() && self.keeps_times(event.signal) { time } else { None };
        self.keep_time_of_state(event.signal, actor, id, old, at);
        let has_former_rules = self.has_former_rules();
        let signal = &mut self.signals[event.signal];
        let time = at.map(|at| {
            let added = match (landing, signal.kind) {
                _ if has_former_rules => Added::Perhaps,
                (Landing::At(landing), _) => Added::InEra(signal.wipes.admit(landing)),
                (_, SignalKind::Toggle(_)) => Added::Never,
                _ => Added::InEra(0),
            };
            StateTime { at, added }
        });
        let new = State { time, ..new };
        signal.states_mut().set(actor, id, old, new, &mut self.items);
        new.segments.inspect(|set| _ = self.items.release(*set));
        new
    }

    /// Tells the windows, the segments, the journal and the drain queue that a state changes from `old` to `new`.
    pub(super) fn spread_change(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        id: Id,
        old: State,
        new: State,
        landing: Landing,
    ) {
        // A toggle has segments either before or after the change, and an undo goes where its switch-on went.
        let (value, segments) = (new.value, self.segments.in_set(old.segments.or(new.segments)));
        for segment in &segments {
            self.edit_in_segment(*segment, id, |board, id| {
                board.signals[event.signal].states_mut().add_standing(id, toggle_delta(value), &mut board.items);
            });
        }
        if let SignalKind::Rating { .. } = self.signals[event.signal].kind {
            self.lists.note_item_in_all_segments(id);
        }
        if event.mode == Mode::Import {
            return self.queue_state_for_tables(event, value);
        }
        if let SignalKind::Toggle(_) = self.signals[event.signal].kind {
            if let Landing::WhereAdded = landing
                && let Some(switch_on) = self.take_back_switch_on(event, id, old)
                && let Some(journal) = &mut self.signals[event.signal].journal
            {
                // The undo gets the switch-on's own era, so that a retraction finds the two in the same windows.
                let undo = JournalEntry { delta: -1, ..switch_on };
                journal.record(actor, undo, self.clock.stored_time(), &mut self.items);
            }
            self.add_to_sums(event, id, toggle_delta(value), landing.time(), &segments);
        }
        self.queue_state(event.signal, event.item, event.actor, value);
    }

    /// Takes a toggle that stands out of the timed windows, and returns what it had added to them.
    pub(super) fn take_back_switch_on(&mut self, event: &Event<'_>, id: Id, state: State) -> Option<JournalEntry> {
        let StateTime { at, added } = state.time?;
        let era = match added {
            Added::InEra(era) => era,
            Added::Perhaps => 0,
            Added::Never => return None,
        };
        let at = state.added_at(at).filter(|at| self.has_room_for_undo(event, id, *at))?;
        let switch_on = JournalEntry { id, at, delta: 1, era, segments: state.segments };
        self.take_from_windows(event, switch_on, added != Added::Perhaps);
        Some(switch_on)
    }

    pub(super) fn queue_state(&mut self, signal: usize, item: &[u8], actor: &[u8], value: Option<i64>) {
        if let Some(drain) = &mut self.drain {
            let (row, state) = state_row(&self.definition.signals[signal], item, actor, value);
            drain.note(row, state, false);
        }
    }

    fn queue_state_for_tables(&mut self, event: &Event<'_>, value: Option<i64>) {
        if let Some(drain) = &mut self.drain {
            let (row, state) = state_row(&self.definition.signals[event.signal], event.item, event.actor, value);
            drain.note_import(row, state);
        }
    }
}

fn state_row<'a>(rules: &'a SignalRules, item: &'a [u8], actor: &'a [u8], value: Option<i64>) -> (Subject<'a>, i64) {
    let state = match rules.kind {
        SignalKind::Toggle(_) => value.map_or(TOGGLE_OFF, |_| TOGGLE_ON),
        _ => value.unwrap_or(NO_RATING),
    };
    (Subject { kind: RowKind::State, signal: rules.name.as_bytes(), item, actor }, state)
}

fn toggle_delta(value: Option<i64>) -> i64 {
    if value.is_some() { 1 } else { -1 }
}
