//! A board's stored form and its digest, both made from the same rows. `docs/internals/format.md` describes it.
//!
//! Each part of the board emits its state as rows. Saving writes the rows into checksummed chunks, and the digest adds
//! up their hashes. Loading hands each row back to its part, which refuses any row that it could not have emitted.

mod chunks;
mod digest;
mod format;
mod load;
mod save;

pub use chunks::Chain;
pub use digest::digest;
pub use format::{Unreadable, VERSION, check_version};
pub use load::load;
pub use save::save;
