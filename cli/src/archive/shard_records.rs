//! The sheets that belong to a shard and not to an item: what its rising windows have seen, and its receipts.
//!
//! With another number of shards, each shard has seen what any had.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::reader::Reader;
use super::targets::{Route, Targets, shard_of};
use super::{HEX, Manifest, dated};
use crate::cell::decode;
use crate::input::time::Times;
use crate::receipts::Receipt;

pub struct ShardRecords {
    pub seen: Reader<5>,
    pub receipts: Reader<8>,
}

fn route_or(other: Route, targets: &Targets<'_>, manifest: &Manifest) -> Route {
    if manifest.shards.unwrap_or(1) == targets.keys.len() as u64 { Route::ByNumber } else { other }
}

impl ShardRecords {
    /// For each shard, the segment names that its rising windows have not seen from their start.
    pub fn late_segments(&mut self, targets: &Targets<'_>, manifest: &Manifest) -> Result<Vec<BTreeSet<Vec<u8>>>> {
        let (mut late, route) = (vec![BTreeSet::new(); targets.keys.len()], route_or(Route::All, targets, manifest));
        self.seen.read(|[shard, .., segment], _, numbers| {
            for shard in targets.shards_for(route, shard, numbers)? {
                late[shard].extend((!segment.is_empty()).then(|| decode(segment)));
            }
            Ok(())
        })?;
        Ok(late)
    }

    pub fn send(&mut self, targets: &mut Targets<'_>, manifest: &Manifest, times: &mut Times) -> Result<()> {
        let (shards, route) = (targets.keys.len(), route_or(Route::All, targets, manifest));
        targets.send(&mut self.seen, route, |(shard, key), [_, window, signal, since, segment], _| {
            // A value of 0 stores nothing, so any item of the shard will do, and any value of the segment.
            let item =
                (0_u64..).map(|number| number.to_string()).find(|item| shard_of(item.as_bytes(), shards) == shard);
            let mut set = key.command("HOT.IMPORT");
            set.arg(decode(window)).arg(decode(signal)).arg(item).arg(0).arg(dated("AT", since, times)?);
            set.arg((!segment.is_empty()).then(|| ("IN", decode(segment), "any")));
            Ok(vec![set])
        })?;
        let route = route_or(Route::First, targets, manifest);
        targets.send(&mut self.receipts, route, |(_, key), row, numbers| {
            let [_, signal, run, first, last, events, digest, flags] = row;
            let digest = str::from_utf8(digest)?.strip_prefix(HEX).and_then(|hex| u64::from_str_radix(hex, 16).ok());
            let mut add = key.command("HOT.ADDRECEIPT");
            add.arg(decode(signal))
                .arg(numbers.whole(run)?)
                .arg(times.parse(first)?)
                .arg(times.parse(last)?)
                .arg(numbers.whole(events)?);
            // An export has no marks.
            let flags = numbers.whole(flags)? | u64::from(Receipt::LACKS_MARKS);
            add.arg(digest.context("the digest should be an x and 16 hexadecimal digits")? as i64).arg(flags);
            Ok(vec![add])
        })
    }
}
