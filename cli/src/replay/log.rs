//! A log, checked and put in order of time, in bounded memory.

use std::borrow::Cow;
use std::convert::Infallible;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use grenad::{MergeFunction, Sorter};
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::signals::Signals;
use crate::board::EARLIEST_TIME;
use crate::input::rows::{self, Column, MissingColumns};
use crate::input::time::Times;
use crate::input::{self, number};
use crate::text::{self, quoted};

/// A run that fits the processor's cache sorts several times faster.
const BYTES_PER_RUN: usize = 10 << 20;
/// Each is an open file.
const MOST_SORTED_RUNS: usize = 500;
const LONGEST_ID: usize = 512;
/// As far as the module lets an event be ahead.
const CLOCK_SKEW: i64 = 300_000;
const NO_ROOM: &str = "can't sort the log in the temporary directory; TMPDIR chooses another";

#[derive(Args)]
#[command(next_help_heading = "Columns (in any letter case; '' for none)")]
pub struct Columns {
    /// When it happened: milliseconds, seconds or a date and time
    #[arg(long, value_name = "COLUMN", default_value = "time")]
    time: String,
    /// What happened, such as view or like
    #[arg(long, value_name = "COLUMN", default_value = "signal")]
    signal: String,
    /// The signal of every event, for a log with no such column
    #[arg(long = "as", value_name = "SIGNAL", conflicts_with = "signal")]
    only_signal: Option<String>,
    /// What it happened to
    #[arg(long, value_name = "COLUMN", default_value = "item")]
    item: String,
    /// Who did it [default: actor, if there is one]
    #[arg(long, value_name = "COLUMN")]
    actor: Option<String>,
    /// A count's amount, a rating, or 1 or 0 for a toggle [default: value, if there is one]
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
    /// Either add or undo [default: op, if there is one]
    #[arg(long, value_name = "COLUMN")]
    op: Option<String>,
}

impl Columns {
    fn wanted(&self) -> [Column<'_>; 6] {
        fn optional<'a>(given: &'a Option<String>, usual: &'a str) -> Column<'a> {
            Column {
                name: given.as_deref().unwrap_or(usual),
                is_required: given.as_ref().is_some_and(|name| !name.is_empty()),
            }
        }
        [
            Column { name: &self.time, is_required: true },
            Column { name: &self.signal, is_required: self.only_signal.is_none() },
            Column { name: &self.item, is_required: true },
            optional(&self.actor, "actor"),
            optional(&self.value, "value"),
            optional(&self.op, "op"),
        ]
    }
}

pub struct Event<'a> {
    pub time: i64,
    pub line: u64,
    /// Its place among the log's signals.
    pub signal: usize,
    pub is_undo: bool,
    /// Plainly spelled, or empty.
    pub value: &'a [u8],
    pub item: &'a [u8],
    pub actor: &'a [u8],
    /// Of all but the line.
    pub hash: u64,
}

pub struct Log {
    /// The key is the time and the line. The value is the signal, 1 for an undo, the lengths of the value (one byte)
    /// and the item (two), and then the value, the item and the actor.
    sorter: Sorter<UniqueKeys>,
    pub events: u64,
    /// With its line.
    pub first: (i64, u64),
    pub last: i64,
    /// The same for the same events, however they were saved.
    pub digest: u64,
}

struct UniqueKeys;

impl MergeFunction for UniqueKeys {
    type Error = Infallible;

    fn merge<'a>(&self, _: &[u8], values: &[Cow<'a, [u8]>]) -> Result<Cow<'a, [u8]>, Infallible> {
        Ok(values[0].clone())
    }
}

/// By the signal's name, since its place depends on the file's order.
fn hash(time: i64, record: &[u8], signal: &str) -> u64 {
    xxh3_64_with_seed(&record[1..], xxh3_64(signal.as_bytes()) ^ time as u64)
}

