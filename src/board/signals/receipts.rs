//! What replays have sent of a signal, so that a loader can tell which events of a log the board has had.
//!
//! Each event leaves a receipt with its fingerprint. When there are too many, the older ones are folded: a folded
//! receipt has the span, the number and the summed fingerprints of its events. A log that has the same number and sum
//! in that span has the same events. Any folding is sound. A coarse one only leaves the loader in doubt more often.

use crate::board::definition::LATEST_MS;
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{Footprint, footprint};

const MOST_RECEIPTS: usize = 4_096;
/// The newest are never folded, since logs that follow each other overlap at their ends.
const KEPT_APART: usize = 1_024;
const LEFT_BY_A_FOLD: usize = 1_024;
/// The receipts of so many recent runs are not folded into another run's, so that each of those can be repeated.
const RUNS_KEPT_APART: u32 = 64;
const HOUR_MS: i64 = 3_600_000;
/// Folded receipts keep within round spans of time, because exports begin and end at round times.
const SPANS_MS: [i64; 9] =
    [1, 1_000, 60_000, HOUR_MS / 4, HOUR_MS, 24 * HOUR_MS, 192 * HOUR_MS, 1_536 * HOUR_MS, i64::MAX];

#[derive(Clone, Copy)]
pub struct Receipt {
    /// The loader's number for its run.
    pub run: u32,
    pub first: i64,
    pub last: i64,
    pub events: i64,
    /// The wrapping sum of the events' fingerprints.
    pub digest: u64,
    pub flags: u8,
}

impl Receipt {
    /// Dedup would not catch a repeat of some of the receipt's events: they were backfilled, or their marks are gone.
    pub const LACKS_MARKS: u8 = 1;
    pub const HAS_UNDO: u8 = 2;
    /// The receipt has events of several runs, so a log that was sent whole may be only a part of it.
    const MIXES_RUNS: u8 = 4;
    pub const ALL_FLAGS: u8 = Self::LACKS_MARKS | Self::HAS_UNDO | Self::MIXES_RUNS;

    fn joined(self, later: Self) -> Self {
        Self {
            run: later.run,
            first: self.first.min(later.first),
            last: self.last.max(later.last),
            events: self.events.saturating_add(later.events),
            digest: self.digest.wrapping_add(later.digest),
            flags: self.flags | later.flags | if self.run == later.run { 0 } else { Self::MIXES_RUNS },
        }
    }
}

#[derive(Default)]
struct Book {
    /// The receipts are in order of arrival.
    receipts: Vec<Receipt>,
    digest: u64,
}

/// The book is boxed, so that a signal that was never replayed pays for one pointer.
#[derive(Default)]
pub struct Receipts(Option<Box<Book>>);

impl Footprint for Receipt {}
footprint!(Book: receipts);
footprint!(Receipts: 0);

impl Receipts {
    pub fn all(&self) -> &[Receipt] {
        self.0.as_ref().map_or(&[], |book| &book.receipts)
    }

    /// Returns the wrapping sum of all their digests.
    pub fn digest(&self) -> u64 {
        self.0.as_ref().map_or(0, |book| book.digest)
    }

    pub fn add(&mut self, receipt: Receipt) {
        let book = self.0.get_or_insert_default();
        book.digest = book.digest.wrapping_add(receipt.digest);
        book.receipts.push(receipt);
        if book.receipts.len() == MOST_RECEIPTS {
            fold(&mut book.receipts, receipt.run.saturating_sub(RUNS_KEPT_APART));
        }
    }

    pub fn note_lost_marks(&mut self) {
        self.0.iter_mut().flat_map(|book| &mut book.receipts).for_each(|receipt| receipt.flags |= Receipt::LACKS_MARKS);
    }

    pub fn save(&self, signal: usize, emit: &mut impl FnMut(Row<'_>)) {
        for Receipt { run, first, last, events, digest, flags } in self.all() {
            let section = Section { signal, number: (*run).into(), ..Section::of(Topic::Receipt) };
            let mut key = [*flags; 9];
            key[..8].copy_from_slice(&digest.to_le_bytes());
            emit(Row { section, key: &key, item: None, numbers: &[*first, *last, *events] });
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>) -> Option<()> {
        let (None, &[first, last, events]) = (row.item, row.numbers) else { return None };
        let (digest, &[flags]) = row.key.split_first_chunk()? else { return None };
        ensure(0 <= first && first <= last && last <= LATEST_MS && events > 0 && flags <= Receipt::ALL_FLAGS)?;
        ensure(self.all().len() + 1 < MOST_RECEIPTS)?;
        let (run, digest) = (row.section.number.try_into().ok()?, u64::from_le_bytes(*digest));
        self.add(Receipt { run, first, last, events, digest, flags });
        Some(())
    }
}

/// Joins neighbours within ever longer spans, the oldest first, until few enough are left.
fn fold(receipts: &mut Vec<Receipt>, first_recent_run: u32) {
    let newest = receipts.split_off(receipts.len() - KEPT_APART);
    for span in SPANS_MS {
        join_oldest(receipts, |earlier, later| {
            let Receipt { first, last, .. } = earlier.joined(later);
            (earlier.run == later.run || later.run < first_recent_run) && last - first <= last % span
        });
    }
    // Only run numbers that do not rise can leave anything for this.
    join_oldest(receipts, |_, _| true);
    receipts.extend(newest);
}

fn join_oldest(receipts: &mut Vec<Receipt>, may_join: impl Fn(Receipt, Receipt) -> bool) {
    let mut excess = receipts.len().saturating_sub(LEFT_BY_A_FOLD);
    if excess == 0 {
        return;
    }
    receipts.dedup_by(|later, earlier| {
        let is_joined = excess > 0 && may_join(*earlier, *later);
        if is_joined {
            (*earlier, excess) = (earlier.joined(*later), excess - 1);
        }
        is_joined
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folded_receipts_stay_few_and_add_up_to_the_events_in_their_order() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (longest_gap, events_per_run, has_rising_runs) = (1 << rng.u32(..27), 1 << rng.u32(..15), seed % 4 > 0);
            let (mut receipts, mut sent, mut time, mut run) = (Receipts::default(), Vec::new(), 0, 1);
            for _ in 0..20_000 {
                time += rng.i64(0..longest_gap);
                if rng.u32(..events_per_run) == 0 {
                    (run, time) = (if has_rising_runs { run + 1 } else { rng.u32(..9) }, rng.i64(time / 2..=time));
                }
                sent.push(Receipt { run, first: time, last: time, events: 1, digest: rng.u64(..), flags: rng.u8(..4) });
                receipts.add(sent[sent.len() - 1]);
                assert!(receipts.all().len() < MOST_RECEIPTS);
            }
            let mut rest = &sent[..];
            for receipt in receipts.all() {
                let own = rest.split_off(..receipt.events as usize).unwrap();
                let times = || own.iter().map(|event| event.first);
                assert_eq!((times().min(), times().max()), (Some(receipt.first), Some(receipt.last)));
                assert_eq!(own.iter().fold(0, |sum, event| event.digest.wrapping_add(sum)), receipt.digest);
                let mixed = if own.iter().all(|event| event.run == receipt.run) { 0 } else { Receipt::MIXES_RUNS };
                assert_eq!(own.iter().fold(mixed, |flags, event| flags | event.flags), receipt.flags);
                assert!(rest.len() >= KEPT_APART || own.len() == 1);
                let is_recent = has_rising_runs && receipt.run + RUNS_KEPT_APART >= run;
                assert!(!is_recent || own[0].run == receipt.run, "seed {seed}");
            }
            assert!(rest.is_empty());
        }
    }
}
