//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, value_parser};

/// Measures the module against stock Redis. Exits with 1 after a wrong reply, and with 3 if a must is missed.
///
/// REDIS_SERVER picks the server. HOT_MODULE and HOT_PROGRAM name files to use in place of a new release build.
#[derive(Parser)]
#[command(name = "scripts/bench", bin_name = "scripts/bench")]
pub struct Options {
    /// What to measure; all of it by default. The saved figures of other sections stay if the module is the same file
    #[arg(value_name = "SECTION")]
    pub sections: Vec<String>,

    /// Check that every reply is right, in under a minute: --shrink 50 --runs 1
    #[arg(long)]
    pub quick: bool,

    /// Divide every size by N. Such a run is not judged or saved
    #[arg(long, value_name = "N", default_value_t = 1, default_value_if("quick", "true", "50"))]
    #[arg(value_parser = value_parser!(u8).range(1..=50))]
    pub shrink: u8,

    /// Runs to take the median of. Holds and the longest measurements always have one run
    #[arg(long, value_name = "N", default_value_t = 3, default_value_if("quick", "true", "1"))]
    #[arg(value_parser = value_parser!(u8).range(1..=10))]
    pub runs: u8,

    /// For `real`: a CSV file of time,op,signal,item,actor, in order of time, where op is add or undo
    #[arg(long, value_name = "FILE", requires = "definition")]
    pub events: Option<PathBuf>,

    /// For `real`: a board for those events, on the event clock
    #[arg(long, value_name = "FILE", requires = "events")]
    pub definition: Option<PathBuf>,

    /// As the first option: measure nothing, and put the figures in these files into docs/operating/performance.md and README.md
    #[arg(long, value_name = "RESULTS.json", num_args = 1.., exclusive = true)]
    pub publish: Vec<PathBuf>,

    #[command(flatten)]
    pub setup: Option<Setup>,
}

// The script supplies these options.
#[derive(Args, Clone)]
pub struct Setup {
    #[arg(long, hide = true, required = false)]
    pub port: u16,
    #[arg(long, hide = true, required = false)]
    pub spare_port: u16,
    #[arg(long, hide = true, required = false)]
    pub results: PathBuf,
    #[arg(long, hide = true, required = false)]
    pub program: PathBuf,
    #[arg(long, hide = true, required = false)]
    pub scratch: PathBuf,
    #[arg(long, hide = true, required = false)]
    pub database: String,
    #[arg(long, hide = true, required = false)]
    pub build: String,
}
