//! `redis-hot doctor`.

mod findings;

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, ensure};
use redis::{FromRedisValue, Value, cmd};

pub use self::findings::{Facts, board_problems};
use crate::board::{self, Board};
use crate::server::Server;
use crate::text::{counted, quoted, shown};

struct Report<W> {
    out: W,
    boards: u64,
    problems: u64,
    releases: BTreeSet<String>,
}

pub fn run(mut server: Server, out: impl Write) -> Result<()> {
    let mut report = Report { out, boards: 0, problems: 0, releases: BTreeSet::new() };
    if server.is_in_cluster()? {
        for address in server.cluster_nodes()? {
            if let Err(error) = server.node(&address).and_then(|mut node| report.check_server(&mut node)) {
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
        let mut exporters = exporter_users(server)?;
        for database in facts.databases_with_boards() {
            server.select(database)?;
            let place = if database == 0 { String::new() } else { format!(" in database {database}") };
            let mut keys = BTreeSet::new();
            board::scan(server, |found| keys.extend(found))?;
            for key in keys {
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
                let problems = match Board::find(server, &key) {
                    Ok(Some(board)) => board_problems(server, &key, &board, &facts)?,
                    Ok(None) => Vec::new(),
                    Err(error) => vec![format!("{error:#}")],
                };
                for problem in problems {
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
