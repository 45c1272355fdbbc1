//! Whether an event counts. A signal remembers, apart from any window, who has done what to which item.

mod actor;
mod cooldown;
mod expiring;
mod expiry;
mod marks;
mod state;
mod stored;

pub use actor::ActorKey;
pub use expiring::{Deed, TokenDigest, token_digest};
pub use marks::Marks;
pub use state::{First, State};

use cooldown::Cooldown;
use expiring::{ExpiringRecords, Record};

use super::clock::{Clock, NEVER};
use super::definition::{Dedup, Limit, SignalKind, SignalRules};
use super::items::{HeldColumn, Holder, Items};
use crate::collections::{Column, Id, IdMap, PairTable, RecordTable, Timeline};

pub const MILLIONTHS: f64 = 1e6;
/// Of an actor with more cooldowns than this, one is taken to end every second.
const MARKS_LOOKED_AT: usize = 1_000;

pub struct Signal {
    pub kind: SignalKind,
    pub limit: Option<Limit>,
    /// Dedup marks or states, each holding its item. Calendar dedup has a table for each period; the rest use table 0.
    tables: Timeline<PairTable>,
    cooldown: Option<Box<Cooldown>>,
    is_sweeping: bool,
    tally: HeldColumn,
    /// Kept where `tally` has a cell, which holds the item.
    rating_sums: IdMap<i128>,
    limit_counters: ExpiringRecords,
    tokens: ExpiringRecords,
}

impl Signal {
    pub fn new(rules: &SignalRules) -> Self {
        Self {
            kind: rules.kind,
            limit: rules.limit,
            tables: Timeline::default(),
            cooldown: cooldown_for(rules.kind),
            is_sweeping: false,
            tally: HeldColumn::default(),
            rating_sums: IdMap::default(),
            limit_counters: ExpiringRecords::default(),
            tokens: ExpiringRecords::default(),
        }
    }

    /// For a count, the imported count; otherwise how many actors have a state.
    pub fn tally(&self) -> &Column {
        &self.tally
    }

    /// The caller must hold the item.
    pub fn import(&mut self, id: Id, delta: i64, items: &mut Items) {
        self.tally.add(id, delta, items);
    }

    pub fn has_token(&self, token: &TokenDigest, late_bound: i64) -> bool {
        self.tokens.get(token).is_some_and(|record| record.stamp >= late_bound)
    }

    /// It lasts until the late bound passes `stamp`.
    pub fn add_token(&mut self, token: &TokenDigest, stamp: i64, clock: &Clock) {
        self.tokens.set(token, Record { stamp, count: 0 }, clock);
    }

    fn table_number(&self, at: i64, clock: &Clock) -> i64 {
        match self.kind {
            SignalKind::Count(Dedup::Period(period)) => clock.calendar().number_at(period, at),
            _ => 0,
        }
    }

    /// Where an event at `at` will look for its actor.
    pub fn actors_at(&self, at: i64, clock: &Clock) -> Option<&RecordTable> {
        self.tables.get(self.table_number(at, clock)).map(PairTable::owners)
    }

