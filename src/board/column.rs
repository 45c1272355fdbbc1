use super::items::Items;
use crate::collections::{Id, IdMap};

/// The most that an item may sum to in one period, step, total or waiting row.
pub const LARGEST_SUM: i64 = 1 << 51;

/// Commands can take a sum a little past `LARGEST_SUM`, so loading refuses only what arithmetic could overflow on.
pub fn is_storable(sum: i64) -> bool {
    (1..=1 << 60).contains(&sum.unsigned_abs())
}

/// A whole number for each item. Zeros take no room, and every other cell holds its item.
#[derive(Default)]
pub struct Column(pub(super) IdMap<i64>);

impl Column {
    #[inline(always)]
    pub fn get(&self, id: Id) -> i64 {
        self.0.get(id).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn prefetch(&self, id: Id) {
        self.0.prefetch(id);
    }

    #[inline]
    pub fn add(&mut self, id: Id, delta: i64, items: &mut Items) {
        let cell = self.0.get_or_insert_with(id, || {
            items.hold(id);
            0
        });
        // A running sum that is behind spans more steps than its window. It is right again once it has caught up.
        *cell = cell.wrapping_add(delta);
        if *cell == 0 {
            self.remove(id, items);
        }
    }

    pub fn remove(&mut self, id: Id, items: &mut Items) {
        if self.0.remove(id).is_some() {
            items.release(id);
        }
    }

    pub fn iter_from(&self, from: Id) -> impl Iterator<Item = (Id, i64)> {
        self.0.iter_from(from).map(|(id, sum)| (id, *sum))
    }

    /// The sum that a stored row gives a cell, if the row is valid and the cell is not yet set.
    pub fn vet(&self, id: Id, numbers: &[i64]) -> Option<i64> {
        let &[sum] = numbers else { return None };
        (is_storable(sum) && self.get(id) == 0).then_some(sum)
    }
}
