//! The benchmark behind `scripts/bench`, which starts the servers that it measures.

mod batch;
mod boards;
mod connection;
mod figure;
mod first_read;
mod options;
mod probe;
mod publish;
mod race;
mod report;
mod resp;
mod results;
mod rig;
mod sections;
mod server;
mod stock;
mod tagged;
mod workload;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::options::Options;
use crate::report::{Report, progress};
use crate::results::{Results, describe_machine};
use crate::rig::Rig;
use crate::server::Server;

const MISSED_A_MUST: u8 = 3;

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if !options.publish.is_empty() {
        publish::run(&options.publish)?;
        return Ok(ExitCode::SUCCESS);
    }
    let Options { port: Some(port), spare_port: Some(spare_port), results: Some(folder), build: Some(build), .. } =
        &options
    else {
        bail!("run this through scripts/bench")
    };

    let mut server = Server::at(*port)?;
    let variants = [(options.large, " large"), (options.aof, " AOF"), (options.replica, " replica")];
    let name = variants.iter().filter(|variant| variant.0).fold(server.name()?, |name, variant| name + variant.1);
    let file = (options.shrink == 1).then(|| folder.join(name.to_lowercase().replace(' ', "-") + ".json"));
    let mut results = Results { server: name, machine: describe_machine()?, figures: Vec::new() };
    // A run of some sections keeps the figures of the others.
    if let Some(file) = file.as_ref().filter(|file| !options.sections.is_empty() && file.exists()) {
        results.figures = Results::read(file)?.figures;
    }
    let process = server.info("server")?.number("process_id")?;
    println!("{} (process {process}) on {}", results.server, results.machine);

    let mut rig = Rig::new(server, Server::at(*spare_port)?, Report::new(results, build.clone(), file), &options)?;
    sections::run(&mut rig, &options)?;
    progress("done");
    Ok(if rig.report.conclude() { ExitCode::SUCCESS } else { ExitCode::from(MISSED_A_MUST) })
}
