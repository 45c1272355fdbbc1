//! What is kept about an actor, and the commands that show, move and remove it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::board::{Board, Entry, Trace};
use super::drain::state_reply;
use super::states::Cause;
use super::{Outcome, Refusal, require};
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::{Dedup, Kind, Name};
use crate::history::request::{Form, List, Top};
use crate::history::{Bytes, Expected};

impl Board {
    /// The test of whether the journal holds an entry at `now`.
    pub fn journal_at(&self, now: i64) -> impl Fn(&Entry) -> bool + use<> {
        let length = self.definition.journal;
        move |entry| length.is_some_and(|length| entry.time > now - length)
    }

    /// So that a longer journal, or an earlier time, revives nothing.
    pub fn drop_expired_journal(&mut self) {
        let is_journaled = self.journal_at(self.now);
        self.items.values_mut().for_each(|item| item.journal.retain(|(_, entry)| is_journaled(entry)));
    }

    /// One, or all.
    pub fn signals(&self, only: Option<Name>) -> Result<Vec<Name>, Refusal> {
        require(only.is_none_or(|signal| self.definition.signals.contains_key(signal)))?;
        Ok(self.definition.signals.keys().copied().filter(|signal| only.is_none_or(|only| only == *signal)).collect())
    }

    /// By signal, and then by item.
    fn standing_of(&self, actor: &[u8], signals: &[Name]) -> Vec<(Name, Bytes)> {
        let of_signal = |signal: &Name| {
            let items = self.items.iter().filter(|(_, item)| item.trace(signal, actor).state.is_some());
            items.map(|(name, _)| (*signal, name.clone())).collect::<Vec<_>>()
        };
        signals.iter().flat_map(of_signal).collect()
    }

    fn erase(&mut self, actor: &[u8], signals: &[Name]) {
        let is_kept = |signal: Name, who: &Bytes| who != actor || !signals.contains(&signal);
        for item in self.items.values_mut() {
            item.traces.retain(|(signal, who), _| is_kept(signal, who));
            item.journal.retain(|(who, entry)| is_kept(entry.signal, who));
        }
        self.charges.retain(|(signal, who, _), _| is_kept(signal, who));
    }

    pub fn forget(&mut self, actor: &[u8], signal: Option<Name>) -> Outcome {
        let signals = self.signals(signal)?;
        let standing = self.standing_of(actor, &signals);
        reach_if(standing.len() > 1, "FORGET undoes several");
        for (signal, item) in &standing {
            self.change_state(signal, item, actor, None, Cause::Removal, self.now);
        }
        self.erase(actor, &signals);
        reach_if(self.remove_person(actor, &signals), "person forgotten");
        Ok(Expected::count(standing.len()))
    }

    pub fn retract(&mut self, actor: &[u8], signal: Option<Name>) -> Outcome {
        require(self.definition.journal.is_some())?;
        // What has expired stays: if nothing is retracted, a replica keeps its earlier time and still lists it.
        let is_journaled = self.journal_at(self.now);
        let (mut events, mut states) = (0, 0);
        for signal in self.signals(signal)? {
            reach_if(self.remove_person(actor, &[signal]), "person retracted");
            let is_count = matches!(self.definition.signals[signal].kind, Kind::Count(_));
            for name in Vec::from_iter(self.items.keys().cloned()) {
                let taken = self
                    .item_mut(&name)
                    .journal
                    .extract_if(.., |(who, entry)| who == actor && entry.signal == signal && is_journaled(entry));
                let mut taken: Vec<_> = taken.map(|(_, entry)| entry).collect();
                taken.sort_by_key(|entry| (entry.amount > 0, entry.time, entry.amount, entry.serial));
                let is_unjournaled = taken.is_empty();
                let would_lift = taken.iter().map(|entry| entry.amount).sum::<i64>() < 0;
                reach_if(would_lift, "retraction would lift");
                let count =
                    taken.iter().filter(|entry| !would_lift && self.take_back(&name, **entry, is_count)).count();
                let held = self.definition.windows.keys().flat_map(|window| self.item(&name).entries(&None, window));
                let mut held = held.filter(|it| it.signal == signal);
                let is_replaced = held.any(|it| {
                    self.imported_sums.contains(&it.serial) && taken.iter().any(|old| old.serial < it.serial)
                });
                if count > 0 && is_replaced {
                    self.queue_import(signal, &name, None);
                }
                events += count;
                if self.item(&name).trace(signal, actor).state.is_some() {
                    self.change_state(signal, &name, actor, None, Cause::Retraction { is_unjournaled }, self.now);
                    states += 1;
                }
                self.item_mut(&name).traces.entry((signal, actor.to_vec())).and_modify(|trace| trace.first = None);
            }
        }
        reach_if(events > 0 && states > 0, "events and states retracted");
        Ok(retraction(events, states))
    }

