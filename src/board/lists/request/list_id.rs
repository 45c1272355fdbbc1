//! This file has all that decides which items are on a list, and in what order.

use std::hash::{Hash, Hasher};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use smallvec::SmallVec;

use super::formula::Formula;
use super::parts::Parts;
use super::tier_keys::TierKeys;
use crate::board::catalog::TagIds;
use crate::board::definition::{Definition, Variable};
use crate::board::signals::ActorKey;
use crate::collections::Id;
use crate::expression::Program;

#[derive(Clone)]
pub struct ListId {
    pub window: usize,
    /// If the list spans several periods, this is the last one.
    pub period: i64,
    pub is_current: bool,
    /// This is the value of `now` in the window's `score`.
    pub now: i64,
    pub tags: TagIds,
    /// With no segment, the values are the whole board's.
    pub segment: Option<InSegment>,
    /// The refinement is boxed, so that a plain read has little to move and drop.
    refinement: Option<Box<Refinement>>,
}

/// This says whose values a list has, if they are not the whole board's.
#[derive(Clone, Copy)]
pub struct InSegment {
    /// The id is `NO_SEGMENT` for a value that the board does not know, and `EVERY_SEGMENT` for groups by segment.
    pub id: Id,
    /// A rising window has seen at most this much of its baseline since the segment's name was added.
    pub most_seen_ms: i64,
    /// This is set if the list needs all events for some reason other than its own `BY` and `FILTER`.
    pub needs_all_events: bool,
}

pub const NO_SEGMENT: Id = Id::MAX;
pub const EVERY_SEGMENT: Id = Id::MAX - 1;

/// Returns true if an event in any segment can change the program's results.
pub fn needs_all_events(program: &Program<Variable>) -> bool {
    let is_of_board = |variable| {
        matches!(variable, Variable::Overall(_) | Variable::Standing(_) | Variable::Mine(_) | Variable::People(_))
    };
    program.variables().iter().copied().any(is_of_board)
}

/// The fields are in the order in which they apply.
#[derive(Clone, Default)]
pub struct Refinement {
    /// A trail lists one actor's items by time, instead of all items by score.
    pub trail: Option<TrailId>,
    /// The list spans this many periods before its last one.
    pub earlier_periods: i64,
    pub by: Option<Arc<Formula>>,
    pub all: bool,
    /// If true, items are listed whether or not they are visible.
    pub with_invisible: bool,
    pub filter: Option<Arc<Formula>>,
    /// The keys are set if the filter uses `tier` and the window has tiers.
    pub tier_keys: Option<TierKeys>,
    pub cap: Option<Grouping>,
    pub rollup: Option<Grouping>,
    /// The groups at these positions need their first items. This range is not part of the list's identity.
    pub groups_shown: Range<usize>,
}

#[derive(Clone)]
pub struct TrailId {
    pub signal: usize,
    pub actor: ActorKey,
}

#[derive(Clone, Copy, Hash)]
pub struct Grouping {
    pub by: GroupBy,
    /// Only this many of each group's first items matter.
    pub first: usize,
}

#[derive(Clone, Copy, Hash)]
pub enum GroupBy {
    Field(usize),
    Tag,
    /// Each group is the list of one segment of this name.
    Segment(usize),
}

type ListName = SmallVec<[u8; 256]>;

/// Appends to a name all that `Hash` writes, without mixing it.
struct NameWriter<'a>(&'a mut ListName);

impl Hasher for NameWriter<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// This is how `Hash` writes which variant an enum is, and one byte is enough for that.
    fn write_isize(&mut self, variant: isize) {
        self.0.push(variant as u8);
    }

    fn finish(&self) -> u64 {
        unreachable!("a name is used as it is")
    }
}

static PLAIN: Refinement = Refinement {
    trail: None,
    earlier_periods: 0,
    by: None,
    all: false,
    with_invisible: false,
    filter: None,
    tier_keys: None,
    cap: None,
    rollup: None,
    groups_shown: 0..0,
};

impl Refinement {
    /// Returns true if the list uses the window's own scores, and the window's rule for which scores are listed.
    pub fn has_own_scores(&self) -> bool {
        self.by.is_none() && !self.all && !self.with_invisible && self.trail.is_none()
    }

    /// With groups, an item's place depends on the other items in its group.
    pub fn has_groups(&self) -> bool {
        self.cap.is_some() || self.rollup.is_some()
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        [&self.by, &self.filter].into_iter().flatten().map(Arc::as_ref)
    }

    fn is_plain(&self) -> bool {
        self.earlier_periods == 0 && self.has_own_scores() && self.filter.is_none() && !self.has_groups()
    }
}

impl ListId {
    pub fn new(window: usize, period: i64, is_current: bool, now: i64, tags: TagIds) -> Self {
        Self { window, period, is_current, now, tags, segment: None, refinement: None }
    }

    pub fn own(window: usize, parts: Parts<'_>) -> Self {
        Self::new(window, *parts.periods(window).end(), true, parts.now_in(window), TagIds::new())
    }

    /// The edition distinguishes a window's own list from the window's earlier own lists.
    pub fn edition(&self) -> (i64, i64) {
        (self.period, self.now)
    }

    pub fn refined(&self, refinement: Refinement) -> Self {
        Self { tags: self.tags.clone(), refinement: (!refinement.is_plain()).then(|| refinement.into()), ..*self }
    }

    pub fn is_refined(&self) -> bool {
        self.refinement.is_some()
    }

    pub fn refinement(&self) -> &Refinement {
        self.refinement.as_deref().unwrap_or(&PLAIN)
    }

    pub fn periods(&self) -> RangeInclusive<i64> {
        self.period - self.refinement().earlier_periods..=self.period
    }

