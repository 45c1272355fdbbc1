//! This file has the commands that read lists and items.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, Command, ITEM, Replicated, Risk};
use super::list_options::ListOptions;
use super::list_read::LARGEST_ENTRY;
use super::options::{OptionTable, help};
use super::reply::Compose;
use super::simple_options::SimpleOptions;
use crate::board::{List, Need, PlainList, stale_cursor};
use crate::refusal::Refusable;

const DEFAULT_SCAN_COUNT: usize = 10;

impl<'a> ListOptions<'a> {
    const OF_TOP: OptionTable<'a, Self> = &[Self::PAGE, Self::LIST, Self::MERGEABLE, &[Self::PAST, Self::GROUPBY]];
    const OF_GET: OptionTable<'a, Self> = &[&[Self::JSON, Self::MOVES], Self::LIST];
    const OF_MGET: OptionTable<'a, Self> = &[&[Self::JSON, Self::MOVES], Self::LIST, Self::MERGEABLE];
    const OF_CARD: OptionTable<'a, Self> = &[Self::LIST, Self::MERGEABLE, &[Self::ABOVE]];
}

impl<'a> SimpleOptions<'a> {
    const OF_HISTORY: OptionTable<'a, Self> = &[&[Self::WINDOW, Self::IN, Self::JSON]];
    const OF_SCAN: OptionTable<'a, Self> = &[&[Self::COUNT]];
}

pub const TOP: Command = Command {
    name: c"hot.top",
    since: "1.0.0",
    summary: "Returns the highest-ranked items of a list.",
    complexity: "O(log N + count)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[Argument::integer("count")],
    options: || help(ListOptions::OF_TOP),
    replicated: Replicated::AsSent,
    run: top,
};

fn top(call: &mut Call<'_>) -> Refusable<()> {
    let mut args = Arguments::new(call.args);
    let count = args.integer("count", 0..=MAX_ELEMENTS)? as usize;
    // Even an empty set of options would add a tenth to the module's time for the commonest reads.
    let with_scores = matches!(args.rest(), [option] if option.eq_ignore_ascii_case(b"WITHSCORES"));
    if (with_scores || args.rest().is_empty()) && reply_if_ready(call, None, &[], None, count, with_scores)? {
        return Ok(());
    }
    top_with_options(call, args, count)
}

#[inline(never)]
fn top_with_options<'a>(call: &mut Call<'a>, args: Arguments<'a>, count: usize) -> Refusable<()> {
    let mut options = ListOptions::default();
    options.parse_page(count, ListOptions::OF_TOP, args, call)?;
    if options.is_plain_first_page()
        && reply_if_ready(call, options.window, &options.tags, options.segment, count, options.with_scores)?
    {
        return Ok(());
    }
    options.answer(call, options.page_need(), count, |reply, list| options.describe_page(reply, list))
}

/// Replies and returns true if the page needs no work. Otherwise it returns false and writes nothing.
#[inline(always)]
fn reply_if_ready(
    call: &mut Call<'_>,
    window: Option<&[u8]>,
    tags: &[&[u8]],
    segment: Option<[&[u8]; 2]>,
    count: usize,
    with_scores: bool,
) -> Refusable<bool> {
    let Some(board) = call.slot.board(call.context)? else { return Ok(false) };
    let window = board.definition().find_window(window)?;
    let fits = count * LARGEST_ENTRY <= call.context.host.max_reply();
    let Some(top) = board.ready_top(PlainList { window, tags, segment }, count, call.context.clock_ms) else {
        return Ok(false);
    };
    if !fits {
        return Ok(false);
    }
    if with_scores {
        call.reply.array(2 * top.names().len());
        for (at, name) in top.names().enumerate() {
            call.reply.bytes(name);
            call.reply.double(top.score(at));
        }
    } else {
        call.reply.names(top.names());
    }
    Ok(true)
}

pub const GET: Command = Command {
    name: c"hot.get",
    since: "1.0.0",
    summary: "Returns an item's score, rank and other details.",
    complexity: "O(log N)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: true,
    arity: -3,
    arguments: &[ITEM],
    options: || help(ListOptions::OF_GET),
    replicated: Replicated::AsSent,
    run: |call| {
        let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
        let item = args.item()?;
        options.with_details = true;
        options.parse(ListOptions::OF_GET, args, call)?;
        options.answer(call, Need::Ranks(&[item]), 1, |reply, list| options.describe_item(reply, list, item))
    },
};

