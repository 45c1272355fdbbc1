//! The benchmark behind `scripts/bench`, which starts the servers that it measures.
//!
//! `rows` lists every question that the benchmark answers, with its bound. A section sends commands, checks each reply,
//! and gives the report a figure for each case of a row. A row is judged by its worst case. The figures are saved in a
//! file, from which `publish` writes the tables of the manual.

mod batch;
mod boards;
mod connection;
mod figure;
mod options;
mod probe;
mod progress;
mod publish;
mod race;
mod report;
mod resp;
mod results;
mod rig;
mod rows;
mod sections;
mod server;
mod stock;
mod workload;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{CommandFactory, FromArgMatches};

use crate::options::Options;
use crate::progress::progress;
use crate::report::Report;
use crate::results::Results;
use crate::rig::Rig;
use crate::sections::SECTIONS;
use crate::server::Server;

const MISSED_A_MUST: u8 = 3;

fn main() -> Result<ExitCode> {
    let names = SECTIONS.iter().map(|section| PossibleValue::new(section.name).help(section.help));
    let command = Options::command().mut_arg("sections", |it| it.value_parser(PossibleValuesParser::new(names)));
    let options = Options::from_arg_matches(&command.get_matches())?;
    if !options.publish.is_empty() {
        publish::run(&options.publish, &Vec::from_iter(SECTIONS.iter().map(|section| section.name)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let setup = options.setup.clone().context("run this through scripts/bench")?;

    let mut server = Server::at(setup.port)?;
    let results = Results::new(server.name()?, setup.build.clone())?;
    let process = server.info("server")?.number("process_id")?;
    println!("{} (process {process}) on {}", results.server, results.machine);
    let file = setup.results.join(results.server.to_lowercase().replace(' ', "-") + ".json");
    let report = Report::new(results, (options.shrink == 1).then_some(file));

    let mut rig = Rig::new(server, report, setup, &options)?;
    sections::run(&mut rig, &options.sections)?;
    progress("done");
    Ok(if rig.report.conclude() { ExitCode::SUCCESS } else { ExitCode::from(MISSED_A_MUST) })
}
