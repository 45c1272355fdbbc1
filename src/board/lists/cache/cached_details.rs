//! The parts of items' details that take long to work out: values over many periods, and scores by a long formula.
//!
//! These parts are worked out in slices and kept, so that writing the reply takes no longer than it does for a plain
//! list.

use xxhash_rust::xxh3::xxh3_64;

use crate::board::items::{Items, LazyFree};
use crate::board::lists::rank::{ChangeLog, Position};
use crate::board::lists::request::Key;
use crate::board::lists::score::{Amount, Batch, Source};
use crate::collections::{Budget, Footprint, Id, IdMap, Ids, footprint};

const CHANGES_PER_UNIT: usize = 16;

pub struct ItemDetails {
    /// There is one value for each signal.
    pub values: Box<[Amount]>,
    /// The scores are worked out only if a read asks for them.
    scores: Option<ItemScores>,
}

#[derive(Clone, Copy)]
pub struct ItemScores {
    pub score: Option<f64>,
    /// This is the item's key on the window's own list.
    pub own_key: Key,
    /// The hash detects that an item with no values has passed its id to another item. A formula can use the name.
    name_hash: u64,
}

impl ItemDetails {
    pub fn scores(&self, name: &[u8]) -> Option<ItemScores> {
        self.scores.filter(|scores| scores.name_hash == xxh3_64(name))
    }
}

/// The details are correct as of their position in the change log.
/// They hold no reference to any item, since the log names each item that gets a value.
pub struct CachedDetails {
    by_item: IdMap<ItemDetails>,
    position: Position,
    signals: usize,
}

footprint!(CachedDetails: by_item);

impl Footprint for ItemDetails {
    fn estimate(&self, _: usize) -> usize {
        size_of_val(&*self.values)
    }
}

impl CachedDetails {
    pub fn new(signals: usize, log: &ChangeLog) -> Self {
        Self { by_item: IdMap::default(), position: log.end(), signals }
    }

    pub fn get(&self, id: Id) -> Option<&ItemDetails> {
        self.by_item.get(id)
    }

    pub fn can_catch_up(&self, log: &ChangeLog) -> bool {
        log.has(self.position)
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.by_item.bytes() + self.by_item.len() * self.signals * size_of::<Amount>() * 5 / 4
    }

    /// Returns the most units of work that `fill` takes for one item.
    pub fn units_per_item(with_scores: bool, source: &Source<'_>) -> usize {
        source.scoring_cost.columns + if with_scores { units_for_scores(source) } else { 0 }
    }

    /// Drops the details of changed items and returns their number, or `None` if the budget ran out first.
    pub fn drop_changed(&mut self, log: &ChangeLog, budget: &mut Budget) -> Option<usize> {
        let before = self.by_item.len();
        for (at, id) in log.since(self.position).enumerate() {
            if at % CHANGES_PER_UNIT == 0 && !budget.take() {
                return None;
            }
            self.by_item.remove(id);
            self.position += 1;
        }
        Some(before - self.by_item.len())
    }

    /// Works out the missing details of `ids`, and returns true once none is missing. The log must have been read.
    pub fn fill(
        &mut self,
        ids: &[Id],
        with_scores: bool,
        source: &Source<'_>,
        items: &Items,
        budget: &mut Budget,
    ) -> bool {
        self.fill_values(ids, source, budget) && (!with_scores || self.fill_scores(ids, source, items, budget))
    }

    fn fill_values(&mut self, ids: &[Id], source: &Source<'_>, budget: &mut Budget) -> bool {
        let mut missing = Vec::from_iter(ids.iter().copied().filter(|id| self.get(*id).is_none()));
        missing.sort_unstable();
        let groups = missing.chunk_by(|a, b| Ids::one(*a).group == Ids::one(*b).group);
        for neighbours in groups.flat_map(|group| group.chunks(source.items_per_step())) {
            if !budget.take() {
                return false;
            }
            let mask = neighbours.iter().fold(0, |mask, id| mask | Ids::one(*id).mask);
            let (ids, values) = (Ids { mask, ..Ids::one(neighbours[0]) }, &source.scorer.values);
            budget.spend(source.scoring_cost.columns + ids.count() + source.units_of_lookups(ids.count()));
            let by_signal = Vec::from_iter(values.signals().map(|signal| values.values(signal, ids)));
            for (at, id) in ids.iter().enumerate() {
                let values = by_signal.iter().map(|values| values[at]).collect();
                self.by_item.insert_new(id, ItemDetails { values, scores: None });
            }
        }
        true
    }

    fn fill_scores(&mut self, ids: &[Id], source: &Source<'_>, items: &Items, budget: &mut Budget) -> bool {
        let units = units_for_scores(source);
        for &id in ids {
            let Some(ItemDetails { scores: scores @ None, .. }) = self.by_item.get_mut(id) else { continue };
            if !budget.take() {
                return false;
            }
            budget.spend(units);
            let item = Batch::new(Ids::one(id), items);
            let name_hash = xxh3_64(items.name(id));
            *scores = Some(ItemScores { score: source.scorer.score(item), own_key: source.own_key(item), name_hash });
        }
        true
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.by_item);
    }
}

fn units_for_scores(source: &Source<'_>) -> usize {
    (source.scoring_cost + source.own_scoring_cost()).of_item()
}
