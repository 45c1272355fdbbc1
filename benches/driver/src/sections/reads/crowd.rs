//! A first read of three million items, alone and while 2,000 clients wait in `HOT.BTOP` on another, small board.

use std::time::Instant;

use anyhow::{Context, Result};

use crate::batch::{Batch, Expect};
use crate::boards::{KEY, without_dedup};
use crate::connection::Connection;
use crate::figure::{Figure, Samples};
use crate::probe::{End, Hold, Probe};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{Item, scored};

const SMALL: &str = "small";
const SMALL_ITEMS: usize = 1000;
const PAGE: usize = 20;

pub fn run(rig: &mut Rig) -> Result<()> {
    let (mut probe, items, waiters) = (rig.probe()?, rig.sized(3_000_000), rig.sized(2000));
    let server = &mut rig.server;
    load(&mut server.control, KEY, items)?;
    load(&mut server.control, SMALL, SMALL_ITEMS)?;
    // A page in the middle needs the whole list, which is larger than the cache.
    let page = Vec::from_iter((0..items / 2).rev().take(PAGE).map(|number| (Item(number), number + 1)));
    let command = words!["HOT.TOP", KEY, PAGE, "OFFSET", items - items / 2, "WITHSCORES", "BY", "2 * view"];
    let read = Batch::of(command, scored(&page, 2.0));

    let (mut alone, mut beside, mut holds) = (Samples::default(), Samples::default(), Vec::new());
    let mut cut_short = false;
    while holds.len() < rig.runs && !cut_short {
        server.empty_cache()?;
        cut_short |= time(&mut probe, server, &read, &mut alone)?.1;
        server.empty_cache()?;
        let crowd = gather(server, waiters)?;
        let (hold, unanswered) = time(&mut probe, server, &read, &mut beside)?;
        holds.push(hold);
        cut_short |= unanswered;
        wake(server, crowd)?;
    }

    rig.report.add(&rows::BESIDE_WAITERS, Figure::ratio(&beside, &alone, " ms").cut_short_if(cut_short));
    let longest = holds.into_iter().max_by(|left, right| left.longest_millis.total_cmp(&right.longest_millis));
    let hold = Figure::from(longest.context("there was no run")?).cut_short_if(cut_short);
    rig.report.add_case(&rows::READ_HOLD, "a first read beside 2,000 waiters", hold);
    Ok(())
}

/// Item n gets a score of n + 1. The items arrive in no order, so that the list needs a real sort.
fn load(connection: &mut Connection, key: &str, items: usize) -> Result<()> {
    connection.call(words!["HOT.DEFINE", key, without_dedup()])?;
    connection.for_each(items, |index, batch| {
        let number = index * 7_919 % items;
        batch.push(words!["HOT.ADD", key, "view", Item(number), "guest", "VALUE", number + 1], Expect::Int(1));
    })
}

/// Adds the read's wait to `millis`. Returns its hold, and true if the read was not answered in time.
fn time(probe: &mut Probe, server: &Server, read: &Batch, millis: &mut Samples) -> Result<(Hold, bool)> {
    let mut reader = server.connect(0)?;
    let (reply, hold) = probe.during_until(End::WorkIsDone, || {
        let started = Instant::now();
        let reply = reader.read_in_time(read)?;
        millis.push(started.elapsed().as_secs_f64() * 1e3);
        Ok(reply)
    })?;
    Ok((hold, reply.is_none()))
}

/// Each waiter has a list of its own, since each has another `PARAM`. All the lists have the same order.
fn question(waiter: usize, etag: &str, leader: usize) -> Batch {
    let list = Expect::items((0..=leader).rev().take(10).map(Item));
    let command = words!["HOT.BTOP", SMALL, etag, 0, 10, "BY", "view * $factor", "PARAM", "factor", waiter + 1];
    Batch::of(command, Expect::Each(vec![Expect::Success, list]))
}

fn gather(server: &mut Server, waiters: usize) -> Result<Vec<Connection>> {
    let mut crowd = (0..waiters).map(|_| server.connect(0)).collect::<Result<Vec<_>>>()?;
    for (waiter, connection) in crowd.iter_mut().enumerate() {
        connection.send(question(waiter, "0", SMALL_ITEMS - 1).bytes())?;
    }
    for (waiter, connection) in crowd.iter_mut().enumerate() {
        let reply = connection.receive()?;
        question(waiter, "0", SMALL_ITEMS - 1).check(0, &reply)?;
        connection.send(question(waiter, reply.array()?[0].text()?, SMALL_ITEMS - 1).bytes())?;
    }
    server.wait_for("clients", "blocked_clients", &waiters.to_string())?;
    Ok(crowd)
}

/// Checks that every waiter waited until now, and that a change reaches it.
fn wake(server: &mut Server, mut crowd: Vec<Connection>) -> Result<()> {
    server.control.call(words!["HOT.HIDE", SMALL, Item(SMALL_ITEMS - 1)])?;
    for (waiter, connection) in crowd.iter_mut().enumerate() {
        connection.check_replies(&question(waiter, "0", SMALL_ITEMS - 2))?;
    }
    server.control.call(words!["HOT.SHOW", SMALL, Item(SMALL_ITEMS - 1)]).map(drop)
}
