//! The parts of a board that lists are worked out from.

use std::ops::RangeInclusive;

use crate::board::catalog::Catalog;
use crate::board::clock::Clock;
use crate::board::definition::{Definition, MINUTE_MS, SignalKind, Variable};
use crate::board::items::Key;
use crate::board::signals::{Signal, key_of_time};
use crate::board::windows::{Decay, Window};
use crate::expression::Program;

/// The parts of a board that lists are worked out from, and never change.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub definition: &'a Definition,
    pub clock: &'a Clock,
    pub catalog: &'a Catalog,
    pub signals: &'a [Signal],
    pub windows: &'a [Window],
}

impl<'a> Parts<'a> {
    /// Those that readers can choose from. The last is the current one.
    pub fn periods(&self, window: usize) -> RangeInclusive<i64> {
        self.windows[window].periods(self.clock.read_time(), self.clock)
    }

    /// What `now` is to a program. 0 if it doesn't ask, so that its lists outlast the minute.
    pub fn now_for(&self, program: &Program<Variable>) -> i64 {
        if program.variables().contains(&Variable::Now) { self.clock.read_time() / MINUTE_MS * MINUTE_MS } else { 0 }
    }

    /// The same for the window's `score`.
    pub fn now_in(&self, window: usize) -> i64 {
        self.definition.windows[window].score.as_ref().map_or(0, |score| self.now_for(&score.program))
    }

    /// The lowest key on a list of an actor's items. Rankings go on below it, as journaled events expire unannounced.
    pub fn lowest_on_trail(&self, signal: usize) -> Key {
        let journal =
            self.signals[signal].journal.as_ref().filter(|_| matches!(self.signals[signal].kind, SignalKind::Count(_)));
        key_of_time(journal.map(|journal| (journal.horizon(self.clock.read_time()) + 1).max(0)))
    }

    pub fn decay(&self, window: usize) -> Option<&'a Decay> {
        self.windows[window].as_decay()
    }
}
