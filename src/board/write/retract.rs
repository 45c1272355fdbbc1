//! Taking an actor's journaled events back out of the windows.

use std::collections::BTreeSet;

use super::events::{Action, Event};
use super::states::Landing;
use super::sums::count_row;
use crate::board::Board;
use crate::board::definition::SignalKind;
use crate::board::signals::{ActorKey, JournalEntry};
use crate::collections::Id;
use crate::refusal::{Refusable, invalid};

const ITEMS_AT_ONCE: usize = 1_000;
/// No further item is begun after so many. One item's must go together, since their sum decides.
const EVENTS_AT_ONCE: usize = 20_000;

#[derive(Default)]
pub struct Retracted {
    pub events: usize,
    pub states: usize,
}

impl Board {
    /// The names of the items to retract next, in order, and whether there are more. Which they are can
    /// differ from server to server, since finding the first by name would mean looking at all.
    pub fn items_to_retract(&self, actor: &[u8], signal: Option<usize>) -> Refusable<(Vec<Vec<u8>>, bool)> {
        self.check_journal("HOT.RETRACT")?;
        let (actor, now) = (&ActorKey::new(actor), self.clock.write_time());
        let found = self.signals[self.signal_range(signal)].iter().flat_map(|signal| {
            let entries = signal.journal.iter().flat_map(move |journal| journal.entries_of(actor, now));
            entries.map(|entry| entry.id).chain(signal.states_of(actor).map(|(id, _)| id))
        });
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
        let known: Vec<_> =
            items.iter().filter_map(|item| Some((self.items.find(item.as_ref())?, item.as_ref()))).collect();
        let mut ids: Vec<_> = known.iter().map(|(id, _)| *id).collect();
        ids.sort_unstable();
        ids.dedup();
        if !ids.is_empty() {
            self.commit();
        }
        ids.iter().for_each(|id| self.items.hold(*id));
        for signal in self.signal_range(signal) {
            let (journal, now) = (self.signals[signal].journal.as_mut(), self.clock.stored_time());
            let mut entries =
                journal.map(|journal| journal.take(&key, Some(&ids), now, &mut self.items)).unwrap_or_default();
            // Decayed sums depend on the order of their terms.
            entries.sort_unstable();
            let is_count = matches!(self.signals[signal].kind, SignalKind::Count(_));
            let is_toggle = matches!(self.signals[signal].kind, SignalKind::Toggle(_));
            let action = if is_count { Action::Count(0) } else { Action::Undo };
            for &(id, item) in &known {
                let own = &entries
                    [entries.partition_point(|entry| entry.id < id)..entries.partition_point(|entry| entry.id <= id)];
                let event = Event::plain(signal, item, actor, action);
                retracted.events += self.take_back(&event, id, own);
                // A toggle may be older than the journal, and still be in a window.
                if is_toggle && own.is_empty() && !self.has_former_rules() {
                    self.take_back_switch_on(&event, &key, id);
                }
                retracted.states += usize::from(!is_count && self.remove_state(signal, actor, id, Landing::Nowhere));
            }
            entries.into_iter().for_each(|entry| _ = self.items.release(entry.id));
        }
        for id in ids {
            self.lists.note_item(id);
            self.items.release(id);
        }
        retracted
    }

    /// Takes one item's entries of one signal, unless that would lift it, and says how many it took.
    fn take_back(&mut self, event: &Event<'_>, id: Id, entries: &[JournalEntry]) -> usize {
        if entries.iter().map(|entry| i128::from(entry.delta)).sum::<i128>() < 0 {
            return 0;
        }
        let (now, mut taken) = (self.clock.stored_time(), 0);
        for entry in entries {
            // This is never refused, so an event stays if a sum would pass its limit without it.
            if self.check_room(event, Some(id), -entry.delta, Some(entry.at), now).is_err() {
                continue;
            }
            self.take_from_windows(event, *entry, true);
            if matches!(event.action, Action::Count(_)) {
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
