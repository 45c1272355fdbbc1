//! Keeps the cached lists of all boards within `hot.cache-memory`. The board that has most gives some up.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::counters::CACHE_MEMORY;
use super::schedule::{Ticket, schedule};
use super::{config, lock};

/// The boards that have any, by their bytes.
static HOLDERS: Mutex<BTreeSet<(usize, Ticket)>> = Mutex::new(BTreeSet::new());

pub fn note_change(ticket: Ticket, old_bytes: usize, new_bytes: usize) {
    let mut holders = lock(&HOLDERS);
    holders.remove(&(old_bytes, ticket));
    holders.extend((new_bytes > 0).then_some((new_bytes, ticket)));
    CACHE_MEMORY.add_from_any_thread(new_bytes as i64 - old_bytes as i64);
}

/// The board that must evict, and the bytes that it may keep.
pub fn evictor() -> Option<(Ticket, usize)> {
    let excess = (CACHE_MEMORY.get() as usize).checked_sub(config::cache_memory()).filter(|excess| *excess > 0)?;
    let holders = lock(&HOLDERS);
    let mut largest = holders.iter().rev();
    let (&(bytes, ticket), runner_up) = (largest.next()?, largest.next().map_or(0, |(bytes, _)| *bytes));
    // Only to a little below the next, whose turn it then is.
    Some((ticket, bytes.saturating_sub(excess).max(runner_up - runner_up.div_ceil(8))))
}

/// Has the cron run for the board that must evict, unless that is `busy`. Says whether there is such a board.
pub fn schedule_eviction(busy: Option<Ticket>) -> bool {
    evictor().filter(|(ticket, _)| Some(*ticket) != busy).map(|(ticket, _)| schedule().set(ticket, 0)).is_some()
}
