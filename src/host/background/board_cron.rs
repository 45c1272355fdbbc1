//! This file runs the cron of each board that is due.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw;

use crate::board::clock::NEVER;
use crate::collections::Budget;
use crate::commands::{Cron, Effects, Role};
use crate::host::api::{OwnedText, Server, contained};
use crate::host::clock::clock_ms;
use crate::host::counters::TICKS;
use crate::host::scheduler::{Location, Ticket, list_memory, scheduler};
use crate::host::value::{OpenKey, Stored, rebuild};
use crate::refusal::quoted;

/// The cron retries after this long if a board cannot be rebuilt yet, or is not at its key (it is being freed, has
/// expired, or is in a slot that is migrating here).
const RETRY_MS: i64 = 1_000;
/// The cron does this many units of work between two checks of the clock.
const STEP: usize = 512;

static HAS_REPLICAS: AtomicBool = AtomicBool::new(false);

/// Which boards tick, and how often, depends on the server's role and on whether it has replicas.
pub fn learn_topology(server: Server) {
    let replicas = server.info(c"replication", c"connected_slaves");
    HAS_REPLICAS.store(replicas.is_some_and(|count| *count != *c"0"), Relaxed);
    scheduler().boards.run_all();
}

/// Does one step for the next board that is due. Returns false if there is none.
pub fn run_next(server: Server) -> bool {
    let clock_ms = clock_ms();
    let Some((ticket, location)) = scheduler().boards.next_due(clock_ms) else { return false };
    if let Some(location) = location {
        let next_cron = contained(|| run(server, ticket, &location, clock_ms)).flatten();
        scheduler().boards.set(ticket, next_cron.unwrap_or(clock_ms + RETRY_MS));
    } else {
        scheduler().boards.note_missing(ticket);
    }
    true
}

/// Returns the time of the next run, or `None` to try again in a while.
fn run(server: Server, ticket: Ticket, location: &Location, clock_ms: i64) -> Option<i64> {
    server.select_db(location.db);
    let (name, flags) = (OwnedText::new(&location.key), server.flags());
    let role = match flags {
        _ if !flags.is_primary() => Role::Replica,
        _ if server.is_paused() || flags.has_any(raw::REDISMODULE_CTX_FLAGS_LOADING) => Role::Paused,
        _ => Role::Primary,
    };
    let mut cron = Cron { clock_ms, role, has_replicas: HAS_REPLICAS.load(Relaxed), room: list_memory::room() };
    let open = || OpenKey::open_unnoticed(server, name.text());
    // Until a migrating slot is this node's, its boards' time comes from the node that has it.
    if role == Role::Primary
        && flags.has_any(raw::REDISMODULE_CTX_FLAGS_CLUSTER)
        && open().board(ticket).map(|stored| stored.is_damaged || cron.is_write_due(&stored.slot))?
        && !server.owns(name.text())
    {
        cron.role = Role::Paused;
    }

    let mut key = open();
    let stored = key.board(ticket)?;
    let (mut effects, mut next_cron) = (Effects::default(), NEVER);
    if stored.is_damaged {
        if cron.role != Role::Primary || clock_ms < stored.seldom_used().next_rebuild {
            return None;
        }
        rebuild(server, location, stored);
        (effects.changed, next_cron) = (true, clock_ms);
    } else {
        stored.note_next_cron(clock_ms, clock_ms);
        let work =
            |slot: &mut _, effects: &mut _| next_cron = cron.run(slot, &location.key, Budget::new(STEP), effects);
        stored.apply(server, name.text(), true, clock_ms, &mut effects, work);
        next_cron = next_cron.min(report_time_ahead(server, stored, &cron, &location.key));
        stored.note_next_cron(next_cron, clock_ms);
    }
    drop(key);
    TICKS.add((effects.event == Some(c"hot.tick")).into());
    if effects.changed {
        server.invalidate(name.text());
    }
    if let Some(event) = effects.event
        && effects.changed
    {
        server.notify(name.text(), event);
        // A listener may have written to the board.
        return Some(next_cron.min(clock_ms));
    }
    Some(next_cron)
}

/// Returns when the server's clock will have caught up, if it is behind the board.
fn report_time_ahead(server: Server, stored: &mut Stored, cron: &Cron, key: &[u8]) -> i64 {
    let ahead_ms = cron.time_ahead(&stored.slot);
    if stored.set_ahead(ahead_ms > 0) && ahead_ms > 0 {
        server.warn(&format!(
            "the board {} is {} s ahead of this server's clock, and its time stands still until the clock \
             catches up. If the clock is right, HOT.TICK with FORCE sets the board back",
            quoted(key),
            ahead_ms / 1_000
        ));
    }
    if ahead_ms > 0 { cron.clock_ms + ahead_ms } else { NEVER }
}
