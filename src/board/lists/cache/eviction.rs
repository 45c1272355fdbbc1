//! This file frees the memory of lists.

use super::cached_list::CachedList;
use super::lists::Lists;
use crate::board::items::Items;
use crate::collections::Budget;

/// Both sizes are in bytes, and are estimated on the high side.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ListMemory {
    /// This counts the lists other than the windows' own.
    pub cached: usize,
    /// This counts all that can be freed. The heads of the windows' own lists are small, and are left out.
    pub disposable: usize,
}

/// The kind of eviction decides which lists may be evicted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Eviction {
    /// Lists other than the windows' own may be evicted, unless they are pinned.
    Cached,
    /// Everything disposable may be evicted, unless it is pinned.
    Unpinned,
    /// Pinned lists may be evicted too, because the server is about to lose data.
    Emergency,
}

impl Lists {
    #[inline(always)]
    pub fn memory(&self) -> ListMemory {
        let Some(cache) = &self.0 else { return ListMemory::default() };
        let cached = cache.table.bytes();
        ListMemory { cached, disposable: cached + cache.own_bytes + cache.trash.bytes() }
    }

    /// Frees up to about `bytes`, as far as the budget allows. Returns false if there was nothing to free.
    pub fn evict(&mut self, eviction: Eviction, bytes: usize, items: &mut Items, budget: &mut Budget) -> bool {
        let before = self.memory();
        let Some(cache) = self.0.as_deref_mut() else { return false };
        let may_go = |list: &CachedList| !list.is_pinned() || eviction == Eviction::Emergency;
        if eviction == Eviction::Cached {
            cache.table.evict(bytes, may_go, &mut cache.trash, budget);
        } else {
            cache.table.evict(bytes.saturating_sub(cache.trash.bytes()), may_go, &mut cache.trash, budget);
            for window in cache.windows.iter_mut().filter(|window| may_go(&window.own)) {
                if cache.trash.bytes() < bytes && budget.left() > 0 {
                    window.own.drop_all_but_head(&mut cache.trash);
                }
            }
            cache.count_own_bytes();
        }
        !cache.trash.free(items, budget) || self.memory() != before
    }
}
