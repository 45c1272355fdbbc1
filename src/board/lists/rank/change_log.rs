//! This file keeps the items whose place in a window's lists may have changed, oldest first.
//!
//! A write appends one id, however many lists there are; each list reads on from its own position.

use std::collections::VecDeque;

use crate::collections::{Id, footprint};

/// Catching up on more than one in this many of a board's items takes as long as scanning them all.
const SHARE_OF_ITEMS: usize = 8;
const MIN_CAPACITY: usize = 256;

/// Positions only increase within a board.
pub type Position = u64;

pub struct ChangeLog {
    ids: VecDeque<Id>,
    start: Position,
    /// The capacity is 0 while no list reads the log.
    capacity: usize,
    /// No list has read further than this.
    furthest_read: Position,
}

footprint!(ChangeLog: ids);

impl ChangeLog {
    pub fn starting_at(start: Position) -> Self {
        Self { ids: VecDeque::new(), start, capacity: 0, furthest_read: 0 }
    }

    pub fn end(&self) -> Position {
        self.start + self.ids.len() as Position
    }

    pub fn is_read(&self) -> bool {
        self.capacity > 0
    }

    /// Notes that a list is about to read the log. `items` is the number of items on the board.
    pub fn note_reader(&mut self, items: usize) {
        self.capacity = (items / SHARE_OF_ITEMS).next_power_of_two().max(MIN_CAPACITY);
        self.furthest_read = self.end();
    }

    pub fn push(&mut self, id: Id) {
        if !self.is_read() {
            return;
        }
        if self.ids.len() >= self.capacity {
            if self.start >= self.furthest_read {
                return self.lose_readers();
            }
            self.ids.pop_front();
            self.start += 1;
        }
        self.ids.push_back(id);
    }

    /// Makes every list scan again.
    pub fn lose_readers(&mut self) {
        *self = Self::starting_at(self.end() + 1);
    }

    /// Returns how many changes a reader may fall behind.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn has(&self, position: Position) -> bool {
        position >= self.start
    }

    /// The log must have the position.
    pub fn since(&self, position: Position) -> impl Iterator<Item = Id> {
        self.ids.range((position - self.start) as usize..).copied()
    }
}
