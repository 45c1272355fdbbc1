//! The figures that the manual shows. The benchmark prints many more.

/// A figure's table and label in the results, and its label on the page.
pub type Row = (&'static str, &'static str, &'static str);

pub fn of_block(name: &str) -> Option<&'static [Row]> {
    match name {
        "events" => Some(EVENTS),
        "reads" => Some(READS),
        "first-reads" => Some(FIRST_READS),
        "holds" => Some(HOLDS),
        "memory" => Some(MEMORY),
        _ => None,
    }
}

const EVENTS: &[Row] = &[
    ("view-time", "HOT.VIEW", "`HOT.VIEW`"),
    ("view-ratios", "HOT.VIEW's time over a bare ZINCRBY's", "over a bare `ZINCRBY`"),
    ("durable", "AOF: HOT.VIEW's time over a bare ZINCRBY's", "the same, with an AOF"),
    ("durable", "replica: HOT.VIEW's time over a bare ZINCRBY's", "the same, with a replica"),
    ("clients", "HOT.VIEW's time over a bare ZINCRBY's", "the same, from 50 connections with no pipeline"),
    ("large", "when full: HOT.VIEW's time over a bare ZINCRBY's", "the same, on the large board"),
    ("real", "their time over a bare ZINCRBY's", "the same, for real events"),
    ("view-ratios", "HOT.VIEW's speed over the Lua script's", "speed over the Lua script's"),
    ("view-ratios", "HOT.MADD's speed over the Lua script's", "the same, by `HOT.MADD` of 100"),
    ("view-ratios", "time into five windows over one", "a window of each kind, over one"),
    ("view-ratios", "time on a draining board over a plain one", "with `drain`, over without"),
    ("view-ratios", "time with a journal over none", "with a `journal`"),
    ("view-ratios", "time with approximate marks over exact ones", "with `approximate` marks"),
    ("view-ratios", "time into a window with a score over a weighted sum", "with a `score`"),
    ("replication", "the same over a bare ZINCRBY's", "bytes that a quiet board replicates, over `ZINCRBY`'s"),
    (
        "program",
        "the replay's speed over that, for a log in order of time",
        "`redis-hot replay`'s speed over `redis-cli --pipe`'s",
    ),
    ("program", "the program's peak memory", "its memory, for ten million events"),
    ("sync", "rows a second, into empty tables", "rows a second that `redis-hot sync` inserts into PostgreSQL"),
    ("sync", "rows a second, updating and deleting", "rows a second that it updates or deletes"),
];

const READS: &[Row] = &[
    ("top", "HOT.TOP 10", "`HOT.TOP 10`"),
    ("top", "HOT.TOP 10 over ZREVRANGE", "over `ZREVRANGE`"),
    ("large-top", "HOT.TOP 10 over ZREVRANGE", "the same, on the large board"),
    ("top", "HOT.TOP 10 WITHSCORES over ZREVRANGE", "the same, `WITHSCORES`"),
    ("top", "HOT.TOP 200 over ZREVRANGE", "the same, for 200"),
    ("activity", "HOT.ITEMS of 50 likes", "`HOT.ITEMS`, 20 of 50, over `ZREVRANGE`"),
    ("activity", "HOT.ACTORS of 100,000", "`HOT.ACTORS`, 20 of 100,000, over `ZREVRANGE`"),
    ("top", "top 10 with a tag on 5% of the items, over a plain one", "with a `TAG`, over without"),
    ("top", "top 10 with each of 10,000 tags in turn, over a plain one", "with each of 10,000 tags in turn"),
    ("shop-again", "BY", "ten views and a read with `BY`, over a plain one"),
    ("shop-again", "HOT.GROUPS by tag", "the same for `HOT.GROUPS` by tag"),
    ("personal", "HOT.TOP", "a personal page"),
    ("personal", "HOT.TOP's speed over the Lua script's", "its speed over a Lua script's"),
    ("lists", "HOT.VIEW afterwards, over before", "a view after 10,000 lists were read, over before"),
    (
        "watched",
        "a view in a pipeline, over one with no waiter",
        "a view while `HOT.BTOP` watches 1,000 items, over before",
    ),
    ("waiters", "top 10: until all have a change, longest", "longest time until 1,000 waiters have a change"),
];

const FIRST_READS: &[Row] = &[
    ("union", "ZUNIONSTORE of two sorted sets, with weights", "for comparison, `ZUNIONSTORE` of two sorted sets"),
    ("waits-time", "re-weighting: top 200", "after new weights: the top 200"),
    ("waits-time", "re-weighting: a page in the middle", "after new weights: a page in the middle"),
    ("gravity-time", "top 200", "a new minute, for a `score` with `now`: the top 200"),
    ("shop-time", "BY", "a new `BY`"),
    ("shop-time", "FILTER that 1 in 10,000 passes", "a new `FILTER`, which 1 item in 10,000 passes"),
    ("shop-time", "SPAN 7", "`SPAN 7`"),
    ("shop-time", "HOT.GROUPS by tag", "`HOT.GROUPS` by tag"),
];

const HOLDS: &[Row] = &[
    ("stalls", "noise: a stream of the floor's commands", "noise: no board at all"),
    ("stalls", "growth, from empty to full", "growth, from empty to full"),
    ("stalls", "midnight", "midnight"),
    ("stalls", "re-weighting", "the reads after new weights"),
    ("stalls", "a restart", "the reads after a restart"),
    ("gravity-cost", "longest wait of a second connection", "the reads of a new minute, with `now`"),
    ("shop-stalls", "HOT.GROUPS by tag", "a first `HOT.GROUPS` by tag"),
    ("shop-stalls", "BY with 40 powers", "a first `BY` with 40 powers"),
    ("stalls", "HOT.DEL of an item with a million marks", "`HOT.DEL` of an item with a million marks"),
    ("delete", "longest wait of a second connection", "`HOT.DEL` of 9,000 items from 400 periods"),
    (
        "activity-stalls",
        "each HOT.RETRACT of those 200,000 events",
        "each `HOT.RETRACT` of an actor with 200,000 events",
    ),
];

const MEMORY: &[Row] = &[
    ("view-memory", "HOT.VIEW", "a counted view"),
    ("view-ratios", "memory over the Lua script's", "over the Lua script's"),
    ("view-ratios", "memory with approximate marks over the Lua script's", "the same, with `approximate` at 0.001"),
    (
        "view-ratios",
        "first views in a million that they mistake for repeats",
        "first views in a million that it mistakes for repeats",
    ),
    ("view-memory", "HOT.VIEW, five windows", "a view into a window of each kind"),
    ("view-memory", "HOT.VIEW, with a journal", "a view with a `journal`"),
    ("shapes-memory", "every actor is new", "a view, if every actor is new"),
    ("shapes-memory", "512-byte ids", "a view with 512-byte ids"),
    ("boards", "an empty default board, with its key", "an empty board"),
    ("month", "memory on day 30 over day 10", "day 30 over day 10, with new actors each day"),
    ("snapshot", "saving", "CPU to save the large board"),
    ("snapshot", "loading", "CPU to load it"),
];
