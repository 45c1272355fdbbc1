//! The memory that it takes to replay an AOF in which nearly every event has long expired.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::batch::{Batch, Expect};
use crate::boards::{EIGHT_WINDOWS, KEY, MINUTE, eight_sliding_windows, long_ago, on_event_clock};
use crate::connection::PATIENCE;
use crate::figure::Samples;
use crate::resp::words;
use crate::rig::{Durability, Rig};
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, Item, View, ranking, top_ten};

const MINUTES: usize = 150;
const WINDOW_MINUTES: usize = 5;
/// A server that is loading answers other clients once in about a thousand commands. Fewer samples than one in this
/// many could hide the peak.
const VIEWS_PER_SAMPLE: usize = 50_000;

pub fn run(rig: &mut Rig) -> Result<()> {
    let (per_minute, items) = (rig.sized(3000), rig.sized(1_000_000));
    let mut random = fastrand::Rng::with_seed(1);
    let view = |_| View { item: Item(random.usize(..items)), actor: Actor(0), counts: true };
    let views: Vec<View> = (0..MINUTES * per_minute).map(view).collect();
    let list = ranking(&views[(MINUTES - WINDOW_MINUTES) * per_minute..]);
    let mut verify = Batch::default();
    for window in EIGHT_WINDOWS {
        verify.push(words!["HOT.TOP", KEY, 10, "WINDOW", window, "WITHSCORES"], top_ten(&list, 1.0));
        verify.push(words!["HOT.CARD", KEY, "WINDOW", window], Expect::Int(list.len() as i64));
    }

    rig.set_durability(Durability { aof: true, replica: false })?;
    let server = &mut rig.server;
    let empty = server.memory()?;
    live(server, &views, per_minute)?;
    server.control.run(&verify)?;
    server.wait_until_idle()?;
    let live_bytes = server.memory()? - empty;

    let while_loading = replay(server)?;
    let samples = while_loading.0.len();
    ensure!(samples >= views.len() / VIEWS_PER_SAMPLE, "memory was sampled only {samples} times during the replay");
    let peak = while_loading.0.into_iter().fold(server.memory_now()?, f64::max) - empty;
    server.control.run(&verify)?;
    rig.report.add(&rows::AOF_PEAK, peak / live_bytes);
    Ok(())
}

/// Sends the views, spread evenly over the event clock, and reads every window once a minute.
fn live(server: &Server, views: &[View], per_minute: usize) -> Result<()> {
    let (mut connection, start) = (server.connect(0)?, long_ago());
    let definition = on_event_clock(eight_sliding_windows(&format!("{WINDOW_MINUTES}m"), "1m"));
    connection.call(words!["HOT.DEFINE", KEY, definition])?;
    for (minute, views) in (0..).zip(views.chunks(per_minute)) {
        connection.for_each(views.len(), |index, batch| {
            let time = start + minute * MINUTE + index as u64 * MINUTE / per_minute as u64;
            batch.push(words!["HOT.VIEW", KEY, views[index].item, "guest", "AT", time], Expect::Int(1));
        })?;
        for window in EIGHT_WINDOWS {
            connection.expect(words!["HOT.TOP", KEY, 10, "WINDOW", window], Expect::Length(10))?;
        }
    }
    Ok(())
}

/// Has the server drop its data and load the AOF, and gives the memory in use at moments during that.
fn replay(server: &mut Server) -> Result<Samples> {
    let (mut connection, load) = (server.connect(0)?, Batch::of(words!["DEBUG", "LOADAOF"], Expect::Success));
    connection.send(load.bytes())?;
    let (started, mut bytes) = (Instant::now(), Samples::default());
    loop {
        if server.info("persistence")?.text("loading") == Some("1") {
            bytes.push(server.memory_now()?);
        } else if let Some(reply) = connection.receive_within(Duration::from_millis(1))? {
            load.check(0, &reply)?;
            return Ok(bytes);
        }
        ensure!(started.elapsed() < PATIENCE, "the replay does not end");
    }
}
