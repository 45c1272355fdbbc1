//! What a read costs, how long it holds the server, and what readers add to the cost of a view.

pub mod activity;
pub mod crowd;
pub mod lists;
pub mod parameters;
pub mod span;
mod tagged;
pub mod top;
pub mod waiters;
pub mod watched;
