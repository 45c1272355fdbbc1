//! `redis-hot totals`.

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use redis::{FromRedisValue, Value};

use crate::board::{Key, Kind, Rules};
use crate::input::time;
use crate::output::{self, Fields, Figure, Format};
use crate::selection::Selection;
use crate::server::Server;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    #[command(flatten)]
    format: Format,
    /// Only this item
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["tag", "filter"])]
    item: Option<OsString>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(
    server: &mut Server,
    Options { key, format, item, selection }: &Options,
    out: &mut impl Write,
) -> Result<()> {
    let (rules, mut command) = (Rules::of(&key.board(server)?.definition)?, key.command("HOT.TOTALS"));
    selection.add_to(command.arg(item.as_ref().map(|item| ("ITEM", item.as_encoded_bytes()))));
    let reply = server.call(command.arg(format.json.then_some("JSON")))?;
    if format.json {
        return output::write_json(reply, out);
    }
    let summed = rules.signals.iter().filter(|(_, signal)| !matches!(signal.kind, Kind::Rating { .. }));
    let headings = Vec::from_iter(["start".into()].into_iter().chain(summed.map(|(name, _)| name.clone())));
    let (spell, no_start): (fn(Figure) -> String, _) =
        if format.csv { (Figure::exact, "") } else { (Figure::rounded, "all time") };
    let zone = time::zone(&rules.timezone)?;
    let row = |row: &Value| {
        let (start, sums) = <(Option<i64>, Fields)>::from_redis_value(row)?;
        let start = start.map_or(Ok(no_start.into()), |start| local_time(start, &zone));
        let sums = headings[1..].iter().map(|signal| Figure::of(sums.get(signal)).map(spell));
        [start].into_iter().chain(sums).collect()
    };
    let rows = Vec::<Value>::from_owned_redis_value(reply)?.iter().map(row).collect::<Result<Vec<_>>>()?;
    if format.csv {
        return output::write_csv(&headings, rows, out);
    }
    Ok(writeln!(out, "{}", output::table(&headings, rows, &[0]))?)
}

/// In UTC, the start of a day could show the date of the day before.
fn local_time(ms: i64, zone: &TimeZone) -> Result<String> {
    let time = Timestamp::from_millisecond(ms)?;
    Ok(time.display_with_offset(zone.to_offset(time)).to_string())
}
