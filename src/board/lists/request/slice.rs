//! A `Slice` limits the work and memory that a read may use in one turn.

use crate::collections::Budget;

/// A read may always use this many bytes for a list, as it may for its reply.
/// Every head fits, and so does every short list.
pub const SMALL_LIST_BYTES: usize = 512 << 10;

/// A slice is one turn of work on a read.
pub struct Slice {
    pub budget: Budget,
    /// This is the server's time, which decides when lists become idle.
    pub clock_ms: i64,
    /// Lists may grow by this many bytes before the server nears its `maxmemory`.
    pub room: usize,
}

impl Slice {
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes <= self.room.max(SMALL_LIST_BYTES)
    }
}

/// A pause is the reason why a read cannot be answered in this slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The slice's budget is used up.
    Work,
    /// The read needs a list built, and must wait until an earlier reader of the board has built another.
    Queue,
    /// There is no memory for a list that the read needs.
    Memory,
}

pub type Sliced<T> = Result<T, Pause>;

/// Turns the result of a job that takes a `Budget` into that of a read.
pub fn finished(is_done: bool) -> Sliced<()> {
    if is_done { Ok(()) } else { Err(Pause::Work) }
}
