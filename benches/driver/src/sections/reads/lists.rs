//! Many different lists on one board: what they cost to read, and what having read them costs afterwards.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::tagged::{self, TOP, Tagged};
use crate::batch::{Batch, Expect};
use crate::boards::{self, KEY};
use crate::connection::Connection;
use crate::figure::Figure;
use crate::race::{self, Costs, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::MEBIBYTE;
use crate::workload::{Actor, View, Workload};

/// Reading a set of lists is cut short after this time.
const READING_LIMIT: Duration = Duration::from_secs(30);
/// A slow module is timed on fewer commands, to stay near this time.
const TIMING_LIMIT: Duration = Duration::from_secs(15);
/// Reads in flight together.
const AT_ONCE: usize = 50;
/// The same board again, on which no tag is ever read.
const UNREAD: &str = "unread";

/// The tags that an item must have to be on a list.
type Tags = Vec<usize>;

pub fn run(rig: &mut Rig) -> Result<()> {
    const TAGS: usize = 150;
    let mut lists: Vec<Tags> = single_tags(TAGS).chain(pairs_of_tags(TAGS)).take(rig.sized(10_000)).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut lists);
    read_once_each(rig, "10,000 tags and pairs of tags were read", (8, TAGS), &lists)?;
    let tags = rig.sized(3000);
    read_once_each(rig, "3,000 tags were read, with 32 on an item", (32, tags), &Vec::from_iter(single_tags(tags)))?;
    pairs_in_turn(rig)
}

fn pairs_in_turn(rig: &mut Rig) -> Result<()> {
    const TAGS: usize = 24;
    const ROUNDS: usize = 3;
    let (workload, mut probe) = (rig.standard(), rig.probe()?);
    let board = Tagged::load(&mut rig.server, &[KEY], &workload, 4, TAGS)?;
    let lists: Vec<Tags> = pairs_of_tags(TAGS).collect();
    let rounds: Vec<Tags> = (0..ROUNDS).flat_map(|_| lists.clone()).collect();

    let mut readers = (0..AT_ONCE).map(|_| rig.server.connect(0)).collect::<Result<Vec<_>>>()?;
    let (reading, hold) = probe.during(|| Reading::of(&mut readers, &board, &rounds))?;

    let affordable = TIMING_LIMIT.as_secs_f64() * 1e3 / reading.millis_each / rig.runs as f64;
    let times = rig.sized(50_000);
    let in_turn = |name, times, lists: &[Tags]| {
        let reads: Vec<_> = lists.iter().map(|tags| (tagged::options(tags), board.top(tags).len())).collect();
        Way::new(name, times, move |index, batch| {
            let (options, length) = &reads[index % reads.len()];
            batch.push_with(words!["HOT.TOP", KEY, TOP], options, Expect::Length(*length));
        })
    };
    let ways = [
        in_turn("pairs", times.min(affordable as usize).max(lists.len()), &lists),
        in_turn("plain", times, &[Tags::new()]),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;

    let name = "276 pairs of tags in turn";
    rig.report.add_case(&rows::CACHED_LIST, name, costs.time_ratio("pairs", "plain").cut_short_if(reading.cut_short));
    rig.report.add_case(&rows::READ_HOLD, name, Figure::from(hold).cut_short_if(reading.cut_short));
    Ok(())
}

fn single_tags(tags: usize) -> impl Iterator<Item = Tags> {
    (0..tags).map(|tag| vec![tag])
}

fn pairs_of_tags(tags: usize) -> impl Iterator<Item = Tags> {
    (0..tags).flat_map(|second| (0..second).map(move |first| vec![first, second]))
}

/// Reads the lists on a board where an item has `each` of `tags` tags.
fn read_once_each(rig: &mut Rig, name: &str, (each, tags): (usize, usize), lists: &[Tags]) -> Result<()> {
    let workload = rig.standard();
    let mut board = Tagged::load(&mut rig.server, &[KEY, UNREAD], &workload, each, tags)?;
    let before = rig.server.memory()?;
    let reading = Reading::of(&mut [rig.server.connect(0)?], &board, lists)?;
    rig.server.wait_until_idle()?;
    let added = (rig.server.memory()? - before) / MEBIBYTE as f64;

    let costs = race_views(rig, &workload, &mut board)?;
    // Whatever the server kept of the lists must show those views.
    let sample: Vec<Tags> = lists.iter().step_by(lists.len().div_ceil(100)).cloned().collect();
    Reading::of(&mut [rig.server.connect(0)?], &board, &sample)?;

    rig.report.add_case(&rows::CACHE_MEMORY, name, Figure::from(added).cut_short_if(reading.cut_short));
    rig.report.add_case(&rows::VIEW_WITH_READERS, name, costs.time_ratio(KEY, UNREAD).cut_short_if(reading.cut_short));
    Ok(())
}

/// Sends both boards the same views, from new actors in each run.
fn race_views(rig: &mut Rig, workload: &Workload, board: &mut Tagged) -> Result<Costs> {
    let (started, mut costs) = (Instant::now(), Costs::default());
    for run in 1..=rig.runs {
        let anew = |view: &View| View { actor: Actor(view.actor.0 + run * workload.population), ..*view };
        let views: Vec<View> = workload.views[..workload.views.len() / 5].iter().map(anew).collect();
        let ways =
            [KEY, UNREAD].map(|key| boards::defined(boards::one_by_one(key, &views), key, &json!({})).named(key));
        costs.add_run(&mut rig.server, &ways)?;
        board.count(&views);
        if started.elapsed() > TIMING_LIMIT {
            break;
        }
    }
    Ok(costs)
}

/// How it went to read some lists and check each.
struct Reading {
    millis_each: f64,
    cut_short: bool,
}

impl Reading {
    /// The connections share out each `AT_ONCE` reads.
    fn of(connections: &mut [Connection], board: &Tagged, lists: &[Tags]) -> Result<Self> {
        let (mut waited, mut read) = (Duration::ZERO, 0);
        for lists in lists.chunks(AT_ONCE) {
            let mut batches: Vec<Batch> = connections.iter().map(|_| Batch::default()).collect();
            for (index, tags) in lists.iter().enumerate() {
                board.push_checked_read(KEY, tags, &mut batches[index % connections.len()]);
            }
            let started = Instant::now();
            connections.iter_mut().zip(&batches).try_for_each(|(connection, batch)| connection.send(batch.bytes()))?;
            connections.iter_mut().zip(&batches).try_for_each(|(connection, batch)| connection.check_replies(batch))?;
            waited += started.elapsed();
            read += lists.len();
            if waited > READING_LIMIT {
                break;
            }
        }
        Ok(Reading { millis_each: waited.as_secs_f64() * 1e3 / read as f64, cut_short: read < lists.len() })
    }
}
