//! Whether an event counts, and what it adds.

use super::board::{Board, Entry, First, Token};
use super::segments::{Segments, audiences};
use super::states::Cause;
use super::{Outcome, Refusal, check_event_time, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Dedup, Kind, Name, Scope, Signal, Span};
use crate::history::request::{Event, Form, List};
use crate::history::{Bytes, Expected, MINUTE, SECOND};

pub const MAX_SUM: i64 = 1 << 51;
/// An event does not wait for a new histogram of many more ratings than this.
const SURELY_BINNED: usize = 500;
const COUNTED: &str = "counted";
pub const DUPLICATE: &str = "duplicate";
pub const LIMITED: &str = "limited";

impl Board {
    pub fn event(&mut self, event: &Event, clock: i64) -> Outcome {
        check_event_time(event.at, clock)?;
        require(event.window.is_none_or(|window| self.definition.windows.contains_key(window)))?;
        let outcome = self.record(event)?;
        if event.form == Form::Plain {
            return Ok(Expected::flag(outcome == COUNTED));
        }
        let options = List { window: event.window, viewer: Some(event.actor.clone()), ..List::default() };
        let mut fields = self.list(&options, self.now)?.details(&event.item);
        let states = self.items.values().flat_map(|item| item.traces.values()).filter(|trace| trace.state.is_some());
        if let Some((_, histograms)) = fields.iter_mut().find(|(name, _)| *name == "histograms")
            && states.count() > SURELY_BINNED
        {
            *histograms = Expected::Either(vec![histograms.clone(), Expected::Map(Vec::new())]);
        }
        fields.push(("outcome", Expected::text(outcome)));
        Ok(Expected::Map(fields).in_json_if(event.form == Form::Json))
    }

    pub fn madd(&mut self, common: &Event, pairs: &[(Bytes, Bytes)], outcomes: bool, clock: i64) -> Outcome {
        let signal = self.definition.signals.get(common.signal).ok_or("ERR")?;
        require(!matches!(signal.kind, Kind::Rating { .. }))?;
        let has_token = common.token.as_ref().is_some_and(|token| !token.is_empty());
        require(!(common.import && (matches!(signal.kind, Kind::Count(_)) || common.backfill || has_token)))?;
        require(!common.backfill || matches!(signal.kind, Kind::Count(_)))?;
        check_event_time(common.at, clock)?;
        require(common.stands_in.is_empty())?;
        reach_if(!self.segments_of(common)?.is_empty(), "MADD in a segment");
        let replies = pairs.iter().cloned().enumerate().map(|(position, (item, actor))| {
            let outcome = self.record(&Event { item, actor, position: Some(position), ..common.clone() });
            reach_if(outcome.is_err(), "error within MADD");
            match outcomes {
                true => outcome.map_or_else(Expected::ErrorText, Expected::text),
                false => outcome.map_or_else(Expected::Error, |outcome| Expected::flag(outcome == COUNTED)),
            }
        });
        Ok(Expected::Array(replies.collect()))
    }

    pub fn record(&mut self, event: &Event) -> Result<&'static str, Refusal> {
        let signal = *self.definition.signals.get(event.signal).ok_or("ERR")?;
        let event = &Event { token: event.token.clone().filter(|token| !token.is_empty()), ..event.clone() };
        check_fit(event, signal)?;
        self.definition.check_shard(&event.item)?;
        let segments = &self.segments_of(event)?;
        if event.import {
            return self.import(event, signal, segments);
        }

        let stated = event.at.unwrap_or(self.now);
        let late = stated < self.late_bound(self.now);
        reach_if(late && event.backfill, "backfill from before the lateness");
        let late = late && !event.backfill;
        reach_if(late, "LATE");
        reach_if(late && stated >= self.now - self.definition.lateness, "LATE by an earlier lateness");
        if late {
            return Err("LATE");
        }
        let now = if self.definition.event_clock { self.now.max(stated) } else { self.now };
        let time = stated.min(now);

        if self.blocked.contains(&event.actor) && !event.undo {
            reach("blocked");
            self.now = now;
            return Ok("blocked");
        }
        let token = event.token.clone().map(|token| Token {
            token,
            position: event.position,
            signal: event.signal,
            item: event.item.clone(),
            actor: event.actor.clone(),
            undo: event.undo,
            backfill: event.backfill.then(|| units(event, signal)),
        });
        let value = if let Kind::Count(_) = signal.kind { Some(units(event, signal)) } else { new_state(event) };
        if let Some(&(since, first_value)) = token.as_ref().and_then(|token| self.tokens.get(token)) {
            reach_if(since < self.late_bound(now), "token expired");
            if since >= self.late_bound(now) {
                reach_if(value != first_value, "token with another value");
                require(value == first_value)?;
                reach_if(event.position.is_some(), "token of a MADD repeated");
                reach(if event.backfill { "backfill repeated" } else { "token repeated" });
                self.now = now;
                return Ok(DUPLICATE);
            }
        }

