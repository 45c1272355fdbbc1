//! Brings together the rankings that one read of one list needs.

use super::entry::{Entry, Key, key_of_score};
use super::formula::Variable;
use super::list_id::{GroupBy, ListId, Refinement};
use super::need::{Need, Slice, Start};
use super::parts::Parts;
use super::source::Source;
use super::store::{Lists, Ready};
use super::walk;
use crate::board::definition::{TierScale, Tiers};
use crate::board::items::Items;
use crate::collections::RankTree;

/// A list, and what its ranks come from so far. A reader whose need is countable can do with none.
pub struct Wanted {
    pub id: ListId,
    /// False if one of the tags asked for is on no item.
    pub has_items: bool,
    pub(super) ranking: Option<Ready>,
    /// If it has this, `ranking` is of the list that was walked.
    pub(super) walked: Option<Box<RankTree<Entry>>>,
    pub(super) for_tiers: Option<Ready>,
}

impl Wanted {
    pub fn new(id: ListId, has_items: bool) -> Self {
        Self { id, has_items, ranking: None, walked: None, for_tiers: None }
    }

    fn filters_by_tier(&self) -> bool {
        self.id.refinement().filter.as_ref().is_some_and(|filter| filter.uses(|variable| variable == Variable::Tier))
    }

    /// Whether a scan that keeps nothing can give a rank.
    pub fn is_countable(&self) -> bool {
        !self.id.refinement().has_groups() && !self.filters_by_tier()
    }

    pub fn uses_fields(&self) -> bool {
        let refinement = self.id.refinement();
        [refinement.cap, refinement.rollup].iter().flatten().any(|grouping| matches!(grouping.by, GroupBy::Field(_)))
            || refinement.formulas().any(|formula| formula.uses(|variable| matches!(variable, Variable::Field(_))))
    }

    /// Does as much as the slice allows. `None` if that is not all.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        need: Need<'_>,
        with_tiers: bool,
        parts: &Parts<'_>,
        lists: &mut Lists,
        items: &mut Items,
        slice: &mut Slice,
    ) -> Option<()> {
        let is_refined = self.id.is_refined();
        let rules = &parts.definition.windows[self.id.window];
        if (with_tiers || (is_refined && self.filters_by_tier())) && rules.has_percentiles() {
            self.for_tiers = Some(lists.prepare(&self.id.for_tiers(), Need::WHOLE, parts, items, slice)?);
        }
        if is_refined && let Some(tiers) = rules.tiers.as_ref().filter(|_| self.filters_by_tier()) {
            let tree = self.for_tiers.and_then(|ready| lists.ranking(self.id.window, ready)).map(|(own, _)| own.tree());
            self.id = self.id.refined(Refinement { tier_keys: tier_keys(tiers, tree), ..self.id.refinement().clone() });
        }
        if is_refined && self.has_items {
            self.try_walk(need, parts, lists, items, slice)?;
        }
        if self.has_items && self.walked.is_none() {
            self.ranking = Some(lists.prepare(&self.id, need, parts, items, slice)?);
        }
        Some(())
    }

    /// `None` if the slice was too short to start.
    fn try_walk(
        &mut self,
        need: Need<'_>,
        parts: &Parts<'_>,
        lists: &mut Lists,
        items: &mut Items,
        slice: &mut Slice,
    ) -> Option<()> {
        if need.depth().is_none() || lists.has_cached(&self.id) {
            return Some(());
        }
        let source = Source::new(*parts, &self.id);
        let Some(reach) = walk::reach(&source, need) else { return Some(()) };
        let top = Need::Page { start: Start::Offset(0), count: reach };
        let ready = lists.prepare(&self.id.unfiltered(), top, parts, items, slice)?;
        let (unfiltered, _) = lists.ranking(self.id.window, ready)?;
        self.walked = walk::walk(&source, unfiltered, need, reach, items, &mut slice.budget).map(Box::new);
        self.ranking = self.walked.as_ref().map(|_| ready);
        Some(())
    }

    /// Keeps what is ready from being evicted while the rest is not.
    pub fn mark_as_awaited(&self, lists: &mut Lists, clock_ms: i64) {
        [self.ranking, self.for_tiers].into_iter().flatten().for_each(|ready| lists.mark_as_awaited(ready, clock_ms));
    }
}

/// For each bound, the lowest key that meets it. Percentiles need the window's own list.
fn tier_keys(tiers: &Tiers, own: Option<&RankTree<Entry>>) -> Vec<Key> {
    let lowest_key = |bound: f64| match own.filter(|_| tiers.by.0 == TierScale::Percentile) {
        None => key_of_score(bound),
        Some(own) => {
            let misses = |higher: &usize| bound <= 100.0 * *higher as f64 / own.len() as f64;
            let nearly = (bound * own.len() as f64 / 100.0) as usize;
            let last_to_meet = (nearly.saturating_sub(1)..own.len()).find(misses).unwrap_or(own.len()).checked_sub(1);
            last_to_meet.and_then(|at| own.runs(at..at + 1).flatten().next()).map_or(Key::MAX, |entry| entry.key)
        }
    };
    tiers.bounds.iter().map(|bound| lowest_key(bound.0)).collect()
}
