//! A million values with one event each, as when visitors choose the values: their memory, and their holds.

use std::ops::Range;

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::{Batch, Expect};
use crate::boards::{DAY, HOUR, KEY, five_windows, long_ago, on_event_clock, tick, without_dedup};
use crate::connection::DEEP;
use crate::probe::SHALLOW;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, Item};

const NAME: &str = "visit";
/// The items are few, so that nearly all the memory is the values'.
const ITEMS: usize = 1_000;
const GROUPS: usize = 10;

/// A value is a UUID, as an actor is.
fn value(number: usize) -> Actor {
    Actor(number)
}

fn push_views(numbers: Range<usize>, batch: &mut Batch) {
    for number in numbers {
        batch.push(words!["HOT.VIEW", KEY, Item(number % ITEMS), "guest", "IN", NAME, value(number)], Expect::Int(1));
    }
}

/// Empties the server, and defines a board with this one window. Gives the memory in use before that.
fn create(server: &mut Server, window: &Value, noon: u64) -> Result<f64> {
    server.flush()?;
    let (empty, mut definition) = (server.memory()?, on_event_clock(without_dedup()));
    definition["windows"] = json!({"only": window});
    definition["segments"] = json!([NAME]);
    server.control.call(words!["HOT.DEFINE", KEY, definition])?;
    server.control.run(&tick(KEY, noon))?;
    Ok(empty)
}

/// Reports the bytes for each value, and gives the memory of the whole board.
fn weigh(rig: &mut Rig, kind: &str, empty: f64, values: usize) -> Result<f64> {
    rig.server.wait_until_idle()?;
    let bytes = rig.server.memory()? - empty;
    rig.report.add_case(&rows::VALUE_BYTES, kind, bytes / values as f64 - value(0).to_string().len() as f64);
    Ok(bytes)
}

/// Every group has a score of 1, so the first are those with the lowest values.
fn first_groups(values: usize) -> Expect {
    let mut groups = Vec::from_iter((0..values).map(|number| (value(number).to_string(), number)));
    groups.sort_unstable();
    let group = |(value, number): &(String, usize)| Expect::group(value, 1.0, 1, [Item(number % ITEMS)]);
    Expect::Each(groups[..GROUPS].iter().map(group).collect())
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (values, noon, windows) = (rig.sized(1_000_000), long_ago() + 12 * HOUR, &five_windows()["windows"]);
    // The first probe of a run empties the server.
    drop(rig.probe()?);
    let empty = create(&mut rig.server, &windows["today"], noon)?;
    let ((), hold) = rig.probe()?.during(|| rig.server.control.pipeline(0..values, SHALLOW, push_views))?;
    rig.report.add_case(&rows::VALUES_HOLD, "as they arrive", hold);
    let peak = weigh(rig, "calendar", empty, values)?;

    let groups = words!["HOT.GROUPS", KEY, NAME, GROUPS, "TOP", 1];
    let read = Batch::of(groups, first_groups(values));
    let (millis, hold) = rig.probe()?.time(&mut rig.server.control, &read)?;
    rig.report.add_case(&rows::VALUES_HOLD, "a first `HOT.GROUPS`", hold);
    rig.report.add_case(&rows::FIRST_WAIT, "`HOT.GROUPS` by a million segment values", millis);

    let mut expiry = tick(KEY, noon + 8 * DAY);
    expiry.push(groups, Expect::Length(0));
    let (_, hold) = rig.probe()?.time(&mut rig.server.control, &expiry)?;
    rig.report.add_case(&rows::VALUES_HOLD, "as they expire", hold);
    // A cached list outlives its data by up to a minute, and `hot.cache-memory` bounds it.
    rig.server.empty_cache()?;
    let left = rig.server.memory_after_shrinking(peak / 1000.0)? - empty;
    rig.report.add(&rows::VALUES_LEFT, 100.0 * left / peak);

    for (kind, name) in [("sliding", "24h"), ("decay", "trending"), ("rising", "rising")] {
        let empty = create(&mut rig.server, &windows[name], noon)?;
        rig.server.control.pipeline(0..values, DEEP, push_views)?;
        weigh(rig, kind, empty, values)?;
        // A rising window that has seen no baseline lists an item only with `ALL`, which a decay window refuses.
        let (last, all, mut read) = (values - 1, (kind == "rising").then_some("ALL"), Batch::default());
        let item = Expect::items([Item(last % ITEMS)]);
        read.push_with(words!["HOT.TOP", KEY, 10, "IN", NAME, value(last)], all.as_slice(), item);
        rig.server.control.run(&read)?;
    }
    Ok(())
}
