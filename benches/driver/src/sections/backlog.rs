//! A `HOT.DRAIN` should cost its batch, however many rows wait behind it.

use anyhow::{Result, ensure};

use crate::batch::Expect;
use crate::connection::Connection;
use crate::figure::Samples;
use crate::resp::words;
use crate::rig::Rig;
use crate::workload::{Actor, Item};

const BATCHES: usize = 10;

pub fn run(rig: &mut Rig) -> Result<()> {
    let rows = rig.sized(1000);
    let queues = [("short", rows * BATCHES), ("long", rig.sized(1_000_000))];
    rig.server.flush()?;
    let mut cursors = ["0", "0"].map(String::from);
    let mut micros: [Samples; 2] = Default::default();
    for (key, _) in queues {
        rig.server.control.call(words!["HOT.DEFINE", key, r#"{"drain": true}"#])?;
    }
    for run in 0..rig.runs {
        for (key, length) in queues {
            // Later runs put back only what the one before took.
            rig.server.control.for_each(if run == 0 { length } else { rows * BATCHES }, |index, batch| {
                batch.push(words!["HOT.VIEW", key, Item(run * length + index), Actor(index / 10)], Expect::Int(1));
            })?;
        }
        rig.server.wait_until_idle()?;
        let mut seconds = [0.0; 2];
        for _ in 0..BATCHES {
            for (((key, _), cursor), seconds) in queues.iter().zip(&mut cursors).zip(&mut seconds) {
                *seconds += rig.server.cpu_of(|server| drain(&mut server.control, key, cursor, rows))?;
            }
        }
        for (micros, seconds) in micros.iter_mut().zip(seconds) {
            micros.push(seconds * 1e6 / BATCHES as f64);
        }
    }
    rig.report.table("backlog", "HOT.DRAIN of 1,000 rows, after a cursor");
    rig.report.show("with 10,000 rows waiting", &micros[0], " µs");
    rig.report.show("with a million rows waiting", &micros[1], " µs");
    Ok(())
}

fn drain(connection: &mut Connection, key: &str, cursor: &mut String, rows: usize) -> Result<()> {
    let batch = connection.call(words!["HOT.DRAIN", key, "AFTER", cursor, "COUNT", rows])?;
    let drained = batch.field("counts")?.array()?.len();
    ensure!(drained == rows, "HOT.DRAIN gave {drained} rows of {rows}");
    batch.field("cursor")?.text().map(|next| *cursor = next.into())
}
