//! `HOT.TOTALS` of 30 days: with no scan against a top 10, and for a new filter against the union.

use anyhow::Result;

use super::board::{Board, DAYS, cents, tag};
use crate::batch::{Batch, Expect};
use crate::boards::KEY;
use crate::probe::Probe;
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Item, ranked};

const TOP: &str = "a top 10";
const WHOLE: &str = "the whole board";
const ONE_ITEM: &str = "one item";

/// The name of a case, its option with the argument, and the items that pass.
type Filter = (&'static str, [&'static str; 2], fn(Item) -> bool);

const FILTERS: [Filter; 3] = [
    ("a `FILTER` that half pass", ["FILTER", ".price < 50"], |item| cents(item) < 5_000),
    ("a `FILTER` that 1 in 10,000 passes", ["FILTER", ".price == 12.34"], |item| cents(item) == 1_234),
    ("a `TAG` that 1 in 50 has", ["TAG", "7"], |item| tag(item) == 7),
];

pub fn run(rig: &mut Rig, probe: &mut Probe, board: &Board) -> Result<()> {
    against_a_top_ten(rig, board)?;
    let union_millis = rig.union_millis()?;
    for (name, [option, argument], passes) in FILTERS {
        let read = Batch::of(words!["HOT.TOTALS", KEY, option, argument], Expect::Exactly(board.totals(passes)));
        rig.server.empty_cache()?;
        let (millis, hold) = probe.time(&mut rig.server.control, &read)?;
        rig.report.add_case(&rows::FIRST_TOTALS, name, millis / union_millis);
        let name = format!("`HOT.TOTALS` with {name}");
        rig.report.add_case(&rows::READ_HOLD, &name, hold);
        rig.report.add_case(&rows::FIRST_WAIT, &name, millis);
    }
    Ok(())
}

fn against_a_top_ten(rig: &mut Rig, board: &Board) -> Result<()> {
    let (reads, one) = (rig.sized(20_000), Item(board.items / 2));
    let leaders = Expect::items(ranked(board.views_today.iter().copied())[..10].iter().map(|(item, _)| item));
    let [of_all, of_one] = [board.totals(|_| true), board.totals(|item| item.0 == one.0)].map(Expect::Exactly);
    let ways = [
        Way::repeated(TOP, 10 * reads, &format!("HOT.TOP {KEY} 10"), 10, leaders),
        Way::repeated(WHOLE, reads, &format!("HOT.TOTALS {KEY}"), DAYS, of_all),
        Way::repeated(ONE_ITEM, reads, &format!("HOT.TOTALS {KEY} ITEM {one}"), DAYS, of_one),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
    for name in [WHOLE, ONE_ITEM] {
        rig.report.add_case(&rows::TOTALS, name, costs.time_ratio(name, TOP));
    }
    Ok(())
}
