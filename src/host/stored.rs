//! The value of a key.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::agenda::{Place, Ticket, agenda};
use super::allocator::metered;
use super::info::{BOARDS, BOARDS_AHEAD, BOARDS_DAMAGED, Counter};
use super::server::Server;
use crate::board::quoted;
use crate::commands::{Effects, Slot};

/// The box and the agenda's entry.
const OVERHEAD: isize = 192;

pub struct Stored {
    pub slot: Slot,
    pub ticket: Ticket,
    /// When the agenda has it down for, which spares most writes a look there.
    pub next_visit: i64,
    /// Whether it has left the key that the agenda knew.
    has_left: Cell<bool>,
    slot_bytes: isize,
    /// A write panicked, so it may be half done and unlike its copies on other servers.
    pub is_damaged: bool,
    /// When it may next be rebuilt.
    pub next_rebuild: i64,
    is_ahead: bool,
}

impl Stored {
    /// Puts it on the agenda, to be visited at once.
    pub fn new(slot: Slot, slot_bytes: isize, place: Place) -> Box<Self> {
        BOARDS.add_from_any_thread(1);
        Box::new(Self {
            slot,
            ticket: agenda().add(place),
            next_visit: 0,
            has_left: Cell::new(false),
            slot_bytes,
            is_damaged: false,
            next_rebuild: 0,
            is_ahead: false,
        })
    }

    /// It is about to be freed, renamed or moved: the server doesn't say which.
    pub fn note_leaving(&self) {
        self.has_left.set(true);
        agenda().lose(self.ticket);
    }

    #[inline]
    pub fn note_key(&mut self, server: Server, key: &[u8]) {
        if self.has_left.get() {
            self.settle_at(Place { db: server.db(), key: key.into() });
        }
    }

    #[cold]
    fn settle_at(&mut self, place: Place) {
        (self.has_left, self.next_visit) = (Cell::new(false), 0);
        agenda().find(self.ticket, place);
    }

    #[inline]
    pub fn memory(&self) -> usize {
        (self.slot_bytes + OVERHEAD).max(0) as usize
    }

    /// Says whether it may have left work for the timer. Even a read can, by replacing a ranking.
    /// `written_key` is given for work that may change what is stored.
    #[inline(always)]
    pub fn apply(
        &mut self,
        server: Server,
        written_key: Option<&[u8]>,
        effects: &mut Effects,
        work: impl FnOnce(&mut Slot, &mut Effects),
    ) -> bool {
        let attempt = AssertUnwindSafe(|| apply(server, effects, |effects| work(&mut self.slot, effects)));
        let growth = panic::catch_unwind(attempt).unwrap_or_else(|panic| {
            written_key.inspect(|key| self.note_damage(server, key));
            panic::resume_unwind(panic)
        });
        self.slot_bytes += growth;
        effects.changed || effects.verbatim || growth > 0
    }

    #[cold]
    fn note_damage(&mut self, server: Server, key: &[u8]) {
        if !self.is_damaged {
            server.warn(&format!(
                "the board {} is damaged by a panic in the middle of a write, and refuses clients. A primary rebuilds \
                 it and sends it to its replicas; a replica needs a full resynchronisation",
                quoted(key)
            ));
        }
        self.mark_as_damaged();
    }

    pub fn mark_as_damaged(&mut self) {
        set_flag(&mut self.is_damaged, true, &BOARDS_DAMAGED);
        self.next_visit = 0;
        agenda().schedule(self.ticket, 0);
    }

    /// Puts a sound slot in place of a damaged one.
    pub fn replace(&mut self, slot: Slot, slot_bytes: isize) {
        (self.slot, self.slot_bytes) = (slot, slot_bytes);
        set_flag(&mut self.is_damaged, false, &BOARDS_DAMAGED);
    }

    /// Says whether that is news.
    pub fn set_ahead(&mut self, is_ahead: bool) -> bool {
        set_flag(&mut self.is_ahead, is_ahead, &BOARDS_AHEAD)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        agenda().remove(self.ticket);
        BOARDS.add_from_any_thread(-1);
        set_flag(&mut self.is_damaged, false, &BOARDS_DAMAGED);
        self.set_ahead(false);
    }
}

/// Keeps count of the boards that have the flag, and says whether it changed.
fn set_flag(flag: &mut bool, value: bool, boards: &Counter) -> bool {
    let change = i64::from(value) - i64::from(std::mem::replace(flag, value));
    boards.add_from_any_thread(change);
    change != 0
}

/// Does `work` and replicates what it did. Returns by how many bytes memory grew.
#[inline(always)]
pub fn apply(server: Server, effects: &mut Effects, work: impl FnOnce(&mut Effects)) -> isize {
    let ((), growth) = metered(
        #[inline(always)]
        || {
            work(effects);
            if effects.log.capacity() > 0 {
                replicate_all(server, std::mem::take(&mut effects.log));
            }
        },
    );
    if effects.verbatim {
        server.replicate_verbatim();
    }
    growth
}

#[cold]
fn replicate_all(server: Server, log: Vec<Vec<Vec<u8>>>) {
    log.iter().for_each(|command| server.replicate(command));
}
