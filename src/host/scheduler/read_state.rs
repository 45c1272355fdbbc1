//! This file defines what a group of blocked clients carries from one run of its command to the next.

use std::sync::Arc;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::boards::Ticket;
use crate::commands::{Progress, Stamp, WaitFor};
use crate::host::api::metered;

/// A finding is the result of the last check of a group's question.
#[derive(Clone, Copy, Default)]
pub enum Finding {
    #[default]
    Unknown,
    /// The command gave no reply, for this cause, while the key was as the stamp says.
    Waits(WaitFor, Stamp),
    /// The key has been missing since this instant, and may be on another node.
    Gone(Instant),
}

/// A blocked read waits on this board.
pub struct AwaitedBoard {
    pub ticket: Ticket,
    /// A read's progress is allocated while the board's memory is metered, but is freed outside that meter.
    /// This counter receives the freed bytes.
    pub growth_elsewhere: Arc<AtomicIsize>,
}

#[derive(Default)]
pub struct ReadState {
    pub finding: Finding,
    /// This is `None` for a missing key.
    board: Option<AwaitedBoard>,
    pub progress: Option<Box<Progress>>,
}

impl ReadState {
    pub fn new(board: Option<AwaitedBoard>, progress: Option<Box<Progress>>) -> Self {
        Self { finding: Finding::Unknown, board, progress }
    }

    /// Starts again if the key now holds another board, or none.
    pub fn follow_board(&mut self, board: Option<AwaitedBoard>) {
        if self.board.as_ref().map(|board| board.ticket) != board.as_ref().map(|board| board.ticket) {
            *self = Self::new(board, None);
        }
    }
}

impl Drop for ReadState {
    fn drop(&mut self) {
        if let Some((board, progress)) = self.board.as_ref().zip(self.progress.take()) {
            board.growth_elsewhere.fetch_add(metered(|| drop(progress)).1, Relaxed);
        }
    }
}
