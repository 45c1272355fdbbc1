//! A board's stored form and its digest, both made from the same rows. `docs/format.md` describes it.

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