    /// As an event at `at` would find them.
    pub fn marks_of(&self, actor: &ActorKey, at: i64, clock: &Clock) -> Marks<'_> {
        let pairs = self.tables.get(self.table_number(at, clock)).and_then(|table| table.find_owner(actor));
        Marks { kind: self.kind, pairs, cooldown: self.cooldown.as_deref(), time: at }
    }

    /// Whether dedup would refuse a count at `at`.
    pub fn is_duplicate(&self, actor: &ActorKey, id: Id, at: i64, clock: &Clock) -> bool {
        self.marks_of(actor, at, clock).is_duplicate(id)
    }

    /// The first time after the read time at which time alone may end one of the actor's marks.
    pub fn marks_end(&self, actor: &ActorKey, clock: &Clock) -> i64 {
        let now = clock.read_time();
        if let SignalKind::Count(Dedup::Period(period)) = self.kind {
            return clock.calendar().end_at(period, now);
        }
        let Some((cooldown, table)) = self.cooldown.as_ref().zip(self.tables.get(0)) else { return NEVER };
        let mut marks = table.pairs_of(actor).map(|(_, mark)| mark);
        let running = marks.by_ref().take(MARKS_LOOKED_AT).filter(|mark| cooldown.blocks(*mark, now));
        let first_end = running.map(|mark| Cooldown::second_of(mark) * 1_000 + cooldown.length_ms()).min();
        if marks.next().is_some() { (now / 1_000 + 1) * 1_000 } else { first_end.unwrap_or(NEVER) }
    }

    /// Marks a count, unless it is a duplicate, and says whether it counts.
    pub fn mark(&mut self, actor: &ActorKey, id: Id, at: i64, clock: &Clock, items: &mut Items) -> bool {
        if matches!(self.kind, SignalKind::Count(Dedup::None)) {
            return true;
        }
        if self.cooldown.is_some() && self.is_duplicate(actor, id, at, clock) {
            return false;
        }
        let mark = self.cooldown.as_mut().map_or(0, |cooldown| {
            cooldown.sweep_timer.note_expiry(at + cooldown.length_ms() + clock.lateness_ms());
            cooldown.mark_at(at)
        });
        self.put(self.table_number(at, clock), actor, id, mark, items) || self.cooldown.is_some()
    }

    /// Says whether the pair is new.
    fn put(&mut self, table: i64, actor: &[u8], id: Id, number: u64, items: &mut Items) -> bool {
        let is_new = self.tables.get_or_insert_with(table, PairTable::default).set(actor, id, number);
        if is_new {
            items.hold(id);
        }
        is_new
    }

    pub fn state(&self, actor: &ActorKey, id: Id) -> State {
        let number = self.tables.get(0).and_then(|table| table.get(actor, id));
        number.map(|number| State::decode(self.kind, number)).unwrap_or_default()
    }

    /// The caller must hold the item.
    pub fn set_state(&mut self, actor: &ActorKey, id: Id, old: State, new: State, items: &mut Items) {
        if let Some(number) = new.encode() {
            self.put(0, actor, id, number, items);
        } else if self.tables.get_mut(0).is_some_and(|table| table.remove(actor, id)) {
            items.release(id);
        }
        self.retally(id, old.value, new.value, items);
    }

    pub fn retally(&mut self, id: Id, old: Option<i64>, new: Option<i64>, items: &mut Items) {
        if old.is_some() != new.is_some() {
            self.tally.add(id, if new.is_some() { 1 } else { -1 }, items);
        }
        let gain = i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0));
        if gain != 0 {
            let sum = self.rating_sums.get_or_insert_with(id, || 0);
            *sum += gain;
            if *sum == 0 {
                self.rating_sums.remove(id);
            }
        }
    }

    /// The mean of the item's ratings and the prior.
    pub fn mean_rating(&self, id: Id) -> f64 {
        let (SignalKind::Rating { prior, .. }, ratings @ 1..) = (self.kind, self.tally.get(id)) else { return 0.0 };
        let (mean, count) = prior.map_or((0.0, 0.0), |prior| (prior.mean.0, prior.count.0));
        (mean * count + self.rating_sum(id)) / (count + ratings as f64)
    }

    /// Without the prior. `None` if no rating stands.
    pub fn plain_mean(&self, id: Id) -> Option<f64> {
        Some(self.tally.get(id)).filter(|ratings| *ratings > 0).map(|ratings| self.rating_sum(id) / ratings as f64)
    }

    fn rating_sum(&self, id: Id) -> f64 {
        self.rating_sums.get(id).map_or(0.0, |sum| *sum as f64 / MILLIONTHS)
    }

    /// The actor's counter after one more event at `at`, if the signal has a limit.
    fn next_counter(&self, actor: &ActorKey, at: i64) -> Option<Record> {
        let span_ms = self.limit?.per.ms();
        let span_last = at - at % span_ms + span_ms - 1;
        let charged = self.limit_counters.get(actor).filter(|counter| counter.stamp >= span_last);
        Some(
            charged.map_or(Record { stamp: span_last, count: 1 }, |counter| Record {
                count: counter.count + 1,
                ..counter
            }),
        )
    }

    pub fn is_over_limit(&self, actor: &ActorKey, at: i64) -> bool {
        self.limit.zip(self.next_counter(actor, at)).is_some_and(|(limit, counter)| counter.count > limit.events.0)
    }

    pub fn charge(&mut self, actor: &ActorKey, at: i64, clock: &Clock) {
        if let Some(counter) = self.next_counter(actor, at) {
            self.limit_counters.set(actor, counter, clock);
        }
    }

    /// Whether the mark or state is still of any use.
    fn is_live(&self, number: u64, clock: &Clock) -> bool {
        self.cooldown.as_ref().is_none_or(|cooldown| cooldown.blocks(number, clock.late_bound()))
    }

    /// Whether `remove_actor` would change anything that can be seen.
    pub fn knows(&self, actor: &ActorKey, clock: &Clock, items: &Items) -> bool {
        let mut pairs = self.tables.iter().flat_map(|(_, table)| table.pairs_of(actor));
        self.limit_counters.get(actor).is_some_and(|counter| counter.stamp >= clock.late_bound())
            || pairs.any(|(id, number)| !items.is_deleted(id) && self.is_live(number, clock))
    }

    /// Returns the actor's marks or states. The caller must release their items, and retally.
    pub fn remove_actor(&mut self, actor: &ActorKey) -> Vec<(Id, u64)> {
        self.limit_counters.remove(actor);
        self.tables.iter_mut().flat_map(|(_, table)| table.remove_owner(actor)).collect()
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.rating_sums.remove(id);
        self.tally.remove(id, items);
    }

    pub fn pair_count(&self) -> usize {
        self.tables.iter().map(|(_, table)| table.len()).sum()
    }

    pub fn actor_tables(&self) -> impl Iterator<Item = &RecordTable> {
        self.tables.iter().map(|(_, table)| table.owners())
    }
}

impl Holder for Signal {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.tally.list_held(held);
        self.tables.iter().for_each(|(_, table)| table.list_held(held));
    }
}

fn cooldown_for(kind: SignalKind) -> Option<Box<Cooldown>> {
    let SignalKind::Count(Dedup::Cooldown(length)) = kind else { return None };
    Some(Box::new(Cooldown::new(length.ms())))
}
