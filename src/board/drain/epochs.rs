//! Which stretch of a board's life each row comes from, and so which rows a cursor covers.
//!
//! A board can come back in an earlier state, and then live on differently. So a server that has loaded or followed a
//! board begins a new epoch, with a random id, before it queues a row. An epoch and a position then name the same row
//! in every copy of the board. One copy may only have added more events to that row than another.

use super::cursor::{Cursor, EpochId, LARGEST_NUMBER, RECENT_EPOCHS};
use crate::collections::{Footprint, footprint};
use crate::refusal::{Code, Refusable, Refusal};

#[derive(Clone, Copy)]
pub struct Epoch {
    pub id: EpochId,
    /// The epoch's rows come after this position.
    pub start: i64,
}

impl Footprint for Epoch {}

/// Whether this server may add rows to the last epoch. It is not stored.
#[derive(Clone, Copy, Default)]
enum Ownership {
    #[default]
    None,
    /// The next row will begin this epoch.
    Offered(EpochId),
    /// The epoch has just begun, and replicas have not been told.
    Unannounced,
    /// The number is `Cursor::forgotten_count`, from when a consumer was first given rows of the epoch.
    Own(Option<i64>),
}

#[derive(Default)]
pub struct Epochs {
    /// The oldest first. It is empty until a primary of format 3 has queued or drained something.
    all: Vec<Epoch>,
    ownership: Ownership,
}

footprint!(Epochs: all);

impl Epochs {
    pub fn all(&self) -> &[Epoch] {
        &self.all
    }

    pub fn is_owned(&self) -> bool {
        matches!(self.ownership, Ownership::Own(_) | Ownership::Unannounced)
    }

    pub fn disown(&mut self) {
        self.ownership = Ownership::None;
    }

    pub fn offer(&mut self, clock_ms: i64, random: u64) {
        let began = clock_ms.max(self.all.last().map_or(0, |last| last.id.began) + 1).min(LARGEST_NUMBER - 1);
        self.ownership = Ownership::Offered(EpochId { began, random: random as i64 & LARGEST_NUMBER });
    }

    pub fn offered(&self) -> Option<EpochId> {
        if let Ownership::Offered(id) = self.ownership { Some(id) } else { None }
    }

    pub fn begin(&mut self, epoch: Epoch) {
        if self.offered() == Some(epoch.id) {
            self.ownership = Ownership::Unannounced;
        }
        self.all.push(epoch);
    }

    /// Returns the epoch that replicas must be told of, before the write that began it.
    pub fn take_news(&mut self) -> Option<EpochId> {
        let Ownership::Unannounced = self.ownership else { return None };
        self.ownership = Ownership::Own(None);
        self.all.last().map(|epoch| epoch.id)
    }

    /// Keeps the epochs that have rows, and the recent ones, so that a consumer's first cursor can cover those too.
    pub fn trim(&mut self, acknowledged: i64) {
        let begun = self.all.partition_point(|epoch| epoch.start < acknowledged);
        self.all.drain(..begun.saturating_sub(RECENT_EPOCHS));
    }

    /// Returns the epochs that have begun before `last`, the newest first, each with its last position up to there.
    fn up_to(&self, last: i64) -> impl Iterator<Item = (Epoch, i64)> {
        let begun = self.all[..self.all.partition_point(|epoch| epoch.start < last)].iter().rev();
        begun.scan(last, |end, epoch| Some((*epoch, std::mem::replace(end, epoch.start))))
    }

    /// Returns the position up to which the cursor covers this board, whose rows end at `last`. Rows are applied in
    /// order, so a row of a later epoch stands for all before it.
    pub fn covered_by(&self, cursor: &Cursor, last: i64) -> i64 {
        self.up_to(last).find_map(|(epoch, end)| Some(cursor.position_in(epoch.id)?.min(end))).unwrap_or(0)
    }

    fn may_be_forgotten(&self, cursor: &Cursor, id: EpochId) -> bool {
        // This server knows that its own epoch is new, even if the clock has been ahead and makes it look old.
        let is_surely_new = matches!(self.ownership, Ownership::Own(count) if count.is_none_or(|it| it == cursor.forgotten_count))
            && self.all.last().is_some_and(|last| last.id == id);
        cursor.may_have_forgotten(id) && !is_surely_new
    }

    /// Refuses a cursor that covers less than was acknowledged.
    pub fn check_not_behind(&self, cursor: &Cursor, acknowledged: i64) -> Refusable<()> {
        let last_epoch = if cursor.is_start() { None } else { self.up_to(acknowledged).next() };
        if last_epoch.is_none_or(|(epoch, _)| self.may_be_forgotten(cursor, epoch.id))
            || self.covered_by(cursor, acknowledged) == acknowledged
        {
            return Ok(());
        }
        let cause = "this cursor is behind what has been acknowledged: a newer one has been stored, the database has \
                     gone back, or another consumer has taken rows";
        Err(Refusal::new(Code::Stale, cause))
    }

    /// Refuses the rows after `covered` and up to `last`, if the cursor can't tell whether they were applied.
    pub fn check_remembered(&self, cursor: &Cursor, covered: i64, last: i64) -> Refusable<()> {
        let mut with_rows = self.up_to(last).filter(|(epoch, end)| *end > covered.max(epoch.start));
        if with_rows.any(|(epoch, _)| self.may_be_forgotten(cursor, epoch.id)) { Err(too_old()) } else { Ok(()) }
    }

    /// Returns the cursor for a consumer that has applied the rows up to `last`.
    pub fn cursor_at(&mut self, cursor: &Cursor, last: i64) -> Cursor {
        if let Ownership::Own(count @ None) = &mut self.ownership
            && self.all.last().is_some_and(|own| own.start < last)
        {
            *count = Some(cursor.forgotten_count);
        }
        // A forgotten epoch stays so, since another copy of the board may have taken the consumer further into it.
        let reached = self.up_to(last).filter(|(epoch, _)| !self.may_be_forgotten(cursor, epoch.id));
        cursor.extended(reached.map(|(epoch, end)| (epoch.id, end)))
    }
}

pub fn too_old() -> Refusal {
    let cause = "the board has come back with rows that are older than this cursor remembers, so they may have been \
                 applied";
    Refusal::new(Code::Stale, cause)
}
