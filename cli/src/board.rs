//! What the program needs to know of a board. The module alone judges definitions, and spells them out.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, bail};
use clap::Args;
use jiff::{Span, SpanRelativeTo, Unit};
use redis::{Cmd, FromRedisValue, cmd};
use serde::Deserialize;
use serde_json::Value;

use crate::server::{Server, refusal};
use crate::text::quoted;

/// The module takes a smaller time for seconds sent by mistake.
pub const EARLIEST_TIME: i64 = 100_000_000_000;
pub const LONGEST_ID: usize = 512;
pub const MOST_SEGMENTS: usize = 8;

#[derive(Args, Clone)]
pub struct Key {
    /// The board's key
    key: OsString,
}

impl From<OsString> for Key {
    fn from(key: OsString) -> Self {
        Self { key }
    }
}

impl From<&[u8]> for Key {
    fn from(key: &[u8]) -> Self {
        Self { key: OsString::from_vec(key.into()) }
    }
}

impl Key {
    pub fn bytes(&self) -> &[u8] {
        self.key.as_encoded_bytes()
    }

    pub fn quoted(&self) -> String {
        quoted(self.bytes())
    }

    pub fn command(&self, name: &str) -> Cmd {
        let mut command = cmd(name);
        command.arg(self.bytes());
        command
    }

    pub fn find(&self, server: &mut Server) -> Result<Option<Board>> {
        Board::find(server, self.bytes())
    }

    pub fn board(&self, server: &mut Server) -> Result<Board> {
        Ok(serde_json::from_value(self.info(server)?)?)
    }

    /// The whole reply to `HOT.INFO`.
    pub fn info(&self, server: &mut Server) -> Result<Value> {
        match find_info(server, self.bytes())? {
            Some(info) => Ok(info),
            None if self.names_shards(server)? => {
                bail!("{} is a split board; name one of its keys, such as {}", self.quoted(), self.shard(0).quoted())
            }
            None => bail!("there is no board {}", self.quoted()),
        }
    }

    /// The key of one shard, if this is the name of a split board.
    pub fn shard(&self, index: u64) -> Self {
        let mut key = self.key.clone();
        key.push(format!(":{index}"));
        Self { key }
    }

    /// The key itself if it holds a board, and otherwise the keys of the split board that has this name.
    pub fn shards(&self, server: &mut Server) -> Result<Vec<Self>> {
        if self.find(server)?.is_some() {
            return Ok(vec![self.clone()]);
        }
        let first = self.shard(0).find(server)?.with_context(|| format!("there is no board {}", self.quoted()))?;
        let count = first.definition["shard"]["of"].as_u64().with_context(|| {
            let (name, first) = (self.quoted(), self.shard(0).quoted());
            format!(
                "there is no board {name}, and {first} has no \"shard\" in its definition to say how many there are"
            )
        })?;
        Ok((0..count).map(|index| self.shard(index)).collect())
    }

    /// Whether it is the name of a split board. A user who may not read the shards can't have meant those.
    pub fn names_shards(&self, server: &mut Server) -> Result<bool> {
        let Ok(reply) = server.attempt(self.shard(0).command("HOT.INFO").arg("JSON"))? else { return Ok(false) };
        let first: Board = serde_json::from_str(&String::from_owned_redis_value(reply)?)?;
        Ok(first.definition.get("shard").is_some())
    }

    /// The definition with its defaults filled in, and what adopting it would discard.
    pub fn try_definition(&self, server: &mut Server, definition: &[u8]) -> Result<(Value, Vec<String>)> {
        let reply: BTreeMap<String, redis::Value> =
            server.call(self.command("HOT.DEFINE").arg(definition).arg("DRYRUN"))?;
        let definition = serde_json::from_str(&String::from_redis_value(&reply["definition"])?)?;
        Ok((definition, Vec::from_redis_value(&reply["losses"])?))
    }
}

/// Gives the keys of the boards in the server's present database, some at a time. A key may come twice.
pub fn scan(server: &mut Server, mut on_found: impl FnMut(Vec<Vec<u8>>)) -> Result<()> {
    let mut cursor = 0_u64;
    loop {
        let keys;
        (cursor, keys) = server.call(cmd("SCAN").arg(cursor).arg(&["TYPE", "hot-board", "COUNT", "1000"]))?;
        on_found(keys);
        if cursor == 0 {
            return Ok(());
        }
    }
}

/// The reply to `HOT.INFO`.
#[derive(Deserialize)]
pub struct Board {
    pub definition: Value,
    pub now: i64,
    pub ahead: i64,
    pub defined: Option<u8>,
    pub items: u64,
    /// In bytes, by part.
    pub memory_by: BTreeMap<String, u64>,
    pub warnings: Vec<String>,
}

impl Board {
    pub fn find(server: &mut Server, key: &[u8]) -> Result<Option<Self>> {
        Ok(find_info(server, key)?.map(serde_json::from_value).transpose()?)
    }
}

fn find_info(server: &mut Server, key: &[u8]) -> Result<Option<Value>> {
    match server.attempt(cmd("HOT.INFO").arg(key).arg("JSON"))? {
        Ok(reply) => Ok(Some(serde_json::from_str(&String::from_owned_redis_value(reply)?)?)),
        Err(error) if error.code() == Some("NOBOARD") => Ok(None),
        Err(error) => Err(refusal(error)),
    }
}

#[derive(Deserialize)]
pub struct Rules {
    pub signals: BTreeMap<String, Signal>,
    pub windows: BTreeMap<String, Window>,
    #[serde(default)]
    pub segments: Vec<String>,
    #[serde(default)]
    pub people: BTreeMap<String, Value>,
    pub expire_items: Option<String>,
    pub default_window: String,
    pub timezone: String,
    pub day_starts: String,
    pub lateness: String,
    clock: String,
}

impl Rules {
    pub fn of(definition: &Value) -> Result<Self> {
        Ok(Self::deserialize(definition)?)
    }

    pub fn is_on_event_clock(&self) -> bool {
        self.clock == "event"
    }

    pub fn lateness_ms(&self) -> Result<i64> {
        Ok(self.lateness.parse::<Span>()?.total((Unit::Millisecond, SpanRelativeTo::days_are_24_hours()))? as i64)
    }
}

#[derive(Deserialize)]
pub struct Signal {
    #[serde(flatten)]
    pub kind: Kind,
    pub limit: Option<Value>,
    pub group: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    Count {
        dedup: String,
        #[serde(default)]
        decimals: u32,
    },
    Toggle,
    Rating {
        min: f64,
        max: f64,
    },
}

#[derive(Deserialize, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Window {
    Calendar,
    Sliding,
    Rising,
    Decay,
    Total,
    #[serde(other)]
    Other,
}
