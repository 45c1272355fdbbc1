//! This file shares one turn of the server's event loop among the readers that arrive in it, so that a crowd stalls the
//! server no longer than a few readers would.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// A reader may do this many units of work in one slice, and as many again to evict lists afterwards.
pub const READER_SLICE: usize = 2_048;
/// This is enough to catch up on a few writes, which is all that most reads do. Such short work is not counted.
const SHORT_SLICE: usize = 64;

/// This counter is outside the scheduler's lock, because nearly every read looks at it.
static UNITS_THIS_TURN: AtomicUsize = AtomicUsize::new(0);

pub fn next_slice() -> usize {
    if UNITS_THIS_TURN.load(Relaxed) < READER_SLICE { READER_SLICE } else { SHORT_SLICE }
}

pub fn note_work(units: usize) {
    if units > SHORT_SLICE {
        UNITS_THIS_TURN.fetch_add(units, Relaxed);
    }
}

pub fn start_turn() {
    UNITS_THIS_TURN.store(0, Relaxed);
}