        let unguarded = Signal { kind: Kind::Count(Dedup::None), limit: None, ..signal };
        let outcome = self.count(event, if event.backfill { unguarded } else { signal }, segments, time, now)?;
        reach_if(outcome == DUPLICATE && !segments.is_empty(), "duplicate in a segment");
        reach_if(outcome == COUNTED && segments.len() > 1, "event in several segments");
        reach_if(outcome == COUNTED && event.backfill && !segments.is_empty(), "backfill in a segment");
        reach_if(outcome == COUNTED && time < now, "late event counted");
        self.now = now;
        let is_new_person = outcome != LIMITED && self.note_in_people(event, time);
        reach_if(is_new_person && outcome == DUPLICATE, "person from a duplicate");
        reach_if(is_new_person && event.backfill, "person from a backfill");
        let is_needless = event.retry && !event.backfill && self.dedup_catches_resend(event, signal, now);
        reach_if(token.is_some() && event.retry, if is_needless { "RETRY not kept" } else { "RETRY kept" });
        self.tokens.extend(token.filter(|_| !is_needless).map(|token| (token, (stated.max(now), value))));
        Ok(outcome)
    }

    fn dedup_catches_resend(&self, event: &Event, signal: Signal, now: i64) -> bool {
        let dated = |arrival: i64| event.at.unwrap_or(arrival).min(arrival);
        let (first, resent) = (dated(now), dated(now + 5 * MINUTE));
        match signal.kind {
            Kind::Count(Dedup::Forever) => true,
            Kind::Count(Dedup::Per(period)) => self.calendar.period(period, first).contains(&resent),
            Kind::Count(Dedup::Cooldown(length)) => length >= 5 * MINUTE || first == resent,
            _ => false,
        }
    }

    fn count(
        &mut self,
        event: &Event,
        signal: Signal,
        segments: &Segments,
        time: i64,
        now: i64,
    ) -> Result<&'static str, Refusal> {
        let mut trace = self.item(&event.item).trace(event.signal, &event.actor);
        let is_duplicate = match signal.kind {
            Kind::Count(dedup) => self.is_marked((event.signal, &event.item, &event.actor), dedup, time),
            _ if self.is_out_of_date(event, time, now) => true,
            _ if trace.state == new_state(event) => {
                if !self.blocked.contains(&event.actor) && self.note_as_latest(event, time, now) && event.undo {
                    self.queue_import(event.signal, &event.item, Some(&event.actor));
                }
                true
            }
            _ => false,
        };
        if is_duplicate {
            return Ok(DUPLICATE);
        }

        let is_by_item = signal.limit.is_some_and(|limit| limit.scope == Scope::Item);
        let payer = (event.signal, event.actor.clone(), is_by_item.then(|| event.item.clone()));
        let mut charge = None;
        if let (Some(limit), false) = (signal.limit, event.undo) {
            let charges = self.charges.get(&payer).map_or(&[][..], Vec::as_slice);
            let span = charges.iter().copied().fold(time.div_euclid(limit.per), i64::max);
            reach_if(span > time.div_euclid(limit.per), "charged to a later span");
            if charges.iter().filter(|&&charged| charged == span).count() >= limit.events as usize {
                let is_count = matches!(signal.kind, Kind::Count(_));
                reach(if is_count { "count limited" } else { "LIMITED" });
                reach_if(is_by_item, if is_count { "count limited on an item" } else { "LIMITED on an item" });
                return if is_count { Ok(LIMITED) } else { Err("LIMITED") };
            }
            charge = Some(span);
        }

        if let Kind::Count(dedup) = signal.kind {
            let entry = Entry { signal: event.signal, time, amount: units(event, signal), serial: 0 };
            self.check_sums(&event.item, entry, now)?;
            audiences(segments).try_for_each(|audience| self.check_segment_sums(&event.item, &audience, entry, now))?;
            self.add(&event.item, &event.actor, entry, segments, now);
            self.queue_count(event.signal, &event.item, entry.amount);
            if dedup != Dedup::None && signal.approximate.is_some() {
                let whose = (event.signal, event.item.clone(), event.actor.clone());
                self.approximate_marks.entry(whose).or_default().push(time);
            } else if dedup != Dedup::None {
                trace.marks.push(time);
                self.item_mut(&event.item).traces.insert((event.signal, event.actor.clone()), trace);
            }
        } else {
            self.check_toggle(event.signal, &event.item, new_state(event))?;
            let rivals = self.rivals(event);
            rivals.iter().try_for_each(|rival| self.check_toggle(rival, &event.item, None))?;
            self.queue_undos_of_absent_rivals(event);
            for rival in rivals {
                let stood_in = self.item(&event.item).trace(rival, &event.actor).segments;
                reach_if(!stood_in.is_empty() && stood_in != *segments, "rival switched off in another segment");
                self.change_state(rival, &event.item, &event.actor, None, Cause::Event(time), now);
            }
            if !event.undo {
                self.trace_mut(event.signal, &event.item, &event.actor).segments = segments.clone();
            }
            self.change_state(event.signal, &event.item, &event.actor, new_state(event), Cause::Event(time), now);
            self.note_as_latest(event, time, now);
        }

        if let Some(span) = charge {
            self.charges.entry(payer).or_default().push(span);
        }
        Ok(COUNTED)
    }

    /// The toggles that the event would switch off, if it counts.
    fn rivals(&self, event: &Event) -> Vec<Name> {
        let mut rivals = self.group_mates(event);
        rivals.retain(|name| self.item(&event.item).trace(name, &event.actor).state.is_some());
        reach_if(
            !rivals.is_empty(),
            if event.import { "import switches a toggle off" } else { "toggle switches another off" },
        );
        rivals
    }

    fn queue_undos_of_absent_rivals(&mut self, event: &Event) {
        for mate in self.group_mates(event) {
            if self.item(&event.item).trace(mate, &event.actor).state.is_none() {
                self.queue_import(mate, &event.item, Some(&event.actor));
            }
        }
    }

    /// Whether dedup refuses an event at `time`.
    pub fn is_marked(&self, (signal, item, actor): (Name, &[u8], &[u8]), dedup: Dedup, time: i64) -> bool {
        let approximate = self.approximate_marks.get(&(signal, item.to_vec(), actor.to_vec()));
        reach_if(approximate.is_some(), "approximate mark");
        reach_if(approximate.is_some() && !self.items.contains_key(item), "approximate mark of a deleted item");
        let marks = approximate.cloned().unwrap_or_else(|| self.item(item).trace(signal, actor).marks);
        let Some(last) = marks.last() else { return false };
        let (marked, refused, passed) = match dedup {
            Dedup::None => return false,
            Dedup::Forever => {
                reach("marked for ever");
                return true;
            }
            Dedup::Per(period) => {
                let period = self.calendar.period(period, time);
                (marks.iter().any(|mark| period.contains(mark)), "marked in the period", "marked in another period")
            }
            Dedup::Cooldown(length) => {
                (time / SECOND - last / SECOND < length / SECOND, "cooldown running", "cooldown over")
            }
        };
        reach(if marked { refused } else { passed });
        marked
    }

    /// Returns the entry with its serial number.
    pub fn add(&mut self, item: &[u8], actor: &[u8], entry: Entry, segments: &Segments, now: i64) -> Entry {
        self.serial += 1;
        let entry = Entry { serial: self.serial, ..entry };
        if !actor.is_empty() && self.journal_at(now)(&entry) {
            self.item_mut(item).journal.push((actor.to_vec(), entry));
        }
        let held = self.items.entry(item.to_vec()).or_default();
        for audience in audiences(segments).chain([None]) {
            self.definition.windows.keys().for_each(|window| held.entries_mut(&audience, window).push(entry));
        }
        for (name, window) in self.definition.windows.iter().filter(|(_, it)| matches!(it.span, Span::Rising { .. })) {
            if let Some(step) = self.cell(window.span, entry.time, now) {
                let first = self.first_steps.entry((name, entry.signal)).or_insert(step.start);
                *first = step.start.min(*first);
            }
        }
        entry
    }

    pub fn check_sums(&self, item: &[u8], entry: Entry, now: i64) -> Result<(), Refusal> {
        let held = self.item(item);
        let imported = held.imported.get(entry.signal).copied().unwrap_or(0);
        let cells = self.definition.windows.iter().filter_map(|(name, window)| {
            let sum = held.sum(&None, name, entry.signal, &self.cell(window.span, entry.time, now)?);
            Some(if window.span == Span::Total { sum + imported } else { sum })
        });
        let waiting = self.definition.drain.then(|| self.waiting_delta(entry.signal, item));
        if cells.chain(waiting).any(|sum| (sum + entry.amount).abs() > MAX_SUM) {
            reach("sum too great");
            return Err("ERR");
        }
        Ok(())
    }

    fn import(&mut self, event: &Event, signal: Signal, segments: &Segments) -> Result<&'static str, Refusal> {
        let held = self.item(&event.item);
        if let Kind::Count(_) = signal.kind {
            let count = units(event, signal);
            let total = held.imported.get(event.signal).copied().unwrap_or(0);
            if total == count {
                return Ok(DUPLICATE);
            }
            for (name, _) in self.definition.windows.iter().filter(|(_, window)| window.span == Span::Total) {
                require((held.sum(&None, name, event.signal, &(i64::MIN..i64::MAX)) + count).abs() <= MAX_SUM)?;
            }
            reach("count imported");
            self.queue_imported_count();
            self.item_mut(&event.item).imported.insert(event.signal, count);
        } else {
            let mut trace = held.trace(event.signal, &event.actor);
            let time = event.at.map(|at| if self.definition.event_clock { at } else { at.min(self.now) });
            let time = time.filter(|_| !event.undo);
            if trace.state == new_state(event) {
                if trace.time.is_none() && time.is_some() {
                    reach("time filled in");
                    self.trace_mut(event.signal, &event.item, &event.actor).time = time;
                }
                return Ok(DUPLICATE);
            }
            reach("state imported");
            self.queue_undos_of_absent_rivals(event);
            reach_if(!segments.is_empty(), "state imported into a segment");
            reach_if(!trace.segments.is_empty(), "import undoes a toggle in a segment");
            trace.set(new_state(event), time, self.now);
            trace.segments = segments.clone();
            trace.first.get_or_insert(First::Import);
            for rival in self.rivals(event) {
                let undo = Event { signal: rival, undo: true, ..event.clone() };
                self.import(&undo, self.definition.signals[rival], &Segments::new())?;
            }
            self.item_mut(&event.item).traces.insert((event.signal, event.actor.clone()), trace);
            self.queue_import(event.signal, &event.item, Some(&event.actor));
        }
        Ok(COUNTED)
    }
}

