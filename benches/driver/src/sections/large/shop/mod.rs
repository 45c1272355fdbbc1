//! The large board as a shop, with lists that use formulas, filters, spans, groups, a viewer and the time.

mod catalog;
mod gravity;
mod lists;
mod personal;

use anyhow::Result;

use self::catalog::Catalog;
use crate::rig::Rig;

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.large();
    let mut catalog = Catalog::new(&workload);
    rig.union_millis()?;
    let mut probe = rig.probe()?;
    catalog.load(&mut rig.server.control, &workload)?;
    lists::first_reads(rig, &mut probe, &catalog)?;
    personal::run(rig, &catalog, &workload)?;
    lists::reads_again(rig, &mut catalog, &workload)?;
    gravity::run(rig, &mut probe, &catalog)
}
