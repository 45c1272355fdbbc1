//! Thirty days of steady traffic on the event clock. Each day has its own actors, and a tenth of its items are new.

use anyhow::Result;
use serde_json::{Value, json};

use crate::boards::{self, DAY, HOUR, KEY, long_ago, on_event_clock};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item, View, Workload};

pub fn run(rig: &mut Rig) -> Result<()> {
    let daily = rig.sized(100_000);
    let plain = live(rig, daily, on_event_clock(json!({})))?;
    let journaled = live(rig, daily, on_event_clock(json!({"journal": "7d"})))?;
    rig.report.add(&rows::STEADY_MEMORY, plain[2] / daily as f64);
    rig.report.add_case(&rows::MONTH, "the default board", plain[2] / plain[0]);
    rig.report.add_case(&rows::MONTH, "with a journal of seven days", journaled[2] / journaled[0]);
    Ok(())
}

/// Gives the bytes in use at the end of every tenth day.
fn live(rig: &mut Rig, daily: usize, definition: Value) -> Result<Vec<f64>> {
    let start = long_ago();
    rig.server.flush()?;
    let before = rig.server.memory()?;
    rig.server.control.call(words!["HOT.DEFINE", KEY, definition])?;

    let mut bytes = Vec::new();
    for day in 1..=30 {
        let Workload { views, population, .. } = Workload::generate(daily, day as u64);
        let moved = |view: View| View {
            item: Item(view.item.0 + day * population / 10),
            actor: Actor(view.actor.0 + day * population),
            ..view
        };
        let views: Vec<View> = views.into_iter().map(moved).collect();
        rig.server.control.call(words!["HOT.TICK", KEY, start + day as u64 * DAY + 12 * HOUR])?;
        boards::madd(KEY, &definition, &views).load(&rig.server)?;
        // By day 10 the board holds every list that it keeps.
        if day % 10 == 0 {
            rig.server.wait_until_idle()?;
            bytes.push(rig.server.memory()? - before);
        }
    }
    Ok(bytes)
}
