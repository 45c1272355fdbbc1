//! One `HOT.DEL` of many items, each of which is on the list of every kept period.

use anyhow::Result;
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::{self, HOUR, KEY, long_ago, on_event_clock, tick};
use crate::connection::DEEP;
use crate::figure::{Samples, Target};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::workload::{Actor, Item, View, ranking, top_ten};

const KEEP: usize = 400;
/// The usual bound on a hold covers commands of up to 1,000 items, and this one has nine times as many.
const NINE_HOLDS: Target = Target::at_most(45.0).aiming(5.0);

pub fn run(rig: &mut Rig) -> Result<()> {
    let items = rig.sized(10_000);
    let stays = |item: &Item| item.0 % 10 == 9;
    let definition = on_event_clock(json!({
        "signals": {"view": {"kind": "count", "dedup": "none"}},
        "windows": {"hourly": {"kind": "calendar", "period": "hour", "keep": KEEP}},
    }));
    let mut probe = rig.probe()?;
    let server = &mut rig.server;
    server.flush()?;
    server.control.call(words!["HOT.DEFINE", KEY, definition])?;

    progress("filling the periods");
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
    let waits = probe.during(|| server.control.run(&delete))?;
    server.control.run(&after)?;

    let report = &mut rig.report;
    report.table("delete", "HOT.DEL of 9,000 items from 400 kept periods");
    report.judge("longest wait of a second connection", &Samples::one(waits.longest_millis), " ms", NINE_HOLDS);
    report.show("the most of one wait that the server spent running", &Samples::one(waits.busiest_millis), " ms");
    rig.server.flush()
}

fn push_reads(ago: usize, list: &[(Item, usize)], batch: &mut Batch) {
    batch.push(words!["HOT.TOP", KEY, 10, "AGO", ago, "WITHSCORES"], top_ten(list, 1.0));
    batch.push(words!["HOT.CARD", KEY, "AGO", ago], Expect::Int(list.len() as i64));
}
