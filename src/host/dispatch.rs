//! Where the server's calls of commands come in.

use std::ffi::c_int;
use std::slice;

use redis_module::raw::{RedisModuleCtx, RedisModuleString};

use super::panics::contained;
use super::request::{Attempt, Request};
use super::resp::Resp;
use super::server::Server;
use super::text::Text;
use super::waiting_room::waiting_room;
use super::{OK, access, blocking};
use crate::commands::{Access, COMMANDS, Command, Effects};

/// So many need no allocation.
const FEW_ARGUMENTS: usize = 8;

type EntryPoint = unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int;

macro_rules! entry_points {
    ($($index:literal)*) => { [$(enter::<$index>),*] };
}

/// A function for each command, since the server passes it nothing to tell them apart by but the name.
pub static ENTRY_POINTS: [EntryPoint; COMMANDS.len()] = entry_points!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36
    37 38 39 40 41
);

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

fn serve(server: Server, command: &'static Command, argv: &[Text<'_>]) {
    let mut reply = Resp::new(server);
    let served = contained(|| {
        if !access::allows(server, command, argv[1]) {
            return reply.no_permission();
        }
        let (mut few, many): ([&[u8]; FEW_ARGUMENTS], Vec<_>);
        let args = if argv.len() <= FEW_ARGUMENTS {
            few = [&[]; FEW_ARGUMENTS];
            few.iter_mut().zip(argv).for_each(|(bytes, arg)| *bytes = arg.bytes());
            &few[..argv.len()]
        } else {
            many = argv.iter().map(|arg| arg.bytes()).collect();
            &many
        };
        let (request, mut effects) =
            (Request { server, command, args, key: argv[1], attempt: Attempt::First }, Effects::default());
        request.run(&mut reply, &mut effects);
        match effects.wait {
            Some(wait) => blocking::block(&request, wait, &mut reply),
            None if command.access == Access::Wait => waiting_room().note_answer(),
            None => {}
        }
    });
    if served.is_none() {
        reply.finish_after_panic(command.writes());
    }
}
