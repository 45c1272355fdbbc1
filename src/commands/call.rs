//! A `Call` is one run of a command.

use super::arguments::{self, MAX_ELEMENTS};
use super::context::{Context, Role};
use super::effects::{Effects, Sync};
use super::plain_form::PlainForm;
use super::reply::Reply;
use super::slot::Slot;
use crate::board::Board;
use crate::board::clock::Zone;
use crate::board::definition::{ClockKind, Definition};
use crate::refusal::{Code, Refusable, Refusal, invalid, quoted};

pub struct Call<'a> {
    pub args: &'a [&'a [u8]],
    pub slot: &'a mut Slot,
    pub context: &'a Context<'a>,
    pub reply: &'a mut dyn Reply,
    pub effects: &'a mut Effects,
    pub plain: PlainForm,
    /// If true, the command must be replicated, in the way that its `Replicated` says.
    pub has_written: bool,
}

impl<'a> Call<'a> {
    pub fn key(&self) -> &'a [u8] {
        self.args[1]
    }

    pub fn is_replay(&self) -> bool {
        self.context.role == Role::Replay
    }

    /// Returns all the arguments after the key, checked as ids.
    pub fn all_ids(&self, what: &str) -> Refusable<&'a [&'a [u8]]> {
        let ids = &self.args[2..];
        // A replayed log may have more ids than a client may send.
        if ids.len() > MAX_ELEMENTS as usize && !self.is_replay() {
            return Err(invalid!("{} {what}s are given; the limit is {MAX_ELEMENTS}", ids.len()));
        }
        arguments::names(ids, what)
    }

    /// Commands change a board through this function, so that whatever `write` commits is replicated and announced.
    #[inline(always)]
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        let (key, is_replay) = (self.key(), self.is_replay());
        let board = self.slot.existing_board(key, self.context)?;
        if !is_replay {
            board.offer_epoch(self.context.clock_ms, || self.context.host.random());
        }
        let (revision, before) = (board.revision(), board.clock().stored_time());
        let result = write(board)?;
        if board.revision() != revision {
            (self.effects.changed, self.has_written) = (true, true);
            board.expire_for_writes();
            if !is_replay {
                self.effects.sync_before_write(key, board, before);
            }
        }
        Ok(result)
    }

    /// Calls `write` if the key exists. A missing key stays missing.
    pub fn write_if_there<T: Default>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        if matches!(self.slot, Slot::Empty) { Ok(T::default()) } else { self.write(write) }
    }

    /// Calls `write`, and first gives a missing key the default board. That board is kept only if `write` succeeds.
    #[inline(always)]
    pub fn write_or_create<T>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        let is_new = matches!(self.slot, Slot::Empty) && self.context.host.auto_create() && !self.is_replay();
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

    /// Implements `NOMKBOARD`, which refuses a missing key and a board that was created by a write.
    pub fn require_defined_board(&mut self) -> Refusable<()> {
        let key = self.key();
        if matches!(self.slot, Slot::Board(board) if board.is_defined()) {
            return Ok(());
        }
        self.slot.existing_board(key, self.context).and_then(|_| Err(not_defined(key)))
    }

    #[cold]
    fn create_default(&mut self) {
        let definition = Definition::parse(b"{}", &self.context.host.timezone(), None);
        self.create(definition.expect("the default definition is valid"), false);
    }

    /// Replicas are sent everything that depends on this server's clock, configs and time-zone data.
    #[cold]
    pub fn create(&mut self, definition: Definition, is_defined: bool) {
        let now = if definition.clock == ClockKind::Wall { self.context.clock_ms } else { 0 };
        let zone = Zone::fetch(&definition, now);
        self.effects.sync(self.key(), Sync::Define { definition: &definition, zone: &zone, now, is_defined });
        self.effects.changed = true;
        let mut board = Board::new(definition, zone, now);
        if !is_defined {
            board.mark_as_undefined();
        }
        *self.slot = Slot::Board(Box::new(board));
    }

    pub fn undo_creation(&mut self) {
        *self.slot = Slot::Empty;
        (self.effects.changed, self.has_written) = (false, false);
        self.effects.log = None;
        self.effects.new_time = None;
    }
}

#[cold]
fn not_defined(key: &[u8]) -> Refusal {
    let cause = format_args!("a write created the board {}, and nobody has defined it; send HOT.DEFINE", quoted(key));
    Refusal::new(Code::NoBoard, cause)
}
