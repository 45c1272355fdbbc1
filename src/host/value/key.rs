//! An open key.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleKey, RedisModuleType};

use super::stored::Stored;
use crate::host::api::{Server, Text};
use crate::host::quirks;
use crate::host::scheduler::{AwaitedBoard, Ticket};

/// Set while the module loads.
pub static BOARD_TYPE: AtomicPtr<RedisModuleType> = AtomicPtr::new(ptr::null_mut());

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Mode {
    Read = raw::REDISMODULE_READ,
    Write = raw::REDISMODULE_READ | raw::REDISMODULE_WRITE,
}

pub enum Contents<'a> {
    Missing,
    Ours(&'a mut Stored),
    OtherType,
}

/// Null for a missing key that was opened to read. The reference that it lends is unique, since only
/// one key is open at a time, and no reference is alive while the server may call back into the module.
pub struct Key(*mut RedisModuleKey);

impl Key {
    pub fn open(server: Server, name: Text<'_>, mode: Mode) -> Self {
        // SAFETY: the context and the string are live.
        Self(unsafe { api!(RedisModule_OpenKey(server.raw(), name.raw(), mode as c_int)) })
    }

    /// For the module's own lookups, which must not make the key look used. On Redis 7.0 only opening to write
    /// keeps them out of the count of hits, but on a writable replica it would delete a key that only seems expired.
    pub fn open_unnoticed(server: Server, name: Text<'_>) -> Self {
        let is_safe = server.flags().has_any(raw::REDISMODULE_CTX_FLAGS_MASTER | raw::REDISMODULE_CTX_FLAGS_READONLY);
        let mode = if is_safe { Mode::Write } else { Mode::Read } as u32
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
        // SAFETY: these take a null key, and a value of our type is always a `Stored`.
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

    /// The board, if the key still holds the one with that ticket.
    pub fn board(&mut self, ticket: Ticket) -> Option<&mut Stored> {
        match self.contents() {
            Contents::Ours(stored) if stored.ticket == ticket => Some(stored),
            _ => None,
        }
    }

    /// Tells `WATCH` and clients' caches. `Server::invalidate` would look the key up again. It must be open for writing.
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

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: the key is closed once, and null is allowed.
        unsafe { api!(RedisModule_CloseKey(self.0)) }
    }
}

/// Closing a key that was open for writing may or may not invalidate it.
pub fn set_module_options(server: Server, closing_invalidates: bool) {
    let signalling = if closing_invalidates { 0 } else { raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED };
    let loading = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
    server.set_options(loading | signalling | quirks::own_module_options());
}
