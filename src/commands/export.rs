//! This file exports a board's contents as rows of JSON, and imports single values.

use super::arguments::{self, Arguments};
use super::call::Call;
use super::command::{ACTOR, Access, Argument, Command, ITEM, Replicated, Risk, SIGNAL, Shape};
use super::details::{SETTINGS, describe_settings};
use super::options::{OptionTable, help};
use super::reading::{SCAN, end_of_missing_board, scan_arguments};
use super::reply::{Compose, Json, Reply, hex, is_binary};
use super::simple_options::SimpleOptions;
use super::spelling;
use crate::board::definition::{SignalKind, WindowKind};
use crate::board::{Amount, Board, Detail, Exported, ExportedItem, Figure, MILLIONTHS, Target, WindowFigures};
use crate::collections::Budget;
use crate::refusal::{Refusable, invalid, quoted};

/// A call ends after this much work, whatever its `COUNT`.
const UNITS_PER_CALL: usize = 8_000;
const BYTES_PER_UNIT: usize = 64;
/// This limit is far above any sum of events, and far below the largest value that a snapshot accepts.
const LARGEST_DECAYING_VALUE: f64 = 1e30;

pub const EXPORT: Command = Command {
    name: c"hot.export",
    since: "2.0.0",
    summary: "Iterates over a board's items, toggles, ratings and blocks, as rows of JSON.",
    complexity: "O(COUNT P) a call, for P kept periods or steps",
    risk: Risk::Personal,
    arguments: &[Argument::integer("cursor")],
    options: || help(SimpleOptions::OF_EXPORT),
    run: export,
    ..SCAN
};

pub const IMPORT: Command = Command {
    name: c"hot.import",
    since: "2.0.0",
    summary: "Sets an item's value in a window, or in one of its periods or steps.",
    complexity: "O(1)",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: true,
    arity: -6,
    arguments: &[Argument::text("window"), SIGNAL, ITEM, Argument::new("value", Shape::Double)],
    options: || help(SimpleOptions::OF_IMPORT),
    replicated: Replicated::AsSent,
    run: import,
};

pub const ADD_PERSON: Command = Command {
    name: c"hot.addperson",
    since: "3.0.0",
    summary: "Counts an actor among an item's people, with no event.",
    complexity: "O(1)",
    access: Access::Grow,
    risk: Risk::None,
    is_fast: true,
    arity: 6,
    arguments: &[Argument::text("people"), ITEM, ACTOR, Argument::text("time")],
    options: Vec::new,
    replicated: Replicated::AsSent,
    run: |call| {
        let mut args = Arguments::new(call.args);
        let (people, item, actor) =
            (args.next("people")?, args.item()?, arguments::name(args.next("actor")?, "actor")?);
        // An event clock that has never moved stands at 0, and so does the step that an export gives.
        let at = if args.rest() == [b"0"] { 0 } else { args.moment("the time", call.context, &mut call.plain)? };
        let is_changed = call.write(|board| {
            board.check_shard(item)?;
            let entry = board.definition().find_people(people).map_err(|problem| invalid!("{problem}"))?;
            board.add_person(entry, item, actor, at)
        })?;
        call.reply.integer(is_changed.into());
        Ok(())
    },
};

impl<'a> SimpleOptions<'a> {
    const OF_EXPORT: OptionTable<'a, Self> = &[&[Self::COUNT, Self::STEPS]];
    const OF_IMPORT: OptionTable<'a, Self> = &[&[Self::AT, Self::IN]];
}

fn export(call: &mut Call<'_>) -> Refusable<()> {
    let ((cursor, count, with_steps), context) = (scan_arguments(SimpleOptions::OF_EXPORT, call)?, call.context);
    let detail = if with_steps { Detail::Stored } else { Detail::Shown };
    let answer = |reply: &mut dyn Reply, next: u64, rows: &[Vec<u8>]| {
        context.answer(reply, usize::MAX, false, |reply| {
            reply.array(2);
            reply.bytes(next.to_string().as_bytes());
            reply.strings(&Vec::from_iter(rows.iter().map(Vec::as_slice)));
        })
    };
    let Some(board) = call.slot.board(context)? else { return answer(call.reply, end_of_missing_board(cursor)?, &[]) };
    let mut position = board.cursors().export.position_of(cursor)?;
    call.once_prepared(Board::prepare_export, |board, reply| {
        let (mut rows, mut budget) = (Vec::new(), Budget::new(UNITS_PER_CALL));
        while rows.len() < count && budget.take() {
            let before = rows.len();
            position = board.export(position, detail, &mut budget, |row| rows.push(spell(&row)));
            budget.spend(rows[before..].iter().map(|row| 1 + row.len() / BYTES_PER_UNIT).sum());
            if position == 0 {
                break;
            }
        }
        if with_steps && position == 0 {
            board.export_seen(|row| rows.push(spell(&row)));
        }
        answer(reply, board.cursors().export.cursor_for(position), &rows)
    })
}

