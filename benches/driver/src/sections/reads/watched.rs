//! What one client in `HOT.BTOP`, waiting for a long and detailed list, adds to views that leave that list alone.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::{self, KEY};
use crate::connection::Connection;
use crate::figure::{Figure, Samples};
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Actor, Item, VIEW_WEIGHT, ranking, score};

/// Longer than a round of the server's waiters, so that each view is looked at by itself.
const PAUSE: Duration = Duration::from_millis(25);
/// Added to each watched item, so that no other can reach the list.
const HEAD_START: usize = 1_000_000;
const TURNS: usize = 4;

struct Watched {
    /// The list that the waiter asks for.
    top: Vec<(Item, usize)>,
    rest: Vec<(Item, usize)>,
    /// The number of the first actor who has viewed nothing.
    next_actor: usize,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let (spaced, pipelined) = (rig.sized(10).max(1), rig.sized(50_000));
    let mut top = ranking(&workload.views);
    let rest = top.split_off(rig.sized(1000));
    let mut board = Watched { top, rest, next_actor: workload.population };
    let server = &mut rig.server;
    boards::madd(KEY, &json!({}), &workload.views).load(server)?;
    board.furnish_top(&mut server.control)?;
    server.wait_until_idle()?;

    // Microseconds a view, alone and with the waiter.
    let [mut one_by_one, mut in_pipeline]: [[Samples; 2]; 2] = Default::default();
    for _ in 0..rig.runs {
        let (mut spaced_seconds, mut pipelined_seconds) = ([0.0; 2], [0.0; 2]);
        for turn in 0..TURNS {
            for with_waiter in [turn % 2 == 0, turn % 2 == 1] {
                let waiter = with_waiter.then(|| board.start_waiting(server)).transpose()?;
                sleep(PAUSE);
                spaced_seconds[usize::from(with_waiter)] += board.view(server, spaced, 1)?;
                pipelined_seconds[usize::from(with_waiter)] += board.view(server, 1, pipelined)?;
                waiter.map_or(Ok(()), |waiter| board.wake(server, waiter))?;
            }
        }
        for side in 0..2 {
            one_by_one[side].push(spaced_seconds[side] * 1e6 / (TURNS * spaced) as f64);
            in_pipeline[side].push(pipelined_seconds[side] * 1e6 / (TURNS * pipelined) as f64);
        }
    }

    let ratio = |[alone, watched]: [Samples; 2]| Figure::ratio(&watched, &alone, " µs");
    rig.report.add(&rows::SPACED_VIEW_WITH_WAITER, ratio(one_by_one));
    rig.report.add_case(&rows::VIEW_WITH_READERS, "`HOT.BTOP` waits for 1,000 details", ratio(in_pipeline));
    Ok(())
}

impl Watched {
    /// Gives each item of the top its head start, and about 1 kB of `DATA`.
    fn furnish_top(&mut self, connection: &mut Connection) -> Result<()> {
        let data = json!({"price": 39, "description": "words ".repeat(165)});
        self.top.iter_mut().for_each(|entry| entry.1 += HEAD_START);
        connection.for_each(self.top.len(), |place, batch| {
            let item = self.top[place].0;
            batch.push(words!["HOT.ADD", KEY, "view", item, "editor", "VALUE", HEAD_START], Expect::Int(1));
            batch.push(words!["HOT.SET", KEY, item, "DATA", data], Expect::Int(1));
        })
    }

    /// Sends bursts of views of items below the top, each followed by a pause. Gives the server's CPU seconds.
    fn view(&mut self, server: &mut Server, bursts: usize, views: usize) -> Result<f64> {
        server.cpu_of(|server| {
            for _ in 0..bursts {
                server.control.for_each(views, |index, batch| {
                    let actor = self.next_actor + index;
                    let item = self.rest[actor % self.rest.len()].0;
                    batch.push(words!["HOT.VIEW", KEY, item, Actor(actor)], Expect::Int(1));
                })?;
                self.next_actor += views;
                sleep(PAUSE);
            }
            Ok(())
        })
    }

    fn start_waiting(&self, server: &mut Server) -> Result<Connection> {
        let mut waiter = server.connect(0)?;
        let ask = |etag: &str| Batch::of(words!["HOT.BTOP", KEY, etag, 0, self.top.len(), "DETAILS"], Expect::Success);
        waiter.send(ask("0").bytes())?;
        let etag = self.receive_list(&mut waiter)?;
        waiter.send(ask(&etag).bytes())?;
        server.wait_for("clients", "blocked_clients", "1")?;
        Ok(waiter)
    }

    /// Checks that the waiter slept through the views, and that a view of the leader does reach it.
    fn wake(&mut self, server: &mut Server, mut waiter: Connection) -> Result<()> {
        let early = waiter.receive_within(Duration::from_millis(1))?;
        ensure!(early.is_none(), "HOT.BTOP replied though its list had not changed");
        server.control.expect(words!["HOT.VIEW", KEY, self.top[0].0, Actor(self.next_actor)], Expect::Int(1))?;
        self.next_actor += 1;
        self.top[0].1 += 1;
        self.receive_list(&mut waiter).map(drop)
    }

    /// Checks a reply to `HOT.BTOP`, and gives its etag.
    fn receive_list(&self, waiter: &mut Connection) -> Result<String> {
        let reply = waiter.receive()?;
        let [Reply::Text(etag), list] = reply.array()? else { bail!("HOT.BTOP replied {reply:?}") };
        let details = (1..).zip(&self.top).map(|(rank, &(_, views))| Expect::Ranked(rank, score(views, VIEW_WEIGHT)));
        let expected = Batch::of(words!["HOT.BTOP"], Expect::Each(details.collect()));
        expected.check(0, list).context("the waiter's list")?;
        Ok(etag.clone())
    }
}
