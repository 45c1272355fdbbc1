//! The module's one timer. Each turn does a short slice of work, then lets the server serve clients.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleTimerID};

use super::agenda::agenda;
use super::panics::contained;
use super::server::{Server, clock_ms};
use super::waiting_room::waiting_room;
use super::{blocking, lock, search, visits};
use crate::commands::CLOCK_SLACK_MS;

/// For boards, and as much again for waiters.
const SLICE: Duration = Duration::from_micros(500);
/// What is further off is left to `check`.
const HORIZON: Duration = Duration::from_secs(1);

static ARMED: Mutex<Option<(RedisModuleTimerID, Instant)>> = Mutex::new(None);
static LAST_CLOCK_MS: AtomicI64 = AtomicI64::new(0);

pub fn wake_within(server: Server, delay: Duration) {
    let (mut armed, time) = (lock(&ARMED), Instant::now() + delay);
    if armed.is_some_and(|(_, due)| due <= time) {
        return;
    }
    let delay_ms = delay.as_micros().div_ceil(1_000) as i64;
    // SAFETY: the context is live, the timers carry no data, and neither call runs one.
    unsafe {
        if let Some((id, _)) = *armed {
            api!(RedisModule_StopTimer(server.raw(), id, ptr::null_mut()));
        }
        *armed = Some((api!(RedisModule_CreateTimer(server.raw(), delay_ms, Some(turn), ptr::null_mut())), time));
    }
}

/// Called a few times a second. It finds work that came with no context to set a timer by, and
/// replaces a timer that is overdue: the server's run by the wall clock, which can be set back.
pub fn check(server: Server) {
    let clock_ms = clock_ms();
    // Boards are now ahead of it, and should say so.
    if LAST_CLOCK_MS.swap(clock_ms, Relaxed) > clock_ms + CLOCK_SLACK_MS {
        agenda().visit_all();
    }
    let overdue = lock(&ARMED).take_if(|(_, due)| *due < Instant::now());
    if let Some((id, _)) = overdue {
        // SAFETY: the context is live, and the timer carries no data.
        unsafe { api!(RedisModule_StopTimer(server.raw(), id, ptr::null_mut())) };
    }
    wake_for_next_work(server);
}

fn wake_for_next_work(server: Server) {
    let next_time = if search::has_work() { 0 } else { agenda().next_time() };
    let boards = Duration::from_millis(next_time.saturating_sub(clock_ms()).max(0) as u64);
    let delay = waiting_room().time_to_next_round().map_or(boards, |waiters| waiters.min(boards));
    if delay < HORIZON {
        wake_within(server, delay);
    }
}

unsafe extern "C" fn turn(ctx: *mut RedisModuleCtx, _data: *mut c_void) {
    // SAFETY: the context is live for this call.
    let server = unsafe { Server::new(ctx) };
    contained(|| {
        *lock(&ARMED) = None;
        let deadline = Instant::now() + SLICE;
        visits::pay_until(server, deadline);
        search::go_on_until(server, deadline);
        blocking::examine_until(server, Instant::now() + SLICE);
        wake_for_next_work(server);
    });
}
