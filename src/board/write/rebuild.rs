//! Taking back from a database what a lost board had.
//!
//! The database has applied the queue up to a position. So it knows best, except for the rows after that position:
//! their deltas are added to its totals, and their states and imports stay as the board has them.

use super::events::{Action, Event, Mode, Outcome, When};
use super::sums::count_row;
use crate::board::Board;
use crate::board::drain::{RowKind, Subject};
use crate::board::items::LARGEST_SUM;
use crate::board::signals::ActorKey;
use crate::refusal::{Refusable, invalid, quoted};

/// An item's count, in the signal's smallest unit.
#[derive(Clone, Copy)]
pub struct StoredCount<'a> {
    pub item: &'a [u8],
    /// The sum of its events.
    pub total: i64,
    pub imported: i64,
}

/// A toggle that is on, or a rating.
#[derive(Clone, Copy)]
pub struct StoredState<'a> {
    pub item: &'a [u8],
    pub actor: &'a [u8],
    /// The value means what it does in `Action::Set`.
    pub value: i64,
}

/// What an item's count is to become.
struct WantedCount<'a> {
    item: &'a [u8],
    /// The sum in its `total` windows, unless those stay as they are.
    total: Option<i64>,
    imported: i64,
}

impl Board {
    /// Returns how many items it changed.
    pub fn rebuild_counts(&mut self, signal: usize, counts: &[StoredCount<'_>], covered: i64) -> Refusable<usize> {
        let targets = counts.iter().map(|count| self.target(signal, *count, covered));
        let targets: Vec<_> = targets.collect::<Refusable<_>>()?;
        Ok(targets.into_iter().flatten().filter(|target| self.set_count(signal, target)).count())
    }

    /// Returns `None` if the board knows better than the database.
    fn target<'a>(&self, signal: usize, count: StoredCount<'a>, covered: i64) -> Refusable<Option<WantedCount<'a>>> {
        let (drain, rules, item) = (self.drain()?, &self.definition.signals[signal], count.item);
        let row = count_row(rules, item);
        let total = count.total.saturating_add(drain.queued_events(row, covered).unwrap_or(0));
        let import_row = Subject { kind: RowKind::ImportedCount(rules.decimals), ..row };
        let imported =
            if drain.has_queued_import(import_row, covered) { self.imported(signal, item) } else { count.imported };
        if [total, total.saturating_add(imported)].iter().any(|sum| sum.unsigned_abs() > LARGEST_SUM as u64) {
            return Err(invalid!("the '{}' sum of item {} would pass the limit of 2^51", rules.name, quoted(item)));
        }
        // What came before `drain` was turned on never reached the database, and must not be lost by this.
        let held = self.imported(signal, item) + self.total_sums(signal, item).map(|(_, sum)| sum).max().unwrap_or(0);
        if !drain.is_as_old_as_board && held > 0 && held >= total + imported {
            return Ok(None);
        }
        Ok(Some(WantedCount { item, total: (!drain.has_queued_import(row, covered)).then_some(total), imported }))
    }

    /// Unlike `set_value`, this leaves no wipe: the new sum includes the events that the board has had.
    fn set_count(&mut self, signal: usize, &WantedCount { item, total, imported }: &WantedCount<'_>) -> bool {
        let deltas = self.total_sums(signal, item).filter_map(|(window, sum)| Some((window, total? - sum)));
        let deltas = Vec::from_iter(deltas.filter(|(_, delta)| *delta != 0));
        let import_delta = imported - self.imported(signal, item);
        if deltas.is_empty() && import_delta == 0 {
            return false;
        }
        self.edit_named(item, |board, id| {
            deltas
                .into_iter()
                .for_each(|(window, delta)| board.add_to_window(window, signal, id, delta, board.clock.stored_time()));
            if import_delta != 0 {
                board.add_to_imported(signal, id, import_delta);
            }
        });
        true
    }

    /// Returns how many states it set.
    pub fn rebuild_states(&mut self, signal: usize, states: &[StoredState<'_>], covered: i64) -> Refusable<usize> {
        let drain = self.drain()?;
        let is_queued = |StoredState { item, actor, .. }: &StoredState<'_>| {
            let row =
                Subject { kind: RowKind::State, signal: self.definition.signals[signal].name.as_bytes(), item, actor };
            drain.queued_events(row, covered).is_some() || drain.has_queued_import(row, covered)
        };
        let states = Vec::from_iter(states.iter().filter(|state| !is_queued(state)));
        self.drain_mut()?.is_muted = true;
        let (now, mut count) = (self.clock.write_time(), 0);
        for StoredState { item, actor, value } in states {
            let event = Event { mode: Mode::Import, ..Event::plain(signal, item, actor, Action::Set(*value)) };
            let outcome = self.change_state(
                &event,
                &ActorKey::new(actor),
                self.items.find(item),
                Some(*value),
                When { at: now, now },
            );
            count += usize::from(matches!(outcome, Ok(Outcome::Counted)));
        }
        self.drain_mut()?.is_muted = false;
        Ok(count)
    }
}
