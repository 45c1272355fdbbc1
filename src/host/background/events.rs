//! This file handles the events of the server that the module follows.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleEvent};

use super::{board_cron, eviction, timer};
use crate::commands::CLOCK_SLACK_MS;
use crate::host::OK;
use crate::host::api::{Server, contained};
use crate::host::clock::clock_ms;
use crate::host::quirks::stuck_pipelines;
use crate::host::request::origin;
use crate::host::scheduler::{list_memory, reader_share, scheduler};
use crate::host::value::evictions;

/// The server announces a change of its role or its replicas before `INFO` shows it.
static HAS_NEW_TOPOLOGY: AtomicBool = AtomicBool::new(true);
static LAST_CLOCK_MS: AtomicI64 = AtomicI64::new(0);

pub fn subscribe(server: Server) -> c_int {
    let events = [
        raw::REDISMODULE_EVENT_EVENTLOOP,
        raw::REDISMODULE_EVENT_CRON_LOOP,
        raw::REDISMODULE_EVENT_CONFIG,
        raw::REDISMODULE_EVENT_SWAPDB,
        raw::REDISMODULE_EVENT_FLUSHDB,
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
    // SAFETY: the context is live for this call.
    let server = unsafe { Server::new(ctx) };
    contained(|| match (event.id, stage) {
        (raw::REDISMODULE_EVENT_EVENTLOOP, raw::REDISMODULE_SUBEVENT_EVENTLOOP_BEFORE_SLEEP) => before_sleep(server),
        (raw::REDISMODULE_EVENT_CRON_LOOP, _) => follow_clock(server),
        (raw::REDISMODULE_EVENT_CONFIG, _) => {
            list_memory::learn_maxmemory(server);
            eviction::check(server);
        }
        (raw::REDISMODULE_EVENT_SWAPDB, _) => {
            // SAFETY: the data of a `SWAPDB` event is a `RedisModuleSwapDbInfo`, which is live for this call.
            let swap = unsafe { &*data.cast::<raw::RedisModuleSwapDbInfo>() };
            scheduler().boards.swap_dbs(swap.dbnum_first, swap.dbnum_second);
            evictions::swap_dbs(swap.dbnum_first, swap.dbnum_second);
        }
        (raw::REDISMODULE_EVENT_FLUSHDB, _) => {
            // SAFETY: the data of a `FLUSHDB` event is a `RedisModuleFlushInfo`, which is live for this call.
            evictions::note_flush(unsafe { (*data.cast::<raw::RedisModuleFlushInfo>()).dbnum });
        }
        (raw::REDISMODULE_EVENT_REPL_ASYNC_LOAD, raw::REDISMODULE_SUBEVENT_REPL_ASYNC_LOAD_COMPLETED) => {
            scheduler().waiting.call_everyone();
        }
        (raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED | raw::REDISMODULE_EVENT_REPLICA_CHANGE, _) => {
            origin::forget_clients();
            HAS_NEW_TOPOLOGY.store(true, Relaxed);
        }
        _ => {}
    });
}

/// This runs in every turn of the server's event loop, so with nothing to do it must cost next to nothing.
fn before_sleep(server: Server) {
    if HAS_NEW_TOPOLOGY.load(Relaxed) {
        HAS_NEW_TOPOLOGY.store(false, Relaxed);
        list_memory::learn_maxmemory(server);
        board_cron::learn_topology(server);
    }
    reader_share::start_turn();
    stuck_pipelines::resume();
    eviction::check(server);
    timer::follow_deadlines(server);
}

/// The server's cron calls this a few times a second.
fn follow_clock(server: Server) {
    let clock_ms = clock_ms();
    // When the clock goes back, boards are ahead of it, and their crons must run to report that.
    if LAST_CLOCK_MS.swap(clock_ms, Relaxed) > clock_ms + CLOCK_SLACK_MS {
        scheduler().boards.run_all();
    }
    timer::recheck(server);
}
