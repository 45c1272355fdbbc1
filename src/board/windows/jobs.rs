//! What a kind of window must do, job by job. The defaults suit one that time leaves alone.

use std::ops::{Range, RangeInclusive};

use super::history::History;
use crate::board::clock::{Clock, NEVER};
use crate::board::definition::{Decimals, WindowKind};
use crate::board::items::{Holder, Items, LazyFree};
use crate::collections::{Budget, Column, Footprint, Id, Ids};

pub const ALL_TIME: Range<i64> = 0..i64::MAX;

/// All the jobs together.
pub trait Jobs: Accumulate + Read + Expire + Reshape + Persist + Holder + Footprint {}
impl<T: Accumulate + Read + Expire + Reshape + Persist + Holder + Footprint> Jobs for T {}

/// What a counted event adds, and at what time.
#[derive(Clone, Copy)]
pub struct Increment {
    pub signal: usize,
    pub is_toggle: bool,
    pub id: Id,
    pub delta: i64,
    pub decimals: Decimals,
    pub at: i64,
}

pub trait Accumulate {
    /// Does nothing unless the window holds the increment's time.
    fn add(&mut self, increment: Increment, clock: &Clock, items: &mut Items);

    /// Starts fetching what an event that happens now would add to.
    fn prefetch(&self, signal: usize, id: Id);

    /// Returns the sum that the increment would add to, were the board's time `now`.
    fn sum_under(&self, increment: Increment, now: i64, clock: &Clock) -> i64;

    /// Returns whether the increment, which is negative, would leave its sum at 0 or more.
    fn has_enough_to_lose(&self, increment: Increment, now: i64, clock: &Clock) -> bool {
        self.sum_under(increment, now, clock) + increment.delta >= 0
    }

    /// Returns how many columns it had to look in.
    fn remove_item(&mut self, id: Id, items: &mut Items) -> usize;
}

pub trait Read {
    /// Returns the periods that can be read at `time`. A window that has none has the one numbered 0.
    fn periods(&self, _time: i64, _clock: &Clock) -> RangeInclusive<i64> {
        0..=0
    }

    /// Returns the event times that it has a period or a step for, were the board's time `now`.
    fn held_times(&self, _now: i64, _clock: &Clock) -> Range<i64> {
        ALL_TIME
    }

    fn sums(&self, _period: i64, _signal: usize) -> Option<&Column> {
        None
    }

    fn history(&self, _clock: &Clock) -> Option<History<'_>> {
        None
    }

    /// Returns the start of each kept step in which the item has a sum of the signal, and that sum.
    fn steps_of(&self, _signal: usize, _id: Id, _clock: &Clock, _budget: &mut Budget) -> Vec<(i64, i64)> {
        Vec::new()
    }
}

/// The items whose sums time has changed.
#[derive(Clone, Copy)]
pub enum Changed {
    Some(Ids),
    All,
}

pub trait Expire {
    /// Returns the next time at which time alone changes a sum, or the periods that can be read.
    fn next_change(&self, _clock: &Clock) -> i64 {
        NEVER
    }

    /// Brings the sums nearer to the read time, and returns whether they are there. Readers need this.
    fn catch_up(&mut self, _: &Clock, _: &mut LazyFree, _: &mut Budget, _report: &mut dyn FnMut(Changed)) -> bool {
        true
    }

    /// Undoes `catch_up`, as far as that went past a read time that has now been set back.
    fn fall_back(&mut self, _: &Clock, _: &mut LazyFree) {}

    /// Hands over the periods or steps that the stored time has left behind.
    fn unlink_expired(&mut self, _: &Clock, _: &mut LazyFree) {}

    /// Returns the stored time at which `sweep` next has work.
    fn next_sweep(&self) -> i64 {
        NEVER
    }

    /// Removes what expires item by item, and returns whether it is done for now. No reply depends on this.
    fn sweep(&mut self, _: &Clock, _: &mut Items, _: &mut Budget, _report: &mut dyn FnMut(Changed, &Items)) -> bool {
        true
    }
}

pub trait Reshape {
    /// Gives each signal the sums of the old signal that `sources` names, and discards the rest.
    fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree);

    /// Takes on settings that may change without loss.
    fn adopt(&mut self, _kind: WindowKind) {}

    /// Prepares for the clock to be set back to `time`, by dropping what begins later. Returns the event times that the
    /// window has not lost.
    fn rewind(&mut self, _time: i64, _: &Clock, _: &mut LazyFree) -> Range<i64> {
        ALL_TIME
    }

    /// Empties the period for each signal whose flag in `wiped` is set.
    fn clear(&mut self, _period: i64, wiped: &[bool], lazy_free: &mut LazyFree) {
        let kept = wiped.iter().enumerate().map(|(signal, is_wiped)| (!is_wiped).then_some(signal));
        self.rearrange(&Vec::from_iter(kept), lazy_free);
    }
}

/// Does `Reshape::rearrange` for a kind that has one `T` for each signal.
pub fn rearrange<T: Default>(lanes: &mut Box<[T]>, sources: &[Option<usize>], discard: impl FnMut(T)) {
    let mut old = std::mem::take(lanes);
    *lanes = sources.iter().map(|source| source.map(|at| std::mem::take(&mut old[at])).unwrap_or_default()).collect();
    old.into_iter().for_each(discard);
}

/// One stored cell. `number` is its period or step, if the kind has those.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub signal: usize,
    pub number: i64,
    pub id: Id,
    pub numbers: &'a [i64],
}

pub trait Persist {
    fn save(&self, clock: &Clock, emit: &mut dyn FnMut(Cell<'_>));

    /// Returns `None` if the cell is not one that `save` could have made.
    fn restore(&mut self, cell: Cell<'_>, clock: &Clock, items: &mut Items) -> Option<()>;

    /// Returns, for a rising window, the oldest step that each signal has gone into since the window was made or
    /// cleared.
    fn first_steps(&self) -> Vec<(usize, i64)> {
        Vec::new()
    }

    /// Returns `None` unless it is a rising window.
    fn set_first_step(&mut self, _signal: usize, _step: i64) -> Option<()> {
        None
    }

    /// Panics unless what it has worked out from its cells agrees with them.
    fn audit(&self) {}
}

pub fn save_column(column: &Column, signal: usize, number: i64, emit: &mut dyn FnMut(Cell<'_>)) {
    column.cells().iter().for_each(|(id, sum)| emit(Cell { signal, number, id, numbers: &[*sum] }));
}
