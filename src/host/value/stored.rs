//! `Stored` is the value of a key. Commands and the cron work on it through `Stored::apply`.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::board::{Eviction, ListMemory};
use crate::collections::{Budget, DefragCursor};
use crate::commands::{Effects, OwnForm, Slot};
use crate::host::api::{Server, Text, metered};
use crate::host::counters::{BOARDS, BOARDS_AHEAD, BOARDS_DAMAGED, Counter};
use crate::host::scheduler::list_memory::{self, Excess};
use crate::host::scheduler::reader_share::READER_SLICE;
use crate::host::scheduler::{AwaitedBoard, Location, Ticket, scheduler};
use crate::refusal::quoted;

/// This estimates the bytes of the box and of the scheduler's entry.
const OVERHEAD: isize = 192;
/// The delay lets one run of the cron serve many writes.
const CRON_DELAY_MS: i64 = 50;

pub struct Stored {
    pub slot: Slot,
    pub ticket: Ticket,
    /// This is true if the cron is due within `CRON_DELAY_MS`. Most writes then need not lock the scheduler.
    is_cron_near: bool,
    /// This is true if the board has left the key that the scheduler knew.
    has_left: Cell<bool>,
    slot_bytes: isize,
    /// These are the sizes that were last reported to the scheduler.
    list_memory: ListMemory,
    /// A write panicked, so the board may be half changed, and may differ from its copies on other servers.
    pub is_damaged: bool,
    is_ahead: bool,
    seldom_used: Option<Box<SeldomUsed>>,
}

/// These fields are boxed, so that a board that needs neither pays for one pointer.
#[derive(Default)]
pub struct SeldomUsed {
    /// `AwaitedBoard` shares this counter, and explains it.
    growth_elsewhere: Arc<AtomicIsize>,
    /// A damaged board may not be rebuilt before this time.
    pub next_rebuild: i64,
}

impl Stored {
    /// The new board's cron is due at once.
    pub fn new(slot: Slot, slot_bytes: isize, location: Location) -> Box<Self> {
        BOARDS.add_from_any_thread(1);
        Box::new(Self {
            slot,
            ticket: scheduler().boards.add(location),
            is_cron_near: true,
            has_left: Cell::new(false),
            slot_bytes,
            seldom_used: None,
            list_memory: ListMemory::default(),
            is_damaged: false,
            is_ahead: false,
        })
    }

    /// Resets the value when its board is being replaced, since nothing known about the old board applies to the new
    /// one.
    #[cold]
    pub fn start_anew(&mut self, location: Location) {
        let (slot, bytes) = metered(|| Slot::Loading(Box::default()));
        *self = *Self::new(slot, bytes, location);
    }

    /// The board is about to be freed, renamed or moved: the server doesn't say which.
    pub fn note_leaving(&self) {
        self.has_left.set(true);
        scheduler().boards.lose(self.ticket);
    }

    #[inline(always)]
    pub fn note_key(&mut self, server: Server, key: &[u8]) {
        if self.has_left.get() {
            self.note_new_key(server, key);
        }
    }

    #[cold]
    fn note_new_key(&mut self, server: Server, key: &[u8]) {
        (self.has_left, self.is_cron_near) = (Cell::new(false), true);
        scheduler().boards.find(self.ticket, Location { db: server.db(), key: key.into() });
    }

    pub fn memory(&self) -> usize {
        let elsewhere = self.seldom_used.as_ref().map_or(0, |it| it.growth_elsewhere.load(Relaxed));
        (self.slot_bytes + elsewhere + OVERHEAD).max(0) as usize
    }

    pub fn seldom_used(&mut self) -> &mut SeldomUsed {
        self.seldom_used.get_or_insert_default()
    }

    pub fn as_awaited(&mut self) -> AwaitedBoard {
        AwaitedBoard { ticket: self.ticket, growth_elsewhere: self.seldom_used().growth_elsewhere.clone() }
    }

    /// Returns true when the pass is over.
    pub fn defrag(&mut self, cursor: &mut DefragCursor, should_stop: &mut dyn FnMut() -> bool) -> bool {
        let Slot::Board(board) = &mut self.slot else { return true };
        let (is_over, growth) = metered(|| cursor.advance(board, should_stop));
        self.slot_bytes += growth;
        is_over
    }

