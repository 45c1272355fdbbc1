//! This file blocks a client, and answers it when the server calls back.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use redis_module::raw::{RedisModuleCtx, RedisModuleString};

use super::examine::{Verdict, as_request, examine};
use crate::commands::{Access, Effects, Progress, Reply, Wait, WaitFor};
use crate::expression::secret_digest;
use crate::host::api::{OwnedText, Resp, Server, Text, contained};
use crate::host::counters::SLICED_READS;
use crate::host::quirks::{self, stuck_pipelines};
use crate::host::request::{Attempt, Request};
use crate::host::scheduler::{BlockedClient, Finding, Question, ReadState, scheduler};
use crate::host::value::OpenKey;
use crate::host::{ERR, OK};
use crate::refusal::invalid;

/// Blocks on the key, so that a cluster redirects the client if its slot moves.
#[cold]
pub fn block(request: &Request<'_>, argv: &[Text<'_>], wait: Wait, progress: Option<Box<Progress>>, reply: &mut Resp) {
    let (server, id) = (request.server, scheduler().waiting.new_id());
    let owner = if progress.as_deref().is_none_or(Progress::may_be_shared) { 0 } else { id };
    let state = ReadState::new(OpenKey::open_unnoticed(server, request.key).awaited_board(), progress);
    // SAFETY: the context and the key are live, and the server takes its own reference to the key.
    // The private data is a number, never read through.
    let client = unsafe {
        api!(RedisModule_BlockClientOnKeys(
            server.raw(),
            Some(on_key_ready),
            Some(on_release),
            Some(on_leaving),
            wait.timeout_ms,
            &mut request.key.raw(),
            1,
            ptr::without_provenance_mut(id),
        ))
    };
    let Some(client) = NonNull::new(client).map(BlockedClient) else {
        return reply.error(&invalid!("this server can't block a subscribed connection; wait on another"));
    };
    stuck_pipelines::note_blocked(id, server.client_id());
    let digests = request.args.iter().flat_map(|arg| secret_digest(arg).to_le_bytes());
    let digest = secret_digest(&Vec::from_iter(digests.chain(server.db().to_le_bytes()).chain(owner.to_le_bytes())));
    let args = argv.iter().copied().map(OwnedText::hold).collect();
    let question = Question { db: server.db(), command: request.command, args, digest };
    let waiting = &mut scheduler().waiting;
    let group = waiting.enter(id, question, client, state);
    if let WaitFor::List(_) = wait.cause {
        SLICED_READS.add(1);
        waiting.add_work(group);
    }
}

/// The server calls this for every waiter on the key. `ERR` leaves the client blocked.
unsafe extern "C" fn on_key_ready(ctx: *mut RedisModuleCtx, _: *mut *mut RedisModuleString, _: c_int) -> c_int {
    // SAFETY: the context is live for this call.
    if resume(unsafe { Server::new(ctx) }, true) { OK } else { ERR }
}

/// The server calls this for a timeout, `CLIENT UNBLOCK`, or a call about a key that holds no board.
unsafe extern "C" fn on_release(ctx: *mut RedisModuleCtx, _: *mut *mut RedisModuleString, _: c_int) -> c_int {
    // SAFETY: the context is live for this call.
    resume(unsafe { Server::new(ctx) }, false);
    OK
}

extern "C" fn on_leaving(_: *mut RedisModuleCtx, id: *mut c_void) {
    contained(|| {
        scheduler().waiting.leave(id.addr());
        stuck_pipelines::note_unblocked(id.addr());
    });
}

/// Returns true if the client has its reply. Only reads wait, so this never replicates.
fn resume(server: Server, may_wait: bool) -> bool {
    // SAFETY: the context is that of a blocked client's callback.
    let id = unsafe { api!(RedisModule_GetBlockedClientPrivateData(server.raw())) }.addr();
    let Some((group, is_called)) = scheduler().waiting.take_call(id) else { return true };
    if may_wait && !is_called {
        return false;
    }
    let Some((question, mut state)) = scheduler().waiting.take_state(group) else { return true };
    // Where keys can't be signalled, every client that the module has called is answered.
    let attempt = if may_wait && quirks::can_signal_keys() { Attempt::Again } else { Attempt::Last };
    let mut reply = Resp::new(server);
    let answered =
        contained(|| as_request(server, &question, attempt, |it| answer(it, is_called, &mut state, &mut reply)));
    let has_replied = answered.unwrap_or_else(|| {
        reply.finish_after_panic(false);
        true
    });
    let waiting = &mut scheduler().waiting;
    waiting.put_back(group, state);
    if has_replied {
        waiting.leave(id);
        waiting.note_answer();
    }
    has_replied
}

fn answer(request: &Request<'_>, is_called: bool, state: &mut ReadState, reply: &mut Resp) -> bool {
    let (server, is_read) = (request.server, request.command.access == Access::Read);
    if !is_read && !is_called && examine(request, state) == Verdict::Waits {
        reply.nil();
        return true;
    }
    // Tracking can be renewed only while the server is serving this client.
    if is_read && request.attempt == Attempt::Last && server.client_is_tracking() {
        reply.error(&invalid!("the wait for this list was cut short; ask again"));
        return true;
    }
    state.follow_board(OpenKey::open_unnoticed(server, request.key).awaited_board());
    let mut effects = Effects::with_progress(state.progress.take());
    request.run(reply, &mut effects);
    state.progress = effects.progress;
    if let Some(Wait { cause: cause @ WaitFor::List(_), .. }) = effects.wait {
        state.finding = Finding::Waits(cause, Default::default());
    }
    if effects.wait.is_none() && is_read && server.client_is_tracking() {
        server.read_as_client(request.key);
    }
    effects.wait.is_none()
}
