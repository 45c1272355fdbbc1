//! Choosing a list, and bringing it up to date for a reader.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::Board;
use super::definition::WindowKind;
use super::lists::{List, ListId, Need, Ranks, Scorer, Slice};
use crate::collections::{Budget, GROUP};
use crate::refusal::{Refusable, invalid};

#[derive(Clone, Copy)]
pub enum PeriodChoice {
    Ago(i64),
    Date(Date),
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub window: usize,
    pub period: Option<PeriodChoice>,
    pub tags: &'a [&'a [u8]],
    pub need: Need<'a>,
    pub with_tiers: bool,
}

impl Board {
    /// `None` if the slice was too short and the reader may wait; asking again goes on from there.
    pub fn list(
        &mut self,
        query: &Query<'_>,
        slice: &mut Slice,
        may_wait: impl FnOnce() -> bool,
    ) -> Refusable<Option<List<'_>>> {
        let periods = self.parts().periods(query.window);
        let period = self.choose_period(query.window, query.period, &periods)?;
        let tags = self.catalog.tags.find(query.tags);
        let has_items = tags.is_some();
        let list = ListId {
            window: query.window,
            period,
            is_current: period == *periods.end(),
            tags: tags.unwrap_or_default(),
        };
        let mut ranks = Ranks::default();
        if self.prepare(&list, has_items, query, slice, &mut ranks).is_none() {
            if may_wait() {
                return Ok(None);
            }
            self.catch_up(query.window, &mut Budget::unlimited());
            // One who counts instead does as much again toward the ranking, so that a run of them soon has it.
            let is_countable = query.need.is_countable();
            slice.budget = if is_countable { Budget::new(2 * self.items.count() / GROUP) } else { Budget::unlimited() };
            slice.is_urgent = true;
            self.prepare(&list, has_items, query, slice, &mut ranks);
        }
        Ok(Some(List::new(list, has_items, ranks, self.parts(), &self.lists, &self.items)))
    }

    /// Fills in as much of `ranks` as the slice allows. `None` if that is not all.
    #[inline(always)]
    fn prepare(
        &mut self,
        list: &ListId,
        has_items: bool,
        query: &Query<'_>,
        slice: &mut Slice,
        ranks: &mut Ranks,
    ) -> Option<()> {
        self.catch_up(list.window, &mut slice.budget).then_some(())?;
        let (parts, lists, items) = self.parts_and_lists();
        if query.with_tiers && parts.definition.windows[list.window].has_percentiles() {
            ranks.untagged = Some(lists.prepare(&list.untagged(), Need::Ranks(1), &parts, items, slice)?);
        }
        if has_items {
            ranks.of_list = Some(lists.prepare(list, query.need, &parts, items, slice)?);
        }
        Some(())
    }

    pub(super) fn choose_period(
        &self,
        window: usize,
        choice: Option<PeriodChoice>,
        kept: &RangeInclusive<i64>,
    ) -> Refusable<i64> {
        let Some(choice) = choice else { return Ok(*kept.end()) };
        let (name, kind) = (&self.definition.windows[window].name, self.definition.windows[window].kind);
        let WindowKind::Calendar { period, keep } = kind else {
            return Err(invalid!("AGO and DATE need a calendar window, and '{name}' is a {} window", kind.name()));
        };
        let number = match choice {
            PeriodChoice::Ago(periods) => kept.end().saturating_sub(periods),
            PeriodChoice::Date(date) => self.clock.calendar().number_on(period, date),
        };
        if !kept.contains(&number) {
            return Err(invalid!(
                "that period is not held: '{name}' keeps the current {} and {keep} before it",
                period.name()
            ));
        }
        Ok(number)
    }

    /// The start of each period or step, oldest first, and the item's score in it.
    pub fn history(&self, window: usize, item: &[u8]) -> Refusable<Vec<(i64, f64)>> {
        let scorer = Scorer::new(self.parts(), &ListId::own(window, self.parts()));
        scorer.history(self.items.find(item)).ok_or_else(|| {
            let (name, kind) = (&scorer.rules.name, scorer.rules.kind.name());
            invalid!("only calendar and sliding windows have a history, and '{name}' is a {kind} window")
        })
    }

    /// What reads have made it keep, beyond its windows' own lists.
    pub fn cached_bytes(&self) -> usize {
        self.lists.cached_bytes()
    }

    pub fn drop_lists(&mut self) {
        self.lists.start_over(self.windows.len());
    }

    /// Evicts cached lists down to `max_bytes`, and says whether it has done all it can.
    pub fn evict_lists(&mut self, max_bytes: usize, slice: &mut Slice) -> bool {
        self.lists.evict(max_bytes, &mut self.items, slice)
    }
}
