//! Brings together the rankings that one read of one list needs.

use super::walk;
use super::walk::Walked;
use crate::board::definition::{Definition, Variable};
use crate::board::items::Items;
use crate::board::lists::cache::{Lists, Ready};
use crate::board::lists::request::{Entry, GroupBy, ListId, Need, Parts, Refinement, Slice, Start, TierKeys};
use crate::board::lists::score::Source;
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
        self.id.refinement().filter.as_ref().is_some_and(|filter| filter.program.variables().contains(&Variable::Tier))
    }

    /// Whether a scan that keeps nothing can give a rank.
    pub fn is_countable(&self) -> bool {
        !self.id.refinement().has_groups() && !self.filters_by_tier()
    }

    /// Whether it uses any of the fields for which `is_meant` holds.
    pub fn uses_fields(&self, definition: &Definition, is_meant: impl Fn(usize) -> bool) -> bool {
        let refinement = self.id.refinement();
        let is_used = |variable: &Variable| matches!(variable, Variable::Field(field) if is_meant(*field));
        let own = definition.windows[self.id.window].score.iter().map(|score| &score.program);
        let mut programs = own.chain(refinement.formulas().map(|formula| &formula.program));
        [refinement.cap, refinement.rollup]
            .iter()
            .flatten()
            .any(|it| matches!(it.by, GroupBy::Field(field) if is_meant(field)))
            || programs.any(|program| program.variables().iter().any(is_used))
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
            let tier_keys = match self.for_tiers {
                Some(own) => lists.percentile_keys(self.id.window, own, tiers, &mut slice.budget),
                None => Some(TierKeys::by_score(tiers)),
            };
            self.id = self.id.refined(Refinement { tier_keys, ..self.id.refinement().clone() });
        }
        if is_refined && self.has_items {
            self.try_walk(need, parts, lists, items, slice)?;
        }
        if self.has_items && self.walked.is_none() {
            self.ranking = Some(lists.prepare(&self.id, need, parts, items, slice)?);
        }
        Some(())
    }

    /// `None` if the slice was too short.
    fn try_walk(
        &mut self,
        need: Need<'_>,
        parts: &Parts<'_>,
        lists: &mut Lists,
        items: &mut Items,
        slice: &mut Slice,
    ) -> Option<()> {
        let is_trail = self.id.refinement().trail.is_some();
        let Some(depth) = need.depth().filter(|_| is_trail || !lists.has_cached(&self.id)) else { return Some(()) };
        let source = Source::new(*parts, &self.id);
        if is_trail {
            self.walked = walk::sort_trail(&source, depth, items, &mut slice.budget).map(Box::new);
            return Some(());
        }
        let Some(reach) = walk::reach(&source, need) else { return Some(()) };
        let top = Need::Page { start: Start::Offset(0), count: reach };
        let ready = lists.prepare(&self.id.unfiltered(), top, parts, items, slice)?;
        let (unfiltered, _) = lists.ranking(self.id.window, ready)?;
        match walk::walk(&source, unfiltered, need, reach, items, &mut slice.budget) {
            Walked::Page(entries) => (self.ranking, self.walked) = (Some(ready), Some(Box::new(entries))),
            Walked::OutOfReach => {}
            Walked::Paused => {
                // It will start again, so it counts as a setback.
                slice.scans += 1;
                lists.mark_as_awaited(ready, slice.clock_ms);
                return None;
            }
        }
        Some(())
    }

    /// Keeps what is ready from being evicted while the rest is not.
    pub fn mark_as_awaited(&self, lists: &mut Lists, clock_ms: i64) {
        [self.ranking, self.for_tiers].into_iter().flatten().for_each(|ready| lists.mark_as_awaited(ready, clock_ms));
    }
}
