//! Boards with segments: what an event and a read cost there, and what very many values cost.

mod audience;
mod first_read;
mod leaders;
mod many_values;
mod reads;
mod views;

use anyhow::Result;

use self::audience::Audience;
use crate::rig::Rig;

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let audience = Audience::new(workload.population, rig.sized(5_000));
    views::run(rig, &workload, &audience)?;
    reads::run(rig, &workload, &audience)?;
    first_read::run(rig, &audience)?;
    many_values::run(rig)
}
