//! This file has the commands that say who has done what.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL};
use super::details::describe;
use super::list_options::ListOptions;
use super::list_read::{LARGEST_ENTRY, LONGEST_ESCAPE};
use super::options::{OptionTable, help};
use super::reply::Compose;
use super::simple_options::SimpleOptions;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::{ActorKey, Amount, MILLIONTHS};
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
    arguments: &[SIGNAL, ACTOR, COUNT],
    options: || help(ListOptions::OF_ITEMS),
    replicated: Replicated::AsSent,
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
    arguments: &[SIGNAL, ITEM, COUNT],
    options: || help(SimpleOptions::OF_ACTORS),
    replicated: Replicated::AsSent,
    run: actors,
};

impl<'a> ListOptions<'a> {
    const OF_ITEMS: OptionTable<'a, Self> = &[
        &[Self::OFFSET, Self::WINDOW, Self::FILTER, Self::PARAM, Self::INVISIBLE, Self::DETAILS, Self::JSON],
        Self::MERGEABLE,
    ];
}

fn items(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
    options.extras().trail = Some(args.next("signal")?);
    let actor = arguments::name(args.next("actor")?, "actor")?;
    options.count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    options.parse(ListOptions::OF_ITEMS, args, call)?;
    options.viewer = Some((actor, ActorKey::new(actor)));
    options.with_details |= options.as_json;
    options.answer(call, options.page_need(), options.count, |reply, list| {
        let Some(list) = list else { return reply.array(0) };
        let Some(own) = list.companion else { return options.describe_names(reply, list) };
        let (page, marks) = (list.page(options.page_need()), options.marks(own));
        reply.array(page.len());
        list.for_each(page, |item| {
            describe(reply, own, own.find(item.name), marks.as_deref(), 1);
            reply.field("at").amount(item.time().map(Amount::Whole));
        });
    })
}

impl<'a> SimpleOptions<'a> {
    const OF_ACTORS: OptionTable<'a, Self> = &[&[Self::OFFSET, Self::JSON]];
}

fn actors(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, context) = (Arguments::new(call.args), call.context);
    let (signal, item) = (args.next("signal")?, args.item()?);
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    let SimpleOptions { offset, as_json, .. } = SimpleOptions::parse(SimpleOptions::OF_ACTORS, args, call)?;
    let Some(board) = call.slot.board(context)? else {
        return context.answer(call.reply, 0, as_json, |reply| reply.array(0));
    };
    let signal = board.definition().find_signal(signal)?;
    let is_rating = check_actors(&board.definition().signals[signal])?;
    call.once_prepared(
        |board, budget| board.index_actors(signal, budget),
        |board, reply| {
            let page = board.actors_of(signal, item, offset..offset + count);
            context.answer(reply, page.len() * LARGEST_ENTRY * LONGEST_ESCAPE, as_json, |reply| {
                reply.array(page.len());
                for &(actor, value, time) in &page {
                    reply.array(3);
                    reply.bytes(actor);
                    reply.amount(Some(if is_rating {
                        Amount::Real(value as f64 / MILLIONTHS)
                    } else {
                        Amount::Whole(1)
                    }));
                    reply.amount(time.map(Amount::Whole));
                }
            })
        },
    )
}

/// Refuses a signal that keeps no actors. Returns true for a rating, and false for a toggle.
fn check_actors(SignalRules { name, kind, actors, .. }: &SignalRules) -> Refusable<bool> {
    match kind {
        SignalKind::Count(_) => Err(invalid!("'{name}' is a count, and HOT.ACTORS needs a toggle or a rating")),
        _ if !actors => Err(invalid!("HOT.ACTORS needs \"actors\": true on the signal '{name}'")),
        _ => Ok(matches!(kind, SignalKind::Rating { .. })),
    }
}
