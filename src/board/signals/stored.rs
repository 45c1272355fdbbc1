//! A signal as rows of a snapshot.

use super::cooldown::Cooldown;
use super::tokens::TokenDigest;
use super::{ActorKey, Added, First, FirstAttempt, STATES, Signal, State, StateTime, TIMES};
use crate::board::clock::Clock;
use crate::board::definition::{Dedup, LATEST_MS, SignalKind, Timing};
use crate::board::items::{Items, is_storable};
use crate::board::records::Record;
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{Id, PairCursor, PairTable};

/// A rating of 10^12, in millionths.
const LARGEST_RATING: u64 = 1_000_000_000_000_000_000;
const IMPORTED: i64 = -1;

impl Signal {
    pub fn save(&self, signal: usize, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        let section = |topic| Section { signal, ..Section::of(topic) };
        for (number, table) in self.tables.iter() {
            let (section, has_times) = (Section { number, ..section(Topic::Pair) }, self.holds_times(number));
            for (actor, pairs) in table.iter() {
                for (id, number) in pairs.filter(|(_, number)| self.is_live(*number, clock)) {
                    let (numbers, len) = if has_times { spell_out_time(number) } else { self.spell_out(number) };
                    emit(Row { section, key: actor, item: Some(id), numbers: &numbers[..len] });
                }
            }
        }
        if matches!(self.kind, SignalKind::Count(_)) {
            for (id, &count) in self.tally.cells().iter() {
                emit(Row { section: section(Topic::Imported), key: &[], item: Some(id), numbers: &[count] });
            }
        }
        for (key, Record { stamp, number }) in self.limit_counters.live(clock) {
            emit(Row { section: section(Topic::LimitCounter), key, item: None, numbers: &[stamp, number as i64] });
        }
        for (key, record) in self.tokens.live(clock) {
            let FirstAttempt { stamp, value } = record.into();
            let numbers = &[stamp, value.unwrap_or(0)][..1 + usize::from(value.is_some())];
            emit(Row { section: section(Topic::Token), key, item: None, numbers });
        }
        for (key, id, time) in self.latest.iter(clock) {
            emit(Row { section: section(Topic::LatestEvent), key, item: Some(id), numbers: &[time] });
        }
        self.wipes.save(signal, emit);
        self.receipts.save(signal, emit);
        self.approximate.iter().for_each(|marks| marks.save(signal, emit));
        self.journal.iter().for_each(|journal| journal.save(signal, clock.stored_time(), emit));
    }

    fn holds_times(&self, table: i64) -> bool {
        table == TIMES && !matches!(self.kind, SignalKind::Count(_))
    }

    /// The numbers of a pair's row, and how many they are.
    fn spell_out(&self, number: u64) -> ([i64; 2], usize) {
        let State { value, first } = State::decode(self.kind, number);
        match (self.kind, first) {
            (SignalKind::Count(Dedup::Cooldown(_)), _) => ([Cooldown::second_of(number), 0], 1),
            (SignalKind::Rating { .. }, _) => ([value.unwrap_or(0), 0], 1),
            (_, Some(First::Imported)) => ([value.is_some().into(), IMPORTED], 2),
            (_, Some(First::At(time))) => ([value.is_some().into(), time], 2),
            _ => ([0, 0], 0),
        }
    }

