//! Views on the large board, as it grows and when it is full.

use anyhow::Result;
use serde_json::json;

use crate::boards::{self, KEY, MADD, VIEW};
use crate::figure::Figure;
use crate::race::{self, Costs, Way, flush_database};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::stock::{self, LUA, SORTED_SET, ZINCRBY};
use crate::workload::{Workload, counted, ranking};

const STANDARD: &str = "standard";

/// Leaves the board at `KEY`, with the workload's views and no others.
pub fn run(rig: &mut Rig, large: &Workload) -> Result<()> {
    let standard = rig.standard();
    let ways = vec![
        boards::view(KEY, &json!({}), &large.views),
        boards::view(KEY, &json!({}), &standard.views).named(STANDARD),
    ];
    let costs = race::from_empty(&mut rig.server, ways, 1)?;
    let bytes = costs.of(VIEW).memory.per(counted(&large.views));
    let standard_bytes = costs.of(STANDARD).memory.per(counted(&standard.views));
    rig.report.add(&rows::LARGE_VIEW, costs.time_ratio(VIEW, STANDARD));
    rig.report.add(&rows::LARGE_MEMORY, Figure::ratio(&bytes, &standard_bytes, " B"));
    when_full(rig, large, costs.of(VIEW).memory.median())
}

/// The script would take minutes to get this far, so every way starts from loaded data and takes the views that follow.
fn when_full(rig: &mut Rig, workload: &Workload, board_bytes: f64) -> Result<()> {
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

    let mut costs = Costs::default();
    for views in workload.sequel.chunks_exact(workload.sequel.len() / 10).take(rig.runs) {
        let ways = [
            Way { database: 1, ..stock::lua(&mut server.control, views)? },
            Way { database: 2, ..stock::zincrby(views) },
            Way { database: 2, ..stock::floor(views) },
            Way { database: 3, ..boards::defined(boards::one_by_one(KEY, views), KEY, &json!({})) },
            Way { database: 4, ..boards::defined(boards::by_hundreds(KEY, views), KEY, &json!({})) },
        ];
        costs.add_run(server, &ways)?;
    }
    (1..=4).try_for_each(|database| flush_database(server, database).map(drop))?;

    let name = "the large board";
    rig.report.add_case(&rows::MEMORY, name, board_bytes / lua_bytes);
    rig.report.add_case(&rows::VIEW, name, costs.time_ratio_with_floor(VIEW, ZINCRBY));
    rig.report.add_case(&rows::VIEW_SPEED, name, costs.time_ratio(LUA, VIEW));
    rig.report.add_case(&rows::MADD_SPEED_ELSEWHERE, name, costs.time_ratio(LUA, MADD));
    Ok(())
}
