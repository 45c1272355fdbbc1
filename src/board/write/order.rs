//! Toggles and ratings go by their times, not by arrival.

use super::events::{Action, Event, When};
use crate::board::Board;
use crate::board::signals::ActorKey;
use crate::collections::Id;

impl Board {
    /// The signals for which the event is the latest one: its own, and for a switch-on the others of its group.
    pub(super) fn signals_ordered_by(&self, event: &Event<'_>) -> impl Iterator<Item = usize> {
        let is_undo = matches!(event.action, Action::Undo);
        self.definition.rivals_of(event.signal).filter(move |_| !is_undo).chain([event.signal])
    }

    /// Whether the actor has had a later event on the item.
    pub(super) fn is_out_of_date(&self, event: &Event<'_>, actor: &ActorKey, id: Id, When { at, now }: When) -> bool {
        // A rival that stands was switched on, perhaps by an import or before the group was defined.
        let latest_in = |signal: usize| match signal == event.signal {
            true => self.signals[signal].latest_event(actor, id, now, &self.clock),
            false => self.signals[signal].set_at(actor, id, now),
        };
        at < now && !self.has_former_rules() && self.signals_ordered_by(event).map(latest_in).max() > Some(Some(at))
    }

    /// Notes the event as the latest, wherever no state shows its time. The caller must hold the item.
    /// Returns whether that changed anything.
    pub(super) fn note_as_latest(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        id: Id,
        When { at, now }: When,
    ) -> bool {
        if self.has_former_rules() || at <= self.clock.late_bound_at(now) {
            return false;
        }
        let is_news = |signal: &usize| self.signals[*signal].latest_event(actor, id, now, &self.clock) < Some(at);
        let signals = smallvec::SmallVec::<[_; 4]>::from_iter(self.signals_ordered_by(event).filter(is_news));
        for &signal in &signals {
            self.commit_at(now);
            self.signals[signal].latest.raise(actor, id, at, &self.clock, &mut self.items);
        }
        !signals.is_empty()
    }

    /// Before a state is replaced by one whose time is earlier or unknown: its own time must go on keeping the order.
    pub(super) fn keep_time_of_state(&mut self, signal: usize, actor: &ActorKey, id: Id, new_time: Option<i64>) {
        let old_time = self.signals[signal].set_at(actor, id, self.clock.stored_time());
        if let Some(time) = old_time.filter(|_| old_time > new_time && !self.has_former_rules()) {
            self.signals[signal].latest.raise(actor, id, time, &self.clock, &mut self.items);
        }
    }
}
