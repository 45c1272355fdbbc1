//! The keys at which percentile tiers begin, for filters that ask for tiers.
//!
//! A percentile's key moves as other items' scores do. The few items that the key passes go into the change log, so
//! that lists catch up on them as on any change. If the items are many, a new *era* begins, whose lists are built anew.

use crate::board::definition::Tiers;
use crate::board::lists::rank::ChangeLog;
use crate::board::lists::request::{Entry, Key, TierKeys};
use crate::collections::{Budget, RankTree};

const MAX_LOGGED: usize = 128;

/// `own` is the window's own list, and `last` is the result of the last call for it. `eras` counts the eras begun.
pub fn percentile_keys(
    tiers: &Tiers,
    own: &RankTree<Entry>,
    last: Option<&TierKeys>,
    eras: &mut u64,
    log: &mut ChangeLog,
    budget: &mut Budget,
) -> TierKeys {
    let lowest_key = |bound: f64| {
        let misses = |higher: &usize| bound <= 100.0 * *higher as f64 / own.len() as f64;
        let nearly = (bound * own.len() as f64 / 100.0) as usize;
        let last_to_meet = (nearly.saturating_sub(1)..own.len()).find(misses).unwrap_or(own.len()).checked_sub(1);
        last_to_meet.and_then(|at| own.runs(at..at + 1).flatten().next()).map_or(Key::MAX, |entry| entry.key)
    };
    let keys: Vec<_> = tiers.bounds.iter().map(|bound| lowest_key(bound.0)).collect();
    budget.spend(keys.len() / 4);
    let position = |key: &Key| own.count_while(|entry| entry.key >= *key);
    let moved = last.iter().flat_map(|last| last.keys.iter().zip(&keys)).filter(|(old, new)| old != new);
    let passed: Vec<_> = moved.map(|(old, new)| position(old.max(new))..position(old.min(new))).collect();
    let era = last.filter(|_| passed.iter().map(ExactSizeIterator::len).sum::<usize>() <= MAX_LOGGED).map(|last| {
        passed.into_iter().flat_map(|positions| own.runs(positions).flatten()).for_each(|entry| log.push(entry.id));
        last.era
    });
    *eras += u64::from(era.is_none());
    TierKeys { keys, era: era.unwrap_or(*eras) }
}
