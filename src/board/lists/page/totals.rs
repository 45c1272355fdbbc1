//! This file gives the sums of each period of a window, over one item or over all the items of a list.

use super::list::List;
use crate::board::lists::score::{SumTable, UNKNOWN};
use crate::board::windows::PeriodColumn;
use crate::collections::Ids;

pub struct Totals {
    /// These are the starts of the periods or steps, oldest first. A total window has one row, which has no start.
    pub starts: Vec<Option<i64>>,
    /// Each row has a sum for every signal, in the signal's smallest unit. A rating's is 0.
    pub sums: Vec<i128>,
}

impl List<'_> {
    /// Without an item, the list must have been prepared for its totals.
    pub fn totals(&self, item: Option<&[u8]>) -> Totals {
        let (values, signals) = (&self.scorer.values, self.parts().signals.len());
        let (table, id) = (SumTable::new(values), item.map(|name| self.items.find(name).unwrap_or(UNKNOWN)));
        let mut sums = vec![0; table.starts.len() * signals];
        for column in if self.has_items { &table.columns[..] } else { &[] } {
            sums[column.row * signals + column.signal] = match (id, self.totals) {
                (Some(id), _) => column.sum(Ids::one(id), values).into(),
                (None, Some(cached)) => cached.get(column.key),
                (None, None) => column.period.map_or(0, PeriodColumn::total),
            };
        }
        Totals { starts: table.starts, sums }
    }
}
