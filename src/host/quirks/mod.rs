//! This folder has every check of the server's kind and version. Each function names the behaviour that it stands for.

pub mod stuck_pipelines;

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::api::Server;

/// This option tells Valkey that a module's keys can move by atomic slot migration.
/// Redis may give the bit another meaning.
const VALKEY_ATOMIC_MIGRATION: u32 = 1 << 5;
const VALKEY_WITH_STUCK_PIPELINES: Range<c_int> = 0x09_00_00..0x09_02_00;

static IS_VALKEY: AtomicBool = AtomicBool::new(false);

/// This must be called while the module loads, before any other function here.
pub fn learn(server: Server) {
    IS_VALKEY.store(server.info(c"server", c"valkey_version").is_some(), Relaxed);
    if is_valkey() && VALKEY_WITH_STUCK_PIPELINES.contains(&version()) {
        stuck_pipelines::find_cure(server);
    }
}

fn is_valkey() -> bool {
    IS_VALKEY.load(Relaxed)
}

/// Returns the version as 0x00MMmmpp. Valkey returns its own version, not that of a compatible Redis.
fn version() -> c_int {
    // SAFETY: the function only returns a constant.
    unsafe { api!(RedisModule_GetServerVersion()) }
}

fn is_redis_7_0() -> bool {
    version() < 0x07_02_00
}

pub fn own_module_options() -> u32 {
    if is_valkey() { VALKEY_ATOMIC_MIGRATION } else { 0 }
}

/// A write during a wait ends the client's tracking of the key, and Redis 7.0 has no way to renew it.
pub fn can_renew_tracking() -> bool {
    !is_redis_7_0()
}

/// If the module signals a key and a client stays blocked, Redis 7.0 keeps a pointer to that client, and crashes once
/// the client is killed.
pub fn can_signal_keys() -> bool {
    !is_redis_7_0()
}

pub fn can_block_subscribers() -> bool {
    !is_valkey()
}

/// Redis 7.0 decides how long to sleep before it tells modules that it will, so a timer that is set then is late.
pub fn decides_sleep_early() -> bool {
    is_redis_7_0()
}
