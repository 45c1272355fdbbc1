//! This file says what a command knows of the server that it runs on.

use super::reply::{Reply, Size};
use super::wait::WaitFor;
use crate::board::definition::ClockKind;
use crate::board::{Board, Outcome};
use crate::refusal::{Code, Refusable, Refusal, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Primary,
    /// The server is a primary that may not send anything to its replicas for now.
    Paused,
    /// The server is a replica, and is serving a client.
    Replica,
    /// The command comes from a primary or an AOF, and must not use this server's clock, configs or time-zone data.
    Replay,
}

impl Role {
    /// Returns true if this server's clock moves the board.
    pub(super) fn leads(self, board: &Board) -> bool {
        matches!(self, Self::Primary | Self::Paused) && board.definition().clock == ClockKind::Wall
    }

    /// Gives the board this server's time if the server is a primary. Otherwise the board follows its log.
    #[inline(always)]
    pub(super) fn set_time(self, board: &mut Board, clock_ms: i64) {
        match self {
            Self::Primary | Self::Paused => board.lead(clock_ms),
            Self::Replica | Self::Replay => board.follow(self == Self::Replay),
        }
    }

    /// Returns the read time that `set_time` would give the board.
    pub(super) fn read_time(self, board: &Board, clock_ms: i64) -> i64 {
        if self.leads(board) { board.clock().read_time().max(clock_ms) } else { board.clock().stored_time() }
    }
}

/// A `Host` answers the questions that only some commands ask of the server, and takes their reports.
pub trait Host {
    /// The time zone and `auto_create` matter only for a missing key.
    fn timezone(&self) -> String;

    /// Returns true if a write may create a board under this key.
    fn auto_create(&self) -> bool;

    /// The limit is in bytes.
    fn max_reply(&self) -> usize;

    /// Returns true if the server is at `maxmemory`. The server is asked only for commands with `Access::MayGrow`.
    fn is_full(&self) -> bool;

    /// Returns the bytes that the key takes.
    fn key_memory(&self) -> usize;

    /// Returns the units of work that a reader may do in one slice.
    fn slice(&self) -> usize;

    /// Records the units of work that a reader did.
    fn note_work(&self, _units: usize) {}

    /// Returns true if the client can be blocked for this cause. For `WaitFor::Round`, true means that it must be.
    fn may_wait(&self, cause: WaitFor) -> bool;

    /// Returns the bytes by which lists may grow before the server nears its `maxmemory`.
    fn room(&self) -> usize;

    /// A rehearsal runs a command only to see if it would reply, so the command need not describe its reply.
    fn is_rehearsal(&self) -> bool;

    /// Returns the highest batch id that this server has given out.
    /// A board that is created again within the same millisecond must use a higher id.
    fn last_batch(&self) -> i64;

    fn note_batch(&self, id: i64);

    /// The number names an epoch of the drain, so it must differ from the numbers that other servers draw.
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
    /// A write calls this before it takes more memory.
    pub(super) fn check_memory(&self) -> Refusable<()> {
        let refusal = || Refusal::new(Code::Oom, "command not allowed when used memory > 'maxmemory'.");
        if self.host.is_full() { Err(refusal()) } else { Ok(()) }
    }

    /// Refuses a reply above `max_reply`.
    /// `largest` is an upper bound, so the reply is measured only if that is too big.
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
        if size.fits() { Ok(()) } else { Err(self.too_large()) }
    }

    #[cold]
    pub(super) fn too_large(&self) -> Refusal {
        invalid!("the reply would be larger than hot.max-reply, {} bytes; ask for less", self.host.max_reply())
    }

    /// Replies to a read, unless the reply would exceed `max_reply`.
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
