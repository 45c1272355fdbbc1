//! The commands that say who has done what.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, DETAILS, ITEM, JSON, Risk, SIGNAL, Shape, WINDOW};
use super::details::describe;
use super::list_options::{FILTER, ListOptions, OFFSET, PARAM};
use super::list_read::{LARGEST_ENTRY, LONGEST_ESCAPE};
use super::reply::Compose;
use super::wait::WaitFor;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::{ActorKey, Amount, MILLIONTHS};
use crate::collections::Budget;
use crate::refusal::{Refusable, invalid};

const COUNT: Argument = Argument::integer("count");

pub const ITEMS: Command = Command {
    name: c"hot.items",
    since: "2.0.0",
    summary: "Returns the items on which an actor has a toggle, a rating or a journaled count, newest first.",
    complexity: "O(M) for an actor with M items, and O(log M + count) once cached",
    access: Access::Read,
    risk: Risk::Personal,
    is_fast: false,
    arity: -5,
    arguments: &[&[
        SIGNAL,
        ACTOR,
        COUNT,
        OFFSET.optional(),
        WINDOW,
        FILTER,
        PARAM,
        Argument::flag("invisible", "INVISIBLE").optional(),
        Argument::new("reply", Shape::OneOf(&[DETAILS, JSON])).optional(),
    ]],
    run: items,
};

pub const ACTORS: Command = Command {
    name: c"hot.actors",
    since: "2.0.0",
    summary: "Returns who has a toggle or rating on an item, newest first.",
    complexity: "O(log M + count) for an item with M actors",
    access: Access::Read,
    risk: Risk::Personal,
    is_fast: false,
    arity: -5,
    arguments: &[&[SIGNAL, ITEM, COUNT, OFFSET.optional(), JSON.optional()]],
    run: actors,
};

fn items(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
    options.extras.get_or_insert_default().trail = Some(args.next("signal")?);
    let actor = arguments::name(args.next("actor")?, "actor")?;
    options.count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    options.parse(args, &["JSON", "DETAILS", "OFFSET", "WINDOW", "FILTER", "PARAM", "INVISIBLE"])?;
    options.viewer = Some((actor, ActorKey::new(actor)));
    options.with_details |= options.as_json;
    options.answer(call, options.page_need(), options.count, |reply, list| {
        let Some(list) = list else { return reply.array(0) };
        let Some(own) = list.companion else { return options.describe_names(reply, list) };
        let (page, marks) = (options.page(list), options.marks(own));
        reply.array(page.len());
        list.for_each(page, |item| {
            describe(reply, own, own.find(item.name), marks.as_deref(), 1);
            reply.field("at").amount(item.time().map(Amount::Whole));
        });
    })
}

fn actors(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut offset, mut as_json, context) = (Arguments::new(call.args), 0, false, call.context);
    let (signal, item) = (args.next("signal")?, args.item()?);
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    while let Some(option) = args.option(&["JSON", "OFFSET"])? {
        match option {
            "JSON" => as_json = true,
            _ => offset = args.integer(option, 0..=i64::MAX)? as usize,
        }
    }
    let Some(board) = call.slot.board(context)? else {
        return context.answer(call.reply, 0, as_json, |reply| reply.array(0));
    };
    let signal = board.definition().find_signal(signal)?;
    let is_rating = check_actors(&board.definition().signals[signal])?;
    context.in_slices(board, call.effects, |board, slice| {
        if !board.index_actors(signal, &mut slice.budget) {
            if context.host.may_wait(WaitFor::Work) {
                return Ok(None);
            }
            board.index_actors(signal, &mut Budget::unlimited());
        }
        let page = board.actors_of(signal, item, offset..offset + count);
        let answered = context.answer(call.reply, page.len() * LARGEST_ENTRY * LONGEST_ESCAPE, as_json, |reply| {
            reply.array(page.len());
            for &(actor, value, time) in &page {
                reply.array(3);
                reply.bytes(actor);
                reply.amount(Some(if is_rating { Amount::Real(value as f64 / MILLIONTHS) } else { Amount::Whole(1) }));
                reply.amount(time.map(Amount::Whole));
            }
        });
        answered.map(Some)
    })
}

/// Says whether it is a rating.
fn check_actors(SignalRules { name, kind, actors, .. }: &SignalRules) -> Refusable<bool> {
    match kind {
        SignalKind::Count(_) => Err(invalid!("'{name}' is a count, and HOT.ACTORS needs a toggle or a rating")),
        _ if !actors => Err(invalid!("HOT.ACTORS needs \"actors\": true on the signal '{name}'")),
        _ => Ok(matches!(kind, SignalKind::Rating { .. })),
    }
}
