//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};

use crate::sections::Section;

/// Measures the module against stock Redis. Exits with 1 after a wrong reply, and with 3 if a must is missed.
#[derive(Parser)]
#[command(name = "scripts/bench", bin_name = "scripts/bench")]
pub struct Options {
    /// What to measure; all of it by default
    #[arg(value_name = "SECTION")]
    pub sections: Vec<Section>,

    /// Check that every reply is right, in under a minute: --shrink 50 --runs 1
    #[arg(long)]
    pub quick: bool,

    /// Divide every size by N. Such a run is not judged or kept
    #[arg(long, value_name = "N", default_value_t = 1, default_value_if("quick", "true", "50"))]
    #[arg(value_parser = value_parser!(u8).range(1..=50))]
    pub shrink: u8,

    /// Runs to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, default_value_if("quick", "true", "1"))]
    #[arg(value_parser = value_parser!(u8).range(1..))]
    pub runs: u8,

    /// The same, for building the large board, the stalls, the waits, the flood and the shapes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    pub long_runs: u8,

    /// Use the large workload wherever a section would use the standard one
    #[arg(long)]
    pub large: bool,

    /// Keep an AOF throughout
    #[arg(long)]
    pub aof: bool,

    /// Feed a replica throughout
    #[arg(long)]
    pub replica: bool,

    /// For `real`: a CSV file of time,op,signal,item,actor, in order of time, where op is add or undo
    #[arg(long, value_name = "FILE", requires = "definition")]
    pub events: Option<PathBuf>,

    /// For `real`: a board for those events, on the event clock
    #[arg(long, value_name = "FILE", requires = "events")]
    pub definition: Option<PathBuf>,

    /// As the first option: measure nothing, and put the figures in these files into docs/performance.md
    #[arg(long, value_name = "RESULTS.json", num_args = 1.., exclusive = true)]
    pub publish: Vec<PathBuf>,

    // The script supplies the rest.
    #[arg(long, hide = true)]
    pub port: Option<u16>,
    #[arg(long, hide = true)]
    pub spare_port: Option<u16>,
    #[arg(long, hide = true)]
    pub results: Option<PathBuf>,
    #[arg(long, hide = true)]
    pub program: Option<PathBuf>,
    #[arg(long, hide = true)]
    pub scratch: Option<PathBuf>,
    #[arg(long, hide = true)]
    pub database: Option<String>,
    #[arg(long, hide = true)]
    pub build: Option<String>,
}
