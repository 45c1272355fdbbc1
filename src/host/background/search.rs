//! This file finds boards that `RENAME` or `MOVE` has taken to a key that no command has used since.
//!
//! Keyspace events would name the new key. But once any module subscribes to them, Valkey 9.1 leaves a client in the
//! target database after `MOVE` or `COPY`, and replicas drift.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Mutex;

use redis_module::raw::{RedisModuleCtx, RedisModuleKey, RedisModuleScanCursor, RedisModuleString};

use crate::host::api::{Server, Text, contained};
use crate::host::lock;
use crate::host::scheduler::scheduler;
use crate::host::value::{Contents, OpenKey};

/// The search takes this many steps between two checks of the clock. Each step visits a few keys.
const STEPS: usize = 16;

static PASS: Mutex<Option<Pass>> = Mutex::new(None);

/// A pass scans one database.
struct Pass {
    db: c_int,
    cursor: *mut RedisModuleScanCursor,
}

// SAFETY: the cursor is plain data that only this `Pass` points to.
unsafe impl Send for Pass {}

impl Pass {
    fn new(db: c_int) -> Self {
        // SAFETY: the function only allocates a cursor.
        Self { db, cursor: unsafe { api!(RedisModule_ScanCursorCreate()) } }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        // SAFETY: the cursor is destroyed once.
        unsafe { api!(RedisModule_ScanCursorDestroy(self.cursor)) }
    }
}

/// Looks at some more keys. Returns false if no search is under way.
pub fn go_on(server: Server) -> bool {
    let mut pass = lock(&PASS).take().or_else(|| scheduler().boards.start_search().then(|| Pass::new(0)));
    if let Some(Pass { db, cursor }) = pass {
        // SAFETY: the context and the cursor are live, and `on_key` adds no key.
        let step = |_| unsafe { api!(RedisModule_Scan(server.raw(), cursor, Some(on_key), ptr::null_mut())) } != 0;
        if !scheduler().boards.has_missing() || !server.select_db(db) {
            pass = None;
        } else if !(0..STEPS).all(step) {
            pass = Some(Pass::new(db + 1));
        }
    }
    let is_searching = pass.is_some();
    (*lock(&PASS), scheduler().boards.is_searching) = (pass, is_searching);
    is_searching
}

unsafe extern "C" fn on_key(
    ctx: *mut RedisModuleCtx,
    name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    _data: *mut c_void,
) {
    // SAFETY: the context, the name and the key are live for this call. The server closes the key, if it gives one.
    let (server, name, mut lent) =
        unsafe { (Server::new(ctx), Text::new(name), ManuallyDrop::new(OpenKey::from_raw(key))) };
    contained(|| {
        let mut opened = key.is_null().then(|| OpenKey::open_unnoticed(server, name));
        if let Contents::Ours(stored) = opened.as_mut().unwrap_or(&mut lent).contents() {
            stored.note_key(server, name.bytes());
        }
    });
}
