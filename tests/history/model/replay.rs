//! Batches from a log, and their receipts. No history is long enough for receipts to be folded.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::board::Board;
use super::events::{DUPLICATE, LIMITED, check_fit};
use super::{Outcome, Refusal, check_event_time, require};
use crate::history::Expected;
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Kind, Name};
use crate::history::request::{Event, Receipt, Replay};

impl Board {
    pub fn stamp(&self) -> i64 {
        self.receipts.iter().fold(0, |stamp, (_, receipt)| receipt.digest.wrapping_add(stamp))
    }

    pub fn replay(&mut self, Replay { stamp, run, events, segments, backfill }: &Replay, clock: i64) -> Outcome {
        events.iter().try_for_each(|event| check_event_time(event.at, clock))?;
        reach_if(*stamp != self.stamp(), "replay with a stale stamp");
        require(*stamp == self.stamp())?;
        let (mut outcomes, mut error) = (Vec::new(), Expected::Nil);
        let segments_of =
            |index: usize| Vec::from_iter(segments.iter().map(|(name, values)| (*name, values[index].clone())));
        (0..events.len()).try_for_each(|index| self.definition.check_segments(&segments_of(index)).map(drop))?;
        for (index, event) in events.iter().enumerate() {
            match self.replay_one(&Event { segments: segments_of(index), ..event.clone() }, *run, *backfill) {
                Ok(outcome) => outcomes.push(outcome),
                Err(refusal) if outcomes.is_empty() => return Err(refusal),
                Err(refusal) => {
                    reach("replay stopped midway");
                    error = Expected::ErrorText(refusal);
                    break;
                }
            }
        }
        let count = |wanted| Expected::count(outcomes.iter().filter(|outcome| **outcome == wanted).count());
        Ok(Expected::Map(vec![
            ("counted", count("counted")),
            ("duplicates", count(DUPLICATE)),
            ("limited", count(LIMITED)),
            ("blocked", count("blocked")),
            ("error", error),
        ]))
    }

    fn replay_one(&mut self, event: &Event, run: u32, backfill: bool) -> Result<&'static str, Refusal> {
        let (signal, at) = (*self.definition.signals.get(event.signal).ok_or("ERR")?, event.at.unwrap());
        let is_count = matches!(signal.kind, Kind::Count(_));
        let mut event = Event { backfill: backfill && is_count, import: backfill && !is_count, ..event.clone() };
        reach_if(event.segments.iter().any(|(_, value)| !value.is_empty()), "replay in a segment");
        if event.import {
            event.stands_in = std::mem::take(&mut event.segments);
            event.stands_in.retain(|_| matches!(signal.kind, Kind::Toggle { .. }) && !event.undo);
            reach_if(event.stands_in.iter().any(|(_, value)| !value.is_empty()), "replayed import in a segment");
        }
        let event = &event;
        check_fit(event, signal)?;
        self.definition.check_shard(&event.item)?;
        let outcome = match event.import && self.has_newer_state(event, at) {
            true => DUPLICATE,
            false => self.record(event).or_else(|code| if code == "LIMITED" { Ok(LIMITED) } else { Err(code) })?,
        };
        let parts = [&event.item[..], &event.actor, &event.replayed_value()];
        let digest = parts.iter().fold(at as u64, |seed, part| xxh3_64_with_seed(part, seed)) as i64;
        let flags = i64::from(backfill) + 2 * i64::from(event.undo);
        self.receipts.push((event.signal, Receipt { run, first: at, last: at, events: 1, digest, flags }));
        Ok(outcome)
    }

    fn has_newer_state(&self, event: &Event, at: i64) -> bool {
        let trace = |signal| self.item(&event.item).trace(signal, &event.actor);
        let mut traces = self.group_mates(event).into_iter().chain([event.signal]).map(trace);
        let is_newer = traces.any(|trace| trace.state.is_some() && trace.time.is_none_or(|time| time > at))
            || trace(event.signal).latest.is_some_and(|latest| latest > at && latest > self.late_bound(self.now));
        reach_if(is_newer, "import yields to a newer state");
        is_newer
    }

    pub fn add_receipt(&mut self, signal: Name, receipt: Receipt, clock: i64) -> Outcome {
        check_event_time(Some(receipt.first), clock).and(check_event_time(Some(receipt.last), clock))?;
        require(self.definition.signals.contains_key(signal) && receipt.first <= receipt.last)?;
        self.receipts.push((signal, receipt));
        Ok(Expected::Ok)
    }

    pub fn read_receipts(&self, signal: Name, now: i64) -> Outcome {
        require(self.definition.signals.contains_key(signal))?;
        let own = self.receipts.iter().filter(|(other, _)| *other == signal);
        let rows = Vec::from_iter(own.map(|(_, receipt)| Expected::Array(receipt.numbers().map(Expected::Int).into())));
        reach_if(rows.len() > 1, "several receipts");
        Ok(Expected::Map(vec![
            ("stamp", Expected::Int(self.stamp())),
            ("earliest", Expected::Int(self.late_bound(now).max(0))),
            ("receipts", Expected::Array(rows)),
        ]))
    }
}
