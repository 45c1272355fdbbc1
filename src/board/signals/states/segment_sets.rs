//! The segments in which each standing toggle was turned on, so that its undo can go to the same ones.

use crate::board::items::{Garbage, Holder, Items};
use crate::board::rows::{number_of_set, set_of_number};
use crate::collections::{Budget, Id, PairTable, footprint};

/// Each pair of an actor and an item holds the item and a set.
#[derive(Default)]
pub struct SegmentSets(PairTable);

footprint!(SegmentSets: 0);

fn set_in(number: u64) -> Id {
    set_of_number(number as i64).expect("only a state that has a set has a pair")
}

fn release(id: Id, set: Id, items: &mut Items) {
    items.release(id);
    items.release(set);
}

impl SegmentSets {
    pub fn get(&self, actor: &[u8], id: Id) -> Option<Id> {
        self.0.get(actor, id).map(set_in)
    }

    /// Replaces `old`, which must be the set of the actor's state on the item.
    pub fn replace(&mut self, actor: &[u8], id: Id, old: Option<Id>, new: Option<Id>, items: &mut Items) {
        if let Some(set) = new {
            self.0.set(actor, id, number_of_set(new) as u64);
            [id, set].into_iter().for_each(|id| items.hold(id));
        } else {
            self.0.remove(actor, id);
        }
        old.inspect(|set| release(id, *set, items));
    }

    /// Removes the actor's pairs, and returns them in order of id. The caller must release each item and each set.
    pub fn take_actor(&mut self, actor: &[u8]) -> Vec<(Id, Id)> {
        self.0.remove_owner(actor).into_iter().map(|(id, number)| (id, set_in(number))).collect()
    }

    /// Returns the actor, the item and the set of each pair.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Id, Id)> {
        self.0.iter().flat_map(|(actor, pairs)| pairs.map(move |(id, number)| (actor, id, set_in(number))))
    }

    pub fn start_sweep(&mut self) {
        self.0.start_sweep();
    }

    /// Goes on dropping the pairs for whose item and set `is_gone` holds, and returns whether the sweep is over.
    pub fn sweep(&mut self, items: &mut Items, budget: &mut Budget, is_gone: impl Fn(Id, Id, &Items) -> bool) -> bool {
        self.0.sweep(budget, |id, number| {
            let is_kept = !is_gone(id, set_in(number), items);
            if !is_kept {
                release(id, set_in(number), items);
            }
            is_kept
        })
    }
}

impl Holder for SegmentSets {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.iter().flat_map(|(_, id, set)| [id, set]));
    }
}

impl Garbage for SegmentSets {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while self.sweep(items, budget, |_, _, _| true) && !self.0.owners().is_empty() {
            self.start_sweep();
        }
        self.0.owners().is_empty()
    }
}
