//! This file has the commands that record events.

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL, Shape};
use super::details::{describe, name_of};
use super::event_options::{Direction, EventOptions};
use super::event_segments::SegmentValues;
use super::options::{OptionTable, help};
use super::reply::Compose;
use super::slot::Slot;
use crate::board::definition::{Dedup, SignalKind};
use crate::board::{Action, ActorKey, Board, Event, List, Mode, Need, Outcome, Query, Reader, Slice};
use crate::collections::Budget;
use crate::expression::Params;
use crate::refusal::{Refusable, Refusal, invalid};

/// A core follows only so many fetches at once, so a larger group gains nothing.
pub const FETCHED_TOGETHER: usize = 10;
const UNITS_FOR_HISTOGRAMS: usize = 2_048;

pub const VIEW: Command = Command {
    name: c"hot.view",
    since: "1.0.0",
    summary: "Counts a view of an item, unless it is a duplicate.",
    complexity: "O(W)",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: true,
    arity: -4,
    arguments: &[ITEM, ACTOR],
    options: || help(EventOptions::OF_VIEW),
    replicated: Replicated::AsSent,
    run: |call| record(call, Some(Shorthand { signal: "view", kind: "count" }), Direction::Add, EventOptions::OF_VIEW),
};

pub const LIKE: Command = Command {
    name: c"hot.like",
    since: "1.0.0",
    summary: "Turns an actor's like of an item on.",
    arguments: &[ITEM, ACTOR],
    options: || help(EventOptions::OF_LIKE),
    run: |call| record(call, Some(Shorthand { signal: "like", kind: "toggle" }), Direction::Add, EventOptions::OF_LIKE),
    ..VIEW
};

pub const UNLIKE: Command = Command {
    name: c"hot.unlike",
    since: "1.0.0",
    summary: "Turns an actor's like of an item off.",
    access: Access::MayGrow,
    options: || help(EventOptions::OF_STATES),
    run: |call| {
        record(call, Some(Shorthand { signal: "like", kind: "toggle" }), Direction::Undo, EventOptions::OF_STATES)
    },
    ..LIKE
};

pub const RATE: Command = Command {
    name: c"hot.rate",
    since: "1.0.0",
    summary: "Sets an actor's rating of an item.",
    arity: -5,
    arguments: &[ITEM, ACTOR, Argument::new("value", Shape::Double)],
    options: || help(EventOptions::OF_STATES),
    run: |call| {
        record(call, Some(Shorthand { signal: "rating", kind: "rating" }), Direction::Add, EventOptions::OF_STATES)
    },
    ..VIEW
};

pub const ADD: Command = Command {
    name: c"hot.add",
    since: "1.0.0",
    summary: "Records an event of any signal.",
    arity: -5,
    arguments: &[SIGNAL, ITEM, ACTOR],
    options: || help(EventOptions::OF_ADD),
    run: |call| record(call, None, Direction::Add, EventOptions::OF_ADD),
    ..VIEW
};

pub const UNDO: Command = Command {
    name: c"hot.undo",
    since: "1.0.0",
    summary: "Turns a toggle off, or withdraws a rating.",
    access: Access::MayGrow,
    arity: -5,
    arguments: &[SIGNAL, ITEM, ACTOR],
    options: || help(EventOptions::OF_STATES),
    run: |call| record(call, None, Direction::Undo, EventOptions::OF_STATES),
    ..VIEW
};

pub const MADD: Command = Command {
    name: c"hot.madd",
    since: "1.0.0",
    summary: "Records many events of one signal.",
    complexity: "O(M W) for M events",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: false,
    arity: -6,
    arguments: &[
        SIGNAL,
        Argument::integer("numevents"),
        Argument::new("event", Shape::Block(&[ITEM, ACTOR])).repeated(),
    ],
    options: || help(EventOptions::OF_MADD),
    replicated: Replicated::AsSent,
    run: record_many,
};

/// A shorthand command implies this signal, which must be of this kind.
#[derive(Clone, Copy)]
struct Shorthand {
    signal: &'static str,
    kind: &'static str,
}

/// Gives an event its item and actor, if the board accepts them.
#[inline(always)]
pub fn address<'a>(board: &Board, event: Event<'a>, item: &'a [u8], actor: &'a [u8]) -> Refusable<Event<'a>> {
    let event = Event { item: arguments::name(item, "item")?, actor: arguments::id(actor, "actor")?, ..event };
    if actor.is_empty() {
        let rules = &board.definition().signals[event.signal];
        if !matches!(rules.kind, SignalKind::Count(dedup) if event.mode != Mode::Live || (dedup == Dedup::None && rules.limit.is_none()))
        {
            return Err(invalid!("the actor is empty, and the signal '{}' needs one", rules.name));
        }
    }
    board.check_shard(item)?;
    Ok(event)
}

#[inline(always)]
fn record_one<'a>(board: &mut Board, event: Event<'a>, item: &'a [u8], actor: &'a [u8]) -> Refusable<Outcome> {
    let event = address(board, event, item, actor)?;
    board.record(&event)
}

