//! A board as a directory of files.

pub mod export;
pub mod import;

use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const DEFINITION: &str = "definition.json";
/// Written last, so that an export that was cut short can't pass for a whole one.
const MANIFEST: &str = "exported.json";

#[derive(Deserialize, Serialize)]
struct Manifest {
    format: u32,
    /// The board's time.
    now: i64,
}

struct Sheet<const N: usize> {
    file: &'static str,
    columns: [&'static str; N],
}

const ITEMS: Sheet<9> = Sheet {
    file: "items.csv",
    columns: ["item", "tags", "data", "available", "hidden", "from", "until", "version", "feeds"],
};
const VALUES: Sheet<5> = Sheet { file: "values.csv", columns: ["item", "window", "start", "signal", "value"] };
const IMPORTS: Sheet<3> = Sheet { file: "imports.csv", columns: ["item", "signal", "value"] };
const STATES: Sheet<5> = Sheet { file: "states.csv", columns: ["item", "actor", "signal", "state", "at"] };
const BLOCKS: Sheet<1> = Sheet { file: "blocks.csv", columns: ["actor"] };
