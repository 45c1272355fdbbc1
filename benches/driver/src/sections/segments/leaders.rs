//! The top ten of a list after each view, so that a read between any two views can be checked.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::batch::Expect;
use crate::workload::Item;

pub const TOP: usize = 10;

#[derive(Default)]
pub struct Leaders {
    /// By item number.
    counts: HashMap<usize, usize>,
    top: Vec<(Item, usize)>,
}

impl Leaders {
    /// Counts only grow, so no item but this one can enter the top.
    pub fn count(&mut self, item: Item) {
        let count = self.counts.entry(item.0).or_default();
        *count += 1;
        self.top.retain(|(leader, _)| leader.0 != item.0);
        let order = |&(item, count): &(Item, usize)| (Reverse(count), item.id());
        let place = self.top.partition_point(|leader| order(leader) < order(&(item, *count)));
        self.top.insert(place, (item, *count));
        self.top.truncate(TOP);
    }

    pub fn reply(&self) -> Expect {
        Expect::items(self.top.iter().map(|(item, _)| item))
    }
}
