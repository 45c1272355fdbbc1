//! The board's record of what replays have sent. `docs/internals/format.md` describes it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use redis::{FromRedisValue, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::board::Key;
use crate::server::Server;

/// It stands for some events of one signal: their span, their number and the wrapping sum of their fingerprints.
#[derive(Clone, Copy)]
pub struct Receipt {
    pub run: u32,
    pub first: i64,
    pub last: i64,
    pub events: u64,
    pub digest: u64,
    pub flags: u8,
}

impl Receipt {
    /// Dedup would not catch a repeat of its events.
    pub const LACKS_MARKS: u8 = 1;

    pub fn lacks_marks(&self) -> bool {
        self.flags & Self::LACKS_MARKS != 0
    }

    pub fn has_undo(&self) -> bool {
        self.flags & 2 != 0
    }

    pub fn mixes_runs(&self) -> bool {
        self.flags & 4 != 0
    }
}

/// As the module works it out.
pub fn fingerprint(time: i64, item: &[u8], actor: &[u8], value: &[u8]) -> u64 {
    [item, actor, value].iter().fold(time as u64, |seed, part| xxh3_64_with_seed(part, seed))
}

#[derive(Default)]
pub struct Record {
    /// The sum of all the board's digests. A batch is taken only with the present one.
    pub stamp: u64,
    /// The earliest time that is not late.
    pub earliest: i64,
    pub by_signal: Vec<Vec<Receipt>>,
}

impl Record {
    pub fn fetch<'a>(server: &mut Server, key: &Key, signals: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let mut record = Self::default();
        for signal in signals {
            let reply: BTreeMap<String, Value> = server.call(key.command("HOT.RECEIPTS").arg(signal))?;
            let field = |name| reply.get(name).with_context(|| format!("the reply has no {name}"));
            // The first stamp is kept, so that any change during these calls makes it stale.
            if record.by_signal.is_empty() {
                record.stamp = i64::from_redis_value(field("stamp")?)? as u64;
            }
            record.earliest = i64::from_redis_value(field("earliest")?)?;
            let receipt = |row| {
                let (run, first, last, events, digest, flags): (_, _, _, _, i64, _) =
                    FromRedisValue::from_redis_value(row)?;
                Ok(Receipt { run, first, last, events, digest: digest as u64, flags })
            };
            let rows = field("receipts")?.as_sequence().unwrap_or_default();
            record.by_signal.push(rows.iter().map(receipt).collect::<Result<_>>()?);
        }
        Ok(record)
    }

    pub fn next_run(&self) -> u32 {
        self.by_signal.iter().flatten().map(|receipt| receipt.run).max().unwrap_or(0).saturating_add(1)
    }
}
