//! A million items come due under `expire_items` at the same moment.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::board::{self, Board};
use crate::batch::Expect;
use crate::boards::{HOUR, KEY, tick};
use crate::connection::PATIENCE;
use crate::probe::Probe;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;

const PAUSE: Duration = Duration::from_millis(10);

pub fn run(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    let (now, mut definition) = (board.last_noon + 2 * HOUR, board::definition());
    definition["expire_items"] = "1h".into();
    // This item has ended too, but it is a millisecond short of being due.
    let (survivor, control) = ("survivor", &mut rig.server.control);
    control.expect(words!["HOT.SET", KEY, survivor, "UNTIL", now - HOUR + 1], Expect::Int(1))?;
    control.expect(words!["HOT.VIEW", KEY, survivor, "guest"], Expect::Int(1))?;
    control.call(words!["HOT.DEFINE", KEY, definition])?;
    rig.server.wait_until_idle()?;

    let (control, only_the_survivor) = (&mut rig.server.control, board.rows(0, 1));
    // The probe goes on after the last deletion, until the server has freed what the items held.
    let (seconds, hold) = probe.during(|| {
        let started = Instant::now();
        control.run(&tick(KEY, now))?;
        while control.call(words!["HOT.TOTALS", KEY])? != only_the_survivor {
            ensure!(started.elapsed() < PATIENCE, "the totals never became those of the one item that is not due");
            sleep(PAUSE);
        }
        Ok(started.elapsed().as_secs_f64())
    })?;
    control.expect(words!["HOT.TOP", KEY, 10, "INVISIBLE"], Expect::items([survivor]))?;
    rig.report.add(&rows::EXPIRING_HOLD, hold);
    rig.report.add(&rows::EXPIRING_RATE, board.items as f64 / seconds);
    Ok(())
}
