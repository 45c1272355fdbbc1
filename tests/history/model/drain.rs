//! The rows that wait for a database.

use std::collections::BTreeMap;

use super::board::Board;
use super::export::hex;
use super::{Outcome, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name};
use crate::history::{Answer, Bytes, Expected};

/// Signal, item and, in a state row, actor; and a count's decimals.
type RowKey = (Name, Bytes, Option<Bytes>, u32);

#[derive(Clone, Default, PartialEq)]
pub struct Queue {
    /// The number tells which row has waited longest.
    rows: BTreeMap<(RowKey, u64), Row>,
    /// The number of the latest import of each state or sum. `HOT.DRAIN` without a cursor never shows those.
    imports: BTreeMap<RowKey, u64>,
    has_imported_counts: bool,
    made: u64,
    /// The rows up to this number take no more events.
    closed: u64,
    /// Its id, and the number of its last row.
    open: Option<(i64, u64)>,
}

#[derive(Clone, PartialEq)]
struct Row {
    state: Option<Expected>,
    /// Of a count row, in its smallest unit.
    delta: i64,
    is_of_toggle: bool,
}

impl Queue {
    pub fn pending(&self) -> usize {
        self.rows.keys().filter(|(_, number)| self.open.is_none_or(|(_, end)| *number > end)).count()
    }

    pub fn open_batch(&self) -> Option<i64> {
        self.open.map(|(id, _)| id)
    }

    pub fn has_imports(&self) -> bool {
        self.has_imported_counts || !self.imports.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && !self.has_imports()
    }

    /// For a board that has been loaded, or taken over by another server.
    pub fn begin_epoch(&mut self) {
        self.closed = self.made;
    }

    pub fn names_actor(&self, actor: &[u8]) -> bool {
        self.rows.keys().map(|(key, _)| key).chain(self.imports.keys()).any(|key| key.2.as_deref() == Some(actor))
    }

    pub fn has_other_decimals(&self, signal: Name, decimals: u32) -> bool {
        self.rows.keys().any(|(key, _)| key.0 == signal && key.2.is_none() && key.3 != decimals)
    }

    fn newest(&self, key: &RowKey) -> Option<u64> {
        self.rows.range((key.clone(), 0)..(key.clone(), u64::MAX)).next_back().map(|((_, number), _)| *number)
    }

    /// The row that the next event goes into.
    fn open_row(&self, key: &RowKey) -> Option<(RowKey, u64)> {
        let closed = self.closed.max(self.imports.get(key).copied().unwrap_or(0));
        self.newest(key).filter(|number| *number > closed).map(|number| (key.clone(), number))
    }

    fn put(&mut self, place: Option<(RowKey, u64)>, key: RowKey, row: Row) {
        reach_if(
            place.is_none() && self.newest(&key).is_some_and(|old| self.open.is_none_or(|(_, end)| old > end)),
            "second waiting row",
        );
        self.made += u64::from(place.is_none());
        self.rows.insert(place.unwrap_or((key, self.made)), row);
    }

    fn import(&mut self, key: RowKey) {
        if self.imports.get(&key).is_none_or(|number| *number <= self.closed || Some(*number) < self.newest(&key)) {
            self.made += 1;
            self.imports.insert(key, self.made);
        }
    }

    fn batch_reply(&self, id: i64, end: u64, json: bool) -> Expected {
        let mut merged: BTreeMap<&RowKey, (u64, Row)> = BTreeMap::new();
        for ((key, number), row) in self.rows.iter().filter(|((_, number), _)| *number <= end) {
            reach_if(merged.contains_key(key), "rows merged in a batch");
            let (first, delta) = merged.get(key).map_or((*number, 0), |(first, row)| (*first, row.delta));
            merged.insert(key, (first, Row { delta: delta + row.delta, ..row.clone() }));
        }
        let mut merged =
            Vec::from_iter(merged.into_iter().filter(|(_, (_, row))| row.state.is_some() || row.delta != 0));
        merged.sort_by_key(|(_, (first, _))| *first);
        let rows = |states: bool| {
            let rows = merged.iter().filter(|((_, _, actor, _), _)| actor.is_some() == states);
            let cells = rows.map(|((signal, item, actor, decimals), (_, row))| {
                let ids = || [item].into_iter().chain(actor);
                let is_binary = json && ids().any(|id| str::from_utf8(id).is_err());
                reach_if(is_binary, "drained ids in hexadecimal");
                let in_hex = ids().filter(|_| is_binary).map(|id| Expected::text(hex(id)));
                let named = [Expected::text(signal)].into_iter().chain(ids().map(Expected::text));
                let value = row.state.clone().unwrap_or_else(|| delta_reply(row.delta, *decimals as usize));
                Expected::Array(named.chain([value]).chain(in_hex).collect())
            });
            Expected::Array(cells.collect())
        };
        Expected::Map(vec![("batch", Expected::Int(id)), ("counts", rows(false)), ("states", rows(true))])
    }
}

