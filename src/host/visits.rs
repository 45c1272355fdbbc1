//! The timer's visits to boards, to pass on the time and do their upkeep.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use redis_module::raw;

use super::agenda::{Place, Ticket, agenda};
use super::info::TICKS;
use super::key::{Contents, Key};
use super::panics::contained;
use super::rebuild::rebuild;
use super::server::{Server, clock_ms};
use super::stored::Stored;
use super::text::OwnedText;
use super::timer;
use crate::board::quoted;
use crate::collections::Budget;
use crate::commands::{Context, Effects, Role, is_tick_due, tend, time_ahead};

/// Lets one visit serve many writes.
pub const DELAY: Duration = Duration::from_millis(50);
/// For a board that is not at its key: it is being freed, has expired, or is in a slot on its way here.
const RETRY_MS: i64 = 1_000;
/// The work between two looks at the clock.
const STEP: usize = 128;

static HAS_REPLICAS: AtomicBool = AtomicBool::new(false);
static TOPOLOGY_CHANGED: AtomicBool = AtomicBool::new(true);

/// A write may leave work behind, and may bring the next tick forward.
#[inline(always)]
pub fn soon(server: Server, stored: &mut Stored, clock_ms: i64) {
    if stored.next_visit > clock_ms {
        bring_forward(server, stored, clock_ms);
    }
}

#[cold]
fn bring_forward(server: Server, stored: &mut Stored, clock_ms: i64) {
    stored.next_visit = clock_ms;
    agenda().schedule(stored.ticket, clock_ms);
    timer::wake_within(server, DELAY);
}

/// Which boards tick, and how often, depends on the server's role and on whether it has replicas.
pub fn note_topology_change() {
    TOPOLOGY_CHANGED.store(true, Relaxed);
    agenda().visit_all();
}

pub fn pay_until(server: Server, deadline: Instant) {
    if TOPOLOGY_CHANGED.swap(false, Relaxed) {
        let replicas = server.info(c"replication", c"connected_slaves");
        HAS_REPLICAS.store(replicas.is_some_and(|count| *count != *c"0"), Relaxed);
    }
    loop {
        let clock_ms = clock_ms();
        let Some((ticket, place)) = agenda().next_due(clock_ms) else { return };
        if let Some(place) = place {
            let next_visit = contained(|| visit(server, ticket, &place, clock_ms)).flatten();
            agenda().schedule(ticket, next_visit.unwrap_or(clock_ms + RETRY_MS));
        } else {
            agenda().note_missing(ticket);
        }
        if Instant::now() >= deadline {
            return;
        }
    }
}

/// Returns the time of the next visit, or `None` if the board wasn't there.
fn visit(server: Server, ticket: Ticket, place: &Place, clock_ms: i64) -> Option<i64> {
    server.select_db(place.db);
    let (name, flags) = (OwnedText::new(&place.key), server.flags());
    let role = match flags {
        _ if !flags.is_primary() => Role::Replica,
        _ if server.is_paused() || flags.has_any(raw::REDISMODULE_CTX_FLAGS_LOADING) => Role::Paused,
        _ => Role::Primary,
    };
    let mut context = Context { role, has_replicas: HAS_REPLICAS.load(Relaxed), ..Context::primary(clock_ms) };
    let open = || Key::open_unnoticed(server, name.text());
    // Until a migrating slot is this node's, its boards' time comes from the node that has it.
    if role == Role::Primary
        && flags.has_any(raw::REDISMODULE_CTX_FLAGS_CLUSTER)
        && board_at(&mut open(), ticket).map(|stored| stored.is_damaged || is_tick_due(&stored.slot, &context))?
        && !server.owns(name.text())
    {
        context.role = Role::Paused;
    }

    let mut key = open();
    let expiry_ms = key.expiry_ms();
    let stored = board_at(&mut key, ticket)?;
    if stored.is_damaged {
        match context.role {
            Role::Primary if clock_ms < stored.next_rebuild => return Some(stored.next_rebuild),
            Role::Primary => {}
            _ => return Some(clock_ms + RETRY_MS),
        }
        rebuild(server, &place.key, expiry_ms, stored);
        drop(key);
        server.invalidate(name.text());
        return Some(clock_ms);
    }
    let mut effects = Effects::default();
    stored.apply(server, Some(&place.key), &mut effects, |slot, effects| {
        *effects = tend(slot, &place.key, &context, &mut Budget::new(STEP))
    });
    let ahead_ms = time_ahead(&stored.slot, &context);
    if stored.set_ahead(ahead_ms > 0) && ahead_ms > 0 {
        server.warn(&format!(
            "the board {} is {} s ahead of this server's clock, and its time stands still until the clock \
             catches up. If the clock is right, HOT.TICK with FORCE sets the board back",
            quoted(&place.key),
            ahead_ms / 1_000
        ));
    }
    if ahead_ms > 0 {
        effects.next_visit = effects.next_visit.min(clock_ms + ahead_ms);
    }
    stored.next_visit = effects.next_visit;
    drop(key);
    TICKS.add(effects.event.is_some().into());
    if effects.changed {
        server.invalidate(name.text());
    }
    if let Some(event) = effects.event.filter(|_| effects.changed) {
        server.notify(name.text(), event);
        // A listener may have written to the board.
        return Some(effects.next_visit.min(clock_ms));
    }
    Some(effects.next_visit)
}

fn board_at(key: &mut Key, ticket: Ticket) -> Option<&mut Stored> {
    match key.contents() {
        Contents::Ours(stored) if stored.ticket == ticket => Some(stored),
        _ => None,
    }
}
