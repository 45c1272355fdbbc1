//! The timer's job. Each turn does a short slice of work, then lets the server serve clients.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::clock::clock_ms;
use super::schedule::schedule;
use super::server::Server;
use super::waiting_room::waiting_room;
use super::{blocking, board_cron, cache_memory, reader_share, search, timer};
use crate::commands::CLOCK_SLACK_MS;

/// For boards, and as much again for waiters.
const SLICE: Duration = Duration::from_micros(500);
/// What is further off is left to `check`.
const HORIZON: Duration = Duration::from_secs(1);

static LAST_CLOCK_MS: AtomicI64 = AtomicI64::new(0);

pub fn turn(server: Server) {
    let deadline = Instant::now() + SLICE;
    reader_share::start_turn();
    board_cron::run_until(server, deadline);
    search::go_on_until(server, deadline);
    if blocking::examine_until(server, Instant::now() + SLICE) {
        timer::wake_in_next_turn(server);
    } else {
        wake_for_next_work(server);
    }
}

/// Called a few times a second. It finds work that came with no context to set a timer by.
pub fn check(server: Server) {
    let clock_ms = clock_ms();
    // Boards are now ahead of it, and should say so.
    if LAST_CLOCK_MS.swap(clock_ms, Relaxed) > clock_ms + CLOCK_SLACK_MS {
        schedule().run_all();
    }
    cache_memory::schedule_eviction(None);
    timer::cancel_if_overdue(server);
    wake_for_next_work(server);
}

fn wake_for_next_work(server: Server) {
    let next_time = if search::has_work() { 0 } else { schedule().next_time() };
    let boards = Duration::from_millis(next_time.saturating_sub(clock_ms()).max(0) as u64);
    let delay = waiting_room().time_to_next_round().map_or(boards, |waiters| waiters.min(boards));
    if delay < HORIZON {
        timer::wake_within(server, delay);
    }
}
