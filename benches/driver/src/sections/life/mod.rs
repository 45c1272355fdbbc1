//! One large board, from empty until all of it has expired. The stalls and the waits are measured along the way.

mod board;
mod stalls;
mod waits;
mod watcher;

use std::time::Duration;

use anyhow::Result;

use self::board::Board;
use self::waits::Readers;
use self::watcher::Watcher;
use super::Section::{self, Stalls, Waits};
use crate::resp::words;
use crate::rig::Rig;

pub const SECTIONS: [Section; 2] = [Stalls, Waits];

pub fn run(rig: &mut Rig, sections: &[Section]) -> Result<()> {
    let workload = rig.large();
    let board = Board::new(&workload);
    let idle = rig.lasting(Duration::from_secs(5));
    let with_stalls = sections.contains(&Stalls);
    let mut readers = sections.contains(&Waits).then(|| Readers::new(&mut rig.server, &board, rig.runs)).transpose()?;

    let mut watcher = Watcher::new(rig.probe()?, &mut rig.server);
    for _ in 0..rig.long_runs {
        watcher.server.flush()?;
        if with_stalls {
            stalls::noise(&mut watcher, &workload, idle)?;
            stalls::growth(&mut watcher, &board)?;
        } else {
            board.load(&mut watcher.server.control)?;
        }
        if let Some(readers) = &mut readers {
            watcher.server.control.call(words!["SAVE"])?;
            readers.after_untils(&mut watcher, &board)?;
            readers.after_reweighting(&mut watcher, &board)?;
            readers.after_step_ends(&mut watcher, &board)?;
        }
        if with_stalls {
            stalls::decline(&mut watcher, &board)?;
        }
        // Last, so that all the rest happens to a board that grew in place.
        if let Some(readers) = &mut readers {
            readers.after_restarts(&mut watcher, &board)?;
        }
    }

    watcher.report(&mut rig.report);
    if let Some(readers) = readers {
        readers.report(&mut rig.report);
    }
    rig.server.flush()
}
