//! This file works out how much memory the lists of all boards may take, and which board must give some back.
//!
//! There are two limits. `hot.cache-memory` bounds the lists beyond the windows' own. And all that can be thrown away
//! must end a margin below `maxmemory`, so that it never makes the server evict a key or refuse a write.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw;

use super::boards::Ticket;
use crate::board::{Eviction, ListMemory};
use crate::host::api::{Server, used_share_of_maxmemory};
use crate::host::config;
use crate::host::counters::{CACHE_MEMORY, LIST_MEMORY};

/// The margin is for what the server takes while lists are freed. It is `maxmemory` divided by this, within bounds.
const MARGIN_SHARE: usize = 16;
const SMALLEST_MARGIN: usize = 2 << 20;
const LARGEST_MARGIN: usize = 64 << 20;
/// A server that is used as a cache is always full.
/// Lists may take `maxmemory` divided by this even there, or every read would scan.
const GUARANTEED_SHARE: usize = 256;

/// This is 0 if no limit applies, as on a replica that leaves eviction to its primary.
static MAXMEMORY: AtomicUsize = AtomicUsize::new(0);

/// This must be called after each change of the server's settings or role.
pub fn learn_maxmemory(server: Server) {
    let applies = server.flags().has_any(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY);
    let text = if applies { server.info(c"memory", c"maxmemory") } else { None };
    MAXMEMORY.store(text.and_then(|text| text.to_str().ok()?.parse().ok()).unwrap_or(0), Relaxed);
}

fn margin(maxmemory: usize) -> i64 {
    (maxmemory / MARGIN_SHARE).clamp(SMALLEST_MARGIN, LARGEST_MARGIN) as i64
}

/// Returns the bytes by which lists may grow. The result is negative if they must shrink.
fn spare_bytes(maxmemory: usize) -> i64 {
    let free = (maxmemory as f64 * (1.0 - used_share_of_maxmemory())) as i64;
    free.saturating_sub(margin(maxmemory)).max((maxmemory / GUARANTEED_SHARE) as i64 - LIST_MEMORY.get())
}

#[inline(always)]
pub fn room() -> usize {
    match MAXMEMORY.load(Relaxed) {
        0 => usize::MAX,
        maxmemory => spare_bytes(maxmemory).max(0) as usize,
    }
}

/// An excess is memory that lists must give back.
#[derive(Clone, Copy)]
pub struct Excess {
    pub eviction: Eviction,
    pub bytes: usize,
}

pub fn excess() -> Option<Excess> {
    let maxmemory = MAXMEMORY.load(Relaxed);
    if maxmemory > 0
        && LIST_MEMORY.get() > 0
        && let spare @ ..=0 = spare_bytes(maxmemory)
    {
        let eviction = if -spare > margin(maxmemory) / 2 { Eviction::Emergency } else { Eviction::Unpinned };
        return Some(Excess { eviction, bytes: 1 + spare.unsigned_abs() as usize });
    }
    let bytes = (CACHE_MEMORY.get() as usize).saturating_sub(config::cache_memory());
    (bytes > 0).then_some(Excess { eviction: Eviction::Cached, bytes })
}

/// The bytes come first, so that boards sort by size.
pub type BoardSize = (usize, Ticket);

/// This has every board whose lists take memory, ordered by size.
pub struct BoardSizes {
    by_cached: BTreeSet<BoardSize>,
    by_disposable: BTreeSet<BoardSize>,
    /// This is true while eviction has more to do.
    pub is_evicting: bool,
}

impl BoardSizes {
    pub(super) const fn new() -> Self {
        Self { by_cached: BTreeSet::new(), by_disposable: BTreeSet::new(), is_evicting: false }
    }

    pub fn note_change(&mut self, ticket: Ticket, old: ListMemory, new: ListMemory) {
        let cached = (&mut self.by_cached, &CACHE_MEMORY, old.cached, new.cached);
        for (sizes, total, old, new) in
            [cached, (&mut self.by_disposable, &LIST_MEMORY, old.disposable, new.disposable)]
        {
            sizes.remove(&(old, ticket));
            sizes.extend((new > 0).then_some((new, ticket)));
            total.add_from_any_thread(new as i64 - old as i64);
        }
    }

    /// Returns the board whose lists take the most memory, and its part of the excess.
    /// If a board had nothing to evict, pass it as `passed` to get the next.
    pub fn next_to_evict(&self, excess: Excess, passed: Option<BoardSize>) -> Option<(BoardSize, Excess)> {
        let sizes = if excess.eviction == Eviction::Cached { &self.by_cached } else { &self.by_disposable };
        let mut largest = sizes.range((Unbounded, passed.map_or(Unbounded, Excluded))).rev();
        let (&(bytes, ticket), runner_up) = (largest.next()?, largest.next().map_or(0, |(bytes, _)| *bytes));
        // The board shrinks to only a little below the next largest, which then takes its turn.
        let own_part = bytes - (runner_up - runner_up.div_ceil(8));
        Some(((bytes, ticket), Excess { bytes: excess.bytes.min(own_part), ..excess }))
    }
}
