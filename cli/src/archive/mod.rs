//! A board, or all the shards of a split board, as a directory of files.

mod contents;
pub mod export;
pub mod import;
mod reader;
mod shard_records;
mod targets;
mod writer;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::board::{EARLIEST_TIME, Window};
use crate::input::time::Times;

/// Format 1 has no steps, no extents, and neither `SEEN` nor `RECEIPTS`.
const PLAIN_FORMAT: u32 = 2;
/// It has some of the `OPTIONAL_FILES`. A program that would pass over those refuses it.
const EXTENDED_FORMAT: u32 = 3;
/// An export has these only if its board needs them. `SEGMENTS` also adds a column to `STATES` and to `SEEN`.
const OPTIONAL_FILES: [&str; 2] = [SEGMENTS.file, PEOPLE.file];
const DEFINITION: &str = "definition.json";
/// Written last, so that an export that was cut short can't pass for a whole one.
const MANIFEST: &str = "exported.json";

#[derive(Deserialize, Serialize)]
struct Manifest {
    format: u32,
    /// The board's time.
    now: i64,
    /// `None` unless it is of a split board.
    shards: Option<u64>,
    /// By file.
    #[serde(default)]
    sheets: BTreeMap<String, Extent>,
}

impl Manifest {
    /// Whether the export has this optional file.
    fn has(&self, file: &str) -> bool {
        self.sheets.contains_key(file)
    }

    /// Whether the export has too little to fill such a window.
    fn lacks(&self, window: &Window) -> bool {
        self.format == 1 && matches!(window, Window::Sliding | Window::Rising)
    }
}

/// What shows that a sheet is whole, even after a spreadsheet has saved it again.
#[derive(Default, Deserialize, Serialize)]
struct Extent {
    rows: u64,
    /// The `row_hash` of the last row, in hexadecimal.
    last_row: String,
}

fn row_hash(cells: &[impl AsRef<[u8]>]) -> u64 {
    cells.iter().fold(0, |seed, cell| xxh3_64_with_seed(cell.as_ref(), seed))
}

/// An event clock that never moved is at a time that no command takes. Leaving the option out means the same.
fn dated(option: &'static str, cell: &[u8], times: &mut Times) -> Result<Option<(&'static str, i64)>> {
    let time = (!cell.is_empty()).then(|| times.parse(cell)).transpose()?;
    Ok(time.filter(|time| *time >= EARLIEST_TIME).map(|time| (option, time)))
}

struct Sheet<const N: usize> {
    file: &'static str,
    columns: [&'static str; N],
    /// The place of the column whose numbers may have decimals.
    amounts: Option<usize>,
    /// Whether the last column is there only for a board with segments.
    ends_with_segments: bool,
}

impl<const N: usize> Sheet<N> {
    const fn new(file: &'static str, columns: [&'static str; N]) -> Self {
        Self { file, columns, amounts: None, ends_with_segments: false }
    }

    /// How many of the columns an export has.
    fn width(&self, has_segments: bool) -> usize {
        N - usize::from(self.ends_with_segments && !has_segments)
    }
}

const ITEMS: Sheet<9> =
    Sheet::new("items.csv", ["item", "tags", "data", "available", "hidden", "from", "until", "version", "feeds"]);
const VALUES: Sheet<5> =
    Sheet { amounts: Some(4), ..Sheet::new("values.csv", ["item", "window", "start", "signal", "value"]) };
const SEGMENTS: Sheet<7> = Sheet {
    amounts: Some(6),
    ..Sheet::new("segments.csv", ["item", "segment", "segment_value", "window", "start", "signal", "value"])
};
const IMPORTS: Sheet<3> = Sheet { amounts: Some(2), ..Sheet::new("imports.csv", ["item", "signal", "value"]) };
const STATES: Sheet<6> = Sheet {
    amounts: Some(3),
    ends_with_segments: true,
    ..Sheet::new("states.csv", ["item", "actor", "signal", "state", "at", "segments"])
};
const PEOPLE: Sheet<4> = Sheet::new("people.csv", ["item", "actor", "people", "at"]);
const BLOCKS: Sheet<1> = Sheet::new("blocks.csv", ["actor"]);
const SEEN: Sheet<5> =
    Sheet { ends_with_segments: true, ..Sheet::new("seen.csv", ["shard", "window", "signal", "since", "segment"]) };
const RECEIPTS: Sheet<8> =
    Sheet::new("receipts.csv", ["shard", "signal", "run", "first", "last", "events", "digest", "flags"]);
/// Before a digest, so that no spreadsheet takes it for a number.
const HEX: &str = "x";
