//! This file reads the numbers that an item has on one list, as its details give them.

use std::ops::Range;

use smallvec::SmallVec;

use super::fading::Fading;
use super::weights::{Weight, to_6_decimals};
use crate::board::definition::{Decimals, SignalKind, WindowKind, WindowRules};
use crate::board::items::Items;
use crate::board::lists::request::{ListId, Parts};
use crate::board::signals::{ActorKey, MILLIONTHS, Marks};
use crate::board::windows::PeriodColumn;
use crate::collections::{Column, GROUP, Id, Ids, SparseIdMap};

/// This id stands for an item that the board doesn't know. Nothing is stored under it.
pub const UNKNOWN: Id = Id::MAX;

pub const FETCHED_TOGETHER: usize = 16;

/// An amount is an item's value for one signal.
#[derive(Clone, Copy)]
pub enum Amount {
    Whole(i64),
    Real(f64),
}

impl Amount {
    /// `units` is in the signal's smallest unit. A sum that is too large for a reply's integer becomes a double.
    pub fn of(units: i128, decimals: Decimals) -> Self {
        match i64::try_from(units) {
            Ok(units) if decimals.is_whole() => Self::Whole(units),
            Ok(units) => Self::Real(decimals.to_double(units)),
            Err(_) => Self::Real(units as f64 / decimals.one() as f64),
        }
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        match amount {
            Amount::Whole(whole) => whole as f64,
            Amount::Real(real) => real,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub parts: Parts<'a>,
    pub window: usize,
    first_period: i64,
    last_period: i64,
    /// If set, these sums replace the window's. There is one column for each signal.
    sums: Option<&'a [Option<&'a PeriodColumn>]>,
    pub rules: &'a WindowRules,
    pub fading: Option<Fading<'a>>,
    /// In a segment, this leads from each item to the segment item that has its counts and toggles.
    pub segment: Option<&'a SparseIdMap>,
    /// A rising window has seen at most this much of its baseline.
    pub most_seen_ms: i64,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn new(parts: Parts<'a>, list: &ListId) -> Self {
        let (window, rules) = (list.window, &parts.definition.windows[list.window]);
        let fading = parts.decay(window).map(|decay| Fading::new(decay, parts.clock.read_time()));
        let (first_period, last_period) = list.periods().into_inner();
        let segment = list.segment.map(|segment| parts.segments.items_of(segment.id));
        let most_seen_ms = list.segment.map_or(i64::MAX, |segment| segment.most_seen_ms);
        Self { parts, window, first_period, last_period, sums: None, rules, fading, segment, most_seen_ms }
    }

    /// Returns the whole board's values for the same periods.
    pub fn overall(self) -> Self {
        Self { segment: None, ..self }
    }

    /// Returns the id under which the window keeps the item's counts and toggles.
    #[inline(always)]
    pub fn summed_as(&self, id: Id) -> Id {
        self.segment.map_or(id, |segment| segment.get(id).unwrap_or(UNKNOWN))
    }

    /// Returns the slot of each of `ids` that has a segment item, with that segment item.
    fn segment_items(segment: &SparseIdMap, ids: Ids) -> impl Iterator<Item = (usize, Id)> {
        segment.links_of(ids).map(|link| (link.key as usize % GROUP, link.value))
    }

    /// Returns those of `ids` that the segment has, or all of them on the whole board.
    pub fn in_segment(&self, ids: Ids) -> Ids {
        self.segment.map_or(ids, |segment| ids.and(Self::segment_items(segment, ids).map(|(slot, _)| 1 << slot).sum()))
    }

    /// Writes the items' sums of one column over their span.
    pub fn gather_column(&self, column: &Column, ids: Ids, sums: &mut [i64; GROUP]) {
        let Some(segment) = self.segment else { return column.gather(ids, sums, |sum| sum) };
        sums[ids.span()].fill(0);
        Self::segment_items(segment, ids).for_each(|(slot, id)| sums[slot] = column.get(id));
    }

    /// Starts fetching the sums and names of the next few items of a segment, so that the waits for memory overlap.
    /// The whole board's lists need no such help, since they are read often enough to find changed items in the cache.
    #[inline(always)]
    pub fn prefetch(&self, ids: impl Iterator<Item = Id>, items: &Items) {
        let Some(segment) = self.segment else { return };
        let ids = SmallVec::<[Id; FETCHED_TOGETHER]>::from_iter(ids.take(FETCHED_TOGETHER));
        ids.iter().for_each(|id| {
            segment.prefetch(*id);
            items.prefetch(*id);
        });
        let summed_as = SmallVec::<[Id; FETCHED_TOGETHER]>::from_iter(ids.iter().filter_map(|id| segment.get(*id)));
        for column in self.signals().filter_map(|signal| self.parts.windows[self.window].sums(self.last_period, signal))
        {
            summed_as.iter().for_each(|id| column.cells().prefetch_group(*id));
            summed_as.iter().for_each(|id| column.cells().prefetch(*id));
        }
    }

    /// Adds up the items' sums of one column.
    pub fn sum_in(&self, column: &Column, ids: Ids) -> i64 {
        if let Some(segment) = self.segment {
            return segment.links_of(ids).map(|link| column.get(link.value)).fold(0, i64::saturating_add);
        }
        let (held, cells) = column.cells().group(ids.group);
        ids.and(held.mask).slots().map(|slot| cells[held.and((1 << slot) - 1).count()]).fold(0, i64::saturating_add)
    }

    fn sum(&self, signal: usize, summed_as: Id) -> i64 {
        self.columns(signal).map(|column| column.get(summed_as)).sum()
    }

    /// Returns the items of `ids` that have a cell in a decay window.
    pub fn with_fading_cells(&self, fading: Fading<'_>, ids: Ids) -> Ids {
        let Some(segment) = self.segment else { return fading.with_values(ids) };
        let with_cells =
            Self::segment_items(segment, ids).filter(|(_, id)| fading.with_values(Ids::one(*id)).mask != 0);
        ids.and(with_cells.map(|(slot, _)| 1 << slot).sum())
    }

    /// Returns the values of one period or step of the window's history.
    pub fn of_sums(self, sums: &'a [Option<&'a PeriodColumn>]) -> Self {
        Self { sums: Some(sums), ..self }
    }

