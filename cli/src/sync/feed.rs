//! Moving one board's changes to the tables, a batch at a time.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use redis::{Cmd, FromRedisValue, RedisError, Value};

use crate::board::{Key, Kind, Rules};
use crate::server::{Denied, Outage, Server, refusal};
use crate::tables::{Action, Change, CountAction, LONGEST_BOARD, Progress, State, Tables};

pub struct Feed {
    pub key: Key,
    /// The key, as the tables have it.
    pub board: String,
    pub rules: Rules,
    pub server: Server,
}

/// What one step did.
#[derive(Clone, Copy)]
pub struct Moved {
    pub changes: usize,
    /// It is false if another process was first.
    pub is_committed: bool,
    /// The rows that still wait.
    pub pending: usize,
}

impl Feed {
    pub fn open(key: &Key, mut server: Server) -> Result<Self> {
        let definition = key.board(&mut server).map_err(passing)?.definition;
        if definition["drain"] != true {
            bail!(Outage("the board does not drain; define it with \"drain\": true".into()));
        }
        Ok(Self { key: key.clone(), board: table_name(key)?, rules: Rules::of(&definition)?, server })
    }

    /// Counts the totals of the board's toggles from their states, unless that has been done.
    pub fn adopt_toggles(&self, tables: &mut Tables) -> Result<()> {
        let toggles = self.rules.signals.iter().filter(|(_, signal)| matches!(signal.kind, Kind::Toggle));
        loop {
            let stored = tables.progress(&self.board)?;
            let next = Progress { toggles: toggles.clone().map(|(name, _)| name.clone()).collect(), ..stored.clone() };
            if next.toggles.is_subset(&stored.toggles) || tables.commit(&self.board, &stored.cursor, next, &[])? {
                return Ok(());
            }
        }
    }

    /// Reads the cursor, drains after it, and commits the batch with its cursor. `None` if nothing is queued.
    pub fn step(&mut self, tables: &mut Tables, max_rows: u16) -> Result<Option<Moved>> {
        let Progress { cursor, batch, .. } = tables.progress(&self.board)?;
        let overtaken = Moved { changes: 0, is_committed: false, pending: usize::MAX };
        let mut drain = self.key.command("HOT.DRAIN");
        drain.arg("AFTER").arg(&cursor).arg("COUNT").arg(max_rows);
        if cursor == "0" && batch != 0 && self.skip_applied_batch(tables, &drain, batch)? {
            return Ok(Some(overtaken));
        }
        let reply = match self.server.attempt(drain.arg("TABLES"))? {
            Ok(Value::Nil) => return Ok(None),
            Ok(reply) => Batch::from_owned_redis_value(reply)?,
            Err(error) if error.code() == Some("STALE") => {
                return self.check_overtaken(tables, &cursor, &error).map(|()| Some(overtaken));
            }
            Err(error) => return Err(passing(refusal(error))),
        };
        let changes: Vec<_> =
            Vec::from_redis_value(&reply["changes"])?.into_iter().map(change).collect::<Result<_>>()?;
        let is_committed = tables.commit(&self.board, &cursor, progress_after(&reply)?, &changes)?;
        Ok(Some(Moved { changes: changes.len(), is_committed, pending: usize::from_redis_value(&reply["pending"])? }))
    }

    /// The worker of an earlier release may have stopped between its commit and its `HOT.ACK`. If the open batch is
    /// the one that it applied last, this stores that batch's cursor alone, and returns true.
    fn skip_applied_batch(&mut self, tables: &mut Tables, drain: &Cmd, applied: i64) -> Result<bool> {
        let open: Option<Batch> = self.server.call(drain).map_err(passing)?;
        match open.as_ref().map(progress_after).transpose()? {
            Some(next) if next.batch == applied => tables.commit(&self.board, "0", next, &[]).map(|_| true),
            _ => Ok(false),
        }
    }

    /// After `STALE`. All is well if another process has moved the cursor since it was read.
    pub fn check_overtaken(&self, tables: &mut Tables, cursor: &str, stale: &RedisError) -> Result<()> {
        ensure!(
            tables.progress(&self.board)?.cursor != cursor,
            "STALE {}. hot_cursors has no newer cursor, so nothing more is written. \
             See \"When sync stops with STALE\" in the manual's write-behind.md",
            stale.detail().unwrap_or_default()
        );
        Ok(())
    }
}

/// The reply to `HOT.DRAIN`.
type Batch = BTreeMap<String, Value>;

fn progress_after(batch: &Batch) -> Result<Progress> {
    let (cursor, id) = (String::from_redis_value(&batch["cursor"])?, i64::from_redis_value(&batch["batch"])?);
    Ok(Progress { cursor, batch: id, toggles: Default::default() })
}

/// The tables have a board's key as text. MySQL would ignore a space at its end.
pub fn table_name(key: &Key) -> Result<String> {
    let fits = |name: &&str| name.chars().count() <= LONGEST_BOARD && !name.ends_with(' ');
    let name = str::from_utf8(key.bytes()).ok().filter(fits).map(String::from);
    name.with_context(|| format!("a key must be text of at most {LONGEST_BOARD} characters, with no space at its end"))
}

/// A board that is missing or being loaded, or a server that is being upgraded, may be well again soon.
pub fn passing(error: anyhow::Error) -> anyhow::Error {
    if error.is::<Denied>() { error } else { Outage(format!("{error:#}")).into() }
}

fn change(row: Value) -> Result<Change> {
    let (verb, signal, item, actor, value): (String, String, Vec<u8>, Vec<u8>, String) =
        FromRedisValue::from_owned_redis_value(row)?;
    let action = match &*verb {
        "add" => Action::Count(CountAction::Add, value.parse()?),
        "import" => Action::Count(CountAction::Import, value.parse()?),
        "set" => Action::Count(CountAction::Set, value.parse()?),
        "on" => Action::State { actor, state: Some(State::On) },
        "rate" => Action::State { actor, state: Some(State::Rating(value.parse()?)) },
        "off" => Action::State { actor, state: None },
        _ => return Err(anyhow!("the server has a newer release than this program, and sent the change '{verb}'")),
    };
    Ok(Change { signal, item, action })
}
