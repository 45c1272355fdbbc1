//! Changes waiting for a database: one row for each thing that changed, oldest first.
//!
//! Rows name their signal and item in full, since they outlive both.

mod subject;

pub use subject::{RowKind, Subject};

use hashbrown::HashMap;

use super::definition::{Decimals, is_valid_name};
use super::items::{Garbage, Holder, Items, LONGEST_ID, is_storable};
use super::rows::{Row, Section, Topic, ensure};
use crate::collections::{Budget, Footprint, Id, Interner, footprint};

/// A state row's amount is one of these, or a rating in millionths. So it needs no definition to
/// be read, and a signal that changes its kind still has one row for an item and actor.
pub const NO_RATING: i64 = i64::MIN;
pub const TOGGLE_OFF: i64 = i64::MIN + 1;
pub const TOGGLE_ON: i64 = i64::MIN + 2;
const NO_ROW: Id = Id::MAX;

struct Waiting {
    /// A delta or a state.
    amount: i64,
    older: Id,
    newer: Id,
}

pub struct Drain {
    waiting: Interner<Waiting>,
    oldest: Id,
    newest: Id,
    batch: Vec<(Box<[u8]>, i64)>,
    /// By signal, the decimals of its count rows that wait or are in the batch, and how many those are.
    counts: HashMap<Box<[u8]>, (Decimals, usize)>,
    /// When it was last empty, or had a batch acknowledged. It is not stored.
    served_at: i64,
}

footprint!(Drain: waiting, batch);

impl Footprint for Waiting {}

impl Drain {
    pub fn new(now: i64) -> Self {
        let (waiting, batch, counts) = Default::default();
        Self { waiting, oldest: NO_ROW, newest: NO_ROW, batch, counts, served_at: now }
    }

    pub fn is_empty(&self) -> bool {
        self.pending() == 0 && !self.has_batch()
    }

    pub fn advance(&mut self, now: i64) {
        if self.is_empty() {
            self.served_at = now;
        }
    }

    /// For how long it has had rows and no acknowledgement.
    pub fn neglected_ms(&self, now: i64) -> i64 {
        if self.is_empty() { 0 } else { now - self.served_at }
    }

    pub fn pending(&self) -> usize {
        self.waiting.len()
    }

    pub fn has_batch(&self) -> bool {
        !self.batch.is_empty()
    }

    pub fn batch(&self) -> impl Iterator<Item = (Subject<'_>, i64)> + Clone {
        self.batch.iter().map(|(key, amount)| (subject_of(key), *amount))
    }

    pub fn waiting_delta(&self, subject: Subject<'_>) -> i64 {
        self.waiting.find(&subject.encode()).map_or(0, |row| self.waiting.value(row).amount)
    }

    /// `None` if it has no count rows of the signal.
    pub fn decimals_of(&self, signal: &str) -> Option<Decimals> {
        self.counts.get(signal.as_bytes()).map(|(decimals, _)| *decimals)
    }

    /// Adds to a count's row, or replaces a state's.
    pub fn note(&mut self, subject: Subject<'_>, amount: i64) {
        let key = subject.encode();
        let Some(row) = self.waiting.find(&key) else {
            self.tally(subject, 1);
            return self.push(&key, amount);
        };
        let held = &mut self.waiting.value_mut(row).amount;
        *held = if subject.kind == RowKind::State { amount } else { *held + amount };
        if subject.kind != RowKind::State && *held == 0 {
            self.tally(subject, -1);
            self.remove(row);
        }
    }

    fn tally(&mut self, subject: Subject<'_>, change: isize) {
        let RowKind::Count(decimals) = subject.kind else { return };
        match self.counts.get_mut(subject.signal) {
            Some((_, 1)) if change < 0 => _ = self.counts.remove(subject.signal),
            Some((_, rows)) => *rows = rows.wrapping_add_signed(change),
            None => _ = self.counts.insert(subject.signal.into(), (decimals, 1)),
        }
    }

    fn push(&mut self, key: &[u8], amount: i64) {
        let row = self.waiting.add(key, Waiting { amount, older: NO_ROW, newer: NO_ROW });
        self.link(self.newest, row);
        self.newest = row;
    }

    fn remove(&mut self, row: Id) -> i64 {
        let Waiting { amount, older, newer } = self.waiting.remove(row);
        self.link(older, newer);
        amount
    }

    fn link(&mut self, older: Id, newer: Id) {
        *if older == NO_ROW { &mut self.oldest } else { &mut self.waiting.value_mut(older).newer } = newer;
        *if newer == NO_ROW { &mut self.newest } else { &mut self.waiting.value_mut(newer).older } = older;
    }

    pub fn open_batch(&mut self, max_rows: usize) {
        let rows = 0..max_rows.min(self.pending());
        self.batch = rows.map(|_| (self.waiting.name(self.oldest).into(), self.remove(self.oldest))).collect();
    }

    pub fn close_batch(&mut self, now: i64) {
        self.served_at = now;
        for (key, _) in std::mem::take(&mut self.batch) {
            self.tally(subject_of(&key), -1);
        }
    }

    /// Each row has its position, so that a digest, which ignores the order of rows, sees theirs.
    pub(super) fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        for (position, (key, amount)) in (0..).zip(&self.batch) {
            emit(Row { section: Section::of(Topic::BatchRow), key, item: None, numbers: &[position, *amount] });
        }
        let mut row = self.oldest;
        for position in 0..self.pending() as i64 {
            let (key, waiting) = (self.waiting.name(row), self.waiting.value(row));
            emit(Row {
                section: Section::of(Topic::WaitingRow),
                key,
                item: None,
                numbers: &[position, waiting.amount],
            });
            row = waiting.newer;
        }
    }

    /// `None` if the row is not one that `save` could have made.
    pub(super) fn restore(&mut self, row: Row<'_>) -> Option<()> {
        let (subject, &[position, amount]) = (Subject::decode(row.key)?, row.numbers) else { return None };
        let is_id = |id: &[u8]| (1..=LONGEST_ID).contains(&id.len());
        ensure(str::from_utf8(subject.signal).is_ok_and(is_valid_name) && is_id(subject.item))?;
        ensure(match subject.kind {
            RowKind::Count(decimals) => {
                is_storable(amount) && self.counts.get(subject.signal).is_none_or(|(others, _)| *others == decimals)
            }
            RowKind::State => is_id(subject.actor),
        })?;
        self.tally(subject, 1);
        if row.section.topic == Topic::BatchRow {
            ensure(position == self.batch.len() as i64)?;
            self.batch.push((row.key.into(), amount));
        } else {
            ensure(position == self.pending() as i64 && self.waiting.find(row.key).is_none())?;
            self.push(row.key, amount);
        }
        Some(())
    }
}

fn subject_of(key: &[u8]) -> Subject<'_> {
    Subject::decode(key).expect("keys are made or vetted here")
}

impl Holder for Drain {}

impl Garbage for Drain {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.oldest != NO_ROW && budget.take() {
            self.remove(self.oldest);
        }
        self.oldest == NO_ROW
    }
}
