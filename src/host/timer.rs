//! The module's one timer.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleTimerID};

use super::lock;
use super::panics::contained;
use super::server::Server;

static JOB: OnceLock<fn(Server)> = OnceLock::new();
static ARMED: Mutex<Option<(RedisModuleTimerID, Instant)>> = Mutex::new(None);
/// A context that outlives every call.
static DETACHED: AtomicPtr<RedisModuleCtx> = AtomicPtr::new(ptr::null_mut());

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

/// For the job itself. A timer that it set would leave the server idle for a millisecond, so the event loop sets one.
pub fn wake_in_next_turn(server: Server) {
    // SAFETY: the context is live, and the one that is made from it is never freed.
    unsafe {
        if DETACHED.load(Relaxed).is_null() {
            DETACHED.store(api!(RedisModule_GetDetachedThreadSafeContext(server.raw())), Relaxed);
        }
        api!(RedisModule_EventLoopAddOneShot(Some(set_at_once), DETACHED.load(Relaxed).cast()));
    }
}

/// This may run in the middle of a script or a load, which the timer never does.
unsafe extern "C" fn set_at_once(detached: *mut c_void) {
    // SAFETY: the context is never freed, and the event loop holds the server's lock.
    let server = unsafe { Server::new(detached.cast()) };
    contained(|| wake_within(server, Duration::ZERO));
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
