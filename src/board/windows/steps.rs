//! Sums by step, with running sums over the last so many steps: one span for a sliding window, two for a rising one.

use std::mem;
use std::ops::Range;

use super::history::History;
use super::jobs::{Accumulate, Cell, Changed, Expire, Increment, Persist, Read, Reshape, rearrange, save_column};
use super::period_column::PeriodColumn;
use super::running::Running;
use crate::board::clock::{Clock, NEVER};
use crate::board::items::{Holder, Items, LazyFree, is_segment_item};
use crate::board::rows::ensure;
use crate::collections::{Budget, Column, Id, Timeline, footprint};

/// A running sum of more cells is dropped whole once all its steps have ended, though lists must then scan again.
const MANY_CELLS: usize = 4_096;
const LOOKUPS_PER_UNIT: usize = 8;

struct Lane<const SPANS: usize> {
    steps: Timeline<PeriodColumn>,
    running: [Running; SPANS],
    /// In a rising window, the oldest step that anything has gone into.
    first_step: Option<i64>,
}

impl<const SPANS: usize> Default for Lane<SPANS> {
    fn default() -> Self {
        Self { steps: Timeline::default(), running: std::array::from_fn(|_| Running::default()), first_step: None }
    }
}

impl<const SPANS: usize> Lane<SPANS> {
    fn add_to_running(&mut self, step: i64, id: Id, delta: i64) {
        for running in self.running.iter_mut().filter(|running| running.covers(step, id)) {
            running.sums.add(id, delta);
        }
    }

    fn sums_in(&self, step: i64) -> Option<&PeriodColumn> {
        self.steps.get(step)
    }
}

pub struct Steps<const SPANS: usize> {
    step_ms: i64,
    /// The spans are in steps, and in ascending order.
    spans: [i64; SPANS],
    lanes: Box<[Lane<SPANS>]>,
    /// The steps of the baseline that scores go by. It changes only together with a report to the lists.
    seen_steps: i64,
}

footprint!(for [const SPANS: usize] Steps<SPANS>: lanes);
footprint!(for [const SPANS: usize] Lane<SPANS>: steps, running);

impl<const SPANS: usize> Steps<SPANS> {
    const IS_RISING: bool = SPANS == 2;

    pub fn new(step_ms: i64, spans_ms: [i64; SPANS]) -> Self {
        Self { step_ms, spans: spans_ms.map(|span_ms| span_ms / step_ms), lanes: Box::default(), seen_steps: 0 }
    }

    /// Returns the first step of each span.
    fn span_starts(&self, now: i64) -> [i64; SPANS] {
        self.spans.map(|span| now / self.step_ms - span + 1)
    }

    fn first_kept(&self, now: i64) -> i64 {
        self.span_starts(now)[SPANS - 1]
    }

    fn kept_step(&self, at: i64, now: i64) -> Option<i64> {
        Some(at / self.step_ms).filter(|step| at == now || (self.first_kept(now)..=now / self.step_ms).contains(step))
    }

    /// Returns how many of the baseline's steps the window has been there to see.
    fn count_seen_steps(&self, now: i64) -> i64 {
        let first_recent = self.span_starts(now)[0];
        let first_step = self.lanes.iter().filter_map(|lane| lane.first_step).fold(first_recent, i64::min);
        first_recent - first_step.max(self.first_kept(now))
    }
}

pub type Sliding = Steps<1>;
pub type Rising = Steps<2>;

impl Rising {
    /// Returns how much of its baseline the window has been there to see, as of the last `catch_up`.
    pub fn seen_ms(&self) -> i64 {
        self.seen_steps * self.step_ms
    }

    /// Returns how much of the baseline lies after the start of the step that holds `since`.
    /// Returns `None` if all of it does.
    pub fn baseline_ms_since(&self, since: i64, now: i64) -> Option<i64> {
        let ([first_recent, first_kept], first) = (self.span_starts(now), since / self.step_ms);
        (first > first_kept).then(|| (first_recent - first).max(0) * self.step_ms)
    }

    /// Returns the sums over the window's length, and those over the length and the baseline together.
    pub fn running_sums(&self, signal: usize) -> [&Column; 2] {
        self.lanes[signal].running.each_ref().map(|running| &running.sums)
    }
}

