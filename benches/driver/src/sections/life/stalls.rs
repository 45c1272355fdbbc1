//! The longest that the large board makes another client wait as it grows and as it expires.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::board::{Board, COPY, POINT, RECENT, TODAY, Weights};
use super::watcher::Watcher;
use crate::batch::{Batch, Expect};
use crate::boards::{self, DAY, HOUR, KEY, tick};
use crate::figure::Target;
use crate::probe::HOLD;
use crate::report::progress;
use crate::resp::words;
use crate::stock;
use crate::workload::{Actor, Item, Workload, top_ten};

/// Short, since the probe also waits behind each batch of views.
const SHALLOW: usize = 32;

pub fn noise(watcher: &mut Watcher, workload: &Workload, idle: Duration) -> Result<()> {
    watcher.watch("noise: an idle, empty server", Target::default(), |_| {
        sleep(idle);
        Ok(())
    })?;
    let floor = stock::floor(&workload.views[..workload.views.len() / 4]);
    watcher.watch("noise: a stream of the floor's commands", Target::default(), |connection| {
        connection.pipeline(0..floor.events, SHALLOW, &floor.fill)
    })
}

/// Leaves the board as `Board::load` does.
pub fn growth(watcher: &mut Watcher, board: &Board) -> Result<()> {
    let views = &board.workload.views;
    let views = boards::verified(boards::one_by_one(KEY, views), KEY, views);
    board.create(&mut watcher.server.control)?;
    progress("growing the board");
    watcher.watch("growth, from empty to full", HOLD, |connection| {
        connection.pipeline(0..views.events, SHALLOW, &views.fill)?;
        connection.run(&views.verify)
    })?;
    board.complete(&mut watcher.server.control)?;

    let viral = Item(board.items);
    watcher.server.control.for_each(board.items, |index, batch| {
        batch.push(words!["HOT.VIEW", KEY, viral, Actor(index)], Expect::Int(1));
    })?;
    let delete = Batch::of(words!["HOT.DEL", KEY, viral], Expect::Success);
    change(watcher, "HOT.DEL of an item with a million marks", delete, top_ten(&board.list(Weights::DEFAULT), POINT))
}

pub fn decline(watcher: &mut Watcher, board: &Board) -> Result<()> {
    watcher.server.control.expect(words!["COPY", KEY, COPY], Expect::Int(1))?;
    watcher.server.wait_until_idle()?;
    watcher.watch("UNLINK", HOLD, |connection| connection.expect(words!["UNLINK", COPY], Expect::Int(1)).map(drop))?;
    // Empties the sliding window, so that midnight is not also the end of a step.
    watcher.server.control.run(&tick(KEY, board.noon + 11 * HOUR))?;
    watcher.server.wait_until_idle()?;
    [("midnight", 12 * HOUR), ("the day's marks expire", DAY), ("the day's list expires", 8 * DAY)]
        .into_iter()
        .try_for_each(|(name, later)| change(watcher, name, tick(KEY, board.noon + later), Expect::Length(0)))
}

/// Sends `batch`, then at once reads both windows, which must already show `list`.
fn change(watcher: &mut Watcher, name: &'static str, mut batch: Batch, list: Expect) -> Result<()> {
    for window in [TODAY, RECENT] {
        batch.push(words!["HOT.TOP", KEY, 10, "WINDOW", window, "WITHSCORES"], list.clone());
    }
    let (millis, waits) = watcher.time(&batch)?;
    watcher.record(name, HOLD, waits).answered.push(millis);
    Ok(())
}
