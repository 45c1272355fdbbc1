//! The rows in which each part of a board is saved, loaded and digested.

use super::items::FIRST_SET;
use crate::collections::Id;

/// The numbers are part of the format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Definition = 0,
    Zone = 1,
    Time = 2,
    Item = 3,
    Visibility = 4,
    Data = 5,
    Tag = 6,
    Pair = 7,
    Imported = 8,
    LimitCounter = 9,
    Token = 10,
    Cell = 11,
    BatchRow = 12,
    WaitingRow = 13,
    Feed = 14,
    Blocked = 15,
    Journal = 16,
    Wipe = 17,
    JournalEntry = 18,
    Fingerprints = 19,
    Origin = 20,
    LatestEvent = 21,
    Era = 22,
    ValueWipe = 23,
    DeletedVersion = 24,
    FirstStep = 25,
    DrainPositions = 26,
    Epoch = 27,
    QueuedEvent = 28,
    QueuedImport = 29,
    Receipt = 30,
    SegmentItem = 31,
    SegmentSet = 32,
    SegmentAdded = 33,
    StateSegments = 34,
    Person = 35,
}

impl Topic {
    pub const ALL: [Self; 36] = [
        Self::Definition,
        Self::Zone,
        Self::Time,
        Self::Item,
        Self::Visibility,
        Self::Data,
        Self::Tag,
        Self::Pair,
        Self::Imported,
        Self::LimitCounter,
        Self::Token,
        Self::Cell,
        Self::BatchRow,
        Self::WaitingRow,
        Self::Feed,
        Self::Blocked,
        Self::Journal,
        Self::Wipe,
        Self::JournalEntry,
        Self::Fingerprints,
        Self::Origin,
        Self::LatestEvent,
        Self::Era,
        Self::ValueWipe,
        Self::DeletedVersion,
        Self::FirstStep,
        Self::DrainPositions,
        Self::Epoch,
        Self::QueuedEvent,
        Self::QueuedImport,
        Self::Receipt,
        Self::SegmentItem,
        Self::SegmentSet,
        Self::SegmentAdded,
        Self::StateSegments,
        Self::Person,
    ];

    /// A key lasts for the rows that follow, unless each row would copy it: a small snapshot must not make a huge
    /// board.
    pub fn spend(self, key: &mut Vec<u8>) {
        if matches!(self, Self::Data | Self::Fingerprints | Self::QueuedEvent | Self::QueuedImport) {
            key.clear();
        }
    }

    /// Returns true if the number of such a section stands for a set of segments.
    pub fn remembers_segments(self) -> bool {
        matches!(self, Self::JournalEntry | Self::StateSegments)
    }
}

/// What a run of rows is about. Fields that don't apply are 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Section {
    pub topic: Topic,
    pub window: usize,
    pub signal: usize,
    /// The number of a period or step.
    pub number: i64,
}

impl Section {
    pub fn of(topic: Topic) -> Self {
        Self { topic, window: 0, signal: 0, number: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub section: Section,
    pub key: &'a [u8],
    pub item: Option<Id>,
    /// A row has at most three numbers.
    pub numbers: &'a [i64],
}

/// Sets are numbered from 1 in rows, and 0 means that there is none.
pub fn number_of_set(set: Option<Id>) -> i64 {
    set.map_or(0, |set| i64::from(set - FIRST_SET) + 1)
}

pub fn set_of_number(number: i64) -> Option<Id> {
    (number > 0).then(|| FIRST_SET + (number - 1) as Id)
}

pub fn ensure(holds: bool) -> Option<()> {
    holds.then_some(())
}
