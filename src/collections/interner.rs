//! Gives byte strings small, dense ids, and keeps a value beside each.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::RandomState;

use super::buckets::{Buckets, parent};
use super::footprint::{Footprint, footprint};
use super::id_index::IdIndex;
use super::memory::are_equal;
use super::{Budget, Id, IdMap};

/// This bounds the time that one split or rehash takes.
const IDS_PER_SHARD: usize = 400;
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
    shards: Buckets<IdIndex>,
    hasher: RandomState,
    taken_below: Id,
}

footprint!(for [T: Footprint] Interner<T>: slots, shards);
footprint!(for [T: Footprint] ById<T>: all, long);
footprint!(for [T: Footprint] Named<T>: value);
footprint!(LongNames: by_id);

/// A search whose cache line has been asked for.
#[derive(Clone, Copy)]
pub struct NameFetch<'a> {
    shard: Option<&'a IdIndex>,
    hash: u64,
}

impl NameFetch<'_> {
    /// Returns the id that the name very likely has, without waiting for any name.
    #[inline(always)]
    pub fn guess(self) -> Option<Id> {
        self.shard?.find(self.hash, |_| true)
    }
}

#[inline(always)]
fn hash_name(hasher: &RandomState, name: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(name);
    hasher.finish()
}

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
        let hash = hash_name(&self.hasher, name);
        let shard = self.shards.get(self.shards.index_of(hash))?;
        shard.find(hash, |id| are_equal(self.name(id), name))
    }

    #[inline(always)]
    pub fn start_fetch(&self, name: &[u8]) -> NameFetch<'_> {
        let hash = hash_name(&self.hasher, name);
        let shard = self.shards.get(self.shards.index_of(hash));
        if let Some(shard) = shard {
            shard.prefetch(hash);
        }
        NameFetch { shard, hash }
    }

    /// Returns whether the id is in use, and has that name.
    #[inline(always)]
    pub fn is_named(&self, id: Id, name: &[u8]) -> bool {
        self.slots.all.get(id).is_some_and(|slot| are_equal(self.slots.name_in(id, slot), name))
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

    fn split(&mut self) {
        let (old, last) = (self.shards.split(), self.shards.len() - 1);
        let mut entries = self.entries_of(&old);
        let moved = Vec::from_iter(entries.extract_if(.., |(hash, _)| self.shards.index_of(*hash) == last));
        *self.shards.get_mut(parent(last)) = IdIndex::new(&entries);
        *self.shards.get_mut(last) = IdIndex::new(&moved);
    }

    /// Returns the shard's ids with their hashes. The lowest come first, and so get the cells that are found first:
    /// a popular name is likely to have come early.
    fn entries_of(&self, shard: &IdIndex) -> Vec<(u64, Id)> {
        let mut ids = Vec::from_iter(shard.ids());
        ids.iter().for_each(|id| self.prefetch(*id));
        ids.sort_unstable();
        ids.into_iter().map(|id| (self.hash_of(id), id)).collect()
    }

    /// Makes a shard anew, from its own ids and these others.
    #[cold]
    fn rebuild(&mut self, index: usize, others: &[(u64, Id)]) {
        let old = std::mem::take(self.shards.get_mut(index));
        *self.shards.get_mut(index) = IdIndex::new(&[&self.entries_of(&old), others].concat());
    }

    fn hash_of(&self, id: Id) -> u64 {
        hash_name(&self.hasher, self.name(id))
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
            let hash = hash_name(&self.hasher, name);
            hashed[self.shards.index_of(hash)].push((hash, id));
        }
        for (index, hashed) in hashed.into_iter().enumerate() {
            let mut shard = IdIndex::with_room_for(&hashed);
            for (hash, id) in hashed {
                if shard.find(hash, |held| self.name(held) == self.name(id)).is_some() {
                    return false;
                }
                shard.insert(hash, id);
            }
            *self.shards.get_mut(index) = shard;
        }
        true
    }

    /// Makes `find` give this id for its name, which it must not know yet.
    pub fn link(&mut self, id: Id) {
        let hash = self.hash_of(id);
        let index = self.shards.index_of(hash);
        match self.shards.get_mut(index) {
            shard if shard.has_room_for(id) => shard.insert(hash, id),
            _ => self.rebuild(index, &[(hash, id)]),
        }
    }

    /// Frees the name for a new id, while this id keeps its slot.
    pub fn unlink(&mut self, id: Id) {
        let hash = self.hash_of(id);
        let index = self.shards.index_of(hash);
        let shard = self.shards.get_mut(index);
        shard.remove(hash, id);
        if shard.is_sparse() {
            self.rebuild(index, &[]);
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
            self.rebuild(parent(self.shards.len()), &self.entries_of(&last));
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

    #[inline(always)]
    pub fn prefetch(&self, id: Id) {
        self.slots.all.prefetch(id);
        if let Some(long) = &self.slots.long {
            long.by_id.prefetch(id);
        }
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

    /// Returns what `IdMap::mask` does.
    pub fn mask(&self, group: u32) -> u64 {
        self.slots.all.mask(group)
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
