//! This folder tracks all work that is not done within a command, and when it is due. Nothing here does that work.
//!
//! The `Scheduler` has three parts. `boards` knows when each board's cron must run. `waiting` has the blocked clients,
//! in queues while their lists need work, and in rounds while they wait for a change. `list_memory` knows which boards
//! must give memory back. Other code only writes to these. Before the server sleeps, `background` sets the one timer by
//! `deadlines`, and each turn of that timer gives every queue an equal share, so that none can starve another.

mod boards;
pub mod list_memory;
mod read_state;
pub mod reader_share;
mod waiting_room;

pub use boards::{Location, Ticket};
pub use read_state::{AwaitedBoard, Finding, ReadState};
pub use waiting_room::{BlockedClient, GroupId, Question, WaiterQueue};

use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use boards::Boards;
use list_memory::BoardSizes;
use waiting_room::WaitingRoom;

use super::lock;

static SCHEDULER: Mutex<Scheduler> =
    Mutex::new(Scheduler { boards: Boards::new(), waiting: WaitingRoom::new(), list_memory: BoardSizes::new() });

/// Never keep this lock while calling the server, which may free a board or call a waiter's callbacks.
pub fn scheduler() -> MutexGuard<'static, Scheduler> {
    lock(&SCHEDULER)
}

pub struct Scheduler {
    pub boards: Boards,
    pub waiting: WaitingRoom,
    pub list_memory: BoardSizes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Deadlines {
    /// This is true if some work can be done at once.
    pub has_work: bool,
    /// This time is by the boards' clock.
    pub next_board_ms: i64,
    pub next_round: Option<Instant>,
}

impl Scheduler {
    pub fn deadlines(&self) -> Deadlines {
        Deadlines {
            has_work: self.waiting.has_work() || self.boards.has_search() || self.list_memory.is_evicting,
            next_board_ms: self.boards.next_time(),
            next_round: self.waiting.next_round(),
        }
    }
}