impl Board {
    fn row_key(&self, signal: Name, item: &[u8], actor: Option<&[u8]>) -> RowKey {
        let decimals = if actor.is_some() { 0 } else { self.definition.signals[signal].decimals };
        (signal, item.to_vec(), actor.map(Vec::from), decimals)
    }

    pub fn waiting_delta(&self, signal: Name, item: &[u8]) -> i64 {
        self.queue.open_row(&self.row_key(signal, item, None)).map_or(0, |place| self.queue.rows[&place].delta)
    }

    pub fn queue_count(&mut self, signal: Name, item: &[u8], amount: i64) {
        if !self.definition.drain {
            return;
        }
        let is_toggle = matches!(self.definition.signals[signal].kind, Kind::Toggle { .. });
        let (key, queue) = (self.row_key(signal, item, None), &mut self.queue);
        let place = queue.open_row(&key).filter(|place| is_toggle || !queue.rows[place].is_of_toggle);
        let old = place.as_ref().and_then(|place| queue.rows.remove(place));
        let old = old.unwrap_or(Row { state: None, delta: 0, is_of_toggle: is_toggle });
        match old.delta + amount {
            0 => reach("waiting row cancelled"),
            delta => queue.put(place, key, Row { delta, ..old }),
        }
    }

    pub fn queue_state(&mut self, signal: Name, item: &[u8], actor: &[u8], state: Option<i64>) {
        if self.definition.drain {
            let (key, state) =
                (self.row_key(signal, item, Some(actor)), state_reply(self.definition.signals[signal].kind, state));
            self.queue.put(self.queue.open_row(&key), key, Row { state: Some(state), delta: 0, is_of_toggle: false });
        }
    }

    /// Of a state, or else of the sum in a total window.
    pub fn queue_import(&mut self, signal: Name, item: &[u8], actor: Option<&[u8]>) {
        let key = self.row_key(signal, item, actor);
        let is_toggle = matches!(self.definition.signals[signal].kind, Kind::Toggle { .. });
        let is_off = actor.is_some_and(|actor| is_toggle && self.item(item).trace(signal, actor).state.is_none());
        let is_told =
            self.queue.open_row(&key).is_some_and(|place| self.queue.rows[&place].state == Some(Expected::Int(0)));
        if self.definition.drain && !(is_off && is_told) {
            self.queue.import(key);
        }
    }

    pub fn queue_imported_count(&mut self) {
        self.queue.has_imported_counts |= self.definition.drain;
    }

    pub fn drain(&mut self, count: usize, clock: i64, last_batch: &mut i64, answer: &Answer, json: bool) -> Outcome {
        require(self.definition.drain)?;
        let queue = &mut self.queue;
        reach_if(queue.open.is_some(), "batch repeated");
        let mut numbers = Vec::from_iter(queue.rows.keys().map(|(_, number)| *number));
        numbers.sort_unstable();
        if let (None, Some(&end)) = (queue.open, numbers.iter().take(count).next_back()) {
            reach_if(numbers.len() > count, "batch leaves rows waiting");
            // Other boards on the server draw on the same series of ids.
            let least = clock.max(*last_batch + 1).max(self.last_batch + 1);
            *last_batch = if let Some(&Answer::Int(id)) = answer.field("batch") { id.max(least) } else { least };
            self.last_batch = *last_batch;
            (queue.open, queue.closed) = (Some((*last_batch, end)), queue.closed.max(end));
        }
        Ok(queue.open.map_or(Expected::Nil, |(id, end)| queue.batch_reply(id, end, json)).in_json_if(json))
    }

    pub fn ack(&mut self, id: i64) -> Outcome {
        require(self.definition.drain)?;
        let (closed, queue) = (self.queue.open.take_if(|(open, _)| *open == id), &mut self.queue);
        reach(if closed.is_some() { "batch acknowledged" } else { "wrong batch acknowledged" });
        if let Some((_, end)) = closed {
            reach_if(queue.has_imports(), "imports dropped by HOT.ACK");
            queue.rows.retain(|(_, number), _| *number > end);
            (queue.imports, queue.has_imported_counts) = Default::default();
        }
        Ok(Expected::flag(closed.is_some()))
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
