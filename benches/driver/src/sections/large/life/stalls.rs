//! The longest that the large board holds the server as it grows and as it expires.

use anyhow::Result;

use super::board::{Board, COPY, POINT, RECENT, TODAY, Weights};
use crate::batch::{Batch, Expect};
use crate::boards::{self, DAY, HOUR, KEY, tick};
use crate::probe::{Probe, SHALLOW};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows::WRITE_HOLD;
use crate::workload::{Actor, Item, top_ten};

pub fn growth(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let (views, control) = (&board.workload.views, &mut rig.server.control);
    let views = boards::verified(boards::one_by_one(KEY, views), KEY, views);
    board.create(control)?;
    let ((), hold) = probe.during(|| {
        control.pipeline(0..views.events, SHALLOW, &views.fill)?;
        control.run(&views.verify)
    })?;
    rig.report.add_case(&WRITE_HOLD, "growth, from empty to full", hold);
    board.complete(control)?;

    let viral = Item(board.items);
    control.for_each(board.items, |index, batch| {
        batch.push(words!["HOT.VIEW", KEY, viral, Actor(index)], Expect::Int(1));
    })?;
    let delete = Batch::of(words!["HOT.DEL", KEY, viral], Expect::Success);
    let list = top_ten(&board.list(Weights::DEFAULT), POINT);
    change(rig, probe, "`HOT.DEL` of an item with a million marks", delete, list)
}

pub fn decline(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let server = &mut rig.server;
    server.control.expect(words!["COPY", KEY, COPY], Expect::Int(1))?;
    server.wait_until_idle()?;
    let (_, hold) = probe.time(&mut server.control, &Batch::of(words!["UNLINK", COPY], Expect::Int(1)))?;
    rig.report.add_case(&WRITE_HOLD, "`UNLINK`", hold);
    // This tick empties the sliding window, so that midnight is not also the end of a step.
    server.control.run(&tick(KEY, board.noon + 11 * HOUR))?;
    server.wait_until_idle()?;
    [("midnight", 12 * HOUR), ("the day's marks expire", DAY), ("the day's list expires", 8 * DAY)]
        .into_iter()
        .try_for_each(|(name, later)| change(rig, probe, name, tick(KEY, board.noon + later), Expect::Length(0)))
}

/// Sends `batch`, then at once reads both windows, which must already show `list`.
fn change(rig: &mut Rig, probe: &mut Probe, name: &str, mut batch: Batch, list: Expect) -> Result<()> {
    for window in [TODAY, RECENT] {
        batch.push(words!["HOT.TOP", KEY, 10, "WINDOW", window, "WITHSCORES"], list.clone());
    }
    let (_, hold) = probe.time(&mut rig.server.control, &batch)?;
    rig.report.add_case(&WRITE_HOLD, name, hold);
    Ok(())
}
