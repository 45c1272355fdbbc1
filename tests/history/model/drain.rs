//! The rows that wait for a database.

use std::collections::BTreeMap;

use super::board::Board;
use super::export::hex;
use super::{Outcome, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name};
use crate::history::{Answer, Bytes, Expected};

/// Signal, item and, in a state row, actor.
type RowKey = (Name, Bytes, Option<Bytes>);

#[derive(Clone, Default, PartialEq)]
pub struct Queue {
    waiting: BTreeMap<RowKey, Row>,
    /// Counts changes, to tell which row has waited longest.
    changes: u64,
    open: Option<Batch>,
}

#[derive(Clone, PartialEq)]
struct Row {
    since: u64,
    value: Expected,
    /// Of a count row, in its smallest unit.
    delta: i64,
    decimals: u32,
}

#[derive(Clone, PartialEq)]
struct Batch {
    id: i64,
    rows: Vec<(RowKey, Row)>,
}

impl Queue {
    pub fn pending(&self) -> usize {
        self.waiting.len()
    }

    pub fn open_batch(&self) -> Option<i64> {
        self.open.as_ref().map(|batch| batch.id)
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.open.is_none()
    }

    pub fn names_actor(&self, actor: &[u8]) -> bool {
        let open = self.open.iter().flat_map(|batch| &batch.rows).map(|(key, _)| key);
        self.waiting.keys().chain(open).any(|(_, _, who)| who.as_deref() == Some(actor))
    }

    pub fn delta(&self, signal: Name, item: &[u8]) -> i64 {
        self.waiting.get(&(signal, item.to_vec(), None)).map_or(0, |row| row.delta)
    }

    pub fn has_other_decimals(&self, signal: Name, decimals: u32) -> bool {
        let open = self.open.iter().flat_map(|batch| &batch.rows).map(|(key, row)| (key, row));
        self.waiting.iter().chain(open).any(|(key, row)| key.0 == signal && key.2.is_none() && row.decimals != decimals)
    }

    fn put(&mut self, key: RowKey, value: Expected, delta: i64, decimals: u32) {
        self.changes += 1;
        let since = self.waiting.get(&key).map_or(self.changes, |row| row.since);
        self.waiting.insert(key, Row { since, value, delta, decimals });
    }
}

impl Board {
    pub fn queue_count(&mut self, signal: Name, item: &[u8], amount: i64) {
        if self.definition.drain {
            let key = (signal, item.to_vec(), None);
            match self.queue.delta(signal, item) + amount {
                0 => {
                    reach("waiting row cancelled");
                    self.queue.waiting.remove(&key);
                }
                delta => {
                    let decimals = self.definition.signals[signal].decimals;
                    self.queue.put(key, delta_reply(delta, decimals as usize), delta, decimals);
                }
            }
        }
    }

    pub fn queue_state(&mut self, signal: Name, item: &[u8], actor: &[u8], state: Option<i64>) {
        if self.definition.drain {
            let value = state_reply(self.definition.signals[signal].kind, state);
            self.queue.put((signal, item.to_vec(), Some(actor.to_vec())), value, 0, 0);
        }
    }

    pub fn drain(&mut self, count: usize, clock: i64, last_batch: &mut i64, answer: &Answer, json: bool) -> Outcome {
        require(self.definition.drain)?;
        let queue = &mut self.queue;
        reach_if(queue.open.is_some(), "batch repeated");
        if queue.open.is_none() && !queue.waiting.is_empty() {
            let mut rows: Vec<_> = std::mem::take(&mut queue.waiting).into_iter().collect();
            rows.sort_by_key(|(_, row)| row.since);
            queue.waiting.extend(rows.split_off(count.min(rows.len())));
            reach_if(!queue.waiting.is_empty(), "batch leaves rows waiting");

            // Other boards on the server draw on the same series of ids.
            let least = clock.max(*last_batch + 1).max(self.last_batch + 1);
            *last_batch = if let Some(&Answer::Int(id)) = answer.field("batch") { id.max(least) } else { least };
            self.last_batch = *last_batch;
            queue.open = Some(Batch { id: *last_batch, rows });
        }
        Ok(queue.open.as_ref().map_or(Expected::Nil, |batch| batch.reply(json)).in_json_if(json))
    }

    pub fn ack(&mut self, id: i64) -> Outcome {
        require(self.definition.drain)?;
        let closed = self.queue.open.take_if(|batch| batch.id == id).is_some();
        reach(if closed { "batch acknowledged" } else { "wrong batch acknowledged" });
        Ok(Expected::flag(closed))
    }
}

impl Batch {
    fn reply(&self, json: bool) -> Expected {
        let rows = |states: bool| {
            let rows = self.rows.iter().filter(|((_, _, actor), _)| actor.is_some() == states);
            let cells = rows.map(|((signal, item, actor), row)| {
                let ids = || [item].into_iter().chain(actor);
                let is_binary = json && ids().any(|id| str::from_utf8(id).is_err());
                reach_if(is_binary, "drained ids in hexadecimal");
                let in_hex = ids().filter(|_| is_binary).map(|id| Expected::text(hex(id)));
                let named = [Expected::text(signal)].into_iter().chain(ids().map(Expected::text));
                Expected::Array(named.chain([row.value.clone()]).chain(in_hex).collect())
            });
            Expected::Array(cells.collect())
        };
        Expected::Map(vec![("batch", Expected::Int(self.id)), ("counts", rows(false)), ("states", rows(true))])
    }
}

fn delta_reply(delta: i64, decimals: usize) -> Expected {
    let mut digits = format!("{:0width$}", delta.abs(), width = decimals + 1);
    digits.insert(digits.len() - decimals, '.');
    if decimals == 0 {
        Expected::Int(delta)
    } else {
        Expected::text(format!("{}{digits}", if delta < 0 { "-" } else { "" }))
    }
}

/// An actor's toggle or rating.
pub fn state_reply(kind: Kind, state: Option<i64>) -> Expected {
    match kind {
        Kind::Rating { .. } => state.map_or(Expected::Nil, |rating| Expected::Double(rating as f64 / 1e6, 0.0)),
        _ => Expected::flag(state.is_some()),
    }
}
