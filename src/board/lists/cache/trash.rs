//! Lists that have been dropped, and are freed a little at a time.

use crate::board::items::{Holder, Items, LazyFree};
use crate::board::lists::rank::Ranking;
use crate::collections::{Budget, Id};

/// It is apart from the board's own, so that a reader who frees an old ranking doesn't wait for a day's marks.
#[derive(Default)]
pub struct Trash {
    pile: LazyFree,
    /// What has gone in since it was last empty.
    bytes: usize,
}

impl Trash {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the pile for something of that size to be put on.
    pub fn take(&mut self, bytes: usize) -> &mut LazyFree {
        self.bytes += bytes;
        &mut self.pile
    }

    pub fn discard(&mut self, ranking: Option<Box<Ranking>>) {
        if let Some(ranking) = ranking {
            let pile = self.take(ranking.bytes());
            ranking.discard(pile);
        }
    }

    /// Returns true once it is empty.
    pub fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        let is_empty = self.pile.free(items, budget);
        if is_empty {
            self.bytes = 0;
        }
        is_empty
    }
}

impl Holder for Trash {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.pile.list_held(held);
    }
}
