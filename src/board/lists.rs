//! Reading lists, and items' places in them.

use std::ops::{Range, RangeInclusive};

use jiff::civil::Date;
use smallvec::SmallVec;

use super::definition::{Definition, SignalKind, TierScale, WindowKind};
use super::order::{Entry, Key, Order, Place, Ranking, UNLISTED};
use super::tags::TagIds;
use super::windows::{Amount, ListNumber, Window, key_of_score};
use super::{ActorKey, Board, MILLIONTHS, Refusable, invalid};
use crate::collections::{Budget, Id};

#[derive(Clone, Copy)]
pub enum PeriodChoice {
    Ago(i64),
    Date(Date),
}

#[derive(Clone, Copy)]
pub struct ListQuery<'a> {
    pub window: usize,
    pub period: Option<PeriodChoice>,
    pub tags: &'a [&'a [u8]],
}

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Offset(usize),
    After { score: f64, item: &'a [u8] },
}

/// A list that is up to date.
pub struct List<'a> {
    board: &'a Board,
    window: usize,
    number: ListNumber,
    order: Option<&'a Order>,
    /// `None` if one of them is on no item.
    tags: Option<TagIds>,
    /// In a decay window, the ranking goes on below the last listed item.
    threshold: Option<Key>,
}

impl Board {
    /// `None` if the budget ran out before the list was up to date; asking again goes on from there.
    #[inline(always)]
    pub fn list(&mut self, query: ListQuery<'_>, budget: &mut Budget) -> Refusable<Option<List<'_>>> {
        let number = self.list_number(query.window, query.period, self.now())?;
        if !self.pass_schedule(budget) {
            return Ok(None);
        }
        let Self { facts, items, trash, .. } = self;
        let (window, tags) = (&mut self.windows[query.window], facts.tags.find(query.tags));
        let is_ready = window.catch_up(facts, items, budget)
            && window.settle(number, facts, items, budget)
            && match (&tags, window.orders.get_mut(number)) {
                (Some(tags), Some(order)) if !tags.is_empty() => order.narrow(tags, facts, items, trash, budget),
                _ => true,
            };
        let window = &self.windows[query.window];
        let (order, threshold) = (window.orders.get(number), window.counts.fading_threshold(self.now()));
        Ok(is_ready.then_some(List { board: self, window: query.window, number, order, tags, threshold }))
    }

    #[inline(always)]
    pub(super) fn list_number(&self, window: usize, choice: Option<PeriodChoice>, now: i64) -> Refusable<ListNumber> {
        let kept = self.windows[window].counts.lists_at(now, &self.facts.time);
        choice.map_or(Ok(*kept.end()), |choice| self.chosen_list(window, choice, kept))
    }

    fn chosen_list(
        &self,
        window: usize,
        choice: PeriodChoice,
        kept: RangeInclusive<ListNumber>,
    ) -> Refusable<ListNumber> {
        let (name, kind) = (&self.definition.windows[window].name, self.definition.windows[window].kind);
        let WindowKind::Calendar { period, keep } = kind else {
            return Err(invalid!("AGO and DATE need a calendar window, and '{name}' is a {} window", kind.name()));
        };
        let number = match choice {
            PeriodChoice::Ago(periods) => kept.end().saturating_sub(periods),
            PeriodChoice::Date(date) => self.facts.time.calendar.number_on(period, date),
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
        let (Window { counts, scoring, .. }, rules) = (&self.windows[window], &self.definition.windows[window]);
        counts.history(self.items.find(item), scoring, &self.facts).ok_or_else(|| {
            invalid!(
                "only calendar and sliding windows have a history, and '{}' is a {} window",
                rules.name,
                rules.kind.name()
            )
        })
    }
}

impl<'a> List<'a> {
    pub fn definition(&self) -> &'a Definition {
        &self.board.definition
    }

    /// Whether its scores change from one moment to the next.
    pub fn is_fading(&self) -> bool {
        self.threshold.is_some()
    }

    #[inline(always)]
    fn narrowed(&self) -> Option<&'a Ranking> {
        self.order?.ranking(self.tags.as_ref()?)
    }

    #[inline(always)]
    fn listed_in(&self, ranking: &Ranking) -> usize {
        self.threshold.map_or(ranking.len(), |threshold| ranking.count_while(|entry| entry.key >= threshold))
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.narrowed().map_or(0, |ranking| self.listed_in(ranking))
    }

    /// The positions, from 0, of up to `count` items.
    #[inline(always)]
    pub fn page(&self, start: Start<'_>, count: usize) -> Range<usize> {
        let first = match start {
            Start::Offset(offset) => offset,
            Start::After { score, item } => {
                let place = Place::named(item, key_of_score(score), &self.board.items);
                self.narrowed().map_or(0, |ranking| ranking.count_while(|entry| place.locate(entry).is_le()))
            }
        };
        let listed = self.count();
        first.min(listed)..first.saturating_add(count).min(listed)
    }

