//! The server loads the module through this entry point.

use std::ffi::{CStr, c_int};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::{info, register};
use crate::host::api::{Server, panics};
use crate::host::background::events;
use crate::host::value::{data_type, evictions, set_module_options};
use crate::host::{ERR, OK, clock, config, quirks};

const NAME: &CStr = c"hot";

/// Nothing may allocate before the server's functions are known.
#[unsafe(no_mangle)]
unsafe extern "C" fn RedisModule_OnLoad(
    ctx: *mut RedisModuleCtx,
    _: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: `ctx` is the context that the server passed for loading this module.
    let status =
        unsafe { raw::Export_RedisModule_Init(ctx, NAME.as_ptr(), version(), raw::REDISMODULE_APIVER_1 as c_int) };
    if status != OK {
        return ERR;
    }
    // SAFETY: the context is live until this function returns.
    let server = unsafe { Server::new(ctx) };
    panics::send_to_log();
    match panics::contained(|| load(server, argc)) {
        Some(Ok(())) => OK,
        Some(Err(reason)) => {
            server.warn(reason);
            ERR
        }
        None => ERR,
    }
}

/// Encodes release 1.2.3 as 10203.
fn version() -> c_int {
    crate::RELEASE.split('.').fold(0, |number, part| number * 100 + part.parse().unwrap_or(0))
}

fn load(server: Server, argument_count: c_int) -> Result<(), &'static str> {
    let check = |status, reason| if status == OK { Ok(()) } else { Err(reason) };
    if !server_has!(RedisModule_SetCommandInfo) || !server_has!(RedisModule_LoadConfigs) {
        return Err("this server is too old: redis-hot needs Redis 7.0 or later, or Valkey");
    }
    if argument_count > 0 {
        return Err("the module takes no arguments: its settings are configs, such as hot.timezone");
    }
    quirks::learn(server);
    set_module_options(server, false);
    check(
        config::register(server),
        "hot.timezone must be a time zone, hot.auto-create yes or no, hot.clock-settle a duration, and the others numbers",
    )?;
    // A step of the clock is measured from here on, even if loading the data takes long.
    clock::clock_ms();
    check(register::commands(server), "a HOT command could not be registered: another module may have its name")?;
    check(
        info::register(server) | events::subscribe(server) | evictions::subscribe(server),
        "the server refused a subscription",
    )?;
    // The type is registered last, because Valkey crashes if loading fails once a type exists.
    check(data_type::register(server), "another module has the type hot-board")
}
