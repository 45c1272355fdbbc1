//! A window whose `score` uses `now`, so that each minute changes every item's place.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::json;

use super::catalog::{self, Catalog};
use crate::batch::{Batch, Expect};
use crate::boards::{HOUR, KEY, MINUTE, tick};
use crate::probe::Probe;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::sections::large::first_read::{TOP, time_each_read};
use crate::workload::Item;

const SCORE: &str = "1000 * (view + like) / ((now - .listed) / 1h + 2) ** 1.8";
const WINDOW: &str = "today";
const MILLIONTH: f64 = 1e-6;
/// These minutes stay within the day.
const UNREAD_MINUTES: u64 = 500;

pub fn run(rig: &mut Rig, probe: &mut Probe, catalog: &Catalog) -> Result<()> {
    let mut definition = catalog::definition(json!({"price": "number", "seller": "text", "listed": "time"}));
    definition["windows"] = json!({WINDOW: {"kind": "calendar", "period": "day", "keep": 7, "score": SCORE}});
    rig.server.control.call(words!["HOT.DEFINE", KEY, definition])?;
    let mut now = rig.server.control.call(words!["HOT.TICK", KEY])?.int()? as u64;
    time_each_read(rig, probe, "a new minute of `now`", |server, _, read| {
        server.control.expect(words!["HOT.TOP", KEY, TOP], Expect::Length(TOP))?;
        server.control.expect(words!["HOT.CARD", KEY], Expect::Int(catalog.views.len() as i64))?;
        server.wait_until_idle()?;
        now += MINUTE;
        Ok(read.after(tick(KEY, now), KEY, WINDOW, &list_at(now, catalog), MILLIONTH))
    })?;

    // This tick frees the ranking that the last read left, which is not part of the figure.
    rig.server.control.run(&tick(KEY, now + MINUTE))?;
    rig.server.wait_until_idle()?;
    let mut minutes = Batch::default();
    (2..UNREAD_MINUTES)
        .for_each(|minute| minutes.push(words!["HOT.TICK", KEY, now + minute * MINUTE], Expect::Success));
    let unread = rig.server.cpu_of(|server| server.control.run(&minutes))? * 1e6 / minutes.len() as f64;
    rig.report.add(&rows::UNREAD_MINUTE, unread);
    Ok(())
}

/// With scores in millionths.
fn list_at(now: u64, catalog: &Catalog) -> Vec<(Item, usize)> {
    let scores = catalog.products.iter().zip(&catalog.views).map(|(product, views)| {
        let hours = (now - product.listed) as f64 / HOUR as f64;
        (1000.0 * *views as f64 / (hours + 2.0).powf(1.8) * 1e6).round() as usize
    });
    let mut list = Vec::from_iter((0..).map(Item).zip(scores));
    list.sort_unstable_by_key(|(item, millionths)| (Reverse(*millionths), item.id()));
    list
}
