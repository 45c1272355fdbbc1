//! `CAP`: passes on only the first few items of each group.

use smallvec::SmallVec;

use super::partition::Partition;
use crate::board::items::Items;
use crate::board::lists::request::{Entry, Key, Parts, Place, UNLISTED};
use crate::collections::{Budget, Id};

/// Takes in one item's key, and gives the keys on the capped list of all the items that this may have let in or put out.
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
        last_in = last.filter(|_| change.new != UNLISTED).or(last_in);
    });
    let is_below = |last: Entry| key < last.key || Place::of(id, key, items).locate(&last).is_lt();
    let is_out = is_far_down || last_in.is_some_and(is_below);
    passed.push((id, if is_out { UNLISTED } else { key }));
    passed
}
