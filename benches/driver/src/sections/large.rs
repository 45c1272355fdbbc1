//! Views on the large board, which then stays on the server for the sections that follow.

use std::rc::Rc;

use anyhow::Result;
use serde_json::json;

use super::writes::{AGAINST_ZINCRBY, FASTER_THAN_LUA, MADD_FASTER_ELSEWHERE, MEMORY_AGAINST_LUA};
use crate::boards::{self, MADD, VIEW};
use crate::figure::{Samples, Target};
use crate::race::{self, Costs, Way, flush_database};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::stock::{self, LUA, SORTED_SET, ZINCRBY};
use crate::workload::{Workload, counted, ranking};

pub const KEY: &str = "listings";
const STANDARD: &str = "standard";

/// Builds the board unless an earlier section left it.
pub fn ensure_board(rig: &mut Rig) -> Result<Rc<Workload>> {
    let workload = rig.large();
    if rig.server.control.call(words!["EXISTS", KEY])?.int()? == 0 {
        progress("building the large board");
        rig.server.flush()?;
        boards::madd(KEY, &json!({}), &workload.views).load(&rig.server)?;
    }
    Ok(workload)
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (large, standard) = (rig.large(), rig.standard());
    let ways = vec![
        boards::view(KEY, &json!({}), &large.views),
        boards::view(boards::KEY, &json!({}), &standard.views).named(STANDARD),
    ];
    let costs = race::from_empty(&mut rig.server, ways, rig.long_runs)?;
    let bytes = costs.of(VIEW).memory.per(counted(&large.views));
    let standard_bytes = costs.of(STANDARD).memory.per(counted(&standard.views));

    let report = &mut rig.report;
    report.table("large", "Views on the large board");
    report.show("HOT.VIEW, from empty to full", &costs.of(VIEW).micros, " µs");
    report.show("memory per counted view", &bytes, " B");
    let time = costs.time_ratio(VIEW, STANDARD);
    report.judge("time per view over the standard board's", &time, "×", Target::at_most(2.0).aiming(1.3));
    report.judge("memory per view over the standard board's", &bytes.over(&standard_bytes), "×", Target::at_most(1.1));
    when_full(rig, &large, costs.of(VIEW).memory.median())
}

/// The script would take minutes to get this far, so every way starts from loaded data and takes the views that follow.
fn when_full(rig: &mut Rig, workload: &Workload, board_bytes: f64) -> Result<()> {
    progress("loading the baselines' keys");
    let server = &mut rig.server;
    let before = server.memory()?;
    stock::load_lua_keys(&mut server.connect(1)?, &workload.views)?;
    server.wait_until_idle()?;
    let lua_bytes = server.memory()? - before;
    stock::load_sorted_set(&mut server.connect(2)?, SORTED_SET, &ranking(&workload.views))?;
    for database in [3, 4] {
        server.control.call(words!["COPY", KEY, KEY, "DB", database])?;
    }
    server.wait_until_idle()?;

    let mut costs = None;
    for views in workload.sequel.chunks_exact(workload.sequel.len() / rig.runs.max(10)).take(rig.runs) {
        let ways = [
            Way { database: 1, ..stock::lua(&mut server.control, views)? },
            Way { database: 2, ..stock::zincrby(views) },
            Way { database: 2, ..stock::floor(views) },
            Way { database: 3, ..boards::defined(boards::one_by_one(KEY, views), KEY, &json!({})) },
            Way { database: 4, ..boards::defined(boards::by_hundreds(KEY, views), KEY, &json!({})) },
        ];
        costs.get_or_insert_with(|| Costs::new(&ways)).add_run(server, &ways)?;
    }
    (1..=4).try_for_each(|database| flush_database(server, database).map(drop))?;

    let costs = costs.expect("there is at least one run");
    rig.report.judge("memory over the Lua script's", &Samples::one(board_bytes / lua_bytes), "×", MEMORY_AGAINST_LUA);
    for (label, above, below, target) in [
        ("when full: HOT.VIEW's time over a bare ZINCRBY's", VIEW, ZINCRBY, AGAINST_ZINCRBY),
        ("when full: HOT.VIEW's speed over the Lua script's", LUA, VIEW, FASTER_THAN_LUA),
        ("when full: HOT.MADD's speed over the Lua script's", LUA, MADD, MADD_FASTER_ELSEWHERE),
    ] {
        rig.report.compare(label, &costs, [above, below], target);
    }
    Ok(())
}
