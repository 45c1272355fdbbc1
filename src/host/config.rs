//! The settings that start with `hot.`.

use std::ffi::{CStr, c_char, c_int, c_longlong, c_void};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleString};

use super::panics::contained;
use super::server::Server;
use super::text::{OwnedText, Text};
use super::{ERR, OK, lock};
use crate::board::definition::timezone::known_name;

/// The name, and a copy for the server to borrow.
static TIMEZONE: Mutex<Option<(String, OwnedText)>> = Mutex::new(None);
static AUTO_CREATE: AtomicI64 = AtomicI64::new(0);
static MAX_REPLY: AtomicI64 = AtomicI64::new(0);
static CACHE_MEMORY: AtomicI64 = AtomicI64::new(0);
static DEBUG_PANIC: AtomicI64 = AtomicI64::new(0);

pub fn timezone() -> String {
    lock(&TIMEZONE).as_ref().map_or("UTC", |(name, _)| name).into()
}

pub fn auto_create() -> bool {
    AUTO_CREATE.load(Relaxed) != 0
}

pub fn max_reply() -> usize {
    match MAX_REPLY.load(Relaxed) {
        0 => usize::MAX,
        bytes => bytes as usize,
    }
}

pub fn cache_memory() -> usize {
    CACHE_MEMORY.load(Relaxed) as usize
}

/// Whether this write is to panic, for a test of what follows. `hot.debug-panic yes` holds for one.
pub fn take_debug_panic() -> bool {
    DEBUG_PANIC.load(Relaxed) != 0 && DEBUG_PANIC.swap(0, Relaxed) != 0
}

/// Also takes their values from the configuration file or `MODULE LOADEX`.
pub fn register(server: Server) -> c_int {
    let ctx = server.raw();
    let data = |value: &'static AtomicI64| ptr::from_ref(value).cast_mut().cast();
    // SAFETY: the context is that of the module's loading. The names are static, and so is the
    // `AtomicI64` that each getter and setter is given as its data.
    unsafe {
        let switch = |name: &CStr, default: bool, flags, value| {
            let (get, set) = (Some(get_switch as _), Some(set_switch as _));
            api!(RedisModule_RegisterBoolConfig(ctx, name.as_ptr(), default.into(), flags, get, set, None, data(value)))
        };
        let bytes = |name: &CStr, default, value| {
            let (flags, get, set) = (raw::REDISMODULE_CONFIG_MEMORY, Some(get_number as _), Some(set_number as _));
            api!(RedisModule_RegisterNumericConfig(
                ctx,
                name.as_ptr(),
                default,
                flags,
                0,
                i64::MAX,
                get,
                set,
                None,
                data(value)
            ))
        };
        let (zone, utc) = (c"timezone".as_ptr(), c"UTC".as_ptr());
        api!(RedisModule_RegisterStringConfig(ctx, zone, utc, 0, Some(get_zone), Some(set_zone), None, ptr::null_mut()))
            | switch(c"auto-create", true, 0, &AUTO_CREATE)
            | switch(c"debug-panic", false, raw::REDISMODULE_CONFIG_HIDDEN, &DEBUG_PANIC)
            | bytes(c"max-reply", 64 << 20, &MAX_REPLY)
            | bytes(c"cache-memory", 64 << 20, &CACHE_MEMORY)
            | api!(RedisModule_LoadConfigs(ctx))
    }
}

extern "C" fn get_zone(_name: *const c_char, _data: *mut c_void) -> *mut RedisModuleString {
    lock(&TIMEZONE).as_ref().map_or(ptr::null_mut(), |(_, text)| text.text().raw())
}

type ErrorPlace = *mut *mut RedisModuleString;

unsafe extern "C" fn set_zone(
    _: *const c_char,
    value: *mut RedisModuleString,
    _: *mut c_void,
    error: ErrorPlace,
) -> c_int {
    // SAFETY: the value is live for this call.
    let value = unsafe { Text::new(value) };
    let Some(name) = contained(|| known_name(str::from_utf8(value.bytes()).ok()?)).flatten() else {
        let message =
            OwnedText::new(b"unknown time zone; use an IANA name such as Europe/Paris, or an offset such as +09:00");
        // SAFETY: `error` is the server's place for a string, which it frees.
        unsafe { error.write(message.into_raw()) };
        return ERR;
    };
    let text = OwnedText::new(name.as_bytes());
    *lock(&TIMEZONE) = Some((name, text));
    OK
}

unsafe extern "C" fn get_number(_name: *const c_char, data: *mut c_void) -> c_longlong {
    // SAFETY: `register` gave a static `AtomicI64` as the data.
    unsafe { &*data.cast::<AtomicI64>() }.load(Relaxed)
}

unsafe extern "C" fn set_number(_name: *const c_char, value: c_longlong, data: *mut c_void, _: ErrorPlace) -> c_int {
    // SAFETY: `register` gave a static `AtomicI64` as the data.
    unsafe { &*data.cast::<AtomicI64>() }.store(value, Relaxed);
    OK
}

unsafe extern "C" fn get_switch(name: *const c_char, data: *mut c_void) -> c_int {
    // SAFETY: a switch has the same data as a number.
    unsafe { get_number(name, data) as c_int }
}

unsafe extern "C" fn set_switch(name: *const c_char, value: c_int, data: *mut c_void, error: ErrorPlace) -> c_int {
    // SAFETY: a switch has the same data as a number.
    unsafe { set_number(name, value.into(), data, error) }
}
