use std::cmp::Ordering;

use super::footprint::footprint;
use super::{GROUP, Id, IdMap, Ids};

/// Above this many cells, a group is rewritten whole rather than cell by cell.
const FEW_CELLS: usize = 4;

/// A whole number for each id. Zeros take no room, and a full group is a plain array.
#[derive(Default)]
pub struct Column(IdMap<i64>);

footprint!(Column: 0);

impl Column {
    pub fn cells(&self) -> &IdMap<i64> {
        &self.0
    }

    pub fn into_cells(self) -> IdMap<i64> {
        self.0
    }

    pub fn get(&self, id: Id) -> i64 {
        self.0.get(id).copied().unwrap_or(0)
    }

    /// Adds a `delta` other than 0, and returns how the number of cells has changed.
    #[inline(always)]
    pub fn add(&mut self, id: Id, delta: i64) -> Ordering {
        debug_assert_ne!(delta, 0);
        if let Some(cell) = self.0.get_mut(id)
            && cell.wrapping_add(delta) != 0
        {
            // A running sum that is behind spans more steps than its window. It is right again once it has caught up.
            *cell = cell.wrapping_add(delta);
            return Ordering::Equal;
        }
        self.add_or_remove_cell(id, delta)
    }

    #[inline(never)]
    fn add_or_remove_cell(&mut self, id: Id, sum: i64) -> Ordering {
        if self.0.insert_new(id, sum) {
            return Ordering::Greater;
        }
        self.0.remove(id);
        Ordering::Less
    }

    /// Returns the cell, if there was one.
    pub fn remove(&mut self, id: Id) -> Option<i64> {
        self.0.remove(id)
    }

    /// Fills the slots in the span of `ids`.
    pub fn gather<T: Copy>(&self, ids: Ids, into: &mut [T; GROUP], convert: impl Fn(i64) -> T) {
        self.0.gather(ids, into, convert(0), convert);
    }

    /// Takes away another column's cells in one group, and returns their ids.
    pub fn subtract(&mut self, other: &Self, group: u32) -> Ids {
        let (ids, cells) = other.0.group(group);
        if cells.len() <= FEW_CELLS {
            ids.iter().zip(cells).for_each(|(id, cell)| _ = self.add(id, -cell));
            return ids;
        }
        let mut sums = [0; GROUP];
        self.gather(Ids { group, mask: u64::MAX }, &mut sums, |sum| sum);
        ids.slots().zip(cells).for_each(|(slot, cell)| sums[slot] = sums[slot].wrapping_sub(*cell));
        let left = Ids { group, mask: sums.iter().rfold(0, |mask, sum| mask << 1 | u64::from(*sum != 0)) };
        let mut cells = Vec::with_capacity(left.count());
        cells.extend(left.slots().map(|slot| sums[slot]));
        self.0.set_group(left, cells);
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_of_any_density_are_read_and_subtracted() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2_000 {
            let mut fill = || {
                let (odds, mut column) = (rng.choice([1, 2, 30]).unwrap(), Column::default());
                let sums: [i64; GROUP] = std::array::from_fn(|_| if rng.u8(..odds) == 0 { rng.i64(1..3) } else { 0 });
                (64..).zip(sums).filter(|(_, sum)| *sum != 0).for_each(|(id, sum)| _ = column.add(id, sum));
                (column, sums)
            };
            let ((mut column, sums), (other, taken)) = (fill(), fill());
            column.subtract(&other, 1);
            let (ids, mut read) = (Ids { group: 1, mask: rng.u64(..) >> rng.u32(..64) << rng.u32(..64) }, [9; GROUP]);
            column.gather(ids, &mut read, |sum| sum);
            assert!(ids.span().all(|slot| read[slot] == sums[slot] - taken[slot]));
            assert_eq!(column.cells().len(), (0..GROUP).filter(|slot| sums[*slot] != taken[*slot]).count());
        }
    }
}
