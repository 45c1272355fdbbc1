//! This file has the commands that manage items.

use super::arguments::Arguments;
use super::call::Call;
use super::command::{Access, Command, ITEM, Replicated, Risk};
use super::options::help;
use super::reply::Compose;
use super::set_options::SetOptions;
use crate::board::{Board, Update, check_fields, vet_data};
use crate::refusal::Refusable;

pub const SET: Command = Command {
    name: c"hot.set",
    since: "1.0.0",
    summary: "Sets an item's tags, data and availability.",
    complexity: "O(W + log N)",
    access: Access::MayGrow,
    risk: Risk::None,
    is_fast: true,
    arity: -3,
    arguments: &[ITEM],
    options: || help(SetOptions::ALL),
    replicated: Replicated::AsSent,
    run: set,
};

pub const HIDE: Command = Command {
    name: c"hot.hide",
    since: "1.0.0",
    summary: "Takes items off every list.",
    complexity: "O(M W) for M items",
    access: Access::MayGrow,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[ITEM.repeated()],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let items = call.all_ids("item")?;
        let hidden =
            call.write_or_create(|board| change_each(board, items, |board, item| board.set_hidden(item, true)))?;
        call.reply.count(hidden);
        Ok(())
    },
};

pub const SHOW: Command = Command {
    name: c"hot.show",
    since: "1.0.0",
    summary: "Lets hidden items back onto the lists.",
    access: Access::Write,
    run: |call| {
        let items = call.all_ids("item")?;
        let shown =
            call.write_if_there(|board| change_each(board, items, |board, item| board.set_hidden(item, false)))?;
        call.reply.count(shown);
        Ok(())
    },
    ..HIDE
};

pub const DEL: Command = Command {
    name: c"hot.del",
    since: "1.0.0",
    summary: "Deletes all that a board holds on some items.",
    access: Access::Write,
    run: |call| {
        let items = call.all_ids("item")?;
        call.write_if_there(|board| change_each(board, items, Board::delete))?;
        call.reply.ok();
        Ok(())
    },
    ..HIDE
};

/// Changes all the items or none, and counts the items for which `change` returns true.
fn change_each(board: &mut Board, items: &[&[u8]], change: impl Fn(&mut Board, &[u8]) -> bool) -> Refusable<usize> {
    items.iter().try_for_each(|item| board.check_shard(item))?;
    Ok(items.iter().filter(|item| change(board, item)).count())
}

fn set(call: &mut Call<'_>) -> Refusable<()> {
    let mut args = Arguments::new(call.args);
    let item = args.item()?;
    let SetOptions { update, patch, needs_defined_board } = SetOptions::parse(args, call)?;
    if needs_defined_board {
        call.require_defined_board()?;
    }
    let (context, is_replay) = (call.context, call.is_replay());
    let is_applied = call.write_or_create(|board| {
        board.check_shard(item)?;
        if let Some(json) = update.data.flatten().or(patch)
            && !is_replay
        {
            check_fields(&board.definition().fields, json)?;
        }
        board.check_feed(update.feed)?;
        let patched = match patch {
            Some(patch) if !board.is_outdated(item, &update) => Some(board.patched(item, patch)),
            _ => None,
        };
        let patched = patched.as_deref().map(|data| vet_data(data, "the patched DATA")).transpose()?;
        let update = Update { data: update.data.or(patched), ..update };
        if context.host.is_full() && board.would_grow(item, &update) {
            context.check_memory()?;
        }
        Ok(board.update(item, &update).is_some())
    })?;
    call.reply.integer(is_applied.into());
    Ok(())
}
