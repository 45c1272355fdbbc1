//! Events of a toggle or a rating, which change the state that an actor has on an item.

use smallvec::SmallVec;

use super::events::{Action, Event, Mode, Outcome, When};
use crate::board::Board;
use crate::board::definition::{SignalKind, SignalRules, Timing};
use crate::board::drain::{NO_RATING, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use crate::board::signals::{ActorKey, Added, First, JournalEntry, State, StateTime};
use crate::collections::Id;
use crate::refusal::{Code, Refusable, Refusal, quoted};

/// Where the change of a toggle goes in timed windows.
#[derive(Clone, Copy)]
pub(super) enum Landing {
    Nowhere,
    /// Into every window, at this time.
    At(i64),
    /// For an undo: out of the windows that still hold the switch-on, at the time to which that was added.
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
    pub(super) fn change_state(&mut self, event: &Event<'_>, value: Option<i64>, when: When) -> Refusable<Outcome> {
        let (actor, signal) = (ActorKey::new(event.actor), &self.signals[event.signal]);
        signal.prefetch(&actor, when.at, &self.clock);
        let known = self.items.find(event.item);
        let state_in = |signal: usize| known.map(|id| self.signals[signal].state(&actor, id)).unwrap_or_default();
        let old = state_in(event.signal);
        let is_import = event.mode == Mode::Import;
        if !is_import && known.is_some_and(|id| self.is_out_of_date(event, &actor, id, when)) {
            return Ok(Outcome::Duplicate);
        }
        let mut changes = SmallVec::<[_; 2]>::new();
        let is_charged = old.value != value && value.is_some() && !is_import;
        if is_charged && signal.is_over_limit(&actor, when.at) {
            return Err(self.over_limit(event));
        }
        if old.value != value {
            let rivals = self.definition.rivals_of(event.signal).filter(|_| value.is_some());
            for (signal, old) in rivals.map(|signal| (signal, state_in(signal))).filter(|(_, old)| old.value.is_some())
            {
                let undo = Event { signal, action: Action::Undo, ..*event };
                changes.push(self.plan(undo, known, old, None, when)?);
            }
            changes.push(self.plan(*event, known, old, value, when)?);
        }

        let (id, time) = (self.items.acquire(event.item), (!is_import || event.at.is_some()).then_some(when.at));
        if self.drain.is_some() && old.value != value && value.is_some() {
            self.queue_undos_of_absent_rivals(event, &actor, id);
        }
        for change in changes {
            self.commit_at(when.now);
            self.make_change(change, &actor, id, time);
        }
        if is_charged {
            self.signals[event.signal].charge(&actor, when.at, &self.clock);
        }
        if !is_import {
            // A blocked actor may undo what stands, but may not fill the board with undos of nothing.
            let is_news =
                (old.value.is_some() || !self.blocked.has(event.actor)) && self.note_as_latest(event, &actor, id, when);
            if is_news && old.value.or(value).is_none() {
                // The tables may hold a state that the board has lost or deleted.
                self.queue_state_for_tables(event, None);
            }
        } else if let Some(at) = time.filter(|_| old.value == value && value.is_some()) {
            self.fill_in_time(event.signal, &actor, id, old, at);
        }
        self.items.release(id);
        Ok(if old.value == value { Outcome::Duplicate } else { Outcome::Counted })
    }

    pub fn has_state(&self, signal: usize, item: &[u8], actor: &[u8]) -> bool {
        self.items.find(item).is_some_and(|id| self.signals[signal].state(&ActorKey::new(actor), id).value.is_some())
    }

    fn fill_in_time(&mut self, signal: usize, actor: &ActorKey, id: Id, state: State, at: i64) {
        if self.keeps_times(signal) && self.signals[signal].time_of(actor, id).is_none() {
            self.commit();
            let time = StateTime { at, added: if self.has_former_rules() { Added::Perhaps } else { Added::Never } };
            self.signals[signal].set_state(actor, id, state, state, Some(time), &mut self.items);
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
        // A first time is ahead of now only after a clock repair, which has shown it to be wrong.
        let is_ahead = matches!(old.first, Some(First::At(first)) if first > now);
        let is_dated_anew = is_ahead && value.is_some() && !is_import && !self.has_former_rules();
        let first = (kind == SignalKind::Toggle(Timing::First)).then_some(if is_import {
            First::Imported
        } else {
            First::At(at)
        });
        let new = State { value, first: old.first.filter(|_| !is_dated_anew).or(first) };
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

    /// Removes a state with its first time, and says whether it stood. This is never refused.
    pub(super) fn remove_state(&mut self, signal: usize, actor: &[u8], id: Id, landing: Landing) -> bool {
        let (key, now) = (ActorKey::new(actor), self.clock.stored_time());
        let old = self.signals[signal].state(&key, id);
        if old == State::default() {
            return false;
        }
        let item = self.items.name(id).to_vec();
        let event = Event::plain(signal, &item, actor, Action::Undo);
        let landing = match landing {
            Landing::At(at) => {
                let at = old.added_at(at).filter(|at| self.has_room_for_undo(&event, id, *at) && *at <= now);
                at.map_or(Landing::Nowhere, Landing::At)
            }
            other => other,
        };
        self.items.hold(id);
        if old.value.is_some() {
            self.make_change(Planned { event, old, new: State::default(), landing }, &key, id, None);
        } else {
            self.signals[signal].set_state(&key, id, old, State::default(), None, &mut self.items);
        }
        self.items.release(id);
        old.value.is_some()
    }

    /// An undo that can't be refused goes without the timed windows if a sum is at its limit.
    fn has_room_for_undo(&self, event: &Event<'_>, id: Id, at: i64) -> bool {
        self.check_room(event, Some(id), -1, Some(at), self.clock.stored_time()).is_ok()
    }

    /// Stores a state that has changed, and tells the windows and the drain queue. The caller must hold the item.
    fn make_change(&mut self, change: Planned<'_>, actor: &ActorKey, id: Id, time: Option<i64>) {
        let Planned { event, old, new, landing } = change;
        let is_toggle = matches!(self.signals[event.signal].kind, SignalKind::Toggle(_));
        if event.mode != Mode::Import {
            if is_toggle {
                if let Landing::WhereAdded = landing
                    && let Some(switch_on) = self.take_back_switch_on(&event, actor, id)
                    && let Some(journal) = &mut self.signals[event.signal].journal
                {
                    // With the switch-on's own era, so that a retraction finds the two in the same windows.
                    let undo = JournalEntry { delta: -1, ..switch_on };
                    journal.record(actor, undo, self.clock.stored_time(), &mut self.items);
                }
                self.add_to_sums(&event, id, toggle_delta(new.value), landing.time());
            }
            self.queue_state(event.signal, event.item, event.actor, new.value);
        } else {
            self.queue_state_for_tables(&event, new.value);
        }
        let at = new.value.and(time).filter(|_| self.keeps_times(event.signal));
        if old.value.is_some() {
            self.keep_time_of_state(event.signal, actor, id, at);
        }
        let has_former_rules = self.has_former_rules();
        let signal = &mut self.signals[event.signal];
        let time = at.map(|at| match landing {
            _ if has_former_rules => StateTime { at, added: Added::Perhaps },
            Landing::At(landing) => StateTime { at, added: Added::InEra(signal.wipes.admit(landing)) },
            _ => StateTime { at, added: if is_toggle { Added::Never } else { Added::InEra(0) } },
        });
        signal.set_state(actor, id, old, new, time, &mut self.items);
        self.lists.note_item(id);
    }

    /// Takes a toggle that stands out of the timed windows, and returns what it had added to them.
    pub(super) fn take_back_switch_on(&mut self, event: &Event<'_>, actor: &ActorKey, id: Id) -> Option<JournalEntry> {
        let signal = &self.signals[event.signal];
        let StateTime { at, added } = signal.time_of(actor, id)?;
        let era = match added {
            Added::InEra(era) => era,
            Added::Perhaps => 0,
            Added::Never => return None,
        };
        let at = signal.state(actor, id).added_at(at).filter(|at| self.has_room_for_undo(event, id, *at))?;
        let switch_on = JournalEntry { id, at, delta: 1, era };
        self.take_from_windows(event, switch_on, added != Added::Perhaps);
        Some(switch_on)
    }

    pub(super) fn queue_state(&mut self, signal: usize, item: &[u8], actor: &[u8], value: Option<i64>) {
        if let Some(drain) = &mut self.drain {
            let (row, state) = state_row(&self.definition.signals[signal], item, actor, value);
            drain.note(row, state, false);
        }
    }

    /// A switch-on undoes the others of its group. The tables may hold one that the board has lost or deleted.
    fn queue_undos_of_absent_rivals(&mut self, event: &Event<'_>, actor: &ActorKey, id: Id) {
        let is_absent = |signal: &usize| self.signals[*signal].state(actor, id).value.is_none();
        for signal in SmallVec::<[_; 4]>::from_iter(self.definition.rivals_of(event.signal).filter(is_absent)) {
            self.queue_state_for_tables(&Event { signal, ..*event }, None);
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
