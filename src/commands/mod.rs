//! The commands, as functions from arguments and a key's contents to a reply and effects.
//! Nothing here touches the server, so tests and fuzzers run exactly what it runs.

mod arguments;
mod blocking;
mod call;
mod details;
mod draining;
mod events;
mod internal;
mod items;
mod plain_form;
mod reading;
mod reply;
mod setup;
mod spelling;
mod table;
mod tending;

pub use call::{Context, Effects, Role, Slot, Wait, WaitFor};
pub use internal::Loading;
pub use reply::{Discard, Reply, Value, format_double};
pub use table::{Access, Argument, COMMANDS, Command, Shape, find};
pub use tending::{CLOCK_SLACK_MS, Stamp, is_tick_due, tend, time_ahead};

use crate::board::invalid;
use call::Call;
use plain_form::PlainForm;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// `args` starts with the command's name. Unless the effects ask to wait, it has replied.
#[inline(always)]
pub fn execute(
    command: &Command,
    args: &[&[u8]],
    slot: &mut Slot,
    context: &Context<'_>,
    reply: &mut dyn Reply,
    effects: &mut Effects,
) {
    // An error inside a replayed MADD's reply would be logged as a replica's drift.
    let (is_replay, mut discard) = (context.role == Role::Replay, Discard);
    let inner_reply = if is_replay { &mut discard } else { &mut *reply };
    let mut call = Call { args, slot, context, reply: inner_reply, effects, plain: PlainForm::default() };
    let result = if command.takes(args.len()) {
        (command.run)(&mut call)
    } else {
        Err(invalid!("wrong number of arguments for '{}' command", command.name.to_string_lossy()))
    };
    if let Some(plain) = call.plain.of(args).filter(|_| effects.verbatim) {
        effects.verbatim = false;
        effects.log.push(plain);
    }
    match result {
        Ok(()) if is_replay => reply.ok(),
        Ok(()) => {}
        Err(refusal) => {
            effects.count_refusal(&refusal);
            reply.error(&refusal);
        }
    }
}

/// Runs a command to its end and returns its reply, with everything that replicas need in `Effects::log`.
pub fn run(slot: &mut Slot, args: &[&[u8]], context: &Context<'_>) -> (Value, Effects) {
    let mut builder = reply::Builder::default();
    let Some(command) = args.first().and_then(|name| find(name)) else {
        return (Value::Error("ERR unknown command".into()), Effects::default());
    };
    let mut effects = Effects::default();
    execute(command, args, slot, context, &mut builder, &mut effects);
    if std::mem::take(&mut effects.verbatim) {
        effects.log.push(args.iter().map(|arg| arg.to_vec()).collect());
    }
    (builder.finish(), effects)
}