    /// Returns true for a window's own list, which is kept outside the table of cached lists.
    pub fn is_own(&self) -> bool {
        self.is_current && self.tags.is_empty() && self.segment.is_none() && !self.is_refined()
    }

    /// Returns the segment's name, if the list's groups are segments. Such a list ranks segment items, not items.
    pub fn grouped_segment_name(&self) -> Option<usize> {
        if let GroupBy::Segment(name) = self.refinement().rollup?.by { Some(name) } else { None }
    }

    /// Returns true if events outside the list's segment can change the list.
    pub fn needs_all_events(&self) -> bool {
        self.segment.is_some_and(|segment| segment.needs_all_events)
            || self.refinement().formulas().any(|formula| needs_all_events(&formula.program))
    }

    /// Returns the window's own list for the same periods and segment, from which tiers are worked out.
    pub fn for_tiers(&self) -> Self {
        let refinement = Refinement { earlier_periods: self.refinement().earlier_periods, ..Refinement::default() };
        Self { tags: TagIds::new(), ..self.refined(refinement) }
    }

    /// Returns the same list without its filter and its cap.
    pub fn unfiltered(&self) -> Self {
        self.refined(self.scoring())
    }

    /// Returns the same list without its cap, and with only the part of its filter that viewers share.
    /// Returns `None` if the result would be this list or the unfiltered list.
    pub fn shared(&self, parts: Parts<'_>) -> Option<Self> {
        let Refinement { filter, tier_keys, cap, .. } = self.refinement();
        let shared = filter.as_ref()?.shared_part(parts)?;
        if cap.is_none() && Arc::ptr_eq(&shared, filter.as_ref()?) {
            return None;
        }
        let tier_keys = if shared.program.variables().contains(&Variable::Tier) { tier_keys.clone() } else { None };
        Some(self.refined(Refinement { filter: Some(shared), tier_keys, ..self.scoring() }))
    }

    /// Returns the list of all items that has the same values and scores as this one.
    pub fn for_details(&self) -> Self {
        Self { tags: TagIds::new(), ..self.unfiltered() }
    }

    fn scoring(&self) -> Refinement {
        let &Refinement { earlier_periods, ref by, all, with_invisible, .. } = self.refinement();
        Refinement { earlier_periods, by: by.clone(), all, with_invisible, ..Refinement::default() }
    }

    pub fn filters_by_tier(&self) -> bool {
        self.refinement().filter.as_ref().is_some_and(|filter| filter.program.variables().contains(&Variable::Tier))
    }

    /// Returns true if a scan that keeps nothing can find the list's length or a rank.
    pub fn is_countable(&self) -> bool {
        !self.refinement().has_groups() && !self.filters_by_tier()
    }

    /// Returns true if the list uses any field that `is_meant` accepts.
    pub fn uses_fields(&self, definition: &Definition, is_meant: impl Fn(usize) -> bool) -> bool {
        let refinement = self.refinement();
        let is_used = |variable: &Variable| matches!(variable, Variable::Field(field) if is_meant(*field));
        let own = definition.windows[self.window].score.iter().map(|score| &score.program);
        let mut programs = own.chain(refinement.formulas().map(|formula| &formula.program));
        let mut groupings = [refinement.cap, refinement.rollup].into_iter().flatten();
        groupings.any(|grouping| matches!(grouping.by, GroupBy::Field(field) if is_meant(field)))
            || programs.any(|program| program.variables().iter().any(is_used))
    }

    /// Returns the same list for the same number of periods just before this list's periods.
    pub fn previous(&self) -> Self {
        Self { period: self.periods().start() - 1, is_current: false, ..self.clone() }
    }

    /// Under one definition, two names are equal only if they name the same list.
    pub fn name(&self) -> ListName {
        // A tag's list is found sooner if its name is short enough to be stored inline.
        let head = self.period << 18
            | i64::from(self.segment.is_some()) << 17
            | i64::from(self.now != 0) << 16
            | (self.tags.len() << 8 | self.window) as i64;
        let mut name = SmallVec::from_slice(&head.to_le_bytes());
        if self.now != 0 {
            name.extend_from_slice(&self.now.to_le_bytes());
        }
        self.tags.iter().for_each(|tag| name.extend_from_slice(&tag.to_le_bytes()));
        if let Some(InSegment { id, most_seen_ms, needs_all_events }) = self.segment {
            let is_limited = most_seen_ms < i64::MAX;
            (id, needs_all_events, is_limited.then_some(most_seen_ms)).hash(&mut NameWriter(&mut name));
        }
        let Some(Refinement {
            trail, earlier_periods, by, all, with_invisible, filter, tier_keys, cap, rollup, ..
        }) = self.refinement.as_deref()
        else {
            return name;
        };
        let trail = trail.as_ref().map(|trail| (trail.signal, &*trail.actor));
        let era = tier_keys.as_ref().map(|keys| keys.era);
        (trail, earlier_periods, by, all, with_invisible, filter, era, cap, rollup).hash(&mut NameWriter(&mut name));
        name
    }

    /// Returns an upper bound on the bytes that the id points to.
    pub fn bytes(&self) -> usize {
        let refined = |refinement: &Refinement| {
            let formulas = refinement.formulas().map(Formula::bytes);
            let actor = refinement.trail.as_ref().map_or(0, |trail| 3 * trail.actor.len());
            size_of::<Refinement>()
                + size_of::<ListName>()
                + actor
                + refinement.tier_keys.as_ref().map_or(0, TierKeys::bytes)
                + formulas.sum::<usize>()
        };
        self.refinement.as_deref().map_or(0, refined)
    }
}
