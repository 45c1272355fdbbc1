//! Clients that wait: for their list to be worked out, or in `HOT.BTOP` for it to change.
//!
//! `block` puts a client into the scheduler's waiting room. In the timer's turns, `examine` runs the command with no
//! client, one slice at a time, until it would reply. The clients are then called, and the server has each of them run
//! the command again.

mod blocking;
mod examine;

pub use blocking::block;
pub use examine::Caller;
