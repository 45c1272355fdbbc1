//! The standard workload, sent in every way.

use anyhow::Result;
use serde_json::json;

use super::Section::{self, Approximate, Drain, Journal, Lua, Madd, Mixed, Recipe, Score, View, Windows};
use crate::batch::Expect;
use crate::boards::{self, KEY, MADD, VIEW, five_windows, with_a_score};
use crate::figure::{Samples, Target};
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::stock::{self, LUA, RECIPE, SORTED_SET, ZINCRBY};
use crate::workload::{self, counted};

pub const SECTIONS: [Section; 10] = [View, Lua, Recipe, Madd, Windows, Drain, Journal, Approximate, Score, Mixed];
pub const TIME_TABLE: &str = "view-time";
pub const MEMORY_TABLE: &str = "view-memory";

pub const AGAINST_ZINCRBY: Target = Target::at_most(0.95).aiming(0.75);
pub const FASTER_THAN_LUA: Target = Target::at_least(3.5).aiming(6.0);
/// With an AOF or a replica, or on the large board.
pub const MADD_FASTER_ELSEWHERE: Target = Target::at_least(6.0).aiming(12.0);
const MADD_FASTER_THAN_LUA: Target = Target::at_least(12.0).aiming(20.0);
pub const MEMORY_AGAINST_LUA: Target = Target::at_most(0.46).aiming(0.35);

const FIVE: &str = "HOT.VIEW, five windows";
const DRAINING: &str = "HOT.VIEW, draining";
const JOURNALED: &str = "HOT.VIEW, with a journal";
const APPROXIMATE: &str = "HOT.VIEW, with approximate marks";
const MISTAKEN_SHARE: f64 = 0.001;
const SCORED: &str = "HOT.VIEW, with a score";
const VIEW_AND_TOP: &str = "HOT.VIEW then HOT.TOP 10";
const SCORED_VIEW_AND_TOP: &str = "HOT.VIEW then HOT.TOP 10, with a score";
const ZINCRBY_AND_RANGE: &str = "ZINCRBY then ZREVRANGE 10";

