//! The toggles and ratings that stand: each actor's, their times, and their sums by item.

use std::ops::Range;

use super::roster::UNITS_PER_ENTRY;
use super::state::{State, StateTime, key_of_time, time_in, time_of_key};
use super::{ActorKey, MILLIONTHS, STATES, Signal, TIMES};
use crate::board::clock::Clock;
use crate::board::definition::SignalKind;
use crate::board::items::{Items, UNLISTED};
use crate::collections::{Budget, Id, PairCursor, PairTable, Timeline};

impl Signal {
    pub fn state(&self, actor: &ActorKey, id: Id) -> State {
        let number = self.tables.get(STATES).and_then(|table| table.get(actor, id));
        number.map(|number| State::decode(self.kind, number)).unwrap_or_default()
    }

    /// Those that are off but have a first time too. Some may be of deleted items.
    pub fn states_of(&self, actor: &ActorKey) -> impl Iterator<Item = (Id, State)> {
        let table = self.tables.get(STATES).filter(|_| !matches!(self.kind, SignalKind::Count(_)));
        let pairs = table.and_then(|table| table.find_owner(actor)).into_iter().flat_map(|pairs| pairs.iter());
        pairs.map(|(id, number)| (id, State::decode(self.kind, number)))
    }

    /// When the actor's state was set, if that is known.
    pub fn time_of(&self, actor: &[u8], id: Id) -> Option<StateTime> {
        self.tables.get(TIMES)?.get(actor, id).map(StateTime::decode)
    }

    /// The time of the event that set the state. After a clock repair it may be later than `now`, and is then ignored.
    pub fn set_at(&self, actor: &[u8], id: Id, now: i64) -> Option<i64> {
        self.time_of(actor, id).map(|time| time.at).filter(|at| *at <= now)
    }

    /// The time of the actor's latest event on the item.
    pub fn latest_event(&self, actor: &[u8], id: Id, now: i64, clock: &Clock) -> Option<i64> {
        self.latest.get(actor, id, clock).max(self.set_at(actor, id, now))
    }

    /// The caller must hold the item.
    pub fn set_state(
        &mut self,
        actor: &ActorKey,
        id: Id,
        old: State,
        new: State,
        time: Option<StateTime>,
        items: &mut Items,
    ) {
        let time = new.value.and(time);
        if self.roster.is_some() {
            let old_time = self.time_of(actor, id);
            let key = |state: State, time: Option<StateTime>| {
                state.value.map_or(UNLISTED, |_| key_of_time(time.map(|time| time.at)))
            };
            let (name, old, new) = (ActorKey::id_of(actor), key(old, old_time), key(new, time));
            self.roster.iter_mut().for_each(|roster| roster.shift(id, &name, old, new));
        }
        self.put_or_remove(TIMES, actor, id, time.map(StateTime::encode), items);
        self.put_or_remove(STATES, actor, id, new.encode(), items);
        self.retally(id, old.value, new.value, items);
    }

    fn put_or_remove(&mut self, table: i64, actor: &ActorKey, id: Id, number: Option<u64>, items: &mut Items) {
        if let Some(number) = number {
            self.put(table, actor, id, number, items);
        } else if self.tables.get_mut(table).is_some_and(|table| table.remove(actor, id)) {
            items.release(id);
        }
    }

    pub(super) fn retally(&mut self, id: Id, old: Option<i64>, new: Option<i64>, items: &mut Items) {
        if old.is_some() != new.is_some() {
            self.tally.add(id, if new.is_some() { 1 } else { -1 }, items);
        }
        let gain = i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0));
        if gain != 0 {
            let sums = self.rating_sums.get_or_insert_default();
            let sum = sums.get_or_insert_with(id, || 0);
            *sum += gain;
            if *sum == 0 {
                sums.remove(id);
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
        self.rating_sums.as_ref().and_then(|sums| sums.get(id)).map_or(0.0, |sum| *sum as f64 / MILLIONTHS)
    }

    /// Goes on putting older states into the roster, and says whether it is done.
    pub fn index_actors(&mut self, items: &Items, budget: &mut Budget) -> bool {
        let Some(roster) = self.roster.as_deref_mut() else { return true };
        while let Some(cursor) = roster.unindexed {
            if self.tables.get(STATES).is_some() && !budget.take() {
                return false;
            }
            roster.unindexed = scan(&self.tables, self.kind, cursor, items, |actor, id, _, time| {
                roster.shift(id, actor, UNLISTED, key_of_time(time));
                budget.spend(UNITS_PER_ENTRY);
            });
        }
        true
    }

    /// Hands `each` the actor, item, value and time of a few states, as `PairTable::scan` does.
    pub fn scan_states(
        &self,
        cursor: PairCursor,
        items: &Items,
        each: impl FnMut(&[u8], Id, i64, Option<i64>),
    ) -> Option<PairCursor> {
        scan(&self.tables, self.kind, cursor, items, each)
    }

    /// Each with its state and that one's time. The actors must have been indexed.
    pub fn actors_of(&self, id: Id, positions: Range<usize>) -> Vec<(&[u8], i64, Option<i64>)> {
        let page = self.roster.as_ref().map(|roster| roster.page(id, positions)).unwrap_or_default();
        let value_of = |actor| match self.kind {
            SignalKind::Rating { .. } => self.state(&ActorKey::new(actor), id).value.unwrap_or(0),
            _ => 0,
        };
        page.into_iter().map(|(actor, key)| (actor, value_of(actor), time_of_key(key))).collect()
    }

    /// Panics unless the roster agrees with the states.
    pub fn audit(&self, items: &Items) {
        let Some(roster) = &self.roster else { return };
        let mut states = Vec::new();
        for (actor, pairs) in self.tables.get(STATES).into_iter().flat_map(|table| table.iter()) {
            let standing = pairs
                .filter(|(id, number)| State::decode(self.kind, *number).value.is_some() && !items.is_deleted(*id));
            states.extend(
                standing.map(|(id, _)| {
                    (id, key_of_time(self.set_at(actor, id, i64::MAX)), ActorKey::id_of(actor).to_vec())
                }),
            );
        }
        roster.audit(states);
    }
}

fn scan(
    tables: &Timeline<PairTable>,
    kind: SignalKind,
    cursor: PairCursor,
    items: &Items,
    mut each: impl FnMut(&[u8], Id, i64, Option<i64>),
) -> Option<PairCursor> {
    let states = tables.get(STATES).filter(|_| !matches!(kind, SignalKind::Count(_)))?;
    states.scan(cursor, |actor, id, number| {
        if let Some(value) = State::decode(kind, number).value.filter(|_| !items.is_deleted(id)) {
            let time = tables.get(TIMES).and_then(|times| times.get(actor, id)).map(time_in);
            each(&ActorKey::id_of(actor), id, value, time);
        }
    })
}
