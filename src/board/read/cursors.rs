//! This file has the cursors of `HOT.SCAN` and `HOT.EXPORT`, as clients get them.
//!
//! A position means something only in the tables that this server has built, since each load hashes and numbers them
//! anew. So a cursor is the position mixed with a random mask, and any other load can tell that the cursor is not its
//! own.

use std::hash::{BuildHasher, RandomState};

use crate::board::Board;
use crate::refusal::{Refusable, Refusal, invalid};

/// With this many bits, a client that reads a cursor as a double still gets the exact value.
const MASK_BITS: u32 = 52;

/// A series gives out the cursors of one command. It is not saved with the board.
#[derive(Clone, Copy, Default)]
pub struct CursorSeries {
    /// The mask is 0 until the first cursor is given out.
    mask: u64,
    /// A bit is set here if it was set in any position so far.
    used_bits: u64,
}

impl CursorSeries {
    /// Position 0 is both the start and the end, and is cursor 0.
    pub fn cursor_for(&mut self, position: u64) -> u64 {
        if position == 0 {
            return 0;
        }
        if self.mask == 0 {
            self.mask = RandomState::new().hash_one(()) >> (u64::BITS - MASK_BITS) | 1 << (MASK_BITS - 1);
        }
        self.used_bits |= position;
        position ^ self.mask
    }

    pub fn position_of(self, cursor: u64) -> Refusable<u64> {
        match cursor ^ self.mask {
            _ if cursor == 0 => Ok(0),
            position if position != 0 && position & !self.used_bits == 0 => Ok(position),
            _ => Err(stale_cursor()),
        }
    }
}

#[derive(Default)]
pub struct Cursors {
    pub scan: CursorSeries,
    pub export: CursorSeries,
}

impl Cursors {
    /// Invalidates export cursors, because they name a signal by its position in the definition.
    pub fn end_exports(&mut self) {
        self.export = CursorSeries::default();
    }
}

impl Board {
    pub fn cursors(&mut self) -> &mut Cursors {
        &mut self.local_notes.get_or_insert_default().cursors
    }
}

pub fn stale_cursor() -> Refusal {
    invalid!(
        "this cursor can't be continued: it is from another server, or the board has since been loaded, moved, \
         deleted or given other signals; start again from 0"
    )
}