pub fn run(rig: &mut Rig, sections: &[Section]) -> Result<()> {
    let workload = rig.standard();
    let views = &workload.views;
    let has = |section| sections.contains(&section);

    let mut ways = vec![boards::view(KEY, &json!({}), views)];
    ways.extend(has(Madd).then(|| boards::madd(KEY, &json!({}), views)));
    ways.extend(has(Windows).then(|| boards::view(KEY, &five_windows(), views).named(FIVE)));
    ways.extend(has(Drain).then(|| boards::view(KEY, &json!({"drain": true}), views).named(DRAINING)));
    ways.extend(has(Journal).then(|| boards::view(KEY, &json!({"journal": "7d"}), views).named(JOURNALED)));
    ways.extend(has(Approximate).then(|| with_approximate_marks(views)));
    ways.extend(has(Score).then(|| boards::view(KEY, &with_a_score(), views).named(SCORED)));
    if has(View) {
        ways.extend([stock::floor(views), stock::zincrby(views)]);
    }
    if has(Lua) || has(Madd) || has(Approximate) {
        ways.push(stock::lua(&mut rig.server.control, views)?);
    }
    ways.extend(has(Recipe).then(|| stock::recipe(views)));
    if has(Mixed) {
        ways.extend(read_after_each(&views[..views.len() / 5]));
    }
    let costs = race::from_empty(&mut rig.server, ways, rig.runs)?;

    let report = &mut rig.report;
    report.table(TIME_TABLE, "Server CPU per view");
    for cost in &costs.0 {
        report.show(&cost.name, &cost.micros, " µs");
    }
    report.table(MEMORY_TABLE, "Memory per counted view");
    for cost in costs
        .0
        .iter()
        .filter(|cost| [VIEW, FIVE, DRAINING, JOURNALED, APPROXIMATE, ZINCRBY, LUA, RECIPE].contains(&&*cost.name))
    {
        report.show(&cost.name, &cost.memory.per(counted(views)), " B");
    }

    report.table("view-ratios", "Views");
    let none = Target::default();
    for (section, label, above, below, target) in [
        (View, "HOT.VIEW's time over a bare ZINCRBY's", VIEW, ZINCRBY, AGAINST_ZINCRBY),
        (Lua, "HOT.VIEW's speed over the Lua script's", LUA, VIEW, FASTER_THAN_LUA),
        (Recipe, "HOT.VIEW's speed over the recipe's", RECIPE, VIEW, none),
        (Madd, "HOT.MADD's speed over the Lua script's", LUA, MADD, MADD_FASTER_THAN_LUA),
        (Windows, "time into five windows over one", FIVE, VIEW, Target::at_most(3.0).aiming(2.0)),
        (Drain, "time on a draining board over a plain one", DRAINING, VIEW, Target::at_most(1.25)),
        (Journal, "time with a journal over none", JOURNALED, VIEW, Target::at_most(1.35).aiming(1.15)),
        (Approximate, "time with approximate marks over exact ones", APPROXIMATE, VIEW, none),
        (Score, "time into a window with a score over a weighted sum", SCORED, VIEW, Target::at_most(1.3)),
        (
            Mixed,
            "time of a view and a top 10, with a score over a weighted sum",
            SCORED_VIEW_AND_TOP,
            VIEW_AND_TOP,
            Target::at_most(1.3),
        ),
    ] {
        if has(section) {
            report.compare(label, &costs, [above, below], target);
        }
    }
    if has(Mixed) {
        let ratio = costs.time_ratio(VIEW_AND_TOP, ZINCRBY_AND_RANGE);
        report.show("time of a view and a top 10 over a sorted set's", &ratio, "×");
    }
    if has(Lua) {
        let ratio = costs.of(VIEW).memory.over(&costs.of(LUA).memory);
        report.judge("memory over the Lua script's", &ratio, "×", MEMORY_AGAINST_LUA);
    }
    if has(Journal) {
        let runs = costs.of(JOURNALED).memory.0.iter().zip(&costs.of(VIEW).memory.0);
        let added = Samples(runs.map(|(with, without)| with - without).collect()).per(counted(views));
        report.judge("memory that a journal adds to a counted view", &added, " B", Target::at_most(16.0).aiming(10.0));
    }
    if has(Approximate) {
        let ratio = costs.of(APPROXIMATE).memory.over(&costs.of(LUA).memory);
        report.judge(
            "memory with approximate marks over the Lua script's",
            &ratio,
            "×",
            Target::at_most(0.25).aiming(0.15),
        );
        rig.server.flush()?;
        with_approximate_marks(views).load(&rig.server)?;
        let found = rig.server.control.call(words!["HOT.INFO", KEY])?.field("counted")?.int()?;
        let mistaken = Samples(vec![1e6 * (1.0 - found as f64 / counted(views) as f64)]);
        report.judge(
            "first views in a million that they mistake for repeats",
            &mistaken,
            "",
            Target::at_most(1e6 * MISTAKEN_SHARE),
        );
    }
    Ok(())
}

/// A first view may count or not, but a repeat never does.
fn with_approximate_marks(views: &[workload::View]) -> Way<'_> {
    let way = Way::new(APPROXIMATE, views.len(), |index, batch| {
        let workload::View { item, actor, counts } = views[index];
        batch.push(words!["HOT.VIEW", KEY, item, actor], if counts { Expect::Success } else { Expect::Int(0) });
    });
    let view = json!({"kind": "count", "dedup": "day", "approximate": MISTAKEN_SHARE});
    boards::defined(way, KEY, &json!({"signals": {"view": view, "like": {"kind": "toggle"}}}))
}

/// The worst case for a board that puts off ranking until a read.
fn read_after_each(views: &[workload::View]) -> [Way<'_>; 3] {
    let board = |name, definition| {
        let way = Way::new(name, views.len(), |index, batch| {
            boards::push_view(KEY, views[index], batch);
            batch.push(words!["HOT.TOP", KEY, 10], Expect::Success);
        });
        boards::verified(boards::defined(way, KEY, &definition), KEY, views)
    };
    let sorted_set = Way::new(ZINCRBY_AND_RANGE, views.len(), |index, batch| {
        batch.push(words!["ZINCRBY", SORTED_SET, 1, views[index].item], Expect::Success);
        batch.push(words!["ZREVRANGE", SORTED_SET, 0, 9], Expect::Success);
    });
    [board(VIEW_AND_TOP, json!({})), board(SCORED_VIEW_AND_TOP, with_a_score()), sorted_set]
}
