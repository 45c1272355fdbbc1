//! `redis-hot sync` of a backlog to a local PostgreSQL with its default settings, from its start to its exit.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::batch::Expect;
use crate::boards::KEY;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item};

pub fn run(rig: &mut Rig) -> Result<()> {
    let (program, database) = (&rig.setup.program, &rig.setup.database);
    // Each item has a view, and every second one a like, which the next pass takes back.
    let (items, url) = (rig.sized(200_000), format!("redis://127.0.0.1:{}", rig.server.port));
    rig.server.control.call(words!["HOT.DEFINE", KEY, r#"{"drain": true}"#])?;
    for (pass, name) in ["into empty tables", "updating and deleting"].into_iter().enumerate() {
        rig.server.control.for_each(items, |index, batch| {
            // A stride that is prime to the size spreads each batch over the whole table.
            let item = Item(index * 7_919 % items);
            batch.push(words!["HOT.VIEW", KEY, item, Actor(pass)], Expect::Int(1));
            if index % 2 == 0 {
                batch.push(words![["HOT.LIKE", "HOT.UNLIKE"][pass], KEY, item, Actor(index)], Expect::Int(1));
            }
        })?;
        let started = Instant::now();
        output(Command::new(program).args(["sync", KEY, "--once", "--url", &url, "--database", database]))?;
        let rate = (items + items / 2) as f64 / started.elapsed().as_secs_f64();

        let likes = if pass == 0 { items / 2 } else { 0 };
        let sums = query(database, "SELECT sum(total), (SELECT count(*) FROM hot_states) FROM hot_counts")?;
        ensure!(sums.trim() == format!("{}|{likes}", (pass + 1) * items + likes), "the tables have {sums}");
        rig.report.add_case(&rows::SYNC_RATE, name, rate);
    }
    Ok(())
}

fn query(database: &str, sql: &str) -> Result<String> {
    output(Command::new("psql").args([database, "--no-psqlrc", "--tuples-only", "--no-align", "--command", sql]))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
