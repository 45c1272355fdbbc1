//! This file runs a command.

use super::call::Call;
use super::command::{Command, Replicated};
use super::context::{Context, Role};
use super::effects::{Effects, OwnForm};
use super::plain_form::PlainForm;
use super::reply::{Builder, Discard, Reply, Value};
use super::slot::Slot;
use super::table::find;
use super::timed_event;
use super::wait::Progress;
use crate::refusal::invalid;

/// `args` starts with the command's name. Unless the effects ask to wait, the command has replied on return.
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
    let mut call =
        Call { args, slot, context, reply: inner_reply, effects, plain: PlainForm::default(), has_written: false };
    let result = if command.takes(args.len()) {
        (command.run)(&mut call)
    } else {
        Err(invalid!("wrong number of arguments for '{}' command", command.name.to_string_lossy()))
    };
    if call.has_written && command.replicated == Replicated::AsSent {
        let plain = call.plain.of(args);
        replicate_as_sent(command, args, plain, effects);
    } else if call.has_written {
        effects.log_new_time(args[1]);
    }
    match result {
        Ok(()) if is_replay => reply.ok(),
        Ok(()) => {}
        Err(refusal) => {
            context.host.count_event(Err(refusal.code()));
            reply.error(&refusal);
        }
    }
}

#[inline(always)]
fn replicate_as_sent(command: &Command, args: &[&[u8]], plain: Option<Vec<Vec<u8>>>, effects: &mut Effects) {
    if let (None, Some(time)) = (&plain, effects.new_time)
        && timed_event::join(command, args, time, &mut effects.own_form)
    {
        return;
    }
    effects.log_new_time(args[1]);
    match plain {
        Some(plain) => effects.log.get_or_insert_default().push(plain),
        None => effects.own_form = OwnForm::Verbatim,
    }
}

/// Runs a command and returns its reply, with everything that replicas need in `Effects::log`.
pub fn run(slot: &mut Slot, args: &[&[u8]], context: &Context<'_>) -> (Value, Effects) {
    run_again(slot, args, context, None)
}

/// Runs a command as `run` does, with the progress of a read that has waited.
pub fn run_again(
    slot: &mut Slot,
    args: &[&[u8]],
    context: &Context<'_>,
    progress: Option<Box<Progress>>,
) -> (Value, Effects) {
    let mut builder = Builder::default();
    let Some(command) = args.first().and_then(|name| find(name)) else {
        return (Value::Error("ERR unknown command".into()), Effects::default());
    };
    let mut effects = Effects::with_progress(progress);
    execute(command, args, slot, context, &mut builder, &mut effects);
    match std::mem::take(&mut effects.own_form) {
        OwnForm::Nothing => {}
        OwnForm::Verbatim => effects.log.get_or_insert_default().push(args.iter().map(|arg| arg.to_vec()).collect()),
        OwnForm::TimedEvent { name, packed } => {
            effects
                .log
                .get_or_insert_default()
                .push([b"HOT.SYNC", args[1], name.to_bytes(), &packed].map(Vec::from).into());
        }
    }
    (builder.finish(), effects)
}
