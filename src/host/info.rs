//! The module's section of `INFO`. It takes no lock, because crash reports include it.

use std::ffi::{CStr, CString, c_int};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::RedisModuleInfoCtx;

use super::panics::contained;
use super::server::Server;
use crate::commands::RELEASE;

pub struct Counter(&'static CStr, AtomicI64);

pub static BOARDS: Counter = Counter::new(c"boards");
pub static BOARDS_AHEAD: Counter = Counter::new(c"boards_ahead");
pub static BOARDS_DAMAGED: Counter = Counter::new(c"boards_damaged");
pub static WAITING_CLIENTS: Counter = Counter::new(c"waiting_clients");
/// By `Outcome`.
pub static EVENTS: [Counter; 3] =
    [Counter::new(c"events_counted"), Counter::new(c"events_duplicate"), Counter::new(c"events_limited")];
pub static LATE_EVENTS: Counter = Counter::new(c"events_late");
pub static ERRORS: Counter = Counter::new(c"errors");
pub static TICKS: Counter = Counter::new(c"ticks");
pub static PANICS: Counter = Counter::new(c"panics");
pub static REBUILDS: Counter = Counter::new(c"rebuilds");

impl Counter {
    const fn new(name: &'static CStr) -> Self {
        Self(name, AtomicI64::new(0))
    }

    /// For counters that change only under the server's lock, which spares a locked instruction.
    #[inline]
    pub fn add(&self, amount: i64) {
        self.1.store(self.1.load(Relaxed) + amount, Relaxed);
    }

    pub fn add_from_any_thread(&self, amount: i64) {
        self.1.fetch_add(amount, Relaxed);
    }
}

pub fn register(server: Server) -> c_int {
    // SAFETY: the context is live.
    unsafe { api!(RedisModule_RegisterInfoFunc(server.raw(), Some(write_section))) }
}

unsafe extern "C" fn write_section(info: *mut RedisModuleInfoCtx, _for_crash_report: c_int) {
    contained(|| {
        let release = CString::new(RELEASE).unwrap_or_default();
        let counters = [&BOARDS, &BOARDS_AHEAD, &BOARDS_DAMAGED, &WAITING_CLIENTS].into_iter().chain(&EVENTS);
        // SAFETY: `info` is live for this call, and the server copies the strings.
        unsafe {
            api!(RedisModule_InfoAddSection(info, c"".as_ptr()));
            api!(RedisModule_InfoAddFieldCString(info, c"version".as_ptr(), release.as_ptr()));
            for Counter(name, value) in counters.chain([&LATE_EVENTS, &ERRORS, &TICKS, &PANICS, &REBUILDS]) {
                api!(RedisModule_InfoAddFieldLongLong(info, name.as_ptr(), value.load(Relaxed)));
            }
        }
    });
}
