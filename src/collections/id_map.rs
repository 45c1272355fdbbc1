//! A map from small integers: a trie whose nodes store only the children that exist.
//!
//! It never rehashes, its memory follows its contents, and a walk by id can be paused while the
//! map changes.

use prefetch_index::prefetch_index;

use super::footprint::{Footprint, footprint};
use super::memory::{release_slack, reserve_snugly};
use super::{GROUP, Id, Ids};

/// Up to 64 values, packed in the order of their slots.
struct Packed<T> {
    present: u64,
    values: Vec<T>,
}

#[inline(never)]
fn position_among_gaps(present: u64, slot: u32) -> usize {
    if present >> slot & 1 == 1 { (present & ((1 << slot) - 1)).count_ones() as usize } else { GROUP }
}

impl<T> Packed<T> {
    fn new() -> Self {
        Self { present: 0, values: Vec::new() }
    }

    fn has(&self, slot: u32) -> bool {
        self.present >> slot & 1 == 1
    }

    fn position(&self, slot: u32) -> usize {
        (self.present & ((1 << slot) - 1)).count_ones() as usize
    }

    /// Returns the slot's position, which is past the end if the slot is empty.
    #[inline(always)]
    fn find(&self, slot: u32) -> usize {
        // Ids are given out from the lowest, so usually there is no gap, and no bits need counting.
        let has_gap = self.present & self.present.wrapping_add(1) != 0;
        if has_gap { position_among_gaps(self.present, slot) } else { slot as usize }
    }

    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&T> {
        self.values.get(self.find(slot))
    }

    #[inline(always)]
    fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        let at = self.find(slot);
        self.values.get_mut(at)
    }

    fn get_or_insert_with(&mut self, slot: u32, make: impl FnOnce() -> T) -> &mut T {
        let at = if self.has(slot) { self.find(slot) } else { self.insert(slot, make()) };
        &mut self.values[at]
    }

    fn insert(&mut self, slot: u32, value: T) -> usize {
        let at = self.position(slot);
        reserve_snugly(&mut self.values, 1);
        self.values.insert(at, value);
        self.present |= 1 << slot;
        at
    }

    fn remove(&mut self, slot: u32) -> Option<T> {
        let value = self.has(slot).then(|| self.values.remove(self.position(slot)))?;
        self.present &= !(1 << slot);
        release_slack(&mut self.values);
        Some(value)
    }

    fn iter_from(&self, slot: u32) -> impl Iterator<Item = (u32, &T)> {
        let mut left = self.present >> slot << slot;
        self.values[self.position(slot)..].iter().map(move |value| {
            let slot = left.trailing_zeros();
            left &= left - 1;
            (slot, value)
        })
    }
}

/// The 4,096 ids that share `id >> 12`.
struct IdBlock<T> {
    number: u32,
    len: u32,
    leaves: Packed<Packed<T>>,
}

pub struct IdMap<T> {
    blocks: Vec<IdBlock<T>>,
    len: usize,
}

footprint!(for [T: Footprint] IdMap<T>: blocks);
footprint!(for [T: Footprint] IdBlock<T>: leaves);
footprint!(for [T: Footprint] Packed<T>: values);

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { blocks: Vec::new(), len: 0 }
    }
}

fn split(id: Id) -> (u32, u32, u32) {
    (id >> 12, id >> 6 & 63, id & 63)
}

