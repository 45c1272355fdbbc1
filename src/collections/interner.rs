//! Gives byte strings small, dense ids, and keeps a value beside each.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::buckets::Buckets;
use super::memory::prefetch;
use super::{Budget, Id, IdMap};

/// Bounds the time that one split or rehash takes.
const IDS_PER_SHARD: usize = 400;
/// A long name has an allocation of its own.
const UNITS_PER_FREED_GROUP: usize = 8;

struct Slot<T> {
    name: SmallVec<[u8; 16]>,
    value: T,
}

pub struct Interner<T> {
    slots: IdMap<Slot<T>>,
    shards: Buckets<HashTable<Id>>,
    hasher: RandomState,
    taken_below: Id,
    name_bytes: usize,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            slots: IdMap::default(),
            shards: Buckets::default(),
            hasher: RandomState::default(),
            taken_below: 0,
            name_bytes: 0,
        }
    }
}

#[inline(always)]
fn slot<T>(slots: &IdMap<Slot<T>>, id: Id) -> &Slot<T> {
    slots.get(id).expect("the id is interned")
}

impl<T> Interner<T> {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// At least what it has allocated, without what its values point to.
    pub fn bytes(&self) -> usize {
        self.slots.bytes() + self.name_bytes * 5 / 4 + self.len() * 4 * size_of::<Id>()
    }

    pub fn find(&self, name: &[u8]) -> Option<Id> {
        let hash = self.hasher.hash_one(name);
        let shard = self.shards.get(self.shards.index_of(hash))?;
        shard.iter_hash(hash).copied().find(|id| self.name(*id) == name)
    }

    /// Adds a name that `find` does not know, under the lowest free id.
    pub fn add(&mut self, name: &[u8], value: T) -> Id {
        let id = self.slots.first_vacant(self.taken_below);
        self.taken_below = id + 1;
        self.add_unlinked(id, name, value);
        self.link(id);
        if self.len() > self.shards.len() * IDS_PER_SHARD {
            self.split();
        }
        id
    }

    /// Both halves are gathered first, so that each name is hashed once.
    fn split(&mut self) {
        let ids = self.shards.split();
        ids.iter().for_each(|id| self.prefetch(*id));
        let hashed = ids.into_iter().map(|id| (self.hash_of(id), id));
        let halves: (Vec<_>, Vec<_>) =
            hashed.partition(|(hash, _)| self.shards.index_of(*hash) + 1 == self.shards.len());
        for half in [halves.0, halves.1] {
            let mut shard = HashTable::with_capacity(half.len());
            half.iter().for_each(|&(hash, id)| _ = shard.insert_unique(hash, id, |id| self.hash_of(*id)));
            if let Some((hash, _)) = half.first() {
                *self.shards.get_mut(self.shards.index_of(*hash)) = shard;
            }
        }
    }

    fn hash_of(&self, id: Id) -> u64 {
        self.hasher.hash_one(self.name(id))
    }

    /// Adds a name under a free id. `find` won't know it until `link_all`.
    pub fn add_unlinked(&mut self, id: Id, name: &[u8], value: T) {
        self.name_bytes += name.len();
        self.slots.insert_new(id, Slot { name: SmallVec::from_slice(name), value });
    }

    /// Says whether the names all differ.
    pub fn link_all(&mut self) -> bool {
        self.shards = Buckets::with_len(self.len().div_ceil(IDS_PER_SHARD));
        let mut hashed = vec![Vec::new(); self.shards.len()];
        for (id, slot) in self.slots.iter() {
            let hash = self.hasher.hash_one(&slot.name[..]);
            hashed[self.shards.index_of(hash)].push((hash, id));
        }
        for (index, hashed) in hashed.into_iter().enumerate() {
            let mut shard = HashTable::with_capacity(hashed.len());
            for (hash, id) in hashed {
                if shard.find(hash, |held| self.name(*held) == self.name(id)).is_some() {
                    return false;
                }
                shard.insert_unique(hash, id, |id| self.hash_of(*id));
            }
            *self.shards.get_mut(index) = shard;
        }
        true
    }

