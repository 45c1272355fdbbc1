//! This file describes a board's place in a split board.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::json::Whole;
use super::{Definition, Invalid, LimitScope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "Written")]
pub struct Shard {
    index: u32,
    of: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    index: Whole,
    of: Whole,
}

impl TryFrom<Written> for Shard {
    type Error = String;

    fn try_from(Written { index: Whole(index), of: Whole(of) }: Written) -> Result<Self, String> {
        match u32::try_from(of) {
            Ok(0) | Err(_) => Err(format!("of must be from 1 to {}, not {of}", u32::MAX)),
            Ok(of) if index < of.into() => Ok(Self { index: index as u32, of }),
            Ok(of) => Err(format!("index must be from 0 to {}, not {index}", of - 1)),
        }
    }
}

impl Shard {
    /// Returns the shard of the same split board that the item belongs to.
    pub fn home_of(self, item: &[u8]) -> Self {
        Self { index: crc32fast::hash(item) % self.of, ..self }
    }

    pub fn has(self, item: &[u8]) -> bool {
        self.home_of(item) == self
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} of {}", self.index, self.of)
    }
}

impl Definition {
    /// Each shard knows only its own items and events, so it can't keep a rule that is about the whole split board.
    pub(super) fn check_rules_on_shard(&self) -> Result<(), Invalid> {
        let Some(Shard { of: shards @ 2.., .. }) = self.shard else { return Ok(()) };
        if let Some(window) = self.windows.iter().find(|window| window.has_percentiles()) {
            let problem = "can't go by percentile on a split board, since each shard knows only its own items; use \"by\": \"score\"";
            return Err(Invalid::new(format!("windows.{}.tiers", window.name), problem));
        }
        let mut limits = self.signals.iter().filter_map(|signal| Some((&signal.name, signal.limit?)));
        limits.find(|(_, limit)| limit.scope.0 == LimitScope::Board).map_or(Ok(()), |(name, _)| {
            let problem = format!(
                "would hold for each of the {shards} shards apart, and so allow {shards} times as many events; \
                 add \"scope\": \"shard\" if that is what you mean"
            );
            Err(Invalid::new(format!("signals.{name}.limit"), problem))
        })
    }
}
