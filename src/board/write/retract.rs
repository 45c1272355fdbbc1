//! Taking an actor's journaled events back out of the windows.

use std::collections::BTreeSet;

use super::events::{Action, Event, When};
use super::states::Landing;
use super::sums::count_row;
use crate::board::Board;
use crate::board::definition::SignalKind;
use crate::board::signals::{ActorKey, JournalEntry, State};
use crate::collections::Id;
use crate::refusal::{Refusable, invalid};

const ITEMS_AT_ONCE: usize = 1_000;
/// No further item is begun after so many events. One item's events must go together, since their sum decides.
const EVENTS_AT_ONCE: usize = 20_000;

#[derive(Default)]
pub struct Retracted {
    pub events: usize,
    pub states: usize,
}

impl Board {
    /// Returns the names of the items to retract next, in order, and whether there are more. The choice can differ from
    /// server to server, since finding the first by name would mean looking at all.
    pub fn items_to_retract(&self, actor: &[u8], signal: Option<usize>) -> Refusable<(Vec<Vec<u8>>, bool)> {
        self.check_journal("HOT.RETRACT")?;
        let (actor, now) = (&ActorKey::new(actor), self.clock.write_time());
        let found = self.signals[self.signal_range(signal)].iter().flat_map(|signal| {
            let entries = signal.journal.iter().flat_map(move |journal| journal.entries_of(actor, now));
            entries
                .map(|entry| entry.id)
                .chain(signal.as_states().and_then(|states| states.of(actor)).into_iter().flat_map(|it| it.ids()))
        });
        let people = self.signal_range(signal).flat_map(|signal| self.people.of_signal(signal));
        let found = found.chain(people.flat_map(|entry| entry.items_of(actor, now)));
        let mut ids = BTreeSet::new();
        let has_more = found.filter(|id| !self.items.is_deleted(*id)).enumerate().any(|(events, id)| {
            let is_full = (ids.len() == ITEMS_AT_ONCE || events >= EVENTS_AT_ONCE) && !ids.contains(&id);
            ids.extend((!is_full).then_some(id));
            is_full
        });
        let mut names: Vec<_> = ids.into_iter().map(|id| self.items.name(id).to_vec()).collect();
        names.sort_unstable();
        Ok((names, has_more))
    }

    pub(in crate::board) fn check_journal(&self, who: &str) -> Refusable<()> {
        let missing = || invalid!("{who} needs a journal; define the board with one, as in \"journal\": \"7d\"");
        self.definition.journal.map(drop).ok_or_else(missing)
    }

    /// Rows are queued by signal, and then in the order of `items`.
    pub fn retract(&mut self, actor: &[u8], signal: Option<usize>, items: &[impl AsRef<[u8]>]) -> Retracted {
        let (key, mut retracted) = (ActorKey::new(actor), Retracted::default());
        if items.iter().all(|item| self.items.find(item.as_ref()).is_none()) {
            return retracted;
        }
        self.commit();
        let now = self.clock.stored_time();
        for signal in self.signal_range(signal) {
            let mut ids = Vec::from_iter(items.iter().filter_map(|item| self.items.find(item.as_ref())));
            ids.sort_unstable();
            ids.dedup();
            let journal = self.signals[signal].journal.as_mut();
            let mut entries =
                journal.map(|journal| journal.take(&key, Some(&ids), now, &mut self.items)).unwrap_or_default();
            // Decayed sums depend on the order of their terms, so that order must not depend on the ids of sets.
            entries.sort_by_cached_key(|entry| {
                (JournalEntry { segments: None, ..*entry }, self.segments.fingerprint_of_set(entry.segments))
            });
            let action = if self.signals[signal].as_counts().is_some() { Action::Count(0) } else { Action::Undo };
            for item in items.iter().map(AsRef::as_ref) {
                let Some(id) = self.items.find(item) else { continue };
                let own = &entries
                    [entries.partition_point(|entry| entry.id < id)..entries.partition_point(|entry| entry.id <= id)];
                let event = Event::plain(signal, item, actor, action);
                self.edit(id, now, |board| {
                    retracted.events += board.take_back(&event, id, own);
                    retracted.states += usize::from(board.retract_state(&event, &key, id, !own.is_empty()));
                    let Self { people, clock, items, .. } = board;
                    people.of_signal_mut(signal).for_each(|entry| entry.remove_pair(&key, id, clock, items));
                });
            }
            entries.into_iter().for_each(|entry| entry.release(&mut self.items));
        }
        retracted
    }

    /// Removes the actor's state on the item, and returns whether one stood.
    fn retract_state(&mut self, undo: &Event<'_>, actor: &ActorKey, id: Id, was_journaled: bool) -> bool {
        let signal = &self.signals[undo.signal];
        let old = signal.as_states().map(|states| states.get(actor, id)).unwrap_or_default();
        // A toggle may be older than the journal, and still be in a window.
        if matches!(signal.kind, SignalKind::Toggle(_)) && !was_journaled && !self.has_former_rules() {
            self.take_back_switch_on(undo, id, old);
        }
        if old.value.is_some() {
            self.spread_change(undo, actor, id, old, State::default(), Landing::Nowhere);
            self.keep_time_of_state(undo.signal, actor, id, old, None);
        }
        if old != State::default() {
            self.signals[undo.signal].states_mut().set(actor, id, old, State::default(), &mut self.items);
        }
        old.value.is_some()
    }

    /// Takes one item's entries of one signal, unless that would lift it, and returns how many it took.
    fn take_back(&mut self, event: &Event<'_>, id: Id, entries: &[JournalEntry]) -> usize {
        if entries.iter().map(|entry| i128::from(entry.delta)).sum::<i128>() < 0 {
            return 0;
        }
        let (now, mut taken) = (self.clock.stored_time(), 0);
        for entry in entries {
            // This is never refused, so an event stays if a sum would pass its limit without it.
            let (is_count, when) = (matches!(event.action, Action::Count(_)), When { at: entry.at, now });
            let segments = self.segments.in_set(entry.segments.filter(|_| is_count));
            if self.check_room(event, Some(id), -entry.delta, Some(entry.at), now).is_err()
                || self.check_room_in(segments, event, id, -entry.delta, when).is_err()
            {
                continue;
            }
            self.take_from_windows(event, *entry, true);
            if is_count {
                self.queue_count(event, -entry.delta);
            }
            taken += 1;
        }
        if taken > 0 && self.drain.is_some() {
            self.queue_sum_if_replaced(event, id, entries);
        }
        taken
    }

    /// The queue has the opposites of all these events, but a sum that `HOT.IMPORT` has replaced did not lose them.
    fn queue_sum_if_replaced(&mut self, event: &Event<'_>, id: Id, entries: &[JournalEntry]) {
        let wipes = &self.signals[event.signal].wipes;
        let is_replaced =
            |(window, _): &(usize, i64)| entries.iter().any(|it| wipes.is_replaced(*window, id, it.at, it.era));
        let replaced = self.total_sums(event.signal, event.item).find(is_replaced);
        if let Some(((_, sum), drain)) = replaced.zip(self.drain.as_mut()) {
            drain.note_import(count_row(&self.definition.signals[event.signal], event.item), sum);
        }
    }
}
