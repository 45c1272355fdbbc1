//! Large things that a board is done with, freed a little at a time.

use std::collections::BTreeSet;

use super::names::Items;
use crate::collections::{Budget, Fingerprints, Grid, Id, IdMap, Interner, PairTable, RankTree, Ranked, RecordTable};

const RELEASED_PER_UNIT: usize = 32;

/// What may hold references to items. An audit recounts them.
pub trait Holder {
    /// Adds an id for each reference.
    fn list_held(&self, _held: &mut Vec<Id>) {}
}

pub trait Garbage: Holder + Send {
    /// Frees part of itself, letting go of the items that it holds, and returns whether it is done.
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool;
}

#[derive(Default)]
#[expect(clippy::box_collection, reason = "a board with no garbage pays for one pointer")]
pub struct LazyFree(Option<Box<Vec<Box<dyn Garbage>>>>);

impl LazyFree {
    pub fn push(&mut self, garbage: impl Garbage + 'static) {
        self.0.get_or_insert_default().push(Box::new(garbage));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Returns whether nothing is left.
    pub fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        let Some(pile) = &mut self.0 else { return true };
        while let Some(garbage) = pile.last_mut() {
            if !budget.take() || !garbage.free(items, budget) {
                return false;
            }
            pile.pop();
        }
        self.0 = None;
        true
    }
}

impl Holder for LazyFree {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.iter().flat_map(|pile| pile.iter()).for_each(|garbage| garbage.list_held(held));
    }
}

/// A map whose every entry holds its item.
pub struct Held<T>(pub IdMap<T>);

impl<T> Holder for Held<T> {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.0.iter().map(|(id, _)| id));
    }
}

impl<T: Send> Garbage for Held<T> {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while let Some(ids) = self.0.pop_group() {
            budget.spend(ids.iter().filter(|id| items.release(*id)).count() + ids.count() / RELEASED_PER_UNIT);
            if !budget.take() {
                break;
            }
        }
        self.0.is_empty()
    }
}

impl<T> Holder for IdMap<T> {}

impl<T: Send> Garbage for IdMap<T> {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.pop_group().is_some() && budget.take() {}
        self.is_empty()
    }
}

impl<T> Holder for Grid<T> {}

impl<T: Default + Send> Garbage for Grid<T> {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        Grid::free(self, budget, |_, _| true)
    }
}

impl<T> Holder for Interner<T> {}

impl<T: Send> Garbage for Interner<T> {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        Interner::free(self, budget)
    }
}

impl Holder for Fingerprints {}

impl Garbage for Fingerprints {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        Fingerprints::free(self, budget)
    }
}

impl Holder for RecordTable {}

impl Garbage for RecordTable {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.sweep(budget, |_, _| None) && !self.is_empty() {
            self.start_sweep();
        }
        self.is_empty()
    }
}

impl<T> Holder for RankTree<T> {}

impl<T: Ranked + Send> Garbage for RankTree<T> {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        RankTree::free(self, budget)
    }
}

impl Holder for PairTable {}

impl Garbage for PairTable {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.sweep(budget, |_, _| false) && !self.owners().is_empty() {
            self.start_sweep();
        }
        self.owners().is_empty()
    }
}

impl<T> Holder for BTreeSet<T> {}

impl<T: Ord + Send> Garbage for BTreeSet<T> {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.pop_first().is_some() && budget.take() {}
        self.is_empty()
    }
}
