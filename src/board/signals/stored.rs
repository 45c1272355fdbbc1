//! A signal as rows of a snapshot.

use super::actor::ActorKey;
use super::states::LARGEST_RATING;
use super::tokens::{FirstAttempt, TokenDigest};
use super::{Signal, Tracker};
use crate::board::clock::Clock;
use crate::board::definition::{LATEST_MS, SignalKind};
use crate::board::items::{HeldPairs, Items};
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::Id;

impl Signal {
    pub fn save(&self, signal: usize, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        let section = |topic| Section { signal, ..Section::of(topic) };
        match &self.tracker {
            Tracker::Counts(counts) => counts.save(signal, clock, emit),
            Tracker::States(states) => states.save(signal, emit),
        }
        self.limit.iter().for_each(|limit| limit.save(signal, clock, emit));
        for (key, record) in self.tokens.live(clock) {
            let FirstAttempt { stamp, value } = record.into();
            let numbers = &[stamp, value.unwrap_or(0)][..1 + usize::from(value.is_some())];
            emit(Row { section: section(Topic::Token), key, item: None, numbers });
        }
        self.as_states().inspect(|states| states.save_latest_events(signal, clock, emit));
        self.wipes.save(signal, emit);
        self.receipts.save(signal, emit);
        self.as_counts().inspect(|counts| counts.save_fingerprints(signal, emit));
        self.journal.iter().for_each(|journal| journal.save(signal, clock.stored_time(), emit));
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock, items: &mut Items) -> Option<()> {
        let is_stamp = |stamp| (0..=2 * LATEST_MS).contains(&stamp);
        match (row.section.topic, row.item, row.numbers) {
            (Topic::LimitCounter, ..) => {
                ensure(ActorKey::is_valid(row.key))?;
                self.limit.as_mut()?.restore(row, clock, items)?;
            }
            (Topic::Token, None, &[stamp, ref value @ ..]) => {
                ensure(is_stamp(stamp) && row.key.len() == size_of::<TokenDigest>())?;
                ensure(value.len() <= 1 && value.iter().all(|value| value.unsigned_abs() <= LARGEST_RATING))?;
                self.add_token(row.key, FirstAttempt { stamp, value: value.first().copied() }, clock);
            }
            (Topic::Era, None, &[era, latest, latest_wiped]) => self.wipes.restore_era(era, latest, latest_wiped)?,
            (Topic::Wipe | Topic::ValueWipe, ..) => self.wipes.restore(row, items)?,
            // In format 2 the journal kept the era.
            (Topic::Journal, None, &[era, latest]) => {
                self.wipes.restore_era(era.checked_mul(2)?, latest, latest)?;
                self.journal.as_mut()?.restore(Row { numbers: &[latest], ..row }, clock.stored_time(), items)?;
            }
            (Topic::JournalEntry, ..) if matches!(self.kind, SignalKind::Rating { .. }) => return None,
            (Topic::Journal | Topic::JournalEntry, ..) => {
                self.journal.as_mut()?.restore(row, clock.stored_time(), items)?;
            }
            _ => match &mut self.tracker {
                Tracker::Counts(counts) => counts.restore(row, clock, items)?,
                Tracker::States(states) => states.restore(row, clock, items)?,
            },
        }
        Some(())
    }

    /// Returns the number that the row's pair has in its table.
    pub fn restore_pair(&mut self, row: Row<'_>, id: Id, clock: &Clock, items: &mut Items) -> Option<u64> {
        ensure(ActorKey::is_valid(row.key))?;
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.restore_pair(row.numbers, clock),
            Tracker::States(states) => states.restore_pair(row, id, items),
        }
    }

    /// Takes a section's pairs, each of which has been through `restore_pair`.
    pub fn restore_table(&mut self, number: i64, table: HeldPairs, clock: &Clock) -> Option<()> {
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.restore_table(number, table, clock),
            Tracker::States(states) => states.restore_table(number, table),
        }
    }
}
