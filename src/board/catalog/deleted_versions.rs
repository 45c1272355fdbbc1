//! The versions that items had when they were deleted, so that a delayed update can't bring one back.

use xxhash_rust::xxh3::xxh3_128;

use super::Update;
use crate::board::clock::Clock;
use crate::board::definition::LATEST_MS;
use crate::board::records::{ExpiringRecords, Stamped};
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::footprint;
use crate::collections::varint::{unzigzag, zigzag};

/// A digest stands for a feed and an item, so that a deleted item's id is not kept.
type Digest = [u8; 16];

/// Each lasts for the board's `lateness`.
#[derive(Default)]
pub struct DeletedVersions {
    pub records: ExpiringRecords,
}

footprint!(DeletedVersions: records);

fn digest(feed: &str, item: &[u8]) -> Digest {
    xxh3_128(&[feed.as_bytes(), b" ", item].concat()).to_le_bytes()
}

impl DeletedVersions {
    pub fn add(&mut self, item: &[u8], feed: &str, version: i64, clock: &Clock) {
        self.records.set(&digest(feed, item), Stamped { stamp: clock.stored_time(), number: zigzag(version) }, clock);
    }

    /// An equal version is taken, so that an item that was deleted by mistake can be sent again.
    pub fn refuse(&self, item: &[u8], update: &Update<'_>, clock: &Clock) -> bool {
        let (Some(version), false) = (update.version, self.records.is_empty()) else { return false };
        let deleted = self.records.get(&digest(update.feed, item), clock.late_bound_at(clock.write_time()));
        deleted.is_some_and(|record| version < unzigzag(record.number))
    }

    pub fn save(&self, clock: &Clock, emit: &mut impl FnMut(Row<'_>)) {
        for (key, Stamped { stamp, number }) in self.records.live(clock) {
            let numbers = &[stamp, unzigzag(number)];
            emit(Row { section: Section::of(Topic::DeletedVersion), key, item: None, numbers });
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, clock: &Clock) -> Option<()> {
        let (None, &[stamp @ 0..=LATEST_MS, version]) = (row.item, row.numbers) else { return None };
        ensure(row.key.len() == size_of::<Digest>())?;
        self.records.set(row.key, Stamped { stamp, number: zigzag(version) }, clock);
        Some(())
    }
}