impl<T> IdMap<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn find_block(&self, number: u32) -> Result<usize, usize> {
        match self.blocks.get(number as usize) {
            Some(block) if block.number == number => Ok(number as usize),
            _ if self.blocks.is_empty() => Err(0),
            _ => self.search_blocks(number),
        }
    }

    #[cold]
    fn search_blocks(&self, number: u32) -> Result<usize, usize> {
        // The blocks often have only one gap, as when ids are removed in order or come from two ranges.
        let last = self.blocks.len() - 1;
        let Some(before_last) = self.blocks[last].number.checked_sub(number) else { return Err(last + 1) };
        match last.checked_sub(before_last as usize) {
            Some(at) if self.blocks[at].number == number => Ok(at),
            _ => self.blocks.binary_search_by_key(&number, |block| block.number),
        }
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&T> {
        let (block, leaf, slot) = split(id);
        self.blocks.get(self.find_block(block).ok()?)?.leaves.get(leaf)?.get(slot)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let (block, leaf, slot) = split(id);
        let at = self.find_block(block).ok()?;
        self.blocks[at].leaves.get_mut(leaf)?.get_mut(slot)
    }

    pub fn get_or_insert_with(&mut self, id: Id, make: impl FnOnce() -> T) -> &mut T {
        let (number, leaf, slot) = split(id);
        let at = self.find_block(number).unwrap_or_else(|at| self.add_block(at, number));
        let block = &mut self.blocks[at];
        block.leaves.get_or_insert_with(leaf, Packed::new).get_or_insert_with(slot, || {
            block.len += 1;
            self.len += 1;
            make()
        })
    }

    #[inline(always)]
    pub fn prefetch(&self, id: Id) {
        if let Some(value) = self.get(id) {
            prefetch_index(std::slice::from_ref(value), 0);
        }
    }

    /// Starts the fetch that `prefetch` would wait for.
    #[inline(always)]
    pub fn prefetch_group(&self, id: Id) {
        let (block, leaf, _) = split(id);
        if let Some(leaf) = self.find_block(block).ok().and_then(|at| self.blocks[at].leaves.get(leaf)) {
            prefetch_index(std::slice::from_ref(leaf), 0);
        }
    }

    #[cold]
    fn add_block(&mut self, at: usize, number: u32) -> usize {
        reserve_snugly(&mut self.blocks, 1);
        self.blocks.insert(at, IdBlock { number, len: 0, leaves: Packed::new() });
        at
    }

    /// Adds `value` unless the id is taken, and returns whether it did.
    pub fn insert_new(&mut self, id: Id, value: T) -> bool {
        let before = self.len;
        self.get_or_insert_with(id, || value);
        self.len > before
    }

    pub fn remove(&mut self, id: Id) -> Option<T> {
        let (number, leaf_slot, slot) = split(id);
        let at = self.find_block(number).ok()?;
        let block = &mut self.blocks[at];
        let leaf = block.leaves.get_mut(leaf_slot)?;
        let value = leaf.remove(slot)?;
        if leaf.present == 0 {
            block.leaves.remove(leaf_slot);
        }
        block.len -= 1;
        self.len -= 1;
        self.drop_block_if_empty(at);
        Some(value)
    }

    fn drop_block_if_empty(&mut self, at: usize) {
        if self.blocks[at].len == 0 {
            self.blocks.remove(at);
            release_slack(&mut self.blocks);
        }
    }

    /// Returns one more than the number of the last block in use.
    pub fn blocks(&self) -> u32 {
        self.blocks.last().map_or(0, |block| block.number + 1)
    }

    /// Returns a bit for each of the block's groups that is in use.
    pub fn groups_in(&self, block: u32) -> u64 {
        self.find_block(block).map_or(0, |at| self.blocks[at].leaves.present)
    }

    /// Returns the group's ids that are in use, and their values.
    pub fn group(&self, group: u32) -> (Ids, &[T]) {
        let leaf = self.find_block(group >> 6).ok().and_then(|at| self.blocks[at].leaves.get(group & 63));
        (Ids { group, mask: leaf.map_or(0, |leaf| leaf.present) }, leaf.map_or(&[], |leaf| &leaf.values))
    }

    /// Fills the slots in the span of `ids`.
    pub fn gather<U: Copy>(&self, ids: Ids, into: &mut [U; GROUP], missing: U, convert: impl Fn(T) -> U)
    where
        T: Copy,
    {
        let ((held, cells), span) = (self.group(ids.group), ids.span());
        if cells.len() == GROUP {
            return into[span.clone()].iter_mut().zip(&cells[span]).for_each(|(to, cell)| *to = convert(*cell));
        }
        into[span.clone()].fill(missing);
        let (before, within) = (held.and((1 << (span.start % GROUP)) - 1), held.and(u64::MAX << (span.start % GROUP)));
        let wanted = within.slots().zip(&cells[before.count()..]).take_while(|(slot, _)| *slot < span.end);
        wanted.for_each(|(slot, cell)| into[slot] = convert(*cell));
    }

    pub fn mask(&self, group: u32) -> u64 {
        self.group(group).0.mask
    }

    /// Returns the first group in use, from the group `from` on.
    pub fn next_group(&self, from: u32) -> Option<u32> {
        self.next_id(from << 6).map(|id| id >> 6)
    }

    /// Replaces all of a group. There is a value for each of `ids`.
    pub fn set_group(&mut self, ids: Ids, values: Vec<T>) {
        let at = self.find_block(ids.group >> 6).unwrap_or_else(|at| self.add_block(at, ids.group >> 6));
        let (block, added) = (&mut self.blocks[at], values.len());
        let old = if added == 0 {
            block.leaves.remove(ids.group & 63)
        } else {
            let leaf = block.leaves.get_or_insert_with(ids.group & 63, Packed::new);
            Some(std::mem::replace(leaf, Packed { present: ids.mask, values }))
        };
        let removed = old.map_or(0, |leaf| leaf.values.len());
        block.len = block.len + added as u32 - removed as u32;
        self.len = self.len + added - removed;
        self.drop_block_if_empty(at);
    }

    /// Removes the last group, and returns the ids that it had.
    pub fn pop_group(&mut self) -> Option<Ids> {
        let block = self.blocks.last()?;
        let (ids, _) = self.group(block.number << 6 | block.leaves.present.ilog2());
        self.set_group(ids.and(0), Vec::new());
        Some(ids)
    }

    /// Returns an upper bound on what the map has allocated, without what its values point to.
    pub fn bytes(&self) -> usize {
        let groups = self.len.min(self.blocks.len() * 64);
        (self.len * size_of::<T>() + groups * size_of::<Packed<T>>() + self.blocks.len() * size_of::<IdBlock<T>>()) * 5
            / 4
    }

    /// Returns the entries with an id of at least `from`, ascending.
    pub fn iter_from(&self, from: Id) -> impl Iterator<Item = (Id, &T)> {
        let (Ok(first) | Err(first)) = self.find_block(from >> 12);
        self.blocks[first..].iter().flat_map(move |block| {
            let base = block.number << 12;
            block.leaves.iter_from(from.saturating_sub(base) >> 6).flat_map(move |(slot, leaf)| {
                let base = base | slot << 6;
                leaf.iter_from(from.saturating_sub(base)).map(move |(slot, value)| (base | slot, value))
            })
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.iter_from(0)
    }

    pub fn next_id(&self, from: Id) -> Option<Id> {
        self.iter_from(from).next().map(|(id, _)| id)
    }

    /// Returns the lowest unused id, given that all ids below `taken_below` are used.
    pub fn first_vacant(&self, taken_below: Id) -> Id {
        let mut id = taken_below & !63;
        while let Ok(at) = self.find_block(id >> 12) {
            let block = &self.blocks[at];
            match block.leaves.get(id >> 6 & 63) {
                _ if block.len == 4096 => id = (block.number + 1) << 12,
                Some(leaf) if leaf.present == u64::MAX => id += 64,
                Some(leaf) => return id + leaf.present.trailing_ones(),
                None => break,
            }
        }
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn matches_an_ordered_map() {
        for (seed, range) in [(1, 70), (2, 9_000), (3, 3_000_000)] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut map, mut model) = (IdMap::default(), BTreeMap::new());
            for step in 0..40_000 {
                let id = rng.u32(..range);
                match rng.u8(..10) {
                    0..5 => assert_eq!(*map.get_or_insert_with(id, || step), *model.entry(id).or_insert(step)),
                    5 => assert_eq!(map.remove(id), model.remove(&id)),
                    6 if step % 8 == 0 => {
                        let last_group = model.split_off(&model.keys().last().map_or(0, |last| last & !63));
                        assert!(map.pop_group().into_iter().flat_map(Ids::iter).eq(last_group.into_keys()));
                    }
                    7 => assert!(map.iter_from(id).take(70).eq(model.range(id..).map(|(k, v)| (*k, v)).take(70))),
                    _ => assert_eq!(map.get(id), model.get(&id)),
                }
                assert_eq!(map.len(), model.len());
            }
        }
    }

    #[test]
    fn finds_the_lowest_vacant_id() {
        let mut map = IdMap::default();
        for id in 0..10_000 {
            assert_eq!(map.first_vacant(0), id);
            map.insert_new(id, ());
        }
        for id in [9_000, 4_096, 63] {
            map.remove(id);
            assert_eq!(map.first_vacant(10), id);
        }
    }
}
