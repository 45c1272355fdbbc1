//! 100,000 boards on one server: what each takes, and what they cost while nobody uses them.

use std::time::Duration;

use anyhow::Result;

use crate::batch::Expect;
use crate::figure::Samples;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item};

const VIEWS_EACH: usize = 10;

pub fn run(rig: &mut Rig) -> Result<()> {
    let boards = rig.sized(100_000);
    let key = |index: usize| format!("shop:{}", index % boards);
    let before = rig.server.memory()?;
    rig.server.connect(0)?.for_each(boards, |index, batch| {
        batch.push(words!["HOT.DEFINE", key(index), "{}"], Expect::Success);
    })?;
    rig.report.add(&rows::EMPTY_BOARD, (rig.server.memory()? - before) / boards as f64);

    rig.server.control.for_each(boards * VIEWS_EACH, |index, batch| {
        batch.push(words!["HOT.VIEW", key(index), Item(index / boards), Actor(index)], Expect::Int(1));
    })?;
    rig.server.control.expect(words!["HOT.CARD", key(0)], Expect::Int(VIEWS_EACH as i64))?;
    rig.server.wait_until_idle()?;
    let idle = extra_idle_percent(rig)?;
    rig.report.add(&rows::IDLE_BOARDS, idle);
    Ok(())
}

/// The share of a core that the server uses, above what the empty spare server uses.
fn extra_idle_percent(rig: &mut Rig) -> Result<Samples> {
    let mut percent = Samples::default();
    // The runs together outlast the allocator's purging of what the last step freed.
    let time = rig.lasting(Duration::from_secs(3));
    for _ in 0..rig.runs {
        let spare_before = rig.spare.cpu_seconds()?;
        let share = rig.server.idle_share(time)?;
        let spare_share = (rig.spare.cpu_seconds()? - spare_before) / time.as_secs_f64();
        percent.push(100.0 * (share - spare_share));
    }
    Ok(percent)
}
