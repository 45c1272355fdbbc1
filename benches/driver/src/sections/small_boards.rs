//! 100,000 boards on one server: what each takes, and what they cost while nobody uses them.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::batch::Expect;
use crate::figure::{Samples, Target};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::workload::{Actor, Item};

const VIEWS_EACH: usize = 10;
/// "No measurable CPU", in percent of a core: about what an idle server uses by itself.
const UNMEASURABLE: Target = Target::at_most(0.25);

pub fn run(rig: &mut Rig) -> Result<()> {
    let boards = rig.sized(100_000);
    let key = |index: usize| format!("shop:{}", index % boards);
    let define = |rig: &mut Rig, definition: String| {
        let mut connection = rig.server.connect(0)?;
        connection
            .for_each(boards, |index, batch| batch.push(words!["HOT.DEFINE", key(index), definition], Expect::Success))
    };
    let view = |rig: &mut Rig, each: usize| {
        rig.server.cpu_of(|server| {
            server.connect(0)?.for_each(boards * each, |index, batch| {
                batch.push(words!["HOT.VIEW", key(index), Item(index / boards), Actor(index)], Expect::Int(1));
            })
        })
    };

    rig.report.table("boards", "100,000 small boards");
    rig.server.flush()?;
    let before = rig.server.memory()?;
    define(rig, "{}".into())?;
    let empty = Samples::one(rig.server.memory()? - before).per(boards);
    rig.report.judge("an empty default board, with its key", &empty, " B", Target::at_most(2048.0));

    let micros = Samples::one(view(rig, VIEWS_EACH)? * 1e6).per(boards * VIEWS_EACH);
    rig.server.control.expect(words!["HOT.CARD", key(0)], Expect::Int(VIEWS_EACH as i64))?;
    rig.server.wait_until_idle()?;
    let filled = Samples::one(rig.server.memory()? - before).per(boards);
    rig.report.show("a board with ten views, items and actors", &filled, " B");
    rig.report.show("HOT.VIEW, going round the boards", &micros, " µs");
    let idle = extra_idle_percent(rig)?;
    rig.report.judge("idle: share of a core above an empty server's", &idle, "%", UNMEASURABLE);

    progress("boards with a decay window");
    rig.server.flush()?;
    define(rig, json!({"windows": {"trending": {"kind": "decay", "half_life": "6h"}}}).to_string())?;
    view(rig, 1)?;
    rig.server.wait_until_idle()?;
    let idle = extra_idle_percent(rig)?;
    rig.report.show("the same, each with an item in a decay window", &idle, "%");
    rig.server.flush()
}

fn extra_idle_percent(rig: &mut Rig) -> Result<Samples> {
    let mut percent = Samples::default();
    // Long enough to outlast the allocator's purging of what the last step freed.
    let time = rig.lasting(Duration::from_secs(5));
    for _ in 0..rig.runs {
        let spare_before = rig.spare.cpu_seconds()?;
        let share = rig.server.idle_share(time)?;
        let spare_share = (rig.spare.cpu_seconds()? - spare_before) / time.as_secs_f64();
        percent.push(100.0 * (share - spare_share));
    }
    Ok(percent)
}
