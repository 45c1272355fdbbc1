//! This file has every column of counts and toggles that a window keeps, as `HOT.TOTALS` adds them up.

use super::values::Values;
use crate::board::windows::PeriodColumn;
use crate::collections::Ids;

/// A board has at most 16 signals.
const SIGNAL_BITS: u32 = 4;

/// One signal in one period or step.
#[derive(Clone, Copy)]
pub struct TableColumn<'a> {
    /// This is the position of the period or step, from the oldest.
    pub row: usize,
    pub signal: usize,
    /// The key stays the same as the window moves on.
    pub key: u32,
    /// A total window has no such column, since its values include imports and states.
    pub period: Option<&'a PeriodColumn>,
}

pub struct SumTable<'a> {
    /// These are the starts of the periods or steps. A total window has one row, which has no start.
    pub starts: Vec<Option<i64>>,
    pub columns: Vec<TableColumn<'a>>,
    first_key: u32,
}

impl<'a> SumTable<'a> {
    /// The window must be a calendar, sliding or total window.
    pub fn new(values: &Values<'a>) -> Self {
        let signals = || values.signals().filter(|signal| !values.is_rating(*signal));
        let Some(history) = values.parts.windows[values.window].history(values.parts.clock) else {
            let columns = signals().map(|signal| TableColumn { row: 0, signal, key: signal as u32, period: None });
            return Self { starts: vec![None], columns: columns.collect(), first_key: 0 };
        };
        let first_key = (history.first as u32) << SIGNAL_BITS;
        let mut columns = Vec::with_capacity(history.starts.len() * signals().count());
        for (row, sums) in history.rows().enumerate() {
            let key = |signal: usize| first_key.wrapping_add((row << SIGNAL_BITS | signal) as u32);
            let with_sums = signals().filter(|signal| sums[*signal].is_some());
            columns.extend(with_sums.map(|signal| TableColumn { row, signal, key: key(signal), period: sums[signal] }));
        }
        Self { starts: history.starts.iter().copied().map(Some).collect(), columns, first_key }
    }

    /// Returns false for the key of a period that the window no longer keeps.
    pub fn has(&self, key: u32) -> bool {
        ((self.position(key) >> SIGNAL_BITS) as usize) < self.starts.len()
    }

    /// Returns a number by which the columns are in order.
    pub fn position(&self, key: u32) -> u32 {
        key.wrapping_sub(self.first_key)
    }
}

impl TableColumn<'_> {
    /// Adds up the values of some items of one group.
    pub fn sum(&self, ids: Ids, values: &Values<'_>) -> i64 {
        match self.period {
            Some(column) => values.sum_in(column, ids),
            None => values.columns(self.signal).map(|column| values.sum_in(column, ids)).fold(0, i64::saturating_add),
        }
    }
}
