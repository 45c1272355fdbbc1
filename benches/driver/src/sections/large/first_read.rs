//! The reads that are timed just after a change to every item.

use anyhow::{Context, Result};

use crate::batch::{Batch, Expect};
use crate::probe::Probe;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Item, score, scored};

pub const TOP: usize = 200;
const PAGE: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Read {
    Top,
    Rank,
    Page,
    TopInMulti,
}

impl Read {
    pub const ALL: [Read; 4] = [Read::Top, Read::Rank, Read::Page, Read::TopInMulti];

    fn name(self) -> &'static str {
        match self {
            Read::Top => "the top 200",
            Read::Rank => "a rank in the middle",
            Read::Page => "a page in the middle",
            Read::TopInMulti => "the top 200 in `MULTI`",
        }
    }

    /// `change`, followed by this read of a window that must then hold `list`, with scores in units of `point`.
    pub fn after(self, mut change: Batch, key: &str, window: &str, list: &[(Item, usize)], point: f64) -> Batch {
        let middle = list.len() / 2;
        let top = words!["HOT.TOP", key, TOP, "WINDOW", window, "WITHSCORES"];
        match self {
            Read::Top => change.push(top, scored(&list[..TOP], point)),
            Read::Rank => {
                let (item, points) = list[middle];
                let details = Expect::Ranked(middle + 1, score(points, point));
                change.push(words!["HOT.GET", key, item, "WINDOW", window], details);
            }
            Read::Page => {
                let page = scored(&list[middle..][..PAGE], point);
                change.push(words!["HOT.TOP", key, PAGE, "OFFSET", middle, "WINDOW", window, "WITHSCORES"], page);
            }
            Read::TopInMulti => {
                change.push(words!["MULTI"], Expect::Success);
                change.push(top, Expect::Success);
                change.push(words!["EXEC"], Expect::Each(vec![scored(&list[..TOP], point)]));
            }
        }
        change
    }
}

/// Times each kind of read after a change of its own, since one read may do work for the next.
/// `stage` prepares a round, numbered from 1, and returns the change and the read to time.
pub fn time_each_read(
    rig: &mut Rig,
    probe: &mut Probe,
    change: &str,
    mut stage: impl FnMut(&mut Server, usize, Read) -> Result<Batch>,
) -> Result<()> {
    let union_millis = rig.union_millis()?;
    for (round, read) in (1..).zip(Read::ALL) {
        let name = format!("{} after {change}", read.name());
        let batch = stage(&mut rig.server, round, read)?;
        let (millis, hold) = probe.time(&mut rig.server.control, &batch).with_context(|| name.clone())?;
        let row = if matches!(read, Read::Top | Read::TopInMulti) { rows::FIRST_TOP } else { rows::FIRST_DEEP_READ };
        rig.report.add_case(&row, &name, millis / union_millis);
        if matches!(read, Read::Top | Read::Page) {
            rig.report.add_case(&rows::FIRST_WAIT, &name, millis);
        }
        // A read in a transaction may not wait, so it holds the server for as long as it takes.
        if read != Read::TopInMulti {
            rig.report.add_case(&rows::READ_HOLD, &name, hold);
        }
    }
    Ok(())
}
