//! Every question that the benchmark answers, with the bound that the answer must meet, in the order of the manual.

use crate::figure::Figure;

#[derive(Clone, Copy)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

/// A row with a bound is judged by its worst case. A row with none shows all its cases.
pub struct Row {
    /// The label also names the row in a file of results, so no two rows share one.
    pub label: &'static str,
    /// The unit is printed right after a number, so it includes any space.
    pub unit: &'static str,
    pub must: Option<Bound>,
    pub aim: Option<f64>,
}

const fn shown(unit: &'static str, label: &'static str) -> Row {
    Row { label, unit, must: None, aim: None }
}

const fn at_most(limit: f64, unit: &'static str, label: &'static str) -> Row {
    Row { must: Some(Bound::AtMost(limit)), ..shown(unit, label) }
}

const fn at_least(limit: f64, unit: &'static str, label: &'static str) -> Row {
    Row { must: Some(Bound::AtLeast(limit)), ..shown(unit, label) }
}

impl Row {
    const fn aiming(self, aim: f64) -> Row {
        Row { aim: Some(aim), ..self }
    }

    /// How far a figure is on the wrong side of the bound. The result is 0 or less if the figure meets the bound.
    pub fn excess(&self, figure: &Figure) -> f64 {
        match self.must {
            None => 0.0,
            Some(_) if figure.cut_short || !figure.samples.median().is_finite() => f64::INFINITY,
            Some(Bound::AtMost(limit)) => figure.samples.median() - limit,
            Some(Bound::AtLeast(limit)) => limit - figure.samples.median(),
        }
    }

    pub fn is_missed_by(&self, figure: &Figure) -> bool {
        self.excess(figure) > 0.0
    }

    pub fn describe_must(&self) -> String {
        match self.must {
            None => String::new(),
            Some(Bound::AtMost(limit)) => format!("≤ {limit}{}", self.unit),
            Some(Bound::AtLeast(limit)) => format!("≥ {limit}{}", self.unit),
        }
    }
}

/// Defines a constant for each row and lists the row in its table, so that no row can be left out of the verdict.
macro_rules! tables {
    ($($table:literal { $($name:ident = $row:expr;)+ })+) => {
        $($(pub const $name: Row = $row;)+)+
        pub const TABLES: &[(&str, &[Row])] = &[$(($table, &[$($name),+])),+];
    };
}

