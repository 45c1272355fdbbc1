//! Puts a client aside until its list has changed or is up to date, and answers it then.

use std::cell::LazyCell;
use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleString};

use super::clock::clock_ms;
use super::counters::SLICED_READS;
use super::key::{Contents, Key};
use super::panics::contained;
use super::request::{Attempt, Request};
use super::resp::Resp;
use super::server::{Server, is_redis_7_0};
use super::stored::Stored;
use super::text::OwnedText;
use super::waiting_room::{BlockedClient, Finding, Question, waiting_room};
use super::{ERR, OK, origin, timer};
use crate::commands::{self, Access, Effects, Reply, Stamp, Wait, WaitFor};
use crate::refusal::invalid;

/// Answering takes time too, after the timer's turn.
const MAX_CALLS_A_TURN: usize = 128;
/// How long a cluster's replica leaves the server to redirect those who wait on a key that has gone.
const TIME_TO_REDIRECT: Duration = Duration::from_millis(1_500);

/// Blocks on the key, so that a cluster redirects the client if its slot moves.
#[cold]
pub fn block(request: &Request<'_>, wait: Wait, reply: &mut Resp) {
    let (server, id) = (request.server, waiting_room().new_id());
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
    let args = request.args.iter().map(|arg| Box::from(*arg)).collect();
    let question = waiting_room().enter(id, Question { db: server.db(), args }, client);
    if wait.cause == WaitFor::Work {
        SLICED_READS.add(1);
        waiting_room().enqueue(&question);
    }
    let delay = waiting_room().time_to_next_round();
    timer::wake_within(server, delay.unwrap_or_default());
}

