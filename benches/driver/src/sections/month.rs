//! Thirty days of steady traffic on the event clock. Each day has its own actors, and a tenth of its items are new.

use anyhow::Result;
use serde_json::{Value, json};

use crate::boards::{self, DAY, HOUR, KEY, long_ago, on_event_clock};
use crate::figure::{Samples, Target};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::workload::{Actor, Item, View, Workload};

pub const TABLE: &str = "month";
pub const STEADY: &str = "memory at the end of day 30, per view of one day";

pub fn run(rig: &mut Rig) -> Result<()> {
    let daily = rig.sized(100_000);
    let plain = live(rig, daily, on_event_clock(json!({})))?;
    let journaled = live(rig, daily, on_event_clock(json!({"journal": "7d"})))?;
    let flat = |bytes: &[f64]| Samples::one(bytes[2] / bytes[0]);
    rig.report.table(TABLE, "A simulated month");
    rig.report.show(STEADY, &Samples::one(plain[2]).per(daily), " B");
    rig.report.judge("memory on day 30 over day 10", &flat(&plain), "×", Target::at_most(1.1));
    rig.report.show(
        "with a journal of seven days: memory per view of one day",
        &Samples::one(journaled[2]).per(daily),
        " B",
    );
    rig.report.judge("with that journal: day 30 over day 10", &flat(&journaled), "×", Target::at_most(1.1));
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
            progress(format_args!("day {day}: {:.0} bytes", bytes[bytes.len() - 1]));
        }
    }
    Ok(bytes)
}
