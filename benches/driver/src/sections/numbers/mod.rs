//! The numbers behind a list: people, totals and who lifts an item, and items that expire.

mod actors;
mod board;
mod expiring;
pub mod people;
mod totals;
pub mod year;

use anyhow::Result;

use self::board::Board;
use crate::rig::Rig;

/// These measurements share one board, since building it takes most of their time. The last one empties it.
pub fn on_large_board(rig: &mut Rig) -> Result<()> {
    let workload = rig.large();
    let mut board = Board::new(&workload);
    rig.union_millis()?;
    let probe = &mut rig.probe()?;
    board.load(&mut rig.server.control)?;
    actors::run(rig, probe, &mut board)?;
    totals::run(rig, probe, &board)?;
    expiring::run(rig, probe, &board)
}