fn as_request<T>(server: Server, question: &Question, may_wait: bool, run: impl FnOnce(&Request<'_>) -> T) -> T {
    let args: Vec<&[u8]> = question.args.iter().map(AsRef::as_ref).collect();
    let command = commands::find(args[0]).expect("only the module's commands wait");
    let (key, attempt) = (OwnedText::new(args[1]), Attempt::Again { may_wait, waited: &Wait::default() });
    run(&Request { server, command, args: &args, key: key.text(), attempt })
}

/// Says whether it has left a reader's list unfinished.
pub fn examine_until(server: Server, deadline: Instant) -> bool {
    let (mut calls_left, mut has_work) = (MAX_CALLS_A_TURN, false);
    let is_cluster_down = LazyCell::new(|| server.is_cluster_down());
    waiting_room().start_round_if_due();
    while calls_left > 0 && Instant::now() < deadline {
        let Some((question, last)) = waiting_room().next_group() else { return false };
        server.select_db(question.db);
        as_request(server, &question, true, |request| {
            // After a panic the waiters run the command themselves, and so get an error.
            match contained(|| examine(request, last)).unwrap_or(Verdict::Ready { has_board: false }) {
                Verdict::Waiting(finding) => {
                    has_work |= finding.is_unfinished();
                    waiting_room().record(&question, finding);
                }
                // An unblocked client counts as blocked for the rest of this turn, so the server's cron
                // could add a second reply, `CLUSTERDOWN`. Left alone, it gets only that one.
                Verdict::Ready { has_board } if !can_signal(has_board) && *is_cluster_down => {
                    waiting_room().record(&question, Finding::Unknown);
                }
                Verdict::Ready { has_board } => calls_left -= call(request, &question, has_board, calls_left),
            }
        });
    }
    has_work
}

enum Verdict {
    Waiting(Finding),
    Ready { has_board: bool },
}

/// Sees whether the command would reply, and does a slice of its work.
fn examine(request: &Request<'_>, last: Finding) -> Verdict {
    let (server, clock_ms) = (request.server, clock_ms());
    let rehearse = |stored: Option<&mut Stored>, waited: &Wait| {
        let request = Request { attempt: Attempt::Again { may_wait: true, waited }, ..*request };
        request.rehearse(stored, origin::role_for_client(server), clock_ms)
    };
    match Key::open_unnoticed(server, request.key).contents() {
        Contents::OtherType | Contents::Ours(Stored { is_damaged: true, .. }) => {
            return Verdict::Ready { has_board: false };
        }
        Contents::Ours(stored) => {
            let (ticket, stamp) = (stored.ticket, Stamp::of(&stored.slot, origin::role_for_client(server), clock_ms));
            let waited = match last {
                Finding::Board(was, _, _) if was != ticket => Wait::default(),
                Finding::Board(_, then, wait) if then == stamp && wait.cause == WaitFor::Change => {
                    return Verdict::Waiting(last);
                }
                Finding::Board(_, _, wait) => wait,
                _ => Wait::default(),
            };
            let wait = rehearse(Some(stored), &waited);
            return wait.map_or(Verdict::Ready { has_board: true }, |wait| {
                Verdict::Waiting(Finding::Board(ticket, stamp, wait))
            });
        }
        Contents::Missing => {}
    }
    match last {
        Finding::NoBoard => Verdict::Waiting(last),
        _ if rehearse(None, &Wait::default()).is_some() => Verdict::Waiting(Finding::NoBoard),
        _ if server.owns(request.key) => Verdict::Ready { has_board: false },
        // A board that has migrated is not empty, and a replica can't ask whose slot it is.
        Finding::Gone(since) if !server.flags().is_primary() && since.elapsed() > TIME_TO_REDIRECT => {
            Verdict::Ready { has_board: false }
        }
        Finding::Gone(_) => Verdict::Waiting(last),
        _ => Verdict::Waiting(Finding::Gone(Instant::now())),
    }
}

/// The server ignores the signal for a missing key. On Redis 7.0 see `resume`.
fn can_signal(has_board: bool) -> bool {
    has_board && !is_redis_7_0()
}

/// Returns how many it called.
fn call(request: &Request<'_>, question: &Arc<Question>, has_board: bool, max_calls: usize) -> usize {
    let clients = waiting_room().call(question, max_calls);
    // SAFETY: the context and the key are live. So are the clients: the server calls `on_leaving`
    // only between turns of its event loop, and ignores one that it has already released.
    unsafe {
        if can_signal(has_board) {
            api!(RedisModule_SignalKeyAsReady(request.server.raw(), request.key.raw()));
        } else {
            for client in &clients {
                api!(RedisModule_UnblockClient(client.0.as_ptr(), ptr::null_mut()));
            }
        }
    }
    clients.len()
}

/// The server calls this for every waiter on the key. `ERR` leaves the client blocked.
unsafe extern "C" fn on_key_ready(ctx: *mut RedisModuleCtx, _: *mut *mut RedisModuleString, _: c_int) -> c_int {
    // SAFETY: the context is live for this call.
    if resume(unsafe { Server::new(ctx) }, true) { OK } else { ERR }
}

/// For a timeout, `CLIENT UNBLOCK`, or a call about a key that holds no board.
unsafe extern "C" fn on_release(ctx: *mut RedisModuleCtx, _: *mut *mut RedisModuleString, _: c_int) -> c_int {
    // SAFETY: the context is live for this call.
    resume(unsafe { Server::new(ctx) }, false);
    OK
}

extern "C" fn on_leaving(_: *mut RedisModuleCtx, id: *mut c_void) {
    contained(|| waiting_room().leave(id.addr()));
}

/// Says whether the client has its reply. Only reads wait, so it never replicates.
fn resume(server: Server, may_wait: bool) -> bool {
    // SAFETY: the context is that of a blocked client's callback.
    let id = unsafe { api!(RedisModule_GetBlockedClientPrivateData(server.raw())) }.addr();
    let Some((question, is_called)) = waiting_room().take_call(id) else { return true };
    if may_wait && !is_called {
        return false;
    }
    // Redis 7.0 keeps a pointer to a client that stays blocked, unless a client's command made it ask. It
    // crashes once that client is killed, so those whom the module calls are answered.
    let may_wait = may_wait && !(is_called && is_redis_7_0());
    let mut reply = Resp::new(server);
    let answer = |request: &Request<'_>| match request.command.access {
        Access::Wait if !is_called && !matches!(examine(request, Finding::Unknown), Verdict::Ready { .. }) => {
            reply.nil();
            true
        }
        // Tracking can be renewed only while the server has this as its current client.
        Access::Read if !may_wait && server.client_is_tracking() => {
            reply.error(&invalid!("the wait for this list was cut short; ask again"));
            true
        }
        access => {
            let mut effects = Effects::default();
            request.run(&mut reply, &mut effects);
            let has_replied = effects.wait.is_none();
            if has_replied && access == Access::Read && server.client_is_tracking() {
                server.read_as_client(request.key);
            }
            has_replied
        }
    };
    let has_replied = contained(|| as_request(server, &question, may_wait, answer)).unwrap_or_else(|| {
        reply.finish_after_panic(false);
        true
    });
    if has_replied {
        waiting_room().leave(id);
        waiting_room().note_answer();
    }
    has_replied
}
