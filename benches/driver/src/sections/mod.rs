//! The sections, in the order in which they run.

mod events;
mod large;
mod memory;
mod numbers;
mod program;
mod reads;
mod segments;
mod upkeep;

use anyhow::{Context, Result};

use crate::progress::progress;
use crate::rig::{Durability, Rig};

pub struct Section {
    pub name: &'static str,
    pub help: &'static str,
    run: fn(&mut Rig) -> Result<()>,
}

const fn section(name: &'static str, run: fn(&mut Rig) -> Result<()>, help: &'static str) -> Section {
    Section { name, help, run }
}

const REAL: &str = "real";

pub const SECTIONS: &[Section] = &[
    section("view", events::standard::against_zincrby, "HOT.VIEW, plain and from a typed client, against ZINCRBY"),
    section("lua", events::standard::against_lua, "Time and memory of HOT.VIEW and HOT.MADD against the Lua script"),
    section("features", events::standard::with_features, "Views with five windows, a drain, a journal or a score"),
    section("ids", events::ids::run, "Views with ids as sites have them, against ZINCRBY"),
    section(REAL, events::real::run, "The log that --events names, against ZINCRBY"),
    section("durable", events::durable::busy, "Views with an AOF, a replica or both"),
    section("quiet", events::durable::quiet, "Views that are each alone in their millisecond, with a replica"),
    section("clients", events::clients::run, "Views from 50 connections with no pipeline"),
    section("top", reads::top::run, "HOT.TOP of each kind of window against ZREVRANGE, and with tags or an offset"),
    section("activity", reads::activity::run, "HOT.ITEMS and HOT.ACTORS against ZREVRANGE, and HOT.RETRACT"),
    section("lists", reads::lists::run, "Thousands of lists by tag, and what reading them adds to memory and a view"),
    section("waiters", reads::waiters::run, "1,000 clients in HOT.BTOP on a busy board"),
    section("watched", reads::watched::run, "Views that do not change the list that a client waits for"),
    section("crowd", reads::crowd::run, "A first read while 2,000 clients wait on another board"),
    section("span", reads::span::run, "Details under SPAN 365"),
    section("parameters", reads::parameters::run, "A FILTER with six arrays of 10,000 long ids"),
    section("large", large::run, "Views, HOT.TOP, saving and loading on the large board"),
    section("life", large::life::run, "Holds and first reads as the large board grows, changes and expires"),
    section("shop", large::shop::run, "BY, FILTER, SPAN, HOT.GROUPS, personal pages and now, on the large board"),
    section("segments", segments::run, "Views, reads and memory with segments, and a million values of one segment"),
    section("people", numbers::people::run, "Time and memory of views with people"),
    section(
        "numbers",
        numbers::on_large_board,
        "HOT.TOTALS, HOT.ACTORS of a count and expire_items, on the large board",
    ),
    section("year", numbers::year::run, "Memory of a marketplace with expire_items, over a simulated year"),
    section("flood", upkeep::flood::run, "Reads and memory of eight short sliding windows under a flood of views"),
    section("delete", upkeep::delete::run, "HOT.DEL of 9,000 items from 400 kept periods"),
    section("actor", upkeep::actor::run, "HOT.MERGE and HOT.FORGET of an actor with very many items"),
    section("maxmemory", memory::maxmemory::run, "Reads on a server that is close to maxmemory"),
    section("boards", memory::small_boards::run, "Memory and idle CPU of 100,000 small boards"),
    section("month", memory::month::run, "Memory over a simulated month"),
    section("expiry", memory::expiry::run, "Memory after everything has expired"),
    section("aof", memory::aof::run, "Peak memory while an AOF is loaded"),
    section("replay", program::replay::run, "redis-hot replay against redis-cli --pipe"),
    section("sync", program::sync::run, "redis-hot sync of a backlog to PostgreSQL"),
];

/// Runs the chosen sections, or all of them if none is chosen. Each section starts on an empty server.
pub fn run(rig: &mut Rig, chosen: &[String]) -> Result<()> {
    for section in SECTIONS.iter().filter(|it| chosen.is_empty() || chosen.iter().any(|name| name == it.name)) {
        println!();
        progress(format_args!("== {}", section.name));
        if section.name == REAL && rig.real_events.is_none() {
            progress("skipped: it needs --events and --definition");
            continue;
        }
        rig.set_durability(Durability::default())?;
        rig.server.reset()?;
        (section.run)(rig).with_context(|| format!("in {}", section.name))?;
        rig.report.finish_section(section.name)?;
    }
    Ok(())
}
