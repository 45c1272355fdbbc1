//! An `OpenKey` is a key that the module has opened, and is closed when it is dropped.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleKey, RedisModuleType};

use super::stored::Stored;
use crate::host::api::{Server, Text};
use crate::host::quirks;
use crate::host::scheduler::{AwaitedBoard, Ticket};

/// The type is set while the module loads.
pub static BOARD_TYPE: AtomicPtr<RedisModuleType> = AtomicPtr::new(ptr::null_mut());

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum OpenMode {
    Read = raw::REDISMODULE_READ,
    Write = raw::REDISMODULE_READ | raw::REDISMODULE_WRITE,
}

pub enum Contents<'a> {
    Missing,
    Ours(&'a mut Stored),
    OtherType,
}

/// The pointer is null for a missing key that was opened to read. The reference that `contents` lends is unique, since
/// only one key is open at a time, and no reference is alive while the server may call back into the module.
pub struct OpenKey(*mut RedisModuleKey);

impl OpenKey {
    pub fn open(server: Server, name: Text<'_>, mode: OpenMode) -> Self {
        // SAFETY: the context and the string are live.
        Self(unsafe { api!(RedisModule_OpenKey(server.raw(), name.raw(), mode as c_int)) })
    }

    /// Opens a key for the module's own use, without making it look used. On Redis 7.0 only opening to write keeps the
    /// lookup out of the count of hits, but on a writable replica that would delete a key that only seems expired.
    pub fn open_unnoticed(server: Server, name: Text<'_>) -> Self {
        let is_safe = server.flags().has_any(raw::REDISMODULE_CTX_FLAGS_MASTER | raw::REDISMODULE_CTX_FLAGS_READONLY);
        let mode = if is_safe { OpenMode::Write } else { OpenMode::Read } as u32
            | raw::REDISMODULE_OPEN_KEY_NOTOUCH
            | raw::REDISMODULE_OPEN_KEY_NOSTATS;
        // SAFETY: the context and the string are live.
        Self(unsafe { api!(RedisModule_OpenKey(server.raw(), name.raw(), mode as c_int)) })
    }

    /// # Safety
    /// `raw` is null or an open key.
    pub unsafe fn from_raw(raw: *mut RedisModuleKey) -> Self {
        Self(raw)
    }

    pub fn contents(&mut self) -> Contents<'_> {
        // SAFETY: these functions accept a null key, and a value of our type is always a `Stored`.
        unsafe {
            if api!(RedisModule_ModuleTypeGetType(self.0)) == BOARD_TYPE.load(Relaxed) {
                Contents::Ours(&mut *api!(RedisModule_ModuleTypeGetValue(self.0)).cast())
            } else if api!(RedisModule_KeyType(self.0)) == raw::REDISMODULE_KEYTYPE_EMPTY as c_int {
                Contents::Missing
            } else {
                Contents::OtherType
            }
        }
    }

    pub fn awaited_board(&mut self) -> Option<AwaitedBoard> {
        if let Contents::Ours(stored) = self.contents() { Some(stored.as_awaited()) } else { None }
    }

    /// Returns the board, if the key still holds the one with that ticket.
    pub fn board(&mut self, ticket: Ticket) -> Option<&mut Stored> {
        match self.contents() {
            Contents::Ours(stored) if stored.ticket == ticket => Some(stored),
            _ => None,
        }
    }

    /// Tells `WATCH` and clients' caches without the second lookup of `Server::invalidate`.
    /// The key must be open for writing.
    pub fn close_as_modified(self, server: Server) {
        set_module_options(server, true);
        drop(self);
        set_module_options(server, false);
    }

    /// The key must be missing, and open for writing.
    pub fn fill(&mut self, stored: Box<Stored>) {
        assert!(!self.0.is_null(), "a read creates no key");
        // SAFETY: the key is open, and the server hands the box back to the type's `free`.
        unsafe { api!(RedisModule_ModuleTypeSetValue(self.0, BOARD_TYPE.load(Relaxed), Box::into_raw(stored).cast())) };
    }
}

impl Drop for OpenKey {
    fn drop(&mut self) {
        // SAFETY: the key is closed once, and null is allowed.
        unsafe { api!(RedisModule_CloseKey(self.0)) }
    }
}

/// `closing_invalidates` decides whether closing a key that is open for writing tells `WATCH` and clients' caches.
pub fn set_module_options(server: Server, closing_invalidates: bool) {
    let signalling = if closing_invalidates { 0 } else { raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED };
    let loading = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
    server.set_options(loading | signalling | quirks::own_module_options());
}
