//! All the periods or steps that a window keeps, side by side.

use std::ops::RangeInclusive;

use super::period_column::PeriodColumn;
use crate::collections::Timeline;

pub struct History<'a> {
    /// The oldest period or step has this number.
    pub first: i64,
    pub starts: Vec<i64>,
    /// Each period has a place for every signal.
    columns: Vec<Option<&'a PeriodColumn>>,
}

impl<'a> History<'a> {
    /// `lanes` has the columns of each signal.
    pub fn new(
        numbers: RangeInclusive<i64>,
        start_of: impl Fn(i64) -> i64,
        lanes: impl ExactSizeIterator<Item = &'a Timeline<PeriodColumn>>,
    ) -> Self {
        let (first, starts, signals) = (*numbers.start(), Vec::from_iter(numbers.clone().map(start_of)), lanes.len());
        let mut columns = vec![None; starts.len() * signals];
        for (signal, lane) in lanes.enumerate() {
            for (number, column) in lane.since(first).take_while(|(number, _)| numbers.contains(number)) {
                columns[(number - first) as usize * signals + signal] = Some(column);
            }
        }
        Self { first, starts, columns }
    }

    /// Returns each period's columns by signal, oldest first.
    pub fn rows(&self) -> impl Iterator<Item = &[Option<&'a PeriodColumn>]> {
        self.columns.chunks(self.columns.len() / self.starts.len())
    }
}
