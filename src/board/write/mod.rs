//! Every change to a board's stored state.
//!
//! An event enters through `events.rs`, which settles its time, its block and its token, while `lookup.rs` fetches its
//! actor and its item. `counts.rs` or `states.rs` then decides whether it counts, and `sums.rs` adds it to the windows,
//! the journal and the drain. `segments.rs` passes the same change on to the event's segments. Each other file is one
//! family of commands.
//!
//! Every write checks all that could refuse it first, then commits, and only then changes things. A change to an item
//! goes through `Board::edit`, which commits it and tells the lists.

mod actors;
mod batches;
mod counts;
mod edit;
mod events;
mod former_rules;
mod items;
mod lookup;
mod order;
mod people;
mod rebuild;
mod redefine;
mod replay;
mod retract;
mod rewind;
mod segments;
mod shard;
mod states;
mod sums;
mod values;

pub use batches::Acknowledged;
pub use events::{Action, Event, Mode, Outcome};
pub use lookup::Lookup;
pub use rebuild::{StoredCount, StoredState};
pub use retract::Retracted;
pub use values::Target;
