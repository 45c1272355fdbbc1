//! Sums for each hour, day, week, month or year.

use std::ops::{Range, RangeInclusive};

use super::history::History;
use super::jobs::{Accumulate, Cell, Expire, Increment, Persist, Read, Reshape, rearrange, save_column};
use super::period_column::PeriodColumn;
use crate::board::clock::Clock;
use crate::board::definition::{Period, WindowKind};
use crate::board::items::{Holder, Items, LazyFree};
use crate::board::rows::ensure;
use crate::collections::{Column, Id, Timeline, footprint};

pub struct PeriodSums {
    period: Period,
    keep: u16,
    lanes: Box<[Timeline<PeriodColumn>]>,
}

footprint!(PeriodSums: lanes);

impl PeriodSums {
    pub fn new(period: Period, keep: u16) -> Self {
        Self { period, keep, lanes: Box::default() }
    }

    #[inline(always)]
    fn kept_period(&self, at: i64, now: i64, clock: &Clock) -> Option<i64> {
        let number = clock.calendar().number_at(self.period, at);
        (at == now || self.periods(now, clock).contains(&number)).then_some(number)
    }
}

impl Accumulate for PeriodSums {
    #[inline(always)]
    fn add(&mut self, Increment { signal, id, delta, at, .. }: Increment, clock: &Clock, items: &mut Items) {
        if let Some(period) = self.kept_period(at, clock.stored_time(), clock) {
            self.lanes[signal].get_or_insert_with(period, PeriodColumn::default).add(id, delta, items);
        }
    }

    #[inline(always)]
    fn prefetch(&self, signal: usize, id: Id) {
        if let Some((_, column)) = self.lanes[signal].newest() {
            column.cells().prefetch(id);
        }
    }

    fn sum_under(&self, Increment { signal, id, at, .. }: Increment, now: i64, clock: &Clock) -> i64 {
        self.kept_period(at, now, clock).and_then(|period| self.sums(period, signal)).map_or(0, |sums| sums.get(id))
    }

    fn remove_item(&mut self, id: Id, items: &mut Items) -> usize {
        self.lanes.iter_mut().flat_map(Timeline::iter_mut).for_each(|(_, column)| column.remove(id, items));
        self.lanes.iter().map(Timeline::len).sum()
    }
}

impl Read for PeriodSums {
    fn periods(&self, time: i64, clock: &Clock) -> RangeInclusive<i64> {
        let current = clock.calendar().number_at(self.period, time);
        current - i64::from(self.keep)..=current
    }

    fn held_times(&self, now: i64, clock: &Clock) -> Range<i64> {
        let (oldest, current) = self.periods(now, clock).into_inner();
        clock.calendar().start(self.period, oldest)..clock.calendar().start(self.period, current + 1)
    }

    fn sums(&self, period: i64, signal: usize) -> Option<&Column> {
        self.lanes[signal].get(period).map(|column| &***column)
    }

    fn history(&self, clock: &Clock) -> Option<History<'_>> {
        let start_of = |period| clock.calendar().start(self.period, period);
        Some(History::new(self.periods(clock.read_time(), clock), start_of, self.lanes.iter()))
    }
}

impl Expire for PeriodSums {
    /// An empty window changes too, since the period's end changes which `DATE` a replica accepts.
    fn next_change(&self, clock: &Clock) -> i64 {
        clock.calendar().end_at(self.period, clock.stored_time())
    }

    #[inline(always)]
    fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        let oldest_kept = *self.periods(clock.stored_time(), clock).start();
        for lane in &mut self.lanes {
            lane.remove_before(oldest_kept, |column| column.discard(lazy_free));
        }
    }
}

impl Reshape for PeriodSums {
    fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        rearrange(&mut self.lanes, sources, |lane| lane.into_values().for_each(|column| column.discard(lazy_free)));
    }

    fn adopt(&mut self, kind: WindowKind) {
        if let WindowKind::Calendar { keep, .. } = kind {
            self.keep = keep;
        }
    }

    fn rewind(&mut self, time: i64, clock: &Clock, lazy_free: &mut LazyFree) -> Range<i64> {
        let current = *self.periods(time, clock).end();
        self.lanes.iter_mut().for_each(|lane| lane.remove_after(current, |column| column.discard(lazy_free)));
        self.held_times(clock.stored_time(), clock).start..self.held_times(time, clock).end
    }

    fn clear(&mut self, period: i64, wiped: &[bool], lazy_free: &mut LazyFree) {
        let lanes = self.lanes.iter_mut().zip(wiped).filter(|(_, is_wiped)| **is_wiped);
        lanes.filter_map(|(lane, _)| lane.remove(period)).for_each(|column| column.discard(lazy_free));
    }
}

impl Persist for PeriodSums {
    fn save(&self, _: &Clock, emit: &mut dyn FnMut(Cell<'_>)) {
        for (signal, lane) in self.lanes.iter().enumerate() {
            lane.iter().for_each(|(period, column)| save_column(column, signal, period, emit));
        }
    }

    fn restore(&mut self, cell: Cell<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        // One period of slack either way, for time-zone data that has changed since the cell was made.
        let (oldest, current) = self.periods(clock.stored_time(), clock).into_inner();
        ensure((oldest - 1..=current + 1).contains(&cell.number))?;
        let column = self.lanes[cell.signal].get_or_insert_with(cell.number, PeriodColumn::default);
        column.restore(cell.id, cell.numbers, items).map(drop)
    }
}

impl Holder for PeriodSums {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.lanes.iter().flat_map(Timeline::iter).for_each(|(_, column)| column.list_held(held));
    }
}
