//! This file has the settings that start with `hot.`.

use std::ffi::{CStr, c_char, c_int, c_longlong, c_void};
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleString};

use super::api::{OwnedText, Server, Text, contained};
use super::{ERR, OK, lock};
use crate::board::definition::Duration;
use crate::board::definition::timezone::known_name;

/// The range is from about 30 years back to about 3,000 years ahead.
const TIME_OFFSETS_MS: RangeInclusive<i64> = -1_000_000_000_000..=100_000_000_000_000;

struct TextSetting {
    /// The text is stored with a copy that the server can borrow.
    value: Mutex<Option<(String, OwnedText)>>,
    /// This function takes a new value and returns its plain spelling, or `None` if the value is not valid.
    accept: fn(&str) -> Option<String>,
    complaint: &'static str,
}

static TIMEZONE: TextSetting = TextSetting {
    value: Mutex::new(None),
    accept: known_name,
    complaint: "unknown time zone; use an IANA name such as Europe/Paris, or an offset such as +09:00",
};
static CLOCK_SETTLE: TextSetting = TextSetting {
    value: Mutex::new(None),
    accept: accept_clock_settle,
    complaint: "it must be a duration such as 30s or 10m, or 0",
};
static CLOCK_SETTLE_MS: AtomicI64 = AtomicI64::new(0);
static DEBUG_TIME_OFFSET_MS: AtomicI64 = AtomicI64::new(0);
static AUTO_CREATE: AtomicI64 = AtomicI64::new(0);
static MAX_REPLY: AtomicI64 = AtomicI64::new(0);
static CACHE_MEMORY: AtomicI64 = AtomicI64::new(0);
static DEBUG_PANIC: AtomicI64 = AtomicI64::new(0);

pub fn timezone() -> String {
    lock(&TIMEZONE.value).as_ref().map_or("UTC", |(name, _)| name).into()
}

pub fn auto_create() -> bool {
    AUTO_CREATE.load(Relaxed) != 0
}

fn accept_clock_settle(text: &str) -> Option<String> {
    let duration = if text == "0" { None } else { Some(Duration::try_from(text.to_owned()).ok()?) };
    CLOCK_SETTLE_MS.store(duration.map_or(0, Duration::ms), Relaxed);
    Some(duration.map_or(text.into(), String::from))
}

pub fn clock_settle_ms() -> i64 {
    CLOCK_SETTLE_MS.load(Relaxed)
}

pub fn debug_time_offset_ms() -> i64 {
    DEBUG_TIME_OFFSET_MS.load(Relaxed)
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

/// Returns true if this write must panic, to test the recovery. `hot.debug-panic yes` applies to one write.
pub fn take_debug_panic() -> bool {
    DEBUG_PANIC.load(Relaxed) != 0 && DEBUG_PANIC.swap(0, Relaxed) != 0
}

/// Registers the settings, and loads their values from the configuration file or `MODULE LOADEX`.
pub fn register(server: Server) -> c_int {
    let ctx = server.raw();
    let data = |value: &'static AtomicI64| ptr::from_ref(value).cast_mut().cast();
    // SAFETY: the context is that of the module's loading. The names are static, and so is the
    // `AtomicI64` or `TextSetting` that each getter and setter is given as its data.
    unsafe {
        let switch = |name: &CStr, default: bool, flags, value| {
            let (get, set) = (Some(get_switch as _), Some(set_switch as _));
            api!(RedisModule_RegisterBoolConfig(ctx, name.as_ptr(), default.into(), flags, get, set, None, data(value)))
        };
        let number = |name: &CStr, default, flags, range: RangeInclusive<i64>, value| {
            let (name, (min, max)) = (name.as_ptr(), range.into_inner());
            let (get, set) = (Some(get_number as _), Some(set_number as _));
            api!(RedisModule_RegisterNumericConfig(ctx, name, default, flags, min, max, get, set, None, data(value)))
        };
        let bytes = |name, default, value| number(name, default, raw::REDISMODULE_CONFIG_MEMORY, 0..=i64::MAX, value);
        let text = |name: &CStr, default: &CStr, setting: &'static TextSetting| {
            let (get, set, data) = (Some(get_text as _), Some(set_text as _), ptr::from_ref(setting).cast_mut().cast());
            api!(RedisModule_RegisterStringConfig(ctx, name.as_ptr(), default.as_ptr(), 0, get, set, None, data))
        };
        text(c"timezone", c"UTC", &TIMEZONE)
            | text(c"clock-settle", c"10m", &CLOCK_SETTLE)
            | number(c"debug-time-offset", 0, 0, TIME_OFFSETS_MS, &DEBUG_TIME_OFFSET_MS)
            | switch(c"auto-create", true, 0, &AUTO_CREATE)
            | switch(c"debug-panic", false, raw::REDISMODULE_CONFIG_HIDDEN, &DEBUG_PANIC)
            | bytes(c"max-reply", 64 << 20, &MAX_REPLY)
            | bytes(c"cache-memory", 64 << 20, &CACHE_MEMORY)
            | api!(RedisModule_LoadConfigs(ctx))
    }
}

unsafe extern "C" fn get_text(_name: *const c_char, data: *mut c_void) -> *mut RedisModuleString {
    // SAFETY: `register` gave a static `TextSetting` as the data.
    let setting = unsafe { &*data.cast::<TextSetting>() };
    lock(&setting.value).as_ref().map_or(ptr::null_mut(), |(_, text)| text.text().raw())
}

type ErrorPlace = *mut *mut RedisModuleString;

unsafe extern "C" fn set_text(
    _: *const c_char,
    value: *mut RedisModuleString,
    data: *mut c_void,
    error: ErrorPlace,
) -> c_int {
    // SAFETY: the value is live for this call, and `register` gave a static `TextSetting` as the data.
    let (value, setting) = unsafe { (Text::new(value), &*data.cast::<TextSetting>()) };
    let Some(plain) = contained(|| (setting.accept)(str::from_utf8(value.bytes()).ok()?)).flatten() else {
        // SAFETY: `error` is the server's place for a string, which it frees.
        unsafe { error.write(OwnedText::new(setting.complaint.as_bytes()).into_raw()) };
        return ERR;
    };
    let text = OwnedText::new(plain.as_bytes());
    *lock(&setting.value) = Some((plain, text));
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
    // SAFETY: `register` gave a switch a static `AtomicI64` as its data, as it did a number.
    unsafe { get_number(name, data) as c_int }
}

unsafe extern "C" fn set_switch(name: *const c_char, value: c_int, data: *mut c_void, error: ErrorPlace) -> c_int {
    // SAFETY: `register` gave a switch a static `AtomicI64` as its data, as it did a number.
    unsafe { set_number(name, value.into(), data, error) }
}
