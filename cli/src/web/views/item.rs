//! One item of a board.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::choice::{Choice, window_to_draw};
use crate::web::id::Id;
use crate::web::{Console, chart, reply};

const SEGMENT_VALUES: u32 = 10;

#[derive(Deserialize)]
pub struct Item {
    #[serde(flatten)]
    choice: Choice,
    item: Id,
}

/// Its details, and why it stands where it does on the chosen list.
pub fn explanation(console: &Console, Item { choice, item }: Item) -> Result<Value> {
    let mut command = choice.place.command("HOT.EXPLAIN");
    choice.add_list(command.arg(item));
    let mut details = choice.place.visit(console, |server| reply::read(server, &command))?;
    reply::add_name(&mut details, choice.name.as_deref());
    Ok(details)
}

/// A chart of each count and toggle. It is null if no window of the board has periods or steps.
pub fn charts(console: &Console, Item { choice, item }: Item) -> Result<Value> {
    choice.place.visit(console, |server| {
        let definition = choice.place.key().board(server)?.definition;
        let Some(window) = window_to_draw(choice.window_in(&definition)?.0, &definition) else {
            return Ok(Value::Null);
        };
        let mut command = choice.place.command("HOT.TOTALS");
        choice.add_segment(command.arg("ITEM").arg(item).arg("WINDOW").arg(window));
        let periods = Vec::<(i64, BTreeMap<String, f64>)>::deserialize(reply::read(server, &command)?)?;
        let mut signals = Vec::new();
        for signal in periods.first().into_iter().flat_map(|(_, sums)| sums.keys()) {
            let values = Vec::from_iter(periods.iter().map(|(_, sums)| sums[signal]));
            signals.push(json!({"signal": signal, "chart": chart::bars(&values)?, "values": values}));
        }
        let starts = Vec::from_iter(periods.iter().map(|(start, _)| start));
        Ok(json!({"window": window, "starts": starts, "signals": signals}))
    })
}

/// The values of the chosen segment in which the item scores best.
pub fn segments(console: &Console, Item { choice, item }: Item) -> Result<Value> {
    let item = String::from_utf8(item.0).ok().context("an expression can't name an item whose id is not UTF-8")?;
    let mut command = choice.place.command("HOT.GROUPS");
    choice.add_periods(command.arg(choice.segment.as_ref().context("no segment is chosen")?).arg(SEGMENT_VALUES));
    command.arg(&["INVISIBLE", "FILTER", "item == $it", "PARAM", "it"]).arg(json!(item).to_string());
    choice.place.visit(console, |server| reply::read(server, &command))
}