impl<const SPANS: usize> Accumulate for Steps<SPANS> {
    #[inline(never)]
    fn add(&mut self, Increment { signal, id, delta, at, .. }: Increment, clock: &Clock, items: &mut Items) {
        if let Some(step) = self.kept_step(at, clock.stored_time()) {
            let lane = &mut self.lanes[signal];
            lane.steps.get_or_insert_with(step, PeriodColumn::default).add(id, delta, items);
            lane.add_to_running(step, id, delta);
            // An import into one segment says nothing of what the whole window has seen.
            if Self::IS_RISING && !is_segment_item(id) {
                lane.first_step = Some(lane.first_step.map_or(step, |first| first.min(step)));
            }
        }
    }

    #[inline(never)]
    fn prefetch(&self, signal: usize, id: Id) {
        let Lane { steps, running, .. } = &self.lanes[signal];
        steps.newest().inspect(|(_, column)| column.cells().prefetch(id));
        running.iter().for_each(|running| running.sums.cells().prefetch(id));
    }

    fn sum_under(&self, Increment { signal, id, at, .. }: Increment, now: i64, _: &Clock) -> i64 {
        self.kept_step(at, now).and_then(|step| self.lanes[signal].sums_in(step)).map_or(0, |sums| sums.get(id))
    }

    fn remove_item(&mut self, id: Id, items: &mut Items) -> usize {
        for Lane { steps, running, .. } in &mut self.lanes {
            running.iter_mut().for_each(|running| _ = running.sums.remove(id));
            steps.iter_mut().for_each(|(_, column)| column.remove(id, items));
        }
        self.lanes.iter().map(|lane| lane.steps.len() + SPANS).sum()
    }
}

impl<const SPANS: usize> Read for Steps<SPANS> {
    fn held_times(&self, now: i64, _: &Clock) -> Range<i64> {
        self.first_kept(now) * self.step_ms..(now / self.step_ms + 1) * self.step_ms
    }

    fn sums(&self, _: i64, signal: usize) -> Option<&Column> {
        Some(&self.lanes[signal].running[0].sums)
    }

    fn history(&self, clock: &Clock) -> Option<History<'_>> {
        ensure(!Self::IS_RISING)?;
        let steps = self.first_kept(clock.read_time())..=clock.read_time() / self.step_ms;
        Some(History::new(steps, |step| step * self.step_ms, self.lanes.iter().map(|lane| &lane.steps)))
    }

    fn steps_of(&self, signal: usize, id: Id, clock: &Clock, budget: &mut Budget) -> Vec<(i64, i64)> {
        let steps = &self.lanes[signal].steps;
        budget.spend(1 + steps.len() / LOOKUPS_PER_UNIT);
        let sums =
            steps.since(self.first_kept(clock.read_time())).map(|(step, sums)| (step * self.step_ms, sums.get(id)));
        sums.filter(|(_, sum)| *sum != 0).collect()
    }
}

impl<const SPANS: usize> Expire for Steps<SPANS> {
    fn next_change(&self, clock: &Clock) -> i64 {
        let now = clock.stored_time();
        let holds_any = self.lanes.iter().any(|lane| lane.steps.since(self.first_kept(now)).next().is_some());
        if holds_any { (now / self.step_ms + 1) * self.step_ms } else { NEVER }
    }

    fn catch_up(
        &mut self,
        clock: &Clock,
        lazy_free: &mut LazyFree,
        budget: &mut Budget,
        report: &mut dyn FnMut(Changed),
    ) -> bool {
        if Self::IS_RISING {
            let seen_steps = self.count_seen_steps(clock.read_time());
            if mem::replace(&mut self.seen_steps, seen_steps) != seen_steps {
                report(Changed::All);
            }
        }
        let span_starts = self.span_starts(clock.read_time());
        self.lanes.iter_mut().all(|Lane { steps, running, .. }| {
            running.iter_mut().zip(span_starts).all(|(running, first)| match steps.newest() {
                Some((newest, _)) if newest < first && running.sums.cells().len() > MANY_CELLS => {
                    lazy_free.push(mem::take(&mut running.sums).into_cells());
                    running.frontier = (newest + 1, 0);
                    report(Changed::All);
                    true
                }
                _ => running.start_at(first, steps, budget, report),
            })
        })
    }

