//! What a board keeps of its lists between reads, and how it gives that memory back.
//!
//! `Lists` has a change log and an own list for each window, and a table of the other lists that were read. A read pins each
//! list that it uses until it is answered. Every list that is not pinned can be evicted at any moment.

mod kept;
mod store;
mod table;

pub use store::{Lists, Ready};
