//! This file has lists that have been dropped, and are freed a little at a time.

use crate::board::items::{Holder, Items, LazyFree};
use crate::board::lists::rank::Ranking;
use crate::collections::{Budget, Id};

/// The trash is separate from the board's other garbage, so that a reader who frees an old ranking does not have to
/// free a day's marks first.
#[derive(Default)]
pub struct Trash {
    pile: LazyFree,
    /// This many bytes have been added since the trash was last empty.
    bytes: usize,
}

impl Trash {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts `bytes` as added, and returns the pile on which the caller must put the garbage.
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

    /// Returns true once the trash is empty.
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