    /// Runs `work`, replicates its writes, and schedules any work that remains.
    #[inline(always)]
    pub fn apply(
        &mut self,
        server: Server,
        key: Text<'_>,
        may_write: bool,
        clock_ms: i64,
        effects: &mut Effects,
        work: impl FnOnce(&mut Slot, &mut Effects),
    ) {
        let attempt = AssertUnwindSafe(|| replicated(server, key, effects, |effects| work(&mut self.slot, effects)));
        let growth = panic::catch_unwind(attempt).unwrap_or_else(|panic| {
            self.recover(server, may_write.then(|| key.bytes()));
            panic::resume_unwind(panic)
        });
        self.slot_bytes += growth;
        if self.current_list_memory() != self.list_memory {
            self.follow_list_memory();
        }
        // Even a read can leave work, by replacing a ranking.
        if !self.is_cron_near && (effects.changed || !matches!(effects.own_form, OwnForm::Nothing) || growth != 0) {
            self.is_cron_near = true;
            scheduler().boards.bring_forward(self.ticket, clock_ms + CRON_DELAY_MS);
        }
    }

    pub fn note_next_cron(&mut self, time: i64, clock_ms: i64) {
        self.is_cron_near = time <= clock_ms + CRON_DELAY_MS;
    }

    #[inline(always)]
    fn current_list_memory(&self) -> ListMemory {
        if let Slot::Board(board) = &self.slot { board.list_memory() } else { ListMemory::default() }
    }

    /// Returns true if the lists have grown.
    fn report_list_memory(&mut self) -> bool {
        let new = self.current_list_memory();
        let old = std::mem::replace(&mut self.list_memory, new);
        scheduler().list_memory.note_change(self.ticket, old, new);
        new.disposable > old.disposable
    }

    /// A pipeline can add many lists before the timer gets a turn, so a board that has grown does its part at once.
    #[cold]
    fn follow_list_memory(&mut self) {
        let Some(excess) = self.report_list_memory().then(list_memory::excess).flatten() else { return };
        let next = scheduler().list_memory.next_to_evict(excess, None);
        match next {
            _ if excess.eviction == Eviction::Emergency => _ = self.evict_lists(excess),
            Some(((_, ticket), own_part)) if ticket == self.ticket => _ = self.evict_lists(own_part),
            _ => {}
        }
    }

    /// Does a slice of eviction, or all of it in an emergency. Returns false if there was nothing to evict.
    pub fn evict_lists(&mut self, Excess { eviction, bytes }: Excess) -> bool {
        let Slot::Board(board) = &mut self.slot else { return false };
        let mut budget = if eviction == Eviction::Emergency { Budget::unlimited() } else { Budget::new(READER_SLICE) };
        let (has_evicted, growth) = metered(|| board.evict_lists(eviction, bytes, &mut budget));
        self.slot_bytes += growth;
        self.report_list_memory();
        // The cron frees what this slice has left.
        if has_evicted && !std::mem::replace(&mut self.is_cron_near, true) {
            scheduler().boards.set(self.ticket, 0);
        }
        has_evicted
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
        self.is_cron_near = true;
        scheduler().boards.set(self.ticket, 0);
    }

    /// Returns true if the flag changed.
    pub fn set_ahead(&mut self, is_ahead: bool) -> bool {
        set_flag(&mut self.is_ahead, is_ahead, &BOARDS_AHEAD)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        scheduler().boards.remove(self.ticket);
        scheduler().list_memory.note_change(self.ticket, self.list_memory, ListMemory::default());
        BOARDS.add_from_any_thread(-1);
        set_flag(&mut self.is_damaged, false, &BOARDS_DAMAGED);
        self.set_ahead(false);
    }
}

/// Keeps count of the boards that have the flag. Returns true if the flag changed.
fn set_flag(flag: &mut bool, value: bool, boards: &Counter) -> bool {
    let change = i64::from(value) - i64::from(std::mem::replace(flag, value));
    boards.add_from_any_thread(change);
    change != 0
}

/// Does `work` and replicates what it did. Returns by how many bytes memory grew.
#[inline(always)]
pub fn replicated(server: Server, key: Text<'_>, effects: &mut Effects, work: impl FnOnce(&mut Effects)) -> isize {
    let ((), growth) = metered(|| {
        work(effects);
        if let Some(log) = effects.log.take() {
            replicate_all(server, log);
        }
        match &mut effects.own_form {
            OwnForm::Nothing => {}
            OwnForm::Verbatim => server.replicate_verbatim(),
            // A long event is on the heap, and must be freed before the meter is read.
            OwnForm::TimedEvent { name, packed } => server.replicate_sync(key, name, &std::mem::take(packed)),
        }
    });
    growth
}

#[cold]
fn replicate_all(server: Server, log: Vec<Vec<Vec<u8>>>) {
    log.iter().for_each(|command| server.replicate(command));
}
