//! `Resp` writes a reply to a client.

use std::ffi::{CStr, CString, c_long};

use redis_module::raw;

use super::server::Server;
use crate::board::Names;
use crate::commands::{Reply, format_double};
use crate::host::counters::ERRORS;
use crate::refusal::Refusal;

pub struct Resp {
    server: Server,
    /// The protocol is asked from the server only when it is first needed.
    is_resp3: Option<bool>,
    /// The client still expects this many elements.
    owed: isize,
    is_nested: bool,
}

impl Resp {
    pub fn new(server: Server) -> Self {
        Self { server, is_resp3: None, owed: 1, is_nested: false }
    }

    fn next(&mut self) -> *mut raw::RedisModuleCtx {
        self.owed -= 1;
        self.server.raw()
    }

    fn open(&mut self, elements: usize) -> *mut raw::RedisModuleCtx {
        (self.owed, self.is_nested) = (self.owed + elements as isize, true);
        self.next()
    }

    fn fail(&mut self, message: &CStr) {
        ERRORS.add((!self.is_nested).into());
        // SAFETY: the context is live, and the server copies the message.
        unsafe { api!(RedisModule_ReplyWithError(self.next(), message.as_ptr())) };
    }

    pub fn wrong_type(&mut self) {
        self.fail(c"WRONGTYPE Operation against a key holding the wrong kind of value");
    }

    pub fn no_permission(&mut self) {
        self.fail(c"NOPERM this user has no permissions to run this kind of command, which its ACL rule takes away by category");
    }

    /// Fills the rest of the reply with errors, so that the client can still match replies to commands.
    pub fn finish_after_panic(&mut self, may_have_written: bool) {
        // `ERR` promises that nothing has changed.
        let message = if may_have_written {
            c"INTERNAL a bug in redis-hot stopped this write, which may have been applied; the server's log has the details"
        } else {
            c"ERR internal error in redis-hot; the server's log has the details"
        };
        while self.owed > 0 {
            self.fail(message);
        }
    }
}

impl Reply for Resp {
    fn nil(&mut self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithNull(self.next())) };
    }

    fn ok(&mut self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithSimpleString(self.next(), c"OK".as_ptr())) };
    }

    fn integer(&mut self, number: i64) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithLongLong(self.next(), number)) };
    }

    fn double(&mut self, number: f64) {
        if *self.is_resp3.get_or_insert_with(|| self.server.flags().has_any(raw::REDISMODULE_CTX_FLAGS_RESP3)) {
            // SAFETY: the context is live.
            unsafe { api!(RedisModule_ReplyWithDouble(self.next(), number)) };
        } else {
            format_double(number, |text| self.bytes(text));
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe { api!(RedisModule_ReplyWithStringBuffer(self.next(), bytes.as_ptr().cast(), bytes.len())) };
    }

    fn names(&mut self, names: Names<'_>) {
        // Nothing between the array and its last name can panic, so the names need not be counted one by one.
        let (ctx, len) = (self.next(), names.len());
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe {
            api!(RedisModule_ReplyWithArray(ctx, len as c_long));
            names.for_each(|name| _ = api!(RedisModule_ReplyWithStringBuffer(ctx, name.as_ptr().cast(), name.len())));
        }
    }

    fn error(&mut self, refusal: &Refusal) {
        self.fail(&CString::new(refusal.to_string()).expect("a refusal escapes what it quotes"));
    }

    fn array(&mut self, len: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray(self.open(len), len as c_long)) };
    }

    fn map(&mut self, len: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithMap(self.open(len * 2), len as c_long)) };
    }
}
