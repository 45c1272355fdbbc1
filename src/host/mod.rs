//! All that touches the server's C API. The server calls in with its global lock held, except to
//! free a board, which it may do on another thread.

/// Calls a function of the server. One that Redis 7.0 lacks must be tested with `server_has!` first.
macro_rules! api {
    ($name:ident($($argument:expr),* $(,)?)) => {
        ({ redis_module::raw::$name }.expect("the server has this function"))($($argument),*)
    };
}

macro_rules! server_has {
    ($name:ident) => {
        // SAFETY: the function pointers are written only while the module loads, and always to the same values.
        unsafe { redis_module::raw::$name }.is_some()
    };
}

mod access;
mod allocator;
mod blocking;
mod board_cron;
mod cache_memory;
mod clock;
mod config;
mod counters;
mod cron;
mod data_type;
mod defrag;
mod dispatch;
mod evictions;
mod info;
mod key;
mod load;
mod origin;
mod panics;
mod reader_share;
mod rebuild;
mod register;
mod request;
mod resp;
mod schedule;
mod search;
mod server;
mod stored;
mod subscriptions;
mod text;
mod timer;
mod waiting_room;

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

const OK: c_int = redis_module::raw::REDISMODULE_OK as c_int;
const ERR: c_int = redis_module::raw::REDISMODULE_ERR as c_int;

/// One caught panic must not disable every later call.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
