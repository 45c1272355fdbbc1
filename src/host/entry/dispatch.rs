//! The server's calls of commands enter the module here.

use std::ffi::c_int;
use std::slice;

use redis_module::raw::{RedisModuleCtx, RedisModuleString};
use smallvec::SmallVec;

use crate::commands::{Access, COMMANDS, Command, Effects};
use crate::host::api::{Resp, Server, Text, contained};
use crate::host::background::timer;
use crate::host::request::{Attempt, Request, access};
use crate::host::scheduler::scheduler;
use crate::host::{OK, waiting};

/// Up to this many arguments need no allocation. That is enough for a typed client's event in four segments.
const FEW_ARGUMENTS: usize = 20;

type EntryPoint = unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int;

const ROW: usize = 8;

/// Returns one function for each command, since a shared function could tell commands apart only by their names.
pub fn entry_points() -> impl Iterator<Item = EntryPoint> {
    const fn row<const R: usize>() -> [EntryPoint; ROW] {
        [
            enter::<R, 0>,
            enter::<R, 1>,
            enter::<R, 2>,
            enter::<R, 3>,
            enter::<R, 4>,
            enter::<R, 5>,
            enter::<R, 6>,
            enter::<R, 7>,
        ]
    }
    const { assert!(COMMANDS.len() <= ROW * ROW) };
    [row::<0>(), row::<1>(), row::<2>(), row::<3>(), row::<4>(), row::<5>(), row::<6>(), row::<7>()]
        .into_iter()
        .flatten()
}

unsafe extern "C" fn enter<const R: usize, const COLUMN: usize>(
    ctx: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the context and the `argc` strings are live for this call, and `Text` is a string's pointer.
    let (server, argv) = unsafe { (Server::new(ctx), slice::from_raw_parts(argv.cast(), argc as usize)) };
    serve(server, COMMANDS[(R * ROW + COLUMN) % COMMANDS.len()], argv);
    OK
}

fn serve(server: Server, command: &'static Command, argv: &[Text<'_>]) {
    let mut reply = Resp::new(server);
    let served = contained(|| {
        if !access::allows(server, command, argv[1]) {
            return reply.no_permission();
        }
        // The command's name is known already, which spares a call to the server.
        let mut args = SmallVec::<[&[u8]; FEW_ARGUMENTS]>::new();
        args.push(command.name.to_bytes());
        args.extend(argv[1..].iter().map(|arg| arg.bytes()));
        let args = &args[..];
        let (request, mut effects) =
            (Request { server, command, args, key: argv[1], attempt: Attempt::First }, Effects::default());
        request.run(&mut reply, &mut effects);
        match effects.wait {
            Some(wait) => {
                waiting::block(&request, argv, wait, effects.progress, &mut reply);
                // With I/O threads, a command can run after the module has been told that the server will sleep.
                timer::follow_deadlines(server);
            }
            None if command.access == Access::Wait => scheduler().waiting.note_answer(),
            None => {}
        }
    });
    if served.is_none() {
        reply.finish_after_panic(command.writes());
    }
}
