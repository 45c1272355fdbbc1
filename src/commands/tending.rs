//! What a board needs with no client's help: its time passed on to replicas, and its upkeep.

use super::call::{Context, Effects, Role, Slot};
use super::internal::Sync;
use super::setup::TICK;
use crate::board::Board;
use crate::board::calendar::NEVER;
use crate::board::definition::Clock;
use crate::collections::Budget;

/// How often replicas are told the time of a board whose replies drift.
const HEARTBEAT_MS: i64 = 1_000;
/// How often a waiter's list is looked at when only drift can have changed it.
const DRIFT_MS: i64 = 250;
/// Keeps a sweep that is slow to start from causing a stream of ticks.
const SHORTEST_QUIET_MS: i64 = 100;
/// How soon a primary that may not tick tries again.
const PAUSED_RETRY_MS: i64 = 50;
/// Servers' clocks differ by a little, which a failover shows.
pub const CLOCK_SLACK_MS: i64 = 1_000;

/// When a primary must next store the board's time and send it on.
fn next_tick(board: &Board, has_replicas: bool) -> i64 {
    if board.definition().clock == Clock::Event {
        return NEVER;
    }
    let now = board.stored_now();
    let heartbeat = if has_replicas && board.is_drifting() { now + HEARTBEAT_MS } else { NEVER };
    board.next_change().min(board.next_sweep().max(now + SHORTEST_QUIET_MS)).min(heartbeat)
}

pub fn is_tick_due(slot: &Slot, context: &Context<'_>) -> bool {
    matches!(slot, Slot::Board(board) if context.time_of(board) >= next_tick(board, context.has_replicas))
}

/// How far a primary's clock is behind a board on the wall clock, or 0 if too little to matter.
pub fn time_ahead(slot: &Slot, context: &Context<'_>) -> i64 {
    let Slot::Board(board) = slot else { return 0 };
    let ahead_ms = board.now() - context.clock_ms;
    let matters = context.role != Role::Replica && board.definition().clock == Clock::Wall && ahead_ms > CLOCK_SLACK_MS;
    if matters { ahead_ms } else { 0 }
}

/// Ticks if that is due and this server may, then does a slice of upkeep.
pub fn tend(slot: &mut Slot, key: &[u8], context: &Context<'_>, budget: &mut Budget) -> Effects {
    let mut effects = Effects { next_visit: NEVER, ..Effects::default() };
    let Ok(Some(board)) = slot.board(context) else { return effects };
    if context.role == Role::Primary && board.now() >= next_tick(board, context.has_replicas) {
        let changes_replies = board.now() >= board.next_change();
        board.commit();
        if let Some(zone) = board.take_zone_news() {
            effects.sync(key, Sync::Zone(zone));
        }
        effects.sync(key, Sync::Now { time: board.stored_now(), changes_replies });
        (effects.changed, effects.event) = (changes_replies, Some(TICK.name));
    }
    // It can't tick, but its readers' lists change all the same.
    effects.changed |= context.role == Role::Paused && board.now() >= board.next_change();
    effects.next_visit = match context.role {
        _ if !board.upkeep(budget) => context.clock_ms,
        Role::Primary => next_tick(board, context.has_replicas),
        Role::Paused => next_tick(board, context.has_replicas).max(context.clock_ms + PAUSED_RETRY_MS),
        Role::Replica | Role::Replay => NEVER,
    };
    effects
}

/// While it stays equal, one board's lists are the same, so a waiter's needn't be worked out again.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(Option<(u64, i64)>);

impl Stamp {
    pub fn of(slot: &Slot, context: &Context<'_>) -> Self {
        let Slot::Board(board) = slot else { return Self(None) };
        let moment = match context.time_of(board) {
            time if time >= board.next_change() => time,
            time if board.is_drifting() => time / DRIFT_MS,
            _ => 0,
        };
        Self(Some((board.revision(), moment)))
    }
}
