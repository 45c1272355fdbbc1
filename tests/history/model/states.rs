//! Toggles and ratings: their order, and where their changes go.

use super::board::{Board, Entry, First, Trace};
use super::events::MAX_SUM;
use super::{Refusal, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name};
use crate::history::request::Event;

/// Where a change goes in timed windows.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Event(i64),
    /// `FORGET` or `MERGE` takes a toggle from where it was added.
    Removal,
    /// `RETRACT` has taken the journaled events already.
    Retraction {
        is_unjournaled: bool,
    },
}

impl Trace {
    /// A time after now guards nothing.
    fn set_at(&self, now: i64) -> Option<i64> {
        self.time.filter(|time| *time <= now)
    }

    fn latest_event(&self, now: i64) -> Option<i64> {
        self.latest.max(self.set_at(now))
    }

    /// The time of the state that it replaces goes on keeping the order.
    pub fn set(&mut self, state: Option<i64>, time: Option<i64>, now: i64) {
        let time = state.and(time);
        self.latest = self.latest.max(self.set_at(now).filter(|old| Some(*old) > time));
        (self.state, self.time, self.added) = (state, time, None);
    }
}

impl Board {
    pub fn trace_mut(&mut self, signal: Name, item: &[u8], actor: &[u8]) -> &mut Trace {
        self.item_mut(item).traces.entry((signal, actor.to_vec())).or_default()
    }

    /// For a switch-on, the other toggles of its group.
    pub fn group_mates(&self, event: &Event) -> Vec<Name> {
        let signals = &self.definition.signals;
        let group = signals[event.signal].group.filter(|_| !event.undo);
        signals
            .keys()
            .copied()
            .filter(|name| *name != event.signal && group.is_some() && signals[name].group == group)
            .collect()
    }

    pub fn is_out_of_date(&self, event: &Event, time: i64, now: i64) -> bool {
        let trace = |signal| self.item(&event.item).trace(signal, &event.actor);
        let own = trace(event.signal);
        reach_if(own.set_at(now) > Some(time), "event older than the state");
        reach_if(own.latest > Some(time) && own.state.is_none(), "event older than an undo");
        own.latest_event(now) > Some(time)
            || self.group_mates(event).into_iter().any(|mate| trace(mate).set_at(now) > Some(time))
    }

    /// Returns whether that is news.
    pub fn note_as_latest(&mut self, event: &Event, time: i64, now: i64) -> bool {
        let mut is_news = false;
        for signal in self.group_mates(event).into_iter().chain([event.signal]) {
            let latest = self.item(&event.item).trace(signal, &event.actor).latest_event(now);
            if latest < Some(time) && time > self.late_bound(now).max(0) {
                self.trace_mut(signal, &event.item, &event.actor).latest = Some(time);
                is_news = true;
            }
        }
        is_news
    }

    /// Only a queued row, left by a count of the same name, can be near the limit.
    pub fn check_toggle(&self, signal: Name, item: &[u8], state: Option<i64>) -> Result<(), Refusal> {
        let is_toggle = matches!(self.definition.signals[signal].kind, Kind::Toggle { .. });
        let sum = self.waiting_delta(signal, item) + if state.is_some() { 1 } else { -1 };
        reach_if(is_toggle && sum.abs() > MAX_SUM, "toggle on a full row");
        require(!is_toggle || sum.abs() <= MAX_SUM)
    }

    pub fn change_state(
        &mut self,
        signal: Name,
        item: &[u8],
        actor: &[u8],
        state: Option<i64>,
        cause: Cause,
        now: i64,
    ) {
        let kind = self.definition.signals[signal].kind;
        // `FORGET` is never refused, and goes without the timed windows instead.
        let has_room = self.check_toggle(signal, item, state).is_ok();
        let (trace, time) =
            (self.trace_mut(signal, item, actor), if let Cause::Event(time) = cause { Some(time) } else { None });
        reach_if(trace.state.is_some() && state.is_some(), "rating replaced");
        let (switch_on, segments) = (trace.added, trace.segments.clone());
        trace.set(state, time, now);
        if state.is_none() {
            trace.segments.clear();
            reach_if(!segments.is_empty() && time.is_some(), "toggle undone in its segments");
            reach_if(!segments.is_empty() && time.is_none(), "toggle removed from its segments");
        }
        if let Kind::Toggle { first } = kind {
            let amount = if state.is_some() { 1 } else { -1 };
            trace.first.take_if(|first| state.is_some() && matches!(first, First::At(first) if *first > now));
            match time.map(|time| if first { *trace.first.get_or_insert(First::At(time)) } else { First::At(time) }) {
                _ if cause == Cause::Retraction { is_unjournaled: false } => {}
                _ if !has_room => reach("FORGET past the limit"),
                Some(First::At(landing)) if landing <= now => {
                    reach_if(Some(landing) != time, "toggle at its first time");
                    reach_if(Some(landing) != time && !segments.is_empty(), "toggle at its first time in a segment");
                    let added =
                        self.add(item, actor, Entry { signal, time: landing, amount, serial: 0 }, &segments, now);
                    self.trace_mut(signal, item, actor).added = state.map(|_| added);
                }
                Some(First::Import) => reach("first time was an import"),
                _ => self.take_back_switch_on(item, actor, switch_on, cause, now),
            }
            self.queue_count(signal, item, amount);
        }
        self.queue_state(signal, item, actor, state);
    }

    fn take_back_switch_on(&mut self, item: &[u8], actor: &[u8], switch_on: Option<Entry>, cause: Cause, now: i64) {
        let Some(switch_on) = switch_on else { return reach("imported toggle removed") };
        self.serial += 1;
        let (opposite, is_journaled) = (Entry { amount: -1, serial: self.serial, ..switch_on }, self.journal_at(now));
        let is_everywhere = self.item(item).has_everywhere(switch_on, &self.definition);
        reach(if is_everywhere { "toggle taken from its time" } else { "toggle not in a window" });
        let item = self.item_mut(item);
        item.cancel(switch_on, opposite);
        if matches!(cause, Cause::Retraction { .. }) {
            reach("toggle from before the journal retracted");
        } else if is_journaled(&opposite) {
            item.journal.push((actor.to_vec(), opposite));
        }
    }
}
