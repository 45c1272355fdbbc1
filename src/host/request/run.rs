//! A `Request` is one run of a client's command on its key. `RequestHost` answers that command's questions.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use super::origin;
use crate::board::Outcome;
use crate::commands::{Access, Command, Context, Discard, Effects, Host, Reply, Role, Slot, WaitFor, execute};
use crate::host::api::{Resp, Server, Text};
use crate::host::clock::command_clock_ms;
use crate::host::config;
use crate::host::counters::{EVENTS, LATE_EVENTS};
use crate::host::scheduler::reader_share::{self, READER_SLICE};
use crate::host::scheduler::{Location, list_memory, scheduler};
use crate::host::value::{Contents, OpenKey, OpenMode, Stored, evictions, replicated};
use crate::refusal::{Code, invalid};

static LAST_BATCH: AtomicI64 = AtomicI64::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    First,
    /// The run has no client. It does a slice of work, and finds out whether a blocked client would get a reply.
    Rehearsal,
    /// The client is blocked, and may stay blocked.
    Again,
    /// The client is blocked, and must be answered now.
    Last,
}

pub struct Request<'a> {
    pub server: Server,
    pub command: &'static Command,
    pub args: &'a [&'a [u8]],
    pub key: Text<'a>,
    pub attempt: Attempt,
}

impl Request<'_> {
    /// Replies, unless the effects say why the client must wait.
    #[inline(always)]
    pub fn run(&self, reply: &mut Resp, effects: &mut Effects) {
        let Self { server, command, args, .. } = *self;
        let (clock_ms, role) = (command_clock_ms(), origin::role_for_client(server));
        let is_full = command.access == Access::MayGrow && role != Role::Replay && server.is_full(args[1]);
        let mut key = match self.attempt {
            Attempt::First => {
                OpenKey::open(server, self.key, if command.writes() { OpenMode::Write } else { OpenMode::Read })
            }
            _ => OpenKey::open_unnoticed(server, self.key),
        };
        match key.contents() {
            Contents::Ours(stored) => {
                stored.note_key(server, args[1]);
                if stored.is_damaged && role != Role::Replay {
                    reply.error(&invalid!(
                        "an internal error has damaged this board; the server's log says what follows"
                    ));
                    return;
                }
                let context = Context {
                    clock_ms,
                    role,
                    host: &RequestHost { request: self, is_full, key_memory: stored.memory() },
                };
                stored.apply(server, self.key, command.writes(), clock_ms, effects, |slot, effects| {
                    if command.writes() && config::take_debug_panic() {
                        self.run_and_panic(slot, &context);
                    }
                    execute(command, args, slot, &context, reply, effects)
                });
                if effects.is_replaced {
                    stored.start_anew(Location { db: server.db(), key: args[1].into() });
                }
            }
            Contents::Missing => {
                let context = Context { clock_ms, role, host: &RequestHost { request: self, is_full, key_memory: 0 } };
                self.run_on_missing_key(&mut key, &context, reply, effects);
            }
            Contents::OtherType => reply.wrong_type(),
        }
        if effects.changed {
            key.close_as_modified(server);
            server.notify(self.key, effects.event.unwrap_or(command.name));
        }
    }

    /// Runs a read with no client. The effects say whether it would still wait.
    pub fn rehearse(&self, stored: Option<&mut Stored>, role: Role, clock_ms: i64, effects: &mut Effects) {
        let request = &Self { attempt: Attempt::Rehearsal, ..*self };
        let context = Context { clock_ms, role, host: &RequestHost { request, is_full: false, key_memory: 0 } };
        let run = |slot: &mut Slot, effects: &mut Effects| {
            execute(self.command, self.args, slot, &context, &mut Discard, effects)
        };
        match stored {
            Some(stored) => stored.apply(self.server, self.key, false, clock_ms, effects, run),
            None => run(&mut Slot::Empty, effects),
        }
    }

    /// Simulates the worst case of a panic: the board has changed, and nobody has been told.
    #[cold]
    fn run_and_panic(&self, slot: &mut Slot, context: &Context<'_>) -> ! {
        execute(self.command, self.args, slot, context, &mut Discard, &mut Effects::default());
        panic!("hot.debug-panic asked for this")
    }

    #[cold]
    fn run_on_missing_key(&self, key: &mut OpenKey, context: &Context<'_>, reply: &mut Resp, effects: &mut Effects) {
        let Self { server, command, args, .. } = *self;
        let mut slot = Slot::Empty;
        let bytes =
            replicated(server, self.key, effects, |effects| execute(command, args, &mut slot, context, reply, effects));
        if !matches!(slot, Slot::Empty) {
            key.fill(Stored::new(slot, bytes, Location { db: server.db(), key: args[1].into() }));
        }
    }
}

struct RequestHost<'a> {
    request: &'a Request<'a>,
    is_full: bool,
    key_memory: usize,
}

impl Host for RequestHost<'_> {
    fn timezone(&self) -> String {
        config::timezone()
    }

    fn auto_create(&self) -> bool {
        config::auto_create() && !evictions::has(self.request.server.db(), self.request.args[1])
    }

    fn max_reply(&self) -> usize {
        config::max_reply()
    }

    fn is_full(&self) -> bool {
        self.is_full
    }

    fn key_memory(&self) -> usize {
        self.key_memory
    }

    fn slice(&self) -> usize {
        if self.request.attempt == Attempt::First { reader_share::next_slice() } else { READER_SLICE }
    }

    fn note_work(&self, units: usize) {
        if self.request.attempt == Attempt::First {
            reader_share::note_work(units);
        }
    }

    fn may_wait(&self, cause: WaitFor) -> bool {
        let Request { server, command, attempt, .. } = *self.request;
        match attempt {
            Attempt::First if cause == WaitFor::Round && !scheduler().waiting.is_crowded() => false,
            Attempt::First => origin::may_wait(server, command, cause),
            Attempt::Rehearsal | Attempt::Again => cause != WaitFor::Round,
            Attempt::Last => false,
        }
    }

    fn room(&self) -> usize {
        list_memory::room()
    }

    fn is_rehearsal(&self) -> bool {
        self.request.attempt == Attempt::Rehearsal
    }

    fn last_batch(&self) -> i64 {
        LAST_BATCH.load(Relaxed)
    }

    fn note_batch(&self, id: i64) {
        LAST_BATCH.fetch_max(id, Relaxed);
    }

    fn random(&self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn count_event(&self, outcome: Result<Outcome, Code>) {
        match outcome {
            Ok(outcome) => EVENTS[outcome as usize].add(1),
            Err(Code::Limited) => EVENTS[Outcome::Limited as usize].add(1),
            Err(Code::Late) => LATE_EVENTS.add(1),
            Err(Code::Err | Code::NoBoard | Code::Oom | Code::Stale) => {}
        }
    }
}
