//! Events of the server that the cron and the schedule must follow.

use std::ffi::{c_int, c_void};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleEvent};

use super::panics::contained;
use super::schedule::schedule;
use super::server::Server;
use super::waiting_room::waiting_room;
use super::{OK, board_cron, cron, evictions, origin};

pub fn register(server: Server) -> c_int {
    let events = [
        raw::REDISMODULE_EVENT_CRON_LOOP,
        raw::REDISMODULE_EVENT_SWAPDB,
        raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED,
        raw::REDISMODULE_EVENT_REPLICA_CHANGE,
        raw::REDISMODULE_EVENT_REPL_ASYNC_LOAD,
    ];
    events.into_iter().fold(OK, |status, id| {
        let event = RedisModuleEvent { id, dataver: 1 };
        // SAFETY: the context is live, and `on_event` reads each event's data as version 1 has it.
        status | unsafe { api!(RedisModule_SubscribeToServerEvent(server.raw(), event, Some(on_event))) }
    })
}

unsafe extern "C" fn on_event(ctx: *mut RedisModuleCtx, event: RedisModuleEvent, stage: u64, data: *mut c_void) {
    contained(|| match event.id {
        // SAFETY: the context is live for this call.
        raw::REDISMODULE_EVENT_CRON_LOOP => cron::check(unsafe { Server::new(ctx) }),
        raw::REDISMODULE_EVENT_SWAPDB => {
            // SAFETY: that is what this event's data is.
            let swap = unsafe { &*data.cast::<raw::RedisModuleSwapDbInfo>() };
            schedule().swap_dbs(swap.dbnum_first, swap.dbnum_second);
            evictions::swap_dbs(swap.dbnum_first, swap.dbnum_second);
        }
        raw::REDISMODULE_EVENT_REPL_ASYNC_LOAD => {
            if stage == raw::REDISMODULE_SUBEVENT_REPL_ASYNC_LOAD_COMPLETED {
                waiting_room().call_everyone();
            }
        }
        _ => {
            origin::forget_clients();
            board_cron::note_topology_change();
        }
    });
}
