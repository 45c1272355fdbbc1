use std::cmp::Ordering;

use super::lazy_free::{Held, Holder, LazyFree};
use super::names::Items;
use crate::collections::{Column, Id, footprint};

/// The most that an item may sum to in one period, step, total or waiting row.
pub const LARGEST_SUM: i64 = 1 << 51;

/// Commands can take a sum a little past `LARGEST_SUM`, so loading refuses only what arithmetic could overflow on.
pub fn is_storable(sum: i64) -> bool {
    (1..=1 << 60).contains(&sum.unsigned_abs())
}

/// A column whose every cell holds its item.
#[derive(Default)]
pub struct HeldColumn(Column);

footprint!(HeldColumn: 0);

impl std::ops::Deref for HeldColumn {
    type Target = Column;

    fn deref(&self) -> &Column {
        &self.0
    }
}

impl HeldColumn {
    #[inline(always)]
    pub fn add(&mut self, id: Id, delta: i64, items: &mut Items) {
        match self.0.add(id, delta) {
            Ordering::Greater => items.hold(id),
            Ordering::Less => _ = items.release(id),
            Ordering::Equal => {}
        }
    }

    pub fn remove(&mut self, id: Id, items: &mut Items) {
        if self.0.remove(id).is_some() {
            items.release(id);
        }
    }

    /// Sets a cell from a stored row, and returns its sum. `None` if the row is not valid, or the cell is set.
    pub fn restore(&mut self, id: Id, numbers: &[i64], items: &mut Items) -> Option<i64> {
        let &[sum] = numbers else { return None };
        (is_storable(sum) && self.get(id) == 0).then(|| self.add(id, sum, items)).map(|()| sum)
    }

    pub fn discard(self, lazy_free: &mut LazyFree) {
        lazy_free.push(Held(self.0.into_cells()));
    }
}

impl Holder for HeldColumn {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.cells().iter().map(|(id, _)| id));
    }
}
