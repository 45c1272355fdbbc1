//! Changes waiting for a database: one row for each thing that changed, oldest first.
//!
//! An event is noted in a row, which takes further events until it is closed. A batch is all rows up to a position,
//! and opening it closes them. Acknowledging a position removes the rows up to it. `epochs` lets a consumer say which
//! rows it has, whatever state the board has come back in.
//!
//! There are two queues. Every consumer gets the rows of `events`. Only a consumer that asks for `TABLES` also gets
//! those of `imports`. Rows name their signal and item in full, since they outlive both.

mod batch;
mod cursor;
mod epochs;
mod queue;
mod stored;
mod subject;

pub use batch::{Audience, BatchRow};
pub use cursor::{Cursor, EpochId, LARGEST_NUMBER};
pub use subject::{RowKind, Subject};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::definition::Decimals;
use super::items::{Garbage, Holder, Items};
use crate::collections::{Budget, Id, footprint};
use epochs::{Epoch, Epochs};
use queue::{Queue, QueuedChange};
use subject::CountRows;

/// A state row's amount is one of these, or a rating in millionths. So it needs no definition to
/// be read, and a signal that changes its kind still has one row for an item and actor.
pub const NO_RATING: i64 = i64::MIN;
pub const TOGGLE_OFF: i64 = i64::MIN + 1;
pub const TOGGLE_ON: i64 = i64::MIN + 2;

#[derive(Default)]
pub struct Drain {
    events: Queue,
    /// The amounts of these rows replace what a database has. This queue also takes the undos that found nothing to
    /// undo on the board.
    imports: Option<Box<Queue>>,
    epochs: Epochs,
    /// The positions of the last row that was acknowledged, that was put in a batch, and that was made.
    acknowledged: i64,
    batch_end: i64,
    last: i64,
    /// How many rows of `events` the batch has.
    batched: usize,
    counts: CountRows,
    /// When it last had no events, or had rows acknowledged. It is not stored.
    served_at: i64,
    /// Whether the board has drained since it was made, so that the database lacks none of its events.
    pub is_as_old_as_board: bool,
    /// This is set while the board takes values from the database, which must not get them back.
    pub is_muted: bool,
}

footprint!(Drain: events, imports, epochs);

impl Drain {
    pub fn new(now: i64, is_as_old_as_board: bool) -> Self {
        Self { served_at: now, is_as_old_as_board, ..Self::default() }
    }