    fn fall_back(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        let span_starts = self.span_starts(clock.read_time());
        for (running, first) in self.lanes.iter_mut().flat_map(|lane| lane.running.iter_mut().zip(span_starts)) {
            if running.frontier > (first, 0) {
                running.start_over(first, lazy_free);
            }
        }
    }

    fn unlink_expired(&mut self, clock: &Clock, lazy_free: &mut LazyFree) {
        let first_kept = self.first_kept(clock.stored_time());
        for lane in &mut self.lanes {
            let first_needed = lane.running.iter().map(|running| running.frontier.0).fold(first_kept, i64::min);
            lane.steps.remove_before(first_needed, |column| column.discard(lazy_free));
        }
    }
}

impl<const SPANS: usize> Reshape for Steps<SPANS> {
    fn rearrange(&mut self, sources: &[Option<usize>], lazy_free: &mut LazyFree) {
        rearrange(&mut self.lanes, sources, |Lane { steps, running, .. }| {
            steps.into_values().for_each(|column| column.discard(lazy_free));
            running.into_iter().for_each(|running| lazy_free.push(running.sums.into_cells()));
        });
    }

    fn rewind(&mut self, time: i64, clock: &Clock, lazy_free: &mut LazyFree) -> Range<i64> {
        let (oldest, current) = (self.first_kept(clock.stored_time()), time / self.step_ms);
        let span_starts = self.span_starts(time);
        for Lane { steps, running, first_step } in &mut self.lanes {
            steps.remove_before(oldest, |column| column.discard(lazy_free));
            steps.remove_after(current, |column| column.discard(lazy_free));
            running.iter_mut().zip(span_starts).for_each(|(running, first)| running.start_over(first, lazy_free));
            *first_step = first_step.map(|first| first.max(oldest)).filter(|first| *first <= current);
        }
        oldest * self.step_ms..(current + 1) * self.step_ms
    }
}

impl<const SPANS: usize> Persist for Steps<SPANS> {
    fn save(&self, clock: &Clock, emit: &mut dyn FnMut(Cell<'_>)) {
        for (signal, lane) in self.lanes.iter().enumerate() {
            let kept = lane.steps.since(self.first_kept(clock.stored_time()));
            kept.for_each(|(step, column)| save_column(column, signal, step, emit));
        }
    }

    fn restore(
        &mut self,
        Cell { signal, number, id, numbers }: Cell<'_>,
        clock: &Clock,
        items: &mut Items,
    ) -> Option<()> {
        let span_starts = self.span_starts(clock.stored_time());
        ensure((span_starts[SPANS - 1].max(0)..=clock.stored_time() / self.step_ms).contains(&number))?;
        let lane = &mut self.lanes[signal];
        lane.running.iter_mut().zip(span_starts).for_each(|(running, first)| running.frontier = (first, 0));
        let sum = lane.steps.get_or_insert_with(number, PeriodColumn::default).restore(id, numbers, items)?;
        lane.add_to_running(number, id, sum);
        Some(())
    }

    fn first_steps(&self) -> Vec<(usize, i64)> {
        self.lanes.iter().enumerate().filter_map(|(signal, lane)| Some((signal, lane.first_step?))).collect()
    }

    fn set_first_step(&mut self, signal: usize, step: i64) -> Option<()> {
        Self::IS_RISING.then(|| self.lanes[signal].first_step = Some(step))
    }

    fn audit(&self) {
        for (steps, running) in
            self.lanes.iter().flat_map(|lane| lane.running.iter().map(|running| (&lane.steps, running)))
        {
            let mut recount = Column::default();
            for (step, column) in steps.iter() {
                let covered = column.cells().iter().filter(|(id, _)| running.covers(step, *id));
                covered.for_each(|(id, sum)| _ = recount.add(id, *sum));
            }
            assert!(recount.cells().iter().eq(running.sums.cells().iter()), "a running sum differs from its steps");
        }
    }
}

impl<const SPANS: usize> Holder for Steps<SPANS> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.lanes.iter().flat_map(|lane| lane.steps.iter()).for_each(|(_, column)| column.list_held(held));
    }
}
