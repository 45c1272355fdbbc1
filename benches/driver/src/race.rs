//! Times several ways of doing a job side by side. They take short turns, so a slow spell of the machine hits all alike.

use std::ops::Range;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::batch::{Batch, Expect};
use crate::connection::{Connection, DEEP};
use crate::figure::{Figure, Samples};
use crate::resp::words;
use crate::server::Server;

pub const TURNS: usize = 10;
/// The name of the way that calls a module which does no work.
pub const FLOOR: &str = "the floor";

type Fill<'a> = Box<dyn Fn(Range<usize>, &mut Batch) + 'a>;

pub struct Way<'a> {
    pub name: String,
    pub events: usize,
    pub fill: Fill<'a>,
    /// Sent first, and not timed.
    pub prepare: Batch,
    /// Timed with each turn. A read here makes a board do any ranking that it has put off.
    pub end_turn: Batch,
    /// Sent last, and not timed.
    pub verify: Batch,
    pub database: usize,
    /// With a pause, each event is sent alone after that pause. With none, the events go in a deep pipeline.
    pub pause: Option<Duration>,
}

impl<'a> Way<'a> {
    pub fn batched(name: &str, events: usize, fill: impl Fn(Range<usize>, &mut Batch) + 'a) -> Self {
        let [prepare, end_turn, verify] = Default::default();
        Way { name: name.into(), events, fill: Box::new(fill), prepare, end_turn, verify, database: 0, pause: None }
    }

    pub fn new(name: &str, events: usize, fill: impl Fn(usize, &mut Batch) + 'a) -> Self {
        Way::batched(name, events, move |range, batch| range.for_each(|index| fill(index, batch)))
    }

    /// Repeats one read. Its whole reply is checked once, and its length every time.
    pub fn repeated(name: &str, times: usize, command: &str, length: usize, exactly: Expect) -> Self {
        let command: Vec<String> = command.split_whitespace().map(String::from).collect();
        let mut prepare = Batch::default();
        prepare.push_with(&[], &command, exactly);
        let way = Way::new(name, times, move |_, batch| batch.push_with(&[], &command, Expect::Length(length)));
        Way { prepare, ..way }
    }

    pub fn named(self, name: &str) -> Self {
        Way { name: name.into(), ..self }
    }

    /// Runs it untimed, for the data that it leaves in database 0.
    pub fn load(&self, server: &Server) -> Result<()> {
        let mut connection = server.connect(0)?;
        connection.run(&self.prepare)?;
        connection.pipeline(0..self.events, DEEP, &self.fill)?;
        connection.run(&self.verify)
    }

    fn take_turn(&self, connection: &mut Connection, events: Range<usize>) -> Result<()> {
        match self.pause {
            None => connection.pipeline(events, DEEP, &self.fill)?,
            Some(pause) => {
                for event in events {
                    sleep(pause);
                    connection.pipeline(event..event + 1, 1, &self.fill)?;
                }
            }
        }
        connection.run(&self.end_turn)
    }
}

/// What one way cost, with a sample from each run.
#[derive(Default)]
pub struct Cost {
    pub name: String,
    /// Server CPU per event.
    pub micros: Samples,
    pub replicated_per_event: Samples,
    pub memory: Samples,
}

#[derive(Default)]
pub struct Costs(Vec<Cost>);

impl Costs {
    pub fn of(&self, name: &str) -> &Cost {
        self.0.iter().find(|cost| cost.name == name).expect("the way was in the race")
    }

    /// The time of one way over another's, run by run.
    pub fn time_ratio(&self, above: &str, below: &str) -> Figure {
        Figure::ratio(&self.of(above).micros, &self.of(below).micros, " µs")
    }

    pub fn time_ratio_with_floor(&self, above: &str, below: &str) -> Figure {
        Figure { floor: Some(self.time_ratio(FLOOR, below).samples.median()), ..self.time_ratio(above, below) }
    }

    pub fn memory_ratio(&self, above: &str, below: &str) -> Figure {
        Figure::ratio(&self.of(above).memory, &self.of(below).memory, " B")
    }

    /// Adds a run on the data that the server already holds. Every run must have the same ways in the same order.
    pub fn add_run(&mut self, server: &mut Server, ways: &[Way]) -> Result<()> {
        if self.0.is_empty() {
            self.0.extend(ways.iter().map(|way| Cost { name: way.name.clone(), ..Cost::default() }));
        }
        let mut connections = ways.iter().map(|way| server.connect(way.database)).collect::<Result<Vec<_>>>()?;
        for (way, connection) in ways.iter().zip(&mut connections) {
            connection.run(&way.prepare)?;
        }
        let mut seconds = vec![0.0; ways.len()];
        let mut replicated = vec![0.0; ways.len()];
        for turn in 0..TURNS {
            for index in (0..ways.len()).map(|place| (place + turn) % ways.len()) {
                let (way, connection) = (&ways[index], &mut connections[index]);
                let events = way.events * turn / TURNS..way.events * (turn + 1) / TURNS;
                replicated[index] -= server.replicated_bytes()?;
                let cpu = server.cpu_of(|server| {
                    way.take_turn(connection, events)?;
                    replicated[index] += server.replicated_bytes()?;
                    Ok(())
                });
                seconds[index] += cpu.with_context(|| way.name.clone())?;
            }
        }
        for (index, (way, cost)) in ways.iter().zip(&mut self.0).enumerate() {
            connections[index].run(&way.verify).with_context(|| way.name.clone())?;
            cost.micros.push(seconds[index] * 1e6 / way.events as f64);
            cost.replicated_per_event.push(replicated[index] / way.events as f64);
        }
        Ok(())
    }
}

/// Runs ways that write, each time from an empty server and each in its own database. The first way's data stays.
pub fn from_empty(server: &mut Server, mut ways: Vec<Way>, runs: usize) -> Result<Costs> {
    for (database, way) in ways.iter_mut().enumerate() {
        way.database = database;
    }
    let mut costs = Costs::default();
    for _ in 0..runs {
        server.flush()?;
        let empty = server.memory()?;
        costs.add_run(server, &ways)?;
        server.wait_until_idle()?;
        // The others are charged what removing them gives back, and the first all the rest of the growth.
        for (database, cost) in costs.0.iter_mut().enumerate().skip(1) {
            cost.memory.push(flush_database(server, database)?);
        }
        costs.0[0].memory.push(server.memory()? - empty);
    }
    Ok(costs)
}

/// Runs ways that only read.
pub fn reads(server: &mut Server, ways: &[Way], runs: usize) -> Result<Costs> {
    let mut costs = Costs::default();
    (0..runs).try_for_each(|_| costs.add_run(server, ways))?;
    Ok(costs)
}

/// Gives the bytes that this frees.
pub fn flush_database(server: &mut Server, database: usize) -> Result<f64> {
    let before = server.memory()?;
    server.connect(database)?.call(words!["FLUSHDB", "SYNC"])?;
    Ok(before - server.memory()?)
}
