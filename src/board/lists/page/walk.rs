//! This file builds the first page of a filtered or capped list, from a short walk down a list with more items; or of
//! an actor's items, from sorting them all.
//!
//! Neither way caches anything, which suits a list that only one viewer reads.

use hashbrown::HashMap;

use crate::board::items::Items;
use crate::board::lists::rank::Ranking;
use crate::board::lists::request::{Entry, GroupBy, Grouping, Key, Need, Place, Start};
use crate::board::lists::score::Source;
use crate::collections::{Budget, Id, Ids, RankTree, RankTreeBuilder};

const STEPS_PER_UNIT: usize = 4;
const STEPS_AT_ONCE: usize = 16;

/// Returns the list's entries to the end of the page, unless `reach` steps are too few.
/// A walk is short, so it finishes even if the budget runs out.
pub fn walk(
    source: &Source<'_>,
    base: &Ranking,
    need: Need<'_>,
    reach: usize,
    items: &Items,
    budget: &mut Budget,
) -> Option<RankTree<Entry>> {
    let Need::Page { start, count } = need else { return None };
    let (mut left, after) = match start {
        Start::Offset(offset) => (offset + count, None),
        Start::After { key, item } => (count, Some(Place::named(item, key, items))),
    };
    let cap = source.refinement.cap.and_then(|Grouping { by, first }| match by {
        GroupBy::Field(field) => Some((source.parts.catalog.fields.column(field), first)),
        GroupBy::Tag | GroupBy::Segment(_) => None,
    });
    let (mut passed, mut taken, mut steps) =
        (Vec::with_capacity(left), HashMap::with_capacity(cap.map_or(0, |_| left)), 0);
    let mut is_within_cap = |id| {
        let Some((value, first)) = cap.and_then(|(column, first)| Some((column.get(id)?, first))) else { return true };
        *taken.entry(value.to_bits()).and_modify(|taken| *taken += 1).or_insert(1) <= first
    };
    let mut runs = base.tree().runs(0..reach).flat_map(|run| run.chunks(STEPS_AT_ONCE));
    while let Some(run) = runs.next()
        && left > 0
    {
        budget.spend(run.len() * (1 + STEPS_PER_UNIT * source.filter_cost.of_item()) / STEPS_PER_UNIT);
        steps += run.len();
        let matching = source.filtered_entries(run, items);
        for (at, entry) in run.iter().enumerate() {
            if left > 0 && matching >> at & 1 == 1 && is_within_cap(entry.id) {
                left -= usize::from(after.is_none_or(|place| !place.reaches(entry)));
                passed.push(*entry);
            }
        }
    }
    let has_ended = steps == base.tree().len() && !base.is_cut();
    (left == 0 || has_ended).then(|| tree_of(&passed))
}

fn tree_of(entries: &[Entry]) -> RankTree<Entry> {
    RankTreeBuilder::default().build(entries, &mut Budget::unlimited()).expect("the budget has no limit")
}

/// Returns an actor's items, up to the end of the page.
pub fn sort_actor_items(source: &Source<'_>, depth: usize, items: &Items, budget: &mut Budget) -> RankTree<Entry> {
    let is_filtered = source.refinement.filter.is_some();
    let units_per_item = if is_filtered { source.units_per_item() } else { 0 };
    let mut found = source.trail.as_ref().map(|trail| trail.collect(items)).unwrap_or_default();
    budget.spend(found.len() * (1 + STEPS_PER_UNIT * units_per_item) / STEPS_PER_UNIT);
    found.retain(|(id, _)| source.allowed_on_trail(Ids::one(*id)).mask != 0);
    let order = |a: &(Id, Key), b: &(Id, Key)| b.1.cmp(&a.1).then_with(|| items.name(a.0).cmp(items.name(b.0)));
    if !is_filtered && depth < found.len() {
        found.select_nth_unstable_by(depth, order);
        found.truncate(depth);
    }
    found.sort_unstable_by(order);
    let passed =
        found.into_iter().filter(|(id, _)| !is_filtered || source.filtered_unscored(Ids::one(*id), items).mask != 0);
    let entries: Vec<_> = passed.take(depth).map(|(id, key)| Place::of(id, key, items).entry).collect();
    tree_of(&entries)
}
