//! This file has the server's strings.

use std::marker::PhantomData;
use std::{ptr, slice};

use redis_module::raw::RedisModuleString;

/// A `Text` borrows a string of the server's for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<'a>(*mut RedisModuleString, PhantomData<&'a [u8]>);

impl<'a> Text<'a> {
    /// # Safety
    /// `raw` is a string that stays alive and unchanged for `'a`.
    pub unsafe fn new(raw: *const RedisModuleString) -> Self {
        Self(raw.cast_mut(), PhantomData)
    }

    pub fn raw(self) -> *mut RedisModuleString {
        self.0
    }

    pub fn bytes(self) -> &'a [u8] {
        let mut len = 0;
        // SAFETY: the server gives the start and length of a live string's own buffer, never null.
        unsafe { slice::from_raw_parts(api!(RedisModule_StringPtrLen(self.0, &mut len)).cast(), len) }
    }
}

#[repr(transparent)]
pub struct OwnedText(*mut RedisModuleString);

// SAFETY: the count of references is touched only with the server's lock held, on whichever thread.
unsafe impl Send for OwnedText {}
// SAFETY: the bytes are read only with the server's lock held.
unsafe impl Sync for OwnedText {}

impl OwnedText {
    pub fn new(bytes: &[u8]) -> Self {
        // SAFETY: the server copies the bytes, and with no context ties the string to no call.
        Self(unsafe { api!(RedisModule_CreateString(ptr::null_mut(), bytes.as_ptr().cast(), bytes.len())) })
    }

    /// Keeps a command's argument without copying it. The server may move the bytes when the command returns,
    /// so they must be asked for again in each later call from the server.
    pub fn hold(text: Text<'_>) -> Self {
        // SAFETY: the string is live, and with no context the new reference is tied to no call.
        Self(unsafe { api!(RedisModule_HoldString(ptr::null_mut(), text.0)) })
    }

    pub fn text(&self) -> Text<'_> {
        Text(self.0, PhantomData)
    }

    /// The caller must pass the string to the server, which will free it.
    pub fn into_raw(self) -> *mut RedisModuleString {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for OwnedText {
    fn drop(&mut self) {
        // SAFETY: this releases the one reference that `self` owns. The server keeps its own references.
        unsafe { api!(RedisModule_FreeString(ptr::null_mut(), self.0)) }
    }
}
