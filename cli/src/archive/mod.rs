//! A board, or all the shards of a split board, as a directory of files.

mod contents;
pub mod export;
pub mod import;
mod reader;
mod targets;
mod writer;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::board::Window;

/// Format 1 has no steps, no extents, and neither `SEEN` nor `RECEIPTS`.
const FORMAT: u32 = 2;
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

struct Sheet<const N: usize> {
    file: &'static str,
    columns: [&'static str; N],
    /// The place of the column whose numbers may have decimals.
    amounts: Option<usize>,
}

const ITEMS: Sheet<9> = Sheet {
    file: "items.csv",
    columns: ["item", "tags", "data", "available", "hidden", "from", "until", "version", "feeds"],
    amounts: None,
};
const VALUES: Sheet<5> =
    Sheet { file: "values.csv", columns: ["item", "window", "start", "signal", "value"], amounts: Some(4) };
const IMPORTS: Sheet<3> = Sheet { file: "imports.csv", columns: ["item", "signal", "value"], amounts: Some(2) };
const STATES: Sheet<5> =
    Sheet { file: "states.csv", columns: ["item", "actor", "signal", "state", "at"], amounts: Some(3) };
const BLOCKS: Sheet<1> = Sheet { file: "blocks.csv", columns: ["actor"], amounts: None };
const SEEN: Sheet<4> = Sheet { file: "seen.csv", columns: ["shard", "window", "signal", "since"], amounts: None };
const RECEIPTS: Sheet<8> = Sheet {
    file: "receipts.csv",
    columns: ["shard", "signal", "run", "first", "last", "events", "digest", "flags"],
    amounts: None,
};
/// Before a digest, so that no spreadsheet takes it for a number.
const HEX: &str = "x";