    fn take_back(&mut self, item: &[u8], entry: Entry, is_count: bool) -> bool {
        let opposite = Entry { amount: -entry.amount, serial: 0, ..entry };
        if self.check_sums(item, opposite, self.now).is_err() {
            return false;
        }
        let holders = self.item(item).segments_with(entry);
        if holders.iter().any(|audience| self.check_segment_sums(item, audience, opposite, self.now).is_err()) {
            reach("retraction stopped by a segment's sum");
            return false;
        }
        reach_if(!holders.is_empty(), "event retracted from a segment");
        reach_if(!self.item(item).has_everywhere(entry, &self.definition), "retracted event not in a window");
        self.item_mut(item).cancel(entry, opposite);
        if is_count {
            self.queue_count(entry.signal, item, opposite.amount);
        }
        true
    }

    pub fn merge(&mut self, from: &[u8], to: &[u8]) -> Outcome {
        if self.blocked.contains(from) || self.blocked.contains(to) {
            reach("blocked actor not merged");
            return Ok(Expected::Int(0));
        }
        let (signals, rules) = (self.signals(None)?, self.definition.signals.clone());
        let has_rival = |(signal, item): &(Name, Bytes)| {
            let mut group = signals.iter().filter(|other| {
                *other == signal || (rules[signal].group.is_some() && rules[*other].group == rules[signal].group)
            });
            group.any(|other| self.item(item).trace(other, to).state.is_some())
        };
        let standing = self.standing_of(from, &signals);
        let are_undone: Vec<_> = standing.iter().map(has_rival).collect();
        for ((signal, item), is_undone) in standing.iter().zip(&are_undone) {
            let trace = self.item(item).trace(signal, from);
            if *is_undone {
                reach("merged state undone");
                reach_if(!trace.segments.is_empty(), "merged state undone in a segment");
                self.change_state(signal, item, from, None, Cause::Removal, self.now);
            } else {
                reach("state moved");
                reach_if(!trace.segments.is_empty(), "state moved with its segments");
                self.queue_state(signal, item, from, None);
                self.queue_state(signal, item, to, trace.state);
                let own = self.trace_mut(signal, item, to);
                *own = Trace { latest: own.latest, ..trace };
            }
        }
        for item in self.items.values_mut() {
            item.journal.iter_mut().filter(|(who, _)| who == from).for_each(|(who, _)| *who = to.to_vec());
            for signal in &signals {
                let Trace { marks, latest, .. } = item.trace(signal, from);
                if latest.is_some() {
                    let own = &mut item.traces.entry((signal, to.to_vec())).or_default().latest;
                    *own = latest.max(*own);
                }
                if let (Kind::Count(dedup), false) = (rules[signal].kind, marks.is_empty()) {
                    let own = &mut item.traces.entry((signal, to.to_vec())).or_default().marks;
                    reach_if(matches!(dedup, Dedup::Cooldown(_)) && !own.is_empty(), "cooldowns merged");
                    own.extend(marks);
                    own.sort();
                }
            }
        }
        self.merge_persons(from, to);
        self.erase(from, &signals);
        Ok(Expected::count(are_undone.iter().filter(|is_undone| !**is_undone).count()))
    }

