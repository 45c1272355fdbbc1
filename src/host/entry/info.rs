//! This file has the module's section of `INFO`.

use std::ffi::{CString, c_int};

use redis_module::raw::RedisModuleInfoCtx;

use crate::RELEASE;
use crate::host::api::{Server, contained};
use crate::host::counters;

pub fn register(server: Server) -> c_int {
    // SAFETY: the context is live.
    unsafe { api!(RedisModule_RegisterInfoFunc(server.raw(), Some(write_section))) }
}

unsafe extern "C" fn write_section(info: *mut RedisModuleInfoCtx, _for_crash_report: c_int) {
    contained(|| {
        let release = CString::new(RELEASE).unwrap_or_default();
        // SAFETY: `info` is live for this call, and the server copies the strings.
        unsafe {
            api!(RedisModule_InfoAddSection(info, c"".as_ptr()));
            api!(RedisModule_InfoAddFieldCString(info, c"version".as_ptr(), release.as_ptr()));
            for counter in counters::all() {
                api!(RedisModule_InfoAddFieldLongLong(info, counter.0.as_ptr(), counter.get()));
            }
        }
    });
}