fn units(event: &Event, signal: Signal) -> i64 {
    (event.value.unwrap_or(1.0) * signal.one()).round() as i64
}

fn new_state(event: &Event) -> Option<i64> {
    (!event.undo).then(|| event.value.map_or(1, |rating| (rating * 1e6).round() as i64))
}

pub fn check_fit(event: &Event, signal: Signal) -> Result<(), Refusal> {
    require((1..=512).contains(&event.item.len()) && event.actor.len() <= 512)?;
    let may_be_dated = !matches!(signal.kind, Kind::Count(_));
    require(!event.import || ((event.at.is_none() || may_be_dated) && event.token.is_none() && !event.backfill))?;
    let lacks_total = event.import && !may_be_dated && event.value.is_none();
    reach_if(lacks_total, "import of a count with no VALUE");
    require(!lacks_total)?;
    require(!event.backfill || matches!(signal.kind, Kind::Count(_)))?;
    let needs_no_actor = match signal.kind {
        Kind::Count(dedup) => event.import || event.backfill || (dedup == Dedup::None && signal.limit.is_none()),
        _ => false,
    };
    require(needs_no_actor || !event.actor.is_empty())?;
    let (usual_name, value_fits) = match (signal.kind, event.value) {
        (Kind::Count(_), value) => {
            let decimals = value.and_then(|value| Some(value.to_string().split_once('.')?.1.len())).unwrap_or(0);
            reach_if(decimals > 0, if decimals > signal.decimals as usize { "too many decimals" } else { "decimals" });
            let fits = decimals <= signal.decimals as usize && units(event, signal).abs() <= 1_000_000_000_000;
            ("view", !event.undo && fits && (value != Some(0.0) || event.import))
        }
        (Kind::Toggle { .. }, value) => ("like", value.is_none()),
        (Kind::Rating { .. }, None) => ("rating", event.undo),
        (Kind::Rating { min, max, .. }, Some(value)) => ("rating", !event.undo && (min..=max).contains(&value)),
    };
    require(value_fits && (!event.shorthand || event.signal == usual_name))
}
