//! Boards with a million items.

mod first_read;
pub mod life;
pub mod shop;
mod snapshot;
mod views;

use anyhow::Result;

use super::reads::top;
use crate::boards::KEY;
use crate::rig::Rig;
use crate::workload::ranking;

/// These measurements share one board, since building it takes most of their time.
pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.large();
    views::run(rig, &workload)?;
    snapshot::run(rig, &workload)?;
    top::on_large_board(rig, KEY, &ranking(&workload.views))
}
