//! Every change to a board's stored state.
//!
//! An event enters through `events.rs`, which settles its time, its block and its token. `counts.rs` or `states.rs` then
//! decides whether it counts, and `sums.rs` adds it to the windows, the journal and the drain. Each other file is one
//! family of commands. Every write checks all that could refuse it first, then calls `commit`, and only then changes things.

mod actors;
mod batches;
mod counts;
mod edits;
mod events;
mod former_rules;
mod order;
mod rebuild;
mod redefine;
mod replay;
mod retract;
mod rewind;
mod shard;
mod states;
mod sums;
mod values;

pub use batches::Acknowledged;
pub use events::{Action, Event, Mode, Outcome};
pub use rebuild::{StoredCount, StoredState};
pub use retract::Retracted;
