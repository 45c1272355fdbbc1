//! This file has the counters that `INFO` reports. They take no lock, because crash reports include them.

use std::ffi::CStr;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Counter(pub &'static CStr, AtomicI64);

pub static BOARDS: Counter = Counter::new(c"boards");
pub static BOARDS_AHEAD: Counter = Counter::new(c"boards_ahead");
pub static BOARDS_DAMAGED: Counter = Counter::new(c"boards_damaged");
pub static CACHE_MEMORY: Counter = Counter::new(c"cache_memory");
/// This counts all the memory that lists can give back, including the cache.
pub static LIST_MEMORY: Counter = Counter::new(c"list_memory");
/// This is the size of a step of the system clock that boards do not follow yet.
pub static CLOCK_STEP_MS: Counter = Counter::new(c"clock_step_ms");
pub static WAITING_CLIENTS: Counter = Counter::new(c"waiting_clients");
/// The array is indexed by `Outcome`.
pub static EVENTS: [Counter; 4] = [
    Counter::new(c"events_counted"),
    Counter::new(c"events_duplicate"),
    Counter::new(c"events_limited"),
    Counter::new(c"events_blocked"),
];
pub static LATE_EVENTS: Counter = Counter::new(c"events_late");
/// This counts the reads that were blocked while their lists were worked out.
pub static SLICED_READS: Counter = Counter::new(c"sliced_reads");
pub static ERRORS: Counter = Counter::new(c"errors");
pub static TICKS: Counter = Counter::new(c"ticks");
pub static PANICS: Counter = Counter::new(c"panics");
pub static REBUILDS: Counter = Counter::new(c"rebuilds");

impl Counter {
    const fn new(name: &'static CStr) -> Self {
        Self(name, AtomicI64::new(0))
    }

    pub fn get(&self) -> i64 {
        self.1.load(Relaxed)
    }

    pub fn set(&self, value: i64) {
        self.1.store(value, Relaxed);
    }

    /// The counter must change only under the server's lock. That saves an atomic read-modify-write instruction.
    pub fn add(&self, amount: i64) {
        self.1.store(self.1.load(Relaxed) + amount, Relaxed);
    }

    pub fn add_from_any_thread(&self, amount: i64) {
        self.1.fetch_add(amount, Relaxed);
    }
}

pub fn all() -> impl Iterator<Item = &'static Counter> {
    let levels =
        [&BOARDS, &BOARDS_AHEAD, &BOARDS_DAMAGED, &CACHE_MEMORY, &LIST_MEMORY, &CLOCK_STEP_MS, &WAITING_CLIENTS];
    levels.into_iter().chain(&EVENTS).chain([&LATE_EVENTS, &SLICED_READS, &ERRORS, &TICKS, &PANICS, &REBUILDS])
}
