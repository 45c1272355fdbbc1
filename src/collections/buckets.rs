//! Linear hashing: a hash table's buckets, added and removed one at a time so that growth never stalls.

use std::hint;

use super::footprint::{Footprint, footprint};
use super::memory::{release_slack, reserve_snugly};

const PAGE: usize = 1024;

pub struct Buckets<B> {
    pages: Vec<Vec<B>>,
    len: u32,
    /// The mask is one less than the first power of two that is at least `len`.
    mask: u32,
}

footprint!(for [B: Footprint] Buckets<B>: pages);

impl<B> Default for Buckets<B> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, mask: 0 }
    }
}

/// Returns the bucket that `index` was split from.
pub fn parent(index: usize) -> usize {
    index - (1 << index.ilog2())
}

impl<B: Default> Buckets<B> {
    pub fn with_len(len: usize) -> Self {
        let page = |start| std::iter::repeat_with(B::default).take(PAGE.min(len - start)).collect();
        let mut buckets = Self { pages: (0..len).step_by(PAGE).map(page).collect(), len: 0, mask: 0 };
        buckets.set_len(len);
        buckets
    }

    fn set_len(&mut self, len: usize) {
        self.len = len.try_into().expect("no table has 2^32 buckets");
        self.mask = (len.next_power_of_two() - 1) as u32;
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Uses the middle of the hash, which leaves both ends to a bucket that is itself a hash table.
    pub fn index_of(&self, hash: u64) -> usize {
        self.index_by_low_bits((hash >> 24) as usize)
    }

    pub fn index_by_low_bits(&self, hash: usize) -> usize {
        let mask = self.mask as usize;
        hint::select_unpredictable(hash & mask < self.len(), hash & mask, hash & mask >> 1)
    }

    /// Returns how many bits of a hash choose the bucket.
    pub fn bits_of(&self, index: usize) -> u32 {
        let size = self.mask as usize + 1;
        size.ilog2() - u32::from(size > 1 && index | (size / 2) >= self.len())
    }

    pub fn get(&self, index: usize) -> Option<&B> {
        self.pages.get(index / PAGE)?.get(index % PAGE)
    }

    /// The first bucket is made on demand, so that an empty table owns no memory.
    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> &mut B {
        if self.len == 0 {
            self.push(B::default());
        }
        &mut self.pages[index / PAGE][index % PAGE]
    }

    #[inline(never)]
    pub fn push(&mut self, bucket: B) {
        if self.len().is_multiple_of(PAGE) {
            reserve_snugly(&mut self.pages, 1);
            self.pages.push(Vec::new());
        }
        let page = &mut self.pages[self.len as usize / PAGE];
        reserve_snugly(page, 1);
        page.push(bucket);
        self.set_len(self.len() + 1);
    }

    /// Adds a bucket, and hands over the one whose entries the caller must now place again.
    pub fn split(&mut self) -> B {
        self.push(B::default());
        std::mem::take(self.get_mut(parent(self.len() - 1)))
    }

    /// Removes the last bucket, and returns it with the bucket that must take its entries.
    pub fn merge(&mut self) -> Option<(B, &mut B)> {
        if self.len < 2 {
            return None;
        }
        self.set_len(self.len() - 1);
        let page = &mut self.pages[self.len as usize / PAGE];
        let last = page.pop()?;
        release_slack(page);
        if page.is_empty() {
            self.pages.pop();
            release_slack(&mut self.pages);
        }
        Some((last, self.get_mut(parent(self.len()))))
    }

    /// Returns the bucket at a cursor, and the next cursor; the first and the last are 0. Cursors count with their bits
    /// reversed, so that no split or merge in between can hide an entry, though one may then come twice.
    pub fn scan(&self, cursor: usize) -> (Option<&B>, usize) {
        let mask = (1 << self.bits_of(cursor & self.mask as usize)) - 1;
        (self.get(cursor & mask), (cursor | !mask).reverse_bits().wrapping_add(1).reverse_bits())
    }

    pub fn iter(&self) -> impl Iterator<Item = &B> {
        self.pages.iter().flatten()
    }
}
