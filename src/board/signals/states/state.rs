//! An actor's toggle or rating of an item, and the number that stores it.

use crate::board::definition::{SignalKind, Timing};
use crate::board::items::{Key, UNLISTED};
use crate::collections::varint::{unzigzag, zigzag};
use crate::collections::{Id, Pairs};

/// Any time fits in so many bits. Numbers that hold a time keep something else in the bits above.
const TIME_BITS: u32 = 48;
const NEVER_ADDED: u64 = 1;
const PERHAPS_ADDED: u64 = 2;
/// A later era is stored as this one. Such a toggle seems wiped sooner, so its undo can miss a window but not overdraw
/// it.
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
    /// Only a state that stands can have a time.
    pub time: Option<StateTime>,
    /// A toggle that is on was turned on in the segments of this set.
    pub segments: Option<Id>,
}

/// How a signal's states are stored as numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Toggle,
    ToggleWithFirst,
    Rating,
}

impl Layout {
    pub fn of(kind: SignalKind) -> Self {
        match kind {
            SignalKind::Toggle(Timing::Event) => Self::Toggle,
            SignalKind::Toggle(Timing::First) => Self::ToggleWithFirst,
            _ => Self::Rating,
        }
    }

    pub fn decode(self, number: u64, time: Option<u64>) -> State {
        let time = time.map(StateTime::decode);
        if self != Self::ToggleWithFirst {
            return State { value: Some(unzigzag(number)), first: None, time, segments: None };
        }
        let first = (number >> 1).checked_sub(1).map_or(First::Imported, |time| First::At(time as i64));
        State { value: (number & 1 == 1).then_some(0), first: Some(first), time, segments: None }
    }
}

/// One actor's states. Some may be of deleted items, or be toggles that are off and keep only their first time.
#[derive(Clone, Copy)]
pub struct ActorStates<'a> {
    pub layout: Layout,
    pub states: Pairs<'a>,
    pub times: Option<Pairs<'a>>,
}

impl ActorStates<'_> {
    pub fn ids(self) -> impl Iterator<Item = Id> {
        self.states.iter().map(|(id, _)| id)
    }

    /// Returns the state on an item, without looking up its time.
    pub fn undated(&self, id: Id) -> State {
        self.states.get(id).map(|number| self.layout.decode(number, None)).unwrap_or_default()
    }

    /// Returns the items on which a state stands.
    pub fn standing(self) -> impl Iterator<Item = Id> {
        self.states
            .iter()
            .filter(move |(_, number)| self.layout.decode(*number, None).value.is_some())
            .map(|(id, _)| id)
    }

    /// Returns the items whose states have a time, each with that time.
    pub fn dated(self) -> impl Iterator<Item = (Id, i64)> {
        self.times.into_iter().flat_map(Pairs::iter).map(|(id, number)| (id, time_in(number)))
    }

    pub fn time_of(&self, id: Id) -> Option<i64> {
        self.times?.get(id).map(time_in)
    }
}

impl State {
    /// Returns the time of the event that set the state. A time that a clock repair has left after `now` is ignored.
    pub fn set_at(self, now: i64) -> Option<i64> {
        self.time.map(|time| time.at).filter(|at| *at <= now)
    }

    pub fn roster_key(self) -> Key {
        if self.value.is_some() { key_of_time(self.time.map(|time| time.at)) } else { UNLISTED }
    }

    /// Returns the time to which a change of the toggle at `at` goes in timed windows, if it goes there.
    pub fn added_at(self, at: i64) -> Option<i64> {
        match self.first {
            None => Some(at),
            Some(First::At(first)) => Some(first),
            Some(First::Imported) => None,
        }
    }

    /// Returns `None` if there is nothing to store.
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
    /// The switch-on was added in this era, which `Wipes` gave it and which is even.
    InEra(u32),
    /// An import set the toggle.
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

fn time_in(number: u64) -> i64 {
    (number & ((1 << TIME_BITS) - 1)) as i64
}

/// Orders times newest first, and an unknown one last.
pub fn key_of_time(time: Option<i64>) -> Key {
    time.map_or(1, |time| time as Key + 2)
}

pub fn time_of_key(key: Key) -> Option<i64> {
    key.checked_sub(2).map(|time| time as i64)
}
