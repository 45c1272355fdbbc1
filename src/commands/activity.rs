//! This file has the commands that say who has done what.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL};
use super::details::describe;
use super::list_options::ListOptions;
use super::list_read::{LARGEST_ENTRY, LONGEST_ESCAPE};
use super::options::{OptionTable, help};
use super::reply::{Compose, Reply};
use super::simple_options::SimpleOptions;
use super::wait::WaitFor;
use crate::board::definition::{SignalKind, SignalRules};
use crate::board::{ActorKey, Amount, MILLIONTHS, Pause};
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
    arguments: &[SIGNAL, ACTOR, COUNT],
    options: || help(ListOptions::OF_ITEMS),
    replicated: Replicated::AsSent,
    run: items,
};

pub const ACTORS: Command = Command {
    name: c"hot.actors",
    since: "2.0.0",
    summary: "Returns who has a toggle or rating on an item, or whose journaled counts add up to the most.",
    complexity: "O(log M + count) for an item with M actors, and for a count O(J) for J journaled events",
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
    const OF_ACTORS: OptionTable<'a, Self> = &[&[Self::OFFSET, Self::SINCE, Self::JSON]];
}

fn actors(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, context) = (Arguments::new(call.args), call.context);
    let (signal, item) = (args.next("signal")?, arguments::id(args.next("item")?, "item")?);
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    let options @ SimpleOptions { offset, as_json, .. } = SimpleOptions::parse(SimpleOptions::OF_ACTORS, args, call)?;
    let Some(board) = call.slot.board(context)? else {
        return context.answer(call.reply, 0, as_json, |reply| reply.array(0));
    };
    let signal = board.definition().find_signal(signal)?;
    let SignalRules { name, kind, actors, .. } = &board.definition().signals[signal];
    let is_rating = match kind {
        SignalKind::Count(_) => return actors_by_sum(call, signal, item, count, &options),
        _ if item.is_empty() => {
            return Err(invalid!("the item is empty, and only a count can be summed over all items"));
        }
        _ if options.since.is_some() => return Err(invalid!("SINCE is for counts, and '{name}' is a {}", kind.name())),
        _ if !actors => return Err(invalid!("HOT.ACTORS needs \"actors\": true on the signal '{name}'")),
        _ => matches!(kind, SignalKind::Rating { .. }),
    };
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

/// An empty item stands for all items.
fn actors_by_sum(
    call: &mut Call<'_>,
    signal: usize,
    item: &[u8],
    count: usize,
    options: &SimpleOptions<'_>,
) -> Refusable<()> {
    let (&SimpleOptions { offset, since, as_json, .. }, context) = (options, call.context);
    if offset > MAX_ELEMENTS as usize {
        return Err(invalid!("for a count, OFFSET may be {MAX_ELEMENTS} at most"));
    }
    let (item, wanted) = ((!item.is_empty()).then_some(item), (since.unwrap_or(0), offset + count));
    call.in_slices(|call, progress, slice| {
        let (board, scan) =
            (call.slot.existing_board(call.args[1], context)?, progress.actor_scan.get_or_insert_default());
        if !board.scan_actors(scan, signal, item, wanted, &mut slice.budget)? {
            if context.host.may_wait(WaitFor::WORK) {
                return Ok(Err(Pause::Work));
            }
            board.scan_actors(scan, signal, item, wanted, &mut Budget::unlimited())?;
        }
        let (page, decimals) = (Vec::from_iter(scan.found().skip(offset)), board.definition().signals[signal].decimals);
        let describe = |reply: &mut dyn Reply| {
            reply.array(page.len());
            for &(actor, sum, latest) in &page {
                reply.array(3);
                reply.bytes(actor);
                reply.amount(Some(Amount::of(sum, decimals)));
                reply.integer(latest);
            }
        };
        context.answer(call.reply, page.len() * LARGEST_ENTRY * LONGEST_ESCAPE, as_json, describe).map(Ok)
    })
}