    /// Returns the number of rows, in the batch or behind it.
    pub fn len(&self) -> usize {
        self.events.len() + self.pending_imports()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn advance(&mut self, now: i64) {
        if self.events.len() == 0 {
            self.served_at = now;
        }
    }

    /// Returns for how long the drain has had events and no acknowledgement.
    pub fn neglected_ms(&self, now: i64) -> i64 {
        if self.events.len() == 0 { 0 } else { now - self.served_at }
    }

    /// Returns the rows of events behind the batch.
    pub fn pending(&self) -> usize {
        self.events.len() - self.batched
    }

    pub fn pending_imports(&self) -> usize {
        self.imports.as_ref().map_or(0, |imports| imports.len())
    }

    /// Returns `None` if it has no count rows of the signal.
    pub fn decimals_of(&self, signal: &str) -> Option<Decimals> {
        self.counts.decimals_of(signal.as_bytes())
    }

    /// Returns the amount that the next event of this count would be added to.
    pub fn waiting_delta(&self, subject: Subject<'_>) -> i64 {
        self.open_row(&self.events, self.imports.as_deref(), &subject.encode()).map_or(0, |(_, change)| change.amount)
    }

    /// Returns the row that may take another change: one of this epoch, in no batch, and with no newer one in the other
    /// queue.
    fn open_row(&self, queue: &Queue, other: Option<&Queue>, key: &[u8]) -> Option<(Id, QueuedChange)> {
        let (row, change) = queue.find(key)?;
        let epoch_start = if self.epochs.offered().is_some() { self.last } else { self.epoch_start() };
        let in_other = other.and_then(|other| other.find(key)).map_or(0, |(_, change)| change.position);
        (change.position > self.batch_end.max(epoch_start).max(in_other)).then_some((row, change))
    }

    fn epoch_start(&self) -> i64 {
        self.epochs.all().last().map_or(0, |epoch| epoch.start)
    }

    /// Adds to a count's row, or replaces a state's.
    pub fn note(&mut self, subject: Subject<'_>, amount: i64, is_of_toggle: bool) {
        self.begin_offered_epoch();
        let (key, is_of_toggle) = (subject.encode(), is_of_toggle && !self.is_as_former_release_left_it());
        let open = self.open_row(&self.events, self.imports.as_deref(), &key);
        // The tables pass over a toggle's row, so a signal that has become a count needs a row of its own.
        match open.filter(|(_, change)| is_of_toggle || !change.is_of_toggle) {
            None => {
                self.last += 1;
                self.counts.tally(subject, 1);
                self.events.push(&key, QueuedChange { position: self.last, amount, is_of_toggle });
            }
            Some((row, _)) if subject.kind == RowKind::State => self.events.change_mut(row).amount = amount,
            Some((row, change)) if change.amount + amount == 0 => {
                self.counts.tally(subject, -1);
                self.events.remove(row);
            }
            Some((row, _)) => self.events.change_mut(row).amount += amount,
        }
    }

    /// Notes a value that is to replace the database's. For `RowKind::Count`, that is the sum of the events.
    pub fn note_import(&mut self, subject: Subject<'_>, amount: i64) {
        if self.is_muted || self.is_as_former_release_left_it() {
            return;
        }
        let key = subject.encode();
        // Without this, an actor who keeps changing their vote would make each queue close the other's row.
        let event = self.open_row(&self.events, self.imports.as_deref(), &key);
        if subject.kind == RowKind::State
            && amount == TOGGLE_OFF
            && event.is_some_and(|(_, it)| it.amount == TOGGLE_OFF)
        {
            return;
        }
        self.begin_offered_epoch();
        let open = self.imports.as_deref().and_then(|imports| self.open_row(imports, Some(&self.events), &key));
        let imports = self.imports.get_or_insert_default();
        if let Some((row, _)) = open {
            imports.change_mut(row).amount = amount;
        } else {
            self.last += 1;
            imports.push(&key, QueuedChange { position: self.last, amount, is_of_toggle: false });
        }
    }

    /// Only the log of an earlier release queues rows with no epoch. That release knew no imports, nor toggles' rows.
    fn is_as_former_release_left_it(&self) -> bool {
        self.epochs.all().is_empty() && self.epochs.offered().is_none()
    }

    /// A primary calls this before each write. `random` is asked only if the next row must begin an epoch.
    #[inline(always)]
    pub fn offer_epoch(&mut self, clock_ms: i64, random: impl FnOnce() -> u64) {
        if !self.epochs.is_owned() {
            self.epochs.offer(clock_ms, random());
        }
    }

    /// Gives up the epoch. This server now obeys another, which adds to the epoch.
    pub fn disown_epoch(&mut self) {
        self.epochs.disown();
    }

    pub fn take_epoch_news(&mut self) -> Option<EpochId> {
        self.epochs.take_news()
    }

    #[inline(always)]
    fn begin_offered_epoch(&mut self) {
        if let Some(id) = self.epochs.offered() {
            self.begin_epoch(id);
        }
    }

    #[cold]
    pub fn begin_epoch(&mut self, id: EpochId) {
        if self.epochs.all().is_empty() {
            self.adopt_former_rows();
        }
        self.epochs.begin(Epoch { id, start: self.last });
    }

    fn adopt_former_rows(&mut self) {
        self.events.renumber();
        (self.acknowledged, self.batch_end, self.last) = (0, self.batched as i64, self.events.len() as i64);
        if self.last > 0 {
            self.epochs.begin(Epoch { id: self.epoch_of_former_rows(), start: 0 });
        }
    }

    /// The rows that an earlier release left get an epoch that is named after their content. So the same old file can
    /// be loaded many times, and a cursor still knows its rows.
    fn epoch_of_former_rows(&self) -> EpochId {
        let hash = self.events.iter().fold(0, |hash, (key, it)| xxh3_64_with_seed(key, hash ^ it.amount as u64));
        EpochId { began: 0, random: hash as i64 & LARGEST_NUMBER }
    }
}

impl Holder for Queue {}

impl Garbage for Queue {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        Queue::free(self, budget)
    }
}

impl Holder for Drain {}

impl Garbage for Drain {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        self.events.free(budget) && self.imports.as_mut().is_none_or(|imports| imports.free(budget))
    }
}