#[inline(always)]
fn record<'a>(
    call: &mut Call<'a>,
    shorthand: Option<Shorthand>,
    direction: Direction,
    table: OptionTable<'a, EventOptions<'a>>,
) -> Refusable<()> {
    let (mut args, context) = (Arguments::new(call.args), call.context);
    let signal = shorthand.map_or_else(|| args.next("signal"), |shorthand| Ok(shorthand.signal.as_bytes()))?;
    let (item, actor, mut options) = (args.next("item")?, args.next("actor")?, EventOptions::default());
    if shorthand.is_some_and(|shorthand| shorthand.kind == "rating") {
        options.value = Some((args.position(), args.next("value")?));
    }
    if !args.rest().is_empty() {
        options.parse(table, &mut args, call)?;
    }

    let (action, decimals, outcome) = call.write_or_create(|board| {
        let signal = board.definition().find_signal(signal)?;
        let kind = board.definition().signals[signal].kind.name();
        if let Some(Shorthand { signal, kind: wanted }) = shorthand.filter(|shorthand| shorthand.kind != kind)
            && (direction, kind) != (Direction::Undo, "count")
        {
            return Err(invalid!(
                "this command needs '{signal}' to be a {wanted}, and it is a {kind}; use HOT.ADD or HOT.UNDO"
            ));
        }
        board.definition().find_window(options.window)?;
        let mut segments = SegmentValues::new();
        options.segments.resolve(board.definition(), &mut segments)?;
        let event = Event { segments: &segments, ..options.event(board, signal, direction, context.role)? };
        // An undo with no state to remove frees nothing, and storing its time takes memory.
        if direction == Direction::Undo && context.host.is_full() && !board.has_state(signal, item, actor) {
            context.check_memory()?;
        }
        Ok((event.action, board.definition().signals[signal].decimals, record_one(board, event, item, actor)?))
    })?;
    if let (Action::Count(value), Some((position, text))) = (action, options.value) {
        if decimals.is_whole() {
            call.plain.respell(position, text, value);
        } else {
            call.plain.replace(position, text, &decimals.spell(value));
        }
    }
    context.host.count_event(Ok(outcome));
    if options.with_details && !call.is_replay() {
        return reply_with_details(call, &options, item, actor, outcome);
    }
    call.reply.integer((outcome == Outcome::Counted).into());
    Ok(())
}

/// This read never waits and is never refused, because an error would make the client send the event again.
fn reply_with_details(
    call: &mut Call<'_>,
    options: &EventOptions<'_>,
    item: &[u8],
    actor: &[u8],
    outcome: Outcome,
) -> Refusable<()> {
    let board = call.slot.existing_board(call.args[1], call.context)?;
    let window = board.definition().find_window(options.window)?;
    let (need, params, host) = (Need::Ranks(&[item]), &Params::default(), call.context.host);
    // Filling a new histogram of a large board at once would hold the server.
    board.fill_histograms(&mut Budget::new(UNITS_FOR_HISTOGRAMS));
    let query = Query {
        window,
        period: None,
        tags: &[],
        segment: None,
        extras: None,
        viewer: None,
        need,
        params,
        with_details: true,
        needs_histograms: false,
    };
    let mut slice = Slice { budget: Budget::new(host.slice()), clock_ms: call.context.clock_ms, room: host.room() };
    let describe = |list: &List<'_>, _| {
        call.reply.maybe_as_json(options.as_json, |reply| {
            describe(reply, list, list.find(item), Some(&list.marks_of(&ActorKey::new(actor))), 1);
            reply.field("outcome").bytes(name_of(outcome).as_bytes());
        })
    };
    board.read_list(&query, &mut Reader::default(), &mut slice, || false, describe).map(drop)
}

fn record_many(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, context, mut options) = (Arguments::new(call.args), call.context, EventOptions::default());
    let (signal, pairs) = (args.next("signal")?, args.counted("numevents", 1..=MAX_ELEMENTS, 2)?.as_chunks().0);
    let first_pair = args.position() - 2 * pairs.len();
    options.parse(EventOptions::OF_MADD, &mut args, call)?;

    let is_new = matches!(call.slot, Slot::Empty);
    let results: Vec<_> = call.write_or_create(|board| {
        let signal = board.definition().find_signal(signal)?;
        let mut segments = SegmentValues::new();
        options.segments.resolve(board.definition(), &mut segments)?;
        let event = Event { segments: &segments, ..options.event(board, signal, Direction::Add, context.role)? };
        let mut results = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(FETCHED_TOGETHER) {
            for ([item, actor], lookup) in pairs.iter().zip(&board.look_up_all(&event, pairs)) {
                let event = address(board, Event { position: results.len() as u16 + 1, ..event }, item, actor);
                results.push(event.and_then(|event| board.record_looked_up(&event, lookup)));
            }
        }
        Ok(results)
    })?;
    if is_new && results.iter().all(Result::is_err) {
        call.undo_creation();
    }
    let mut accepted = results.len();
    call.reply.array(results.len());
    for (position, result) in (first_pair..).step_by(2).zip(&results) {
        context.host.count_event(result.as_ref().copied().map_err(Refusal::code));
        // A replica might accept a refused event, so none is replicated.
        // A token depends on its event's position, so with a token the item is only made empty.
        if result.is_err() && options.token.is_some() {
            call.plain.replace(position, call.args[position], "");
        } else if result.is_err() {
            call.plain.leave_out(position..position + 2);
            accepted -= 1;
        }
        match (result, options.with_outcomes) {
            (Ok(outcome), false) => call.reply.integer((*outcome == Outcome::Counted).into()),
            (Ok(outcome), true) => call.reply.bytes(name_of(*outcome).as_bytes()),
            (Err(refusal), false) => call.reply.error(refusal),
            (Err(refusal), true) => call.reply.bytes(refusal.to_string().as_bytes()),
        }
    }
    call.plain.set_number(first_pair - 1, call.args[first_pair - 1], accepted as i64);
    Ok(())
}