impl Log {
    pub fn read(path: &Path, columns: &Columns, times: &mut Times, signals: &mut Signals) -> Result<Self> {
        let mut builder = Sorter::builder(UniqueKeys);
        builder.dump_threshold(BYTES_PER_RUN).allow_realloc(false).max_nb_chunks(MOST_SORTED_RUNS);
        let (mut record, mut marks) = (Vec::new(), number::Marks::default());
        let mut log = Self { sorter: builder.build(), events: 0, first: (i64::MAX, 0), last: 0, digest: 0 };
        let latest = Timestamp::now().as_millisecond() + CLOCK_SKEW;
        let size = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        let source = input::open(path, &text::progress("Checking", size))?;

        let read = rows::read(source, &columns.wanted(), |[time_cell, signal, item, actor, value, op], line| {
            // As databases write them.
            let [actor, value, op] =
                [actor, value, op].map(|cell| if matches!(cell, b"NULL" | br"\N") { &[] } else { cell });
            let name = columns.only_signal.as_ref().map_or(signal, |only| only.as_bytes());
            ensure!(signal.is_empty() || signal.eq_ignore_ascii_case(name), "--as is for a log with no signal column");
            let Some((signal, is_named_undo)) = signals.find(name)? else { return Ok(()) };
            let time = times.parse(time_cell)?;
            ensure!(time <= latest, "the time {} is in the future: {}", quoted(time_cell), text::time(time));
            ensure!(time >= EARLIEST_TIME, "the time {} is before March 1973", quoted(time_cell));
            ensure!(!item.is_empty(), "the item is empty");
            for (what, id) in [("item", item), ("actor", actor)] {
                ensure!(id.len() <= LONGEST_ID, "the {what} {} is longer than {LONGEST_ID} bytes", quoted(id));
            }
            let is_undo = is_undo(op)? || is_named_undo;
            marks.check(value)?;
            let value = (!value.is_empty()).then(|| number::parse(value)).transpose()?;
            signals.seen[signal].note(line, is_undo, value, !actor.is_empty());

            record.clear();
            record.extend([signal as u8, is_undo.into(), 0]);
            record.extend((item.len() as u16).to_le_bytes());
            value.map_or(Ok(()), |value| write!(record, "{value}"))?;
            record[2] = (record.len() - 5) as u8;
            record.extend_from_slice(item);
            record.extend_from_slice(actor);
            (log.events, log.first, log.last) = (log.events + 1, log.first.min((time, line)), log.last.max(time));
            log.digest = log.digest.wrapping_add(hash(time, &record, &signals.seen[signal].name));
            log.sorter.insert(((time as u128) << 64 | u128::from(line)).to_be_bytes(), &record).context(NO_ROOM)
        });
        read.map_err(|error| match error.is::<MissingColumns>() {
            true => anyhow!("{error:#}; name yours with --time, --item, --actor, and --signal or --as"),
            false => error,
        })?;
        Ok(log)
    }

    /// In order of time, and then of the file.
    pub fn for_each(self, names: &[&str], mut each: impl FnMut(Event<'_>) -> Result<()>) -> Result<()> {
        let mut sorted = self.sorter.into_stream_merger_iter().context(NO_ROOM)?;
        while let Some((key, record)) = sorted.next().context(NO_ROOM)? {
            let key = u128::from_be_bytes(key.try_into()?);
            let (time, signal) = ((key >> 64) as i64, usize::from(record[0]));
            let (value, ids) = record[5..].split_at(record[2].into());
            let (item, actor) = ids.split_at(u16::from_le_bytes([record[3], record[4]]).into());
            let hash = hash(time, record, names[signal]);
            each(Event { time, line: key as u64, signal, is_undo: record[1] == 1, value, item, actor, hash })?;
        }
        Ok(())
    }
}

fn is_undo(op: &[u8]) -> Result<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| op.eq_ignore_ascii_case(word.as_bytes()));
    match is_among(["", "add", "on"]) {
        true => Ok(false),
        false if is_among(["undo", "remove", "off"]) => Ok(true),
        false => bail!("the op {} is neither add nor undo; --op '' ignores that column", quoted(op)),
    }
}
