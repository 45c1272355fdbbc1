//! What every section works with: the two servers, the workloads, the sizes and the report.

use std::path::PathBuf;
use std::rc::Rc;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use crate::boards::zone_at_noon;
use crate::options::{Options, Setup};
use crate::probe::{Probe, SHALLOW, SPELL};
use crate::progress::progress;
use crate::report::Report;
use crate::resp::words;
use crate::server::Server;
use crate::workload::Workload;
use crate::{rows, stock};

const STANDARD_VIEWS: usize = 1_000_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Durability {
    pub aof: bool,
    pub replica: bool,
}

pub struct Rig {
    pub server: Server,
    /// The spare is the replica when one is wanted, and otherwise a second server.
    pub spare: Server,
    pub report: Report,
    pub setup: Setup,
    /// The user's log of events, and the definition of a board for it.
    pub real_events: Option<(PathBuf, PathBuf)>,
    pub runs: usize,
    shrink: usize,
    durability: Durability,
    standard: Option<Rc<Workload>>,
    large: Option<Rc<Workload>>,
    noise_millis: Option<f64>,
    union_millis: Option<f64>,
}

impl Rig {
    pub fn new(mut server: Server, report: Report, setup: Setup, options: &Options) -> Result<Self> {
        server.control.call(words!["CONFIG", "SET", "hot.timezone", zone_at_noon()])?;
        Ok(Rig {
            server,
            spare: Server::at(setup.spare_port)?,
            report,
            setup,
            real_events: options.events.clone().zip(options.definition.clone()),
            runs: options.runs.into(),
            shrink: options.shrink.into(),
            durability: Durability::default(),
            standard: None,
            large: None,
            noise_millis: None,
            union_millis: None,
        })
    }

    pub fn sized(&self, full: usize) -> usize {
        full / self.shrink
    }

    pub fn lasting(&self, full: Duration) -> Duration {
        full / self.shrink as u32
    }

    pub fn standard(&mut self) -> Rc<Workload> {
        let views = self.sized(STANDARD_VIEWS);
        self.standard.get_or_insert_with(|| Rc::new(Workload::generate(views, 1))).clone()
    }

    pub fn large(&mut self) -> Rc<Workload> {
        let views = self.sized(10 * STANDARD_VIEWS);
        self.large.get_or_insert_with(|| Rc::new(Workload::generate(views, 2))).clone()
    }

    /// The first call of a run empties the server, to measure the noise that every hold is judged against.
    pub fn probe(&mut self) -> Result<Probe> {
        if self.noise_millis.is_none() {
            self.noise_millis = Some(self.measure_noise()?);
        }
        Probe::connect(&self.server, self.lasting(SPELL), self.noise_millis.unwrap_or_default())
    }

    /// The probe's longest wait while the server is idle, and then busy with commands that do no work.
    fn measure_noise(&mut self) -> Result<f64> {
        self.server.flush()?;
        let (workload, idle) = (self.standard(), self.lasting(Duration::from_secs(2)));
        let floor = stock::floor(&workload.views);
        let ((), hold) = Probe::connect(&self.server, self.lasting(SPELL), 0.0)?.during(|| {
            sleep(idle);
            (0..2).try_for_each(|_| self.server.control.pipeline(0..floor.events, SHALLOW, &floor.fill))
        })?;
        self.report.add(&rows::NOISE, hold.longest_millis);
        Ok(hold.longest_millis)
    }

    /// How long stock Redis takes to rank the large board's items anew. The spare server measures it, once in a run.
    pub fn union_millis(&mut self) -> Result<f64> {
        if let Some(millis) = self.union_millis {
            return Ok(millis);
        }
        progress("the union");
        let workload = self.large();
        let millis = stock::time_union(&mut self.spare, &workload)?;
        self.report.add_case(&rows::FIRST_WAIT, "the union", millis);
        Ok(*self.union_millis.insert(millis))
    }

    /// A change empties both servers.
    pub fn set_durability(&mut self, wanted: Durability) -> Result<()> {
        if wanted == self.durability {
            return Ok(());
        }
        self.durability = wanted;
        self.server.control.call(words!["CONFIG", "SET", "appendonly", "no"])?;
        self.spare.control.call(words!["REPLICAOF", "NO", "ONE"])?;
        self.server.flush()?;
        self.spare.flush()?;
        if wanted.aof {
            self.server.control.call(words!["CONFIG", "SET", "appendonly", "yes"])?;
            self.server.wait_for("persistence", "aof_rewrite_scheduled", "0")?;
            self.server.wait_for("persistence", "aof_rewrite_in_progress", "0")?;
        }
        if wanted.replica {
            self.spare.control.call(words!["REPLICAOF", "127.0.0.1", self.server.port])?;
            self.spare.wait_for("replication", "master_link_status", "up")?;
            self.server.replicated_bytes().map(drop)
        } else {
            // A backlog outlives its replica, and costs every write until it is freed.
            self.server.wait_for("replication", "repl_backlog_active", "0")
        }
    }
}
