//! This file carries out the plans for the lists of one read.

use super::walk;
use crate::board::definition::WindowKind;
use crate::board::lists::cache::{Extent, Handle, Lists, Ready, Work};
use crate::board::lists::plan::{Base, Goal, Plan, plan};
use crate::board::lists::rank::Ranking;
use crate::board::lists::request::{Entry, ListId, Need, Parts, Refinement, Sliced, TierKeys, finished};
use crate::board::lists::score::{Source, scan};
use crate::collections::{Budget, GROUP, Id, RankTree};

/// A count that takes at most this many units is answered at once.
const SHORT_COUNT: usize = 64;
/// Details that take more units than this are worked out in slices.
const COSTLY_DETAILS: usize = 1_024;

/// An `Ordered` says where a list's order comes from, once the list's plan has been carried out.
pub(super) struct Ordered {
    pub plan: Plan,
    /// With no ranking and no entries, ranks are counted.
    pub ranking: Option<Ready>,
    /// These are the list's entries up to the end of the page. If they are set, `ranking` is the list that was walked.
    pub entries: Option<Box<RankTree<Entry>>>,
}

/// A `PreparedList` is one list of a read, with everything that has been made ready for it.
pub struct PreparedList {
    pub id: ListId,
    /// This is false if no item has one of the requested tags.
    pub has_items: bool,
    /// A decay window's scores are taken at this instant. `None` means the board's time.
    pub instant: Option<i64>,
    pub(super) ordered: Ordered,
    pub(super) for_tiers: Option<Ready>,
    pub(super) details: Option<Handle>,
    pub(super) totals: Option<Handle>,
}

impl PreparedList {
    pub fn new(id: ListId, has_items: bool) -> Self {
        let ordered = Ordered { plan: Plan::Empty, ranking: None, entries: None };
        Self { id, has_items, instant: None, ordered, for_tiers: None, details: None, totals: None }
    }

    pub fn plan(&self) -> Plan {
        self.ordered.plan
    }

    /// Works until the slice ends. `tiers` is how much of the window's own list the details need, if any are wanted.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        need: Need<'_>,
        tiers: Option<Need<'_>>,
        parts: Parts<'_>,
        lists: &mut Lists,
        work: &mut Work<'_>,
    ) -> Sliced<()> {
        let rules = &parts.definition.windows[self.id.window];
        let filters_by_tier = self.id.filters_by_tier();
        let tiers = if filters_by_tier { Some(Need::Whole) } else { tiers };
        if let Some(need) = tiers
            && rules.has_percentiles()
        {
            self.for_tiers = order(&Goal::new(&self.id.for_tiers(), need, parts), lists, work)?.ranking;
        }
        if filters_by_tier && let Some(tiers) = &rules.tiers {
            let tier_keys = Some(match self.for_tiers {
                Some(own) => lists.percentile_keys(own, tiers, &mut work.slice.budget),
                None => TierKeys::by_score(tiers),
            });
            self.id = self.id.refined(Refinement { tier_keys, ..self.id.refinement().clone() });
        }
        let mut goal = Goal::new(&self.id, need, parts);
        (goal.has_items, goal.may_walk) = (self.has_items, true);
        self.ordered = order(&goal, lists, work)?;
        Ok(())
    }

    /// Returns true if the list's totals are those that the periods know already.
    pub fn has_ready_totals(&self, parts: Parts<'_>) -> bool {
        let id = &self.id;
        let selects_items = !id.tags.is_empty() || id.segment.is_some() || id.refinement().filter.is_some();
        !selects_items && parts.definition.windows[id.window].kind != WindowKind::Total
    }

    pub fn prepare_totals(&mut self, parts: Parts<'_>, lists: &mut Lists, work: &mut Work<'_>) -> Sliced<()> {
        if self.has_items {
            self.totals = Some(lists.add_up_totals(&Source::new(parts, &self.id), work)?);
        }
        Ok(())
    }

    /// Returns true if the details need more than the key that each item has on this list.
    fn needs_scores(&self, may_be_unlisted: bool, parts: Parts<'_>) -> bool {
        let has_tiers = parts.definition.windows[self.id.window].tiers.is_some();
        may_be_unlisted || (has_tiers && !self.id.refinement().has_own_scores())
    }

    /// Returns true if the details of `rows` items take too long to work out while the reply is written.
    pub fn has_costly_details(&self, rows: usize, may_be_unlisted: bool, parts: Parts<'_>) -> bool {
        let is_plain = !self.id.is_refined() && parts.definition.windows[self.id.window].score.is_none();
        if rows <= 1 || is_plain {
            return false;
        }
        let source = Source::new(parts, &self.id);
        let scores = (source.scoring_cost + source.own_scoring_cost()).of_item();
        let units = if self.needs_scores(may_be_unlisted, parts) { scores } else { source.scoring_cost.columns / 2 };
        rows * units > COSTLY_DETAILS
    }

    pub fn prepare_details(
        &mut self,
        ids: &[Id],
        may_be_unlisted: bool,
        parts: Parts<'_>,
        lists: &mut Lists,
        work: &mut Work<'_>,
    ) -> Sliced<()> {
        let (id, with_scores) = (self.id.for_details(), self.needs_scores(may_be_unlisted, parts));
        self.details = Some(lists.fill_details(ids, with_scores, &Source::new(parts, &id), work)?);
        Ok(())
    }
}