tables! {
    "events" {
        VIEW = at_most(0.8, "×", "`HOT.VIEW`, against a bare `ZINCRBY`").aiming(0.65);
        TYPED_VIEW = at_most(1.0, "×", "a typed client's view, against `ZINCRBY`").aiming(0.8);
        SITE_IDS = at_most(0.8, "×", "a view with ids as sites have them, against `ZINCRBY`").aiming(0.65);
        REAL_EVENTS = at_most(1.15, "×", "real events, against `ZINCRBY`").aiming(0.95);
        LONE_VIEW = at_most(1.1, "×", "a view alone in its millisecond, with a replica, against `ZINCRBY`").aiming(1.0);
        LONE_VIEW_BYTES = at_most(2.0, "×", "the bytes that such a view replicates, against `ZINCRBY`").aiming(1.5);
        UNPIPELINED = at_most(1.05, "×", "views from 50 connections with no pipeline, against `ZINCRBY`").aiming(0.95);
        VIEW_SPEED = at_least(3.5, "×", "the speed of `HOT.VIEW`, against the Lua script").aiming(6.0);
        MADD_SPEED = at_least(16.0, "×", "the speed of `HOT.MADD` of 100, against the Lua script").aiming(25.0);
        MADD_SPEED_ELSEWHERE = at_least(6.0, "×", "the same with an AOF, a replica or the large board").aiming(12.0);
        LARGE_VIEW = at_most(2.0, "×", "a view on the large board, against the standard board").aiming(1.3);
        FIVE_WINDOWS = at_most(3.0, "×", "a view into a window of each kind, against one window").aiming(2.0);
        DRAIN = at_most(1.25, "×", "a view with `drain`, against without");
        JOURNAL = at_most(1.35, "×", "a view with a `journal`, against without").aiming(1.15);
        SCORE = at_most(1.3, "×", "a view with a `score`, against without");
        VIEW_WITH_READERS = at_most(1.15, "×", "a view on a board with readers, against none").aiming(1.0);
        SPACED_VIEW_WITH_WAITER = at_most(2.0, "×", "a view every 25 ms with a waiter, against none").aiming(1.15);
        RATE_WITH_WAITERS = at_least(50.0, "%", "the rate of views with 1,000 waiters, against none");
        REPLAY_SPEED = at_least(0.7, "×", "the speed of `redis-hot replay`, against `redis-cli --pipe`");
        REPLAY_MEMORY = at_most(50.0, " MB", "the memory of `redis-hot replay`, for two million events");
        SYNC_RATE = at_least(20_000.0, "", "rows a second that `redis-hot sync` writes to PostgreSQL");
    }
    "reads" {
        READ_TIME = shown(" µs", "one read");
        TOP = at_most(1.15, "×", "`HOT.TOP` 10 or 200, against `ZREVRANGE`").aiming(1.05);
        NARROWED_TOP = at_most(2.0, "×", "a top 10 with a tag, an offset or hidden items, against plain").aiming(1.2);
        ACTIVITY = at_most(3.0, "×", "`HOT.ITEMS` or `HOT.ACTORS`, against `ZREVRANGE`").aiming(1.5);
        CACHED_LIST = at_most(3.0, "×", "a cached list read again, against a plain top 20").aiming(1.5);
        PERSONAL_SPEED = at_least(4.0, "×", "the speed of a personal page, against a Lua script").aiming(10.0);
        STRICT_FILTER = at_most(3.0, "×", "a personal page that few items pass, against 1 in 10").aiming(1.2);
        SPAN_DETAILS = at_most(0.5, "×", "1,000 details of a cached `SPAN 365`, against building the list");
        WAKING = at_most(100.0, " ms", "the longest time until 1,000 waiters have a change");
        FLOODED_READ = at_most(1000.0, " ms", "the longest wait for a top 10 under a flood of views");
        UNREAD_MINUTE = at_most(100.0, " µs", "CPU for a minute in which nobody reads a `score` with `now`");
    }
    "first-reads" {
        FIRST_TOP = at_most(0.05, "×", "the top 200 after every item changed, against the union").aiming(0.01);
        FIRST_DEEP_READ = at_most(0.2, "×", "a rank or page in the middle after that, against the union").aiming(0.05);
        FIRST_FORMULA = at_most(0.1, "×", "a new `BY` or `FILTER`, against the union").aiming(0.02);
        FIRST_SUM = at_most(0.15, "×", "a new `SPAN` or `HOT.GROUPS`, against the union").aiming(0.03);
        BESIDE_WAITERS = at_most(3.0, "×", "a first read beside 2,000 waiters, against alone").aiming(1.5);
        FIRST_WAIT = shown(" ms", "the wait");
    }
    "holds" {
        NOISE = shown(" ms", "noise");
        READ_HOLD = at_most(5.0, " ms", "the hold of a read that may wait").aiming(1.0);
        LONG_REPLY_HOLD = at_most(5.0, " ms", "the hold of 10,000 details under `SPAN 365`").aiming(1.0);
        WRITE_HOLD = at_most(5.0, " ms", "the hold of growth, expiry or a removal").aiming(1.0);
        WIDE_DELETE_HOLD = at_most(45.0, " ms", "the hold of `HOT.DEL` of 9,000 items from 400 periods").aiming(5.0);
        HEAVY_ACTOR = at_most(12.0, "×", "`HOT.MERGE` or `HOT.FORGET` of a million items, against 100,000");
    }
    "memory" {
        VIEW_BYTES = shown(" B", "a counted view");
        MEMORY = at_most(0.46, "×", "a board's memory, against the Lua script's keys").aiming(0.35);
        TYPED_MEMORY = at_most(1.05, "×", "memory with a typed client's views, against plain views").aiming(1.0);
        LARGE_MEMORY = at_most(1.1, "×", "memory for a view on the large board, against the standard board");
        APPROXIMATE_MEMORY = at_most(0.25, "×", "memory with `approximate` 0.001, against the Lua script").aiming(0.15);
        MISTAKEN_VIEWS = at_most(1000.0, "", "first views in a million that `approximate` 0.001 takes for repeats");
        JOURNAL_BYTES = at_most(16.0, " B", "memory that a `journal` adds to a counted view").aiming(10.0);
        CACHE_MEMORY = at_most(64.0, " MiB", "memory that reading thousands of lists adds");
        LOST_TO_READS = at_most(0.0, "", "keys evicted and commands refused because of reads near `maxmemory`");
        EMPTY_BOARD = at_most(2048.0, " B", "an empty board, with its key");
        IDLE_BOARDS = at_most(0.25, "%", "the share of a core that 100,000 idle boards use");
        MONTH = at_most(1.1, "×", "memory on day 30 of steady traffic, against day 10");
        FLOODED_MEMORY = at_most(1.25, "×", "memory at the end of a flood of views, against its start");
        LEFT_AFTER_EXPIRY = at_most(10.0, "%", "memory left when everything has expired").aiming(2.0);
        AOF_PEAK = at_most(4.0, "×", "peak memory while an AOF is loaded, against the live board");
        SNAPSHOT = at_most(1.0, "×", "CPU to save or load the large board, against the Lua script's keys");
        SNAPSHOT_TIME = shown(" s", "CPU for the large board");
    }
    "segments" {
        SEGMENT_VIEW = at_most(0.6, "×", "a view in three segments, against four `ZINCRBY`s").aiming(0.4);
        SEGMENT_MEMORY = at_most(0.6, "×", "memory that those segments add, against their sorted sets").aiming(0.35);
        SEGMENT_TOP = at_most(2.0, "×", "the top 10 of 5,000 segments in turn, against a plain top 10").aiming(1.3);
        SEGMENT_FIRST_READ =
            at_most(3.0, "×", "a small segment's first read on the large board, against alone").aiming(1.5);
        VALUE_BYTES = at_most(300.0, " B", "memory for each of a million values, beyond its own bytes");
        VALUES_HOLD = at_most(5.0, " ms", "the hold of a million values").aiming(1.0);
        VALUES_LEFT = at_most(10.0, "%", "memory left when those values have expired").aiming(2.0);
    }
    "numbers" {
        PEOPLE_VIEW = at_most(1.5, "×", "a view with one `people`, against none").aiming(1.2);
        PEOPLE_BYTES = at_most(20.0, " B", "memory that it adds for each pair of an actor and an item").aiming(12.0);
        TOTALS = at_most(10.0, "×", "`HOT.TOTALS` of 30 days, against a top 10");
        FIRST_TOTALS = at_most(0.1, "×", "`HOT.TOTALS` of 30 days for a new filter, against the union");
        JOURNAL_HOLD = at_most(5.0, " ms", "the hold of `HOT.ACTORS` over ten million journaled events").aiming(1.0);
        EXPIRING_HOLD = at_most(5.0, " ms", "the hold of a million items that expire").aiming(1.0);
        EXPIRING_RATE = at_least(20_000.0, "", "items a second that `expire_items` deletes");
        YEAR = at_most(1.1, "×", "a marketplace's memory on day 365, against day 60");
    }
    // The chart and the sizing table are made from these rows.
    "inputs" {
        CPU_BY_WAY = shown(" µs", "server CPU per view");
        MEMORY_BY_WAY = shown(" B", "memory per counted view");
        UNPIPELINED_CPU = shown(" µs", "server CPU per view with no pipeline");
        BUSY_REPLICATION = shown(" B", "replicated per view on a busy board");
        QUIET_REPLICATION = shown(" B", "replicated per view on a quiet board");
        STEADY_MEMORY = shown(" B", "memory on day 30, per view of one day");
    }
}

// The README picks out these cases by name.
pub const STANDARD_BOARD: &str = "the standard board";
pub const CALENDAR_TOP_TEN: &str = "calendar, top 10";

pub fn all() -> impl Iterator<Item = &'static Row> {
    TABLES.iter().flat_map(|(_, rows)| *rows)
}
