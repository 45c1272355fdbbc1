//! This folder turns sums into the keys that order a list. Nothing here keeps any state.
//!
//! Items are handled 64 at a time. `Values` adds up the columns of the periods that are read, and `Scorer` turns the
//! values into scores. `Source` then leaves out the items that are invisible, lack a `TAG` or fail the `FILTER`. A
//! `Scan` feeds every item of the board, or of one segment, to a `Source`, and can stop and go on later.

mod cost;
mod evaluator;
mod fading;
pub mod scan;
mod scorer;
mod source;
mod sum_scorer;
mod sum_table;
mod values;
mod weights;

pub use evaluator::Batch;
pub use fading::Fading;
pub use scan::{Scan, ScanStep};
pub use scorer::Scorer;
pub use source::Source;
pub use sum_table::{SumTable, TableColumn};
pub use values::{Amount, FETCHED_TOGETHER, UNKNOWN, Values, mine};
pub use weights::{nearest_whole, to_6_decimals};
