//! This file decides a command's `Role` from its client, and whether that client can be made to wait.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw;

use crate::commands::{Access, Command, Role, WaitFor};
use crate::host::api::Server;
use crate::host::quirks::{self, stuck_pipelines};

/// The client that replays an AOF has this id.
const AOF_CLIENT: u64 = u64::MAX;

/// These clients are known to be ordinary clients of a primary.
/// Asking the server costs a few percent of a view, and on Redis 8 with `enable-debug-command local`, two system calls.
static ORDINARY: [AtomicU64; 1024] = [const { AtomicU64::new(AOF_CLIENT) }; 1024];

pub fn role_for_client(server: Server) -> Role {
    let id = server.client_id();
    let known = &ORDINARY[id as usize % ORDINARY.len()];
    if id == AOF_CLIENT {
        return Role::Replay;
    }
    if known.load(Relaxed) == id {
        return Role::Primary;
    }
    match server.flags() {
        // A primary also replays commands, when they come from a slot's former owner.
        flags if flags.has_any(raw::REDISMODULE_CTX_FLAGS_REPLICATED) => Role::Replay,
        flags if flags.is_primary() => {
            known.store(id, Relaxed);
            Role::Primary
        }
        _ => Role::Replica,
    }
}

/// This must be called when the server's role changes, because the cached roles are then wrong.
pub fn forget_clients() {
    ORDINARY.iter().for_each(|known| known.store(AOF_CLIENT, Relaxed));
}

/// A client is served at once, however long that takes, if blocking would harm it and it did not ask to block.
pub fn may_wait(server: Server, command: &Command, cause: WaitFor) -> bool {
    let flags = server.flags();
    // No timer runs until the load ends.
    let is_loading = flags.has_any(raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING | raw::REDISMODULE_CTX_FLAGS_LOADING);
    let would_lose_tracking =
        || command.access == Access::Read && !quirks::can_renew_tracking() && server.client_is_tracking();
    let might_be_refused = || !quirks::can_block_subscribers() && server.client_is_subscribed();
    flags.allow_blocking()
        && match cause {
            WaitFor::Change => true,
            WaitFor::Round => !is_loading && !might_be_refused(),
            WaitFor::List(_) => {
                !is_loading && !stuck_pipelines::are_possible() && !would_lose_tracking() && !might_be_refused()
            }
        }
}
