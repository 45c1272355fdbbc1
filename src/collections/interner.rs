//! Gives byte strings small, dense ids, and keeps a value beside each.

use std::hash::BuildHasher;
use std::slice;

use foldhash::quality::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::buckets::Buckets;
use super::footprint::{Footprint, footprint};
use super::memory::{are_equal, prefetch};
use super::{Budget, Id, IdMap};

/// This bounds the time that one split or rehash takes.
const IDS_PER_SHARD: usize = 400;
/// A shard that has emptied so far is shrunk.
const MOST_BYTES_PER_ID: usize = 24;
/// A long name has an allocation of its own.
const UNITS_PER_FREED_GROUP: usize = 8;

const INLINE_BYTES: usize = 16;
/// As a slot's last byte, it means that the name is kept apart. A lower one is the name's length, and a higher one its
/// end.
const LONG: u8 = INLINE_BYTES as u8;

struct Named<T> {
    name: [u8; INLINE_BYTES],
    value: T,
}

#[derive(Default)]
struct LongNames {
    by_id: IdMap<Box<[u8]>>,
    bytes: usize,
}

/// Apart from the index, which must read names while it changes.
struct ById<T> {
    all: IdMap<Named<T>>,
    long: Option<Box<LongNames>>,
}

pub struct Interner<T> {
    slots: ById<T>,
    shards: Buckets<HashTable<Id>>,
    hasher: RandomState,
    taken_below: Id,
}

footprint!(for [T: Footprint] Interner<T>: slots, shards);
footprint!(for [T: Footprint] ById<T>: all, long);
footprint!(for [T: Footprint] Named<T>: value);
footprint!(LongNames: by_id);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let slots = ById { all: IdMap::default(), long: None };
        Self { slots, shards: Buckets::default(), hasher: RandomState::default(), taken_below: 0 }
    }
}

impl<T> ById<T> {
    #[inline(always)]
    fn name(&self, id: Id) -> &[u8] {
        self.name_in(id, self.all.get(id).expect("the id is interned"))
    }

    #[inline(always)]
    fn name_in<'a>(&'a self, id: Id, slot: &'a Named<T>) -> &'a [u8] {
        match slot.name[INLINE_BYTES - 1] {
            LONG => self.long_name(id),
            last => &slot.name[..usize::from(last).min(INLINE_BYTES)],
        }
    }

    fn long_name(&self, id: Id) -> &[u8] {
        self.long.as_ref().and_then(|long| long.by_id.get(id)).expect("a long name is kept apart")
    }

    fn insert(&mut self, id: Id, name: &[u8], value: T) {
        let mut inline = [name.len().min(INLINE_BYTES) as u8; INLINE_BYTES];
        if name.len() < INLINE_BYTES || matches!(name.get(INLINE_BYTES - 1..), Some([last]) if *last > LONG) {
            inline[..name.len()].copy_from_slice(name);
        } else {
            let long = self.long.get_or_insert_default();
            long.by_id.insert_new(id, name.into());
            long.bytes += name.len();
        }
        self.all.insert_new(id, Named { name: inline, value });
    }

    fn remove(&mut self, id: Id) -> T {
        self.long.take_if(|long| {
            long.bytes -= long.by_id.remove(id).map_or(0, |name| name.len());
            long.by_id.is_empty()
        });
        self.all.remove(id).expect("the id is interned").value
    }
}

impl<T> Interner<T> {
    pub fn len(&self) -> usize {
        self.slots.all.len()
    }

    /// Returns an upper bound on what the interner has allocated, without what its values point to.
    pub fn bytes(&self) -> usize {
        let long = self.slots.long.as_ref().map_or(0, |long| long.by_id.bytes() + long.bytes * 3 / 2);
        self.slots.all.bytes() + long + self.len() * 4 * size_of::<Id>()
    }

    pub fn find(&self, name: &[u8]) -> Option<Id> {
        let hash = self.hasher.hash_one(name);
        let shard = self.shards.get(self.shards.index_of(hash))?;
        // The ids lie apart from the tags that a search reads first.
        shard.get_bucket(hash as usize & (shard.num_buckets() - 1)).inspect(|id| prefetch(slice::from_ref(*id)));
        shard.iter_hash(hash).copied().find(|id| are_equal(self.name(*id), name))
    }

    /// Adds a name that `find` does not know, under the lowest free id.
    pub fn add(&mut self, name: &[u8], value: T) -> Id {
        let id = self.slots.all.first_vacant(self.taken_below);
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
        self.slots.insert(id, name, value);
    }

