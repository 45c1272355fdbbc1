//! This file continues a list that has ended with other lists, as `FILL` asks.
//!
//! Each list is read to the depth of the page, with its own cap. That is deep enough: a later list loses one item at
//! most for each item that is listed already, whether as a repeat or to the cap.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::board::lists::request::{Entry, GroupBy, Grouping, Parts, Place};
use crate::collections::Id;

#[derive(Clone, Copy)]
pub struct FilledRow {
    /// This is 0 for the first list, and otherwise the number of the `FILL`.
    pub fill: u8,
    pub entry: Entry,
}

/// The first rows of a combined list.
#[derive(Default)]
pub struct FilledRows {
    pub rows: Vec<FilledRow>,
    /// The page has the rows at these positions.
    pub page: Range<usize>,
}

impl FilledRows {
    /// Continues with the first `depth` entries of one more list, until there are `depth` rows.
    pub fn extend(
        &mut self,
        fill: u8,
        entries: impl Iterator<Item = Entry>,
        cap: Option<Grouping>,
        parts: Parts<'_>,
        depth: usize,
    ) {
        let entries = entries.map(|entry| FilledRow { fill, entry });
        if self.rows.is_empty() {
            return self.rows.extend(entries);
        }
        let listed: HashSet<Id> = self.rows.iter().map(|row| row.entry.id).collect();
        let mut taken = HashMap::new();
        let mut is_within_cap = |id| {
            let Some(Grouping { by: GroupBy::Field(field), first }) = cap else { return true };
            let Some(value) = parts.catalog.fields.column(field).get(id) else { return true };
            *taken.entry(value.to_bits()).and_modify(|taken| *taken += 1).or_insert(1) <= first
        };
        self.rows.iter().for_each(|row| _ = is_within_cap(row.entry.id));
        let added = entries.filter(|row| !listed.contains(&{ row.entry.id }) && is_within_cap(row.entry.id));
        self.rows.extend(added.take(depth - self.rows.len()));
    }

    /// Returns the position just after a place on the list of that number.
    pub fn position_after(&self, fill: u8, place: Place<'_>) -> usize {
        self.rows.partition_point(|row| row.fill < fill || (row.fill == fill && place.reaches(&row.entry)))
    }
}
