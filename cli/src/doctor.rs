//! `redis-hot doctor`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Result, ensure};
use redis::{FromRedisValue, Value, cmd};

use crate::board::Board;
use crate::server::Server;
use crate::text::{counted, quoted, shown};

const SETTINGS: [&str; 5] = ["hot.*", "save", "appendonly", "lazyfree-lazy-user-del", "activedefrag"];

/// The fields of `INFO`, and the settings.
struct Facts(BTreeMap<String, String>);

impl Facts {
    fn read(server: &mut Server) -> Result<Self> {
        let info: String = server.call(cmd("INFO").arg("everything"))?;
        let fields = info.lines().filter_map(|line| line.split_once(':'));
        let mut facts = BTreeMap::from_iter(fields.map(|(name, value)| (name.into(), value.into())));
        if let Ok(settings) = server.attempt(cmd("CONFIG").arg("GET").arg(&SETTINGS))? {
            facts.extend(BTreeMap::<String, String>::from_owned_redis_value(settings)?);
        }
        Ok(Self(facts))
    }

    fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn number(&self, name: &str) -> f64 {
        self.text(name).parse().unwrap_or(0.0)
    }

    fn evicts(&self, keys: &str) -> bool {
        self.number("maxmemory") > 0.0 && self.text("maxmemory_policy").starts_with(keys)
    }

    fn problems(&self) -> Vec<&'static str> {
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

    fn advice(&self) -> Vec<&'static str> {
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
            (
                ["9.0.", "9.1."].iter().any(|release| self.text("valkey_version").starts_with(release)),
                "On Valkey 9.0 and 9.1, the first read of a big list holds the server until it is done. Upgrade.",
            ),
        ])
    }
}

fn those_that_hold(findings: impl IntoIterator<Item = (bool, &'static str)>) -> Vec<&'static str> {
    findings.into_iter().filter_map(|(holds, finding)| holds.then_some(finding)).collect()
}

struct Report<W> {
    out: W,
    boards: u64,
    problems: u64,
    releases: BTreeSet<String>,
}

pub fn run(mut server: Server, out: impl Write) -> Result<()> {
    let mut report = Report { out, boards: 0, problems: 0, releases: BTreeSet::new() };
    if Facts::read(&mut server)?.text("cluster_enabled") == "1" {
        let nodes: String = server.call(cmd("CLUSTER").arg("NODES"))?;
        for address in BTreeSet::from_iter(nodes.lines().filter_map(|line| line.split([' ', '@']).nth(1))) {
            if let Err(error) = server.node(address).and_then(|mut node| report.check_server(&mut node)) {
                report.problem(&format!("{address} was not checked: {error:#}"))?;
            }
        }
    } else {
        report.check_server(&mut server)?;
    }
    if report.releases.len() > 1 {
        report.problem("The nodes have different releases of the module. Finish the upgrade, replicas first.")?;
    }
    writeln!(report.out, "Checked {}.", counted(report.boards, "board"))?;
    ensure!(report.problems == 0, "found {}", counted(report.problems, "problem"));
    Ok(writeln!(report.out, "No problems.")?)
}

impl<W: Write> Report<W> {
    fn problem(&mut self, problem: &str) -> Result<()> {
        self.problems += 1;
        Ok(writeln!(self.out, "  problem: {}", shown(problem))?)
    }

    fn check_server(&mut self, server: &mut Server) -> Result<()> {
        writeln!(self.out, "{}", shown(server.name()))?;
        let facts = Facts::read(server)?;
        facts.problems().into_iter().try_for_each(|problem| self.problem(problem))?;
        facts.advice().into_iter().try_for_each(|advice| writeln!(self.out, "  advice: {advice}"))?;
        self.releases.insert(facts.text("hot_version").into());
        // A cluster's replica would redirect to its primary, which is checked in its turn.
        if facts.number("hot_boards") == 0.0 || (facts.text("cluster_enabled"), facts.text("role")) == ("1", "slave") {
            return Ok(());
        }
        let mut exporters = exporter_users(server)?;
        for database in facts.0.keys().filter_map(|name| name.strip_prefix("db")?.parse::<u32>().ok()) {
            server.call::<()>(cmd("SELECT").arg(database))?;
            let place = if database == 0 { String::new() } else { format!(" in database {database}") };
            for key in board_keys(server)? {
                self.boards += 1;
                for user in
                    exporters.extract_if(.., |user| is_allowed(server, user, &[b"HOT.INFO", &key]) == Some(false))
                {
                    let (name, board) = (shown(&user), quoted(&key));
                    writeln!(
                        self.out,
                        "  advice: The user {name} looks like redis_exporter's, and gets no metrics of boards such as \
                         {board}. Run ACL SETUSER {name} +hot.info %R~*"
                    )?;
                }
                for problem in board_problems(server, &key, &facts)? {
                    self.problem(&format!("Board {}{place}: {problem}", quoted(&key)))?;
                }
            }
        }
        Ok(())
    }
}

/// The users who may run a script and read what only a monitor reads, but may not write. None if ACL is refused.
fn exporter_users(server: &mut Server) -> Result<Vec<Vec<u8>>> {
    let Ok(users) = server.attempt(cmd("ACL").arg("USERS"))? else { return Ok(Vec::new()) };
    let signs: [(&[&[u8]], bool); 4] = [
        (&[b"EVAL", b"return", b"0"], true),
        (&[b"INFO"], true),
        (&[b"SLOWLOG", b"LEN"], true),
        (&[b"FLUSHALL"], false),
    ];
    let mut users: Vec<Vec<u8>> = Vec::from_owned_redis_value(users)?;
    users.retain(|user| signs.iter().all(|(command, allowed)| is_allowed(server, user, command) == Some(*allowed)));
    Ok(users)
}

/// `None` if the server would not say.
fn is_allowed(server: &mut Server, user: &[u8], command: &[&[u8]]) -> Option<bool> {
    let reply = server.attempt(cmd("ACL").arg("DRYRUN").arg(user).arg(command)).ok()?.ok()?;
    Some(reply == Value::Okay)
}

fn board_keys(server: &mut Server) -> Result<BTreeSet<Vec<u8>>> {
    let (mut keys, mut cursor) = (BTreeSet::new(), 0_u64);
    loop {
        let page: Vec<Vec<u8>>;
        (cursor, page) = server.call(cmd("SCAN").arg(cursor).arg(&["TYPE", "hot-board", "COUNT", "1000"]))?;
        keys.extend(page);
        if cursor == 0 {
            return Ok(keys);
        }
    }
}

fn board_problems(server: &mut Server, key: &[u8], facts: &Facts) -> Result<Vec<String>> {
    let Board { ahead, defined, warnings: mut problems, .. } = match Board::find(server, key) {
        Ok(Some(board)) => board,
        Ok(None) => return Ok(Vec::new()),
        Err(error) => return Ok(vec![format!("{error:#}")]),
    };
    if defined == Some(0) {
        problems.push(
            "A write created it with the default definition, as happens when a defined board is lost. \
             Send HOT.DEFINE with its definition, which is {} for a default board."
                .into(),
        );
    }
    if ahead > 1_000 {
        let seconds = ahead / 1_000;
        problems
            .push(format!("Its time is {seconds} s ahead of the server's. Wait, or repair it with HOT.TICK FORCE."));
    }
    if facts.evicts("volatile") && server.call::<i64>(cmd("TTL").arg(key))? >= 0 {
        problems.push("It has a TTL, so eviction can drop it. Run PERSIST on it.".into());
    }
    Ok(problems)
}
