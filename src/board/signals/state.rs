//! An actor's toggle or rating of an item, and the number that stores it.

use crate::board::definition::{SignalKind, Timing};
use crate::board::items::Key;
use crate::collections::varint::{unzigzag, zigzag};

/// Enough for any time. Numbers that hold a time keep something else in the bits above.
pub const TIME_BITS: u32 = 48;
const NEVER_ADDED: u64 = 1;
const PERHAPS_ADDED: u64 = 2;
/// A later era is stored as this one. Such a toggle seems wiped sooner, so its undo can miss a window but not overdraw it.
const LARGEST_ERA: u32 = 2 * (u16::MAX as u32 - 2);

/// When a toggle with `"timing": "first"` was first turned on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum First {
    Imported,
    At(i64),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct State {
    /// A rating in millionths, or 0 for a toggle that is on.
    pub value: Option<i64>,
    pub first: Option<First>,
}

impl State {
    pub fn decode(kind: SignalKind, number: u64) -> Self {
        if kind != SignalKind::Toggle(Timing::First) {
            return Self { value: Some(unzigzag(number)), first: None };
        }
        let first = (number >> 1).checked_sub(1).map_or(First::Imported, |time| First::At(time as i64));
        Self { value: (number & 1 == 1).then_some(0), first: Some(first) }
    }

    /// The time to which a change of the toggle at `at` goes in timed windows, if it goes there.
    pub fn added_at(self, at: i64) -> Option<i64> {
        match self.first {
            None => Some(at),
            Some(First::At(first)) => Some(first),
            Some(First::Imported) => None,
        }
    }

    /// `None` if there is nothing to store.
    pub fn encode(self) -> Option<u64> {
        let is_on = u64::from(self.value.is_some());
        match self.first {
            None => self.value.map(zigzag),
            Some(First::Imported) => Some(is_on),
            Some(First::At(time)) => Some((time as u64 + 1) << 1 | is_on),
        }
    }
}

/// Whether a toggle's switch-on went into the timed windows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Added {
    /// With the era that `Wipes` gave it, which is even.
    InEra(u32),
    /// An import set it.
    Never,
    /// Format 2 did not store this.
    Perhaps,
}

/// When and how a state that stands was set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StateTime {
    pub at: i64,
    pub added: Added,
}

impl StateTime {
    pub fn decode(number: u64) -> Self {
        let added = match number >> TIME_BITS {
            0 => Added::InEra(0),
            NEVER_ADDED => Added::Never,
            PERHAPS_ADDED => Added::Perhaps,
            code => Added::InEra(2 * (code - 2) as u32),
        };
        Self { at: time_in(number), added }
    }

    pub fn encode(self) -> u64 {
        let code = match self.added {
            Added::InEra(0) => 0,
            Added::Never => NEVER_ADDED,
            Added::Perhaps => PERHAPS_ADDED,
            Added::InEra(era) => u64::from(era.min(LARGEST_ERA) / 2) + 2,
        };
        code << TIME_BITS | self.at as u64
    }
}

pub fn time_in(number: u64) -> i64 {
    (number & ((1 << TIME_BITS) - 1)) as i64
}

/// Orders times newest first, and an unknown one last.
pub fn key_of_time(time: Option<i64>) -> Key {
    time.map_or(1, |time| time as Key + 2)
}

pub fn time_of_key(key: Key) -> Option<i64> {
    key.checked_sub(2).map(|time| time as i64)
}
