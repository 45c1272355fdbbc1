//! `Server` wraps what the module asks of the server, and what it tells the server.

use std::ffi::{CStr, CString, c_int, c_void};
use std::io;
use std::ptr::{self, NonNull};
use std::slice;

use redis_module::raw::{self, RedisModuleCtx};

use super::text::{OwnedText, Text};
use crate::host::OK;

/// A `Server` gives access to the server during one call from it.
#[derive(Clone, Copy)]
pub struct Server(*mut RedisModuleCtx);

/// The flags give the state of the server and of the client being served.
#[derive(Clone, Copy)]
pub struct Flags(u32);

impl Flags {
    pub fn has_any(self, flags: u32) -> bool {
        self.0 & flags != 0
    }

    pub fn is_primary(self) -> bool {
        self.has_any(raw::REDISMODULE_CTX_FLAGS_MASTER)
    }

    pub fn allow_blocking(self) -> bool {
        !self.has_any(
            raw::REDISMODULE_CTX_FLAGS_DENY_BLOCKING
                | raw::REDISMODULE_CTX_FLAGS_MULTI
                | raw::REDISMODULE_CTX_FLAGS_LUA,
        )
    }
}

impl Server {
    /// # Safety
    /// `ctx` came with a call from the server or is detached, and the result is not kept past that call.
    pub unsafe fn new(ctx: *mut RedisModuleCtx) -> Self {
        Self(ctx)
    }

    pub fn raw(self) -> *mut RedisModuleCtx {
        self.0
    }

    pub fn flags(self) -> Flags {
        // SAFETY: the context is live.
        Flags(unsafe { api!(RedisModule_GetContextFlags(self.0)) } as u32)
    }

