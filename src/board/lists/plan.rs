//! This file is the one place that decides how a read gets its list, and so what the read costs.

use std::cell::OnceCell;

use super::cache::{CachedList, Extent, Handle, Lists, Reader, Work};
use super::rank::{ChangeLog, Ranking};
use super::request::{ListId, Need, Parts, Start};
use super::score::{Source, scan};

const MIN_DEPTH: usize = 24;
const MAX_DEPTH: usize = 4_096;
/// A head that proves too short is replaced by one this many times as deep.
const DEEPENING: usize = 8;
/// A whole list catches up on one change in the time that a scan takes for this many items.
const SCANNED_PER_CHANGE: usize = 32;
/// A walk takes this many steps for each item that is wanted. Where fewer items pass, a cached list is quicker.
const STEPS_PER_ITEM: usize = 8;
/// A viewer's own list is seldom read again, so a walk goes further to avoid its scan.
const STEPS_PER_PERSONAL_ITEM: usize = 64;
const MAX_STEPS: usize = 1_024;
/// An actor with more items gets a cached list.
const MAX_SORTED: usize = 4_096;
/// A counting scan can't stop midway, so it blocks the server. This many units take about three milliseconds.
const LONGEST_COUNT: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// The read asks for a tag that no item has.
    Empty,
    /// A ranking is up to date, and has all that the read needs.
    Ready(Extent),
    /// Build a ranking by a scan, or catch up on the change log. The ranking is kept for later reads.
    Rank(Extent),
    /// Go down another list, and test its items one by one. Nothing is kept, so each viewer can have their own page.
    Walk { base: Base, steps: usize },
    /// Sort the few items of one actor.
    SortActorItems,
    /// Count in one scan that keeps nothing.
    Count,
}

/// A walk goes down one of these lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The base is the same list with no filter and no cap.
    Unfiltered,
    /// The base is the same list with no cap, and with only the part of the filter that viewers share.
    Shared,
}

/// A goal names one list, and how much of that list a read needs.
pub struct Goal<'a> {
    pub id: &'a ListId,
    pub need: Need<'a>,
    /// This is false if no item has one of the requested tags.
    pub has_items: bool,
    /// This is false for a list that is itself the base of a walk.
    pub may_walk: bool,
    parts: Parts<'a>,
    /// `source` and `shared` are worked out only if the list is not ready.
    source: OnceCell<Source<'a>>,
    shared: OnceCell<Option<ListId>>,
}

impl<'a> Goal<'a> {
    #[inline(always)]
    pub fn new(id: &'a ListId, need: Need<'a>, parts: Parts<'a>) -> Self {
        Self { id, need, has_items: true, may_walk: false, parts, source: OnceCell::new(), shared: OnceCell::new() }
    }

    pub fn source(&self) -> &Source<'a> {
        self.source.get_or_init(|| Source::new(self.parts, self.id))
    }

    pub fn shared(&self) -> Option<&ListId> {
        self.shared.get_or_init(|| self.id.shared(self.parts)).as_ref()
    }
}

/// `found` is where the board keeps the list, if it does. A plan can fall short, and the next one then goes further.
#[inline(always)]
pub fn plan(goal: &Goal<'_>, found: Option<Handle>, lists: &Lists, work: &Work<'_>) -> Plan {
    let Goal { id, need, .. } = *goal;
    if !goal.has_items {
        return Plan::Empty;
    }
    let cached = found.map(|handle| lists.get(handle));
    // A roll-up can have work left that the log doesn't show.
    if id.refinement().rollup.is_none()
        && let Some(extent) = cached.and_then(|(list, log)| list.ready(need, log, work.items))
    {
        return Plan::Ready(extent);
    }
    if has_few_actor_items(goal.source()) {
        return Plan::SortActorItems;
    }
    if cached.is_none()
        && let Some(walk) = walk(goal, lists, work)
    {
        return walk;
    }
    let (head, whole) = cached.map_or((None, None), usable_rankings);
    let backlog = whole.filter(|(whole, _)| whole.is_built()).map(|(_, backlog)| backlog);
    let whole_is_near =
        backlog.is_some_and(|backlog| backlog <= MIN_DEPTH + goal.source().candidates(work.items) / SCANNED_PER_CHANGE);
    match need.depth() {
        Some(depth) if depth <= MAX_DEPTH / 2 && !whole_is_near && !id.refinement().has_groups() => {
            Plan::Rank(extent_for_page(need, depth, head))
        }
        _ if need.is_countable()
            && id.is_countable()
            && (work.reader.is_urgent || !whole_is_near)
            && must_count(goal.source(), whole.is_some(), work) =>
        {
            Plan::Count
        }
        _ => Plan::Rank(Extent::Whole),
    }
}

