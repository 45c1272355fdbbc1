//! States and their times as rows of a snapshot.

use super::States;
use super::state::{Added, First, Layout, State, StateTime};
use crate::board::clock::Clock;
use crate::board::definition::LATEST_MS;
use crate::board::items::{HeldPairs, Items};
use crate::board::rows::{Row, Section, Topic, ensure, number_of_set};
use crate::board::signals::actor::ActorKey;
use crate::collections::{Id, PairCursor};

/// The largest rating is 10^12, and ratings are in millionths.
pub const LARGEST_RATING: u64 = 1_000_000_000_000_000_000;
/// A row has this in place of a time or an era that an import did not give.
const IMPORTED: i64 = -1;
/// These are the numbers of the two sections of pairs.
const STATES: i64 = 0;
const TIMES: i64 = 1;

impl States {
    pub fn save(&self, signal: usize, emit: &mut impl FnMut(Row<'_>)) {
        for (number, table) in [STATES, TIMES].into_iter().zip(self.tables()) {
            let section = Section { signal, number, ..Section::of(Topic::Pair) };
            for (key, pairs) in table.iter() {
                for (id, stored) in pairs {
                    let (numbers, len) = if number == TIMES { spell_out_time(stored) } else { self.spell_out(stored) };
                    emit(Row { section, key, item: Some(id), numbers: &numbers[..len] });
                }
            }
        }
        for (key, id, set) in self.segment_sets().into_iter().flat_map(|sets| sets.iter()) {
            let section = Section { signal, number: number_of_set(Some(set)), ..Section::of(Topic::StateSegments) };
            emit(Row { section, key, item: Some(id), numbers: &[] });
        }
    }

    pub fn save_latest_events(&self, signal: usize, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        let section = Section { signal, ..Section::of(Topic::LatestEvent) };
        self.latest
            .iter(clock)
            .for_each(|(key, id, time)| emit(Row { section, key, item: Some(id), numbers: &[time] }));
    }

    /// Returns the numbers of a state's row, and how many they are.
    fn spell_out(&self, number: u64) -> ([i64; 2], usize) {
        let State { value, first, .. } = self.layout.decode(number, None);
        match first {
            Some(First::Imported) => ([value.is_some().into(), IMPORTED], 2),
            Some(First::At(time)) => ([value.is_some().into(), time], 2),
            None => ([value.unwrap_or(0), 0], (self.layout == Layout::Rating).into()),
        }
    }

    /// Returns `None` if the row is not one that `save_latest_events` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let (Topic::LatestEvent, Some(id), &[time]) = (row.section.topic, row.item, row.numbers) else { return None };
        ensure((0..=clock.stored_time()).contains(&time) && ActorKey::is_valid(row.key))?;
        self.latest.raise(row.key, id, time, clock, items);
        Some(())
    }

    /// Gives a toggle that stands its set. Returns `None` if there is no such toggle, or if it has a set.
    pub fn restore_segments(&mut self, actor: &[u8], id: Id, set: Id, items: &mut Items) -> Option<()> {
        let state = self.get(actor, id);
        ensure(self.layout != Layout::Rating && state.value.is_some() && state.segments.is_none())?;
        self.tables.as_mut()?.segments.get_or_insert_default().replace(actor, id, None, Some(set), items);
        Some(())
    }

    /// Returns the number that the row's pair has in its table.
    pub fn restore_pair(&mut self, row: Row<'_>, id: Id, items: &mut Items) -> Option<u64> {
        if row.section.number == TIMES {
            let (at, added) = match *row.numbers {
                [at] => (at, Added::Perhaps),
                [at, IMPORTED] => (at, Added::Never),
                [at, era] if era % 2 == 0 => (at, Added::InEra(era.try_into().ok()?)),
                _ => return None,
            };
            ensure(self.get(row.key, id).value.is_some() && (0..=LATEST_MS).contains(&at))?;
            return Some(StateTime { at, added }.encode());
        }
        let (value, first) = match (self.layout, row.numbers) {
            (Layout::Toggle, []) => (Some(0), None),
            (Layout::ToggleWithFirst, &[is_on @ 0..=1, first @ IMPORTED..=LATEST_MS]) => {
                ((is_on == 1).then_some(0), Some(if first == IMPORTED { First::Imported } else { First::At(first) }))
            }
            (Layout::Rating, &[rating]) if rating.unsigned_abs() <= LARGEST_RATING => (Some(rating), None),
            _ => return None,
        };
        self.retally(row.key, id, None, value, items);
        State { value, first, ..State::default() }.encode()
    }

    pub fn restore_table(&mut self, number: i64, table: HeldPairs) -> Option<()> {
        let tables = self.tables.get_or_insert_default();
        match number {
            STATES if tables.states.len() == 0 => tables.states = table,
            TIMES if tables.times.len() == 0 => tables.times = table,
            _ => return None,
        }
        self.roster.iter_mut().for_each(|roster| roster.unindexed = Some(PairCursor::default()));
        Some(())
    }
}

/// Returns the numbers of the row of a state's time, and how many they are.
fn spell_out_time(number: u64) -> ([i64; 2], usize) {
    let StateTime { at, added } = StateTime::decode(number);
    match added {
        Added::InEra(era) => ([at, era.into()], 2),
        Added::Never => ([at, IMPORTED], 2),
        Added::Perhaps => ([at, 0], 1),
    }
}