    pub fn signals(&self) -> Range<usize> {
        0..self.parts.signals.len()
    }

    pub fn is_rating(&self, signal: usize) -> bool {
        matches!(self.parts.signals[signal].kind, SignalKind::Rating { .. })
    }

    pub fn decimals(&self, signal: usize) -> Decimals {
        self.parts.definition.signals[signal].decimals
    }

    /// Returns the columns that add up to a value, in the signal's smallest unit.
    /// A total window shows imports, toggles and ratings as they stand.
    pub fn columns(&self, signal: usize) -> impl Iterator<Item = &'a Column> {
        let window = &self.parts.windows[self.window];
        let standing = matches!(self.rules.kind, WindowKind::Total).then(|| self.parts.signals[signal].tally());
        let sums = self.sums;
        let sums_in = move |period| {
            sums.map_or_else(|| window.sums(period, signal), |sums| sums[signal].map(|column| &***column))
        };
        (self.first_period..self.last_period + 1).filter_map(sums_in).chain(standing)
    }

    pub fn value(&self, signal: usize, id: Id) -> Amount {
        if let Some(fading) = self.fading {
            Amount::Real(to_6_decimals(fading.value(signal, self.summed_as(id))))
        } else if self.is_rating(signal) {
            Amount::Real(if self.rules.kind == WindowKind::Total {
                self.parts.signals[signal].mean_rating(id)
            } else {
                0.0
            })
        } else {
            self.amount(signal, self.sum(signal, self.summed_as(id)))
        }
    }

    fn amount(&self, signal: usize, units: i64) -> Amount {
        Amount::of(units.into(), self.decimals(signal))
    }

    /// Returns `value` for each of `ids`, with only one lookup in each period's column.
    pub fn values(&self, signal: usize, ids: Ids) -> Vec<Amount> {
        if self.fading.is_some() || self.is_rating(signal) || self.segment.is_some() {
            return ids.iter().map(|id| self.value(signal, id)).collect();
        }
        let mut sums = [0; GROUP];
        for (held, cells) in self.columns(signal).map(|column| column.cells().group(ids.group)) {
            ids.and(held.mask).slots().for_each(|slot| sums[slot] += cells[held.and((1 << slot) - 1).count()]);
        }
        ids.slots().map(|slot| self.amount(signal, sums[slot])).collect()
    }

    pub fn weight(&self, signal: usize) -> Weight {
        Weight::of(signal, self.rules, self.parts.definition)
    }

    /// Writes the values of `ids` over their span.
    /// If no column has any of the items, it writes nothing and returns false. It must not be used for a decay window.
    pub fn gather(&self, signal: usize, ids: Ids, values: &mut [f64; GROUP]) -> bool {
        if let Some(segment) = self.segment
            && !self.is_rating(signal)
        {
            return self.gather_in(segment, signal, ids, values);
        }
        let mut columns = self.columns(signal).filter(|column| column.cells().mask(ids.group) & ids.mask != 0);
        let Some(first) = columns.next() else { return false };
        if self.is_rating(signal) {
            ids.span().for_each(|slot| values[slot] = self.value(signal, ids.id(slot)).into());
        } else if let Some(second) = columns.next() {
            let (mut sums, mut cells) = ([0; GROUP], [0; GROUP]);
            for column in [first, second].into_iter().chain(columns) {
                column.gather(ids, &mut cells, |cell| cell);
                sums[ids.span()].iter_mut().zip(&cells[ids.span()]).for_each(|(sum, cell)| *sum += cell);
            }
            ids.span().for_each(|slot| values[slot] = sums[slot] as f64);
        } else {
            first.gather(ids, values, |sum| sum as f64);
        }
        self.decimals(signal).scale(&mut values[ids.span()]);
        true
    }

    #[inline(never)]
    fn gather_in(&self, segment: &SparseIdMap, signal: usize, ids: Ids, values: &mut [f64; GROUP]) -> bool {
        if self.columns(signal).next().is_none() {
            return false;
        }
        values[ids.span()].fill(0.0);
        Self::segment_items(segment, ids).for_each(|(slot, id)| values[slot] = self.sum(signal, id) as f64);
        self.decimals(signal).scale(&mut values[ids.span()]);
        true
    }

    /// Returns true if an item that is not `present` could get a weighted sum above 0.
    pub fn may_score_while_absent(&self) -> bool {
        self.segment.is_some()
            && self.rules.kind == WindowKind::Total
            && self.signals().any(|signal| self.is_rating(signal))
    }

    /// Returns the items of `ids` that have tags, `DATA`, a standing toggle or rating, people or a value.
    /// In a segment, only a count or a toggle makes an item present.
    pub fn present(&self, ids: Ids) -> Ids {
        let with_states = self.parts.signals.iter().filter(|signal| !matches!(signal.kind, SignalKind::Count(_)));
        let standing = with_states.fold(0, |mask, signal| mask | signal.tally().cells().mask(ids.group));
        let described = if self.segment.is_some() {
            0
        } else {
            standing | self.parts.catalog.described_in(ids.group) | self.parts.people.counted_in(ids.group)
        };
        let (mut absent, mut values) = (ids.and(!described), [0.0; GROUP]);
        for signal in self.signals().filter(|signal| self.segment.is_none() || !self.is_rating(*signal)) {
            if self.fading.is_some() {
                absent.slots().for_each(|slot| values[slot] = self.value(signal, ids.id(slot)).into());
            } else if absent.mask == 0 || !self.gather(signal, absent, &mut values) {
                continue;
            }
            absent = absent.matching(&values, |value| value == 0.0);
        }
        ids.and(!absent.mask)
    }

    /// Returns the items of `ids` that meet the window's `require`.
    pub fn qualified(&self, mut ids: Ids) -> Ids {
        for (signal, least) in self.rules.terms.iter().enumerate().filter_map(|(at, term)| Some((at, term.require?))) {
            let mut values = [0.0; GROUP];
            if self.is_rating(signal) {
                self.parts.signals[signal].tally().gather(ids, &mut values, |ratings| ratings as f64);
            } else {
                self.gather(signal, ids, &mut values);
            }
            ids = ids.matching(&values, |value| value >= least.0);
        }
        ids
    }

    /// `signal` must be a rating.
    pub fn mean(&self, signal: usize, id: Id) -> Option<f64> {
        self.parts.signals[signal].plain_mean(id).map(to_6_decimals)
    }

    pub fn marks_of(&self, signal: usize, actor: &ActorKey) -> Marks<'a> {
        self.parts.signals[signal].marks_of(actor, self.parts.clock.read_time(), self.parts.clock).summarized()
    }
}

/// Returns `None` for a rating that the actor has not given.
pub fn mine<'n>(marks: &Marks<'_>, id: Id, name: impl FnOnce() -> &'n [u8]) -> Option<Amount> {
    let is_set = match marks.kind {
        SignalKind::Count(_) => marks.is_duplicate(Some(id), name),
        SignalKind::Toggle(_) => marks.state(id).value.is_some(),
        SignalKind::Rating { .. } => {
            return marks.state(id).value.map(|rating| Amount::Real(rating as f64 / MILLIONTHS));
        }
    };
    Some(Amount::Whole(is_set.into()))
}
