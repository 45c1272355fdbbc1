//! This file estimates the extra cost of working out an item, compared with a plain list.
//! This cost decides how much fits in a slice.

use std::ops::Add;

use crate::collections::GROUP;

const NANOSECONDS_PER_UNIT: usize = 256;
/// An item that is worked out alone takes about as long as this many items in a group.
const ROWS_PER_LONE_ITEM: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The arithmetic takes this many nanoseconds for each item of a group.
    pub arithmetic: usize,
    /// This many columns of earlier periods are read. Each column means a wait for memory.
    pub columns: usize,
}

impl Cost {
    /// Returns the units of work for a whole group of items.
    pub fn of_group(self) -> usize {
        self.arithmetic * GROUP / NANOSECONDS_PER_UNIT + self.columns
    }

    /// Returns the units of work for one item alone.
    pub fn of_item(self) -> usize {
        self.arithmetic * ROWS_PER_LONE_ITEM / NANOSECONDS_PER_UNIT + self.columns / 2
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { arithmetic: self.arithmetic + other.arithmetic, columns: self.columns + other.columns }
    }
}
