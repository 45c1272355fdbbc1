//! This file implements `CAP`, which admits only the first few items of each group.

use smallvec::SmallVec;

use super::partition::Partition;
use crate::board::items::Items;
use crate::board::lists::request::{Entry, Key, Parts, Place, UNLISTED};
use crate::collections::{Budget, Id};

/// Applies one item's new key. Returns the capped list's key for each item that may have entered or left that list.
pub fn pass(
    groups: &mut Partition<()>,
    id: Id,
    key: Key,
    parts: &Parts<'_>,
    items: &mut Items,
    budget: &mut Budget,
) -> SmallVec<[(Id, Key); 5]> {
    let (first, mut passed, mut last_in, mut is_far_down) = (groups.grouping.first, SmallVec::new(), None, false);
    groups.place(id, key, parts, items, budget, |group, change| {
        if !change.moves_head && change.old == UNLISTED {
            return is_far_down = true;
        }
        let mut boundary = group.entries(first - 1, first + 1).copied();
        let last = boundary.next();
        passed.extend(last.map(|last| (last.id, last.key)));
        passed.extend(boundary.next().map(|first_out| (first_out.id, UNLISTED)));
        if last.is_some() && change.new != UNLISTED {
            last_in = last;
        }
    });
    let is_below = |last: Entry| key < last.key || Place::of(id, key, items).locate(&last).is_lt();
    let is_out = is_far_down || last_in.is_some_and(is_below);
    passed.push((id, if is_out { UNLISTED } else { key }));
    passed
}
