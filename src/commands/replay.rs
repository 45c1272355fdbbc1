//! This file loads a log's events in batches. Receipts tell a loader which events the board already has.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::arguments::{self, Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL, Shape};
use super::context::Role;
use super::details::OUTCOMES;
use super::event_options::{Direction, EventOptions};
use super::event_segments::{SegmentValues, check_new_name};
use super::events::{FETCHED_TOGETHER, address};
use super::options::{self, Opt, OptionTable, help, set};
use super::reply::Compose;
use crate::board::definition::SignalKind;
use crate::board::{Board, Event, Mode, Outcome, Receipt, SegmentValue};
use crate::refusal::{Refusable, invalid};

const RUN: Argument = Argument::integer("run");
const EVENT: &[Argument] = &[Argument::text("time"), SIGNAL, ITEM, ACTOR, Argument::text("value")];

pub const REPLAY: Command = Command {
    name: c"hot.replay",
    since: "3.0.0",
    summary: "Records a batch of a log's events, and keeps a receipt for them.",
    complexity: "O(M W) for M events",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: false,
    arity: -10,
    arguments: &[
        Argument::integer("stamp"),
        RUN,
        Argument::integer("numevents"),
        Argument::new("event", Shape::Block(EVENT)).repeated(),
    ],
    options: || help(ReplayOptions::ALL),
    replicated: Replicated::AsSent,
    run: replay,
};

pub const RECEIPTS: Command = Command {
    name: c"hot.receipts",
    since: "3.0.0",
    summary: "Returns the receipts for what replays have sent of a signal.",
    complexity: "O(R) for R receipts, at most 4,096",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: 3,
    arguments: &[SIGNAL],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: receipts,
};

pub const ADD_RECEIPT: Command = Command {
    name: c"hot.addreceipt",
    since: "3.0.0",
    summary: "Adds a receipt that another board gave, with no events.",
    complexity: "O(1)",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: true,
    arity: 9,
    arguments: &[
        SIGNAL,
        RUN,
        Argument::text("first"),
        Argument::text("last"),
        Argument::integer("events"),
        Argument::integer("digest"),
        Argument::integer("flags"),
    ],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: add_receipt,
};

const NAME_AND_VALUES: Shape = Shape::Block(&[Argument::text("name"), Argument::text("value").repeated()]);

/// The values that the events of a batch have for one segment name.
struct SegmentColumn<'a> {
    name: &'a [u8],
    /// The first value has this position in the command.
    position: usize,
    values: &'a [&'a [u8]],
}

#[derive(Default)]
struct ReplayOptions<'a> {
    events: usize,
    is_backfill: bool,
    columns: Vec<SegmentColumn<'a>>,
}

impl<'a> ReplayOptions<'a> {
    const ALL: OptionTable<'a, Self> = &[&[
        Opt::flag("backfill", "BACKFILL", |to, _, _| set(&mut to.is_backfill, true)),
        Opt::new(Argument::new("segment", NAME_AND_VALUES).after("IN").repeated(), Self::read_column),
    ]];

    fn read_column(&mut self, args: &mut Arguments<'a>, _: &mut Call<'_>) -> Refusable<()> {
        let (name, position) = (args.next("IN's name")?, args.position());
        check_new_name(name, self.columns.iter().map(|column| column.name))?;
        let values = args
            .take(self.events)
            .ok_or_else(|| invalid!("IN needs a value for each of the {} events", self.events))?;
        values.iter().try_for_each(|value| arguments::id(value, "segment's value").map(drop))?;
        self.columns.push(SegmentColumn { name, position, values });
        Ok(())
    }
}

/// A line is one event, as the command's arguments give it.
struct Line<'a> {
    at: i64,
    signal: &'a [u8],
    item: &'a [u8],
    actor: &'a [u8],
    value: &'a [u8],
}

impl<'a> Line<'a> {
    /// The fingerprint is part of the stored format, and loaders compute it too.
    fn fingerprint(&self) -> u64 {
        [self.item, self.actor, self.value].iter().fold(self.at as u64, |seed, part| xxh3_64_with_seed(part, seed))
    }

    /// Returns an event that lacks only its item and actor.
    fn event(&self, board: &mut Board, is_backfill: bool, role: Role) -> Refusable<Event<'a>> {
        let signal = board.definition().find_signal(self.signal)?;
        let mode = match board.definition().signals[signal].kind {
            _ if !is_backfill => Mode::Live,
            SignalKind::Count(_) => Mode::Backfill,
            _ => Mode::Import,
        };
        let (direction, value) = match self.value {
            b"" => (Direction::Add, None),
            b"undo" => (Direction::Undo, None),
            value => (Direction::Add, Some(value)),
        };
        EventOptions::dated(self.at, value, mode).event(board, signal, direction, role)
    }
}

