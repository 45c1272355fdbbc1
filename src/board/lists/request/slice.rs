//! How much work and memory a read may use at one go.

use crate::collections::Budget;

/// A read may always use so many bytes for a list, as it may for its reply. Every head fits, and every short list.
pub const SMALL_LIST_BYTES: usize = 512 << 10;

/// One turn of work.
pub struct Slice {
    pub budget: Budget,
    /// The server's time, by which lists fall idle.
    pub clock_ms: i64,
    /// The bytes by which lists may still grow before the server nears its `maxmemory`.
    pub room: usize,
}

impl Slice {
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes <= self.room.max(SMALL_LIST_BYTES)
    }
}

/// Why a read can't be answered in this slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The slice's budget is used up.
    Work,
    /// It needs a list to be built, and must wait for an earlier reader of the board to build another.
    Queue,
    /// A list that it needs can't grow.
    Memory,
}

pub type Sliced<T> = Result<T, Pause>;

/// Turns the result of a job that takes a `Budget` into that of a read.
pub fn finished(is_done: bool) -> Sliced<()> {
    if is_done { Ok(()) } else { Err(Pause::Work) }
}