fn spell(row: &Exported<'_>) -> Vec<u8> {
    let mut json = Json::new();
    match *row {
        Exported::Item(item) => spell_item(&mut json, item),
        Exported::State { signal, item, actor, value, at, segments } => {
            begin(&mut json, "state", &[("item", item), ("actor", actor)], 3 + usize::from(!segments.is_empty()));
            json.field("signal").bytes(signal.name.as_bytes());
            let is_rating = matches!(signal.kind, SignalKind::Rating { .. });
            json.field("state").double(if is_rating { value as f64 / MILLIONTHS } else { 1.0 });
            json.field("at").amount(at.map(Amount::Whole));
            if !segments.is_empty() {
                json.field("segments").array(segments.len());
            }
            segments
                .iter()
                .for_each(|(name, value)| spell_ids(&mut json, &[("segment", name.as_bytes()), ("value", value)], 0));
        }
        Exported::InSegment { item, segment: (name, value), windows } => {
            begin(&mut json, "segment", &[("item", item), ("segment", name.as_bytes()), ("value", value)], 1);
            spell_windows(&mut json, windows);
        }
        Exported::Person { people, item, actor, at } => {
            begin(&mut json, "person", &[("people", people.as_bytes()), ("item", item), ("actor", actor)], 1);
            json.field("at").integer(at);
        }
        Exported::Block(actor) => begin(&mut json, "block", &[("actor", actor)], 0),
        Exported::Seen { window, signal, since, segment } => {
            let ids = [("window", window.as_bytes()), ("signal", signal.as_bytes())];
            begin(&mut json, "seen", &ids, 1 + segment.iter().len());
            json.field("since").integer(since);
            segment.inspect(|name| json.field("segment").bytes(name.as_bytes()));
        }
    }
    json.text.to_vec()
}

fn begin(json: &mut Json, kind: &str, ids: &[(&str, &[u8])], more_fields: usize) {
    spell_ids(json, &[&[("type", kind.as_bytes())], ids].concat(), more_fields);
}

/// Begins a map with these ids. JSON can carry only UTF-8, so an id with other bytes is also given in hexadecimal.
fn spell_ids(json: &mut Json, ids: &[(&str, &[u8])], more_fields: usize) {
    json.map(ids.len() + ids.iter().filter(|(_, id)| is_binary(id)).count() + more_fields);
    for (name, id) in ids {
        json.field(name).bytes(id);
        if is_binary(id) {
            json.field(&format!("{name}_hex")).bytes(hex(id).as_bytes());
        }
    }
}

fn spell_item(json: &mut Json, ExportedItem { name, tags, data, settings, imported, windows }: &ExportedItem<'_>) {
    let has_binary_tags = tags.iter().any(|tag| is_binary(tag));
    begin(json, "item", &[("item", name)], 4 + SETTINGS + usize::from(has_binary_tags));
    json.field("tags").strings(tags);
    if has_binary_tags {
        json.field("tags_hex").array(tags.len());
        tags.iter().for_each(|tag| json.bytes(hex(tag).as_bytes()));
    }
    json.field("data").put(data.unwrap_or(b"null"));
    describe_settings(json, settings);
    spell_figures(json.field("imported"), imported);
    spell_windows(json, windows);
}

fn spell_windows(json: &mut Json, windows: &WindowFigures<'_>) {
    json.field("values").map(windows.len());
    for (window, periods) in windows {
        json.field(window).array(periods.len());
        for (start, figures) in periods {
            json.map(2);
            json.field("start").amount(start.map(Amount::Whole));
            spell_figures(json.field("values"), figures);
        }
    }
}

fn spell_figures(json: &mut Json, figures: &[(&str, Figure)]) {
    json.map(figures.len());
    for &(signal, figure) in figures {
        match figure {
            Figure::Exact(units, decimals) => json.field(signal).put(decimals.spell(units).as_bytes()),
            Figure::Real(real) => json.field(signal).double(real),
        }
    }
}

fn import(call: &mut Call<'_>) -> Refusable<()> {
    let mut args = Arguments::new(call.args);
    let (window, signal, item) = (args.next("window")?, args.next("signal")?, args.item()?);
    let (position, text) = (args.position(), args.next("value")?);
    let SimpleOptions { at, segment, .. } = SimpleOptions::parse(SimpleOptions::OF_IMPORT, args, call)?;
    let (is_changed, plain) = call.write(|board| {
        let (window, signal) = (board.definition().find_window(Some(window))?, board.definition().find_signal(signal)?);
        let target = Target { window, signal, item, segment: board.find_segment_value(segment)? };
        board.check_shard(item)?;
        if let WindowKind::Decay { .. } = board.definition().windows[window].kind {
            let value = spelling::number(text, "the value")?;
            if value.abs() > LARGEST_DECAYING_VALUE {
                return Err(invalid!("the value must be from -1e30 to 1e30, not {}", quoted(text)));
            }
            return Ok((board.set_decaying_value(target, value, at)?, format!("{value:e}")));
        }
        let decimals = board.definition().signals[signal].decimals;
        let value = spelling::sum(text, decimals)?;
        Ok((board.set_value(target, value, at)?, decimals.spell(value)))
    })?;
    call.plain.replace(position, text, &plain);
    call.reply.integer(is_changed.into());
    Ok(())
}
