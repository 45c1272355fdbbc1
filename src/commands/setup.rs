//! This file has the commands that concern a whole board or window.

use super::arguments::Arguments;
use super::call::Call;
use super::command::{Access, Argument, Command, Replicated, Risk, Shape};
use super::details::OUTCOMES;
use super::effects::Sync;
use super::options::{OptionTable, help};
use super::people::find_signal;
use super::reply::Compose;
use super::simple_options::SimpleOptions;
use crate::RELEASE;
use crate::board::definition::{ClockKind, Definition};
use crate::board::drain::Drain;
use crate::refusal::{Refusable, invalid};

pub const DEFINE: Command = Command {
    name: c"hot.define",
    since: "1.0.0",
    summary: "Creates a board, or brings it to a new definition.",
    complexity: "O(1)",
    access: Access::MayGrow,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[Argument::text("definition")],
    options: || help(SimpleOptions::OF_DEFINE),
    replicated: Replicated::AsDecided,
    run: define,
};

pub const INFO: Command = Command {
    name: c"hot.info",
    since: "1.0.0",
    summary: "Returns a board's definition, time, counters and warnings.",
    complexity: "O(1)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -2,
    arguments: &[],
    options: || help(SimpleOptions::OF_INFO),
    replicated: Replicated::AsSent,
    run: info,
};

pub const TICK: Command = Command {
    name: c"hot.tick",
    since: "1.0.0",
    summary: "Moves a board's event clock, and returns its time.",
    complexity: "O(W)",
    access: Access::Write,
    risk: Risk::None,
    is_fast: true,
    arity: -2,
    arguments: &[Argument::new(
        "move",
        Shape::Block(&[Argument::text("time"), Argument::new("force", Shape::Flag).after("FORCE").optional()]),
    )
    .optional()],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: tick,
};

pub const CLEAR: Command = Command {
    name: c"hot.clear",
    since: "1.0.0",
    summary: "Empties a window, or one period of it.",
    complexity: "O(1)",
    access: Access::Write,
    risk: Risk::None,
    is_fast: true,
    arity: -3,
    arguments: &[Argument::text("window")],
    options: || help(SimpleOptions::OF_CLEAR),
    replicated: Replicated::AsSent,
    run: |call| {
        let mut args = Arguments::new(call.args);
        let window = args.next("window")?;
        let SimpleOptions { period, signal, with_marks, .. } =
            SimpleOptions::parse(SimpleOptions::OF_CLEAR, args, call)?;
        call.write(|board| {
            board.clear(board.definition().find_window(Some(window))?, period, find_signal(board, signal)?, with_marks)
        })?;
        call.reply.ok();
        Ok(())
    },
};

impl<'a> SimpleOptions<'a> {
    const OF_DEFINE: OptionTable<'a, Self> =
        &[&[Self::FORCE.one_of("mode"), Self::NX.one_of("mode"), Self::DRYRUN.one_of("mode")]];
    const OF_INFO: OptionTable<'a, Self> = &[&[Self::JSON]];
    const OF_TICK: OptionTable<'a, Self> = &[&[Self::FORCE]];
    const OF_CLEAR: OptionTable<'a, Self> = &[&[Self::AGO, Self::DATE, Self::SIGNAL, Self::MARKS]];
}

fn define(call: &mut Call<'_>) -> Refusable<()> {
    let (context, mut args) = (call.context, Arguments::new(call.args));
    let text = args.next("definition")?;
    let SimpleOptions { is_forced, only_if_new, is_dry_run, .. } =
        SimpleOptions::parse(SimpleOptions::OF_DEFINE, args, call)?;
    let board = call.slot.board(context)?;
    let (timezone, shard) = match &board {
        Some(board) => (board.definition().timezone.to_string(), board.definition().shard),
        None => (context.host.timezone(), None),
    };
    let new = Definition::parse(text, &timezone, shard).map_err(|error| invalid!("invalid definition: {error}"))?;
    if !is_dry_run {
        if !only_if_new || board.is_none_or(|board| !board.is_defined()) {
            adopt(call, new, is_forced || only_if_new)?;
        }
        call.reply.ok();
        return Ok(());
    }
    let changed = board.filter(|board| new.version >= board.definition().version);
    changed.iter().try_for_each(|board| board.check_redefinition(&new))?;
    let losses = changed.map(|board| board.losses(&new)).unwrap_or_default();
    call.reply.map(2);
    call.reply.field("definition").json(new.to_json().as_bytes());
    call.reply.field("losses").strings(&Vec::from_iter(losses.iter().map(String::as_bytes)));
    Ok(())
}

