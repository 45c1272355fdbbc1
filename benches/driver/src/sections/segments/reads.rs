//! The top ten of each city in turn, against the board's top ten, with the same views between the reads.
//!
//! Ten views cost far more than a read, and would hide it in the server's CPU time. So the figure comes from the
//! server's own account of the time that it spent in `HOT.TOP`.

use std::collections::HashMap;

use anyhow::Result;

use super::audience::{Audience, CITY, Segment};
use super::leaders::{Leaders, TOP};
use crate::batch::{Batch, Expect};
use crate::boards::KEY;
use crate::connection::DEEP;
use crate::figure::{Figure, Samples, rounded};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, View, Workload};

/// The copy of the board whose plain list is read.
const TWIN: &str = "twin";
const VIEWS_BETWEEN: usize = 10;
/// A round reads every city once. A run is the median of its rounds, since a command's time includes any preemption.
const ROUNDS: usize = 3;

/// The views so far, and the lists that they must have made.
struct Traffic<'a> {
    workload: &'a Workload,
    audience: &'a Audience,
    next_actor: usize,
    board: Leaders,
    cities: HashMap<Segment, Leaders>,
}

impl Traffic<'_> {
    fn count(&mut self, view: View) {
        let [_, city, _] = self.audience.visitor(view.actor);
        self.board.count(view.item);
        self.cities.entry(city).or_default().count(view.item);
    }

    /// A view that counts, by a new actor from any city but this one.
    fn view_outside(&mut self, city: Segment) -> View {
        loop {
            let (actor, views) = (Actor(self.next_actor), &self.workload.views);
            self.next_actor += 1;
            if !self.audience.visitor(actor).contains(&city) {
                let view = View { item: views[actor.0 % views.len()].item, actor, counts: true };
                self.count(view);
                return view;
            }
        }
    }

    /// The commands of one round, for the board whose cities are read and for its twin.
    fn round(&mut self) -> [Vec<Batch>; 2] {
        // The cities come in no order, as requests do.
        let cities = Vec::from_iter((0..self.audience.cities).map(|turn| turn * 7919 % self.audience.cities));
        let batches = cities.chunks(DEEP / VIEWS_BETWEEN).map(|cities| {
            let (mut own, mut plain) = (Batch::default(), Batch::default());
            for city in cities.iter().copied().map(Segment::City) {
                for _ in 0..VIEWS_BETWEEN {
                    let view = self.view_outside(city);
                    self.audience.push_view(KEY, view, &mut own);
                    self.audience.push_view(TWIN, view, &mut plain);
                }
                own.push(words!["HOT.TOP", KEY, TOP, "IN", CITY, city], self.cities.entry(city).or_default().reply());
                plain.push(words!["HOT.TOP", TWIN, TOP], self.board.reply());
            }
            (own, plain)
        });
        <(Vec<_>, Vec<_>)>::from_iter(batches).into()
    }
}

/// Microseconds for each read, with a sample from each round.
#[derive(Default)]
struct Times {
    read: Samples,
    with_views: Samples,
}

impl Times {
    fn add_round(&mut self, server: &mut Server, batches: &[Batch], reads: usize) -> Result<()> {
        let before = server.micros_in("hot.top")?;
        let seconds = server.cpu_of(|server| batches.iter().try_for_each(|batch| server.control.run(batch)))?;
        self.read.push((server.micros_in("hot.top")? - before) / reads as f64);
        self.with_views.push(seconds * 1e6 / reads as f64);
        Ok(())
    }

    fn read_by_run(&self) -> Samples {
        Samples(self.read.0.chunks(ROUNDS).map(|rounds| Samples(rounds.into()).median()).collect())
    }
}

/// The board at `KEY` must have the workload's views and no others.
pub fn run(rig: &mut Rig, workload: &Workload, audience: &Audience) -> Result<()> {
    let (board, cities) = Default::default();
    let mut traffic = Traffic { workload, audience, next_actor: workload.population, board, cities };
    workload.views.iter().filter(|view| view.counts).for_each(|view| traffic.count(*view));
    let server = &mut rig.server;
    server.control.expect(words!["COPY", KEY, TWIN], Expect::Int(1))?;
    // The first round builds every list, and is not timed.
    traffic.round().iter().flatten().try_for_each(|batch| server.control.run(batch))?;
    server.wait_until_idle()?;

    // The server's account leaves out the work for a read that is put aside, so the note says how many were.
    let put_aside = |server: &mut Server| server.info("hot")?.number("hot_sliced_reads");
    let (mut times, before) = ([Times::default(), Times::default()], put_aside(server)?);
    for _ in 0..rig.runs * ROUNDS {
        for (times, batches) in times.iter_mut().zip(traffic.round()) {
            times.add_round(server, &batches, audience.cities)?;
        }
    }
    let mut figure = Figure::ratio(&times[0].read_by_run(), &times[1].read_by_run(), " µs");
    let [own, plain] = times.map(|times| rounded(times.with_views.median()));
    figure.note += &format!(", and with the ten views {own} µs against {plain} µs");
    figure.note += &format!("; {} reads were put aside", put_aside(server)? - before);
    rig.report.add(&rows::SEGMENT_TOP, figure);
    Ok(())
}
