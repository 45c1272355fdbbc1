//! A list of a board.

use anyhow::{Context, Result};
use redis::Cmd;
use serde::Deserialize;
use serde_json::{Value, json};

use super::PAGE_ROWS;
use super::choice::{Choice, window_to_draw};
use crate::history;
use crate::server::Server;
use crate::web::id::{self, Id};
use crate::web::place::whole_number;
use crate::web::{Console, chart, reply};

/// The server runs a pipeline without a pause, and a history may have 1,500 steps.
const HISTORIES_AT_ONCE: usize = 5;
const MOST_ROWS: u32 = 500;
const SUGGESTED_VALUES: u32 = 50;

/// A page with rank moves and sparklines, and the command that gives its rows.
pub fn page(console: &Console, choice: Choice) -> Result<Value> {
    choice.place.visit(console, |server| {
        let definition = choice.place.key().board(server)?.definition;
        let (name, window) = choice.window_in(&definition)?;
        let mut command = top(&choice, PAGE_ROWS);
        command.arg(choice.can_show_moves(window)?.then_some("MOVES"));
        let mut rows = reply::read_rows(server, &command, choice.name.as_deref())?;
        let drawn = window_to_draw(name, &definition);
        if let Some(drawn) = drawn {
            rows.chunks_mut(HISTORIES_AT_ONCE).try_for_each(|rows| add_sparklines(server, &choice, drawn, rows))?;
        }
        Ok(json!({"rows": rows, "pageRows": PAGE_ROWS, "sparklinesOf": drawn, "command": id::typed(&command)}))
    })
}

#[derive(Deserialize)]
pub struct Rows {
    #[serde(flatten)]
    choice: Choice,
    count: Option<String>,
}

/// Only the rows, for comparing two lists.
pub fn rows(console: &Console, Rows { choice, count }: Rows) -> Result<Value> {
    let command = top(&choice, whole_number("count", count.as_deref())?.unwrap_or(PAGE_ROWS).min(MOST_ROWS));
    choice.place.visit(console, |server| Ok(reply::read_rows(server, &command, choice.name.as_deref())?.into()))
}

/// The busiest values of the chosen segment.
pub fn segment_values(console: &Console, choice: Choice) -> Result<Value> {
    let mut command = choice.place.command("HOT.GROUPS");
    choice.add_periods(command.arg(choice.segment.as_ref().context("no segment is chosen")?).arg(SUGGESTED_VALUES));
    choice.place.visit(console, |server| reply::read(server, &command))
}

fn top(choice: &Choice, count: u32) -> Cmd {
    let mut command = choice.place.command("HOT.TOP");
    command.arg(count).arg(choice.offset.as_ref().map(|offset| ("OFFSET", offset)));
    choice.add_list(&mut command);
    command.arg("DETAILS");
    command
}

fn add_sparklines(server: &mut Server, choice: &Choice, window: &str, rows: &mut [Value]) -> Result<()> {
    let mut pipeline = server.pipeline(|row: &mut Value, reply| {
        row["sparkline"] = chart::sparkline(&history::scores(reply)?)?.into();
        Ok(())
    });
    for row in rows {
        let mut history = choice.place.command("HOT.HISTORY");
        choice.add_segment(history.arg(Id::deserialize(&row["item"])?).arg("WINDOW").arg(window));
        pipeline.push(row, &history)?;
    }
    pipeline.finish()
}