fn replay(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, context) = (Arguments::new(call.args), call.context);
    let (stamp, run) = (args.integer("the stamp", i64::MIN..=i64::MAX)? as u64, read_run(&mut args)?);
    let (count_position, count) = (args.position(), args.integer("numevents", 1..=MAX_ELEMENTS)? as usize);
    let read_line = |_| {
        let (at, signal) = (args.moment("the time", context, &mut call.plain)?, args.next("signal")?);
        Ok(Line { at, signal, item: args.next("item")?, actor: args.next("actor")?, value: args.next("value")? })
    };
    let lines = (0..count).map(read_line).collect::<Refusable<Vec<_>>>()?;
    let (end, mut options) = (args.position(), ReplayOptions { events: count, ..ReplayOptions::default() });
    options::parse(ReplayOptions::ALL, &mut options, &mut args, call)?;

    let mut counts = [0; OUTCOMES.len()];
    let stop = call.write(|board| {
        if stamp != board.receipts_stamp() {
            return Err(invalid!(
                "the board's receipts have changed: another replay is running, or the board was replaced"
            ));
        }
        // Replicas are sent one zone, before the command, and it must serve every event.
        if let Some(latest) = lines.iter().map(|line| line.at).max()
            && context.role != Role::Replay
        {
            board.look_ahead(latest);
        }
        let recorded = record_all(board, &lines, run, &options, context.role, |outcome| {
            counts[outcome as usize] += 1;
            context.host.count_event(Ok(outcome));
        });
        match recorded {
            Err(refusal) if counts == [0; OUTCOMES.len()] => Err(refusal),
            _ => Ok(recorded.err()),
        }
    })?;

    call.reply.map(OUTCOMES.len() + 1);
    OUTCOMES.iter().for_each(|(name, outcome)| call.reply.field(name).count(counts[*outcome as usize]));
    let Some(refusal) = stop else {
        call.reply.field("error").nil();
        return Ok(());
    };
    call.reply.field("error").bytes(refusal.to_string().as_bytes());
    context.host.count_event(Err(refusal.code()));
    let taken: usize = counts.iter().sum();
    call.plain.set_number(count_position, call.args[count_position], taken as i64);
    call.plain.leave_out(count_position + 1 + taken * EVENT.len()..end);
    options.columns.iter().for_each(|column| call.plain.leave_out(column.position + taken..column.position + count));
    Ok(())
}

/// Stops at the first event that is refused, so that what a run has sent is always the start of its log.
fn record_all(
    board: &mut Board,
    lines: &[Line<'_>],
    run: u32,
    ReplayOptions { is_backfill, columns, .. }: &ReplayOptions<'_>,
    role: Role,
    mut note: impl FnMut(Outcome),
) -> Refusable<()> {
    let names =
        columns.iter().map(|column| board.definition().find_segment(column.name)).collect::<Refusable<Vec<_>>>()?;
    let (mut pairs, is_backfill) = (Vec::with_capacity(FETCHED_TOGETHER), *is_backfill);
    for (start, lines) in (0..).step_by(FETCHED_TOGETHER).zip(lines.chunks(FETCHED_TOGETHER)) {
        pairs.clear();
        pairs.extend(lines.iter().map(|line| [line.item, line.actor]));
        let first = lines[0].event(board, is_backfill, role)?;
        board.prefetch(&first, &pairs);
        for (at, line) in (start..).zip(lines) {
            let values =
                names.iter().zip(columns).map(|(&name, column)| SegmentValue { name, value: column.values[at] });
            let segments = SegmentValues::from_iter(values.filter(|segment| !segment.value.is_empty()));
            let event = Event { segments: &segments, ..line.event(board, is_backfill, role)? };
            let event = address(board, event, line.item, line.actor)?;
            note(board.replay(&event, line.at, run, line.fingerprint())?);
        }
    }
    Ok(())
}

fn read_run(args: &mut Arguments<'_>) -> Refusable<u32> {
    args.integer("the run", 0..=u32::MAX.into()).map(|run| run as u32)
}

fn receipts(call: &mut Call<'_>) -> Refusable<()> {
    let board = call.slot.existing_board(call.key(), call.context)?;
    let receipts = board.receipts(board.definition().find_signal(call.args[2])?);
    call.context.answer(call.reply, usize::MAX, false, |reply| {
        reply.map(3);
        reply.field("stamp").integer(board.receipts_stamp() as i64);
        reply.field("earliest").integer(board.clock().late_bound_at(board.clock().read_time()));
        reply.field("receipts").array(receipts.len());
        for &Receipt { run, first, last, events, digest, flags } in receipts {
            let numbers = [run.into(), first, last, events, digest as i64, flags.into()];
            reply.array(numbers.len());
            numbers.into_iter().for_each(|number| reply.integer(number));
        }
    })
}

fn add_receipt(call: &mut Call<'_>) -> Refusable<()> {
    let mut args = Arguments::new(call.args);
    let (signal, run) = (args.next("signal")?, read_run(&mut args)?);
    let first = args.moment("the first time", call.context, &mut call.plain)?;
    let last = args.moment("the last time", call.context, &mut call.plain)?;
    let (events, digest) = (args.integer("events", 1..=i64::MAX)?, args.integer("the digest", i64::MIN..=i64::MAX)?);
    let flags = args.integer("flags", 0..=Receipt::ALL_FLAGS.into())? as u8;
    if last < first {
        return Err(invalid!("the last time, {last}, is before the first, {first}"));
    }
    call.write(|board| {
        let signal = board.definition().find_signal(signal)?;
        board.add_receipt(signal, Receipt { run, first, last, events, digest: digest as u64, flags });
        Ok(())
    })?;
    call.reply.ok();
    Ok(())
}
