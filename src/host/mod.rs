//! This folder has all that touches the server's C API.
//! The server calls in with its global lock held, except to free a board, which it may do on another thread.
//!
//! A command comes in through `entry`, and `request` runs it on the `value` of its key. Whatever is left to do goes
//! into the `scheduler`, from which `background` takes it between commands. A client that must wait is in `waiting`.

/// Calls a function of the server. A function that Redis 7.0 lacks must be tested with `server_has!` first.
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

mod api;
mod background;
mod clock;
mod config;
mod counters;
mod entry;
mod quirks;
mod request;
mod scheduler;
mod value;
mod waiting;

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

const OK: c_int = redis_module::raw::REDISMODULE_OK as c_int;
const ERR: c_int = redis_module::raw::REDISMODULE_ERR as c_int;

/// One caught panic must not disable every later call.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