    #[inline(always)]
    pub fn visit<'b>(&'b self, page: Range<usize>, mut visit: impl FnMut(Details<'b>)) {
        let (Some(ranking), items) = (self.narrowed(), &self.board.items) else { return };
        // The names at the top of a whole list are in the cache, and others seldom are.
        if page.start > 0 || self.tags.as_ref().is_some_and(|tags| !tags.is_empty()) {
            ranking.runs(page.clone()).flatten().for_each(|entry| items.prefetch(entry.id));
        }
        let mut rank = page.start;
        for run in ranking.runs(page) {
            for &Entry { key, id, .. } in run {
                rank += 1;
                visit(Details { list: self, item: items.name(id), id: Some(id), key, rank: Some(rank) });
            }
        }
    }

    /// Of any item, listed or not.
    pub fn details<'b>(&'b self, item: &'b [u8]) -> Details<'b> {
        let (items, all_tags) = (&self.board.items, &self.board.facts.tags);
        let id = items.find(item);
        let key = self.order.zip(id).map(|(order, id)| order.key_of(id));
        let key = key.filter(|key| Some(*key) >= self.threshold).unwrap_or(UNLISTED);
        let on_list =
            id.filter(|id| key != UNLISTED && self.tags.as_ref().is_some_and(|tags| all_tags.has_all(*id, tags)));
        let rank = on_list.zip(self.narrowed()).map(|(id, ranking)| {
            let place = Place::of(id, key, items);
            ranking.count_while(|entry| place.locate(entry).is_le())
        });
        Details { list: self, item, id, key, rank }
    }
}

/// An item as one list sees it.
pub struct Details<'a> {
    list: &'a List<'a>,
    pub item: &'a [u8],
    pub rank: Option<usize>,
    id: Option<Id>,
    /// In the whole list, tags aside.
    key: Key,
}

impl<'a> Details<'a> {
    pub fn definition(&self) -> &'a Definition {
        self.list.definition()
    }

    #[inline]
    pub fn score(&self) -> f64 {
        let List { board, window, number, threshold, .. } = *self.list;
        if self.key != UNLISTED && threshold.is_none() {
            return f64::from_bits(self.key);
        }
        let Window { counts, scoring, .. } = &board.windows[window];
        self.id.map_or(0.0, |id| counts.score(number, id, scoring, &board.facts))
    }

    pub fn tier(&self) -> Option<usize> {
        let tiers = self.definition().windows[self.list.window].tiers.as_ref().filter(|_| self.key != UNLISTED)?;
        let failed = match tiers.by.0 {
            TierScale::Score => {
                let score = self.score();
                tiers.bounds.partition_point(|bound| bound.0 > score)
            }
            TierScale::Percentile => {
                let whole = self.list.order?.ranking(&[])?;
                let higher = whole.count_while(|entry| entry.key > self.key);
                let percentile = 100.0 * higher as f64 / self.list.listed_in(whole) as f64;
                tiers.bounds.partition_point(|bound| bound.0 <= percentile)
            }
        };
        Some(1 + failed)
    }

    pub fn value(&self, signal: usize) -> Amount {
        let List { board, window, number, .. } = *self.list;
        let amount =
            self.id.map_or(Amount::Whole(0), |id| board.windows[window].counts.value(number, signal, id, &board.facts));
        let is_real = self.list.is_fading() || matches!(board.facts.signals[signal].kind, SignalKind::Rating { .. });
        if is_real { Amount::Real(amount.as_f64()) } else { amount }
    }

    /// Of a toggle or rating signal.
    pub fn standing(&self, signal: usize) -> i64 {
        self.id.map_or(0, |id| self.list.board.facts.signals[signal].tally.get(id))
    }

    pub fn is_visible(&self) -> bool {
        self.id.is_none_or(|id| self.list.board.facts.catalog.is_visible(id, self.list.board.now()))
    }

    pub fn tags(&self) -> SmallVec<[&'a [u8]; 8]> {
        self.id.map(|id| self.list.board.facts.tags.sorted_names(id)).unwrap_or_default()
    }

    pub fn data(&self) -> Option<&'a [u8]> {
        self.list.board.settings_of(self.id).data.as_deref()
    }

    /// `None` for a rating that the actor has not given.
    pub fn mine(&self, signal: usize, actor: &ActorKey) -> Option<Amount> {
        let (signal, time) = (&self.list.board.facts.signals[signal], &self.list.board.facts.time);
        let state = || self.id.and_then(|id| signal.state(actor, id).value);
        let is_set = match signal.kind {
            SignalKind::Count(_) => self.id.is_some_and(|id| signal.is_duplicate(actor, id, time.seen, time)),
            SignalKind::Toggle(_) => state().is_some(),
            SignalKind::Rating { .. } => return state().map(|rating| Amount::Real(rating as f64 / MILLIONTHS)),
        };
        Some(Amount::Whole(is_set.into()))
    }
}