    /// `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let is_stamp = |stamp| (0..=2 * LATEST_MS).contains(&stamp);
        match (row.section.topic, row.item, row.numbers) {
            (Topic::Imported, Some(id), numbers) if matches!(self.kind, SignalKind::Count(_)) => {
                self.tally.restore(id, numbers, items)?;
            }
            (Topic::LimitCounter, None, &[stamp, count @ 1..=i64::MAX]) => {
                ensure(self.limit.is_some() && is_storable(count) && is_stamp(stamp) && ActorKey::is_valid(row.key))?;
                self.limit_counters.set(row.key, Record { stamp, number: count as u64 }, clock);
            }
            (Topic::Token, None, &[stamp, ref value @ ..]) => {
                ensure(is_stamp(stamp) && row.key.len() == size_of::<TokenDigest>())?;
                ensure(value.len() <= 1 && value.iter().all(|value| value.unsigned_abs() <= LARGEST_RATING))?;
                self.add_token(row.key, FirstAttempt { stamp, value: value.first().copied() }, clock);
            }
            (Topic::LatestEvent, Some(id), &[time]) if !matches!(self.kind, SignalKind::Count(_)) => {
                ensure((0..=clock.stored_time()).contains(&time) && ActorKey::is_valid(row.key))?;
                self.latest.raise(row.key, id, time, clock, items);
            }
            (Topic::Era, None, &[era, latest, latest_wiped]) => self.wipes.restore_era(era, latest, latest_wiped)?,
            (Topic::Wipe | Topic::ValueWipe, ..) => self.wipes.restore(row, items)?,
            // In format 2 the journal kept the era.
            (Topic::Journal, None, &[era, latest]) => {
                self.wipes.restore_era(era.checked_mul(2)?, latest, latest)?;
                self.journal.as_mut()?.restore(Row { numbers: &[latest], ..row }, clock.stored_time(), items)?;
            }
            (Topic::Fingerprints, None, &[bucket]) => {
                ensure(self.may_have_table(row.section.number, clock))?;
                self.approximate.as_mut()?.restore(row.section.number, bucket, row.key)?;
            }
            (Topic::JournalEntry, ..) if matches!(self.kind, SignalKind::Rating { .. }) => return None,
            _ => self.journal.as_mut()?.restore(row, clock.stored_time(), items)?,
        }
        Some(())
    }

    fn may_have_table(&self, number: i64, clock: &Clock) -> bool {
        match self.kind {
            SignalKind::Count(Dedup::Period(_)) => number <= self.table_number(clock.stored_time(), clock) + 1,
            _ => number == STATES || self.holds_times(number),
        }
    }

    /// Takes a table of pairs that have been through `restore_pair`, and whose items are held.
    pub fn restore_table(&mut self, number: i64, table: PairTable, clock: &Clock) -> Option<()> {
        ensure(self.approximate.is_none() && self.may_have_table(number, clock))?;
        ensure(self.tables.newest().is_none_or(|(newest, _)| newest < number))?;
        self.tables.get_or_insert_with(number, || table);
        self.roster.iter_mut().for_each(|roster| roster.unindexed = Some(PairCursor::default()));
        Some(())
    }

    /// Returns the number that the pair has in its table.
    pub fn restore_pair(&mut self, row: Row<'_>, id: Id, clock: &Clock, items: &mut Items) -> Option<u64> {
        ensure(ActorKey::is_valid(row.key))?;
        if self.holds_times(row.section.number) {
            let state = State::decode(self.kind, self.tables.get(STATES)?.get(row.key, id)?);
            let (at, added) = match *row.numbers {
                [at] => (at, Added::Perhaps),
                [at, IMPORTED] => (at, Added::Never),
                [at, era] if era % 2 == 0 => (at, Added::InEra(era.try_into().ok()?)),
                _ => return None,
            };
            ensure(state.value.is_some() && (0..=LATEST_MS).contains(&at))?;
            return Some(StateTime { at, added }.encode());
        }
        let state = match (self.kind, row.numbers) {
            (SignalKind::Count(Dedup::Period(_) | Dedup::Forever), []) => return Some(0),
            (SignalKind::Count(Dedup::Cooldown(length)), &[second]) => {
                ensure((0..=clock.stored_time() / 1_000).contains(&second))?;
                self.cooldown.as_mut()?.sweep_timer.note_expiry(second * 1_000 + length.ms() + clock.lateness_ms());
                return Some(second as u64);
            }
            (SignalKind::Toggle(Timing::Event), []) => State { value: Some(0), first: None },
            (SignalKind::Toggle(Timing::First), &[is_on @ 0..=1, first @ IMPORTED..=LATEST_MS]) => State {
                value: (is_on == 1).then_some(0),
                first: Some(if first == IMPORTED { First::Imported } else { First::At(first) }),
            },
            (SignalKind::Rating { .. }, &[rating]) if rating.unsigned_abs() <= LARGEST_RATING => {
                State { value: Some(rating), first: None }
            }
            _ => return None,
        };
        self.retally(id, None, state.value, items);
        state.encode()
    }
}

/// The numbers of the row of a state's time, and how many they are.
fn spell_out_time(number: u64) -> ([i64; 2], usize) {
    let StateTime { at, added } = StateTime::decode(number);
    match added {
        Added::InEra(era) => ([at, era.into()], 2),
        Added::Never => ([at, IMPORTED], 2),
        Added::Perhaps => ([at, 0], 1),
    }
}
