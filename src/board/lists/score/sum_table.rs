//! This file has every column of counts and toggles that a window keeps, as `HOT.TOTALS` adds them up.

use super::values::Values;
use crate::board::definition::WindowKind;
use crate::board::items::HeldColumn;
use crate::board::windows::Window;
use crate::collections::Ids;

/// A board has at most 16 signals.
const SIGNAL_BITS: u32 = 4;

#[derive(Clone, Copy)]
pub struct TableColumn<'a> {
    /// This is the position of the column's period or step, from the oldest.
    pub row: usize,
    pub signal: usize,
    pub cells: &'a HeldColumn,
}

pub struct SumTable<'a> {
    /// These are the starts of the periods or steps. A total window has one row, which has no start.
    pub starts: Vec<Option<i64>>,
    /// In a total window a signal has two columns, since its imports or states count too.
    pub columns: Vec<TableColumn<'a>>,
    /// The oldest period or step has this number.
    first_number: i64,
}

impl<'a> SumTable<'a> {
    /// The window must be a calendar, sliding or total window.
    pub fn new(values: &Values<'a>) -> Self {
        let (parts, window) = (values.parts, &values.parts.windows[values.window]);
        let signals = || values.signals().filter(|signal| !values.is_rating(*signal));
        if let Window::Total(total) = window {
            let columns_of = |signal: usize| {
                [&total.lanes()[signal], parts.signals[signal].tally()].map(|cells| TableColumn {
                    row: 0,
                    signal,
                    cells,
                })
            };
            return Self { starts: vec![None], columns: signals().flat_map(columns_of).collect(), first_number: 0 };
        }
        let (history, mut columns) =
            (window.history(parts.clock).expect("the window's kind has been checked"), Vec::new());
        for (row, (_, sums)) in history.iter().enumerate() {
            columns.extend(signals().filter_map(|signal| Some(TableColumn { row, signal, cells: sums[signal]? })));
        }
        let first_number = match values.rules.kind {
            WindowKind::Sliding { step, .. } => history[0].0 / step.ms(),
            _ => *parts.periods(values.window).start(),
        };
        Self { starts: history.iter().map(|(start, _)| Some(*start)).collect(), columns, first_number }
    }

    /// Returns a number for one signal in one period, which stays the same as the window moves on.
    pub fn key(&self, row: usize, signal: usize) -> u32 {
        ((self.first_number + row as i64) as u32) << SIGNAL_BITS | signal as u32
    }
}

impl TableColumn<'_> {
    /// Adds up the cells of some items of one group.
    pub fn sum(&self, ids: Ids, values: &Values<'_>) -> i64 {
        if let Some(segment) = values.segment {
            return segment.links_of(ids).fold(0, |sum, link| sum.saturating_add(self.cells.get(link.value)));
        }
        let (held, cells) = self.cells.cells().group(ids.group);
        let wanted = held.slots().zip(cells).filter(|(slot, _)| ids.mask >> slot & 1 == 1);
        wanted.fold(0, |sum, (_, cell)| sum.saturating_add(*cell))
    }
}
