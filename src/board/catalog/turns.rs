//! The times at which items appear or end, in order, and how far the lists have been told of them.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use crate::board::clock::NEVER;
use crate::collections::{Budget, Id, footprint};

const TURNS_PER_UNIT: usize = 16;

/// Either every `FROM` or every `UNTIL`.
#[derive(Default)]
pub struct Turns {
    all: BTreeSet<(i64, Id)>,
    last_reported: (i64, Id),
    /// This many of the turns are at or before `last_reported`.
    reported: usize,
}

footprint!(Turns: all);

impl Turns {
    /// Moves an item's turn. A time of 0 or `NEVER` is no turn.
    pub fn shift(&mut self, id: Id, old: i64, new: i64) {
        if self.all.remove(&(old, id)) && (old, id) <= self.last_reported {
            self.reported -= 1;
        }
        if ![0, NEVER].contains(&new) {
            self.all.insert((new, id));
            self.reported += usize::from((new, id) <= self.last_reported);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, Id)> {
        self.all.iter().copied()
    }

    pub fn first_after(&self, time: i64) -> i64 {
        self.all.range((time + 1, 0)..).next().map_or(NEVER, |(time, _)| *time)
    }

    /// Returns the turns that have come by `time`, and have not been reported.
    pub fn unreported(&self, time: i64) -> impl Iterator<Item = (i64, Id)> {
        self.all.range((Excluded(self.last_reported), Unbounded)).copied().take_while(move |(turn, _)| *turn <= time)
    }

    /// Counts the turns that have come by `time`. Of those that are not reported yet, it looks at `most`.
    pub fn count_past(&self, time: i64, most: usize) -> usize {
        self.reported + self.unreported(time).take(most).count()
    }

    /// Reports the turns that have come by `time`, and returns whether it is done.
    pub fn report(&mut self, time: i64, budget: &mut Budget, report: &mut impl FnMut(Id)) -> bool {
        let (mut last, mut count) = (self.last_reported, 0);
        let is_done = self.unreported(time).all(|turn| {
            report(turn.1);
            (last, count) = (turn, count + 1);
            count % TURNS_PER_UNIT != 0 || budget.take()
        });
        self.reported += count;
        self.last_reported = if is_done { last.max((time, Id::MAX)) } else { last };
        is_done
    }

    /// Makes the turns after `time` unreported again.
    pub fn report_anew_after(&mut self, time: i64) {
        if self.first_after(time) > self.last_reported.0 {
            self.last_reported = self.last_reported.min((time, Id::MAX));
            return;
        }
        // Counting the turns that stay reported could take long, whereas reporting them again is done in slices.
        (self.last_reported, self.reported) = ((0, 0), 0);
    }
}
