//! Giving the memory of lists back.

use super::cached_list::CachedList;
use super::lists::Lists;
use crate::board::items::Items;
use crate::collections::Budget;

/// In bytes, by a generous estimate.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ListMemory {
    /// The lists beyond the windows' own.
    pub cached: usize,
    /// All that can be given back. That leaves out the heads of the windows' own lists, which are small.
    pub disposable: usize,
}

/// Which lists may be evicted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Eviction {
    /// The lists beyond the windows' own, unless they are pinned.
    Cached,
    /// All that is disposable, unless it is pinned.
    Unpinned,
    /// Lists that are pinned too, because the server is about to lose data.
    Emergency,
}

impl Lists {
    #[inline(always)]
    pub fn memory(&self) -> ListMemory {
        let Some(cache) = &self.0 else { return ListMemory::default() };
        let cached = cache.table.bytes();
        ListMemory { cached, disposable: cached + cache.own_bytes + cache.trash.bytes() }
    }

    /// Works toward giving so many bytes back. Returns false if there was nothing that it could do.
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
