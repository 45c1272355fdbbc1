//! The value of a key, and the one way in which work is done on it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use super::allocator::metered;
use super::counters::{BOARDS, BOARDS_AHEAD, BOARDS_DAMAGED, Counter};
use super::reader_share::READER_SLICE;
use super::schedule::{Place, Ticket, schedule};
use super::server::Server;
use super::{cache_memory, timer};
use crate::board::Slice;
use crate::collections::{Budget, DefragCursor};
use crate::commands::{Effects, Slot};
use crate::refusal::quoted;

/// The box and the schedule's entry.
const OVERHEAD: isize = 192;
/// Lets one run of the cron serve many writes.
pub const CRON_DELAY: Duration = Duration::from_millis(50);

pub struct Stored {
    pub slot: Slot,
    pub ticket: Ticket,
    /// When the schedule has it down for, which spares most writes a look there.
    pub next_cron: i64,
    /// Whether it has left the key that the schedule knew.
    has_left: Cell<bool>,
    slot_bytes: isize,
    /// As `cache_memory` has it.
    cached_bytes: usize,
    /// A write panicked, so it may be half done and unlike its copies on other servers.
    pub is_damaged: bool,
    /// When it may next be rebuilt.
    pub next_rebuild: i64,
    is_ahead: bool,
}

impl Stored {
    /// Has the cron run for it at once.
    pub fn new(slot: Slot, slot_bytes: isize, place: Place) -> Box<Self> {
        BOARDS.add_from_any_thread(1);
        Box::new(Self {
            slot,
            ticket: schedule().add(place),
            next_cron: 0,
            has_left: Cell::new(false),
            slot_bytes,
            cached_bytes: 0,
            is_damaged: false,
            next_rebuild: 0,
            is_ahead: false,
        })
    }

    /// For a board that is being replaced in its key. Nothing that was known of the old one holds for the new one.
    #[cold]
    pub fn start_anew(&mut self, place: Place) {
        let (slot, bytes) = metered(|| Slot::Loading(Box::default()));
        *self = *Self::new(slot, bytes, place);
    }

    /// It is about to be freed, renamed or moved: the server doesn't say which.
    pub fn note_leaving(&self) {
        self.has_left.set(true);
        schedule().lose(self.ticket);
    }

    pub fn note_key(&mut self, server: Server, key: &[u8]) {
        if self.has_left.take() {
            self.next_cron = 0;
            schedule().find(self.ticket, Place { db: server.db(), key: key.into() });
        }
    }

    pub fn memory(&self) -> usize {
        (self.slot_bytes + OVERHEAD).max(0) as usize
    }

    /// Says whether it is done.
    pub fn defrag(&mut self, cursor: &mut DefragCursor, should_stop: &mut dyn FnMut() -> bool) -> bool {
        let Slot::Board(board) = &mut self.slot else { return true };
        let (is_over, growth) = metered(|| cursor.advance(board, should_stop));
        self.slot_bytes += growth;
        is_over
    }

    /// Does `work`, replicates what it did, and arranges for what it leaves to do.
    /// `written_key` is given for work that may change what is stored.
    #[inline(always)]
    pub fn apply(
        &mut self,
        server: Server,
        written_key: Option<&[u8]>,
        clock_ms: i64,
        effects: &mut Effects,
        work: impl FnOnce(&mut Slot, &mut Effects),
    ) {
        let attempt = AssertUnwindSafe(|| replicated(server, effects, |effects| work(&mut self.slot, effects)));
        let growth = panic::catch_unwind(attempt).unwrap_or_else(|panic| {
            self.recover(server, written_key);
            panic::resume_unwind(panic)
        });
        self.slot_bytes += growth;
        if self.note_cached_bytes() {
            self.evict_lists(server, clock_ms);
        }
        // Even a read can leave work, by replacing a ranking.
        if self.next_cron > clock_ms && (effects.changed || effects.verbatim || growth != 0) {
            self.run_cron_soon(server, clock_ms);
        }
    }

    #[cold]
    fn run_cron_soon(&mut self, server: Server, clock_ms: i64) {
        self.next_cron = clock_ms;
        schedule().set(self.ticket, clock_ms);
        timer::wake_within(server, CRON_DELAY);
    }

    /// Says whether they have grown.
    fn note_cached_bytes(&mut self) -> bool {
        let bytes = if let Slot::Board(board) = &self.slot { board.cached_bytes() } else { 0 };
        let old_bytes = std::mem::replace(&mut self.cached_bytes, bytes);
        if bytes != old_bytes {
            cache_memory::note_change(self.ticket, old_bytes, bytes);
        }
        bytes > old_bytes
    }

    /// Does its part toward `hot.cache-memory`, and says whether it has done all it can.
    #[cold]
    pub fn evict_lists(&mut self, server: Server, clock_ms: i64) -> bool {
        let mut is_done = true;
        if let (Some((ticket, max_bytes)), Slot::Board(board)) = (cache_memory::evictor(), &mut self.slot)
            && ticket == self.ticket
        {
            let growth;
            (is_done, growth) =
                metered(|| board.evict_lists(max_bytes, &mut Slice::new(Budget::new(READER_SLICE), clock_ms)));
            self.slot_bytes += growth;
            self.note_cached_bytes();
        }
        if cache_memory::schedule_eviction(Some(self.ticket)) {
            timer::wake_within(server, Duration::ZERO);
        }
        is_done
    }

    #[cold]
    fn recover(&mut self, server: Server, written_key: Option<&[u8]>) {
        let Some(key) = written_key else {
            // A read changes nothing that is stored, but may have left a ranking half moved.
            if let Slot::Board(board) = &mut self.slot {
                board.drop_lists();
            }
            return;
        };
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
        self.next_cron = 0;
        schedule().set(self.ticket, 0);
    }

    /// Says whether that is news.
    pub fn set_ahead(&mut self, is_ahead: bool) -> bool {
        set_flag(&mut self.is_ahead, is_ahead, &BOARDS_AHEAD)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        schedule().remove(self.ticket);
        cache_memory::note_change(self.ticket, self.cached_bytes, 0);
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
pub fn replicated(server: Server, effects: &mut Effects, work: impl FnOnce(&mut Effects)) -> isize {
    let ((), growth) = metered(|| {
        work(effects);
        if effects.log.capacity() > 0 {
            replicate_all(server, std::mem::take(&mut effects.log));
        }
    });
    if effects.verbatim {
        server.replicate_verbatim();
    }
    growth
}

#[cold]
fn replicate_all(server: Server, log: Vec<Vec<Vec<u8>>>) {
    log.iter().for_each(|command| server.replicate(command));
}