pub const MGET: Command = Command {
    name: c"hot.mget",
    since: "1.0.0",
    summary: "Returns the details of several items.",
    complexity: "O(M log N) for M items",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -4,
    arguments: &[Argument::integer("numitems"), ITEM.repeated()],
    options: || help(ListOptions::OF_MGET),
    replicated: Replicated::AsSent,
    run: |call| {
        let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
        let items = arguments::names(args.counted("numitems", 1..=MAX_ELEMENTS, 1)?, "item")?;
        options.with_details = true;
        options.parse(ListOptions::OF_MGET, args, call)?;
        options.answer(call, Need::Ranks(items), items.len(), |reply, list| {
            reply.array(items.len());
            items.iter().for_each(|item| options.describe_item(reply, list, item));
        })
    },
};

pub const CARD: Command = Command {
    name: c"hot.card",
    since: "1.0.0",
    summary: "Returns the number of items on a list.",
    complexity: "O(1)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: true,
    arity: -2,
    arguments: &[],
    options: || help(ListOptions::OF_CARD),
    replicated: Replicated::AsSent,
    run: |call| {
        let mut options = ListOptions::default();
        options.parse(ListOptions::OF_CARD, Arguments::new(call.args), call)?;
        let need = if options.above.is_empty() { Need::Length } else { Need::Whole };
        options.answer(call, need, 0, |reply, list| reply.count(list.map_or(0, List::count)))
    },
};

pub const HISTORY: Command = Command {
    name: c"hot.history",
    since: "1.0.0",
    summary: "Returns an item's score in each period or step of a window.",
    complexity: "O(P) for P periods or steps",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[ITEM],
    options: || help(SimpleOptions::OF_HISTORY),
    replicated: Replicated::AsSent,
    run: |call| {
        let mut args = Arguments::new(call.args);
        let (item, options) = (args.item()?, SimpleOptions::parse(SimpleOptions::OF_HISTORY, args, call)?);
        let context = call.context;
        let window = call.slot.existing_board(call.key(), context)?.definition().find_window(options.window)?;
        call.once_prepared(
            |board, budget| board.prepare_history(window, budget),
            |board, reply| {
                let points = board.history(window, item, options.segment)?;
                context.answer(reply, points.len() * LARGEST_ENTRY, options.as_json, |reply| {
                    reply.array(points.len());
                    for &(start, score) in &points {
                        reply.array(2);
                        reply.integer(start);
                        reply.double(score);
                    }
                })
            },
        )
    },
};

pub const SCAN: Command = Command {
    name: c"hot.scan",
    since: "1.0.0",
    summary: "Iterates over every item that a board holds.",
    complexity: "O(COUNT) a call",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[Argument::integer("cursor")],
    options: || help(SimpleOptions::OF_SCAN),
    replicated: Replicated::AsSent,
    run: |call| {
        let (cursor, count, _) = scan_arguments(SimpleOptions::OF_SCAN, call)?;
        let (next, items) = match call.slot.board(call.context)? {
            Some(board) => board.scan(cursor, count)?,
            None => (end_of_missing_board(cursor)?, Vec::new()),
        };
        call.context.answer(call.reply, items.len() * LARGEST_ENTRY, false, |reply| {
            reply.array(2);
            reply.bytes(next.to_string().as_bytes());
            reply.strings(&items);
        })
    },
};

/// Returns the cursor, the count, and whether `STEPS` was given.
pub fn scan_arguments<'a>(
    table: OptionTable<'a, SimpleOptions<'a>>,
    call: &mut Call<'a>,
) -> Refusable<(u64, usize, bool)> {
    let mut args = Arguments::new(call.args);
    let (cursor, options) = (args.integer("the cursor", 0..=i64::MAX)?, SimpleOptions::parse(table, args, call)?);
    Ok((cursor as u64, options.count.unwrap_or(DEFAULT_SCAN_COUNT), options.with_steps))
}

/// A missing key has no rows. A scan that had already begun is refused, because it cannot be completed.
pub fn end_of_missing_board(cursor: u64) -> Refusable<u64> {
    if cursor == 0 { Ok(0) } else { Err(stale_cursor()) }
}
