//! This file says why a command has not replied, and what its next run should know.

use crate::board::{ActorScan, Pause, Reader, Watch};
use crate::expression::Params;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitFor {
    /// The list is still the same as the client's.
    Change,
    /// So many waiters have just been answered that the client must wait for the next round, even if its list changed.
    Round,
    /// The list is being brought up to date, one slice with each run.
    List(Pause),
}

impl WaitFor {
    pub const WORK: Self = Self::List(Pause::Work);
}

/// The command should be run again later, with the same arguments and its `Progress`.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub cause: WaitFor,
    /// 0 means no timeout.
    pub timeout_ms: i64,
}

/// A `Progress` keeps what the earlier runs of a read have done. Dropping it unpins the read's lists.
#[derive(Default)]
pub struct Progress {
    pub(super) params: Params,
    pub(super) reader: Reader,
    /// For `HOT.BTOP`, the page as it was last seen, and its etag.
    pub(super) last_page: Option<(Watch, String)>,
    /// Whether the command has let the server serve others between working out a long page's etag and writing the page.
    pub(super) has_yielded: bool,
    pub(super) is_refused_memory: bool,
    /// For `HOT.ACTORS` of a count, this is the scan of the journal.
    pub(super) actor_scan: Option<Box<ActorScan>>,
}

impl Progress {
    /// Returns false if a client that asks the same later must not use this progress, since it may lack that client's writes.
    pub fn may_be_shared(&self) -> bool {
        self.actor_scan.is_none()
    }

    /// While the flag is set, the read replies `OOM`.
    pub fn set_refused_memory(&mut self, is_refused: bool) {
        self.is_refused_memory = is_refused;
    }
}
