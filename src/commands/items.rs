//! The commands that manage items.

use super::arguments::{self, Arguments, exclusive};
use super::call::Call;
use super::command::{Access, Argument, Command, ITEM, NOMKBOARD, Risk, Shape};
use super::plain_form::PlainForm;
use super::reply::Compose;
use super::spelling;
use crate::board::clock::NEVER;
use crate::board::definition::is_valid_name;
use crate::board::{Board, MAX_TAGS, Update, check_fields, vet_data};
use crate::refusal::{Refusable, invalid, quoted};

/// `NOMKBOARD` comes last, as it sets nothing.
const SET_KEYWORDS: &[&str] = &["TAGS", "DATA", "PATCH", "AVAILABLE", "FROM", "UNTIL", "VERSION", "FEED", "NOMKBOARD"];

pub const SET: Command = Command {
    name: c"hot.set",
    since: "1.0.0",
    summary: "Sets an item's tags, data and availability.",
    complexity: "O(W + log N)",
    access: Access::MayGrow,
    risk: Risk::None,
    is_fast: true,
    arity: -3,
    arguments: &[&[
        ITEM,
        Argument::new("tags", Shape::Block(&[Argument::integer("numtags"), Argument::text("tag").repeated()]))
            .after("TAGS")
            .optional(),
        Argument::new(
            "data",
            Shape::OneOf(&[Argument::text("json").after("DATA"), Argument::text("json").after("PATCH")]),
        )
        .optional(),
        Argument::text("0|1").after("AVAILABLE").optional(),
        Argument::text("time|-").after("FROM").optional(),
        Argument::text("time|-").after("UNTIL").optional(),
        Argument::new(
            "version",
            Shape::Block(&[Argument::integer("n"), Argument::text("name").after("FEED").optional()]),
        )
        .after("VERSION")
        .optional(),
        NOMKBOARD,
    ]],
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
    arguments: &[&[ITEM.repeated()]],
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

/// Changes all the items or none, and counts those for which `change` says that it did something.
fn change_each(board: &mut Board, items: &[&[u8]], change: impl Fn(&mut Board, &[u8]) -> bool) -> Refusable<usize> {
    items.iter().try_for_each(|item| board.check_shard(item))?;
    Ok(items.iter().filter(|item| change(board, item)).count())
}

fn time_or_dash(args: &mut Arguments<'_>, what: &str, plain: &mut PlainForm) -> Refusable<Option<i64>> {
    match args.rest() {
        [b"-", ..] => args.next(what).map(|_| None),
        _ => args.plain_number(what, plain, spelling::time).map(Some),
    }
}

fn feed_name(name: &[u8]) -> Refusable<&str> {
    let valid = str::from_utf8(name).ok().filter(|name| is_valid_name(name));
    valid.ok_or_else(|| invalid!("FEED must be 1 to 32 of A-Z a-z 0-9 _ -, not {}", quoted(name)))
}

fn set(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut update) = (Arguments::new(call.args), Update::default());
    let (item, mut patch, mut needs_defined_board) = (args.item()?, None, false);
    while let Some(option) = args.option(SET_KEYWORDS)? {
        match option {
            "TAGS" => update.tags = Some(arguments::names(args.counted("numtags", 0..=MAX_TAGS as i64, 1)?, "tag")?),
            "DATA" => update.data = Some(vet_data(args.next(option)?, option)?),
            "PATCH" => patch = Some(vet_data(args.next(option)?, option)?.unwrap_or(b"null")),
            "FEED" => update.feed = feed_name(args.next(option)?)?,
            "NOMKBOARD" => needs_defined_board = true,
            "AVAILABLE" => {
                let as_number = |text: &[u8], what: &str| spelling::switch(text, what).map(i64::from);
                update.is_available = Some(args.plain_number(option, &mut call.plain, as_number)? == 1);
            }
            "FROM" => update.from = Some(time_or_dash(&mut args, option, &mut call.plain)?.unwrap_or(0)),
            "UNTIL" => update.until = Some(time_or_dash(&mut args, option, &mut call.plain)?.unwrap_or(NEVER)),
            _ => update.version = Some(args.integer(option, i64::MIN..=i64::MAX)?),
        }
    }
    if patch.is_some() && update.data.is_some() {
        return Err(exclusive("DATA", "PATCH"));
    } else if update.version.is_none() && !update.feed.is_empty() {
        return Err(invalid!("FEED names whose VERSION it is, and needs one"));
    } else if update == Update::default() && patch.is_none() {
        return Err(invalid!(
            "nothing to set; give one or more of {}",
            SET_KEYWORDS[..SET_KEYWORDS.len() - 1].join(", ")
        ));
    } else if needs_defined_board {
        call.require_defined_board()?;
    }
    let (context, is_replay) = (call.context, call.is_replay());
    let is_applied = call.write_or_create(|board| {
        board.check_shard(item)?;
        if let Some(json) = update.data.flatten().or(patch).filter(|_| !is_replay) {
            check_fields(&board.definition().fields, json)?;
        }
        board.check_feed(update.feed)?;
        let patched = patch.filter(|_| !board.is_outdated(item, &update)).map(|patch| board.patched(item, patch));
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
