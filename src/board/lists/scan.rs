//! The floor under every read: one pass over a board's items, which finds those on a list and their keys.

use smallvec::SmallVec;

use super::entry::{Key, UNLISTED};
use super::parts::{ListId, Parts};
use super::scorer::Scorer;
use crate::board::items::Items;
use crate::collections::{Budget, Id, IdMap, Ids};

/// Says what is on one list now.
pub struct Source<'a> {
    parts: Parts<'a>,
    pub scorer: Scorer<'a>,
    /// The items that have each tag. `None` for a tag that is on none any more.
    tags: SmallVec<[Option<&'a IdMap<()>>; 2]>,
}

impl<'a> Source<'a> {
    pub fn new(parts: Parts<'a>, list: &ListId) -> Self {
        let tags = list.tags.iter().map(|tag| parts.catalog.tags.members(*tag)).collect();
        Self { parts, scorer: Scorer::new(parts, list), tags }
    }

    /// The list is no longer than this.
    pub fn max_len(&self, items: &Items) -> usize {
        let tagged = self.tags.iter().map(|members| members.map_or(0, IdMap::len));
        tagged.fold(items.count().min(self.scorer.max_items()), usize::min)
    }

    fn in_all_tags(&self, mask_of: impl Fn(&IdMap<()>) -> u64) -> u64 {
        self.tags.iter().fold(u64::MAX, |mask, members| mask & members.map_or(0, &mask_of))
    }

    /// Hands `found` each of `ids` that is on the list with a key of at least `least`.
    pub fn keys(&self, ids: Ids, least: Key, items: &Items, found: impl FnMut(Id, Key)) {
        let ids = ids.and(self.in_all_tags(|members| members.mask(ids.group)) & !items.deleted_in(ids.group));
        let ids = self.parts.catalog.visibility.keep_visible(ids, self.parts.clock.read_time());
        if ids.mask != 0 {
            self.scorer.keys(ids, least, found);
        }
    }

    pub fn key(&self, id: Id, items: &Items) -> Key {
        let mut key = UNLISTED;
        self.keys(Ids::one(id), UNLISTED, items, |_, found| key = found);
        key
    }

    /// Scans at one go, and counts the items with a key of at least `least` for which `holds` is true.
    pub fn count(&self, least: Key, items: &Items, holds: impl Fn(Id, Key) -> bool) -> usize {
        let (mut scan, mut count) = (Scan::new(items), 0);
        while let Step::Group(ids) = scan.next(self, items, &mut Budget::unlimited()) {
            self.keys(ids, least, items, |id, key| count += usize::from(holds(id, key)));
        }
        count
    }
}

pub enum Step {
    Group(Ids),
    Paused,
    Done,
}

/// How far a scan has got. It need not see items that are added meanwhile, since the change log has them.
///
/// Blocks come in a scattered order. Otherwise scores that rise with the ids would each displace a head's last item.
pub struct Scan {
    /// A power of two.
    blocks: u32,
    blocks_begun: u32,
    /// The present block's number, and its groups that are left.
    groups: Ids,
}

impl Scan {
    pub fn new(items: &Items) -> Self {
        Self { blocks: items.blocks().next_power_of_two(), blocks_begun: 0, groups: Ids { group: 0, mask: 0 } }
    }

    pub fn next(&mut self, source: &Source<'_>, items: &Items, budget: &mut Budget) -> Step {
        loop {
            if self.groups.mask == 0 && self.blocks_begun == self.blocks {
                return Step::Done;
            }
            if !budget.take() {
                return Step::Paused;
            }
            if let Some(group) = self.groups.iter().next() {
                self.groups.mask &= self.groups.mask - 1;
                budget.spend(1);
                return Step::Group(Ids { group, mask: u64::MAX });
            }
            let block = self.blocks_begun.reverse_bits().rotate_left(self.blocks.ilog2());
            let mask = items.groups_in(block) & source.in_all_tags(|members| members.groups_in(block));
            (self.groups, self.blocks_begun) = (Ids { group: block, mask }, self.blocks_begun + 1);
        }
    }
}
