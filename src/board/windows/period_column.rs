//! The sums of one signal in one period or step, with what `HOT.TOTALS` needs to know of them as a whole.

use crate::board::items::{HeldColumn, Items, LazyFree, is_segment_item};
use crate::collections::{Id, footprint};

/// A plain `i128` would be aligned to 16 bytes, and would pad every period.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(8))]
struct Total(i128);

#[derive(Default)]
pub struct PeriodColumn {
    cells: HeldColumn,
    total: Total,
    /// This grows with every change, so that a reader can tell which periods to add up again.
    changes: u64,
}

footprint!(PeriodColumn: cells);

impl std::ops::Deref for PeriodColumn {
    type Target = HeldColumn;

    fn deref(&self) -> &HeldColumn {
        &self.cells
    }
}

impl PeriodColumn {
    /// Returns the sum over all items, with the deleted ones that are not purged yet. Segment items are left out.
    pub fn total(&self) -> i128 {
        self.total.0
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    #[inline(always)]
    fn note_change(&mut self, id: Id, delta: i64) {
        self.changes += 1;
        if !is_segment_item(id) {
            self.total.0 += i128::from(delta);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, id: Id, delta: i64, items: &mut Items) {
        self.note_change(id, delta);
        self.cells.add(id, delta, items);
    }

    pub fn remove(&mut self, id: Id, items: &mut Items) {
        match self.cells.get(id) {
            0 => {}
            sum => self.add(id, -sum, items),
        }
    }

    /// Does what `HeldColumn::restore` does.
    pub fn restore(&mut self, id: Id, numbers: &[i64], items: &mut Items) -> Option<i64> {
        self.cells.restore(id, numbers, items).inspect(|sum| self.note_change(id, *sum))
    }

    pub fn discard(self, lazy_free: &mut LazyFree) {
        self.cells.discard(lazy_free);
    }
}
