//! `CAP`: passes on only the first few items of each group.

use smallvec::SmallVec;

use super::entry::{Key, Place, UNLISTED};
use super::partition::Partition;
use super::parts::Parts;
use crate::board::items::Items;
use crate::collections::{Budget, Id};

/// Takes in one item's key, and gives the keys on the capped list of all the items that this may have let in or put out.
pub fn pass(
    groups: &mut Partition,
    id: Id,
    key: Key,
    parts: Parts<'_>,
    items: &mut Items,
    budget: &mut Budget,
) -> SmallVec<[(Id, Key); 5]> {
    let (first, mut passed, mut own_key) = (groups.grouping().first, SmallVec::new(), key);
    for change in groups.place(id, key, parts, items, budget) {
        if change.moves_head {
            let mut boundary = groups.entries(change.group, first - 1, first + 1);
            passed.extend(boundary.next().map(|last_in| (last_in.id, last_in.key)));
            passed.extend(boundary.next().map(|first_out| (first_out.id, UNLISTED)));
        }
        let is_out = || {
            let last_in = groups.entries(change.group, first - 1, first).next();
            last_in.is_some_and(|last_in| key < last_in.key || Place::of(id, key, items).locate(last_in).is_lt())
        };
        if change.new != UNLISTED && is_out() {
            own_key = UNLISTED;
        }
    }
    passed.push((id, own_key));
    passed
}
