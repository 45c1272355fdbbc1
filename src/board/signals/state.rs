//! An actor's toggle or rating of an item, and the number that stores it.

use crate::board::definition::{SignalKind, Timing};
use crate::board::items::Key;
use crate::collections::varint::{unzigzag, zigzag};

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

/// Orders times newest first, and an unknown one last.
pub fn key_of_time(time: Option<i64>) -> Key {
    time.map_or(1, |time| time as Key + 2)
}

pub fn time_of_key(key: Key) -> Option<i64> {
    key.checked_sub(2).map(|time| time as i64)
}
