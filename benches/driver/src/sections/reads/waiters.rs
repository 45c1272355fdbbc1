//! A busy board with 1,000 clients in `HOT.BTOP`, each asking again as soon as it is answered.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use mio::{Events, Poll};

use crate::batch::{Batch, Expect};
use crate::boards::{self, KEY};
use crate::connection::{Connection, DEEP, PATIENCE};
use crate::figure::Samples;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::View;

const WAITERS: usize = 1000;
/// Each pause between changes is random up to this, so that they fall anywhere in the server's own rhythm.
const PAUSE_MILLIS: u64 = 100;

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let views = &workload.views[..workload.views.len() / 2];
    // With scores, nearly every view of a popular item changes the reply.
    for (name, options) in [("top 10", &[][..]), ("top 10 with scores", &["WITHSCORES"])] {
        let [mut kept, mut slowest]: [Samples; 2] = Default::default();
        for _ in 0..rig.runs {
            rig.server.flush()?;
            let alone = seconds_to_send(rig.server.connect(0)?, views)?;
            rig.server.flush()?;
            let (watched, delays) = with_waiters(&mut rig.server, views, options)?;
            kept.push(100.0 * alone / watched);
            slowest.push(delays.max());
        }
        rig.report.add_case(&rows::RATE_WITH_WAITERS, name, kept);
        rig.report.add_case(&rows::WAKING, name, slowest);
    }
    Ok(())
}

fn seconds_to_send(mut connection: Connection, views: &[View]) -> Result<f64> {
    let started = Instant::now();
    connection.pipeline(0..views.len(), DEEP, boards::one_by_one(KEY, views).fill)?;
    Ok(started.elapsed().as_secs_f64())
}

/// Gives the seconds that the views took, and the milliseconds that each new leader took to reach the last waiter.
fn with_waiters(server: &mut Server, views: &[View], options: &[&str]) -> Result<(f64, Samples)> {
    let mut crowd = Crowd::gather(server, options)?;
    let writer = server.connect(0)?;
    thread::scope(|scope| {
        let sender = scope.spawn(|| seconds_to_send(writer, views));
        let (mut delays, mut random) = (Samples::default(), fastrand::Rng::with_seed(1));
        for round in 1_u64.. {
            let resume = Instant::now() + Duration::from_millis(random.u64(..PAUSE_MILLIS));
            while let Some(left) = resume.checked_duration_since(Instant::now()) {
                crowd.answer(left)?;
            }
            let (leader, changed) = (format!("leader:{round}"), Instant::now());
            let add = words!["HOT.ADD", KEY, "view", leader, "editor", "VALUE", round * 100_000_000];
            server.control.expect(add, Expect::Int(1))?;
            while crowd.leaders.iter().any(|seen| *seen != leader) {
                ensure!(changed.elapsed() < PATIENCE, "a change never reached some waiters");
                crowd.answer(Duration::from_secs(1))?;
            }
            delays.push(changed.elapsed().as_secs_f64() * 1e3);
            if sender.is_finished() {
                break;
            }
        }
        Ok((sender.join().expect("the sender does not panic")?, delays))
    })
}

struct Crowd<'a> {
    poll: Poll,
    ready: Events,
    connections: Vec<Connection>,
    /// The first item in each waiter's latest reply.
    leaders: Vec<String>,
    options: &'a [&'a str],
}

impl<'a> Crowd<'a> {
    fn gather(server: &mut Server, options: &'a [&'a str]) -> Result<Self> {
        let mut crowd = Crowd {
            poll: Poll::new()?,
            ready: Events::with_capacity(WAITERS),
            connections: (0..WAITERS).map(|_| server.connect(0)).collect::<Result<_>>()?,
            leaders: vec![String::new(); WAITERS],
            options,
        };
        for waiter in 0..WAITERS {
            crowd.ask(waiter, "0")?;
            crowd.receive(waiter)?;
            crowd.connections[waiter].watch(&crowd.poll, waiter)?;
        }
        server.wait_for("clients", "blocked_clients", &WAITERS.to_string())?;
        Ok(crowd)
    }

    fn ask(&mut self, waiter: usize, etag: &str) -> Result<()> {
        let mut batch = Batch::default();
        batch.push_with(words!["HOT.BTOP", KEY, etag, 0, 10], self.options, Expect::Success);
        self.connections[waiter].send(batch.bytes())
    }

    fn receive(&mut self, waiter: usize) -> Result<()> {
        let reply = self.connections[waiter].receive()?;
        let [Reply::Text(etag), Reply::Array(list)] = reply.array()? else { bail!("HOT.BTOP replied {reply:?}") };
        if let Some(first) = list.first() {
            first.text()?.clone_into(&mut self.leaders[waiter]);
        }
        self.ask(waiter, etag)
    }

    /// Serves the waiters that have a reply within `timeout`.
    fn answer(&mut self, timeout: Duration) -> Result<()> {
        self.poll.poll(&mut self.ready, Some(timeout))?;
        let waiters: Vec<usize> = self.ready.iter().map(|event| event.token().0).collect();
        waiters.into_iter().try_for_each(|waiter| self.receive(waiter))
    }
}
