//! What the page can show. A view is a function from the arguments in its URL to JSON, and changes nothing.

pub mod actors;
pub mod boards;
mod choice;
pub mod item;
pub mod list;

/// The rows in one page of a table.
const PAGE_ROWS: u32 = 25;
