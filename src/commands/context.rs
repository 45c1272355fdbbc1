//! What a command knows of the server that it runs on.

use super::reply::{Reply, Size};
use super::wait::WaitFor;
use crate::board::definition::ClockKind;
use crate::board::{Board, Outcome};
use crate::refusal::{Code, Refusable, Refusal, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Primary,
    /// A primary that may not send replicas anything for now.
    Paused,
    /// Serving a client of a replica.
    Replica,
    /// Obeying a primary or an AOF, with no use of this server's clock, configs or time-zone data.
    Replay,
}

impl Role {
    /// Whether this server's clock moves the board.
    pub(super) fn leads(self, board: &Board) -> bool {
        matches!(self, Self::Primary | Self::Paused) && board.definition().clock == ClockKind::Wall
    }

    /// Gives the board this server's time, if it is this server's to give.
    pub(super) fn set_time(self, board: &mut Board, clock_ms: i64) {
        match self {
            Self::Primary | Self::Paused => board.lead(clock_ms),
            Self::Replica | Self::Replay => board.follow(self == Self::Replay),
        }
    }

    /// The read time that `set_time` would give the board.
    pub(super) fn read_time(self, board: &Board, clock_ms: i64) -> i64 {
        if self.leads(board) { board.clock().read_time().max(clock_ms) } else { board.clock().read_time() }
    }
}

/// What only some commands ask of the server, and tell it.
pub trait Host {
    /// This and `auto_create` matter only for a missing key.
    fn timezone(&self) -> String;

    /// Whether a write may create a board under this key.
    fn auto_create(&self) -> bool;

    /// In bytes.
    fn max_reply(&self) -> usize;

    /// Whether the server is at `maxmemory`. Known only to commands with `Access::MayGrow`.
    fn is_full(&self) -> bool;

    /// The bytes that the key takes.
    fn key_memory(&self) -> usize;

    /// The units of work that a reader may do at one go.
    fn slice(&self) -> usize;

    /// The units that it did.
    fn note_work(&self, _units: usize) {}

    /// Whether the client can be put aside for this, and served later. For `WaitFor::Round`, whether it must be.
    fn may_wait(&self, cause: WaitFor) -> bool;

    /// The bytes by which lists may grow before the server nears its `maxmemory`.
    fn room(&self) -> usize;

    /// Whether the command runs only to see if it would reply. It need not describe the reply then.
    fn is_rehearsal(&self) -> bool;

    /// The highest batch id that this server has given out. A board made again in the same millisecond must pass it.
    fn last_batch(&self) -> i64;

    fn note_batch(&self, id: i64);

    /// Names an epoch of the drain, so it must differ from what any other server has drawn.
    fn random(&self) -> u64;

    fn count_event(&self, outcome: Result<Outcome, Code>);
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub clock_ms: i64,
    pub role: Role,
    pub host: &'a dyn Host,
}

impl Context<'_> {
    /// For a write that would take more memory.
    pub(super) fn check_memory(&self) -> Refusable<()> {
        let refusal = || Refusal::new(Code::Oom, "command not allowed when used memory > 'maxmemory'.");
        if self.host.is_full() { Err(refusal()) } else { Ok(()) }
    }

    /// Measures the reply that `describe` would give, unless `largest` bytes, which it can't exceed, would fit.
    pub(super) fn check_size(
        &self,
        largest: usize,
        as_json: bool,
        describe: impl FnOnce(&mut dyn Reply),
    ) -> Refusable<()> {
        let max_reply = self.host.max_reply();
        if largest <= max_reply {
            return Ok(());
        }
        let mut size = Size::new(as_json, max_reply);
        describe(&mut size);
        if size.fits() {
            Ok(())
        } else {
            Err(invalid!("the reply would be larger than hot.max-reply, {max_reply} bytes; ask for less"))
        }
    }

    /// Replies to a read, unless that would pass `max_reply`.
    #[inline(always)]
    pub(super) fn answer(
        &self,
        reply: &mut dyn Reply,
        largest: usize,
        as_json: bool,
        describe: impl Fn(&mut dyn Reply),
    ) -> Refusable<()> {
        if self.host.is_rehearsal() {
            return Ok(());
        }
        self.check_size(largest, as_json, &describe).map(|()| reply.maybe_as_json(as_json, describe))
    }
}
