//! When each item may be shown.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use crate::board::clock::NEVER;
use crate::board::definition::LATEST_MS;
use crate::board::items::{Holder, Items};
use crate::board::rows::{Row, Section, Topic};
use crate::collections::{Budget, Footprint, Id, IdMap, Ids, footprint};

const TURNS_PER_UNIT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Visibility {
    pub is_hidden: bool,
    pub is_available: bool,
    pub from: i64,
    pub until: i64,
}

impl Visibility {
    pub const ALWAYS: Self = Self { is_hidden: false, is_available: true, from: 0, until: NEVER };

    pub fn shows_at(self, time: i64) -> bool {
        !self.is_hidden & self.is_available & (self.from <= time) & (time < self.until)
    }

    /// Returns whether it may be mentioned at all. An item that is sold out or has ended may.
    pub fn is_public_at(self, time: i64) -> bool {
        !self.is_hidden & (self.from <= time)
    }

    fn turning_times(self) -> impl Iterator<Item = i64> {
        [self.from, self.until].into_iter().filter(|time| ![0, NEVER].contains(time))
    }
}

#[derive(Default)]
pub struct Visibilities {
    /// Each entry holds its item. `ALWAYS` takes no room.
    by_item: IdMap<Visibility>,
    /// The turns are boxed, so that a board with no dates pays for one pointer.
    turns: Option<Box<Turns>>,
}

/// Every `FROM` and `UNTIL`, and the last that has been reported.
#[derive(Default)]
struct Turns {
    all: BTreeSet<(i64, Id)>,
    reported: (i64, Id),
}

footprint!(Visibilities: by_item, turns);
footprint!(Turns: all);

impl Turns {
    fn unreported(&self, time: i64) -> impl Iterator<Item = (i64, Id)> {
        self.all.range((Excluded(self.reported), Unbounded)).copied().take_while(move |(turn, _)| *turn <= time)
    }
}

impl Footprint for Visibility {}

impl Visibilities {
    pub fn of(&self, id: Option<Id>) -> Visibility {
        id.and_then(|id| self.by_item.get(id)).copied().unwrap_or(Visibility::ALWAYS)
    }

    /// Returns those of `ids` that show at `time`.
    pub fn keep_visible(&self, ids: Ids, time: i64) -> Ids {
        self.keep(ids, |item| item.shows_at(time))
    }

    /// Returns those of `ids` that are neither hidden nor before their `FROM`.
    pub fn keep_public(&self, ids: Ids, time: i64) -> Ids {
        self.keep(ids, |item| item.is_public_at(time))
    }

    #[inline(always)]
    fn keep(&self, ids: Ids, passes: impl Fn(Visibility) -> bool) -> Ids {
        let (held, settings) = self.by_item.group(ids.group);
        let fails = |(slot, item): (usize, &Visibility)| u64::from(!passes(*item)) << slot;
        match (held.mask & ids.mask, ids.mask.is_power_of_two()) {
            (0, _) => ids,
            (_, true) => ids.and(if passes(self.of(ids.iter().next())) { u64::MAX } else { 0 }),
            (_, false) => ids.and(!held.slots().zip(settings).map(fails).sum::<u64>()),
        }
    }

    pub fn set(&mut self, id: Id, new: Visibility, items: &mut Items) {
        let old = self.of(Some(id));
        if new == old {
            return;
        }
        old.turning_times().for_each(|time| _ = self.turns.get_or_insert_default().all.remove(&(time, id)));
        new.turning_times().for_each(|time| _ = self.turns.get_or_insert_default().all.insert((time, id)));
        if new == Visibility::ALWAYS {
            self.by_item.remove(id);
            items.release(id);
        } else {
            *self.by_item.get_or_insert_with(id, || {
                items.hold(id);
                new
            }) = new;
        }
    }

    /// Returns the first `FROM` or `UNTIL` after `time`.
    pub fn next_change(&self, time: i64) -> i64 {
        self.turns.as_ref().and_then(|turns| turns.all.range((time + 1, 0)..).next()).map_or(NEVER, |(time, _)| *time)
    }

    pub fn has_turns(&self, time: i64) -> bool {
        self.turns.as_ref().is_some_and(|turns| turns.unreported(time).next().is_some())
    }

    /// Reports the items whose `FROM` or `UNTIL` has come, for as long as `report` wants them, and says
    /// whether it is done.
    pub fn report_turns(&mut self, time: i64, budget: &mut Budget, mut report: impl FnMut(Id) -> bool) -> bool {
        let Some(turns) = &mut self.turns else { return true };
        let mut wanted =
            turns.unreported(time).take_while(|(_, id)| report(*id)).skip(TURNS_PER_UNIT).step_by(TURNS_PER_UNIT);
        let stopped_at = wanted.find(|_| !budget.take());
        drop(wanted);
        turns.reported = stopped_at.unwrap_or((time, Id::MAX));
        stopped_at.is_none()
    }

    /// Reports turns anew from `time` on, when the board's time is set back.
    pub fn report_from(&mut self, time: i64) {
        self.turns.iter_mut().for_each(|turns| turns.reported = (time, Id::MAX));
    }

    pub fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        for (id, item) in self.by_item.iter() {
            let switches = i64::from(item.is_hidden) | i64::from(!item.is_available) << 1;
            let numbers = &[switches, item.from, if item.until == NEVER { 0 } else { item.until }];
            emit(Row { section: Section::of(Topic::Visibility), key: &[], item: Some(id), numbers });
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, items: &mut Items) -> Option<()> {
        let &[switches @ 0..4, from @ 0..=LATEST_MS, until @ 0..=LATEST_MS] = row.numbers else { return None };
        let until = if until == 0 { NEVER } else { until };
        self.set(
            row.item?,
            Visibility { is_hidden: switches & 1 == 1, is_available: switches & 2 == 0, from, until },
            items,
        );
        Some(())
    }
}

impl Holder for Visibilities {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.by_item.iter().map(|(id, _)| id));
    }
}
