//! One large board, from empty until all of it has expired. Holds and first reads are measured along the way.

mod board;
mod changes;
mod stalls;

use anyhow::Result;

use self::board::Board;
use crate::resp::words;
use crate::rig::Rig;

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.large();
    let board = Board::new(&workload);
    rig.union_millis()?;
    let probe = &mut rig.probe()?;

    stalls::growth(rig, probe, &board)?;
    rig.server.control.call(words!["SAVE"])?;
    changes::untils(rig, probe, &board)?;
    changes::new_weights(rig, probe, &board)?;
    changes::step_ends(rig, probe, &board)?;
    stalls::decline(rig, probe, &board)?;
    // The restarts come last, so that everything else happens to a board that grew in place.
    changes::restarts(rig, probe, &board)
}
