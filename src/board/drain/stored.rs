//! The drain in a snapshot.

use super::cursor::{EpochId, LARGEST_NUMBER};
use super::epochs::Epoch;
use super::queue::QueuedChange;
use super::{Drain, RowKind, Subject};
use crate::board::definition::is_valid_name;
use crate::board::items::{LONGEST_ID, is_storable};
use crate::board::rows::{Row, Section, Topic, ensure};

/// A board that is loaded near the end of its positions could outgrow what a cursor holds.
const LAST_POSITION: i64 = LARGEST_NUMBER / 2;

impl Drain {
    pub(in crate::board) fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        let mut emit =
            |topic, key: &[u8], numbers: &[i64]| emit(Row { section: Section::of(topic), key, item: None, numbers });
        if self.epochs.all().is_empty() {
            // An earlier release stored only the order, so the gaps that a replay of its log leaves must not show.
            for (at, (key, change)) in self.events.iter().enumerate() {
                match at.checked_sub(self.batched) {
                    None => emit(Topic::BatchRow, key, &[at as i64, change.amount]),
                    Some(at) => emit(Topic::WaitingRow, key, &[at as i64, change.amount]),
                }
            }
            return;
        }
        emit(Topic::DrainPositions, &[], &[self.acknowledged, self.batch_end, self.last]);
        for Epoch { id, start } in self.epochs.all() {
            emit(Topic::Epoch, &[], &[id.began, id.random, *start]);
        }
        for (key, change) in self.events.iter() {
            emit(Topic::QueuedEvent, key, &[change.position, change.amount, change.is_of_toggle.into()]);
        }
        for (key, change) in self.imports.iter().flat_map(|imports| imports.iter()) {
            emit(Topic::QueuedImport, key, &[change.position, change.amount]);
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub(in crate::board) fn restore(&mut self, row: Row<'_>) -> Option<()> {
        let has_epochs = !self.epochs.all().is_empty();
        match (row.section.topic, row.numbers) {
            (topic @ (Topic::BatchRow | Topic::WaitingRow), &[place, amount]) if !has_epochs => {
                let is_in_batch = topic == Topic::BatchRow;
                ensure(self.last == self.events.len() as i64 && (!is_in_batch || self.pending() == 0))?;
                ensure(place == if is_in_batch { self.batched } else { self.pending() } as i64)?;
                let closed_up_to = if is_in_batch { 0 } else { self.batch_end };
                ensure(self.events.find(row.key).is_none_or(|(_, earlier)| earlier.position <= closed_up_to))?;
                self.last += 1;
                self.batch_end += i64::from(is_in_batch);
                self.restore_event(row.key, QueuedChange { position: self.last, amount, is_of_toggle: false })
            }
            (Topic::DrainPositions, &[acknowledged, batch_end, last]) if self.last == 0 && !has_epochs => {
                (self.acknowledged, self.batch_end, self.last) = (acknowledged, batch_end, last);
                ensure([0, acknowledged, batch_end, last, LAST_POSITION].is_sorted())
            }
            (Topic::Epoch, &[began @ 0..LARGEST_NUMBER, random @ 0..=LARGEST_NUMBER, start]) => {
                let starts = self.epochs.all().last().map_or(0..=self.acknowledged, |last| last.start..=self.last);
                self.epochs.begin(Epoch { id: EpochId { began, random }, start });
                ensure(starts.contains(&start))
            }
            (Topic::QueuedEvent, &[position, amount, is_of_toggle @ 0..=1]) if has_epochs => {
                self.restore_event(row.key, QueuedChange { position, amount, is_of_toggle: is_of_toggle == 1 })
            }
            (Topic::QueuedImport, &[position, amount]) if has_epochs => {
                let (imports, change) =
                    (self.imports.get_or_insert_default(), QueuedChange { position, amount, is_of_toggle: false });
                check_row(row.key, change, imports.newest_position().max(self.acknowledged), self.last)?;
                imports.push(row.key, change);
                Some(())
            }
            _ => None,
        }
    }

    /// Returns whether the rows that were restored make a whole.
    pub(in crate::board) fn is_whole(&self) -> bool {
        !self.epochs.all().is_empty() || self.last == self.events.len() as i64
    }

    /// Returns a bound on the size of any queued delta. A state's amount is no sum, and would make the bound useless.
    pub(in crate::board) fn volume(&self) -> i64 {
        let counts = self.events.iter().filter(|(key, _)| Subject::of(key).kind != RowKind::State);
        counts.fold(0, |volume, (_, change)| volume.saturating_add(change.amount.abs()))
    }

    fn restore_event(&mut self, key: &[u8], change: QueuedChange) -> Option<()> {
        let subject = check_row(key, change, self.events.newest_position().max(self.acknowledged), self.last)?;
        ensure(match subject.kind {
            RowKind::Count(decimals) => self.counts.decimals_of(subject.signal).is_none_or(|others| others == decimals),
            RowKind::State => !change.is_of_toggle,
            RowKind::ImportedCount(_) => false,
        })?;
        self.counts.tally(subject, 1);
        self.batched += usize::from(change.position <= self.batch_end);
        self.events.push(key, change);
        Some(())
    }
}

fn check_row(key: &[u8], change: QueuedChange, after: i64, last: i64) -> Option<Subject<'_>> {
    let subject = Subject::decode(key)?;
    let is_id = |id: &[u8]| (1..=LONGEST_ID).contains(&id.len());
    ensure(str::from_utf8(subject.signal).is_ok_and(is_valid_name) && is_id(subject.item))?;
    ensure(if subject.kind == RowKind::State {
        is_id(subject.actor)
    } else {
        change.amount == 0 || is_storable(change.amount)
    })?;
    (after < change.position && change.position <= last).then_some(subject)
}
