//! Collects the probe's longest wait at each moment of the board's life.

use anyhow::Result;

use crate::batch::Batch;
use crate::connection::Connection;
use crate::figure::{Samples, Target};
use crate::probe::{Probe, Waits};
use crate::report::{Report, progress};
use crate::server::Server;

#[derive(Default)]
pub struct Stall {
    name: &'static str,
    target: Target,
    longest: Samples,
    busiest: Samples,
    /// Until the client that caused it had read the lists.
    pub answered: Samples,
}

pub struct Watcher<'a> {
    pub server: &'a mut Server,
    probe: Probe,
    stalls: Vec<Stall>,
}

impl<'a> Watcher<'a> {
    pub fn new(probe: Probe, server: &'a mut Server) -> Self {
        Watcher { server, probe, stalls: Vec::new() }
    }

    pub fn watch(
        &mut self,
        name: &'static str,
        target: Target,
        work: impl FnOnce(&mut Connection) -> Result<()>,
    ) -> Result<()> {
        let waits = self.probe.during(|| work(&mut self.server.control))?;
        self.record(name, target, waits);
        Ok(())
    }

    /// Gives the milliseconds until the last reply to `batch`, and the probe's waits.
    pub fn time(&mut self, batch: &Batch) -> Result<(f64, Waits)> {
        let mut millis = 0.0;
        let waits = self.probe.during(|| self.server.control.time(batch).map(|taken| millis = taken))?;
        Ok((millis, waits))
    }

    pub fn record(&mut self, name: &'static str, target: Target, waits: Waits) -> &mut Stall {
        progress(format_args!("{name}: {:.2} ms", waits.longest_millis));
        let index = self.stalls.iter().position(|stall| stall.name == name).unwrap_or_else(|| {
            self.stalls.push(Stall { name, target, ..Stall::default() });
            self.stalls.len() - 1
        });
        let stall = &mut self.stalls[index];
        stall.longest.push(waits.longest_millis);
        stall.busiest.push(waits.busiest_millis);
        stall
    }

    pub fn report(self, report: &mut Report) {
        report.table("stalls", "Longest wait of a second connection");
        for stall in &self.stalls {
            report.judge(stall.name, &stall.longest, " ms", stall.target);
        }
        report.table("stalls-busy", "The most of one wait that the server spent running");
        for stall in &self.stalls {
            report.show(stall.name, &stall.busiest, " ms");
        }
        let read: Vec<&Stall> = self.stalls.iter().filter(|stall| !stall.answered.0.is_empty()).collect();
        if !read.is_empty() {
            report.table("stalls-reader", "Until the changed board's own lists could be read");
        }
        for stall in read {
            report.show(stall.name, &stall.answered, " ms");
        }
    }
}
