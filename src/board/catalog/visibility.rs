//! When each item may be shown.

use super::turns::Turns;
use crate::board::clock::NEVER;
use crate::board::definition::LATEST_MS;
use crate::board::items::{Holder, Items};
use crate::board::rows::{Row, Section, Topic};
use crate::collections::{Budget, Footprint, Id, IdMap, Ids, footprint};

/// `HOT.INFO` takes no longer than it needs to count this many items that have just ended.
const MOST_COUNTED: usize = 100_000;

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
}

#[derive(Default)]
pub struct Visibilities {
    /// Each entry holds its item. `ALWAYS` takes no room.
    by_item: IdMap<Visibility>,
    /// These are the turns by `FROM` and by `UNTIL`. They are boxed, so that a board with no dates pays for one pointer.
    turns: Option<Box<[Turns; 2]>>,
}

footprint!(Visibilities: by_item, turns);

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
        if (old.from, old.until) != (new.from, new.until) {
            let [starts, ends] = &mut **self.turns.get_or_insert_default();
            starts.shift(id, old.from, new.from);
            ends.shift(id, old.until, new.until);
        }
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

    /// Returns the group's items whose visibility has been set.
    pub fn set_in(&self, group: u32) -> u64 {
        self.by_item.mask(group)
    }

    fn turns(&self) -> &[Turns] {
        self.turns.as_ref().map_or(&[], |turns| &turns[..])
    }

    fn turns_mut(&mut self) -> &mut [Turns] {
        self.turns.as_mut().map_or(&mut [], |turns| &mut turns[..])
    }

    /// Returns the first `FROM` or `UNTIL` after `time`.
    pub fn next_change(&self, time: i64) -> i64 {
        self.turns().iter().map(|turns| turns.first_after(time)).fold(NEVER, i64::min)
    }

    #[inline(always)]
    pub fn has_turns(&self, time: i64) -> bool {
        self.turns().iter().any(|turns| turns.unreported(time).next().is_some())
    }

    /// Reports the items whose `FROM` or `UNTIL` has come, and returns whether it is done.
    pub fn report_turns(&mut self, time: i64, budget: &mut Budget, mut report: impl FnMut(Id)) -> bool {
        self.turns_mut().iter_mut().all(|turns| turns.report(time, budget, &mut report))
    }

    /// Has the later turns reported again, when the board's time is set back to `time`.
    pub fn report_anew_after(&mut self, time: i64) {
        self.turns_mut().iter_mut().for_each(|turns| turns.report_anew_after(time));
    }

    /// Returns every `UNTIL` with its item, the earliest first.
    pub fn ends(&self) -> impl Iterator<Item = (i64, Id)> {
        self.turns().last().into_iter().flat_map(Turns::iter)
    }

    pub fn count_ended(&self, time: i64) -> usize {
        self.turns().last().map_or(0, |ends| ends.count_past(time, MOST_COUNTED))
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