fn adopt(call: &mut Call<'_>, new: Definition, is_forced: bool) -> Refusable<()> {
    let (key, context) = (call.key(), call.context);
    let Some(board) = call.slot.board(context)? else {
        context.check_memory()?;
        call.create(new, true);
        return Ok(());
    };
    if new.version < board.definition().version {
        board.note_ignored_definition(context.clock_ms);
        return Ok(());
    } else if new == *board.definition() && board.is_defined() {
        return Ok(());
    }
    board.check_redefinition(&new)?;
    let losses = board.losses(&new);
    if !losses.is_empty() && !is_forced {
        return Err(invalid!("without FORCE this definition is refused, as it would discard {}", losses.join("; ")));
    }
    if board.definition().grows_into(&new) {
        context.check_memory()?;
    }
    let before = board.clock().stored_time();
    board.commit();
    call.effects.sync_before_write(key, board, before);
    let now = board.clock().stored_time().max(if new.clock == ClockKind::Wall { context.clock_ms } else { 0 });
    let zone = board.zone_for(&new, now);
    call.effects.sync(key, Sync::Define { definition: &new, zone: &zone, now, is_defined: true });
    call.effects.changed = true;
    board.redefine(new, zone, now);
    Ok(())
}

fn info(call: &mut Call<'_>) -> Refusable<()> {
    let as_json = SimpleOptions::parse(SimpleOptions::OF_INFO, Arguments::new(call.args), call)?.as_json;
    let board = call.slot.existing_board(call.key(), call.context)?;
    let (context, actors) = (call.context, board.actor_count());
    let (warnings, memory_by) = (board.warnings(context.clock_ms), board.memory_by(context.host.key_memory()));
    context.answer(call.reply, usize::MAX, as_json, |reply| {
        reply.map(13 + OUTCOMES.len());
        reply.field("definition").json(board.definition().to_json().as_bytes());
        reply.field("now").integer(board.clock().read_time());
        reply.field("pending").count(board.drain().map_or(0, Drain::pending));
        reply.field("version").bytes(RELEASE.as_bytes());
        reply.field("items").count(board.item_count());
        reply.field("actors").count(actors);
        reply.field("memory").count(context.host.key_memory());
        reply.field("ahead").integer((board.clock().read_time() - context.clock_ms).max(0));
        for (name, outcome) in OUTCOMES {
            reply.field(name).integer(board.outcome_count(outcome) as i64);
        }
        reply.field("blocked_actors").count(board.blocked_count());
        reply.field("memory_by").map(memory_by.len());
        memory_by.iter().for_each(|(part, bytes)| reply.field(part).count(*bytes));
        reply.field("warnings").strings(&warnings.iter().map(String::as_bytes).collect::<Vec<_>>());
        reply.field("defined").integer(board.is_defined().into());
        reply.field("pending_imports").count(board.drain().map_or(0, Drain::pending_imports));
    })
}

fn tick(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, is_replay) = (Arguments::new(call.args), call.is_replay());
    let time = if args.rest().is_empty() { 0 } else { args.moment("the time", call.context, &mut call.plain)? };
    let is_forced = SimpleOptions::parse(SimpleOptions::OF_TICK, args, call)?.is_forced;
    if is_forced && !is_replay {
        call.write(|board| {
            board.prepare_rewind(time);
            Ok(())
        })?;
    }
    let now = call.write(|board| {
        if is_forced {
            board.rewind(time);
        } else if board.definition().clock == ClockKind::Event && time > board.clock().stored_time() {
            if !is_replay {
                board.look_ahead(time);
            }
            board.commit_at(time);
        }
        Ok(board.clock().read_time())
    })?;
    call.reply.integer(now);
    Ok(())
}
