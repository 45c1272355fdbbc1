//! `HOT.ACTORS` of a count, which scans ten million journaled events.

use std::cmp::Reverse;

use anyhow::Result;

use super::board::{BOT, Board};
use crate::batch::{Batch, Expect};
use crate::boards::KEY;
use crate::probe::Probe;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::workload::{Actor, Item};

const PAGE: usize = 20;
/// It is the most popular item, so it has the most actors.
const LEADER: Item = Item(0);

pub fn run(rig: &mut Rig, probe: &mut Probe, board: &mut Board) -> Result<()> {
    let (of_leader, of_all) = (first_page(board, |item| item.0 == LEADER.0), first_page(board, |_| true));
    let with_bot = |page: &[(String, usize)], views| ordered([page, &[(BOT.into(), views)]].concat());
    let (leader, last_noon) = (LEADER.to_string(), board.last_noon);
    let mut time = |rig: &mut Rig, name: &str, item: &str, page: &[(String, usize)]| {
        let row = |(actor, sum): &(String, usize)| {
            Reply::Array(vec![Reply::Text(actor.clone()), Reply::Int(*sum as i64), Reply::Int(last_noon as i64)])
        };
        let expect = Expect::Exactly(Reply::Array(page.iter().map(row).collect()));
        let read = Batch::of(words!["HOT.ACTORS", KEY, "view", item, PAGE], expect);
        rig.server.wait_until_idle()?;
        let (millis, hold) = probe.time(&mut rig.server.control, &read)?;
        rig.report.add_case(&rows::JOURNAL_HOLD, name, hold);
        rig.report.add_case(&rows::FIRST_WAIT, format!("`HOT.ACTORS` of a count, {name}"), millis);
        anyhow::Ok(())
    };
    time(rig, "one item", &leader, &of_leader)?;
    time(rig, "all items", "", &of_all)?;
    board.send_the_bot(&mut rig.server.control)?;
    time(rig, "one item, with a bot", &leader, &with_bot(&of_leader, 1))?;
    time(rig, "all items, with a bot", "", &with_bot(&of_all, board.items))
}

/// The actors who have the most of the workload's views of these items.
fn first_page(board: &Board, counts: impl Fn(Item) -> bool) -> Vec<(String, usize)> {
    let mut sums = vec![0; board.workload.population];
    board.workload.views.iter().filter(|view| counts(view.item)).for_each(|view| sums[view.actor.0] += 1);
    let Reverse(least) = *Vec::from_iter(sums.iter().copied().map(Reverse)).select_nth_unstable(PAGE - 1).1;
    let candidates = sums.into_iter().enumerate().filter(|(_, sum)| *sum >= least);
    ordered(candidates.map(|(number, sum)| (Actor(number).to_string(), sum)).collect())
}

fn ordered(mut actors: Vec<(String, usize)>) -> Vec<(String, usize)> {
    actors.sort_by_cached_key(|(actor, sum)| (Reverse(*sum), actor.clone()));
    actors.truncate(PAGE);
    actors
}
