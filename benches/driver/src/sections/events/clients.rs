//! Views as an application sends them: from 50 connections, each waiting for one reply before it sends the next view.

use std::ops::Range;

use anyhow::{Result, ensure};
use mio::{Events, Poll};
use serde_json::json;

use crate::batch::Batch;
use crate::boards::{self, KEY};
use crate::connection::{Connection, PATIENCE};
use crate::figure::{Figure, Samples};
use crate::race::{TURNS, Way};
use crate::rig::Rig;
use crate::server::Server;
use crate::workload::View;
use crate::{rows, stock};

const CLIENTS: usize = 50;

struct Client {
    connection: Connection,
    commands: Batch,
    answered: usize,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let views = &workload.views[..workload.views.len() / 20];
    // The ways use different keys, so they can share a database.
    let ways = [boards::view(KEY, &json!({}), views), stock::zincrby(views), stock::floor(views)];
    let mut micros: [Samples; 3] = Default::default();
    for _ in 0..rig.runs {
        rig.server.flush()?;
        ways.iter().try_for_each(|way| rig.server.control.run(&way.prepare))?;
        let mut seconds = [0.0; 3];
        for turn in 0..TURNS {
            let part = views.len() * turn / TURNS..views.len() * (turn + 1) / TURNS;
            for (way, seconds) in ways.iter().zip(&mut seconds) {
                let mut clients = share_out(&rig.server, way, views, part.clone())?;
                *seconds += rig.server.cpu_of(|_| drive(&mut clients))?;
            }
        }
        ways.iter().try_for_each(|way| rig.server.control.run(&way.verify))?;
        micros.iter_mut().zip(seconds).for_each(|(micros, seconds)| micros.push(seconds * 1e6 / views.len() as f64));
    }

    let [view, zincrby, floor] = micros;
    let floor = Some(floor.over(&zincrby).median());
    rig.report.add(&rows::UNPIPELINED, Figure { floor, ..Figure::ratio(&view, &zincrby, " µs") });
    rig.report.add(&rows::UNPIPELINED_CPU, view);
    Ok(())
}

/// An actor keeps to one connection, so that its views stay in order and each reply is known.
fn share_out(server: &Server, way: &Way, views: &[View], part: Range<usize>) -> Result<Vec<Client>> {
    let client = |number| {
        let mut commands = Batch::default();
        for index in part.clone().filter(|&index| views[index].actor.0 % CLIENTS == number) {
            (way.fill)(index..index + 1, &mut commands);
        }
        Ok(Client { connection: server.connect(0)?, commands, answered: 0 })
    };
    (0..CLIENTS).map(client).collect()
}

fn drive(clients: &mut [Client]) -> Result<()> {
    let (mut poll, mut ready) = (Poll::new()?, Events::with_capacity(CLIENTS));
    let mut unanswered: usize = clients.iter().map(|client| client.commands.len()).sum();
    for (number, client) in clients.iter_mut().enumerate() {
        client.connection.watch(&poll, number)?;
        client.send_next()?;
    }
    while unanswered > 0 {
        poll.poll(&mut ready, Some(PATIENCE))?;
        ensure!(!ready.is_empty(), "the server stopped answering");
        for event in &ready {
            let client = &mut clients[event.token().0];
            client.commands.check(client.answered, &client.connection.receive()?)?;
            client.answered += 1;
            unanswered -= 1;
            client.send_next()?;
        }
    }
    Ok(())
}

impl Client {
    fn send_next(&mut self) -> Result<()> {
        if self.answered == self.commands.len() {
            return Ok(());
        }
        self.connection.send(self.commands.command(self.answered))
    }
}
