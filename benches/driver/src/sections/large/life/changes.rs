//! The changes that make a board rebuild a list, each followed by the first read of that list.

use anyhow::Result;

use super::board::{Board, COPY, POINT, RECENT, TODAY, Weights};
use crate::batch::{Batch, Expect};
use crate::boards::{HOUR, KEY, tick};
use crate::probe::Probe;
use crate::resp::words;
use crate::rig::Rig;
use crate::sections::large::first_read::{Read, TOP, time_each_read};
use crate::server::Server;
use crate::workload::{Actor, Item, ranked};

/// Works on a copy of the board. One item in a hundred has no `UNTIL`, which leaves a list to read.
pub fn untils(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let stays = |index: usize| index % 100 == 99;
    let mut list = board.list(Weights::DEFAULT);
    list.retain(|(item, _)| stays(item.0));
    rig.server.control.expect(words!["COPY", KEY, COPY], Expect::Int(1))?;
    time_each_read(rig, probe, "every `UNTIL` at once", |server, round, read| {
        let until = board.noon + 1000 * round as u64;
        server.control.for_each(board.items, |index, batch| {
            if !stays(index) {
                batch.push(words!["HOT.SET", COPY, Item(index), "UNTIL", until], Expect::Int(1));
            }
        })?;
        bring_to_rest(server, COPY, board)?;
        Ok(read.after(tick(COPY, until), COPY, TODAY, &list, POINT))
    })?;
    rig.server.control.expect(words!["DEL", COPY], Expect::Int(1)).map(drop)
}

pub fn new_weights(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    time_each_read(rig, probe, "new weights", |server, round, read| {
        let weights = weights_of(round);
        bring_to_rest(server, KEY, board)?;
        let define = Batch::of(words!["HOT.DEFINE", KEY, weights.definition()], Expect::Success);
        Ok(read.after(define, KEY, TODAY, &board.list(weights), POINT))
    })
}

/// Follows `new_weights`. Every item is in the step that ends, and in another order in the step that stays.
pub fn step_ends(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let items = board.items;
    rig.server.control.run(&tick(KEY, board.noon + HOUR))?;
    time_each_read(rig, probe, "the end of a step", |server, round, read| {
        let views = |index: usize| items / (1 + (index + round * items / 5) % items);
        server.control.for_each(items, |index, batch| {
            let actor = Actor((1 + round) * items + index / 10);
            batch.push(words!["HOT.ADD", KEY, "view", Item(index), actor, "VALUE", views(index)], Expect::Int(1));
        })?;
        bring_to_rest(server, KEY, board)?;
        let list = ranked((0..items).map(|index| views(index) * weights_of(Read::ALL.len()).view));
        Ok(read.after(tick(KEY, board.noon + (1 + round as u64) * HOUR), KEY, RECENT, &list, POINT))
    })
}

/// Loads an RDB file of the board as it was built. The wait starts when loading ends.
pub fn restarts(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let list = board.list(Weights::DEFAULT);
    time_each_read(rig, probe, "a restart", |server, _, read| {
        let batch = read.after(Batch::default(), KEY, TODAY, &list, POINT);
        server.flush()?;
        server.control.call(words!["DEBUG", "RELOAD", "NOSAVE", "NOFLUSH"])?;
        Ok(batch)
    })
}

/// Each round changes every score, and lifts the liked items further.
fn weights_of(round: usize) -> Weights {
    Weights { view: Weights::DEFAULT.view + round, like: 2000 * round }
}

/// A change must meet a board with every item listed, whose lists are in use and which has no work left over.
fn bring_to_rest(server: &mut Server, key: &str, board: &Board) -> Result<()> {
    for window in [TODAY, RECENT] {
        server.control.expect(words!["HOT.CARD", key, "WINDOW", window], Expect::Int(board.items as i64))?;
        server.control.expect(words!["HOT.TOP", key, TOP, "WINDOW", window], Expect::Length(TOP))?;
    }
    server.wait_until_idle()
}
