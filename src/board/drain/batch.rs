//! Handing rows out in batches, and removing those that a consumer has applied.

use std::iter;

use super::cursor::Cursor;
use super::epochs::too_old;
use super::queue::{Queue, QueuedChange};
use super::{Drain, Subject};
use crate::board::items::LazyFree;
use crate::refusal::Refusable;

/// The most rows that one command hands out or removes.
const ROWS_AT_ONCE: usize = 10_000;

/// Which rows a consumer takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Events,
    /// The tables take imports too.
    Tables,
}

#[derive(Clone, Copy)]
pub struct BatchRow<'a> {
    pub subject: Subject<'a>,
    pub position: i64,
    pub amount: i64,
    pub is_import: bool,
    pub is_of_toggle: bool,
}

impl Drain {
    /// Returns the rows, the oldest first.
    fn rows(&self, audience: Audience) -> impl Iterator<Item = BatchRow<'_>> {
        let imports = self.imports.iter().filter(move |_| audience == Audience::Tables).flat_map(|rows| rows.iter());
        let (mut events, mut imports) = (self.events.iter().peekable(), imports.peekable());
        iter::from_fn(move || {
            let next_event = events.peek().map_or(i64::MAX, |(_, change)| change.position);
            let import = imports.next_if(|(_, change)| change.position < next_event);
            let (key, QueuedChange { position, amount, is_of_toggle }) = import.or_else(|| events.next())?;
            Some(BatchRow { subject: Subject::of(key), position, amount, is_import: import.is_some(), is_of_toggle })
        })
    }

    /// A batch that was opened for events alone may have too many imports among them, and is then given in parts.
    pub fn batch(&self, audience: Audience) -> impl Iterator<Item = BatchRow<'_>> {
        self.rows(audience).take_while(|row| row.position <= self.batch_end).take(ROWS_AT_ONCE)
    }

    /// Returns where the next batch would end, or `None` if a batch is open or no row waits.
    pub fn next_batch_end(&self, audience: Audience, max_rows: usize) -> Option<i64> {
        if self.batch(audience).next().is_some() {
            return None;
        }
        self.rows(audience).take(max_rows).last().map(|row| row.position)
    }

    pub fn open_batch(&mut self, end: i64) {
        self.batch_end = end;
        self.count_batched();
    }

    pub(super) fn count_batched(&mut self) {
        self.batched = self.events.iter().take_while(|(_, change)| change.position <= self.batch_end).count();
    }

    /// Closes the batch for `HOT.ACK`. That consumer never takes imports, so all imports are removed too.
    pub fn close_batch(&mut self, now: i64, lazy_free: &mut LazyFree) {
        self.imports.take().into_iter().for_each(|imports| lazy_free.push(*imports));
        self.acknowledge(self.batch_end, now);
    }

    /// Removes the rows up to this position.
    pub fn acknowledge(&mut self, position: i64, now: i64) {
        let position = position.clamp(self.acknowledged, self.last);
        self.events.remove_up_to(position, |key| self.counts.tally(Subject::of(key), -1));
        self.imports.take_if(|imports| {
            imports.remove_up_to(position, |_| {});
            imports.len() == 0
        });
        (self.acknowledged, self.batch_end, self.served_at) = (position, self.batch_end.max(position), now);
        self.count_batched();
        self.epochs.trim(position);
    }

    /// Returns whether it has rows of an earlier release, which no cursor can name before `name_former_rows`.
    pub fn has_unnamed_rows(&self) -> bool {
        self.epochs.all().is_empty() && !self.is_empty()
    }

    pub fn name_former_rows(&mut self) {
        self.begin_offered_epoch();
    }

    /// Returns the position up to which the consumer needs no rows.
    pub fn covered_by(&self, cursor: &Cursor) -> i64 {
        self.epochs.covered_by(cursor, self.last).max(self.acknowledged)
    }

    /// Refuses a cursor that would miss rows, or might get some twice.
    pub fn check_cursor(&self, cursor: &Cursor) -> Refusable<()> {
        if self.has_unnamed_rows() {
            return if cursor.may_have_forgotten(self.epoch_of_former_rows()) { Err(too_old()) } else { Ok(()) };
        }
        let newest = self.events.newest_position().max(self.imports.as_deref().map_or(0, Queue::newest_position));
        self.epochs.check_not_behind(cursor, self.acknowledged)?;
        self.epochs.check_remembered(cursor, self.covered_by(cursor), newest)
    }

    /// Returns how far one command may acknowledge on the way to `covered`, or `None` if that is done. A board that has
    /// come back from the past may hold millions of rows that were applied.
    pub fn next_acknowledgement(&self, covered: i64) -> Option<i64> {
        let too_far = self.rows(Audience::Tables).take_while(|row| row.position <= covered).nth(ROWS_AT_ONCE);
        (covered > self.acknowledged).then_some(too_far.map_or(covered, |row| row.position - 1))
    }

    /// Returns the cursor for a consumer that has applied the rows up to this position, or else those that are
    /// acknowledged.
    pub fn cursor_at(&mut self, cursor: &Cursor, position: Option<i64>) -> Cursor {
        self.epochs.cursor_at(cursor, position.unwrap_or(self.acknowledged))
    }

    /// Returns what the rows after `covered` add to a count, or `None` if the subject has no such rows.
    pub fn queued_events(&self, subject: Subject<'_>, covered: i64) -> Option<i64> {
        let key = subject.encode();
        let rows = self.events.find_all(&key).take_while(|change| change.position > covered);
        rows.filter(|change| !change.is_of_toggle).map(|change| change.amount).reduce(i64::saturating_add)
    }

    pub fn has_queued_import(&self, subject: Subject<'_>, covered: i64) -> bool {
        let newest = self.imports.as_ref().and_then(|imports| imports.find(&subject.encode()));
        newest.is_some_and(|(_, change)| change.position > covered)
    }
}
