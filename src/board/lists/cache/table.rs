//! The lists that readers have asked for, beyond the windows' own. Any can be evicted at any moment.

use super::kept::Kept;
use crate::board::items::LazyFree;
use crate::board::lists::request::ListId;
use crate::collections::{Budget, Id, Interner, footprint};

/// For a list's entry in the table, with slack.
const OVERHEAD: usize = 512;
const SWEEP_EVERY_MS: i64 = 30_000;

struct Cached {
    list: ListId,
    kept: Kept,
    bytes: usize,
    /// Spares it from one round of eviction.
    was_read: bool,
}

#[derive(Default)]
pub struct Cache {
    lists: Interner<Cached>,
    bytes: usize,
    /// Where eviction, which goes round and round, has got to.
    hand: Id,
    /// The list for which a whole ranking was last begun.
    last_whole: Id,
    next_sweep: i64,
    unswept: Id,
}

footprint!(Cache: lists);
footprint!(Cached: kept);

impl Cache {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn get(&self, slot: Id) -> &Kept {
        &self.lists.value(slot).kept
    }

    pub fn has(&self, list: &ListId) -> bool {
        self.lists.find(&list.name()).is_some()
    }

    /// Only `work_on` may change its rankings.
    pub fn get_mut(&mut self, slot: Id) -> &mut Kept {
        &mut self.lists.value_mut(slot).kept
    }

    /// Finds or adds the list, which is about to be read. `work_on` must follow for one that is not ready.
    pub fn open(&mut self, list: &ListId) -> (Id, &mut Kept) {
        let name = list.name();
        let slot = self.lists.find(&name).unwrap_or_else(|| {
            self.lists.add(&name, Cached { list: list.clone(), kept: Kept::default(), bytes: 0, was_read: false })
        });
        let cached = self.lists.value_mut(slot);
        cached.was_read = true;
        (slot, &mut cached.kept)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ListId, &Kept)> {
        self.lists.iter_from(0).map(|(_, _, cached)| (&cached.list, &cached.kept))
    }

    /// Hands `work` the list, and whether no other is being ranked whole. One at a time bounds the memory of waiting readers.
    pub fn work_on<T>(&mut self, slot: Id, list: &ListId, clock_ms: i64, work: impl FnOnce(&mut Kept, bool) -> T) -> T {
        let is_building =
            |kept: &Kept| kept.is_awaited(clock_ms) && kept.whole().is_some_and(|whole| !whole.is_built());
        let is_free = self.lists.get(self.last_whole).is_none_or(|other| !is_building(&other.kept));
        let cached = self.lists.value_mut(slot);
        // Under a new definition, the same name can stand for other formulas.
        if list.is_refined() {
            cached.list = list.clone();
        }
        let result = work(&mut cached.kept, is_free);
        if is_building(&cached.kept) {
            self.last_whole = slot;
        }
        let bytes = OVERHEAD + cached.list.bytes() + cached.kept.bytes();
        self.bytes = self.bytes + bytes - std::mem::replace(&mut cached.bytes, bytes);
        result
    }

    /// Evicts lists that have not been read lately, but none that a reader waits for. Says whether it has done all it can.
    pub fn evict(&mut self, max_bytes: usize, clock_ms: i64, garbage: &mut LazyFree, budget: &mut Budget) -> bool {
        for _ in 0..2 * self.lists.len() {
            let next = self.lists.next_id(self.hand).or_else(|| self.lists.next_id(0));
            let Some(slot) = next.filter(|_| self.bytes > max_bytes) else { break };
            self.hand = slot + 1;
            let cached = self.lists.value_mut(slot);
            if !std::mem::take(&mut cached.was_read) && !cached.kept.is_awaited(clock_ms) {
                self.remove(slot, garbage);
                if !budget.take() {
                    return false;
                }
            }
        }
        true
    }

    fn remove(&mut self, slot: Id, garbage: &mut LazyFree) {
        let cached = self.lists.remove(slot);
        self.bytes -= cached.bytes;
        cached.kept.discard(garbage);
    }

    /// The server's time at which `sweep` has work, if it has any.
    pub fn next_sweep(&self) -> Option<i64> {
        (self.bytes > 0).then_some(self.next_sweep)
    }

    pub fn sweep_soon(&mut self) {
        (self.next_sweep, self.unswept) = (0, 0);
    }

    /// Removes lists that are idle or useless, since they keep items alive. Says whether it is done for now.
    pub fn sweep(
        &mut self,
        clock_ms: i64,
        is_useful: impl Fn(&ListId, &Kept) -> bool,
        garbage: &mut LazyFree,
        budget: &mut Budget,
    ) -> bool {
        if clock_ms < self.next_sweep {
            return true;
        }
        while let Some(slot) = self.lists.next_id(self.unswept) {
            if !budget.take() {
                return false;
            }
            let Cached { list, kept, .. } = self.lists.value(slot);
            if clock_ms >= kept.idle_at() || !is_useful(list, kept) {
                self.remove(slot, garbage);
            }
            self.unswept = slot + 1;
        }
        (self.next_sweep, self.unswept) = (clock_ms + SWEEP_EVERY_MS, 0);
        true
    }

    pub fn audit(&self) {
        assert_eq!(
            self.bytes,
            self.iter().map(|(list, kept)| OVERHEAD + list.bytes() + kept.bytes()).sum::<usize>(),
            "cached bytes were miscounted"
        );
    }
}
