//! A log of real events, which the user supplies, on many boards at once.

use std::fs;

use anyhow::{Context, Result, bail};

use crate::batch::{Batch, Expect};
use crate::race::{self, FLOOR, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::stock::ZINCRBY;

const ADD: &str = "HOT.ADD and HOT.UNDO";
/// A short log is sent to as many boards as make up this many events.
const EVENTS: usize = 1_000_000;

struct Event<'a> {
    /// The command's name, and what follows the key.
    words: [&'a str; 6],
    counts: bool,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (events, definition) = rig.real_events.as_ref().context("no log was given")?;
    let [log, definition] =
        [events, definition].map(|path| fs::read_to_string(path).context(path.display().to_string()));
    let (log, definition) = (log?, definition?);
    let mut events = log.lines().skip(1).map(parse).collect::<Result<Vec<_>>>()?;
    // One board shows which events count, and all the others must agree with it.
    rig.server.control.call(words!["HOT.DEFINE", "first", definition])?;
    for Event { words: [name, rest @ ..], counts } in &mut events {
        let mut batch = Batch::default();
        batch.push_with(words![name, "first"], rest, Expect::Success);
        rig.server.control.send(batch.bytes())?;
        *counts = rig.server.control.receive()?.int()? == 1;
    }

    let (events, boards) = (&events, rig.sized(EVENTS).div_ceil(events.len().max(1)));
    let way = |name, push: fn(usize, &Event, &mut Batch)| {
        Way::new(name, boards * events.len(), move |index, batch| push(index % boards, &events[index / boards], batch))
    };
    let mut module = way(ADD, |board, Event { words: [name, rest @ ..], counts }, batch| {
        batch.push_with(words![name, board], rest, Expect::counted(*counts));
    });
    let mut floor = way(FLOOR, |board, Event { words: [_, rest @ ..], counts }, batch| {
        let name = if *counts { "FLOOR.VIEW" } else { "FLOOR.SEEN" };
        batch.push_with(words![name, board], rest, Expect::counted(*counts));
    });
    let zincrby = way(ZINCRBY, |board, Event { words: [name, _, item, ..], .. }, batch| {
        batch.push(words!["ZINCRBY", board, if *name == "HOT.ADD" { 1 } else { -1 }, item], Expect::Success);
    });
    for board in 0..boards {
        module.prepare.push(words!["HOT.DEFINE", board, definition], Expect::Success);
        module.end_turn.push(words!["HOT.TOP", board, 10], Expect::Success);
        floor.prepare.push(words!["SET", board, 1], Expect::Success);
    }
    let costs = race::from_empty(&mut rig.server, vec![module, zincrby, floor], rig.runs)?;

    rig.report.add(&rows::REAL_EVENTS, costs.time_ratio_with_floor(ADD, ZINCRBY));
    Ok(())
}

fn parse(line: &str) -> Result<Event<'_>> {
    let words = match line.split(',').collect::<Vec<_>>()[..] {
        [time, "add", signal, item, actor] => ["HOT.ADD", signal, item, actor, "AT", time],
        [time, "undo", signal, item, actor] => ["HOT.UNDO", signal, item, actor, "AT", time],
        _ => bail!("not a line of time,op,signal,item,actor with add or undo as its op: {line}"),
    };
    Ok(Event { words, counts: false })
}
