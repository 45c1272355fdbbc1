//! This file implements the type `hot-board`: how the server saves, loads, copies, measures and frees one.
//!
//! In an RDB file a board is its chunks, a string each. A half-loaded board has an empty string at each end.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, mem, slice};

use redis_module::raw::{self, RedisModuleIO, RedisModuleString};

use super::defrag::defrag;
use super::evictions;
use super::key::BOARD_TYPE;
use super::stored::Stored;
use crate::board::snapshot;
use crate::board::snapshot::{Unreadable, VERSION};
use crate::commands::Slot;
use crate::host::api::{Server, Text, contained, metered};
use crate::host::scheduler::Location;
use crate::host::{ERR, OK};

const NAME: &CStr = c"hot-board";
/// The server frees in the background above an effort of 64.
const BYTES_PER_EFFORT: usize = 512;

pub fn register(server: Server) -> c_int {
    let mut methods = raw::RedisModuleTypeMethods {
        version: raw::REDISMODULE_TYPE_METHOD_VERSION.into(),
        rdb_load: Some(load),
        rdb_save: Some(save),
        aof_rewrite: Some(rewrite),
        mem_usage: Some(memory),
        digest: Some(digest),
        free: Some(free),
        free_effort: Some(free_effort),
        unlink2: Some(unlink),
        defrag: Some(defrag),
        copy2: Some(copy),
        // SAFETY: the other fields are an integer and optional functions, for which zero is `None`.
        ..unsafe { mem::zeroed() }
    };
    // SAFETY: the context is that of the module's loading, and the server copies the methods.
    let created =
        unsafe { api!(RedisModule_CreateDataType(server.raw(), NAME.as_ptr(), VERSION as c_int, &mut methods)) };
    BOARD_TYPE.store(created, Relaxed);
    if created.is_null() { ERR } else { OK }
}

/// # Safety
/// `value` is what the server passed to one of the type's methods, and the result is not kept past that call.
unsafe fn stored<'a>(value: *const c_void) -> &'a Stored {
    // SAFETY: every value of the type is a boxed `Stored`.
    unsafe { &*value.cast() }
}

/// A chunk owns a string that was read from an RDB file.
struct Chunk(NonNull<u8>, usize);

impl AsRef<[u8]> for Chunk {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the server filled this many bytes, which are ours until the drop.
        unsafe { slice::from_raw_parts(self.0.as_ptr(), self.1) }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the buffer came from the server's allocator, and is freed once.
        unsafe { api!(RedisModule_Free(self.0.as_ptr().cast())) }
    }
}

unsafe extern "C" fn load(io: *mut RedisModuleIO, version: c_int) -> *mut c_void {
    let chunks = iter::from_fn(|| {
        let mut len = 0;
        // SAFETY: `io` is live for this call. Once reading has failed, the result is null.
        let start = unsafe { api!(RedisModule_LoadStringBuffer(io, &mut len)) };
        NonNull::new(start.cast()).map(|start| Chunk(start, len))
    });
    let loaded = contained(|| match metered(|| read(version as u64, chunks)) {
        (Ok(slot), bytes) => {
            // SAFETY: `io` is live for this call. It names no key while a file is only being checked.
            let location = unsafe {
                let name = api!(RedisModule_GetKeyNameFromIO(io));
                let key = if name.is_null() { &[] } else { Text::new(name).bytes() };
                Location { db: api!(RedisModule_GetDbIdFromIO(io)), key: key.into() }
            };
            Box::into_raw(Stored::new(slot, bytes, location)).cast()
        }
        (Err(reason), _) => {
            let line = CString::new(reason.to_string()).unwrap_or_default();
            // SAFETY: `io` is live for this call, and the format names one C string.
            unsafe { api!(RedisModule_LogIOError(io, c"warning".as_ptr(), c"%s".as_ptr(), line.as_ptr())) };
            ptr::null_mut()
        }
    });
    loaded.unwrap_or(ptr::null_mut())
}

fn read(version: u64, chunks: impl Iterator<Item = Chunk>) -> Result<Slot, Unreadable> {
    snapshot::check_version(version)?;
    let mut chunks = chunks.peekable();
    if chunks.next_if(|chunk| chunk.as_ref().is_empty()).is_none() {
        return Ok(Slot::Board(Box::new(snapshot::load(chunks)?)));
    }
    let mut slot = Slot::Loading(Box::default());
    for chunk in chunks {
        match (&slot, chunk.as_ref()) {
            (Slot::Loading(_), []) => return Ok(slot),
            (Slot::Board(_), _) => break,
            (_, chunk) => slot.take_chunk(chunk)?,
        }
    }
    Err(Unreadable::Damaged("a half-loaded board has no proper end"))
}

