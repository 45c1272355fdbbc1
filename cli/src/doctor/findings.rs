//! What looks wrong with one server, or with one of its boards.

use std::collections::BTreeMap;

use anyhow::Result;
use redis::{FromRedisValue, cmd};

use crate::board::Board;
use crate::server::Server;

const SETTINGS: [&str; 5] = ["hot.*", "save", "appendonly", "lazyfree-lazy-user-del", "activedefrag"];

/// The fields of `INFO`, and the settings.
pub struct Facts(BTreeMap<String, String>);

impl Facts {
    pub fn read(server: &mut Server) -> Result<Self> {
        let info: String = server.call(cmd("INFO").arg("everything"))?;
        let fields = info.lines().filter_map(|line| line.split_once(':'));
        let mut facts = BTreeMap::from_iter(fields.map(|(name, value)| (name.into(), value.into())));
        if let Ok(settings) = server.attempt(cmd("CONFIG").arg("GET").arg(&SETTINGS))? {
            facts.extend(BTreeMap::<String, String>::from_owned_redis_value(settings)?);
        }
        Ok(Self(facts))
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> f64 {
        self.text(name).parse().unwrap_or(0.0)
    }

    /// The databases to search for boards. A cluster's replica has none, since it would redirect to its primary.
    pub fn databases_with_boards(&self) -> Vec<i64> {
        if self.number("hot_boards") == 0.0 || (self.text("cluster_enabled") == "1" && self.text("role") == "slave") {
            return Vec::new();
        }
        self.0.keys().filter_map(|name| name.strip_prefix("db")?.parse().ok()).collect()
    }

    fn evicts(&self, keys: &str) -> bool {
        self.number("maxmemory") > 0.0 && self.text("maxmemory_policy").starts_with(keys)
    }

    pub fn problems(&self) -> Vec<&'static str> {
        those_that_hold([
            (
                self.text("hot_version").is_empty(),
                "The module is not loaded. Add a loadmodule line for libredis_hot.so to the configuration, and restart.",
            ),
            (
                self.evicts("allkeys"),
                "Eviction can drop a whole board. Set maxmemory-policy to noeviction, or to a volatile-* policy.",
            ),
            (
                self.number("maxmemory") > 0.0
                    && self.text("maxmemory_policy") == "noeviction"
                    && self.number("used_memory") > 0.9 * self.number("maxmemory"),
                "Over 90% of maxmemory is in use, and at 100% events get OOM. Raise it, or see memory_by in HOT.INFO.",
            ),
            (
                self.number("hot_clock_step_ms") > 0.0,
                "The system clock has stepped forward. If it is wrong, set it back before hot.clock-settle has passed.",
            ),
            (
                self.number("hot.debug-time-offset") != 0.0,
                "Boards do not have the system's time. Outside a test, set hot.debug-time-offset 0.",
            ),
            (self.text("master_link_status") == "down", "This replica has lost its primary, so its lists stand still."),
            (
                self.number("hot_panics") > 0.0,
                "The module has caught a bug of its own. Please report the lines with 'panicked' in the server's log.",
            ),
            (
                self.number("hot_boards_damaged") > 0.0,
                "A damaged board refuses commands. Restart this replica without its data files, so that it syncs anew.",
            ),
        ])
    }

    pub fn advice(&self) -> Vec<&'static str> {
        those_that_hold([
            (self.text("appendonly").is_empty(), "Most settings were not checked, since CONFIG GET was refused."),
            (
                self.text("appendonly") == "no" && self.text("save").is_empty(),
                "Nothing is saved, so a restart loses every board. Run CONFIG SET appendonly yes, then CONFIG REWRITE.",
            ),
            (
                self.text("hot.auto-create") == "yes",
                "A mistyped or lost key silently becomes a default board. If you define yours, set hot.auto-create no.",
            ),
            (
                self.text("lazyfree-lazy-user-del") == "no",
                "DEL of a big board holds the server. Set lazyfree-lazy-user-del yes.",
            ),
            (
                self.number("hot_cache_memory") > 0.9 * self.number("hot.cache-memory")
                    && self.number("hot.cache-memory") > 0.0,
                "The cache of lists is full. If reads are slow, raise hot.cache-memory.",
            ),
            (
                self.text("activedefrag") == "no"
                    && self.number("allocator_frag_ratio") > 1.5
                    && self.number("allocator_frag_bytes") > 100e6,
                "Over 100 MB is lost to fragmentation. Set activedefrag yes.",
            ),
        ])
    }
}

fn those_that_hold(findings: impl IntoIterator<Item = (bool, &'static str)>) -> Vec<&'static str> {
    findings.into_iter().filter_map(|(holds, finding)| holds.then_some(finding)).collect()
}

pub fn board_problems(server: &mut Server, key: &[u8], board: &Board, facts: &Facts) -> Result<Vec<String>> {
    let mut problems = board.warnings.clone();
    if board.defined == Some(0) {
        problems.push(
            "A write created it with the default definition, as happens when a defined board is lost. \
             Send HOT.DEFINE with its definition, which is {} for a default board."
                .into(),
        );
    }
    if board.ahead > 1_000 {
        let seconds = board.ahead / 1_000;
        problems
            .push(format!("Its time is {seconds} s ahead of the server's. Wait, or repair it with HOT.TICK FORCE."));
    }
    if facts.evicts("volatile") && server.call::<i64>(cmd("TTL").arg(key))? >= 0 {
        problems.push("It has a TTL, so eviction can drop it. Run PERSIST on it.".into());
    }
    Ok(problems)
}
