//! What an application sees: 50 connections, each waiting for one reply before it sends the next command.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};
use mio::{Events, Poll};
use serde_json::json;

use crate::batch::Batch;
use crate::boards::{self, KEY};
use crate::connection::{Connection, PATIENCE};
use crate::figure::{Samples, Target};
use crate::race::{TURNS, Way};
use crate::report::progress;
use crate::rig::Rig;
use crate::server::Server;
use crate::stock;
use crate::workload::View;

pub const TABLE: &str = "clients";
pub const CPU: &str = "server CPU per view";

const CLIENTS: usize = 50;

#[derive(Default)]
struct Seen {
    rate: Samples,
    cpu_micros: Samples,
    percentiles: [Samples; 2],
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let views = &workload.views[..workload.views.len() / 20];
    let ways = [boards::view(KEY, &json!({}), views), stock::recipe(views), stock::zincrby(views), stock::floor(views)];
    let mut seen: [Seen; 4] = Default::default();
    for run in 1..=rig.runs {
        progress(format_args!("run {run} of {}", rig.runs));
        rig.server.flush()?;
        let mut totals = [(); 4].map(|()| (0.0, 0.0, Samples::default()));
        for (database, way) in ways.iter().enumerate() {
            rig.server.connect(database)?.run(&way.prepare)?;
        }
        for turn in 0..TURNS {
            let part = views.len() * turn / TURNS..views.len() * (turn + 1) / TURNS;
            for (database, (way, (cpu, seconds, millis))) in ways.iter().zip(&mut totals).enumerate() {
                let mut clients = share_out(&rig.server, database, way, views, part.clone())?;
                let started = Instant::now();
                *cpu += rig.server.cpu_of(|_| drive(&mut clients, millis))?;
                *seconds += started.elapsed().as_secs_f64();
            }
        }
        for (database, (seen, (cpu, seconds, millis))) in seen.iter_mut().zip(totals).enumerate() {
            seen.rate.push(views.len() as f64 / seconds);
            seen.cpu_micros.push(cpu * 1e6 / views.len() as f64);
            for (samples, share) in seen.percentiles.iter_mut().zip([0.5, 0.99]) {
                samples.push(millis.quantile(share));
            }
            rig.server.connect(database)?.run(&ways[database].verify)?;
        }
    }

    rig.report.table(TABLE, "50 connections, no pipeline");
    rig.report.show("HOT.VIEW's rate over the recipe's", &seen[0].rate.over(&seen[1].rate), "×");
    let [ratio, floor] = [0, 3].map(|way| seen[way].cpu_micros.over(&seen[2].cpu_micros));
    let (label, target) = ("HOT.VIEW's time over a bare ZINCRBY's", Target::at_most(1.05).aiming(0.95));
    rig.report.judge_over_floor(label, &ratio, Some(floor.median()), "×", target);
    for (Way { name, .. }, seen) in ways.iter().zip(&seen).take(2) {
        rig.report.show(format_args!("{name}: views a second"), &seen.rate, "");
        for (samples, percentile) in seen.percentiles.iter().zip(["p50", "p99"]) {
            rig.report.show(format_args!("{name}: {percentile}"), samples, " ms");
        }
        rig.report.show(format_args!("{name}: {CPU}"), &seen.cpu_micros, " µs");
    }
    Ok(())
}

struct Client {
    connection: Connection,
    commands: Batch,
    /// The commands of each view that is not yet done, last view first.
    views: Vec<Range<usize>>,
    view_started: Instant,
}

impl Client {
    /// Tells whether there was a command left to send.
    fn send_next(&mut self) -> Result<bool> {
        let Some(commands) = self.views.last() else { return Ok(false) };
        self.connection.send(self.commands.command(commands.start))?;
        Ok(true)
    }

    fn receive(&mut self, millis: &mut Samples) -> Result<()> {
        let reply = self.connection.receive()?;
        let commands = self.views.last_mut().expect("a reply follows a command");
        self.commands.check(commands.start, &reply)?;
        commands.start += 1;
        if commands.start == commands.end {
            self.views.pop();
            millis.push(self.view_started.elapsed().as_secs_f64() * 1e3);
            self.view_started = Instant::now();
        }
        Ok(())
    }
}

/// An actor keeps to one connection, so that its views stay in order and each reply is known.
fn share_out(server: &Server, database: usize, way: &Way, views: &[View], part: Range<usize>) -> Result<Vec<Client>> {
    let client = |number| {
        let (mut commands, mut own) = (Batch::default(), Vec::new());
        for index in part.clone().filter(|&index| views[index].actor.0 % CLIENTS == number) {
            let first = commands.len();
            (way.fill)(index..index + 1, &mut commands);
            own.push(first..commands.len());
        }
        own.reverse();
        Ok(Client { connection: server.connect(database)?, commands, views: own, view_started: Instant::now() })
    };
    (0..CLIENTS).map(client).collect()
}

/// Adds the milliseconds that each view took, all its commands together.
fn drive(clients: &mut [Client], millis: &mut Samples) -> Result<()> {
    let (mut poll, mut ready) = (Poll::new()?, Events::with_capacity(CLIENTS));
    let mut busy = 0;
    for (number, client) in clients.iter_mut().enumerate() {
        client.connection.watch(&poll, number)?;
        client.view_started = Instant::now();
        busy += usize::from(client.send_next()?);
    }
    while busy > 0 {
        poll.poll(&mut ready, Some(PATIENCE))?;
        ensure!(!ready.is_empty(), "the server stopped answering");
        for event in &ready {
            let client = &mut clients[event.token().0];
            client.receive(millis)?;
            busy -= usize::from(!client.send_next()?);
        }
    }
    Ok(())
}
