//! Reads of a 30 MB board under a `maxmemory` of 50 MB. Each list fits in the free memory, but all together do not.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::KEY;
use crate::connection::READ_LIMIT;
use crate::figure::Figure;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, Item};

// These sizes never shrink, since a connection's buffers would fill a much smaller `maxmemory`.
const BOARD_BYTES: f64 = 30e6;
const MAXMEMORY_BYTES: usize = 50_000_000;
const PRICES: usize = 100;
const READS: usize = 12;

pub fn run(rig: &mut Rig) -> Result<()> {
    let server = &mut rig.server;
    for policy in ["allkeys-lru", "noeviction"] {
        let items = load(server)?;
        let evicted_before = evicted_keys(server)?;
        server.control.call(words!["CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", MAXMEMORY_BYTES])?;
        let (mut refused, mut answered) = (0, true);
        for price in PRICES - READS..PRICES {
            let count = Expect::Int((items / PRICES * price) as i64);
            let read = Batch::of(words!["HOT.CARD", KEY, "FILTER", ".price < $p", "PARAM", "p", price], count);
            let Some(reply) = read_among_writes(server, &read, price, &mut refused)? else {
                answered = false;
                break;
            };
            // An evicted board has no right answer.
            if evicted_keys(server)? > evicted_before {
                break;
            }
            if is_oom(&reply) {
                refused += 1;
            } else {
                read.check(0, &reply)?;
            }
        }
        server.control.call(words!["CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", 0])?;
        let lost = evicted_keys(server)? - evicted_before + refused as f64;
        rig.report.add_case(&rows::LOST_TO_READS, format!("`{policy}`"), Figure::from(lost).cut_short_if(!answered));
    }
    Ok(())
}

/// Adds items until the board has its size, and returns their number. Each price has the same number of items.
fn load(server: &mut Server) -> Result<usize> {
    const AT_ONCE: usize = 50 * PRICES;
    server.flush()?;
    let (empty, mut items) = (server.memory()?, 0);
    server.control.call(words!["HOT.DEFINE", KEY, json!({"fields": {"price": "number"}})])?;
    while server.memory_now()? - empty < BOARD_BYTES {
        server.control.for_each(AT_ONCE, |index, batch| {
            let item = Item(items + index);
            batch.push(words!["HOT.SET", KEY, item, "DATA", json!({"price": index % PRICES})], Expect::Int(1));
            batch.push(words!["HOT.VIEW", KEY, item, Actor(item.0 / 10)], Expect::Int(1));
        })?;
        items += AT_ONCE;
    }
    server.wait_until_idle()?;
    Ok(items)
}

/// Sends views while the read waits and once after it, and adds those that get `OOM` to `refused`.
/// Returns the read's reply, if it came in time.
fn read_among_writes(server: &mut Server, read: &Batch, round: usize, refused: &mut usize) -> Result<Option<Reply>> {
    let (mut reader, started) = (server.connect(0)?, Instant::now());
    reader.send(read.bytes())?;
    loop {
        let reply = reader.receive_within(Duration::from_millis(1))?;
        let actor = format!("guest:{round}:{}", started.elapsed().as_micros());
        server.control.send(Batch::of(words!["HOT.VIEW", KEY, Item(0), actor], Expect::Success).bytes())?;
        let written = server.control.receive()?;
        *refused += usize::from(is_oom(&written));
        let is_evicted = matches!(&written, Reply::Error(error) if error.starts_with("NOBOARD"));
        ensure!(written == Reply::Int(1) || is_oom(&written) || is_evicted, "wrong reply to HOT.VIEW: {written:?}");
        if reply.is_some() || started.elapsed() > READ_LIMIT {
            return Ok(reply);
        }
    }
}

fn is_oom(reply: &Reply) -> bool {
    matches!(reply, Reply::Error(error) if error.starts_with("OOM"))
}

fn evicted_keys(server: &mut Server) -> Result<f64> {
    server.info("stats")?.number("evicted_keys")
}
