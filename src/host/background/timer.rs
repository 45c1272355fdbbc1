//! This file has the module's one timer, which is set by the scheduler's deadlines.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleTimerID};

use super::turn;
use crate::host::api::{Server, contained, wake_event_loop};
use crate::host::clock::clock_ms;
use crate::host::scheduler::{Deadlines, scheduler};
use crate::host::{lock, quirks};

/// No timer is set for a deadline further away than this. The server's cron calls `recheck` before then.
const HORIZON: Duration = Duration::from_secs(1);

static TIMER: Mutex<Timer> = Mutex::new(Timer { set: None, set_by: None });

struct Timer {
    set: Option<(RedisModuleTimerID, Instant)>,
    /// The timer was set for these deadlines. While they are unchanged, the clocks need not be read.
    set_by: Option<Deadlines>,
}

pub fn follow_deadlines(server: Server) {
    let (deadlines, mut timer) = (scheduler().deadlines(), lock(&TIMER));
    if timer.set_by.replace(deadlines) == Some(deadlines) {
        return;
    }
    let now = Instant::now();
    let for_boards = Duration::from_millis(deadlines.next_board_ms.saturating_sub(clock_ms()).max(0) as u64);
    let for_waiters = deadlines.next_round.map_or(HORIZON, |round| round.saturating_duration_since(now));
    let delay = if deadlines.has_work { Duration::ZERO } else { for_boards.min(for_waiters) };
    if delay >= HORIZON || timer.set.is_some_and(|(_, due)| due <= now + delay) {
        return;
    }
    timer.stop(server);
    // SAFETY: the context is live, the timer carries no data, and the call runs no timer.
    let id = unsafe {
        api!(RedisModule_CreateTimer(
            server.raw(),
            delay.as_micros().div_ceil(1_000) as i64,
            Some(fire),
            ptr::null_mut()
        ))
    };
    timer.set = Some((id, now + delay));
    if quirks::decides_sleep_early() {
        wake_event_loop();
    }
}

/// Makes the next `follow_deadlines` read the clocks. The server's timers go by the wall clock, which can be set back.
pub fn recheck(server: Server) {
    let mut timer = lock(&TIMER);
    timer.set_by = None;
    if timer.set.is_some_and(|(_, due)| due < Instant::now()) {
        timer.stop(server);
    }
}

impl Timer {
    fn stop(&mut self, server: Server) {
        if let Some((id, _)) = self.set.take() {
            // SAFETY: the context is live, and the timer carries no data.
            unsafe { api!(RedisModule_StopTimer(server.raw(), id, ptr::null_mut())) };
        }
    }
}

unsafe extern "C" fn fire(ctx: *mut RedisModuleCtx, _data: *mut c_void) {
    // SAFETY: the context is live for this call.
    let server = unsafe { Server::new(ctx) };
    *lock(&TIMER) = Timer { set: None, set_by: None };
    contained(|| turn::run(server));
}
