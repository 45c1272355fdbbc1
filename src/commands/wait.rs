//! Why a command has not replied, and what its next run should know.

use crate::board::{Pause, Reader, Watch};
use crate::expression::Params;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitFor {
    /// Its list is the same as the client's.
    Change,
    /// So many waiters have just been answered that it must wait for the next round, changed list or not.
    Round,
    /// Its list is being brought up to date, one slice with each run.
    List(Pause),
}

impl WaitFor {
    pub const WORK: Self = Self::List(Pause::Work);
}

/// The command should be run again later, with the same arguments and its `Progress`.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub cause: WaitFor,
    /// 0 for none.
    pub timeout_ms: i64,
}

/// What the earlier runs of a read have done. Dropping it lets go of the lists that it has pinned.
#[derive(Default)]
pub struct Progress {
    pub(super) params: Params,
    pub(super) reader: Reader,
    /// The page that was last found to be the client's.
    pub(super) watch: Option<Watch>,
    pub(super) is_refused_memory: bool,
}

impl Progress {
    /// While this is true, the read replies `OOM`.
    pub fn set_refused_memory(&mut self, is_refused: bool) {
        self.is_refused_memory = is_refused;
    }
}
