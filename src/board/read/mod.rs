//! This folder answers every question about a board.
//!
//! `query.rs` checks a reader's options against the definition and names the list that they mean. `lists.rs` brings
//! that list up to date and lends it to the reply. The other files answer the questions that are not about lists.

mod actors;
mod cursors;
mod export;
mod fill;
mod info;
mod lists;
mod memory;
mod query;
mod segments;
mod warnings;

pub use cursors::{Cursors, stale_cursor};
pub use export::{Detail, Exported, ExportedItem, Figure, WindowFigures};
pub use lists::{PlainList, no_room_for_list};
pub use query::{Extras, Query};
