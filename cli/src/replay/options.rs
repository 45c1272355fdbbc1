//! The flags of `replay`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::columns::Columns;
use crate::board::Key;
use crate::input::Spelling;
use crate::input::rows::Layout;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    pub key: Key,
    /// CSV or JSON Lines, gzipped or not, or - for standard input. Several are merged by time
    #[arg(default_value = "-")]
    pub files: Vec<PathBuf>,
    /// Add past counts to a live board, with no dedup or limits; toggles and ratings are imported, unless newer ones stand
    #[arg(long)]
    pub backfill: bool,
    /// Backfill events that were sent before, and count them again
    #[arg(long, requires = "backfill")]
    pub force: bool,
    /// What to do with events that are older than the board's lateness allows
    #[arg(long, value_name = "ACTION", conflicts_with = "backfill")]
    pub late: Option<Late>,
    /// What to do with events of which it can't be told whether they have been sent
    #[arg(long, value_name = "ACTION")]
    pub overlap: Option<Overlap>,
    /// Pass over the signals that the board lacks
    #[arg(long)]
    pub skip_unknown: bool,
    /// Pass over invalid rows, count them, and show the first few
    #[arg(long)]
    pub skip_invalid: bool,
    /// Round amounts to so many decimals, or to as many as their signal has if that is fewer
    #[arg(long, value_name = "DECIMALS", value_parser = clap::value_parser!(u32).range(..=6))]
    pub round: Option<u32>,
    /// The zone of times that have no offset, and of a new board [default: the board's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<String>,
    #[command(flatten, next_help_heading = "The file")]
    pub layout: Layout,
    #[command(flatten)]
    pub spelling: Spelling,
    #[command(flatten)]
    pub columns: Columns,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Late {
    /// Backfill those, and replay the rest
    Backfill,
    /// Leave them out
    Skip,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Overlap {
    /// They are other events, such as another server's
    Count,
    /// They are the same events, so leave them out
    Skip,
}
