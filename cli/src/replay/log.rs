//! The events of all the files, checked and put in order of time, in bounded memory.

use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use super::Options;
use super::segments;
use super::signals::{Action, Meaning, Signals};
use super::sorted::{Sorted, Sorter};
use super::source::{Lesson, Omissions, Row, Sink, Source};
use crate::board::Rules;
use crate::receipts;

/// The value of an undo, in `HOT.REPLAY`.
const UNDO: &[u8] = b"undo";
/// A key is the time, the file and the line. The line has these low bits.
const LINE_BITS: u32 = 40;
const LINE_MASK: u64 = (1 << LINE_BITS) - 1;
/// The bytes that the signal and the lengths take at the start of a sorted value.
const HEAD: usize = 6;

/// An event, without its contents.
#[derive(Clone, Copy)]
pub struct Place {
    /// In the sorted log.
    pub position: usize,
    pub time: i64,
    pub file: usize,
    pub line: u64,
    /// Among the board's signals.
    pub signal: usize,
}

pub struct Event<'a> {
    pub place: Place,
    pub item: &'a [u8],
    pub actor: &'a [u8],
    /// As `HOT.REPLAY` takes it, and the same however the file spells it.
    pub value: &'a [u8],
    /// The values of the log's segments, packed. The fingerprint does not depend on them.
    pub segments: &'a [u8],
}

impl Event<'_> {
    pub fn fingerprint(&self) -> u64 {
        receipts::fingerprint(self.place.time, self.item, self.actor, self.value)
    }

    pub fn is_undo(&self) -> bool {
        self.value == UNDO
    }
}

pub struct File {
    pub name: String,
    /// From its first event to its last. `None` if it has none.
    pub times: Option<RangeInclusive<i64>>,
    /// A bit for each signal that it has, and for each that it undoes.
    signals: u32,
    undone: u32,
    is_newest_first: bool,
}

impl File {
    pub fn has(&self, signal: usize) -> bool {
        self.signals >> signal & 1 == 1
    }

    pub fn undoes(&self, signal: usize) -> bool {
        self.undone >> signal & 1 == 1
    }

    /// Turns a line into its rank among equal times, and back.
    fn flip(&self, line: u64) -> u64 {
        if self.is_newest_first { LINE_MASK - line } else { line }
    }
}

pub struct Log {
    /// A value is the signal, the lengths of the event's value (one byte), item and actor (two each), and then the
    /// event's value, item, actor and segments.
    sorted: Sorted,
    pub signals: Vec<String>,
    /// The names that `--in` gives, in the order of each event's values.
    pub segments: Vec<String>,
    pub files: Vec<File>,
    pub events: usize,
    /// Rows with an amount of 0, which are no events.
    pub zeros: u64,
    pub omissions: Omissions,
}

/// One reading of the files.
struct Loader<'a, 'b> {
    signals: &'b mut Signals<'a>,
    sorter: Sorter,
    /// The last is being read.
    files: Vec<File>,
    events: usize,
    zeros: u64,
    record: Vec<u8>,
}

impl Sink for Loader<'_, '_> {
    type Signal = Meaning;

    fn is_rating(&self, signal: &str) -> bool {
        self.signals.is_rating(signal)
    }

    fn find(&mut self, signal: &[u8]) -> Result<Option<Meaning>> {
        self.signals.find(signal)
    }

    fn take(&mut self, meaning: Meaning, row: Row<'_>) -> Result<()> {
        let (record, index) = (&mut self.record, self.files.len() - 1);
        record.clear();
        record.extend([meaning.signal as u8, 0]);
        record.extend((row.item.len() as u16).to_le_bytes());
        record.extend((row.actor.len() as u16).to_le_bytes());
        match self.signals.action(meaning, &row)? {
            Action::Plain => {}
            Action::Value(value) => write!(record, "{value}")?,
            Action::Undo => {
                record.extend(UNDO);
                self.files[index].undone |= 1 << meaning.signal;
            }
            Action::Nothing => {
                self.zeros += 1;
                return Ok(());
            }
        }
        record[1] = (record.len() - HEAD) as u8;
        record.extend_from_slice(row.item);
        record.extend_from_slice(row.actor);
        row.segments.iter().for_each(|value| segments::pack(value, record));
        let file = &mut self.files[index];
        let (first, last) = file.times.take().map_or((row.time, row.time), RangeInclusive::into_inner);
        (file.times, self.events) = (Some(first.min(row.time)..=last.max(row.time)), self.events + 1);
        file.signals |= 1 << meaning.signal;
        let key = (row.time as u128) << 64 | u128::from((index as u64) << LINE_BITS | file.flip(row.line));
        self.sorter.insert(&key.to_be_bytes(), record)
    }
}

