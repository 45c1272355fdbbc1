//! Finds boards that `RENAME` or `MOVE` has taken to a key that no command has used since.
//!
//! Keyspace events would name the new key. But once any module subscribes to them, Valkey 9.1
//! leaves a client in the target database after `MOVE` or `COPY`, and replicas drift.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Mutex;
use std::time::Instant;

use redis_module::raw::{RedisModuleCtx, RedisModuleKey, RedisModuleScanCursor, RedisModuleString};

use super::key::{Contents, Key};
use super::lock;
use super::panics::contained;
use super::schedule::schedule;
use super::server::Server;
use super::text::Text;

/// The steps between two looks at the clock. Each is a few keys.
const STEPS: usize = 16;

static PASS: Mutex<Option<Pass>> = Mutex::new(None);

/// A walk through one database.
struct Pass {
    db: c_int,
    cursor: *mut RedisModuleScanCursor,
}

// SAFETY: the cursor is plain data that only this points to.
unsafe impl Send for Pass {}

impl Pass {
    fn new(db: c_int) -> Self {
        // SAFETY: it only allocates.
        Self { db, cursor: unsafe { api!(RedisModule_ScanCursorCreate()) } }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        // SAFETY: the cursor is destroyed once.
        unsafe { api!(RedisModule_ScanCursorDestroy(self.cursor)) }
    }
}

pub fn has_work() -> bool {
    lock(&PASS).is_some() || schedule().wants_search()
}

pub fn go_on_until(server: Server, deadline: Instant) {
    let mut pass = lock(&PASS).take().or_else(|| schedule().start_search().then(|| Pass::new(0)));
    while let Some(Pass { db, cursor }) = pass
        && Instant::now() < deadline
    {
        // SAFETY: the context and the cursor are live, and `on_key` adds no key.
        let step = |_| unsafe { api!(RedisModule_Scan(server.raw(), cursor, Some(on_key), ptr::null_mut())) } != 0;
        if !schedule().has_missing() || !server.select_db(db) {
            pass = None;
        } else if !(0..STEPS).all(step) {
            pass = Some(Pass::new(db + 1));
        }
    }
    *lock(&PASS) = pass;
}

unsafe extern "C" fn on_key(
    ctx: *mut RedisModuleCtx,
    name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    _data: *mut c_void,
) {
    // SAFETY: all three are live for this call. The server closes the key, if it gives one.
    let (server, name, mut lent) =
        unsafe { (Server::new(ctx), Text::new(name), ManuallyDrop::new(Key::from_raw(key))) };
    contained(|| {
        let mut opened = key.is_null().then(|| Key::open_unnoticed(server, name));
        if let Contents::Ours(stored) = opened.as_mut().unwrap_or(&mut lent).contents() {
            stored.note_key(server, name.bytes());
        }
    });
}
