//! This file has the work that a board needs between commands: sending its time to replicas, expiring data and items, and
//! updating lists.

use super::context::Role;
use super::effects::{Effects, Sync};
use super::items::DEL;
use super::setup::TICK;
use super::slot::Slot;
use crate::board::clock::NEVER;
use crate::board::{Board, Slice};
use crate::collections::Budget;

/// Replicas get the time of a board whose replies drift at this interval.
const HEARTBEAT_MS: i64 = 1_000;
/// This pause keeps a sweep that is slow to start from causing a stream of ticks.
const SHORTEST_QUIET_MS: i64 = 100;
/// A primary that may not tick tries again after this long.
const PAUSED_RETRY_MS: i64 = 50;
/// Servers' clocks differ a little, so after a failover a board can be this far ahead without a warning.
pub const CLOCK_SLACK_MS: i64 = 1_000;
/// One run deletes this many expired items at most, which takes about as long as its other work may.
const EXPIRED_AT_ONCE: usize = 64;

#[derive(Clone, Copy)]
pub struct Cron {
    pub clock_ms: i64,
    pub role: Role,
    pub has_replicas: bool,
    /// Lists may grow by this many bytes before the server nears its `maxmemory`.
    pub room: usize,
}

impl Cron {
    /// Returns when this server must next store the board's time and send it on.
    fn next_tick(&self, board: &Board) -> i64 {
        if !self.role.leads(board) {
            return NEVER;
        }
        let time = board.clock().stored_time();
        let heartbeat = if self.has_replicas && board.is_drifting() { time + HEARTBEAT_MS } else { NEVER };
        board.next_change().min(board.next_sweep().max(time + SHORTEST_QUIET_MS)).min(heartbeat)
    }

    /// Returns the server's time at which this server must next delete expired items.
    fn next_expiry(&self, board: &Board) -> i64 {
        match board.next_item_expiry() {
            _ if !matches!(self.role, Role::Primary | Role::Paused) => NEVER,
            due if due <= self.role.read_time(board, self.clock_ms) => 0,
            due if self.role.leads(board) => due,
            // The event clock moves only with a write, and a write has the cron run again.
            _ => NEVER,
        }
    }

    /// Returns true if a primary would now change the board, and tell its replicas.
    pub fn is_write_due(&self, slot: &Slot) -> bool {
        let Slot::Board(board) = slot else { return false };
        self.role.read_time(board, self.clock_ms) >= self.next_tick(board) || self.next_expiry(board) == 0
    }

    /// Returns how far this server's clock is behind a board that it leads, or 0 if the gap is too small to matter.
    pub fn time_ahead(&self, slot: &Slot) -> i64 {
        let Slot::Board(board) = slot else { return 0 };
        let ahead_ms = board.clock().read_time() - self.clock_ms;
        if self.role.leads(board) && ahead_ms > CLOCK_SLACK_MS { ahead_ms } else { 0 }
    }

    /// Ticks if that is due and this server may, then does a slice of work. Returns when to run it again.
    pub fn run(&self, slot: &mut Slot, key: &[u8], budget: Budget, effects: &mut Effects) -> i64 {
        let Slot::Board(board) = slot else { return NEVER };
        self.role.set_time(board, self.clock_ms);
        let read_time = board.clock().read_time();
        if self.role == Role::Primary && read_time >= self.next_tick(board) {
            let changes_replies = read_time >= board.next_change();
            board.commit();
            effects.sync_news(key, board);
            effects.sync(key, Sync::Now { time: read_time, changes_replies });
            (effects.changed, effects.event) = (changes_replies, Some(TICK.name));
        }
        if self.role == Role::Primary && self.next_expiry(board) == 0 {
            expire_items(board, key, effects);
        }
        // A paused primary cannot tick, but its readers' lists still change.
        effects.changed |= self.role == Role::Paused && read_time >= board.next_change();
        let next_work =
            board.cron(self.role.leads(board), &mut Slice { budget, clock_ms: self.clock_ms, room: self.room });
        let earliest_tick = if self.role == Role::Paused { self.clock_ms + PAUSED_RETRY_MS } else { 0 };
        next_work.min(self.next_tick(board).min(self.next_expiry(board)).max(earliest_tick))
    }
}

/// Replicas and the AOF get a `HOT.DEL` of the items, as they get a `DEL` for a key that expires.
fn expire_items(board: &mut Board, key: &[u8], effects: &mut Effects) {
    let before = board.clock().stored_time();
    let items = board.expire_items(EXPIRED_AT_ONCE);
    effects.sync_before_write(key, board, before);
    effects.log_new_time(key);
    effects.log.get_or_insert_default().push([b"HOT.DEL".into(), key.into()].into_iter().chain(items).collect());
    (effects.changed, effects.event) = (true, Some(DEL.name));
}
