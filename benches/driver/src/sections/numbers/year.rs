//! A year of a marketplace with `expire_items`, on the event clock. Each day has new auctions and new actors.
//!
//! Settings, watchers and a `total` window never expire by themselves, so only the deletion of items keeps it flat.

use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::batch::{Batch, Expect};
use crate::boards::{DAY, HOUR, KEY, long_ago, on_event_clock, push_madd, tick};
use crate::connection::{DEEP, PATIENCE};
use crate::figure::{Figure, Samples};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, Item, View};

const DAYS: usize = 365;
/// By this day the board has long held all that it keeps.
const SETTLED: usize = 60;
/// An auction is open for so many days, and is then kept for as many again.
const DAYS_OPEN: usize = 7;

fn definition() -> Value {
    on_event_clock(json!({
        "signals": {
            "view": {"kind": "count", "dedup": "day"},
            "bid": {"kind": "count", "dedup": "none", "limit": {"events": 3, "per": "1d", "scope": "item"}},
            "watch": {"kind": "toggle"},
        },
        "windows": {"today": {"kind": "calendar", "period": "day", "keep": 7}, "ever": {"kind": "total"}},
        "default_window": "ever",
        "people": {"week": {"of": "view", "length": "7d", "step": "1h"}},
        "fields": {"seller": "text"},
        "journal": "7d",
        "expire_items": format!("{DAYS_OPEN}d"),
    }))
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (daily, server) = (rig.sized(1_000), &mut rig.server);
    let (empty, first_noon) = (server.memory()?, long_ago() - DAYS as u64 * DAY + 12 * HOUR);
    server.control.call(words!["HOT.DEFINE", KEY, definition()])?;
    let mut bytes = Vec::new();
    for day in 0..DAYS {
        let noon = first_noon + day as u64 * DAY;
        server.control.run(&tick(KEY, noon))?;
        server.control.pipeline(day * daily..(day + 1) * daily, DEEP, |new, batch| trade(new, daily, noon, batch))?;
        if [SETTLED, DAYS].contains(&(day + 1)) {
            wait_for_deletions(server, daily)?;
            bytes.push(Samples(vec![server.memory_after_shrinking(1024.0)? - empty]));
        }
    }
    rig.report.add(&rows::YEAR, Figure::ratio(&bytes[1], &bytes[0], " B"));
    Ok(())
}

/// Each new auction brings a new actor, who bids on it, watches it, and views an auction of each day that is open.
fn trade(new: Range<usize>, daily: usize, noon: u64, batch: &mut Batch) {
    for number in new {
        let (item, actor, until) = (Item(number), Actor(number), noon + DAYS_OPEN as u64 * DAY);
        let (data, tag) = (format!(r#"{{"seller":"seller:{}"}}"#, number / 10), number % 50);
        batch.push(words!["HOT.SET", KEY, item, "DATA", data, "UNTIL", until, "TAGS", 1, tag], Expect::Int(1));
        batch.push(words!["HOT.ADD", KEY, "bid", item, actor], Expect::Int(1));
        batch.push(words!["HOT.ADD", KEY, "watch", item, actor], Expect::Int(1));
        let open = (0..DAYS_OPEN).filter_map(|days_ago| number.checked_sub(days_ago * daily));
        push_madd(KEY, &Vec::from_iter(open.map(|it| View { item: Item(it), actor, counts: true })), &[], batch);
    }
}

fn wait_for_deletions(server: &mut Server, daily: usize) -> Result<()> {
    let (started, open) = (Instant::now(), (DAYS_OPEN * daily) as i64);
    while server.control.call(words!["HOT.CARD", KEY, "INVISIBLE"])?.int()? > 2 * open {
        ensure!(started.elapsed() < PATIENCE, "the auctions that are due are not deleted");
        sleep(Duration::from_millis(10));
    }
    server.control.expect(words!["HOT.CARD", KEY, "INVISIBLE"], Expect::Int(2 * open))?;
    server.control.expect(words!["HOT.CARD", KEY], Expect::Int(open))?;
    server.empty_cache()
}
