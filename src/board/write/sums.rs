//! Adding what has counted to the windows, the journal and the drain queue, and taking it back, within the limit on
//! sums.

use std::ops::Range;

use super::events::{Action, Event, Mode, When};
use crate::board::Board;
use crate::board::definition::{SignalKind, SignalRules, WindowKind};
use crate::board::drain::{RowKind, Subject};
use crate::board::items::LARGEST_SUM;
use crate::board::signals::{ActorKey, JournalEntry, Signal};
use crate::board::windows::Increment;
use crate::collections::Id;
use crate::refusal::{Refusable, Refusal, invalid, quoted};

impl Board {
    pub(super) fn increment(&self, signal: usize, id: Id, delta: i64, at: i64) -> Increment {
        let SignalRules { kind, decimals, .. } = self.definition.signals[signal];
        Increment { signal, is_toggle: !matches!(kind, SignalKind::Count(_)), id, delta, decimals, at }
    }

    pub(super) fn add_to_window(&mut self, window: usize, signal: usize, id: Id, delta: i64, at: i64) {
        self.items.assert_pinned(id);
        self.volume = self.volume.saturating_add(delta.abs());
        let increment = self.increment(signal, id, delta, at);
        self.windows[window].add(increment, &self.clock, &mut self.items);
    }

    /// Adds a count that happened `at` that time.
    #[inline(always)]
    pub(super) fn add_count(&mut self, event: &Event<'_>, id: Id, delta: i64, at: i64) {
        if event.segments.is_empty() {
            self.add_to_sums(event, id, delta, Some(at), &[])
        } else {
            self.add_count_with_segments(event, id, delta, at)
        }
    }

    #[inline(never)]
    fn add_count_with_segments(&mut self, event: &Event<'_>, id: Id, delta: i64, at: i64) {
        let segments = self.segments_of(event);
        segments.iter().for_each(|segment| self.segments.items_of(*segment).prefetch(id));
        self.add_to_sums(event, id, delta, Some(at), &segments);
    }

    #[inline(always)]
    pub(super) fn add_to_sums(&mut self, event: &Event<'_>, id: Id, delta: i64, at: Option<i64>, segments: &[Id]) {
        self.items.assert_pinned(id);
        self.volume = self.volume.saturating_add(delta.abs());
        if let Some(at) = at {
            let increment = self.increment(event.signal, id, delta, at);
            self.add_to_windows(increment);
            for segment in segments {
                self.edit_in_segment(*segment, id, |board, id| board.add_to_windows(Increment { id, ..increment }));
            }
            if self.definition.journal.is_some() && !event.actor.is_empty() {
                self.add_to_journal(event, increment, segments);
            }
        }
        self.queue_count(event, delta);
    }

    #[inline(always)]
    fn add_to_windows(&mut self, increment: Increment) {
        for window in &mut self.windows {
            window.add(increment, &self.clock, &mut self.items);
        }
    }

    #[inline(never)]
    fn add_to_journal(&mut self, event: &Event<'_>, Increment { id, delta, at, .. }: Increment, segments: &[Id]) {
        let (now, has_former_rules) = (self.clock.stored_time(), self.has_former_rules());
        if let Signal { journal: Some(journal), wipes, .. } = &mut self.signals[event.signal]
            && at > journal.horizon(now)
        {
            let era = if has_former_rules { wipes.admit_as_formerly(at) } else { wipes.admit(at) };
            let segments = self.segments.acquire_set(segments, &mut self.items);
            let entry = JournalEntry { id, at, delta, era, segments };
            journal.record(&ActorKey::new(event.actor), entry, now, &mut self.items);
            segments.inspect(|set| _ = self.items.release(*set));
        }
    }

    /// Notes that the window lacks what those signals have added to it so far, for those times.
    pub(super) fn note_wipe(&mut self, signals: Range<usize>, window: usize, times: Range<i64>) {
        let (now, has_former_rules) = (self.clock.stored_time(), self.has_former_rules());
        for Signal { journal, wipes, .. } in &mut self.signals[signals] {
            if !has_former_rules {
                wipes.wipe(window, times.clone());
            } else if let Some(journal) = journal {
                wipes.wipe_as_formerly(window, times.clone(), journal.horizon(now));
            }
        }
    }

