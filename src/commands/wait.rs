//! Why a command has not replied, and what its next run should know.

use crate::board::Watch;
use crate::collections::Budget;

/// With so much more work for each write since its last turn, a reader is done before writes can push
/// its place out of the change log.
const UNITS_PER_WRITE: usize = 8;
/// A read can need this many scans with no setback. Each further one doubles its turns, so that nothing can starve it.
const USUAL_SCANS: u32 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WaitFor {
    /// Its list is the same as the client's.
    #[default]
    Change,
    /// So many waiters have just been answered that it must wait for the next round, changed list or not.
    Round,
    /// Its list is being brought up to date, one slice with each run.
    Work,
}

/// The command should be run again later, with the same arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wait {
    pub cause: WaitFor,
    /// 0 for none.
    pub timeout_ms: i64,
    /// The board's revision at the last slice of work, and the scans begun so far.
    pub(super) revision: u64,
    pub(super) scans: u32,
    /// The page that was last found to be the client's.
    pub(super) watch: Option<Watch>,
}

impl Wait {
    /// For the next slice of work, where a reader that had not waited would get `usual` units.
    pub(super) fn budget(&self, usual: usize, revision: u64) -> Budget {
        let writes = if self.cause == WaitFor::Work { revision.saturating_sub(self.revision) as usize } else { 0 };
        let factor = 2usize.saturating_pow(self.scans.saturating_sub(USUAL_SCANS));
        Budget::new((usual + writes * UNITS_PER_WRITE).saturating_mul(factor))
    }
}
