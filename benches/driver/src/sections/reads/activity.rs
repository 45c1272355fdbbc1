//! One actor's items and one item's actors, few and many, on top of the standard board.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::batch::{Batch, Expect};
use crate::boards::{self, HOUR, KEY, long_ago, on_event_clock, tick};
use crate::connection::Connection;
use crate::race::{self, Way};
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::stock;
use crate::workload::{Actor, Item};

const PAGE: usize = 20;
const FEW: usize = 50;

fn definition(actors: bool) -> Value {
    let signals = json!({
        "view": {"kind": "count", "weight": 0.3, "dedup": "day"},
        "like": {"kind": "toggle", "weight": 0.7, "actors": actors},
    });
    on_event_clock(json!({"journal": "7d", "signals": signals}))
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (workload, many, noon) = (rig.standard(), rig.sized(100_000), long_ago() + 12 * HOUR);
    let mut probe = rig.probe()?;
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

    let bot = format!("of-{many}");
    let mut switched_on = Batch::of(words!["HOT.DEFINE", KEY, definition(true)], Expect::Success);
    switched_on.push(words!["HOT.ACTORS", KEY, "like", bot, PAGE], newest_actors(many, noon + FEW as u64));
    let first_items = |signal| Batch::of(words!["HOT.ITEMS", KEY, signal, bot, PAGE], newest_items(many));
    for (name, batch) in [
        ("`HOT.ACTORS` after `actors` is switched on", switched_on),
        ("the first `HOT.ITEMS` of 100,000 likes", first_items("like")),
        ("the first `HOT.ITEMS` of 100,000 views", first_items("view")),
    ] {
        rig.report.add_case(&rows::READ_HOLD, name, probe.time(&mut rig.server.control, &batch)?.1);
    }

    for (size, name, start) in [(FEW, "50", noon), (many, "100,000", noon + FEW as u64)] {
        let (times, own) = (rig.sized(15_000), format!("of-{size}"));
        let read = |name: &str, command: String, length, exactly| Way::repeated(name, times, &command, length, exactly);
        let ways = [
            read("likes", format!("HOT.ITEMS {KEY} like {own} {PAGE}"), PAGE, newest_items(size)),
            read("views", format!("HOT.ITEMS {KEY} view {own} {PAGE}"), PAGE, newest_items(size)),
            read("actors", format!("HOT.ACTORS {KEY} like {own} {PAGE}"), PAGE, newest_actors(size, start)),
            read("range", format!("ZREVRANGE {own} 0 {}", PAGE - 1), PAGE, newest_items(size)),
            read("scored", format!("ZREVRANGE {own} 0 {} WITHSCORES", PAGE - 1), 2 * PAGE, Expect::Success),
        ];
        let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
        for (label, way, range) in [
            (format!("`HOT.ITEMS` of {name} likes"), "likes", "range"),
            (format!("`HOT.ITEMS` of {name} views"), "views", "range"),
            (format!("`HOT.ACTORS` of {name}"), "actors", "range"),
            (format!("`HOT.ACTORS` of {name}, against `WITHSCORES`"), "actors", "scored"),
        ] {
            rig.report.add_case(&rows::ACTIVITY, label, costs.time_ratio(way, range));
        }
    }

    let (events, hold) = probe.during(|| retract(&mut rig.server.control, &bot))?;
    ensure!(events == 2 * many as i64, "{events} events were retracted");
    rig.report.add_case(&rows::WRITE_HOLD, "each `HOT.RETRACT` of an actor with 200,000 events", hold);
    Ok(())
}

/// Retracts all of an actor's events, and returns their number.
fn retract(connection: &mut Connection, actor: &str) -> Result<i64> {
    let mut events = 0;
    loop {
        let reply = connection.call(words!["HOT.RETRACT", KEY, actor])?;
        let [_, Reply::Int(taken), .., Reply::Int(more)] = reply.array()? else {
            bail!("HOT.RETRACT replied {reply:?}")
        };
        events += taken;
        if *more == 0 {
            return Ok(events);
        }
    }
}
