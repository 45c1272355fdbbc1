//! `Parts` borrows what lists need from a board.

use std::ops::RangeInclusive;

use crate::board::catalog::Catalog;
use crate::board::clock::Clock;
use crate::board::definition::{Definition, MINUTE_MS, SignalKind, Variable};
use crate::board::items::Key;
use crate::board::people::People;
use crate::board::segments::Segments;
use crate::board::signals::{Signal, key_of_time};
use crate::board::windows::{Decay, Window};
use crate::collections::Ids;
use crate::expression::Program;

/// Lists are worked out from these parts of a board, and never change them.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub definition: &'a Definition,
    pub clock: &'a Clock,
    pub catalog: &'a Catalog,
    pub segments: &'a Segments,
    pub signals: &'a [Signal],
    pub windows: &'a [Window],
    pub people: &'a People,
}

impl<'a> Parts<'a> {
    /// Returns the periods that readers can choose from. The last is the current period.
    pub fn periods(&self, window: usize) -> RangeInclusive<i64> {
        self.windows[window].periods(self.clock.read_time(), self.clock)
    }

    /// Returns the value of `now` for a program.
    /// It is 0 if the program does not use `now`, so that the program's lists stay valid for more than a minute.
    pub fn now_for(&self, program: &Program<Variable>) -> i64 {
        if program.variables().contains(&Variable::Now) { self.clock.read_time() / MINUTE_MS * MINUTE_MS } else { 0 }
    }

    /// Returns the value of `now` for the window's `score`.
    pub fn now_in(&self, window: usize) -> i64 {
        self.definition.windows[window].score.as_ref().map_or(0, |score| self.now_for(&score.program))
    }

    /// Returns the lowest key on a list of an actor's items.
    /// A ranking may have lower keys, because journaled events expire without an entry in the change log.
    pub fn lowest_on_trail(&self, signal: usize) -> Key {
        let journal = match self.signals[signal].kind {
            SignalKind::Count(_) => self.signals[signal].journal.as_ref(),
            _ => None,
        };
        key_of_time(journal.map(|journal| (journal.horizon(self.clock.read_time()) + 1).max(0)))
    }

    /// Returns those of `ids` that are visible.
    #[inline(always)]
    pub fn keep_visible(&self, ids: Ids) -> Ids {
        self.catalog.visibility.keep_visible(self.keep_on_offer(ids), self.clock.read_time())
    }

    /// Where items expire, this leaves out those with no settings. Otherwise a late event would bring one back for good.
    #[inline(always)]
    pub fn keep_on_offer(&self, ids: Ids) -> Ids {
        if self.definition.expire_items.is_some() { ids.and(self.catalog.with_settings_in(ids.group)) } else { ids }
    }

    pub fn decay(&self, window: usize) -> Option<&'a Decay> {
        self.windows[window].as_decay()
    }
}
