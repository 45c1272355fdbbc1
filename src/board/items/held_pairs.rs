//! A table of (actor, item) pairs in which each pair holds its item.

use super::lazy_free::{Garbage, Holder};
use super::names::Items;
use crate::collections::{Budget, Id, PairTable, footprint};

#[derive(Default)]
pub struct HeldPairs(PairTable);

footprint!(HeldPairs: 0);

impl std::ops::Deref for HeldPairs {
    type Target = PairTable;

    fn deref(&self) -> &PairTable {
        &self.0
    }
}

impl HeldPairs {
    /// Takes over a table for whose pairs the caller has taken references.
    pub fn already_held(table: PairTable) -> Self {
        Self(table)
    }

    /// Returns whether the pair is new.
    #[inline(always)]
    pub fn set(&mut self, actor: &[u8], id: Id, number: u64, items: &mut Items) -> bool {
        let is_new = self.0.set(actor, id, number);
        if is_new {
            items.hold(id);
        }
        is_new
    }

    /// Sets the pair's number, or removes the pair if there is no number.
    pub fn set_or_remove(&mut self, actor: &[u8], id: Id, number: Option<u64>, items: &mut Items) {
        if let Some(number) = number {
            self.set(actor, id, number, items);
        } else if self.0.remove(actor, id) {
            items.release(id);
        }
    }

    /// Removes the actor's pairs, and returns them in order of id. The caller must release each item.
    pub fn take_actor(&mut self, actor: &[u8]) -> Vec<(Id, u64)> {
        self.0.remove_owner(actor)
    }

    pub fn start_sweep(&mut self) {
        self.0.start_sweep();
    }

    /// Goes on dropping the pairs of deleted items, and the pairs whose number `is_live` refuses.
    /// Returns whether the sweep is over.
    pub fn sweep(&mut self, items: &mut Items, budget: &mut Budget, is_live: impl Fn(u64) -> bool) -> bool {
        self.0.sweep(budget, |id, number| {
            let is_kept = is_live(number) && !items.is_deleted(id);
            if !is_kept {
                items.release(id);
            }
            is_kept
        })
    }
}

impl Holder for HeldPairs {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.iter().flat_map(|(_, pairs)| pairs).map(|(id, _)| id));
    }
}

impl Garbage for HeldPairs {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while self.sweep(items, budget, |_| false) && !self.owners().is_empty() {
            self.start_sweep();
        }
        self.owners().is_empty()
    }
}