/// A panic here or in `rewrite` is not caught: a short file must not pass for a whole one.
unsafe extern "C" fn save(io: *mut RedisModuleIO, value: *mut c_void) {
    // SAFETY: `io` is live for this call, and the server copies the bytes.
    let mut emit = |chunk: &[u8]| unsafe { api!(RedisModule_SaveStringBuffer(io, chunk.as_ptr().cast(), chunk.len())) };
    // SAFETY: the server passed `value` to this method, and the reference ends with the call.
    match unsafe { &stored(value).slot } {
        slot @ Slot::Loading(_) => {
            emit(b"");
            slot.save(&mut emit);
            emit(b"");
        }
        slot => slot.save(&mut emit),
    }
}

unsafe extern "C" fn rewrite(io: *mut RedisModuleIO, key: *mut RedisModuleString, value: *mut c_void) {
    // SAFETY: `io`, `key` and `value` are live for this call, and the format names a string, then a buffer and its
    // length.
    unsafe {
        stored(value).slot.save(&mut |chunk| {
            api!(RedisModule_EmitAOF(io, c"HOT.LOAD".as_ptr(), c"sb".as_ptr(), key, chunk.as_ptr(), chunk.len()));
        });
    }
}

unsafe extern "C" fn digest(digest: *mut raw::RedisModuleDigest, value: *mut c_void) {
    // SAFETY: `digest` and `value` are live for this call.
    contained(|| unsafe {
        let mut add =
            |bytes: &[u8]| api!(RedisModule_DigestAddStringBuffer(digest, bytes.as_ptr().cast(), bytes.len()));
        match &stored(value).slot {
            Slot::Board(board) => add(&snapshot::digest(board).to_le_bytes()),
            slot => slot.save(&mut add),
        }
        api!(RedisModule_DigestEndSequence(digest));
    });
}

unsafe extern "C" fn copy(ctx: *mut raw::RedisModuleKeyOptCtx, value: *const c_void) -> *mut c_void {
    let copied = contained(|| {
        // SAFETY: `ctx` and `value` are live for this call.
        let (original, db, key) = unsafe {
            let key = Text::new(api!(RedisModule_GetToKeyNameFromOptCtx(ctx)));
            (stored(value), api!(RedisModule_GetToDbIdFromOptCtx(ctx)), key.bytes())
        };
        let mut slot = Slot::Empty;
        let ((), bytes) =
            metered(|| original.slot.save(&mut |chunk| slot.take_chunk(chunk).expect("a fresh snapshot is readable")));
        let mut copy = Stored::new(slot, bytes, Location { db, key: key.into() });
        if original.is_damaged {
            copy.mark_as_damaged();
        }
        Box::into_raw(copy).cast()
    });
    copied.unwrap_or(ptr::null_mut())
}

unsafe extern "C" fn memory(value: *const c_void) -> usize {
    // SAFETY: the server passed `value` to this method, and the reference ends with the call.
    unsafe { stored(value) }.memory()
}

unsafe extern "C" fn free_effort(_key: *mut RedisModuleString, value: *const c_void) -> usize {
    // SAFETY: the server passed `value` to this method, and the reference ends with the call.
    unsafe { stored(value) }.memory() / BYTES_PER_EFFORT + 1
}

unsafe extern "C" fn unlink(ctx: *mut raw::RedisModuleKeyOptCtx, value: *const c_void) {
    // SAFETY: the server passed `ctx` and `value` to this method, and the references end with the call.
    let (db, key, stored) = unsafe {
        let key = Text::new(api!(RedisModule_GetKeyNameFromOptCtx(ctx)));
        (api!(RedisModule_GetDbIdFromOptCtx(ctx)), key, stored(value))
    };
    contained(|| {
        stored.note_leaving();
        evictions::note_leaving(db, key.bytes(), matches!(&stored.slot, Slot::Board(board) if board.is_defined()));
    });
}

unsafe extern "C" fn free(value: *mut c_void) {
    fn drop_on_any_thread(_: impl Send) {}
    // SAFETY: the server gives the box back, once.
    contained(|| drop_on_any_thread(unsafe { Box::from_raw(value.cast::<Stored>()) }));
}
