//! The data type: what a key holds, and how the server saves, loads, copies, moves and frees it.
//!
//! A key's value is a `Stored`, which wraps a board. All work on a board goes through `Stored::apply`, which meters its
//! memory, replicates what it did, and tells the scheduler what it has left to do.

pub mod data_type;
mod defrag;
pub mod evictions;
mod key;
mod rebuild;
mod stored;

pub use key::{Contents, Key, Mode, set_module_options};
pub use rebuild::rebuild;
pub use stored::{Stored, replicated};