impl Log {
    /// Reads the files again if they show something that changes how their earlier rows are read or ordered.
    pub fn read(sources: &mut [Source<'_>], rules: &Rules, options: &Options) -> Result<Self> {
        let mut signals = Signals::new(rules, options);
        loop {
            let (files, record, mut omissions, mut lesson) =
                (Vec::new(), Vec::new(), Omissions::default(), Lesson::Nothing);
            let mut loader =
                Loader { signals: &mut signals, sorter: Sorter::new(), files, events: 0, zeros: 0, record };
            for source in &mut *sources {
                loader.files.push(File {
                    name: source.name(),
                    times: None,
                    signals: 0,
                    undone: 0,
                    is_newest_first: source.is_newest_first,
                });
                lesson = lesson.max(source.read(&mut loader, &mut omissions)?);
            }
            let Loader { sorter, files, events, zeros, .. } = loader;
            if !(signals.finish() | put_oldest_first(sources, &files)) && lesson == Lesson::Nothing {
                ensure!(events > 0 || zeros > 0, omissions.no_events(sources));
                let signals = rules.signals.keys().cloned().collect();
                let segments = options.columns.segments.iter().map(|segment| segment.name.clone()).collect();
                return Ok(Self { sorted: sorter.finish()?, signals, segments, files, events, zeros, omissions });
            }
        }
    }

    /// From its first event to its last. `None` if it has none.
    pub fn times(&self) -> Option<RangeInclusive<i64>> {
        let ranges = || self.files.iter().filter_map(|file| file.times.as_ref());
        Some(*ranges().map(RangeInclusive::start).min()?..=*ranges().map(RangeInclusive::end).max()?)
    }

    /// Whether some file reaches into that span.
    pub fn touches(&self, first: i64, last: i64) -> bool {
        self.files
            .iter()
            .filter_map(|file| file.times.as_ref())
            .any(|times| *times.start() <= last && first <= *times.end())
    }

    pub fn name_of(&self, place: Place) -> String {
        format!("{}: line {}", self.files[place.file].name, place.line)
    }

    /// In order of time, then of the files, and then as each file has them from its oldest end.
    pub fn for_each(&self, mut each: impl FnMut(Event<'_>) -> Result<()>) -> Result<()> {
        let mut position = 0;
        self.sorted.for_each(|key, record| {
            let key = u128::from_be_bytes(key.try_into()?);
            let (time, file) = ((key >> 64) as i64, (key as u64 >> LINE_BITS) as usize);
            let line = self.files[file].flip(key as u64 & LINE_MASK);
            let (value, rest) = record[HEAD..].split_at(record[1].into());
            let (item, rest) = rest.split_at(u16::from_le_bytes([record[2], record[3]]).into());
            let (actor, segments) = rest.split_at(u16::from_le_bytes([record[4], record[5]]).into());
            let place = Place { position, time, file, line, signal: record[0].into() };
            position += 1;
            each(Event { place, item, actor, value, segments })
        })
    }
}

/// Ties go by the order of the files, and a pattern such as `events.log*` gives the newest first.
/// Returns whether it has changed the order of any two that have a time in common.
fn put_oldest_first(sources: &mut [Source<'_>], files: &[File]) -> bool {
    let mut spans = Vec::from_iter(files.iter().map(|file| file.times.clone().map(RangeInclusive::into_inner)));
    let is_misplaced = |(at, later): (usize, &Option<(i64, i64)>)| {
        later.is_some_and(|later| spans[..at].iter().flatten().any(|earlier| later < *earlier && later.1 >= earlier.0))
    };
    if !spans.iter().enumerate().any(is_misplaced) {
        return false;
    }
    for next in 1..spans.len() {
        let place = spans[..next].partition_point(|span| *span <= spans[next]);
        spans[place..=next].rotate_right(1);
        sources[place..=next].rotate_right(1);
    }
    true
}
