//! A `Query` is what a reader asks for. This file finds the list that the query means.

use std::ops::Range;
use std::sync::Arc;

use crate::board::Board;
use crate::board::definition::{MINUTE_MS, Purpose, Setting, SignalKind, WindowKind};
use crate::board::lists::{EVERY_SEGMENT, Formula, GroupBy, Grouping, ListId, Need, PreparedList, Refinement, TrailId};
use crate::board::periods::PeriodChoice;
use crate::board::signals::ActorKey;
use crate::board::windows::Window;
use crate::expression::{Params, Syntax};
use crate::refusal::{Refusable, invalid};

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub window: usize,
    pub period: Option<PeriodChoice>,
    pub tags: &'a [&'a [u8]],
    /// The segment is a name and a value. An empty value stands for the whole board.
    pub segment: Option<[&'a [u8]; 2]>,
    pub extras: Option<&'a Extras<'a>>,
    pub viewer: Option<&'a [u8]>,
    pub need: Need<'a>,
    pub params: &'a Params,
    pub with_details: bool,
    /// If false, details have no histogram while a new one is still being filled.
    pub needs_histograms: bool,
}

/// A plain read has none of these options.
#[derive(Default)]
pub struct Extras<'a> {
    /// The viewer's items of this signal are listed, newest first.
    pub trail: Option<&'a [u8]>,
    pub with_invisible: bool,
    pub span: Option<i64>,
    pub by: Option<Syntax<'a>>,
    pub all: bool,
    pub filter: Option<Syntax<'a>>,
    /// The cap is a field's name, and the most items to list for each value of that field.
    pub cap: Option<(&'a [u8], usize)>,
    pub rollup: Option<(&'a [u8], usize)>,
    pub groups_shown: Range<usize>,
    pub moves: bool,
    /// These windows continue the list, in turn.
    pub fills: Vec<&'a [u8]>,
    /// With fills, a page that starts after an item does so on the list of this number.
    pub start_fill: u8,
    /// This is set if the list will be merged with other shards' lists.
    /// Decay scores are taken at this instant, or at the board's time if it is 0.
    pub mergeable_at: Option<i64>,
    /// Each row is to include its value of this field, or its tags if the name is `tags`.
    pub group_by: Option<&'a [u8]>,
}

impl Board {
    #[inline(always)]
    pub(super) fn choose_list(&self, query: &Query<'_>) -> Refusable<PreparedList> {
        let kept = self.parts().periods(query.window);
        let period = self.choose_period(query.window, query.period, &kept)?;
        let tags = self.catalog.tags.find(query.tags);
        let has_items = tags.is_some();
        let now = self.parts().now_in(query.window);
        let mut list = ListId::new(query.window, period, period == *kept.end(), now, tags.unwrap_or_default());
        list.segment = self.choose_segment(query.window, query.segment)?;
        let Some(extras) = query.extras else { return Ok(PreparedList::new(list, has_items)) };
        if query.need.is_totals() && matches!(self.windows[query.window], Window::Decay(_) | Window::Rising(_)) {
            return Err(self.wrong_window(query.window, "HOT.TOTALS needs a calendar, sliding or total window"));
        }
        self.check_window(query.window, extras, period - kept.start() + 1)?;
        let mut list = list.refined(self.refinement(query, extras)?);
        if let Some(name) = list.grouped_segment_name() {
            self.check_groups_by_segment(&list)?;
            list.segment = Some(self.in_segment(query.window, name, EVERY_SEGMENT));
        }
        // Percentile tiers reach a filter through the log of the list that they come from, so both must read one log.
        let needs_all_events = list.filters_by_tier() && list.needs_all_events();
        list.segment.iter_mut().for_each(|segment| segment.needs_all_events |= needs_all_events);
        self.with_instant(PreparedList::new(list, has_items), query, extras)
    }

    /// Chooses the list that a `FILL` of the window continues with.
    pub(super) fn choose_fill(&self, window: &[u8], query: &Query<'_>, extras: &Extras<'_>) -> Refusable<PreparedList> {
        let query = &Query { window: self.definition.find_window(Some(window))?, ..*query };
        let (mut list, tags) = (ListId::own(query.window, self.parts()), self.catalog.tags.find(query.tags));
        let has_items = tags.is_some();
        list.tags = tags.unwrap_or_default();
        let filter = self.formula(&extras.filter, Purpose::Filter, query)?;
        let (cap, with_invisible) = (self.cap(extras)?, extras.with_invisible);
        let list = list.refined(Refinement { filter, cap, with_invisible, ..Refinement::default() });
        self.with_instant(PreparedList::new(list, has_items), query, extras)
    }

    /// Fixes the instant of a list that will be merged with other shards' lists.
    fn with_instant(&self, mut list: PreparedList, query: &Query<'_>, extras: &Extras<'_>) -> Refusable<PreparedList> {
        let Some(time) = extras.mergeable_at else { return Ok(list) };
        if self.definition.windows[query.window].has_percentiles() && (query.with_details || list.id.filters_by_tier())
        {
            return Err(invalid!(
                "a split board can't give percentile tiers, since each shard knows only its own items"
            ));
        }
        list.instant = Some(self.instant_near(time));
        Ok(list)
    }

    /// Returns the instant at which a shard takes decay scores when a client asks for `time`. 0 asks for the shard's
    /// time.
    pub fn instant_near(&self, time: i64) -> i64 {
        let now = self.clock.read_time();
        if time == 0 { now } else { time.clamp((now - MINUTE_MS).max(0), now + MINUTE_MS) }
    }

    /// `name` is the name of a field or of a segment, or `tags`.
    pub fn find_grouping(&self, name: &[u8]) -> Refusable<GroupBy> {
        match self.definition.segment_named(name) {
            Some(name) => Ok(GroupBy::Segment(name)),
            None if name == b"tags" => Ok(GroupBy::Tag),
            None if self.definition.segments.is_empty() => self.find_field(name),
            None => self.definition.find_field(name).map(GroupBy::Field).map_err(|problem| {
                invalid!("{problem}, and its \"segments\" has {}", self.definition.segments.join(", "))
            }),
        }
    }

    fn find_field(&self, name: &[u8]) -> Refusable<GroupBy> {
        self.definition.find_field(name).map(GroupBy::Field).map_err(|problem| invalid!("{problem}"))
    }

    /// `held` is the number of periods that the window keeps, up to and including the chosen one.
    fn check_window(&self, window: usize, extras: &Extras<'_>, held: i64) -> Refusable<()> {
        let rules = &self.definition.windows[window];
        let needed = extras.span.unwrap_or(1) * if extras.moves { 2 } else { 1 };
        let rule = match rules.kind {
            WindowKind::Calendar { period, keep } if needed > held => {
                let (name, option) = (&rules.name, if extras.moves { "MOVES" } else { "SPAN" });
                let least = i64::from(keep) + needed - held;
                return Err(invalid!(
                    "{option} reaches a period that is not held: '{name}' keeps the current {} and {keep} before it, and this needs a keep of {least}",
                    period.name()
                ));
            }
            WindowKind::Calendar { .. } => return Ok(()),
            _ if extras.span.is_some() || extras.moves => "SPAN and MOVES need a calendar window",
            WindowKind::Decay { .. } | WindowKind::Rising { .. } if extras.by.is_some() => {
                "BY needs a calendar, sliding or total window"
            }
            WindowKind::Decay { .. } if extras.all => "ALL needs scores that stand still",
            _ => return Ok(()),
        };
        Err(self.wrong_window(window, rule))
    }

    fn formula(
        &self,
        syntax: &Option<Syntax<'_>>,
        purpose: Purpose,
        query: &Query<'_>,
    ) -> Refusable<Option<Arc<Formula>>> {
        let setting = Setting { definition: &self.definition, window: query.window, purpose, viewer: query.viewer };
        syntax
            .as_ref()
            .map(|syntax| Formula::new(syntax, query.params, setting, self.parts()).map(Arc::new))
            .transpose()
    }

    fn cap(&self, extras: &Extras<'_>) -> Refusable<Option<Grouping>> {
        extras.cap.map(|(name, first)| self.find_field(name).map(|by| Grouping { by, first })).transpose()
    }

    fn refinement(&self, query: &Query<'_>, extras: &Extras<'_>) -> Refusable<Refinement> {
        let grouping = |(name, first)| self.find_grouping(name).map(|by| Grouping { by, first });
        let trail = |(name, actor)| {
            let signal = self.definition.find_signal(name)?;
            if let SignalKind::Count(_) = self.signals[signal].kind {
                self.check_journal("HOT.ITEMS of a count")?;
            }
            Ok(TrailId { signal, actor: ActorKey::new(actor) })
        };
        Ok(Refinement {
            trail: extras.trail.zip(query.viewer).map(trail).transpose()?,
            earlier_periods: extras.span.map_or(0, |span| span - 1),
            by: self.formula(&extras.by, Purpose::Score, query)?,
            all: extras.all && !self.definition.windows[query.window].all,
            with_invisible: extras.with_invisible,
            filter: self.formula(
                &extras.filter,
                if query.need.is_totals() { Purpose::Totals } else { Purpose::Filter },
                query,
            )?,
            tier_keys: None,
            cap: self.cap(extras)?,
            rollup: extras.rollup.map(grouping).transpose()?,
            groups_shown: extras.groups_shown.clone(),
        })
    }
}
