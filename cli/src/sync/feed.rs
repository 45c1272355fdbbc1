//! Moving one board's changes to the tables, a batch at a time.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use redis::{FromRedisValue, RedisError, Value};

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
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub changes: usize,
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
        if cursor == "0" && batch != 0 {
            // The worker of an earlier release has applied this batch, and may have stopped before acknowledging it.
            self.server.call::<i64>(self.key.command("HOT.ACK").arg(batch)).map_err(passing)?;
        }
        let mut drain = self.key.command("HOT.DRAIN");
        let reply =
            match self.server.attempt(drain.arg("AFTER").arg(&cursor).arg("COUNT").arg(max_rows).arg("TABLES"))? {
                Ok(Value::Nil) => return Ok(None),
                Ok(reply) => BTreeMap::<String, Value>::from_owned_redis_value(reply)?,
                Err(error) if error.code() == Some("STALE") => {
                    return self
                        .check_overtaken(tables, &cursor, &error)
                        .map(|()| Some(Moved { changes: 0, pending: usize::MAX }));
                }
                Err(error) => return Err(passing(refusal(error))),
            };
        let changes: Vec<_> =
            Vec::from_redis_value(&reply["changes"])?.into_iter().map(change).collect::<Result<_>>()?;
        let next = Progress {
            cursor: String::from_redis_value(&reply["cursor"])?,
            batch: i64::from_redis_value(&reply["batch"])?,
            toggles: Default::default(),
        };
        let is_first = tables.commit(&self.board, &cursor, next, &changes)?;
        Ok(Some(Moved {
            changes: if is_first { changes.len() } else { 0 },
            pending: usize::from_redis_value(&reply["pending"])?,
        }))
    }

    /// After `STALE`. All is well if another process has moved the cursor since it was read.
    pub fn check_overtaken(&self, tables: &mut Tables, cursor: &str, stale: &RedisError) -> Result<()> {
        ensure!(
            tables.progress(&self.board)?.cursor != cursor,
            "STALE {}. The cursor in hot_cursors has not moved, so nothing more is written; \
             the manual's page on writing behind says what to do",
            stale.detail().unwrap_or_default()
        );
        Ok(())
    }
}

/// The tables have a board's key as text.
pub fn table_name(key: &Key) -> Result<String> {
    let name =
        str::from_utf8(key.bytes()).ok().filter(|name| name.chars().count() <= LONGEST_BOARD && !name.contains('\0'));
    name.map(String::from).with_context(|| format!("a key must be text of at most {LONGEST_BOARD} characters"))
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
