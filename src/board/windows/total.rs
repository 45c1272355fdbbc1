//! All time. It keeps only counted counts: imports, toggles and ratings are read from their signals.

use super::jobs::{Accumulate, Cell, Expire, Increment, Persist, Read, Reshape, rearrange, save_column};
use crate::board::clock::Clock;
use crate::board::items::{HeldColumn, Holder, Items, LazyFree};
use crate::board::rows::ensure;
use crate::collections::{Column, Id, footprint};

#[derive(Default)]
pub struct TotalSums {
    lanes: Box<[HeldColumn]>,
}

footprint!(TotalSums: lanes);

impl Accumulate for TotalSums {
    #[inline(never)]
    fn add(&mut self, increment: Increment, _: &Clock, items: &mut Items) {
        if !increment.is_toggle {
            self.lanes[increment.signal].add(increment.id, increment.delta, items);
        }
    }

    #[inline(never)]
    fn prefetch(&self, signal: usize, id: Id) {
        self.lanes[signal].cells().prefetch(id);
    }

    fn sum_under(&self, increment: Increment, _: i64, _: &Clock) -> i64 {
        self.lanes[increment.signal].get(increment.id)
    }

    fn remove_item(&mut self, id: Id, items: &mut Items) -> usize {
        self.lanes.iter_mut().for_each(|column| column.remove(id, items));
        self.lanes.len()
    }
}

impl Read for TotalSums {
    fn sums(&self, _: i64, signal: usize) -> Option<&Column> {
        Some(&self.lanes[signal])
    }
}

impl Expire for TotalSums {}

impl Reshape for TotalSums {
    fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        rearrange(&mut self.lanes, sources, |column| column.discard(lazy_free));
    }
}

impl Persist for TotalSums {
    fn save(&self, _: &Clock, emit: &mut dyn FnMut(Cell<'_>)) {
        self.lanes.iter().enumerate().for_each(|(signal, column)| save_column(column, signal, 0, emit));
    }

    fn restore(&mut self, cell: Cell<'_>, _: &Clock, items: &mut Items) -> Option<()> {
        ensure(cell.number == 0)?;
        self.lanes[cell.signal].restore(cell.id, cell.numbers, items).map(drop)
    }
}

impl Holder for TotalSums {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.lanes.iter().for_each(|column| column.list_held(held));
    }
}
