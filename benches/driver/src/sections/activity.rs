//! One actor's items and one item's actors, few and many, on top of the standard board.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::reads::repeated;
use crate::batch::{Batch, Expect};
use crate::boards::{self, HOUR, KEY, long_ago, on_event_clock, tick};
use crate::figure::{Samples, Target};
use crate::probe::{HOLD, Waits};
use crate::race;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::stock;
use crate::workload::{Actor, Item};

const PAGE: usize = 20;
const FEW: usize = 50;
const AGAINST_ZREVRANGE: Target = Target::at_most(3.0).aiming(1.5);

fn definition(actors: bool) -> Value {
    let signals = json!({
        "view": {"kind": "count", "weight": 0.3, "dedup": "day"},
        "like": {"kind": "toggle", "weight": 0.7, "actors": actors},
    });
    on_event_clock(json!({"journal": "7d", "signals": signals}))
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (workload, many, noon) = (rig.standard(), rig.sized(100_000), long_ago() + 12 * HOUR);
    rig.server.flush()?;
    rig.server.control.call(words!["HOT.DEFINE", KEY, definition(false)])?;
    rig.server.control.run(&tick(KEY, noon))?;
    boards::madd(KEY, &definition(false), &workload.views).load(&rig.server)?;
    // The nth event of each comes in the nth millisecond.
    let mut start = noon;
    for size in [FEW, many] {
        rig.server.control.for_each(size, |index, batch| {
            let (at, own) = (start + index as u64, format!("of-{size}"));
            batch.push(words!["HOT.VIEW", KEY, Item(index), own, "AT", at], Expect::Int(1));
            batch.push(words!["HOT.LIKE", KEY, Item(index), own, "AT", at], Expect::Int(1));
            batch.push(words!["HOT.LIKE", KEY, own, Actor(index), "AT", at], Expect::Int(1));
        })?;
        let newest_first = Vec::from_iter((0..size).map(|index| (Item(index), start as usize + index)));
        stock::load_sorted_set(&mut rig.server.control, &format!("of-{size}"), &newest_first)?;
        start += size as u64;
    }
    let newest_items = |size: usize| Expect::items((size - PAGE..size).rev().map(Item));
    let newest_actors = |size: usize, start: u64| {
        let row = |index: usize| {
            let cells = [Reply::Text(Actor(index).to_string()), Reply::Int(1), Reply::Int(start as i64 + index as i64)];
            Reply::Array(cells.into())
        };
        Expect::Exactly(Reply::Array((size - PAGE..size).rev().map(row).collect()))
    };

    let (mut probe, mut firsts, bot) = (rig.probe()?, Vec::new(), format!("of-{many}"));
    let mut switched_on = Batch::of(words!["HOT.DEFINE", KEY, definition(true)], Expect::Success);
    switched_on.push(words!["HOT.ACTORS", KEY, "like", bot, PAGE], newest_actors(many, noon + FEW as u64));
    let first_items = |signal| Batch::of(words!["HOT.ITEMS", KEY, signal, bot, PAGE], newest_items(many));
    for (name, batch) in [
        ("switching actors on, then HOT.ACTORS", switched_on),
        ("the first HOT.ITEMS of 100,000 likes", first_items("like")),
        ("the first HOT.ITEMS of 100,000 views", first_items("view")),
    ] {
        let mut millis = 0.0;
        let waits = probe.during(|| rig.server.control.time(&batch).map(|taken| millis = taken))?;
        firsts.push((name, millis, waits));
    }

    rig.report.table("activity", "The first 20, over ZREVRANGE");
    for (size, name, start) in [(FEW, "50", noon), (many, "100,000", noon + FEW as u64)] {
        let (times, own) = (rig.sized(30_000), format!("of-{size}"));
        let read = |name: &str, command: String, length, exactly| repeated(name, times, &command, length, exactly);
        let ways = [
            read("likes", format!("HOT.ITEMS {KEY} like {own} {PAGE}"), PAGE, newest_items(size)),
            read("views", format!("HOT.ITEMS {KEY} view {own} {PAGE}"), PAGE, newest_items(size)),
            read("actors", format!("HOT.ACTORS {KEY} like {own} {PAGE}"), PAGE, newest_actors(size, start)),
            read("range", format!("ZREVRANGE {own} 0 {}", PAGE - 1), PAGE, newest_items(size)),
            read("scored", format!("ZREVRANGE {own} 0 {} WITHSCORES", PAGE - 1), 2 * PAGE, Expect::Success),
        ];
        let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
        for (label, way, range) in [
            (format!("HOT.ITEMS of {name} likes"), "likes", "range"),
            (format!("HOT.ITEMS of {name} views"), "views", "range"),
            (format!("HOT.ACTORS of {name}"), "actors", "range"),
            (format!("HOT.ACTORS of {name}, over WITHSCORES"), "actors", "scored"),
        ] {
            rig.report.judge(label, &costs.time_ratio(way, range), "×", AGAINST_ZREVRANGE);
        }
    }

    let (mut calls, mut events) = (Samples::default(), 0);
    let waits = probe.during(|| retract(rig, &bot, &mut calls, &mut events))?;
    ensure!(events == 2 * many, "{events} events were retracted");
    firsts.push(("each HOT.RETRACT of those 200,000 events", calls.median(), waits));
    report_holds(rig, &firsts);
    rig.server.flush()
}

fn retract(rig: &mut Rig, actor: &str, millis: &mut Samples, events: &mut usize) -> Result<()> {
    loop {
        let started = std::time::Instant::now();
        let Reply::Array(reply) = rig.server.control.call(words!["HOT.RETRACT", KEY, actor])? else {
            anyhow::bail!("no map")
        };
        millis.push(started.elapsed().as_secs_f64() * 1e3);
        let [_, Reply::Int(taken), .., Reply::Int(more)] = reply[..] else { anyhow::bail!("no counts") };
        *events += taken as usize;
        if more == 0 {
            return Ok(());
        }
    }
}

fn report_holds(rig: &mut Rig, rows: &[(&str, f64, Waits)]) {
    let report = &mut rig.report;
    report.table("activity-time", "The wait of the client that asks");
    rows.iter().for_each(|(name, millis, _)| report.show(name, &Samples::one(*millis), " ms"));
    report.table("activity-stalls", "Longest wait of a second connection meanwhile");
    rows.iter().for_each(|(name, _, waits)| report.judge(name, &Samples::one(waits.longest_millis), " ms", HOLD));
}
