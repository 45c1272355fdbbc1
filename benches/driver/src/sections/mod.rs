//! The sections, in the order in which they run.

mod activity;
mod backlog;
pub mod clients;
mod delete;
pub mod durable;
mod expiry;
mod flood;
mod large;
mod life;
mod lists;
pub mod month;
mod program;
mod reads;
mod real;
mod replay;
mod shapes;
mod shop;
mod small_boards;
mod snapshot;
mod sync;
mod waiters;
mod watched;
pub mod writes;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::options::Options;
use crate::report::progress;
use crate::rig::{Durability, Rig};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Section {
    /// HOT.VIEW against a bare ZINCRBY, and the floor
    View,
    /// HOT.VIEW's time and memory against the Lua script
    Lua,
    /// The same against the client-side recipe
    Recipe,
    /// HOT.MADD against the Lua script
    Madd,
    /// Five windows against one
    Windows,
    /// A draining board against a plain one
    Drain,
    /// A board with a journal against one with none
    Journal,
    /// Approximate marks against exact ones and the Lua script
    Approximate,
    /// A window with a score against a weighted sum
    Score,
    /// A read after every view
    Mixed,
    /// HOT.TOP against ZREVRANGE, and with tags, an offset and invisible items
    Top,
    /// HOT.ITEMS and HOT.ACTORS against ZREVRANGE, and what a heavy actor or item holds the server for
    Activity,
    /// The log that --events names, against ZINCRBY
    Real,
    /// Views with an AOF and with a replica, and the bytes replicated
    Durable,
    /// Rate and latency from 50 connections with no pipeline
    Clients,
    /// 1,000 clients in HOT.BTOP on a busy board
    Waiters,
    /// Views that leave a list alone, while a client waits on it in HOT.BTOP
    Watched,
    /// HOT.VIEW after 10,000 lists have been read, against before
    Lists,
    /// 276 pairs of tags read in turn
    Pairs,
    /// What reading 3,000 tags adds to memory and to a view
    Tags,
    /// HOT.DRAIN from a long queue against a short one
    Backlog,
    /// Views on the large board
    Large,
    /// Saving and loading the large board, against the Lua script's keys
    Snapshot,
    /// The reads of `top` on the large board
    LargeTop,
    /// The longest waits of a second connection on the large board
    Stalls,
    /// The first read of the large board after a change to every item, against ZUNIONSTORE
    Waits,
    /// BY, FILTER, SPAN, HOT.GROUPS, a personal page and a score that uses now, on the large board, against ZUNIONSTORE and Lua
    Shop,
    /// Reads and memory of eight short sliding windows under a flood of views
    Flood,
    /// Peak memory while an AOF is replayed
    Replay,
    /// redis-hot replay of 10 million events, against redis-cli --pipe
    Program,
    /// redis-hot sync of a backlog to PostgreSQL
    Sync,
    /// HOT.DEL of 9,000 items from 400 kept periods
    Delete,
    /// Lopsided traffic, long ids and the widest definition
    Shapes,
    /// 100,000 small boards: memory and idle CPU
    Boards,
    /// Memory over a simulated month, with and without a journal
    Month,
    /// Memory after everything has expired
    Expiry,
}

impl Section {
    fn name(self) -> String {
        self.to_possible_value().expect("no section is hidden").get_name().into()
    }
}

pub fn run(rig: &mut Rig, options: &Options) -> Result<()> {
    let (chosen, durability) = (&options.sections, Durability { aof: options.aof, replica: options.replica });
    let wanted = Section::value_variants().iter().filter(|section| chosen.is_empty() || chosen.contains(section));
    let sections: Vec<Section> = wanted.copied().collect();
    // Neighbours that share their baselines or their board run as one.
    let shared = [&writes::SECTIONS[..], &life::SECTIONS];
    let together = |left: &Section, right: &Section| shared.iter().any(|set| set.contains(left) && set.contains(right));

    for group in sections.chunk_by(together) {
        let name = group.iter().map(|section| section.name()).collect::<Vec<_>>().join(", ");
        println!();
        progress(format_args!("== {name}"));
        rig.set_durability(durability)?;
        let outcome = match group[0] {
            Section::Top => reads::on_standard(rig),
            Section::Activity => activity::run(rig),
            Section::Real => match options.events.as_ref().zip(options.definition.as_ref()) {
                Some((events, definition)) => real::run(rig, events, definition),
                None => {
                    progress("skipped: it needs --events and --definition");
                    Ok(())
                }
            },
            Section::Durable => durable::run(rig),
            Section::Clients => clients::run(rig),
            Section::Waiters => waiters::run(rig),
            Section::Watched => watched::run(rig),
            Section::Lists => lists::ten_thousand(rig),
            Section::Pairs => lists::pairs(rig),
            Section::Tags => lists::tags(rig),
            Section::Backlog => backlog::run(rig),
            Section::Large => large::run(rig),
            Section::Snapshot => snapshot::run(rig),
            Section::LargeTop => reads::on_large(rig),
            Section::Stalls | Section::Waits => life::run(rig, group),
            Section::Shop => shop::run(rig),
            Section::Flood => flood::run(rig),
            Section::Replay => replay::run(rig),
            Section::Program => {
                let paths = options.program.as_ref().zip(options.scratch.as_ref());
                paths
                    .context("run this through scripts/bench")
                    .and_then(|(program, scratch)| program::run(rig, program, scratch))
            }
            Section::Sync => {
                let places = options.program.as_ref().zip(options.database.as_ref());
                places.context("run this through scripts/bench").and_then(|(program, url)| sync::run(rig, program, url))
            }
            Section::Delete => delete::run(rig),
            Section::Shapes => shapes::run(rig),
            Section::Boards => small_boards::run(rig),
            Section::Month => month::run(rig),
            Section::Expiry => expiry::run(rig),
            _ => writes::run(rig, group),
        };
        outcome.with_context(|| format!("in {name}"))?;
        rig.report.save()?;
    }
    Ok(())
}
