//! The module's one timer.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleTimerID};

use super::lock;
use super::panics::contained;
use super::server::Server;

static JOB: OnceLock<fn(Server)> = OnceLock::new();
static ARMED: Mutex<Option<(RedisModuleTimerID, Instant)>> = Mutex::new(None);

pub fn set_job(job: fn(Server)) {
    JOB.get_or_init(|| job);
}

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
        *armed = Some((api!(RedisModule_CreateTimer(server.raw(), delay_ms, Some(fire), ptr::null_mut())), time));
    }
}

/// The server's timers run by the wall clock, which can be set back.
pub fn cancel_if_overdue(server: Server) {
    let overdue = lock(&ARMED).take_if(|(_, due)| *due < Instant::now());
    if let Some((id, _)) = overdue {
        // SAFETY: the context is live, and the timer carries no data.
        unsafe { api!(RedisModule_StopTimer(server.raw(), id, ptr::null_mut())) };
    }
}

unsafe extern "C" fn fire(ctx: *mut RedisModuleCtx, _data: *mut c_void) {
    // SAFETY: the context is live for this call.
    let server = unsafe { Server::new(ctx) };
    *lock(&ARMED) = None;
    contained(|| JOB.get().map(|job| job(server)));
}
