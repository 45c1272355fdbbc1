//! This folder turns a plan into the rows of a reply.
//!
//! `prepare.rs` carries out the plan of a read, one slice at a time.
//! When nothing is left to do, a `List` gives the page, the ranks and each item's details, all as of one instant.

mod details;
mod explain;
mod fill;
mod list;
mod merging;
mod prepare;
mod totals;
mod walk;
mod watch;

pub use explain::Reason;
pub use fill::FilledRows;
pub use list::{Filled, Item, List};
pub use prepare::PreparedList;
pub use watch::Watch;
