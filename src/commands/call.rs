//! One run of a command: what it is given, and what the server must do afterwards.

use std::ffi::CStr;

use super::internal::{Loading, Sync};
use super::plain_form::PlainForm;
use super::reply::{Reply, Size};
use crate::board::definition::{Clock, Definition};
use crate::board::zone::Zone;
use crate::board::{Board, Code, List, ListQuery, Outcome, Refusable, Refusal, invalid, quoted};
use crate::collections::Budget;

/// Under a millisecond of catching up, on a large board.
const PATIENCE: usize = 256;

/// What a key holds.
#[derive(Default)]
pub enum Slot {
    #[default]
    Empty,
    Board(Box<Board>),
    /// Part of a snapshot, while the rest is on its way.
    Loading(Box<Loading>),
}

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

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub clock_ms: i64,
    pub role: Role,
    /// This and `auto_create` matter only for a missing key.
    pub timezone: &'a str,
    pub auto_create: bool,
    /// Matters only to `tend`.
    pub has_replicas: bool,
    /// Asked only when a command has cause to wait: can its client be put aside and served later?
    pub may_wait: &'a dyn Fn(WaitFor) -> bool,
    /// Whether the server is at `maxmemory`. Known only to commands with `Access::MayGrow`.
    pub is_full: bool,
    /// In bytes.
    pub max_reply: usize,
    /// Whether so many waiters have just been answered that the next must wait its turn, changed list or not.
    pub is_crowded: bool,
    /// Set when an event has been recorded, and only its reply has waited.
    pub recorded: Option<Outcome>,
    /// The highest batch id that this server has given out. A board made again in the same millisecond must pass it.
    pub last_batch: i64,
    /// The bytes that the key takes.
    pub memory: usize,
}

