//! A count's marks and imports as rows of a snapshot.

use super::cooldown::Cooldown;
use super::period_marks::PeriodMarks;
use super::{Counts, is_live, new_marks};
use crate::board::clock::Clock;
use crate::board::items::{HeldPairs, Items};
use crate::board::rows::{Row, Section, Topic, ensure};

impl Counts {
    pub fn save(&self, signal: usize, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        let section = |topic, number| Section { signal, number, ..Section::of(topic) };
        for (period, table) in self.marks.iter().filter_map(|(period, marks)| Some((period, marks.exact()?))) {
            for (key, marks) in table.iter() {
                for (id, mark) in marks.filter(|(_, mark)| is_live(*mark, &self.cooldown, clock)) {
                    let second = self.cooldown.is_some().then(|| Cooldown::second_of(mark));
                    emit(Row {
                        section: section(Topic::Pair, period),
                        key,
                        item: Some(id),
                        numbers: second.as_slice(),
                    });
                }
            }
        }
        for (id, &count) in self.imported.cells().iter() {
            emit(Row { section: section(Topic::Imported, 0), key: &[], item: Some(id), numbers: &[count] });
        }
    }

    pub fn save_fingerprints(&self, signal: usize, emit: &mut impl FnMut(Row<'_>)) {
        for (number, marks) in self.marks.iter() {
            let PeriodMarks::Approximate(fingerprints) = marks else { return };
            let section = Section { signal, number, ..Section::of(Topic::Fingerprints) };
            for (index, key) in (0..).zip(fingerprints.buckets()) {
                emit(Row { section, key: &key, item: None, numbers: &[index] });
            }
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        match (row.section.topic, row.item, row.numbers) {
            (Topic::Imported, Some(id), numbers) => self.imported.restore(id, numbers, items).map(drop),
            (Topic::Fingerprints, None, &[bucket]) => {
                ensure(self.may_have_period(row.section.number, clock))?;
                match self.marks.get_or_insert_with(row.section.number, || new_marks(self.precision)) {
                    PeriodMarks::Approximate(fingerprints) => fingerprints.restore(bucket.try_into().ok()?, row.key),
                    PeriodMarks::Exact(_) => None,
                }
            }
            _ => None,
        }
    }

    fn may_have_period(&self, number: i64, clock: &Clock) -> bool {
        match self.period {
            Some(_) => number <= self.period_at(clock.stored_time(), clock) + 1,
            None => number == 0,
        }
    }

    /// Returns the mark that a row's numbers stand for.
    pub fn restore_pair(&mut self, numbers: &[i64], clock: &Clock) -> Option<u64> {
        match (&mut self.cooldown, numbers) {
            (None, []) if self.has_dedup => Some(0),
            (Some(cooldown), &[second]) if (0..=clock.stored_time() / 1_000).contains(&second) => {
                Some(cooldown.begin(second * 1_000, clock))
            }
            _ => None,
        }
    }

    pub fn restore_table(&mut self, period: i64, table: HeldPairs, clock: &Clock) -> Option<()> {
        ensure(!self.is_approximate() && self.may_have_period(period, clock))?;
        ensure(self.marks.newest().is_none_or(|(newest, _)| newest < period))?;
        self.marks.get_or_insert_with(period, || PeriodMarks::Exact(table));
        Some(())
    }
}