    pub fn client_id(self) -> u64 {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetClientId(self.0)) }
    }

    /// Returns true if the client keeps a cache that the server invalidates.
    pub fn client_is_tracking(self) -> bool {
        self.client_has(raw::REDISMODULE_CLIENTINFO_FLAG_TRACKING)
    }

    pub fn client_is_subscribed(self) -> bool {
        self.client_has(raw::REDISMODULE_CLIENTINFO_FLAG_PUBSUB)
    }

    fn client_has(self, flag: u32) -> bool {
        let mut info = raw::RedisModuleClientInfo { version: 1, flags: 0, id: 0, addr: [0; 46], port: 0, db: 0 };
        // SAFETY: `info` has the layout of the version that it names.
        let status = unsafe { api!(RedisModule_GetClientInfoById((&raw mut info).cast(), self.client_id())) };
        status == OK && info.flags & u64::from(flag) != 0
    }

    /// Runs a command of the server's, and hands `read` the text of its reply or its error. Returns `None` if a cluster
    /// would not let the command run, or if it has been renamed. `flags` are those of `RedisModule_Call`, and end in
    /// `v`.
    fn call<T>(self, command: &CStr, flags: &CStr, args: &[&[u8]], read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let args: Vec<_> = args.iter().map(|arg| OwnedText::new(arg)).collect();
        // SAFETY: `v` names an array of strings and its length, and `OwnedText` is a string's pointer.
        // The text, null if the reply has none, is used before the reply is freed.
        unsafe {
            let reply = api!(RedisModule_Call(self.0, command.as_ptr(), flags.as_ptr(), args.as_ptr(), args.len()));
            let (reply, mut len) = (NonNull::new(reply)?.as_ptr(), 0);
            let start = api!(RedisModule_CallReplyStringPtr(reply, &mut len));
            let result = read(if start.is_null() { &[] } else { slice::from_raw_parts(start.cast(), len) });
            api!(RedisModule_FreeCallReply(reply));
            Some(result)
        }
    }

    /// Returns true if the server would refuse this client a `deny-oom` command. No key may be open.
    ///
    /// A transaction or a script is judged as a whole before it starts, by flags that a module can't see.
    pub fn is_full(self, key: &[u8]) -> bool {
        let flags = self.flags();
        // The flag is also set during eviction, so a command that writes nothing tests for a real refusal.
        flags.has_any(raw::REDISMODULE_CTX_FLAGS_OOM)
            && !flags.has_any(raw::REDISMODULE_CTX_FLAGS_MULTI | raw::REDISMODULE_CTX_FLAGS_LUA)
            && self.call(c"SETRANGE", c"MEv", &[key, b"0", b""], |error| error.starts_with(b"OOM")) == Some(true)
    }

    /// A call as the client's user works, or is denied to that user. With no user, it fails with another `errno`.
    pub fn client_has_user(self) -> bool {
        self.call(c"PING", c"Cv", &[], |_| ()).is_some()
            || io::Error::last_os_error().kind() == io::ErrorKind::PermissionDenied
    }

    /// Each call replaces all the module's options.
    pub fn set_options(self, options: u32) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_SetModuleOptions(self.0, options as c_int)) }
    }

    pub fn db(self) -> c_int {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetSelectedDb(self.0)) }
    }

    /// Returns false if there is no such database.
    /// In a command this would change the client's database, so no command calls it.
    pub fn select_db(self, db: c_int) -> bool {
        // SAFETY: the context is live, and the server checks the number.
        unsafe { api!(RedisModule_SelectDb(self.0, db)) == OK }
    }

    /// Replicating while writes are paused trips an assertion in the server.
    pub fn is_paused(self) -> bool {
        // SAFETY: the function only reads the server's state, and the server's lock is held.
        unsafe { api!(RedisModule_AvoidReplicaTraffic()) != 0 }
    }

    /// Reads the key as a client would, without counting a hit. Returns false if a cluster would not allow that.
    pub fn read_as_client(self, key: Text<'_>) -> bool {
        self.call(c"MEMORY", c"v", &[b"USAGE", key.bytes()], |_| ()).is_some()
            // Hardened servers disable `MEMORY`. `TYPE` does count as a hit.
            || self.call(c"TYPE", c"v", &[key.bytes()], |_| ()).is_some()
    }

    /// Returns false while the key's slot, or the key, belongs to another node of a cluster.
    pub fn owns(self, key: Text<'_>) -> bool {
        !self.flags().has_any(raw::REDISMODULE_CTX_FLAGS_CLUSTER) || self.read_as_client(key)
    }

    pub fn is_cluster_down(self) -> bool {
        self.flags().has_any(raw::REDISMODULE_CTX_FLAGS_CLUSTER)
            && self.call(c"CLUSTER", c"v", &[b"INFO"], |info| info.starts_with(b"cluster_state:fail")) == Some(true)
    }

    /// Returns a field of `INFO`.
    pub fn info(self, section: &CStr, field: &CStr) -> Option<CString> {
        // SAFETY: the value, null if the field is missing, is copied before the data that holds it is freed.
        unsafe {
            let data = api!(RedisModule_GetServerInfo(self.0, section.as_ptr()));
            let value = api!(RedisModule_ServerInfoGetFieldC(data, field.as_ptr()));
            let value = (!value.is_null()).then(|| CStr::from_ptr(value).to_owned());
            api!(RedisModule_FreeServerInfo(self.0, data));
            value
        }
    }

    pub fn replicate(self, command: &[Vec<u8>]) {
        let name = CString::new(&command[0][..]).expect("a command's name has no NUL");
        let args: Vec<_> = command[1..].iter().map(|arg| OwnedText::new(arg)).collect();
        // SAFETY: the format names an array of strings and its length, and `OwnedText` is a string's pointer.
        let status =
            unsafe { api!(RedisModule_Replicate(self.0, name.as_ptr(), c"v".as_ptr(), args.as_ptr(), args.len())) };
        assert_eq!(status, OK, "the server refused to replicate {name:?}");
    }

    /// Replicates `HOT.SYNC key subject value`, with no copy of the key.
    pub fn replicate_sync(self, key: Text<'_>, subject: &CStr, value: &[u8]) {
        let (name, format) = (c"HOT.SYNC".as_ptr(), c"scb".as_ptr());
        // SAFETY: the format names a server's string, a C string, and a buffer with its length.
        let status = unsafe {
            api!(RedisModule_Replicate(self.0, name, format, key.raw(), subject.as_ptr(), value.as_ptr(), value.len()))
        };
        assert_eq!(status, OK, "the server refused to replicate HOT.SYNC");
    }

    pub fn replicate_verbatim(self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplicateVerbatim(self.0)) };
    }

    /// Tells `WATCH` and clients' caches.
    pub fn invalidate(self, key: Text<'_>) {
        // SAFETY: the context and the string are live.
        unsafe { api!(RedisModule_SignalModifiedKey(self.0, key.raw())) };
    }

    /// Tells keyspace listeners. Other modules may call this module during the notification.
    pub fn notify(self, key: Text<'_>, event: &CStr) {
        // SAFETY: the context and the strings are live.
        unsafe {
            api!(RedisModule_NotifyKeyspaceEvent(self.0, raw::REDISMODULE_NOTIFY_MODULE, event.as_ptr(), key.raw()))
        };
    }

    pub fn warn(self, message: &str) {
        warn_as(self.0, message);
    }
}

/// Logs a warning without a context, from any thread.
pub fn warn(message: &str) {
    warn_as(ptr::null_mut(), &format!("hot: {message}"));
}

fn warn_as(ctx: *mut RedisModuleCtx, message: &str) {
    let line = CString::new(message.replace(char::is_control, " ")).unwrap_or_default();
    // SAFETY: the message is an argument of the format, so a `%` in it stays text. The context may be null.
    unsafe { api!(RedisModule_Log(ctx, c"warning".as_ptr(), c"%s".as_ptr(), line.as_ptr())) }
}

/// Returns the used memory that counts toward `maxmemory`, divided by `maxmemory`, or 0 if there is no limit.
pub fn used_share_of_maxmemory() -> f64 {
    // SAFETY: the function only reads the server's state, and the server's lock is held.
    unsafe { api!(RedisModule_GetUsedMemoryRatio()) }.into()
}

/// Makes the event loop go round again at once, though it may already have decided how long to sleep.
pub fn wake_event_loop() {
    extern "C" fn do_nothing(_: *mut c_void) {}
    // SAFETY: the callback uses no data.
    unsafe { api!(RedisModule_EventLoopAddOneShot(Some(do_nothing), ptr::null_mut())) };
}
