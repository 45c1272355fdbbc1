//! `redis-hot replay`.
//!
//! Each file is a `Source` of rows. If there is no board, `new_board` reads them once to make a definition. `Log` then
//! checks every row against the board's rules, and sorts the events of all files by time. `overlap` compares them
//! with each other and with the board's receipts, and gives a `Plan` of what is new. Up to here nothing has changed,
//! and any doubt is an error. `send` then sends the new events, and the board keeps receipts for them.

mod columns;
mod log;
mod new_board;
mod options;
mod overlap;
mod report;
mod segments;
mod send;
mod signals;
mod sorted;
mod source;

use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::log::Log;
pub use self::options::Options;
use self::overlap::Plan;
use self::segments::SegmentColumn;
use self::source::Source;
use crate::board::Rules;
use crate::input::time;
use crate::receipts::Record;
use crate::server::Server;
use crate::text::quoted;
use crate::top;

/// On the wall clock, an event that is only just in time would be late by its turn.
const MARGIN_OF_LATENESS_MS: i64 = 60_000;

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let (key, board) = (&options.key, options.key.find(server)?);
    ensure!(
        board.is_some() || !key.names_shards(server)?,
        "{} is a split board; replay into another key, and split that with export and import --shards",
        key.quoted()
    );
    let mut rules = match &board {
        Some(board) => Rules::of(&board.definition)?,
        None => Rules::of(&key.try_definition(server, b"{}")?.0)?,
    };
    check_segments(server, options, board.is_some().then_some(&rules))?;
    let (zone_name, day_starts) = (options.timezone.as_ref().unwrap_or(&rules.timezone), rules.day_starts.parse()?);
    let zone = time::zone(zone_name)?;
    let mut sources = Vec::from_iter(options.files.iter().map(|path| Source::new(path, &zone, day_starts, options)));

    let definition = board.is_none().then(|| new_board::definition(&mut sources, zone_name, options)).transpose()?;
    if let Some(definition) = &definition {
        rules = Rules::of(&key.try_definition(server, definition.as_bytes())?.0)?;
    }
    let log = Log::read(&mut sources, &rules, options)?;
    let mut record = match board {
        Some(_) => Record::fetch(server, key, rules.signals.keys())?,
        None => Record { by_signal: vec![Vec::new(); rules.signals.len()], ..Record::default() },
    };
    let run = record.next_run();
    if options.force {
        record.by_signal.iter_mut().for_each(Vec::clear);
    }
    if options.late.is_some() && !rules.is_on_event_clock() {
        record.earliest += MARGIN_OF_LATENESS_MS.min(rules.lateness_ms()? / 10);
    }
    let plan = Plan::make(&log, &record, &rules, options)?;

    if let Some(definition) = definition {
        server.call::<()>(key.command("HOT.DEFINE").arg(&definition))?;
        writeln!(
            out,
            "There was no board {}, so this one was made, on the event clock:\n{definition}\n",
            key.quoted()
        )?;
    }
    let outcomes = send::send(server, key, &log, &plan, record.stamp, run)
        .context("the replay stopped; run it again to go on, which counts nothing twice")?;
    report::write(&log, &plan, &outcomes, &rules, out)?;
    writeln!(out, "\nThe top ten of '{}':", rules.default_window)?;
    top::show_top_ten(server, key, &rules, out)?;
    report::write_memory(&key.board(server)?, out)
}

/// This comes before any file is read, so that a mistake in a name costs no wait.
fn check_segments(server: &mut Server, options: &Options, existing: Option<&Rules>) -> Result<()> {
    let (key, wanted) = (&options.key, &options.columns.segments);
    segments::check_flags(wanted)?;
    match existing {
        Some(rules) => segments::check_board_has(wanted, key, rules),
        None => wanted.iter().try_for_each(|SegmentColumn { name, column }| {
            let tried = key.try_definition(server, json!({"segments": [name]}).to_string().as_bytes());
            let advice = || format!("{} can't name a segment, so try --in NAME={}", quoted(name), quoted(column));
            tried.map(drop).with_context(advice)
        }),
    }
}
