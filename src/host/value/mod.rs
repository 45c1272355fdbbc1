//! This folder is the data type: what a key contains, and how the server saves, loads, copies, moves and frees it.
//!
//! A key's value is a `Stored`, which wraps a board. Commands and the cron work on a board through `Stored::apply`,
//! which meters memory, replicates the writes, and tells the scheduler what is left to do.

pub mod data_type;
mod defrag;
pub mod evictions;
mod key;
mod rebuild;
mod stored;

pub use key::{Contents, OpenKey, OpenMode, set_module_options};
pub use rebuild::rebuild;
pub use stored::{Stored, replicated};
