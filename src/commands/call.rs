//! One run of a command.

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
    /// Whether the command must be replicated. Its `Replicated` says how.
    pub has_written: bool,
}

impl<'a> Call<'a> {
    pub fn key(&self) -> &'a [u8] {
        self.args[1]
    }

    pub fn is_replay(&self) -> bool {
        self.context.role == Role::Replay
    }

    /// All the arguments after the key.
    pub fn all_ids(&self, what: &str) -> Refusable<&'a [&'a [u8]]> {
        let ids = &self.args[2..];
        // A log may hold more.
        if ids.len() > MAX_ELEMENTS as usize && !self.is_replay() {
            return Err(invalid!("{} {what}s are given; the limit is {MAX_ELEMENTS}", ids.len()));
        }
        arguments::names(ids, what)
    }

    /// The one way in which a board is changed: whatever `write` commits is replicated and announced.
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

    /// As `write`, but a missing key is left so.
    pub fn write_if_there<T: Default>(&mut self, write: impl FnOnce(&mut Board) -> Refusable<T>) -> Refusable<T> {
        if matches!(self.slot, Slot::Empty) { Ok(T::default()) } else { self.write(write) }
    }

    /// As `write`, but a missing key gets the default board, which it keeps only if `write` succeeds.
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

    /// For `NOMKBOARD`: refuses a missing key, and a board that a write has created.
    pub fn require_defined_board(&mut self) -> Refusable<()> {
        let key = self.key();
        if self.slot.existing_board(key, self.context)?.is_defined() { Ok(()) } else { Err(not_defined(key)) }
    }

    #[cold]
    fn create_default(&mut self) {
        let definition = Definition::parse(b"{}", &self.context.host.timezone(), None);
        self.create(definition.expect("the default definition is valid"), false);
    }

    /// Replicas are sent all that this server's clock, configs and time-zone data decide.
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
        self.effects.log.clear();
        self.effects.new_time = None;
    }
}

#[cold]
fn not_defined(key: &[u8]) -> Refusal {
    let cause = format_args!("a write created the board {}, and nobody has defined it; send HOT.DEFINE", quoted(key));
    Refusal::new(Code::NoBoard, cause)
}
