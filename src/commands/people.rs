//! This file has the commands that deal with an actor as a whole.

use super::arguments::{self, Arguments};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, Replicated, Risk};
use super::effects::Sync;
use super::options::{OptionTable, help};
use super::reply::Compose;
use super::simple_options::SimpleOptions;
use crate::board::Board;
use crate::refusal::{Refusable, invalid};

pub const FORGET: Command = Command {
    name: c"hot.forget",
    since: "1.0.0",
    summary: "Undoes an actor's toggles and ratings, and erases the actor.",
    complexity: "O(M W) for an actor with M marks, states and journaled events",
    access: Access::Write,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[ACTOR],
    options: || help(SimpleOptions::OF_FORGET),
    replicated: Replicated::AsSent,
    run: |call| {
        let (actor, signal) = actor_and_signal(call)?;
        let undone = call.write_if_there(|board| Ok(board.forget(actor, find_signal(board, signal)?)))?;
        call.reply.count(undone);
        Ok(())
    },
};

pub const RETRACT: Command = Command {
    name: c"hot.retract",
    since: "2.0.0",
    summary: "Takes an actor's journaled events out of every window, and removes their toggles and ratings.",
    complexity: "O(M W) for M events, on up to 1,000 items",
    risk: Risk::Personal,
    replicated: Replicated::AsDecided,
    run: retract,
    ..FORGET
};

pub const MERGE: Command = Command {
    name: c"hot.merge",
    since: "2.0.0",
    summary: "Gives one actor's marks, toggles, ratings and journal to another.",
    access: Access::Grow,
    risk: Risk::Personal,
    arity: 4,
    arguments: &[Argument::text("from"), Argument::text("to")],
    options: Vec::new,
    run: |call| {
        let &[from, to] = call.all_ids("actor")? else { unreachable!("its arity allows no other number") };
        if from == to {
            return Err(invalid!("the two actors are the same"));
        }
        let moved = call.write_if_there(|board| Ok(board.merge(from, to)))?;
        call.reply.count(moved);
        Ok(())
    },
    ..FORGET
};

pub const BLOCK: Command = Command {
    name: c"hot.block",
    since: "2.0.0",
    summary: "Keeps actors' events from counting.",
    complexity: "O(M) for M actors",
    access: Access::MayGrow,
    risk: Risk::Personal,
    is_fast: false,
    arity: -3,
    arguments: &[ACTOR.repeated()],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let actors = call.all_ids("actor")?;
        let blocked =
            call.write_or_create(|board| Ok(actors.iter().filter(|actor| board.set_blocked(actor, true)).count()))?;
        call.reply.count(blocked);
        Ok(())
    },
};

pub const UNBLOCK: Command = Command {
    name: c"hot.unblock",
    since: "2.0.0",
    summary: "Lets blocked actors' events count again.",
    access: Access::Write,
    run: |call| {
        let actors = call.all_ids("actor")?;
        let freed =
            call.write_if_there(|board| Ok(actors.iter().filter(|actor| board.set_blocked(actor, false)).count()))?;
        call.reply.count(freed);
        Ok(())
    },
    ..BLOCK
};

impl<'a> SimpleOptions<'a> {
    const OF_FORGET: OptionTable<'a, Self> = &[&[Self::SIGNAL]];
}

fn actor_and_signal<'a>(call: &mut Call<'a>) -> Refusable<(&'a [u8], Option<&'a [u8]>)> {
    let mut args = Arguments::new(call.args);
    let actor = arguments::name(args.next("actor")?, "actor")?;
    Ok((actor, SimpleOptions::parse(SimpleOptions::OF_FORGET, args, call)?.signal))
}

/// `None` stands for all signals.
pub fn find_signal(board: &Board, name: Option<&[u8]>) -> Refusable<Option<usize>> {
    name.map(|name| board.definition().find_signal(name)).transpose()
}

fn retract(call: &mut Call<'_>) -> Refusable<()> {
    let (actor, name) = actor_and_signal(call)?;
    let (retracted, items, has_more) = call.write_if_there(|board| {
        let signal = find_signal(board, name)?;
        let (items, has_more) = board.items_to_retract(actor, signal)?;
        Ok((board.retract(actor, signal, &items), items, has_more))
    })?;
    if call.has_written {
        call.effects.sync(call.key(), Sync::Retract { actor, signal: name.unwrap_or_default(), items });
    }
    call.reply.map(3);
    call.reply.field("events").count(retracted.events);
    call.reply.field("states").count(retracted.states);
    call.reply.field("more").integer(has_more.into());
    Ok(())
}