impl Context<'_> {
    pub fn primary(clock_ms: i64) -> Self {
        Self {
            clock_ms,
            role: Role::Primary,
            timezone: "UTC",
            auto_create: true,
            has_replicas: false,
            may_wait: &|_| false,
            is_full: false,
            max_reply: usize::MAX,
            is_crowded: false,
            recorded: None,
            last_batch: 0,
            memory: 0,
        }
    }

    /// The time at which a command would see the board.
    pub(super) fn time_of(&self, board: &Board) -> i64 {
        let leads = matches!(self.role, Role::Primary | Role::Paused) && board.definition().clock == Clock::Wall;
        if leads { board.now().max(self.clock_ms) } else { board.now() }
    }

    /// For a write that would take more memory.
    pub(super) fn check_memory(&self) -> Refusable<()> {
        let refusal = || Refusal::new(Code::Oom, "command not allowed when used memory > 'maxmemory'.");
        if self.is_full { Err(refusal()) } else { Ok(()) }
    }

    /// Measures the reply that `describe` would give, unless `largest` bytes, which it can't exceed, would fit.
    pub(super) fn check_size(
        &self,
        largest: usize,
        as_json: bool,
        describe: impl FnOnce(&mut dyn Reply),
    ) -> Refusable<()> {
        if largest <= self.max_reply {
            return Ok(());
        }
        let mut size = Size::new(as_json, self.max_reply);
        describe(&mut size);
        if size.fits() {
            Ok(())
        } else {
            Err(invalid!("the reply would be larger than hot.max-reply, {} bytes; ask for less", self.max_reply))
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
        self.check_size(largest, as_json, &describe).map(|()| reply.maybe_as_json(as_json, describe))
    }

    /// Gives the board this server's time, if it is this server's to give.
    #[inline]
    pub(super) fn prepare(&self, board: &mut Board) {
        match self.role {
            Role::Primary | Role::Paused => board.lead(self.clock_ms),
            Role::Replica | Role::Replay => board.follow(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitFor {
    /// The client asked to.
    Change,
    /// It would spare the server a long hold.
    Turn,
}

/// Why a command has not replied. It should be run again later, with the same arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wait {
    /// Its list is being brought up to date, one slice with each run. Otherwise it waits for a change.
    pub is_catching_up: bool,
    /// For the next run's `Context`.
    pub recorded: Option<Outcome>,
    /// 0 for none.
    pub timeout_ms: i64,
}

#[derive(Debug, Default)]
pub struct Effects {
    /// Commands to replicate.
    pub log: Vec<Vec<Vec<u8>>>,
    /// Whether to replicate the command itself after those.
    pub verbatim: bool,
    /// Whether to tell `WATCH`, caches and keyspace listeners.
    pub changed: bool,
    /// What keyspace listeners are told, if not the command's name.
    pub event: Option<&'static CStr>,
    pub wait: Option<Wait>,
    /// When `tend` next has work.
    pub next_visit: i64,
    /// The id of the batch that was given out, or 0.
    pub batch: i64,
    /// Events by `Outcome`.
    pub outcomes: [u32; 3],
    pub late: u32,
}

impl Effects {
    pub(super) fn count_refusal(&mut self, refusal: &Refusal) {
        match refusal.code() {
            Code::Late => self.late += 1,
            Code::Limited => self.outcomes[Outcome::Limited as usize] += 1,
            Code::Err | Code::NoBoard | Code::Oom => {}
        }
    }

    #[cold]
    pub(super) fn sync(&mut self, key: &[u8], message: Sync<'_>) {
        self.log.push(message.to_command(key));
    }

    /// Tells replicas what they need to repeat a write that found the stored time at `before`.
    #[inline]
    pub(super) fn sync_time(&mut self, key: &[u8], board: &mut Board, before: i64) {
        if let Some(zone) = board.take_zone_news() {
            self.sync(key, Sync::Zone(zone));
        }
        // On the event clock, the write itself says what time it is.
        if board.stored_now() > before && board.definition().clock == Clock::Wall {
            self.sync(key, Sync::Now { time: board.stored_now(), changes_replies: false });
        }
    }
}

pub struct Call<'a> {
    pub args: &'a [&'a [u8]],
    pub slot: &'a mut Slot,
    pub context: &'a Context<'a>,
    pub reply: &'a mut dyn Reply,
    pub effects: &'a mut Effects,
    pub plain: PlainForm,
}

impl Slot {
    /// `None` if the key is missing.
    #[inline(always)]
    pub(super) fn board(&mut self, context: &Context<'_>) -> Refusable<Option<&mut Board>> {
        match self {
            Self::Empty => Ok(None),
            Self::Board(board) => {
                context.prepare(board);
                Ok(Some(board))
            }
            Self::Loading(_) => Err(invalid!("this board is still being loaded")),
        }
    }

    #[inline(always)]
    pub(super) fn existing_board(&mut self, key: &[u8], context: &Context<'_>) -> Refusable<&mut Board> {
        self.board(context)?.ok_or_else(|| no_board(key))
    }
}

#[cold]
fn no_board(key: &[u8]) -> Refusal {
    Refusal::new(Code::NoBoard, format_args!("there is no board {}; create it with HOT.DEFINE", quoted(key)))
}

impl<'a> Call<'a> {
    pub fn key(&self) -> &'a [u8] {
        self.args[1]
    }

    pub fn is_replay(&self) -> bool {
        self.context.role == Role::Replay
    }

    /// The one way in which a board is changed: whatever `write` commits is replicated and announced.
    #[inline(always)]
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        let (key, is_replay) = (self.key(), self.is_replay());
        let board = self.slot.existing_board(key, self.context)?;
        let (revision, before) = (board.revision(), board.stored_now());
        let result = write(board)?;
        if board.revision() != revision {
            (self.effects.changed, self.effects.verbatim) = (true, true);
            if !is_replay {
                self.effects.sync_time(key, board, before);
            }
        }
        Ok(result)
    }

    /// As `write`, but a missing key gets the default board, which it keeps only if `write` succeeds.
    #[inline(always)]
    pub fn write_or_create<T>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        let is_new = matches!(self.slot, Slot::Empty) && self.context.auto_create && !self.is_replay();
        if is_new {
            self.context.check_memory()?;
            self.create_default();
        }
        let result = self.write(write);
        if is_new && result.is_err() {
            self.undo_creation();
        }
        result
    }

    #[cold]
    fn create_default(&mut self) {
        self.create(Definition::parse(b"{}", self.context.timezone).expect("the default definition is valid"));
    }

    /// Replicas are sent all that this server's clock, configs and time-zone data decide.
    #[cold]
    pub fn create(&mut self, definition: Definition) {
        let now = if definition.clock == Clock::Wall { self.context.clock_ms } else { 0 };
        let zone = Zone::fetch(&definition.timezone, now, definition.lookback_ms(), None);
        self.effects.sync(self.key(), Sync::Define { definition: &definition, zone: &zone, now });
        self.effects.changed = true;
        *self.slot = Slot::Board(Box::new(Board::new(definition, zone, now)));
    }

    pub fn undo_creation(&mut self) {
        *self.slot = Slot::Empty;
        (self.effects.changed, self.effects.verbatim) = (false, false);
        self.effects.log.clear();
    }
}

/// Hands `read` the list once it is up to date. If that would take long and the client can be
/// served later, returns why it must wait.
#[inline(always)]
pub fn with_list(
    board: &mut Board,
    query: ListQuery<'_>,
    context: &Context<'_>,
    read: impl FnOnce(&List<'_>) -> Refusable<()>,
) -> Refusable<Option<Wait>> {
    let mut budget = Budget::new(PATIENCE);
    loop {
        if let Some(list) = board.list(query, &mut budget)? {
            return read(&list).map(|()| None);
        }
        if (context.may_wait)(WaitFor::Turn) {
            return Ok(Some(Wait { is_catching_up: true, recorded: context.recorded, timeout_ms: 0 }));
        }
        budget = Budget::unlimited();
    }
}
