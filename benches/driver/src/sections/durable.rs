//! Views on a server that keeps an AOF, feeds a replica, or both.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::writes::{AGAINST_ZINCRBY, FASTER_THAN_LUA, MADD_FASTER_ELSEWHERE};
use crate::batch::Expect;
use crate::boards::{self, KEY, MADD, VIEW};
use crate::figure::{Samples, Target};
use crate::race::{self, Cost};
use crate::report::progress;
use crate::resp::words;
use crate::rig::{Durability, Rig};
use crate::stock::{self, LUA, ZINCRBY};
use crate::workload::{View, counted, ranking};

pub const REPLICATION_TABLE: &str = "replication";
pub const SPARSE: &str = "HOT.VIEW, one every 10 ms";

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    // The script is slow, and gets only the first tenth.
    let (views, tenth) = (&workload.views[..], &workload.views[..workload.views.len() / 10]);
    let mut measured = Vec::new();
    for (name, aof, replica) in [("AOF", true, false), ("replica", false, true), ("AOF and replica", true, true)] {
        progress(name);
        rig.set_durability(Durability { aof, replica })?;
        let script = stock::lua(&mut rig.server.control, tenth)?;
        let ways = vec![boards::view(KEY, &json!({}), tenth), boards::madd(KEY, &json!({}), tenth), script];
        let with_script = race::from_empty(&mut rig.server, ways, rig.runs)?;
        let ways = vec![boards::view(KEY, &json!({}), views), stock::zincrby(views), stock::floor(views)];
        measured.push((name, race::from_empty(&mut rig.server, ways, rig.runs)?, with_script));
        if replica {
            rig.server.replicated_bytes()?;
            rig.spare.control.expect(words!["HOT.CARD", KEY], Expect::Int(ranking(views).len() as i64))?;
        }
    }

    let report = &mut rig.report;
    report.table("durable", "Views with an AOF and a replica");
    for (name, costs, with_script) in &measured {
        report.show(format_args!("{name}: HOT.VIEW"), &costs.of(VIEW).micros, " µs");
        for (label, costs, ways, target) in [
            ("HOT.VIEW's time over a bare ZINCRBY's", costs, [VIEW, ZINCRBY], AGAINST_ZINCRBY),
            ("HOT.VIEW's speed over the Lua script's", with_script, [LUA, VIEW], FASTER_THAN_LUA),
            ("HOT.MADD's speed over the Lua script's", with_script, [LUA, MADD], MADD_FASTER_ELSEWHERE),
        ] {
            report.compare(format_args!("{name}: {label}"), costs, ways, target);
        }
    }
    let (_, costs, with_script) = &measured[1];
    let busy = [costs.of(VIEW), with_script.of(MADD), costs.of(ZINCRBY), with_script.of(LUA)];
    replication(rig, busy, &views[..rig.sized(500)])
}

fn replication(rig: &mut Rig, busy: [&Cost; 4], few: &[View]) -> Result<()> {
    // A busy board sends its time once for many views. On a quiet one each view pays for that alone.
    rig.server.flush()?;
    rig.server.control.call(words!["HOT.DEFINE", KEY, "{}"])?;
    let before = rig.server.replicated_bytes()?;
    for view in few.iter().filter(|view| view.counts) {
        sleep(Duration::from_millis(10));
        rig.server.control.expect(words!["HOT.VIEW", KEY, view.item, view.actor], Expect::Int(1))?;
    }
    let sparse = Samples::one(rig.server.replicated_bytes()? - before).per(counted(few));
    ensure!(sparse.median() > 0.0, "nothing was replicated");

    rig.report.table(REPLICATION_TABLE, "Bytes sent to a replica per view");
    rig.report.show(SPARSE, &sparse, " B");
    let ratio = sparse.over(&busy[2].replicated_per_event);
    rig.report.judge("the same over a bare ZINCRBY's", &ratio, "×", Target::at_most(2.0).aiming(1.5));
    for cost in busy {
        rig.report.show(&cost.name, &cost.replicated_per_event, " B");
    }
    Ok(())
}