/// A usable ranking comes with the number of changes that it has yet to apply.
type Usable<'a> = Option<(&'a Ranking, usize)>;

fn usable_rankings<'a>((list, log): (&'a CachedList, &ChangeLog)) -> (Usable<'a>, Usable<'a>) {
    let usable = |ranking: &'a Ranking| Some((ranking, ranking.backlog(log)?));
    (list.head().and_then(usable), list.whole().and_then(usable))
}

fn has_few_actor_items(source: &Source<'_>) -> bool {
    let units_per_item = if source.refinement.filter.is_some() { source.units_per_item() } else { 0 };
    source.trail.as_ref().is_some_and(|trail| trail.max_len() * (1 + units_per_item) <= MAX_SORTED)
}

fn walk(goal: &Goal<'_>, lists: &Lists, work: &Work<'_>) -> Option<Plan> {
    let refinement = goal.id.refinement();
    if !goal.may_walk || refinement.trail.is_some() || (refinement.filter.is_none() && refinement.cap.is_none()) {
        return None;
    }
    let is_personal = refinement.filter.as_ref().is_some_and(|filter| filter.viewer.is_some());
    let (wanted, per_item) = (goal.need.depth()?, if is_personal { STEPS_PER_PERSONAL_ITEM } else { STEPS_PER_ITEM });
    let affordable = MAX_STEPS / (1 + goal.source().filter_cost.of_item());
    let steps = wanted.saturating_add(STEPS_PER_ITEM).saturating_mul(per_item).min(affordable);
    let Reader { has_walked_unfiltered, has_walked_shared, .. } = *work.reader;
    if steps < wanted || has_walked_shared {
        return None;
    }
    let base = match goal.shared() {
        // The shared list exists only if an earlier viewer's walk down the unfiltered list fell short.
        Some(shared) if has_walked_unfiltered || lists.find(shared).is_some() => Base::Shared,
        None if has_walked_unfiltered => return None,
        _ => Base::Unfiltered,
    };
    Some(Plan::Walk { base, steps })
}

/// A head is twice as deep as the page, so that it can lose items for a while before it runs short.
fn extent_for_page(need: Need<'_>, depth: usize, head: Usable<'_>) -> Extent {
    match head {
        Some((head, backlog)) if head.depth() >= depth && (backlog > 0 || !head.is_built()) => {
            Extent::Head(head.depth())
        }
        // Only a page that starts after an item can lie below the deepest head.
        Some((head, _))
            if head.depth() == MAX_DEPTH && matches!(need, Need::Page { start: Start::After { .. }, .. }) =>
        {
            Extent::Whole
        }
        Some((head, _)) if head.depth() >= depth => Extent::Head((head.depth() * DEEPENING).min(MAX_DEPTH)),
        _ => Extent::Head((2 * depth).max(MIN_DEPTH)),
    }
}

/// A read counts instead of ranking if it cannot wait for a ranking, or if there is no memory for one.
fn must_count(source: &Source<'_>, has_whole: bool, work: &Work<'_>) -> bool {
    let lacks_room = if has_whole {
        work.slice.room == 0
    } else {
        !work.slice.has_room_for(Ranking::most_bytes(source, work.items))
    };
    work.reader.is_urgent || (lacks_room && scan::units(source, work.items) <= LONGEST_COUNT)
}