    fn link(&mut self, id: Id) {
        let hash_of = |id: &Id| self.hasher.hash_one(&slot(&self.slots, *id).name[..]);
        let hash = hash_of(&id);
        self.shards.get_mut(self.shards.index_of(hash)).insert_unique(hash, id, hash_of);
    }

    /// Frees the name for a new id, while this id keeps its slot.
    pub fn unlink(&mut self, id: Id) {
        let hash = self.hash_of(id);
        if let Ok(entry) = self.shards.get_mut(self.shards.index_of(hash)).find_entry(hash, |held| *held == id) {
            entry.remove();
        }
    }

    pub fn remove(&mut self, id: Id) -> T {
        self.unlink(id);
        let removed = self.slots.remove(id).expect("the id is interned");
        self.name_bytes -= removed.name.len();
        self.taken_below = self.taken_below.min(id);
        if self.slots.is_empty() {
            self.shards = Buckets::default();
        } else if self.len() * 4 < self.shards.len() * IDS_PER_SHARD
            && let Some((last, _)) = self.shards.merge()
        {
            last.into_iter().for_each(|id| self.link(id));
        }
        removed.value
    }

    /// Frees part of an interner that will not be used again, and says whether little is left.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        while self.slots.pop_group().is_some() && budget.take() {
            budget.spend(UNITS_PER_FREED_GROUP);
        }
        self.slots.is_empty()
    }

    pub fn prefetch(&self, id: Id) {
        self.slots.prefetch(id);
    }

    /// Takes the first id whose hash may match, so that it waits for no name.
    pub fn prefetch_named<'a>(&self, names: impl Iterator<Item = &'a [u8]>) {
        let hashes: SmallVec<[_; 32]> = names.map(|name| self.hasher.hash_one(name)).collect();
        let likely = |hash| self.shards.get(self.shards.index_of(hash))?.find(hash, |_| true);
        let ids: SmallVec<[_; 32]> = hashes.into_iter().filter_map(likely).collect();
        ids.iter().for_each(|id| prefetch(std::slice::from_ref(*id)));
        ids.iter().for_each(|id| self.prefetch(**id));
    }

    #[inline(always)]
    pub fn name(&self, id: Id) -> &[u8] {
        &slot(&self.slots, id).name
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.slots.get(id).map(|slot| &slot.value)
    }

    pub fn value(&self, id: Id) -> &T {
        &slot(&self.slots, id).value
    }

    #[inline(always)]
    pub fn value_mut(&mut self, id: Id) -> &mut T {
        &mut self.slots.get_mut(id).expect("the id is interned").value
    }

    pub fn next_id(&self, from: Id) -> Option<Id> {
        self.slots.next_id(from)
    }

    /// As `IdMap::blocks`.
    pub fn blocks(&self) -> u32 {
        self.slots.blocks()
    }

    /// As `IdMap::groups_in`.
    pub fn groups_in(&self, block: u32) -> u64 {
        self.slots.groups_in(block)
    }

    pub fn iter_from(&self, from: Id) -> impl Iterator<Item = (Id, &[u8], &T)> {
        self.slots.iter_from(from).map(|(id, slot)| (id, &slot.name[..], &slot.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_names_through_growth_and_shrinking() {
        let mut interner = Interner::default();
        let name = |n: u32| format!("item number {n}").into_bytes();
        for n in 0..20_000 {
            assert_eq!(interner.add(&name(n), n), n);
        }
        for n in (0..20_000).filter(|n| n % 50 != 0) {
            assert_eq!(interner.remove(n), n);
        }
        for n in 0..20_000 {
            assert_eq!(interner.find(&name(n)), (n % 50 == 0).then_some(n));
        }
        assert!(interner.shards.len() <= 4);
        assert_eq!(interner.add(b"new", 0), 1);
    }
}
