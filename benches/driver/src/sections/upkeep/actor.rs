//! `HOT.MERGE` and `HOT.FORGET` of an actor who has viewed and liked 100,000 items, and of one with ten times as many.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::batch::Expect;
use crate::boards::KEY;
use crate::connection::DEEP;
use crate::figure::{Figure, Samples};
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::Item;

/// Nothing can interrupt these commands, so a slow module gets fewer runs.
const TIME_LIMIT: Duration = Duration::from_secs(20);

pub fn run(rig: &mut Rig) -> Result<()> {
    let started = Instant::now();
    let [mut merging, mut forgetting]: [[Samples; 2]; 2] = Default::default();
    for _ in (0..rig.runs).take_while(|_| started.elapsed() < TIME_LIMIT) {
        for (size, items) in [rig.sized(100_000), rig.sized(1_000_000)].into_iter().enumerate() {
            let server = &mut rig.server;
            load(server, items)?;
            merging[size].push(millis_of(server, words!["HOT.MERGE", KEY, "guest", "member"], items)?);
            server.control.expect(words!["HOT.VIEW", KEY, Item(items - 1), "member"], Expect::Int(0))?;
            forgetting[size].push(millis_of(server, words!["HOT.FORGET", KEY, "member"], items)?);
            server.control.expect(words!["HOT.VIEW", KEY, Item(items - 1), "member"], Expect::Int(1))?;
        }
    }
    for (name, [few, many]) in [("`HOT.MERGE`", merging), ("`HOT.FORGET`", forgetting)] {
        rig.report.add_case(&rows::HEAVY_ACTOR, name, Figure::ratio(&many, &few, " ms"));
    }
    Ok(())
}

fn load(server: &mut Server, items: usize) -> Result<()> {
    server.flush()?;
    server.control.pipeline(0..items, DEEP, |numbers, batch| {
        let pairs = Vec::from_iter(numbers.clone().flat_map(|number| [Item(number).to_string(), "guest".into()]));
        for signal in ["view", "like"] {
            let replies = Expect::Exactly(Reply::Array(vec![Reply::Int(1); numbers.len()]));
            batch.push_with(words!["HOT.MADD", KEY, signal, numbers.len()], &pairs, replies);
        }
    })?;
    server.wait_until_idle()
}

/// The server's CPU time for a command that must reply `likes`, with any work that it leaves for the background.
fn millis_of(server: &mut Server, command: &[&dyn std::fmt::Display], likes: usize) -> Result<f64> {
    let seconds = server.cpu_of(|server| {
        server.control.expect(command, Expect::Int(likes as i64))?;
        server.wait_until_idle()
    });
    Ok(seconds? * 1e3)
}
