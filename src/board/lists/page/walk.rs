//! The first page of a filtered or capped list, from a short walk down the same list without those; or of an actor's
//! items, from sorting them all.
//!
//! It keeps nothing, which suits a list that is one viewer's alone.

use hashbrown::HashMap;

use crate::board::items::Items;
use crate::board::lists::rank::Ranking;
use crate::board::lists::request::{Entry, GroupBy, Grouping, Key, Need, Place, Start, key_of_score};
use crate::board::lists::score::Source;
use crate::collections::{Budget, Id, Ids, RankTree, RankTreeBuilder};

/// For each item wanted, and as many for a few more. Where fewer pass, a cached list is quicker.
const STEPS_PER_ITEM: usize = 8;
/// A viewer's own list is seldom read again, so its scan is worth going further to avoid.
const STEPS_PER_PERSONAL_ITEM: usize = 64;
const MAX_STEPS: usize = 1_024;
const STEPS_PER_UNIT: usize = 4;
const STEPS_AT_ONCE: usize = 16;
/// An actor with more items gets a cached list.
const MAX_SORTED: usize = 4_096;

/// How far down to go, if a walk may do.
pub fn reach(source: &Source<'_>, need: Need<'_>) -> Option<usize> {
    let refinement = source.refinement;
    let is_personal = refinement.filter.as_ref().is_some_and(|filter| filter.viewer.is_some());
    let wanted = need.depth().filter(|_| refinement.filter.is_some() || refinement.cap.is_some())?;
    let steps = wanted.saturating_add(STEPS_PER_ITEM).saturating_mul(if is_personal {
        STEPS_PER_PERSONAL_ITEM
    } else {
        STEPS_PER_ITEM
    });
    Some(steps.min(MAX_STEPS / (1 + source.units_per_item()))).filter(|steps| *steps >= wanted)
}

pub enum Walked {
    /// The list's entries to the end of the page.
    Page(RankTree<Entry>),
    OutOfReach,
    Paused,
}

pub fn walk(
    source: &Source<'_>,
    unfiltered: &Ranking,
    need: Need<'_>,
    reach: usize,
    items: &Items,
    budget: &mut Budget,
) -> Walked {
    let Need::Page { start, count } = need else { return Walked::OutOfReach };
    let (mut left, after) = match start {
        Start::Offset(offset) => (offset + count, None),
        Start::After { score, item } => (count, Some(Place::named(item, key_of_score(score), items))),
    };
    let cap = source.refinement.cap.and_then(|Grouping { by, first }| match by {
        GroupBy::Field(field) => Some((source.parts.catalog.fields.column(field), first)),
        GroupBy::Tag => None,
    });
    let (mut passed, mut taken, mut steps) =
        (Vec::with_capacity(left), HashMap::with_capacity(cap.map_or(0, |_| left)), 0);
    let mut is_within_cap = |id| {
        let Some((value, first)) = cap.and_then(|(column, first)| Some((column.get(id)?, first))) else { return true };
        *taken.entry(value.to_bits()).and_modify(|taken| *taken += 1).or_insert(1) <= first
    };
    let mut runs = unfiltered.tree().runs(0..reach).flat_map(|run| run.chunks(STEPS_AT_ONCE));
    while let Some(run) = runs.next().filter(|_| left > 0) {
        if !budget.take() {
            return Walked::Paused;
        }
        budget.spend(run.len() * (1 + STEPS_PER_UNIT * source.units_per_item()) / STEPS_PER_UNIT);
        steps += run.len();
        let matching = source.filtered_entries(run, items);
        for (at, entry) in run.iter().enumerate() {
            if left > 0 && matching >> at & 1 == 1 && is_within_cap(entry.id) {
                left -= usize::from(after.is_none_or(|place| !place.reaches(entry)));
                passed.push(*entry);
            }
        }
    }
    let has_ended = steps == unfiltered.tree().len() && !unfiltered.is_cut();
    let entries = RankTreeBuilder::default().build(&passed, &mut Budget::unlimited());
    entries.filter(|_| left == 0 || has_ended).map_or(Walked::OutOfReach, Walked::Page)
}

/// An actor's items to the end of the page, unless they are too many for one go.
pub fn sort_trail(source: &Source<'_>, depth: usize, items: &Items, budget: &mut Budget) -> Option<RankTree<Entry>> {
    let is_filtered = source.refinement.filter.is_some();
    let units_per_item = if is_filtered { source.units_per_item() } else { 0 };
    let trail = source.trail.as_ref().filter(|trail| trail.max_len() * (1 + units_per_item) <= MAX_SORTED)?;
    let mut found = trail.collect(items);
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
    RankTreeBuilder::default().build(&entries, &mut Budget::unlimited())
}
