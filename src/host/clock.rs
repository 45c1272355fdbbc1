//! This file works out the time that this server gives its boards.
//!
//! A board's time only moves forward, and takes data with it. So when the system clock steps far ahead, boards go on at
//! the pace of the monotonic clock until the step has lasted `hot.clock-settle`.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

use super::api::warn;
use super::counters::CLOCK_STEP_MS;
use super::{config, lock};
use crate::board::definition::MINUTE_MS;

/// A smaller step is followed at once.
const LARGEST_FOLLOWED_MS: i64 = MINUTE_MS;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
static GUARD: Mutex<Option<Guard>> = Mutex::new(None);
/// These are the server's cached time at the last command, and the board time that was worked out for it.
static LAST_CACHED_MS: AtomicI64 = AtomicI64::new(-1);
static LAST_GUARDED_MS: AtomicI64 = AtomicI64::new(0);

/// An offset is the system time less the monotonic time. It changes only when the system clock is set.
#[derive(Clone, Copy)]
struct Offset {
    ms: i64,
    /// The offset was first seen at this monotonic time.
    since_ms: i64,
}

struct Guard {
    followed_ms: i64,
    /// This is a forward step that boards do not follow yet.
    step: Option<Offset>,
    /// This offset was followed before a recent step back. A return to it does not count as a new step.
    before_fall: Option<Offset>,
}

impl Guard {
    /// Returns the offset that boards must use.
    fn follow(&mut self, offset: Offset, settle_ms: i64) -> i64 {
        let has_settled = |earlier: Offset| offset.since_ms - earlier.since_ms >= settle_ms;
        self.before_fall.take_if(|fall| has_settled(*fall));
        let highest_known = self.before_fall.map_or(self.followed_ms, |fall| fall.ms.max(self.followed_ms));
        if offset.ms <= highest_known + LARGEST_FOLLOWED_MS || settle_ms == 0 {
            if self.step.take().is_some() {
                warn("boards follow the system clock again");
            }
            if offset.ms < self.followed_ms - LARGEST_FOLLOWED_MS {
                self.before_fall.get_or_insert(Offset { ms: self.followed_ms, ..offset });
            }
            self.followed_ms = offset.ms;
        } else if let Some(step) = self.step.filter(|step| offset.ms <= step.ms + LARGEST_FOLLOWED_MS) {
            if has_settled(step) {
                warn("the step of the system clock has lasted hot.clock-settle, so boards now follow it");
                (self.followed_ms, self.step) = (offset.ms, None);
            }
        } else {
            let (step_s, settle_s) = ((offset.ms - self.followed_ms) / 1_000, settle_ms / 1_000);
            warn(&format!(
                "the system clock has stepped forward by {step_s} s. Boards go on at their own pace, and follow it \
                 only if the step lasts {settle_s} s (hot.clock-settle)"
            ));
            self.step = Some(offset);
        }
        self.followed_ms
    }
}

fn system_ms() -> i64 {
    // SAFETY: the function only reads the clock.
    unsafe { api!(RedisModule_Milliseconds()) }
}

/// Reads both clocks afresh: a cached system time could be from the other side of a step.
#[inline(never)]
fn guarded_ms() -> i64 {
    let (system_ms, monotonic_ms) = (system_ms(), START.elapsed().as_millis() as i64);
    let offset = Offset { ms: system_ms - monotonic_ms, since_ms: monotonic_ms };
    let mut guard = lock(&GUARD);
    let guard = guard.get_or_insert(Guard { followed_ms: offset.ms, step: None, before_fall: None });
    let step_ms = offset.ms - guard.follow(offset, config::clock_settle_ms());
    CLOCK_STEP_MS.set(step_ms);
    LAST_GUARDED_MS.store(system_ms - step_ms, Relaxed);
    system_ms - step_ms
}

fn with_debug_offset(time: i64) -> i64 {
    (time + config::debug_time_offset_ms()).max(0)
}

pub fn clock_ms() -> i64 {
    with_debug_offset(guarded_ms())
}

/// Returns `clock_ms` for a command, but checks for a step only when the server's cached time has changed.
#[inline(always)]
pub fn command_clock_ms() -> i64 {
    let cached_ms = if server_has!(RedisModule_CachedMicroseconds) {
        // SAFETY: the function only reads the server's state, and the server's lock is held.
        unsafe { api!(RedisModule_CachedMicroseconds()) / 1_000 }
    } else {
        system_ms()
    };
    if cached_ms != LAST_CACHED_MS.load(Relaxed) {
        LAST_CACHED_MS.store(cached_ms, Relaxed);
        guarded_ms();
    }
    with_debug_offset(LAST_GUARDED_MS.load(Relaxed))
}
