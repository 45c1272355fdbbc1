//! Items as ids, and the means for other parts to hold them and let them go.
//!
//! `names.rs` gives each name a small id, and counts the references to it. A held column or a table of held pairs takes
//! and releases those references itself. A large structure that is no longer needed goes to `LazyFree`, which releases
//! its items a little at a time. `order.rs` sorts ids by a key and then by name.
//! `segment_ids.rs` has the ids by which an item is counted in a segment.

mod held_column;
mod held_pairs;
mod lazy_free;
mod names;
mod order;
mod segment_ids;

pub use held_column::{HeldColumn, LARGEST_SUM, is_storable};
pub use held_pairs::HeldPairs;
pub use lazy_free::{Garbage, Held, Holder, LazyFree};
pub use names::{Items, LONGEST_ID};
pub use order::{Entry, Key, Place, UNLISTED, for_each_named};
pub use segment_ids::{FIRST_SEGMENT_ITEM, FIRST_SET, Freed, is_segment_item};
