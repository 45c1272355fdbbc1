//! Views on a server that keeps an AOF, feeds a replica, or both.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::batch::Expect;
use crate::boards::{self, KEY, MADD, TYPED, VIEW};
use crate::figure::Figure;
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::{Durability, Rig};
use crate::rows;
use crate::stock::{self, LUA, ZINCRBY};
use crate::workload::{VIEW_WEIGHT, View, ranking, top_ten};

const REPLICA: Durability = Durability { aof: false, replica: true };

pub fn busy(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    // The script is slow, so its race has only the first tenth of the views.
    let tenth = &views[..views.len() / 10];
    for (name, durability, runs) in [
        ("with an AOF", Durability { aof: true, replica: false }, rig.runs),
        ("with a replica", REPLICA, rig.runs),
        ("with an AOF and a replica", Durability { aof: true, replica: true }, 1),
    ] {
        rig.set_durability(durability)?;
        let script = stock::lua(&mut rig.server.control, tenth)?;
        let ways = vec![boards::view(KEY, &json!({}), tenth), boards::madd(KEY, &json!({}), tenth), script];
        let costs = race::from_empty(&mut rig.server, ways, runs)?;
        rig.report.add_case(&rows::VIEW_SPEED, name, costs.time_ratio(LUA, VIEW));
        rig.report.add_case(&rows::MADD_SPEED_ELSEWHERE, name, costs.time_ratio(LUA, MADD));

        let ways = vec![boards::typed_view(KEY, views), boards::view(KEY, &json!({}), views), stock::zincrby(views)];
        let costs = race::from_empty(&mut rig.server, ways, runs)?;
        rig.report.add_case(&rows::VIEW, name, costs.time_ratio(VIEW, ZINCRBY));
        rig.report.add_case(&rows::TYPED_VIEW, name, costs.time_ratio(TYPED, ZINCRBY));
        if durability == REPLICA {
            rig.report.add(&rows::BUSY_REPLICATION, costs.of(VIEW).replicated_per_event.clone());
        }
        if durability.replica {
            check_replica(rig, views)?;
        }
    }
    Ok(())
}

/// A busy board sends its time to a replica once for many views. On a quiet board, each view pays for that alone.
pub fn quiet(rig: &mut Rig) -> Result<()> {
    // A repeat is not replicated, so it would hide that cost.
    let views = Vec::from_iter(rig.standard().views.iter().copied().filter(|view| view.counts).take(rig.sized(1000)));
    rig.set_durability(REPLICA)?;
    let ways = [boards::view(KEY, &json!({}), &views), stock::zincrby(&views), stock::floor(&views)];
    let ways = ways.map(|way| Way { pause: Some(Duration::from_millis(1)), ..way });
    let costs = race::from_empty(&mut rig.server, ways.into(), rig.runs)?;
    check_replica(rig, &views)?;

    let [view_bytes, zincrby_bytes] = [VIEW, ZINCRBY].map(|way| &costs.of(way).replicated_per_event);
    rig.report.add(&rows::LONE_VIEW, costs.time_ratio_with_floor(VIEW, ZINCRBY));
    rig.report.add(&rows::LONE_VIEW_BYTES, Figure::ratio(view_bytes, zincrby_bytes, " B"));
    rig.report.add(&rows::QUIET_REPLICATION, view_bytes.clone());
    Ok(())
}

fn check_replica(rig: &mut Rig, views: &[View]) -> Result<()> {
    let list = ranking(views);
    rig.server.replicated_bytes()?;
    rig.spare.control.expect(words!["HOT.TOP", KEY, 10, "WITHSCORES"], top_ten(&list, VIEW_WEIGHT))?;
    rig.spare.control.expect(words!["HOT.CARD", KEY], Expect::Int(list.len() as i64)).map(drop)
}