    /// Takes what an event added out of the windows that still hold it, on the whole board and in the event's segments.
    /// Unless it `was_surely_added`, it is taken only from sums that are large enough to hold it.
    pub(super) fn take_from_windows(&mut self, event: &Event<'_>, added: JournalEntry, was_surely_added: bool) {
        let JournalEntry { id, at, delta, era, segments } = added;
        self.items.assert_pinned(id);
        self.volume = self.volume.saturating_add(delta.abs());
        let take = |board: &mut Self, id: Id| {
            let (increment, now) = (board.increment(event.signal, id, -delta, at), board.clock.stored_time());
            for (position, window) in board.windows.iter_mut().enumerate() {
                if !board.signals[event.signal].wipes.is_wiped(position, id, at, era)
                    && (was_surely_added || window.has_enough_to_lose(increment, now, &board.clock))
                {
                    window.add(increment, &board.clock, &mut board.items);
                }
            }
        };
        take(self, id);
        self.segments.in_set(segments).into_iter().for_each(|segment| self.edit_in_segment(segment, id, take));
    }

    pub(super) fn queue_count(&mut self, event: &Event<'_>, delta: i64) {
        if let Some(drain) = &mut self.drain {
            let is_of_toggle = !matches!(event.action, Action::Count(_));
            drain.note(count_row(&self.definition.signals[event.signal], event.item), delta, is_of_toggle);
        }
    }

    /// Returns each `total` window, with the item's sum in it.
    pub(super) fn total_sums(&self, signal: usize, item: &[u8]) -> impl Iterator<Item = (usize, i64)> {
        let id = self.items.find(item);
        let windows =
            (0..self.windows.len()).filter(|window| self.definition.windows[*window].kind == WindowKind::Total);
        windows.map(move |window| {
            (window, id.zip(self.windows[window].sums(0, signal)).map_or(0, |(id, sums)| sums.get(id)))
        })
    }

    pub(super) fn surely_has_room(&self, delta: i64) -> bool {
        self.volume <= LARGEST_SUM - delta.abs()
    }

    pub(super) fn check_room(
        &self,
        event: &Event<'_>,
        id: Option<Id>,
        delta: i64,
        at: Option<i64>,
        now: i64,
    ) -> Refusable<()> {
        if self.surely_has_room(delta) {
            return Ok(());
        }
        let signal = &self.definition.signals[event.signal];
        let in_windows = self.windows.iter().zip(&self.definition.windows).filter_map(|(window, rules)| {
            let sum = window.sum_under(self.increment(event.signal, id?, delta, at.unwrap_or(now)), now, &self.clock);
            if rules.kind == WindowKind::Total {
                Some(sum + self.signals[event.signal].tally().get(id?))
            } else {
                at.map(|_| sum)
            }
        });
        let drain = if event.mode == Mode::Import { None } else { self.drain.as_ref() };
        let waiting = drain.map(|drain| drain.waiting_delta(count_row(signal, event.item)));
        if in_windows.chain(waiting).any(|sum| (sum + delta).abs() > LARGEST_SUM) {
            return Err(too_large(signal, event.item));
        }
        // A toggle moves a sum by 1, and a sum may go a little past the limit.
        let (Some(id), Some(at), Action::Count(_)) = (id, at, event.action) else { return Ok(()) };
        let segments = event.segments.iter().filter_map(|value| self.segments.find(*value));
        self.check_room_in(segments, event, id, delta, When { at, now })
    }

    /// Refuses a count that would take the item's sum in one of the segments past the limit.
    pub(super) fn check_room_in(
        &self,
        segments: impl IntoIterator<Item = Id>,
        event: &Event<'_>,
        id: Id,
        delta: i64,
        When { at, now }: When,
    ) -> Refusable<()> {
        if self.surely_has_room(delta) {
            return Ok(());
        }
        for segment_item in segments.into_iter().filter_map(|segment| self.segments.items_of(segment).get(id)) {
            let increment = self.increment(event.signal, segment_item, delta, at);
            let mut sums = self.windows.iter().map(|window| window.sum_under(increment, now, &self.clock));
            if sums.any(|sum| (sum + delta).abs() > LARGEST_SUM) {
                return Err(too_large(&self.definition.signals[event.signal], event.item));
            }
        }
        Ok(())
    }
}

#[cold]
fn too_large(signal: &SignalRules, item: &[u8]) -> Refusal {
    let unit = if signal.decimals.is_whole() { "" } else { " of its smallest unit" };
    invalid!("the '{}' sum of item {} would pass the limit of 2^51{unit}", signal.name, quoted(item))
}

pub(super) fn count_row<'a>(signal: &'a SignalRules, item: &'a [u8]) -> Subject<'a> {
    Subject { kind: RowKind::Count(signal.decimals), signal: signal.name.as_bytes(), item, actor: &[] }
}
