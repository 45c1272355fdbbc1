//! What it takes to work out an item, beyond what it takes on a plain list. Slices are cut to size by this.

use std::ops::Add;

use crate::collections::GROUP;

const NANOSECONDS_PER_UNIT: usize = 256;
/// An item that is worked out alone takes about as long as so many in a group.
const ROWS_PER_LONE_ITEM: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// In nanoseconds for each item of a group.
    pub arithmetic: usize,
    /// How many columns of earlier periods are read. Each of them means waiting for memory.
    pub columns: usize,
}

impl Cost {
    /// In units of work.
    pub fn of_group(self) -> usize {
        self.arithmetic * GROUP / NANOSECONDS_PER_UNIT + self.columns
    }

    /// In units of work.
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
