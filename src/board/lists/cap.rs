//! `CAP`: passes on only the first few items of each group.

use smallvec::SmallVec;

use super::entry::{Key, Place, UNLISTED};
use super::partition::Partition;
use super::parts::Parts;
use crate::board::items::Items;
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
    let (first, mut passed, mut last_in) = (groups.grouping.first, SmallVec::new(), None);
    groups.place(id, key, parts, items, budget, |group, change| {
        let mut boundary = group.entries(first - 1, first + 1).copied();
        let last = boundary.next();
        if change.moves_head {
            passed.extend(last.map(|last| (last.id, last.key)));
            passed.extend(boundary.next().map(|first_out| (first_out.id, UNLISTED)));
        }
        last_in = last.filter(|_| change.new != UNLISTED).or(last_in);
    });
    let is_out = last_in.is_some_and(|last| key < last.key || Place::of(id, key, items).locate(&last).is_lt());
    passed.push((id, if is_out { UNLISTED } else { key }));
    passed
}