    pub fn items_of(&self, signal: Name, top: &Top, now: i64) -> Outcome {
        let is_count = matches!(self.definition.signals.get(signal).ok_or("ERR")?.kind, Kind::Count(_));
        require(!is_count || self.definition.journal.is_some())?;
        // Here `INVISIBLE` chooses the items, and leaves their ranks alone.
        let options = List { invisible: false, ..top.list.clone() };
        let (actor, filtered) = (top.list.viewer.as_ref().unwrap(), self.list(&options, now)?);
        let times = self.items.iter().filter_map(|(name, item)| {
            let (trace, own) = (item.trace(signal, actor), item.journal.iter().filter(|(who, _)| who == actor));
            let gains =
                own.filter(|(_, entry)| entry.signal == signal && entry.amount > 0 && self.journal_at(now)(entry));
            let time = if is_count {
                Some(gains.map(|(_, entry)| entry.time).max()?)
            } else {
                trace.state.map(|_| trace.time)?
            };
            Some((Reverse(time), name))
        });
        let is_left_out = |name: &Bytes| {
            let is_secret = self.hidden.contains(name) || self.item(name).settings.from > Some(now);
            reach_if(
                is_secret,
                if top.list.invisible { "hidden item among mine" } else { "hidden item left out of mine" },
            );
            is_secret && !top.list.invisible
        };
        let mut found: Vec<_> = times.filter(|(_, name)| !is_left_out(name) && filtered.passes_filter(name)).collect();
        found.sort();
        reach_if(found.len() > 1, if is_count { "journaled items" } else { "items with a state" });
        reach_if(found.len() > 4_096, "more items than one go sorts");
        let unfiltered = List { filter: None, ..options.clone() };
        let whole = self.list(&unfiltered, now)?;
        let page =
            found.into_iter().skip(top.offset.unwrap_or(0)).take(top.count).map(|(Reverse(time), name)| {
                match top.form {
                    Form::Plain => Expected::text(name),
                    _ => Expected::Map(
                        [whole.details(name), vec![("at", time.map_or(Expected::Nil, Expected::Int))]].concat(),
                    ),
                }
            });
        Ok(Expected::Array(page.collect()).in_json_if(top.form == Form::Json))
    }

    /// An empty `item` stands for all.
    fn lifters(&self, signal: Name, item: &[u8], since: Option<i64>, now: i64) -> Vec<Expected> {
        let items = self.items.iter().filter(|(name, _)| item.is_empty() || *name == item);
        let (mut sums, is_journaled) = (BTreeMap::<&Bytes, (i128, i64)>::new(), self.journal_at(now));
        let entries = items.flat_map(|(_, item)| &item.journal);
        for (actor, entry) in entries.filter(|(_, entry)| entry.signal == signal && is_journaled(entry)) {
            reach_if(since > Some(entry.time), "event left out by SINCE");
            if since <= Some(entry.time) {
                let (sum, at) = sums.entry(actor).or_insert((0, entry.time));
                (*sum, *at) = (*sum + i128::from(entry.amount), entry.time.max(*at));
            }
        }
        let mut found = Vec::from_iter(sums);
        found.sort_by_key(|(actor, (sum, _))| (Reverse(*sum), *actor));
        reach_if(found.len() > 1, if item.is_empty() { "actors of a count on all items" } else { "actors of a count" });
        reach_if(found.iter().any(|(_, (sum, _))| *sum <= 0), "actor with a sum of 0 or less");
        let rules = self.definition.signals[signal];
        let row = |(actor, (sum, at)): (&Bytes, (i128, i64))| {
            Expected::Array(vec![Expected::text(actor), rules.sum_reply(sum), Expected::Int(at)])
        };
        found.into_iter().map(row).collect()
    }

    pub fn actors_of(&self, signal: Name, item: &[u8], since: Option<i64>, now: i64) -> Result<Vec<Expected>, Refusal> {
        let rules = self.definition.signals.get(signal).ok_or("ERR")?;
        if let Kind::Count(_) = rules.kind {
            require(self.definition.journal.is_some())?;
            return Ok(self.lifters(signal, item, since, now));
        }
        require(rules.actors && since.is_none() && !item.is_empty())?;
        let traces =
            self.item(item).traces.iter().filter(|((name, _), trace)| *name == signal && trace.state.is_some());
        let mut found: Vec<_> = traces.map(|((_, actor), trace)| (Reverse(trace.time), actor, trace.state)).collect();
        found.sort();
        reach_if(found.len() > 1, "several actors");
        let row = |(Reverse(time), actor, state): (Reverse<Option<i64>>, &Bytes, _)| {
            Expected::Array(vec![
                Expected::text(actor),
                state_reply(rules.kind, state),
                time.map_or(Expected::Nil, Expected::Int),
            ])
        };
        Ok(found.into_iter().map(row).collect())
    }
}

pub fn retraction(events: usize, states: usize) -> Expected {
    Expected::Map(vec![
        ("events", Expected::count(events)),
        ("states", Expected::count(states)),
        ("more", Expected::Int(0)),
    ])
}
