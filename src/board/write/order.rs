//! Toggles and ratings go by their times, not by arrival.

use smallvec::SmallVec;

use super::events::{Action, Event, When};
use crate::board::Board;
use crate::board::signals::State;
use crate::collections::Id;

impl Board {
    /// Returns the signals for which the event is the latest one: its own, and for a switch-on the others of its group.
    pub(super) fn signals_ordered_by(&self, event: &Event<'_>) -> impl Iterator<Item = usize> {
        let is_undo = matches!(event.action, Action::Undo);
        self.definition.rivals_of(event.signal).filter(move |_| !is_undo).chain([event.signal])
    }

    /// Returns whether the actor has had a later event on the item. `own` is the state in the event's signal.
    pub(super) fn is_out_of_date(
        &self,
        event: &Event<'_>,
        actor: &[u8],
        id: Id,
        own: State,
        When { at, now }: When,
    ) -> bool {
        // A rival that stands was switched on, perhaps by an import or before the group was defined.
        let latest_in = |signal: usize| match self.signals[signal].states() {
            states if signal == event.signal => states.latest.get(actor, id, &self.clock).max(own.set_at(now)),
            states => states.get(actor, id).set_at(now),
        };
        at < now && !self.has_former_rules() && self.signals_ordered_by(event).map(latest_in).max() > Some(Some(at))
    }

    /// Returns the signals in which the event is the latest one, while nothing shows its time.
    /// `own` is the state in the event's signal.
    pub(super) fn signals_lacking_time(
        &self,
        event: &Event<'_>,
        actor: &[u8],
        id: Option<Id>,
        own: State,
        When { at, now }: When,
    ) -> SmallVec<[usize; 4]> {
        if self.has_former_rules() || at <= self.clock.late_bound_at(now) {
            return SmallVec::new();
        }
        let lacks_time = |signal: usize, id: Id| {
            let states = self.signals[signal].states();
            let state = if signal == event.signal { own } else { states.get(actor, id) };
            state.set_at(now) < Some(at) && states.latest.get(actor, id, &self.clock) < Some(at)
        };
        self.signals_ordered_by(event).filter(|signal| id.is_none_or(|id| lacks_time(*signal, id))).collect()
    }

    pub(super) fn note_as_latest(&mut self, signal: usize, actor: &[u8], id: Id, at: i64) {
        self.items.assert_pinned(id);
        self.signals[signal].states_mut().latest.raise(actor, id, at, &self.clock, &mut self.items);
    }

    /// Keeps the time of a state that is replaced by one with an earlier or unknown time, so that the order is not
    /// lost.
    pub(super) fn keep_time_of_state(
        &mut self,
        signal: usize,
        actor: &[u8],
        id: Id,
        old: State,
        new_time: Option<i64>,
    ) {
        if let Some(time) = old.set_at(self.clock.stored_time())
            && Some(time) > new_time
            && !self.has_former_rules()
        {
            self.note_as_latest(signal, actor, id, time);
        }
    }
}
