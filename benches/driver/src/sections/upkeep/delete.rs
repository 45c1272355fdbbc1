//! One `HOT.DEL` of many items, each of which is on the list of every kept period.

use anyhow::Result;
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::{self, HOUR, KEY, long_ago, on_event_clock, tick};
use crate::connection::DEEP;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item, View, ranking, top_ten};

const KEEP: usize = 400;

pub fn run(rig: &mut Rig) -> Result<()> {
    let items = rig.sized(10_000);
    let stays = |item: &Item| item.0 % 10 == 9;
    let definition = on_event_clock(json!({
        "signals": {"view": {"kind": "count", "dedup": "none"}},
        "windows": {"hourly": {"kind": "calendar", "period": "hour", "keep": KEEP}},
    }));
    let mut probe = rig.probe()?;
    let server = &mut rig.server;
    server.control.call(words!["HOT.DEFINE", KEY, definition])?;

    let (start, mut before, mut after) = (long_ago(), Batch::default(), Batch::default());
    for hour in 0..=KEEP {
        // Every item once, and again for twenty that differ from hour to hour.
        let numbers = (0..items).chain((0..20).map(|place| (20 * hour + place) % items));
        let views: Vec<View> =
            numbers.map(|number| View { item: Item(number), actor: Actor(0), counts: true }).collect();
        server.control.run(&tick(KEY, start + hour as u64 * HOUR))?;
        server.control.pipeline(0..views.len(), DEEP, boards::by_hundreds(KEY, &views).fill)?;
        let mut list = ranking(&views);
        push_reads(KEEP - hour, &list, &mut before);
        list.retain(|(item, _)| stays(item));
        push_reads(KEEP - hour, &list, &mut after);
    }
    server.control.run(&before)?;
    server.wait_until_idle()?;

    let doomed: Vec<Item> = (0..items).map(Item).filter(|item| !stays(item)).collect();
    let mut delete = Batch::default();
    delete.push_with(words!["HOT.DEL", KEY], &doomed, Expect::Success);
    delete.push(words!["HOT.CARD", KEY, "AGO", KEEP], Expect::Int((items - doomed.len()) as i64));
    let (_, hold) = probe.time(&mut server.control, &delete)?;
    server.control.run(&after)?;
    rig.report.add(&rows::WIDE_DELETE_HOLD, hold);
    Ok(())
}

fn push_reads(ago: usize, list: &[(Item, usize)], batch: &mut Batch) {
    batch.push(words!["HOT.TOP", KEY, 10, "AGO", ago, "WITHSCORES"], top_ten(list, 1.0));
    batch.push(words!["HOT.CARD", KEY, "AGO", ago], Expect::Int(list.len() as i64));
}
