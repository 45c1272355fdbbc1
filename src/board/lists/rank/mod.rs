//! This folder keeps the items of one list in order while the board changes.
//!
//! A `Ranking` begins with a scan of the board. After that it reads the window's `ChangeLog`, and places only the items
//! that the log names. Each item passes through the cap, if there is one, and then goes into an `Order` or a `Rollup`.
//! If the groups are segments, `by_segment.rs` takes the place of the scan and reads the log.

mod by_segment;
mod cap;
mod change_log;
mod exact_sum;
mod group;
mod head;
mod order;
mod partition;
mod ranking;
mod rollup;

pub use change_log::{ChangeLog, Position};
pub use order::WHOLE;
pub use ranking::{Ranking, position_of};
pub use rollup::{GroupValue, RankedGroup};
