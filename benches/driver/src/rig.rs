//! What every section works with: the two servers, the workloads, the sizes and the report.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use crate::boards::zone_at_noon;
use crate::options::Options;
use crate::probe::{Probe, SPELL};
use crate::report::{Report, progress};
use crate::resp::words;
use crate::server::Server;
use crate::workload::Workload;

const STANDARD_VIEWS: usize = 1_000_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Durability {
    pub aof: bool,
    pub replica: bool,
}

pub struct Rig {
    pub server: Server,
    /// The replica when one is wanted, and otherwise a second server.
    pub spare: Server,
    pub report: Report,
    pub runs: usize,
    /// Runs of what builds a large board, or takes as long.
    pub long_runs: usize,
    shrink: usize,
    standard_is_large: bool,
    durability: Durability,
    standard: Option<Rc<Workload>>,
    large: Option<Rc<Workload>>,
}

impl Rig {
    pub fn new(mut server: Server, spare: Server, report: Report, options: &Options) -> Result<Self> {
        server.control.call(words!["CONFIG", "SET", "hot.timezone", zone_at_noon()])?;
        Ok(Rig {
            server,
            spare,
            report,
            runs: options.runs.into(),
            long_runs: options.long_runs.into(),
            shrink: options.shrink.into(),
            standard_is_large: options.large,
            durability: Durability::default(),
            standard: None,
            large: None,
        })
    }

    pub fn sized(&self, full: usize) -> usize {
        full / self.shrink
    }

    pub fn lasting(&self, full: Duration) -> Duration {
        full / self.shrink as u32
    }

    pub fn probe(&self) -> Result<Probe> {
        Probe::connect(&self.server, self.lasting(SPELL))
    }

    pub fn standard(&mut self) -> Rc<Workload> {
        if self.standard_is_large {
            return self.large();
        }
        let views = self.sized(STANDARD_VIEWS);
        self.standard.get_or_insert_with(|| Rc::new(Workload::generate(views, 1))).clone()
    }

    pub fn large(&mut self) -> Rc<Workload> {
        let views = self.sized(10 * STANDARD_VIEWS);
        let generate = || {
            progress(format_args!("generating {views} views"));
            Rc::new(Workload::generate(views, 2))
        };
        self.large.get_or_insert_with(generate).clone()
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
