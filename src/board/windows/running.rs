//! A sum over the newest steps of a window.
//!
//! A step's end takes its cells out of the sum a group of items at a time, behind a frontier.
//! Events go on arriving meanwhile, and enter the sum only if they are ahead of the frontier.

use std::mem;

use super::jobs::Changed;
use super::period_column::PeriodColumn;
use crate::board::items::LazyFree;
use crate::collections::{Budget, Column, Id, Ids, Timeline, footprint};

const CELLS_PER_UNIT: usize = 8;

#[derive(Default)]
pub struct Running {
    /// The steps' cells hold its items.
    pub sums: Column,
    /// The first step, and group of items in it, that is still in the sums.
    pub frontier: (i64, u32),
    /// After the time is set back, the sums are added up anew. They still lack the items from this group on.
    unsummed: Option<u32>,
}

impl Running {
    pub fn covers(&self, step: i64, id: Id) -> bool {
        let group = Ids::one(id).group;
        (step, group) >= self.frontier && self.unsummed.is_none_or(|unsummed| group < unsummed)
    }

    /// Drops the sums, and sets out to add up the steps from `first` on.
    pub fn start_over(&mut self, first: i64, lazy_free: &mut LazyFree) {
        lazy_free.push(mem::take(&mut self.sums).into_cells());
        (self.frontier, self.unsummed) = ((first, 0), Some(0));
    }

    /// Returns whether the sums are complete.
    fn add_up(&mut self, steps: &Timeline<PeriodColumn>, budget: &mut Budget) -> bool {
        while let Some(from) = self.unsummed {
            let columns = || steps.since(self.frontier.0).map(|(_, column)| column.cells());
            let Some(group) = columns().filter_map(|cells| cells.next_group(from)).min() else { break };
            if !budget.take() {
                return false;
            }
            for (ids, cells) in columns().map(|cells| cells.group(group)) {
                ids.iter().zip(cells).for_each(|(id, cell)| _ = self.sums.add(id, *cell));
                budget.spend(1 + cells.len() / CELLS_PER_UNIT);
            }
            self.unsummed = Some(group + 1);
        }
        self.unsummed = None;
        true
    }

    /// Takes out the steps before `first`, and returns whether it got there.
    pub fn start_at(
        &mut self,
        first: i64,
        steps: &Timeline<PeriodColumn>,
        budget: &mut Budget,
        report: &mut dyn FnMut(Changed),
    ) -> bool {
        if self.unsummed.is_some() && !self.add_up(steps, budget) {
            return false;
        }
        for (step, column) in steps.since(self.frontier.0).take_while(|(step, _)| *step < first) {
            self.frontier = self.frontier.max((step, 0));
            while let Some(group) = column.cells().next_group(self.frontier.1) {
                if !budget.take() {
                    return false;
                }
                budget.spend(1);
                report(Changed::Some(self.sums.subtract(column, group)));
                self.frontier.1 = group + 1;
            }
            self.frontier = (step + 1, 0);
        }
        true
    }
}

footprint!(Running: sums);
