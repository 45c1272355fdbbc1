//! Eight short sliding windows on the wall clock, under as many views as the server will take.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::batch::{Batch, Expect, is_score};
use crate::boards::{EIGHT_WINDOWS, KEY, eight_sliding_windows};
use crate::connection::Connection;
use crate::figure::{Figure, Samples};
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::Item;

const WRITERS: usize = 50;
const DEPTH: usize = 16;
/// The flood has a warm-up and three more phases, each this long.
const PHASE: Duration = Duration::from_secs(4);
/// Long enough for a step to leave the windows in a shrunken run.
const SHORTEST_PHASE: Duration = Duration::from_millis(600);
/// Between reads, and between samples of memory.
const PAUSE: Duration = Duration::from_millis(50);
/// An event stays in a window of two one-second steps for at least this long.
const SURELY_LISTED: Duration = Duration::from_secs(1);

pub fn run(rig: &mut Rig) -> Result<()> {
    let (items, phase) = (rig.sized(1_000_000), rig.lasting(PHASE).max(SHORTEST_PHASE));
    let server = &mut rig.server;
    let empty = server.memory()?;
    server.control.call(words!["HOT.DEFINE", KEY, eight_sliding_windows("2s", "1s")])?;
    let writers = (0..WRITERS).map(|_| server.connect(0)).collect::<Result<Vec<_>>>()?;
    let reader = server.connect(0)?;
    let over = AtomicBool::new(false);
    thread::scope(|scope| {
        let writing = scope.spawn(|| write(writers, items, &over));
        let reading = scope.spawn(|| read(reader, &over));
        let peaks: Result<Vec<f64>> = (0..4).map(|_| peak_memory(server, phase)).collect();
        over.store(true, Ordering::Relaxed);
        writing.join().expect("the writers do not panic")?;
        let (millis, cut_short) = reading.join().expect("the reader does not panic")?;
        let peaks = peaks?;
        rig.report.add(&rows::FLOODED_READ, Figure::from(millis.max()).cut_short_if(cut_short));
        rig.report.add(&rows::FLOODED_MEMORY, (peaks[3] - empty) / (peaks[1] - empty));
        Ok(())
    })
}

fn peak_memory(server: &mut Server, time: Duration) -> Result<f64> {
    let (started, mut peak) = (Instant::now(), server.memory_now()?);
    while started.elapsed() < time {
        sleep(PAUSE);
        peak = peak.max(server.memory_now()?);
    }
    Ok(peak)
}

/// Keeps a pipeline in flight on each connection.
fn write(connections: Vec<Connection>, items: usize, over: &AtomicBool) -> Result<()> {
    let mut writers: Vec<_> = connections.into_iter().map(|connection| (connection, Batch::default())).collect();
    let mut random = fastrand::Rng::with_seed(1);
    while !over.load(Ordering::Relaxed) {
        for (connection, in_flight) in &mut writers {
            connection.check_replies(in_flight)?;
            *in_flight = Batch::default();
            for _ in 0..DEPTH {
                in_flight.push(words!["HOT.VIEW", KEY, Item(random.usize(..items)), "guest"], Expect::Int(1));
            }
            connection.send(in_flight.bytes())?;
        }
    }
    writers.iter_mut().try_for_each(|(connection, in_flight)| connection.check_replies(in_flight))
}

/// Reads the windows in turn, each time just after making a new item their leader. Gives the milliseconds that each
/// read waited, and whether the last one was given up.
fn read(mut connection: Connection, over: &AtomicBool) -> Result<(Samples, bool)> {
    let mut millis = Samples::default();
    for (round, window) in (1_u64..).zip(EIGHT_WINDOWS.iter().cycle()) {
        sleep(PAUSE);
        let (leader, views, added) = (format!("leader:{round}"), round * 1_000_000, Instant::now());
        connection.expect(words!["HOT.ADD", KEY, "view", leader, "editor", "VALUE", views], Expect::Int(1))?;
        let top = Batch::of(words!["HOT.TOP", KEY, 10, "WINDOW", window, "WITHSCORES"], Expect::Success);
        let asked = Instant::now();
        let reply = connection.read_in_time(&top)?;
        millis.push(asked.elapsed().as_secs_f64() * 1e3);
        let Some(reply) = reply else { return Ok((millis, true)) };

        let leads = matches!(reply.array()?, [Reply::Text(first), score, ..] if *first == leader && is_score(views as f64, score));
        ensure!(leads || added.elapsed() >= SURELY_LISTED, "{leader} does not lead {window} with {views}: {reply:?}");
        if over.load(Ordering::Relaxed) {
            break;
        }
    }
    Ok((millis, false))
}