#[inline(always)]
fn order(goal: &Goal<'_>, lists: &mut Lists, work: &mut Work<'_>) -> Sliced<Ordered> {
    loop {
        let found = lists.find(goal.id);
        let plan = plan(goal, found, lists, work);
        if let (Plan::Ready(extent), Some(handle)) = (plan, found) {
            lists.note_use(handle, work);
            return Ok(Ordered { plan, ranking: Some(Ready { handle, extent }), entries: None });
        }
        if let Some(ordered) = carry_out(plan, goal, lists, work)? {
            return Ok(ordered);
        }
    }
}

/// Returns `None` if the plan did not meet the need.
fn carry_out(plan: Plan, goal: &Goal<'_>, lists: &mut Lists, work: &mut Work<'_>) -> Sliced<Option<Ordered>> {
    let (source, need) = (goal.source(), goal.need);
    let (ranking, entries) = match plan {
        Plan::Empty => (None, None),
        Plan::Ready(extent) | Plan::Rank(extent) => {
            let handle = lists.rank(extent, source, work)?.handle;
            let (list, log) = lists.get(handle);
            let Some(extent) = list.ready(need, log, work.items) else { return Ok(None) };
            (Some(Ready { handle, extent }), None)
        }
        Plan::Walk { base, steps } => {
            let unfiltered;
            let id = match goal.shared() {
                Some(shared) if base == Base::Shared => shared,
                _ => {
                    unfiltered = goal.id.unfiltered();
                    &unfiltered
                }
            };
            let ready = order(&Goal::new(id, Need::first(steps), source.parts), lists, work)?.ranking;
            let (ranking, _) = lists.ranking(ready.expect("a page of a base list is ranked"));
            let Some(entries) = walk::walk(source, ranking, need, steps, work.items, &mut work.slice.budget) else {
                work.reader.has_walked_unfiltered = true;
                work.reader.has_walked_shared |= base == Base::Shared;
                return Ok(None);
            };
            (ready, Some(entries))
        }
        Plan::SortActorItems => {
            let depth = need.depth().unwrap_or(usize::MAX);
            (None, Some(walk::sort_actor_items(source, depth, work.items, &mut work.slice.budget)))
        }
        Plan::Count if work.reader.is_urgent => (rank_in_passing(goal, lists, work), None),
        Plan::Count => {
            work.reader.units_of_counting += scan::units(source, work.items);
            // The scan runs while the reply is written. The server answers only a few such waiting clients in a turn.
            finished(work.reader.has_waited() || work.reader.units_of_counting <= SHORT_COUNT)?;
            (None, None)
        }
    };
    Ok(Some(Ordered { plan, ranking, entries: entries.map(Box::new) }))
}

/// Does as much work toward the whole ranking as a count takes, so that a run of such reads soon needs no count.
fn rank_in_passing(goal: &Goal<'_>, lists: &mut Lists, work: &mut Work<'_>) -> Option<Ready> {
    let is_begun = lists.find(goal.id).is_some_and(|handle| lists.get(handle).0.whole().is_some());
    if !is_begun && !work.slice.has_room_for(Ranking::most_bytes(goal.source(), work.items)) {
        return None;
    }
    let budget = std::mem::replace(&mut work.slice.budget, Budget::new(2 * work.items.count() / GROUP));
    let ready = lists.rank(Extent::Whole, goal.source(), work);
    work.slice.budget = budget;
    ready.ok()
}
