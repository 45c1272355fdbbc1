//! The path of a command, from the server's call to its effects.

use std::ffi::c_int;
use std::slice;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{RedisModuleCtx, RedisModuleString};

use super::agenda::Place;
use super::info::{EVENTS, LATE_EVENTS};
use super::key::{Contents, Key, Mode};
use super::panics::contained;
use super::resp::Resp;
use super::server::{Server, command_clock_ms};
use super::stored::{self, Stored};
use super::text::Text;
use super::waiting_room::waiting_room;
use super::{OK, blocking, config, origin, timer, visits};
use crate::board::{Outcome, invalid};
use crate::commands::{
    Access, COMMANDS, Command, Context, Discard, Effects, Reply, Role, Slot, Wait, WaitFor, execute,
};

/// So many need no allocation.
const FEW_ARGUMENTS: usize = 8;

static LAST_BATCH: AtomicI64 = AtomicI64::new(0);

type EntryPoint = unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int;

macro_rules! entry_points {
    ($($index:literal)*) => { [$(enter::<$index>),*] };
}

/// A function for each command, since the server passes it nothing to tell them apart by but the name.
pub static ENTRY_POINTS: [EntryPoint; COMMANDS.len()] =
    entry_points!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26);

unsafe extern "C" fn enter<const INDEX: usize>(
    ctx: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the context and the `argc` strings are live for this call, and `Text` is a string's pointer.
    let (server, argv) = unsafe { (Server::new(ctx), slice::from_raw_parts(argv.cast(), argc as usize)) };
    serve(server, COMMANDS[INDEX], argv);
    OK
}

#[inline(never)]
fn serve(server: Server, command: &'static Command, argv: &[Text<'_>]) {
    let mut reply = Resp::new(server);
    let served = contained(|| {
        let (mut few, many): ([&[u8]; FEW_ARGUMENTS], Vec<_>);
        let args = if argv.len() <= FEW_ARGUMENTS {
            few = [&[]; FEW_ARGUMENTS];
            few.iter_mut().zip(argv).for_each(|(bytes, arg)| *bytes = arg.bytes());
            &few[..argv.len()]
        } else {
            many = argv.iter().map(|arg| arg.bytes()).collect();
            &many
        };
        let is_waiter = command.access == Access::Wait;
        let is_crowded = is_waiter && waiting_room().is_crowded();
        let request = Request { server, command, args, key: argv[1], recorded: None, is_crowded, has_waited: false };
        match request.run(&mut reply, &|cause| origin::may_wait(server, command, args, cause)) {
            Some(wait) => blocking::block(&request, wait),
            None if is_waiter => waiting_room().note_answer(),
            None => {}
        }
    });
    if served.is_none() {
        reply.finish_after_panic();
    }
}

pub struct Request<'a> {
    pub server: Server,
    pub command: &'static Command,
    pub args: &'a [&'a [u8]],
    pub key: Text<'a>,
    pub recorded: Option<Outcome>,
    pub is_crowded: bool,
    pub has_waited: bool,
}

impl Request<'_> {
    #[inline]
    pub fn context<'a>(&self, clock_ms: i64, may_wait: &'a dyn Fn(WaitFor) -> bool) -> Context<'a> {
        let role = origin::role_for_client(self.server);
        Context {
            role,
            may_wait,
            max_reply: config::max_reply(),
            recorded: self.recorded,
            is_crowded: self.is_crowded,
            ..Context::primary(clock_ms)
        }
    }

    /// Replies, unless it returns why the client must wait.
    #[inline(always)]
    pub fn run(&self, reply: &mut Resp, may_wait: &dyn Fn(WaitFor) -> bool) -> Option<Wait> {
        let Self { server, command, args, .. } = *self;
        let mut context = self.context(command_clock_ms(), may_wait);
        context.is_full = command.access == Access::MayGrow && context.role != Role::Replay && server.is_full(args[1]);
        let mode = if command.writes() { Mode::Write } else { Mode::Read };
        let mut key =
            if self.has_waited { Key::open_unnoticed(server, self.key) } else { Key::open(server, self.key, mode) };
        let mut effects = Effects::default();
        match key.contents() {
            Contents::Ours(stored) if stored.is_damaged && context.role != Role::Replay => {
                stored.note_key(server, args[1]);
                reply.error(&invalid!("an internal error has damaged this board; the server's log says what follows"));
            }
            Contents::Ours(stored) => {
                stored.note_key(server, args[1]);
                (context.memory, context.last_batch) = (stored.memory(), LAST_BATCH.load(Relaxed));
                let run = |slot: &mut Slot, effects: &mut Effects| {
                    if command.writes() && config::take_debug_panic() {
                        self.run_and_panic(slot, &context);
                    }
                    execute(command, args, slot, &context, reply, effects)
                };
                if stored.apply(server, command.writes().then_some(args[1]), &mut effects, run) {
                    visits::soon(server, stored, context.clock_ms);
                }
                LAST_BATCH.store(context.last_batch.max(effects.batch), Relaxed);
            }
            Contents::Missing => self.run_on_missing_key(&mut key, context, reply, &mut effects),
            // An error would say that nothing was recorded.
            Contents::OtherType if self.recorded.is_some() => reply.nil(),
            Contents::OtherType => reply.wrong_type(),
        }
        drop(key);
        EVENTS.iter().zip(effects.outcomes).for_each(|(counter, events)| counter.add(events.into()));
        LATE_EVENTS.add(effects.late.into());
        if effects.changed {
            server.invalidate(self.key);
            server.notify(self.key, effects.event.unwrap_or(command.name));
        }
        effects.wait
    }

    /// The worst that a panic can do: the board has changed, and nobody has been told.
    #[cold]
    fn run_and_panic(&self, slot: &mut Slot, context: &Context<'_>) -> ! {
        execute(self.command, self.args, slot, context, &mut Discard, &mut Effects::default());
        panic!("hot.debug-panic asked for this")
    }

    #[cold]
    fn run_on_missing_key(&self, key: &mut Key, context: Context<'_>, reply: &mut Resp, effects: &mut Effects) {
        let Self { server, command, args, .. } = *self;
        let timezone = &config::timezone();
        let context = Context { timezone, auto_create: config::auto_create(), ..context };
        let mut slot = Slot::Empty;
        let bytes =
            stored::apply(server, effects, |effects| execute(command, args, &mut slot, &context, reply, effects));
        if !matches!(slot, Slot::Empty) {
            key.fill(Stored::new(slot, bytes, Place { db: server.db(), key: args[1].into() }));
            timer::wake_within(server, visits::DELAY);
        }
    }
}