    /// Returns whether the names all differ.
    pub fn link_all(&mut self) -> bool {
        self.shards = Buckets::with_len(self.len().div_ceil(IDS_PER_SHARD));
        let mut hashed = vec![Vec::new(); self.shards.len()];
        for (id, name, _) in self.iter_from(0) {
            let hash = self.hasher.hash_one(name);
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

    /// Makes `find` give this id for its name, which it must not know yet.
    pub fn link(&mut self, id: Id) {
        let hash_of = |id: &Id| self.hasher.hash_one(self.slots.name(*id));
        let hash = hash_of(&id);
        self.shards.get_mut(self.shards.index_of(hash)).insert_unique(hash, id, hash_of);
    }

    /// Frees the name for a new id, while this id keeps its slot.
    pub fn unlink(&mut self, id: Id) {
        let hash = self.hash_of(id);
        let shard = self.shards.get_mut(self.shards.index_of(hash));
        if let Ok(entry) = shard.find_entry(hash, |held| *held == id) {
            entry.remove();
        }
        if shard.allocation_size() > (shard.len() + 4) * MOST_BYTES_PER_ID {
            shard.shrink_to_fit(|id| self.hasher.hash_one(self.slots.name(*id)));
        }
    }

    pub fn remove(&mut self, id: Id) -> T {
        self.unlink(id);
        let removed = self.slots.remove(id);
        self.taken_below = self.taken_below.min(id);
        if self.slots.all.is_empty() {
            self.shards = Buckets::default();
        } else if self.len() * 4 < self.shards.len() * IDS_PER_SHARD
            && let Some((last, _)) = self.shards.merge()
        {
            last.into_iter().for_each(|id| self.link(id));
        }
        removed
    }

    /// Frees part of an interner that will not be used again, and returns whether little is left.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        while self.slots.all.pop_group().is_some() && budget.take() {
            self.slots.long.iter_mut().for_each(|long| _ = long.by_id.pop_group());
            budget.spend(UNITS_PER_FREED_GROUP);
        }
        self.slots.all.is_empty()
    }

    pub fn prefetch(&self, id: Id) {
        self.slots.all.prefetch(id);
        self.slots.long.iter().for_each(|long| long.by_id.prefetch(id));
    }

    /// Takes the first id whose hash may match, so that it waits for no name.
    pub fn prefetch_named<'a>(&self, names: impl Iterator<Item = &'a [u8]>) {
        let hashes: SmallVec<[_; 32]> = names.map(|name| self.hasher.hash_one(name)).collect();
        let likely = |hash| self.shards.get(self.shards.index_of(hash))?.find(hash, |_| true);
        let ids: SmallVec<[_; 32]> = hashes.into_iter().filter_map(likely).collect();
        ids.iter().for_each(|id| prefetch(slice::from_ref(*id)));
        ids.iter().for_each(|id| self.prefetch(**id));
    }

    #[inline(always)]
    pub fn name(&self, id: Id) -> &[u8] {
        self.slots.name(id)
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.slots.all.get(id).map(|slot| &slot.value)
    }

    pub fn value(&self, id: Id) -> &T {
        self.get(id).expect("the id is interned")
    }

    #[inline(always)]
    pub fn value_mut(&mut self, id: Id) -> &mut T {
        &mut self.slots.all.get_mut(id).expect("the id is interned").value
    }

    pub fn next_id(&self, from: Id) -> Option<Id> {
        self.slots.all.next_id(from)
    }

    /// Returns what `IdMap::blocks` does.
    pub fn blocks(&self) -> u32 {
        self.slots.all.blocks()
    }

    /// Returns what `IdMap::groups_in` does.
    pub fn groups_in(&self, block: u32) -> u64 {
        self.slots.all.groups_in(block)
    }

    pub fn iter_from(&self, from: Id) -> impl Iterator<Item = (Id, &[u8], &T)> {
        self.slots.all.iter_from(from).map(|(id, slot)| (id, self.slots.name_in(id, slot), &slot.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_names_of_every_length_and_ending() {
        let names = Vec::from_iter((0..=18).flat_map(|len| (0..=18).map(move |byte| vec![byte; len])).skip(18));
        let mut interner = Interner::default();
        let ids = Vec::from_iter(names.iter().map(|name| interner.add(name, ())));
        for (name, id) in names.iter().zip(ids) {
            assert_eq!((interner.find(name), interner.name(id)), (Some(id), &name[..]));
            interner.remove(id);
        }
        assert_eq!(interner.estimate(256), 0);
    }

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
