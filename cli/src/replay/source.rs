//! One file of a log, as rows whose cells have been read. It remembers what the file has shown about itself.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;

use super::Options;
use super::columns::WANTED;
use super::segments::SegmentColumn;
use crate::board::{EARLIEST_TIME, LONGEST_ID};
use crate::input::Input;
use crate::input::fault::{Ambiguous, Empty, Line, Widespread};
use crate::input::header::MissingColumns;
use crate::input::number::Numbers;
use crate::input::rows::Rows;
use crate::input::time::Times;
use crate::text::{self, quoted};

/// As far as the module lets an event be ahead.
const CLOCK_SKEW: i64 = 300_000;
const MOST_INVALID_ROWS_SHOWN: usize = 5;
const MOST_UNKNOWN_NAMES_SHOWN: usize = 8;

pub struct Row<'a> {
    pub line: u64,
    pub time: i64,
    pub item: &'a [u8],
    pub actor: &'a [u8],
    pub value: Option<Decimal>,
    pub is_undo: bool,
    /// A value for each `--in`, which is empty for none.
    pub segments: &'a [&'a [u8]],
}

/// What the rows are read for.
pub trait Sink {
    type Signal;

    fn is_rating(&self, signal: &str) -> bool;

    /// `None` if its rows are passed over.
    fn find(&mut self, signal: &[u8]) -> Result<Option<Self::Signal>>;

    fn take(&mut self, signal: Self::Signal, row: Row<'_>) -> Result<()>;
}

/// The rows that gave no event.
#[derive(Default)]
pub struct Omissions {
    pub unknown: u64,
    unknown_names: BTreeSet<String>,
    pub invalid: u64,
    pub first_invalid: Vec<String>,
    /// In an access log.
    pub other_requests: u64,
}

/// What a reading found out too late for some of its rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lesson {
    Nothing,
    Direction,
    Spelling,
}

pub struct Source<'a> {
    options: &'a Options,
    input: Input,
    times: Times,
    numbers: Numbers,
    latest_allowed: i64,
    pub is_newest_first: bool,
}

impl<'a> Source<'a> {
    pub fn new(path: &Path, zone: &TimeZone, day_starts: Time, options: &'a Options) -> Self {
        Self {
            options,
            input: Input::new(path),
            times: Times::new(zone.clone(), day_starts, &options.spelling.times),
            numbers: Numbers::new(options.spelling.decimal),
            latest_allowed: Timestamp::now().as_millisecond() + CLOCK_SKEW,
            is_newest_first: false,
        }
    }

    pub fn name(&self) -> String {
        self.input.name()
    }

    pub fn read(&mut self, sink: &mut impl Sink, omissions: &mut Omissions) -> Result<Lesson> {
        let Options { columns, layout, files, .. } = self.options;
        match self.read_rows(sink, omissions) {
            // A log that has just been rotated may have nothing yet.
            Err(error) if error.is::<Empty>() && files.len() > 1 => Ok(Lesson::Nothing),
            Err(error) => Err(match error.downcast_ref::<MissingColumns>() {
                Some(missing) => anyhow!("{error:#}; {}", columns.advice(missing, layout)),
                None => error,
            }
            .context(self.name())),
            lesson => lesson,
        }
    }

    fn read_rows(&mut self, sink: &mut impl Sink, omissions: &mut Omissions) -> Result<Lesson> {
        let Options { columns, layout, spelling, .. } = self.options;
        let wanted = columns.wanted(layout, |signal| sink.is_rating(signal));
        let mut rows = Rows::new(self.input.open(spelling.encoding, "Checking")?, spelling.encoding, layout, wanted)?;
        self.numbers.expects_points = rows.suggests_decimal_points();
        let (mut direction, mut first_ambiguity) = (Direction::default(), None);
        while rows.advance()? {
            let line = rows.line;
            let taken = rows.cells().and_then(|cells| {
                omissions.other_requests += u64::from(cells.is_none());
                cells.map_or(Ok(None), |cells| self.take(cells, line, sink, omissions).context(Line(line)))
            });
            match taken {
                Ok(time) => time.into_iter().for_each(|time| direction.note(time)),
                Err(error) if error.is::<Ambiguous>() => _ = first_ambiguity.get_or_insert(error),
                Err(error) => self.pass_over(error, &rows, omissions)?,
            }
        }
        if self.times.hindsight.finish() | self.numbers.hindsight.finish() {
            return Ok(Lesson::Spelling);
        }
        first_ambiguity.map_or(Ok(()), Err)?;
        let was_newest_first = std::mem::replace(&mut self.is_newest_first, direction.is_newest_first());
        Ok(if self.is_newest_first == was_newest_first { Lesson::Nothing } else { Lesson::Direction })
    }

