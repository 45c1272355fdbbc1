//! A `Query` is what a reader asks for. This file finds the list that the query means.

use std::ops::Range;
use std::sync::Arc;

use crate::board::Board;
use crate::board::definition::{MINUTE_MS, Purpose, Setting, SignalKind, WindowKind};
use crate::board::lists::{Formula, GroupBy, Grouping, ListId, Need, PreparedList, Refinement, TrailId};
use crate::board::periods::PeriodChoice;
use crate::board::signals::ActorKey;
use crate::expression::{Params, Syntax};
use crate::refusal::{Refusable, invalid};

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub window: usize,
    pub period: Option<PeriodChoice>,
    pub tags: &'a [&'a [u8]],
    pub extras: Option<&'a Extras<'a>>,
    pub viewer: Option<&'a [u8]>,
    pub need: Need<'a>,
    pub params: &'a Params,
    pub with_details: bool,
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
        let list = ListId::new(query.window, period, period == *kept.end(), now, tags.unwrap_or_default());
        let Some(extras) = query.extras else { return Ok(PreparedList::new(list, has_items)) };
        self.check_window(query.window, extras, period - kept.start() + 1)?;
        let mut list = PreparedList::new(list.refined(self.refinement(query, extras)?), has_items);
        if let Some(time) = extras.mergeable_at {
            let has_percentiles = self.definition.windows[query.window].has_percentiles();
            if has_percentiles && (query.with_details || list.id.filters_by_tier()) {
                return Err(invalid!(
                    "a split board can't give percentile tiers, since each shard knows only its own items"
                ));
            }
            list.instant = Some(self.instant_near(time));
        }
        Ok(list)
    }

    /// Returns the instant at which a shard takes decay scores when a client asks for `time`. 0 asks for the shard's
    /// time.
    pub fn instant_near(&self, time: i64) -> i64 {
        let now = self.clock.read_time();
        if time == 0 { now } else { time.clamp((now - MINUTE_MS).max(0), now + MINUTE_MS) }
    }

    /// `name` is a field's name, or `tags`.
    pub fn find_grouping(&self, name: &[u8]) -> Refusable<GroupBy> {
        if name == b"tags" { Ok(GroupBy::Tag) } else { self.find_field(name) }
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

    fn refinement(&self, query: &Query<'_>, extras: &Extras<'_>) -> Refusable<Refinement> {
        let formula = |syntax: &Option<Syntax<'_>>, purpose| {
            let setting = Setting { definition: &self.definition, window: query.window, purpose, viewer: query.viewer };
            syntax
                .as_ref()
                .map(|syntax| Formula::new(syntax, query.params, setting, self.parts()).map(Arc::new))
                .transpose()
        };
        let by_field = |(name, first)| self.find_field(name).map(|by| Grouping { by, first });
        let by_field_or_tag = |(name, first)| self.find_grouping(name).map(|by| Grouping { by, first });
        let trail = |(name, actor)| {
            let signal = self.definition.find_signal(name)?;
            if let SignalKind::Count(_) = self.signals[signal].kind {
                self.check_journal("HOT.ITEMS of a count")?;
            }
            Ok(TrailId { signal, actor: ActorKey::new(actor), with_invisible: extras.with_invisible })
        };
        Ok(Refinement {
            trail: extras.trail.zip(query.viewer).map(trail).transpose()?,
            earlier_periods: extras.span.map_or(0, |span| span - 1),
            by: formula(&extras.by, Purpose::Score)?,
            all: extras.all && !self.definition.windows[query.window].all,
            filter: formula(&extras.filter, Purpose::Filter)?,
            tier_keys: None,
            cap: extras.cap.map(by_field).transpose()?,
            rollup: extras.rollup.map(by_field_or_tag).transpose()?,
            groups_shown: extras.groups_shown.clone(),
        })
    }
}
