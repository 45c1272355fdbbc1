//! What a consumer stores beside its rows: how far it has applied each recent epoch.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;

use crate::refusal::{Refusable, invalid, quoted};

/// The epochs that began last are always remembered: those of 24 loads, and the one before them.
pub const RECENT_EPOCHS: usize = 25;
const LONGEST_TEXT: usize = 1_024;
/// So many epochs fit in `LONGEST_TEXT`. The places beyond the recent epochs go to the epochs that boards came from.
const MOST_EPOCHS: usize = 32;
const VERSION: u8 = 1;
/// Each number takes so many bytes, which is enough for any time in milliseconds.
const NUMBER_BYTES: usize = 7;
pub const LARGEST_NUMBER: i64 = (1 << (8 * NUMBER_BYTES)) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EpochId {
    /// The time is by the server's clock, and is later than the previous epoch's. It is 0 for the rows of an earlier
    /// release.
    pub began: i64,
    pub random: i64,
}

/// The default is the cursor `0`, which covers nothing.
#[derive(Clone, Default)]
pub struct Cursor {
    /// The last position that was applied in each epoch. Those that a board has had most lately come first.
    applied: Vec<(EpochId, i64)>,
    /// An epoch that began before this time may have been applied, even if it is not in `applied`.
    forgotten_before: i64,
    /// How many epochs it has dropped.
    pub(super) forgotten_count: i64,
}

impl Cursor {
    pub fn parse(text: &[u8]) -> Refusable<Self> {
        let unreadable = || invalid!("the cursor must be 0, or one that HOT.DRAIN gave, not {}", quoted(text));
        if text == b"0" { Ok(Self::default()) } else { Self::decode(text).ok_or_else(unreadable) }
    }

    fn decode(text: &[u8]) -> Option<Self> {
        if text.len() > LONGEST_TEXT {
            return None;
        }
        let bytes = BASE64.decode(text).ok()?;
        let (summed @ [VERSION, numbers @ ..], checksum) = bytes.split_last_chunk()? else { return None };
        let (numbers, []) = numbers.as_chunks::<NUMBER_BYTES>() else { return None };
        let number = |bytes: &[u8; NUMBER_BYTES]| bytes.iter().fold(0, |sum, byte| sum << 8 | i64::from(*byte));
        let numbers = Vec::from_iter(numbers.iter().map(number));
        let [forgotten_before @ (1..), forgotten_count, ref applied @ ..] = numbers[..] else { return None };
        let (applied, []) = applied.as_chunks() else { return None };
        let applied = applied.iter().map(|&[began, random, position]| (EpochId { began, random }, position)).collect();
        (crc32fast::hash(summed).to_be_bytes() == *checksum).then_some(Self {
            applied,
            forgotten_before,
            forgotten_count,
        })
    }

    /// Returns whether it is `0`.
    pub fn is_start(&self) -> bool {
        self.forgotten_before == 0
    }

    pub(super) fn position_in(&self, epoch: EpochId) -> Option<i64> {
        self.applied.iter().find(|(id, _)| *id == epoch).map(|(_, position)| *position)
    }

    pub(super) fn may_have_forgotten(&self, epoch: EpochId) -> bool {
        epoch.began < self.forgotten_before && self.position_in(epoch).is_none()
    }

    /// Returns the cursor that also covers these positions, of which the board's newest epoch comes first.
    pub(super) fn extended(&self, reached: impl Iterator<Item = (EpochId, i64)>) -> Self {
        let furthest = |(id, position): (EpochId, i64)| (id, position.max(self.position_in(id).unwrap_or(0)));
        let mut applied = Vec::from_iter(reached.map(furthest));
        let others = Vec::from_iter(self.applied.iter().filter(|(id, _)| applied.iter().all(|(new, _)| new != id)));
        applied.extend(others);

        // An earlier release kept no epochs, so any rows of it but those that came first may have been applied.
        let mut next = Self { applied: Vec::new(), forgotten_before: self.forgotten_before.max(1), ..*self };
        let mut by_age = Vec::from_iter(0..applied.len());
        by_age.sort_by_key(|at| std::cmp::Reverse(applied[*at].0.began));
        let recent = &by_age[..RECENT_EPOCHS.min(by_age.len())];
        let mut spare_places = 0..MOST_EPOCHS - RECENT_EPOCHS;
        for (at, (id, position)) in applied.into_iter().enumerate() {
            if recent.contains(&at) || spare_places.next().is_some() {
                next.applied.push((id, position));
            } else {
                next.forgotten_before = next.forgotten_before.max(id.began + 1);
                next.forgotten_count += 1;
            }
        }
        next
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_start() {
            return f.write_str("0");
        }
        let applied = self.applied.iter().flat_map(|(id, position)| [id.began, id.random, *position]);
        let mut bytes = vec![VERSION];
        for number in [self.forgotten_before, self.forgotten_count].into_iter().chain(applied) {
            bytes.extend(&number.to_be_bytes()[size_of::<i64>() - NUMBER_BYTES..]);
        }
        bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
        f.write_str(&BASE64.encode(bytes))
    }
}