    /// Gives the error back, unless the row may be left out.
    fn pass_over(&self, error: Error, rows: &Rows<'_, WANTED>, omissions: &mut Omissions) -> Result<()> {
        if error.is::<Widespread>() {
            return Err(error);
        } else if !self.options.skip_invalid {
            // A segment's column is never the cause, and a later line of JSON may yet have it.
            let is_cause = |missing: &MissingColumns| self.options.columns.lacking_segment(missing).is_none();
            return Err(match rows.missing_columns().filter(is_cause) {
                Some(missing) => missing.into(),
                None => anyhow!("{error:#} (--skip-invalid passes over such rows)"),
            });
        }
        omissions.invalid += 1;
        if omissions.first_invalid.len() < MOST_INVALID_ROWS_SHOWN {
            omissions.first_invalid.push(format!("{}: {error:#}", self.name()));
        }
        Ok(())
    }

    /// Returns the row's time, unless its signal is passed over.
    fn take(
        &mut self,
        cells: [&[u8]; WANTED],
        line: u64,
        sink: &mut impl Sink,
        omissions: &mut Omissions,
    ) -> Result<Option<i64>> {
        let [time_cell, signal, item, actor, value, op, rating, mut segments @ ..] = cells;
        let [actor, value, op, rating] = [actor, value, op, rating].map(empty_if_null);
        let name = self.options.columns.only_signal(&self.options.layout).map_or(signal, str::as_bytes);
        ensure!(
            signal.is_empty() || signal.eq_ignore_ascii_case(name),
            Widespread("--as is for a log with no signal column".into())
        );
        ensure!(!name.is_empty(), "the signal is empty; if this is no event but, say, a row of totals, remove it");
        let Some(signal) = sink.find(name)? else {
            omissions.unknown += 1;
            if omissions.unknown_names.len() < MOST_UNKNOWN_NAMES_SHOWN {
                omissions.unknown_names.insert(quoted(name));
            }
            return Ok(None);
        };
        // Both are read before either can fail, since each may show how the file is spelled.
        let (time, value) = (self.times.parse(time_cell), if rating.is_empty() { value } else { rating });
        let value = (!value.is_empty()).then(|| self.numbers.parse(value)).transpose();
        let (time, value) = (time?, value?);
        ensure!(time <= self.latest_allowed, "the time {} is in the future: {}", quoted(time_cell), text::time(time));
        ensure!(time >= EARLIEST_TIME, "the time {} is before March 1973", quoted(time_cell));
        ensure!(!item.is_empty(), "the item is empty");
        for (what, id) in [("item", item), ("actor", actor)] {
            ensure!(id.len() <= LONGEST_ID, "the {what} {} is longer than {LONGEST_ID} bytes", quoted(id));
        }
        let segments = &mut segments[..self.options.columns.segments.len()];
        for (SegmentColumn { name, .. }, cell) in self.options.columns.segments.iter().zip(&mut *segments) {
            ensure!(cell.len() <= LONGEST_ID, "the {name} {} is longer than {LONGEST_ID} bytes", quoted(cell));
            *cell = empty_if_null(cell);
        }
        sink.take(signal, Row { line, time, item, actor, value, is_undo: is_undo(op)?, segments }).map(|()| Some(time))
    }
}

impl Omissions {
    /// Says why the files gave no event.
    pub fn no_events(&self, sources: &[Source<'_>]) -> Error {
        let error = match self.first_invalid.first() {
            Some(first) => return anyhow!("no row is valid; the first is {first}"),
            None if self.unknown > 0 => anyhow!("it has only signals that the board lacks: {}", self.names()),
            None if self.other_requests > 0 => anyhow!("it has no successful GET"),
            None => anyhow!("it has no events"),
        };
        error.context(if let [only] = sources { only.name() } else { "the log".into() })
    }

    pub fn names(&self) -> String {
        let more = (self.unknown_names.len() == MOST_UNKNOWN_NAMES_SHOWN).then_some("...");
        Vec::from_iter(self.unknown_names.iter().map(String::as_str).chain(more)).join(", ")
    }
}

/// How often the time has risen and fallen from one row to the next.
#[derive(Default)]
struct Direction {
    last: Option<i64>,
    rises: u64,
    falls: u64,
}

impl Direction {
    fn note(&mut self, time: i64) {
        let last = self.last.replace(time).unwrap_or(time);
        (self.rises, self.falls) = (self.rises + u64::from(time > last), self.falls + u64::from(time < last));
    }

    /// In a file of no order, the time falls about as often as it rises.
    fn is_newest_first(&self) -> bool {
        self.falls > 2 * self.rises
    }
}

/// Databases write an empty cell in these ways.
fn empty_if_null(cell: &[u8]) -> &[u8] {
    if matches!(cell, b"NULL" | br"\N") { &[] } else { cell }
}

fn is_undo(op: &[u8]) -> Result<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| op.eq_ignore_ascii_case(word.as_bytes()));
    match is_among(["", "add", "on"]) {
        true => Ok(false),
        false if is_among(["undo", "remove", "off"]) => Ok(true),
        false => bail!("the op {} is neither add nor undo; --op '' ignores that column", quoted(op)),
    }
}
