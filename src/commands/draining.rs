//! The commands that hand changes to a database.

use super::arguments::{Arguments, MAX_ELEMENTS};
use super::call::Call;
use super::command::{Access, Argument, COUNT, Command, JSON, Risk};
use super::effects::Sync;
use super::reply::{Compose, Reply, hex, is_binary};
use crate::board::MILLIONTHS;
use crate::board::definition::LATEST_MS;
use crate::board::drain::{Drain, NO_RATING, RowKind, TOGGLE_OFF, TOGGLE_ON};
use crate::refusal::Refusable;

const DEFAULT_ROWS: usize = 1_000;

pub const DRAIN: Command = Command {
    name: c"hot.drain",
    since: "1.0.0",
    summary: "Returns a batch of changes for a database, the same one until it is acknowledged.",
    complexity: "O(COUNT)",
    access: Access::Write,
    risk: Risk::Personal,
    is_fast: false,
    arity: -2,
    arguments: &[&[COUNT, JSON.optional()]],
    run: drain,
};

pub const ACK: Command = Command {
    name: c"hot.ack",
    since: "1.0.0",
    summary: "Closes the open batch.",
    complexity: "O(1)",
    access: Access::Write,
    risk: Risk::None,
    is_fast: true,
    arity: 3,
    arguments: &[&[Argument::integer("batch")]],
    run: |call| {
        let batch = Arguments::new(call.args).integer("the batch", i64::MIN..=i64::MAX)?;
        let was_open = call.write(|board| board.drain().map(drop).map(|()| board.close_batch(batch)))?;
        call.reply.integer(was_open.into());
        Ok(())
    },
};

fn drain(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut max_rows, mut as_json) = (Arguments::new(call.args), DEFAULT_ROWS, false);
    while let Some(option) = args.option(&["COUNT", "JSON"])? {
        match option {
            "COUNT" => max_rows = args.integer(option, 1..=MAX_ELEMENTS)? as usize,
            _ => as_json = true,
        }
    }
    let (key, context) = (call.key(), call.context);
    call.write(|board| {
        let id = context.clock_ms.max(board.last_batch().max(context.host.last_batch()) + 1).min(LATEST_MS);
        board.drain().map(drop).map(|()| board.open_batch(id, max_rows))
    })?;
    let board = call.slot.existing_board(key, context)?;
    let (drain, id) = (board.drain()?, board.last_batch());
    // Sent even for a batch that was open already, so that the client's WAIT covers it.
    call.effects.verbatim = false;
    if drain.has_batch() {
        context.host.note_batch(id);
        call.effects.sync(key, Sync::Batch { id, rows: drain.batch().count() });
    }
    call.reply.maybe_as_json(as_json, |reply| {
        if drain.has_batch() { describe_batch(reply, id, drain, as_json) } else { reply.nil() }
    });
    Ok(())
}

fn describe_batch(reply: &mut dyn Reply, id: i64, drain: &Drain, as_json: bool) {
    reply.map(3);
    reply.field("batch").integer(id);
    for (name, are_counts) in [("counts", true), ("states", false)] {
        let rows = drain.batch().filter(|(subject, _)| (subject.kind != RowKind::State) == are_counts);
        reply.field(name).array(rows.clone().count());
        for (subject, amount) in rows {
            let names = &[subject.signal, subject.item, subject.actor][..if are_counts { 2 } else { 3 }];
            // JSON has room for UTF-8 only, so a row with other bytes has its ids again in hexadecimal.
            let in_hex = if as_json && names.iter().any(|name| is_binary(name)) { &names[1..] } else { &[] };
            reply.array(names.len() + 1 + in_hex.len());
            names.iter().for_each(|name| reply.bytes(name));
            match (subject.kind, amount) {
                (RowKind::Count(decimals), delta) if decimals.is_whole() => reply.integer(delta),
                (RowKind::Count(decimals), delta) => reply.bytes(decimals.spell(delta).as_bytes()),
                (RowKind::State, TOGGLE_OFF | TOGGLE_ON) => reply.integer((amount == TOGGLE_ON).into()),
                (RowKind::State, NO_RATING) => reply.nil(),
                (RowKind::State, rating) => reply.double(rating as f64 / MILLIONTHS),
            }
            in_hex.iter().for_each(|id| reply.bytes(hex(id).as_bytes()));
        }
    }
}
