//! The standard workload, sent to each kind of board and to the baselines.

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::Expect;
use crate::boards::{self, KEY, MADD, TYPED, VIEW, five_windows, with_a_score};
use crate::figure::Samples;
use crate::race::{self, FLOOR, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows::{self, STANDARD_BOARD};
use crate::stock::{self, LUA, ZINCRBY};
use crate::workload::{View, counted};

const APPROXIMATE: &str = "with approximate marks";
const FIVE_WINDOWS: &str = "with a window of each kind";
const DRAIN: &str = "with a drain";
const JOURNAL: &str = "with a journal";
const SCORE: &str = "with a score";
const READ: &str = "with a read";
const SCORE_AND_READ: &str = "with a score and a read";

pub fn against_zincrby(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    let (plain, typed) = (boards::view(KEY, &json!({}), views), boards::typed_view(KEY, views));
    let ways = vec![stock::floor(views), stock::zincrby(views), plain, typed];
    let costs = race::from_empty(&mut rig.server, ways, rig.runs)?;

    let report = &mut rig.report;
    report.add_case(&rows::VIEW, STANDARD_BOARD, costs.time_ratio_with_floor(VIEW, ZINCRBY));
    report.add_case(&rows::TYPED_VIEW, STANDARD_BOARD, costs.time_ratio(TYPED, ZINCRBY));
    report.add(&rows::TYPED_MEMORY, costs.memory_ratio(TYPED, VIEW));
    report.add_case(&rows::VIEW_BYTES, STANDARD_BOARD, costs.of(VIEW).memory.per(counted(views)));
    report.add_case(&rows::CPU_BY_WAY, FLOOR, costs.of(FLOOR).micros.clone());
    for way in [ZINCRBY, VIEW, TYPED] {
        report.add_case(&rows::CPU_BY_WAY, way, costs.of(way).micros.clone());
        report.add_case(&rows::MEMORY_BY_WAY, way, costs.of(way).memory.per(counted(views)));
    }
    Ok(())
}

pub fn against_lua(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    let script = stock::lua(&mut rig.server.control, views)?;
    let ways = vec![boards::view(KEY, &json!({}), views), boards::madd(KEY, &json!({}), views), script];
    let costs = race::from_empty(&mut rig.server, ways, rig.runs)?;
    let approximate = race::from_empty(&mut rig.server, vec![with_approximate_marks(views)], 1)?;
    let found = rig.server.control.call(words!["HOT.INFO", KEY])?.field("counted")?.int()?;

    let report = &mut rig.report;
    report.add_case(&rows::VIEW_SPEED, STANDARD_BOARD, costs.time_ratio(LUA, VIEW));
    report.add(&rows::MADD_SPEED, costs.time_ratio(LUA, MADD));
    report.add_case(&rows::MEMORY, STANDARD_BOARD, costs.memory_ratio(VIEW, LUA));
    let approximate_bytes = &approximate.of(APPROXIMATE).memory;
    report.add(&rows::APPROXIMATE_MEMORY, approximate_bytes.median() / costs.of(LUA).memory.median());
    report.add(&rows::MISTAKEN_VIEWS, 1e6 * (1.0 - found as f64 / counted(views) as f64));
    report.add_case(&rows::VIEW_BYTES, APPROXIMATE, approximate_bytes.per(counted(views)));
    report.add_case(&rows::MEMORY_BY_WAY, LUA, costs.of(LUA).memory.per(counted(views)));
    for way in [LUA, MADD] {
        report.add_case(&rows::CPU_BY_WAY, way, costs.of(way).micros.clone());
    }
    Ok(())
}

pub fn with_features(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    let fifth = &views[..views.len() / 5];
    let ways = vec![
        boards::view(KEY, &five_windows(), views).named(FIVE_WINDOWS),
        boards::view(KEY, &json!({}), views),
        boards::view(KEY, &json!({"drain": true}), views).named(DRAIN),
        boards::view(KEY, &json!({"journal": "7d"}), views).named(JOURNAL),
        boards::view(KEY, &with_a_score(), views).named(SCORE),
        with_a_read_after_each(READ, &json!({}), fifth),
        with_a_read_after_each(SCORE_AND_READ, &with_a_score(), fifth),
    ];
    let costs = race::from_empty(&mut rig.server, ways, rig.runs)?;

    let report = &mut rig.report;
    report.add(&rows::FIVE_WINDOWS, costs.time_ratio(FIVE_WINDOWS, VIEW));
    report.add(&rows::DRAIN, costs.time_ratio(DRAIN, VIEW));
    report.add(&rows::JOURNAL, costs.time_ratio(JOURNAL, VIEW));
    report.add_case(&rows::SCORE, "views only", costs.time_ratio(SCORE, VIEW));
    report.add_case(&rows::SCORE, "a top 10 after each view", costs.time_ratio(SCORE_AND_READ, READ));
    report.add_case(&rows::VIEW_BYTES, FIVE_WINDOWS, costs.of(FIVE_WINDOWS).memory.per(counted(views)));
    let runs = costs.of(JOURNAL).memory.0.iter().zip(&costs.of(VIEW).memory.0);
    let added = Samples(runs.map(|(with, without)| with - without).collect());
    report.add(&rows::JOURNAL_BYTES, added.per(counted(views)));
    Ok(())
}

/// A first view may count or not, but a repeat never counts.
fn with_approximate_marks(views: &[View]) -> Way<'_> {
    let way = Way::new(APPROXIMATE, views.len(), |index, batch| {
        let View { item, actor, counts } = views[index];
        batch.push(words!["HOT.VIEW", KEY, item, actor], if counts { Expect::Success } else { Expect::Int(0) });
    });
    let view = json!({"kind": "count", "dedup": "day", "approximate": 0.001});
    boards::defined(way, KEY, &json!({"signals": {"view": view, "like": {"kind": "toggle"}}}))
}

/// A read after each view is the worst case for a board that puts off ranking until a read.
fn with_a_read_after_each<'a>(name: &str, definition: &Value, views: &'a [View]) -> Way<'a> {
    let way = Way::new(name, views.len(), |index, batch| {
        boards::push_view(KEY, views[index], batch);
        batch.push(words!["HOT.TOP", KEY, 10], Expect::Success);
    });
    boards::verified(boards::defined(way, KEY, definition), KEY, views)
}
