//! This file has the commands that hand changes to a database.

use hashbrown::HashMap;

use super::arguments::Arguments;
use super::call::Call;
use super::command::{Access, Argument, Command, Replicated, Risk};
use super::effects::Sync;
use super::options::{OptionTable, help};
use super::reply::{Compose, Reply, hex, is_binary};
use super::simple_options::SimpleOptions;
use crate::board::MILLIONTHS;
use crate::board::definition::{Decimals, LATEST_MS};
use crate::board::drain::{Audience, BatchRow, Cursor, NO_RATING, RowKind, Subject, TOGGLE_OFF, TOGGLE_ON};
use crate::refusal::{Refusable, invalid};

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
    arguments: &[],
    options: || help(SimpleOptions::OF_DRAIN),
    replicated: Replicated::AsDecided,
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
    arguments: &[Argument::integer("batch")],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let batch = Arguments::new(call.args).integer("the batch", i64::MIN..=i64::MAX)?;
        let was_open = call.write(|board| board.close_batch(batch))?;
        call.reply.integer(was_open.into());
        Ok(())
    },
};

impl<'a> SimpleOptions<'a> {
    const OF_DRAIN: OptionTable<'a, Self> =
        &[&[Self::AFTER, Self::COUNT, Self::JSON.one_of("form"), Self::TABLES.one_of("form")]];
}

fn drain(call: &mut Call<'_>) -> Refusable<()> {
    let SimpleOptions { after, count, for_tables, as_json, .. } =
        SimpleOptions::parse(SimpleOptions::OF_DRAIN, Arguments::new(call.args), call)?;
    if for_tables && after.is_none() {
        return Err(invalid!("TABLES needs AFTER"));
    }
    let (max_rows, audience) =
        (count.unwrap_or(DEFAULT_ROWS), if for_tables { Audience::Tables } else { Audience::Events });
    let (key, context) = (call.key(), call.context);
    let is_caught_up = after.as_ref().map_or(Ok(true), |cursor| acknowledge(call, cursor))?;
    if is_caught_up {
        call.write(|board| {
            let id = context.clock_ms.max(board.last_batch().max(context.host.last_batch()) + 1).min(LATEST_MS);
            board.open_batch(id, max_rows, audience)
        })?;
    }
    let board = call.slot.existing_board(key, context)?;
    let (id, drain) = (board.last_batch(), board.drain_mut()?);
    let (rows, end) =
        drain.batch(audience).filter(|_| is_caught_up).fold((0, None), |(rows, _), row| (rows + 1, Some(row.position)));
    // A cursor of 0 would let the acknowledged rows be applied again if they came back, so tables get another at once.
    let is_first = audience == Audience::Tables && after.as_ref().is_some_and(Cursor::is_start);
    if end.is_some() {
        context.host.note_batch(id);
        // The batch is replicated even for a batch that was open already, so that the client's WAIT covers it.
        call.effects.sync(key, Sync::Batch { id, rows, audience });
    } else if is_caught_up && !is_first {
        call.reply.maybe_as_json(as_json, |reply| reply.nil());
        return Ok(());
    }
    let cursor = after.map(|cursor| drain.cursor_at(&cursor, end).to_string());
    let behind = drain.len() - rows;
    if audience == Audience::Tables {
        let changes = Vec::from_iter(board.batch_for_tables()?.take(rows));
        describe_for_tables(call.reply, id, &cursor.unwrap_or_default(), &changes, behind);
    } else {
        let rows = merged(drain.batch(audience).take(rows));
        call.reply.maybe_as_json(as_json, |reply| describe_batch(reply, id, cursor.as_deref(), &rows, as_json));
    }
    Ok(())
}

/// Returns false if the cursor covers more rows than one call removes. The consumer then gets an empty batch.
fn acknowledge(call: &mut Call<'_>, cursor: &Cursor) -> Refusable<bool> {
    let acknowledged = call.write(|board| board.acknowledge_cursor(cursor))?;
    acknowledged.position.inspect(|position| call.effects.sync(call.key(), Sync::Applied(*position)));
    Ok(acknowledged.is_all)
}

/// Merges each subject's rows into one. The queue has several if a load or an import came between their events.
fn merged<'a>(rows: impl Iterator<Item = BatchRow<'a>>) -> Vec<(Subject<'a>, i64)> {
    let (mut merged, mut places) = (Vec::new(), HashMap::new());
    for BatchRow { subject, amount, .. } in rows {
        let place = *places.entry(subject).or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push((subject, amount)),
            Some((_, state)) if subject.kind == RowKind::State => *state = amount,
            Some((_, delta)) => *delta = delta.saturating_add(amount),
        }
    }
    merged.retain(|(subject, amount)| subject.kind == RowKind::State || *amount != 0);
    merged
}

fn describe_batch(reply: &mut dyn Reply, id: i64, cursor: Option<&str>, rows: &[(Subject<'_>, i64)], as_json: bool) {
    reply.map(3 + usize::from(cursor.is_some()));
    reply.field("batch").integer(id);
    for (name, are_counts) in [("counts", true), ("states", false)] {
        let rows = rows.iter().filter(|(subject, _)| (subject.kind != RowKind::State) == are_counts);
        reply.field(name).array(rows.clone().count());
        for &(subject, amount) in rows {
            let names = &[subject.signal, subject.item, subject.actor][..if are_counts { 2 } else { 3 }];
            // JSON can carry only UTF-8, so a row with other bytes repeats its ids in hexadecimal.
            let in_hex = if as_json && names.iter().any(|name| is_binary(name)) { &names[1..] } else { &[] };
            reply.array(names.len() + 1 + in_hex.len());
            names.iter().for_each(|name| reply.bytes(name));
            match (subject.kind, amount) {
                (RowKind::State, TOGGLE_OFF | TOGGLE_ON) => reply.integer((amount == TOGGLE_ON).into()),
                (RowKind::State, NO_RATING) => reply.nil(),
                (RowKind::State, rating) => reply.double(rating as f64 / MILLIONTHS),
                (RowKind::Count(decimals), delta) if !decimals.is_whole() => {
                    reply.bytes(decimals.spell(delta).as_bytes())
                }
                (_, delta) => reply.integer(delta),
            }
            in_hex.iter().for_each(|id| reply.bytes(hex(id).as_bytes()));
        }
    }
    cursor.inspect(|cursor| reply.field("cursor").bytes(cursor.as_bytes()));
}

/// Every element of a change is a string, so that RESP2 and RESP3 say the same.
fn describe_for_tables(reply: &mut dyn Reply, id: i64, cursor: &str, rows: &[BatchRow<'_>], behind: usize) {
    reply.map(4);
    reply.field("batch").integer(id);
    reply.field("changes").array(rows.len());
    for &BatchRow { subject, amount, is_import, .. } in rows {
        let (verb, value) = match (subject.kind, amount) {
            (RowKind::Count(decimals), _) => (if is_import { "set" } else { "add" }, decimals.spell(amount)),
            (RowKind::ImportedCount(decimals), _) => ("import", decimals.spell(amount)),
            (RowKind::State, TOGGLE_ON) => ("on", String::new()),
            (RowKind::State, TOGGLE_OFF | NO_RATING) => ("off", String::new()),
            (RowKind::State, rating) => ("rate", Decimals::MILLIONTHS.spell(rating)),
        };
        reply.strings(&[verb.as_bytes(), subject.signal, subject.item, subject.actor, value.as_bytes()]);
    }
    reply.field("cursor").bytes(cursor.as_bytes());
    reply.field("pending").count(behind);
}
