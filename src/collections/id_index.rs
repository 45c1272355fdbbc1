//! One shard of an interner's index: a small hash table of ids, with linear probing.
//!
//! A cell has an id in its low bits, and part of the id's hash in the bits that ids do not need. So a search reads one
//! cache line, and seldom returns a wrong id. The index does not know names: its owner checks each id that it returns.

use prefetch_index::prefetch_index;

use super::Id;
use super::footprint::footprint;
use super::memory::size_class;

const EMPTY: u32 = 0;
const REMOVED: u32 = 1;
/// A cell's low bits are its id plus this.
const FIRST_ID: u32 = 2;
/// The mask has room for ids four times as high as the highest so far, and for 2^12 ids at least.
const SPARE_BITS: u32 = 2;
const FEWEST_ID_BITS: u32 = 12;

#[derive(Default)]
pub struct IdIndex {
    /// At least one cell is empty, if there are any.
    cells: Box<[u32]>,
    id_mask: u32,
    len: u32,
    removed: u32,
}

footprint!(IdIndex: cells);

impl IdIndex {
    pub fn new(entries: &[(u64, Id)]) -> Self {
        let mut index = Self::with_room_for(entries);
        entries.iter().for_each(|(hash, id)| index.insert(*hash, *id));
        index
    }

    /// Makes an empty index with room for these hashes and ids, and for about as many again.
    pub fn with_room_for(entries: &[(u64, Id)]) -> Self {
        let Some(highest) = entries.iter().map(|(_, id)| id + FIRST_ID).max() else { return Self::default() };
        let id_mask = u32::MAX >> highest.leading_zeros().saturating_sub(SPARE_BITS).min(32 - FEWEST_ID_BITS);
        let cells = vec![EMPTY; size_class(entries.len() * 9) / size_of::<u32>()].into();
        Self { cells, id_mask, len: 0, removed: 0 }
    }

    /// The interner uses the middle of a hash to choose a shard, so this uses the low end.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (((hash & 0xff_ffff) * self.cells.len() as u64) >> 24) as usize
    }

    #[inline(always)]
    fn tag(&self, hash: u64) -> u32 {
        (hash >> 32) as u32 & !self.id_mask
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.cells.len() { 0 } else { at + 1 }
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch_index(&self.cells, self.home(hash));
    }

    /// Returns the first cell that may have this hash and whose id `is_wanted`, with that id.
    #[inline(always)]
    fn search(&self, hash: u64, mut is_wanted: impl FnMut(Id) -> bool) -> Option<(usize, Id)> {
        let (mut at, tag) = (self.home(hash), self.tag(hash));
        loop {
            let cell = *self.cells.get(at)?;
            if (FIRST_ID..=self.id_mask).contains(&(cell ^ tag)) {
                let id = (cell ^ tag) - FIRST_ID;
                if is_wanted(id) {
                    return Some((at, id));
                }
            } else if cell == EMPTY {
                return None;
            }
            at = self.after(at);
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        self.search(hash, is_wanted).map(|(_, id)| id)
    }

    /// Returns whether `insert` can take this id. If not, the owner must make a new index.
    pub fn has_room_for(&self, id: Id) -> bool {
        id + FIRST_ID <= self.id_mask && (self.len + self.removed + 1) as usize * 8 <= self.cells.len() * 7
    }

    pub fn insert(&mut self, hash: u64, id: Id) {
        debug_assert!(self.has_room_for(id));
        let mut at = self.home(hash);
        while self.cells[at] > REMOVED {
            at = self.after(at);
        }
        self.removed -= u32::from(self.cells[at] == REMOVED);
        self.len += 1;
        self.cells[at] = self.tag(hash) | (id + FIRST_ID);
    }

    /// Does nothing if the id is not there.
    pub fn remove(&mut self, hash: u64, id: Id) {
        if let Some((at, _)) = self.search(hash, |held| held == id) {
            let is_last_of_run = self.cells[self.after(at)] == EMPTY;
            self.cells[at] = if is_last_of_run { EMPTY } else { REMOVED };
            self.removed += u32::from(!is_last_of_run);
            self.len -= 1;
        }
    }

    /// Returns whether a new index of the same ids would be much smaller.
    pub fn is_sparse(&self) -> bool {
        self.cells.len() > (self.len as usize + 4) * 6
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.cells.iter().filter(|cell| **cell > REMOVED).map(|cell| (cell & self.id_mask) - FIRST_ID)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    /// Hashes have few values, so that homes and tags collide, and ids have every width.
    #[test]
    fn matches_a_map_from_ids_to_hashes() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let hashes = Vec::from_iter((0..rng.usize(1..300)).map(|_| rng.u64(..) >> rng.choice([0, 0, 40]).unwrap()));
            let ids =
                Vec::from_iter((0..rng.usize(1..300)).map(|_| rng.u32(..Id::MAX - 2) >> rng.u32(seed as u32 % 32..32)));
            let (mut index, mut model) = (IdIndex::default(), BTreeMap::new());
            for _ in 0..2_000 {
                let id = *rng.choice(&ids).unwrap();
                let hash = hashes[id as usize % hashes.len()];
                let found = index.find(hash, |held| {
                    assert!(model.contains_key(&held));
                    held == id
                });
                assert_eq!(found, model.contains_key(&id).then_some(id));
                if model.remove(&id).is_some() {
                    index.remove(hash, id);
                } else if model.insert(id, hash).is_none() && index.has_room_for(id) {
                    index.insert(hash, id);
                } else {
                    index = IdIndex::new(&Vec::from_iter(model.iter().map(|(id, hash)| (*hash, *id))));
                }
            }
            let mut held = Vec::from_iter(index.ids());
            held.sort_unstable();
            assert!(held.iter().eq(model.keys()));
        }
    }
}
