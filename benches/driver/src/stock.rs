//! The baselines: ways to count views with no module of ours.

use anyhow::Result;

use crate::batch::{Batch, Expect};
use crate::connection::Connection;
use crate::race::{FLOOR, Way};
use crate::resp::words;
use crate::server::Server;
use crate::workload::{Item, VIEW_WEIGHT, View, Workload, ranked, ranking, score};

pub const ZINCRBY: &str = "bare ZINCRBY";
pub const LUA: &str = "tuned Lua script";

const FLOOR_KEY: &str = "baseline";
pub const SORTED_SET: &str = "top:1225";
const COUNTS: &str = "views:1225";
const TWO_DAYS: u32 = 172_800;

const SCRIPT: &str = "\
if redis.call('SADD', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('EXPIRE', KEYS[1], '172800')
redis.call('HINCRBY', KEYS[2], ARGV[1], '1')
redis.call('ZINCRBY', KEYS[3], '0.3', ARGV[1])
return 1";

/// A module command that only opens its key and replicates. Like a view, it replicates only what counts.
pub fn floor(views: &[View]) -> Way<'_> {
    let mut way = Way::new(FLOOR, views.len(), |index, batch| {
        let View { item, actor, counts } = views[index];
        batch.push(
            words![if counts { "FLOOR.VIEW" } else { "FLOOR.SEEN" }, FLOOR_KEY, item, actor],
            Expect::counted(counts),
        );
    });
    way.prepare.push(words!["SET", FLOOR_KEY, 1], Expect::Success);
    way
}

/// Ranking with no dedup.
pub fn zincrby(views: &[View]) -> Way<'_> {
    Way::new(ZINCRBY, views.len(), |index, batch| {
        batch.push(words!["ZINCRBY", SORTED_SET, 1, views[index].item], Expect::Success);
    })
}

/// One atomic call that keeps the list merged. An actor's set holds only numbers, so it is an intset.
pub fn lua<'a>(connection: &mut Connection, views: &'a [View]) -> Result<Way<'a>> {
    let digest = connection.call(words!["SCRIPT", "LOAD", SCRIPT])?.text()?.to_owned();
    Ok(Way::new(LUA, views.len(), move |index, batch| {
        let View { item, actor, counts } = views[index];
        let seen = format!("seen:1225:{actor}");
        batch.push(words!["EVALSHA", digest, 3, seen, COUNTS, SORTED_SET, item], Expect::counted(counts));
    }))
}

/// Writes the keys that the script would leave after `views`, much sooner than it would.
pub fn load_lua_keys(connection: &mut Connection, views: &[View]) -> Result<()> {
    let mut marks: Vec<&View> = views.iter().filter(|view| view.counts).collect();
    marks.sort_unstable_by_key(|view| view.actor.0);
    let actors: Vec<&[&View]> = marks.chunk_by(|left, right| left.actor.0 == right.actor.0).collect();
    connection.for_each(actors.len(), |index, batch| {
        let seen = format!("seen:1225:{}", actors[index][0].actor);
        let items: Vec<Item> = actors[index].iter().map(|view| view.item).collect();
        batch.push_with(words!["SADD", seen], &items, Expect::Int(items.len() as i64));
        batch.push(words!["EXPIRE", seen, TWO_DAYS], Expect::Int(1));
    })?;
    let list = scattered(&ranking(views));
    connection.for_each(list.len(), |index, batch| {
        let (item, count) = list[index];
        let summed = (0..count).fold(0.0, |sum, _| sum + VIEW_WEIGHT);
        batch.push(words!["HSET", COUNTS, item, count], Expect::Int(1));
        batch.push(words!["ZADD", SORTED_SET, summed, item], Expect::Int(1));
    })
}

/// Checks on a few views that `load_lua_keys` does write what the script writes. It empties the server.
pub fn check_lua_keys(server: &mut Server, views: &[View]) -> Result<()> {
    server.flush()?;
    lua(&mut server.control, views)?.load(server)?;
    let digest = server.control.call(words!["DEBUG", "DIGEST"])?;
    server.flush()?;
    load_lua_keys(&mut server.control, views)?;
    server.control.expect(words!["DEBUG", "DIGEST"], Expect::Exactly(digest))?;
    server.flush()
}

/// A sorted set with the scores that a board gives `list`.
pub fn load_sorted_set(connection: &mut Connection, key: &str, list: &[(Item, usize)]) -> Result<()> {
    let list = scattered(list);
    connection.for_each(list.len(), |index, batch| {
        let (item, count) = list[index];
        batch.push(words!["ZADD", key, score(count, VIEW_WEIGHT), item], Expect::Int(1));
    })
}

/// A client's wait for `ZUNIONSTORE` with weights of two sorted sets that each have every item, in milliseconds.
pub fn time_union(server: &mut Server, workload: &Workload) -> Result<f64> {
    load_sorted_set(&mut server.control, "views", &ranked(workload.counts_with_one_more()))?;
    server.control.call(words!["COPY", "views", "likes"])?;
    let command = words!["ZUNIONSTORE", "merged", 2, "views", "likes", "WEIGHTS", 1.5, 2.5];
    let union = Batch::of(command, Expect::Int(workload.population as i64));
    let first = server.control.time(&union)?;
    // The first union also pays for new pages of memory, and the second must not pay for freeing the first.
    server.control.call(words!["DEL", "merged"])?;
    server.wait_for("memory", "lazyfree_pending_objects", "0")?;
    let second = server.control.time(&union)?;
    server.flush()?;
    Ok(first.min(second))
}

/// Traffic adds items in no order. Adding them by rank would lay neighbours side by side in memory.
fn scattered(list: &[(Item, usize)]) -> Vec<(Item, usize)> {
    let mut list = list.to_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut list);
    list
}
