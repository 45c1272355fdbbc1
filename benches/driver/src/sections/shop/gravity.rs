//! A window whose `score` uses `now`, so that each minute changes every item's place.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use serde_json::json;

use super::catalog::{self, Catalog};
use crate::batch::{Batch, Expect};
use crate::boards::{HOUR, KEY, MINUTE, tick};
use crate::figure::{Samples, Target};
use crate::first_read::{Read, TOP};
use crate::probe::{HOLD, Waits};
use crate::report::progress;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::workload::Item;

const SCORE: &str = "1000 * (view + like) / ((now - .listed) / 1h + 2) ** 1.8";
const WINDOW: &str = "today";
const MILLIONTH: f64 = 1e-6;
/// They stay within the day.
const UNREAD_MINUTES: u64 = 500;

pub fn run(rig: &mut Rig, catalog: &Catalog, union_millis: f64) -> Result<()> {
    progress("a score that uses now");
    let mut definition = catalog::definition(json!({"price": "number", "seller": "text", "listed": "time"}));
    definition["windows"] = json!({WINDOW: {"kind": "calendar", "period": "day", "keep": 7, "score": SCORE}});
    rig.server.control.call(words!["HOT.DEFINE", KEY, definition])?;
    let Reply::Int(now) = rig.server.control.call(words!["HOT.TICK", KEY])? else { anyhow::bail!("no time") };
    let (mut now, mut probe, mut worst, mut rows) = (now as u64, rig.probe()?, Waits::default(), Vec::new());

    for read in Read::ALL {
        let mut millis = Samples::default();
        for _ in 0..rig.runs {
            rig.server.control.expect(words!["HOT.TOP", KEY, TOP], Expect::Length(TOP))?;
            rig.server.control.expect(words!["HOT.CARD", KEY], Expect::Int(catalog.views.len() as i64))?;
            rig.server.wait_until_idle()?;
            now += MINUTE;
            let batch = read.after(tick(KEY, now), KEY, WINDOW, &list_at(now, catalog), MILLIONTH);
            let waits = probe.during(|| rig.server.control.time(&batch).map(|taken| millis.push(taken)));
            let waits = waits.with_context(|| read.name())?;
            // A transaction can't give way to other clients, and has its own bound.
            if read != Read::TopInMulti {
                worst = worst.worst(waits);
            }
        }
        rows.push((read, millis));
    }

    // The ranking that the last read left goes first.
    rig.server.control.run(&tick(KEY, now + MINUTE))?;
    rig.server.wait_until_idle()?;
    let mut minutes = Batch::default();
    (2..UNREAD_MINUTES)
        .for_each(|minute| minutes.push(words!["HOT.TICK", KEY, now + minute * MINUTE], Expect::Success));
    let unread = rig.server.cpu_of(|server| server.control.run(&minutes))? * 1e6 / minutes.len() as f64;

    let report = &mut rig.report;
    report.table("gravity-time", "The wait for a list that uses now, as a minute begins");
    rows.iter().for_each(|(read, millis)| report.show(read.name(), millis, " ms"));
    report.table("gravity", "The same over the union");
    for (read, millis) in &rows {
        let ratio = Samples(millis.0.iter().map(|millis| millis / union_millis).collect());
        report.judge(read.name(), &ratio, "×", read.target());
    }
    report.table("gravity-cost", "What else it costs");
    report.judge("longest wait of a second connection", &Samples::one(worst.longest_millis), " ms", HOLD);
    report.show("the most of one wait that the server spent running", &Samples::one(worst.busiest_millis), " ms");
    report.judge(
        "server CPU for a minute in which nobody reads it",
        &Samples::one(unread),
        " µs",
        Target::at_most(100.0),
    );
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
