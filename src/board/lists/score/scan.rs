//! This file is one pass over a board's items, which finds the listed items and their keys.
//! Every read can fall back on this.

use super::source::Source;
use crate::board::items::Items;
use crate::board::lists::request::Key;
use crate::collections::{Budget, GROUP, Id, Ids, Link};

/// Listing this many of an actor's items takes about a millisecond, and spares the scan a lookup for every other item.
const MAX_MASKED: usize = 50_000;

/// Scans without pausing, and counts the items with a key of at least `least` for which `holds` is true.
pub fn count(source: &Source<'_>, least: Key, items: &Items, holds: impl Fn(Id, Key) -> bool) -> usize {
    let (mut scan, mut count) = (Scan::new(source, items), 0);
    while let ScanStep::Group(ids) = scan.next(source, items, &mut Budget::unlimited()) {
        source.keys(ids, least, items, |id, key| count += usize::from(holds(id, key)));
    }
    count
}

/// Returns the most units of work that a whole scan takes.
pub fn units(source: &Source<'_>, items: &Items) -> usize {
    let candidates = source.candidates(items);
    items.count().div_ceil(GROUP).min(candidates) * (2 + source.units_per_group()) + source.units_of_lookups(candidates)
}

/// Returns the items to work out next from one group of a segment, and moves `next` past them.
pub fn take_step(links: &[Link], next: &mut Id, source: &Source<'_>, budget: &mut Budget) -> Ids {
    let (links, rest) = links.split_at(links.len().min(source.items_per_step()));
    // A whole list takes each group at once, so a group must not come again for an item that joins it later.
    *next = rest.first().map_or((links[0].key | (GROUP as Id - 1)) + 1, |link| link.key);
    budget.spend(
        source.units_per_group().min(links.len() * source.units_per_item()) + source.units_of_lookups(links.len()),
    );
    Ids { mask: links.iter().map(|link| Ids::one(link.key).mask).sum(), ..Ids::one(links[0].key) }
}

pub enum ScanStep {
    Group(Ids),
    Paused,
    Done,
}

/// A `Scan` records how far a pass has got. It may miss items that are added meanwhile, since the change log has them.
///
/// Blocks come in a scattered order. Otherwise scores that rise with the ids would each displace a head's last item.
pub struct Scan {
    /// The number of blocks is rounded up to a power of two.
    blocks: u32,
    blocks_begun: u32,
    /// This has the current block's number, and a bit for each of its groups that is not scanned yet.
    groups: Ids,
    /// If there are masks, the scan looks only at the items in each group's mask.
    masks: Option<Vec<u64>>,
    /// A segment is scanned in order of id instead, and the scan goes on from this item.
    next_in_segment: Id,
}

impl Scan {
    pub fn new(source: &Source<'_>, items: &Items) -> Self {
        let masks = source.trail.as_ref().and_then(|trail| trail.masks(MAX_MASKED));
        Self {
            blocks: items.blocks().next_power_of_two(),
            blocks_begun: 0,
            groups: Ids { group: 0, mask: 0 },
            masks,
            next_in_segment: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.masks.as_ref().map_or(0, |masks| masks.capacity() * size_of::<u64>())
    }

    pub fn next(&mut self, source: &Source<'_>, items: &Items, budget: &mut Budget) -> ScanStep {
        if let Some(segment) = source.scorer.values.segment {
            return match segment.group_from(self.next_in_segment) {
                [] => ScanStep::Done,
                _ if !budget.take() => ScanStep::Paused,
                links => ScanStep::Group(take_step(links, &mut self.next_in_segment, source, budget)),
            };
        }
        loop {
            if self.groups.mask == 0 && self.blocks_begun == self.blocks {
                return ScanStep::Done;
            }
            if !budget.take() {
                return ScanStep::Paused;
            }
            if let Some(group) = self.groups.iter().next() {
                self.groups.mask &= self.groups.mask - 1;
                let mask =
                    self.masks.as_ref().map_or(u64::MAX, |masks| masks.get(group as usize).copied().unwrap_or(0));
                if mask == 0 {
                    continue;
                }
                budget.spend(1 + source.units_per_group());
                return ScanStep::Group(Ids { group, mask });
            }
            let block = self.blocks_begun.reverse_bits().rotate_left(self.blocks.ilog2());
            let mask = items.groups_in(block) & source.in_all_tags(|members| members.groups_in(block));
            (self.groups, self.blocks_begun) = (Ids { group: block, mask }, self.blocks_begun + 1);
        }
    }
}
