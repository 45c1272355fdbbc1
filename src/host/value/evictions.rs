//! The keys of the defined boards that the server has evicted.
//! A write must not replace those boards with default boards.
//!
//! The server says that a board leaves its key, and only afterwards that the key was evicted.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_char, c_int};
use std::sync::Mutex;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};
use xxhash_rust::xxh3::xxh3_64;

use crate::host::api::{Server, Text, contained};
use crate::host::{OK, lock};

static EVICTIONS: Mutex<Evictions> = Mutex::new(Evictions { last_to_leave: None, by_db: BTreeMap::new() });

/// Keys are kept as hashes, since the server is short of memory.
struct Evictions {
    last_to_leave: Option<u64>,
    by_db: BTreeMap<c_int, BTreeSet<u64>>,
}

pub fn subscribe(server: Server) -> c_int {
    // SAFETY: the context is that of the module's loading.
    unsafe {
        api!(RedisModule_SubscribeToKeyspaceEvents(server.raw(), raw::REDISMODULE_NOTIFY_EVICTED, Some(on_eviction)))
    }
}

/// An earlier eviction no longer counts, since the key has had a board again.
pub fn note_leaving(db: c_int, key: &[u8], is_defined: bool) {
    let (hash, mut evictions) = (xxh3_64(key), lock(&EVICTIONS));
    evictions.by_db.entry(db).and_modify(|keys| _ = keys.remove(&hash));
    evictions.last_to_leave = is_defined.then_some(hash);
}

unsafe extern "C" fn on_eviction(
    ctx: *mut RedisModuleCtx,
    _: c_int,
    _: *const c_char,
    key: *mut RedisModuleString,
) -> c_int {
    // SAFETY: the context and the key are live for this call, and the context has the key's database selected.
    let (server, key) = unsafe { (Server::new(ctx), Text::new(key)) };
    contained(|| {
        let (db, mut evictions) = (server.db(), lock(&EVICTIONS));
        if let Some(hash) = evictions.last_to_leave.take().filter(|hash| *hash == xxh3_64(key.bytes())) {
            evictions.by_db.entry(db).or_default().insert(hash);
        }
    });
    OK
}

pub fn has(db: c_int, key: &[u8]) -> bool {
    lock(&EVICTIONS).by_db.get(&db).is_some_and(|keys| keys.contains(&xxh3_64(key)))
}

/// A flush does not say which boards leave. The database -1 stands for all of them.
pub fn note_flush(db: c_int) {
    lock(&EVICTIONS).by_db.retain(|other, _| db != -1 && *other != db);
}

pub fn swap_dbs(first: c_int, second: c_int) {
    let by_db = &mut lock(&EVICTIONS).by_db;
    let swapped = [(second, by_db.remove(&first)), (first, by_db.remove(&second))];
    by_db.extend(swapped.into_iter().filter_map(|(db, keys)| Some((db, keys?))));
}
