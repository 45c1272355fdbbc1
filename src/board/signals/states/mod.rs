//! What a toggle or a rating remembers: the state that each actor has on each item.
//!
//! One table has the states, a second has the time at which each standing state was set, and a third its segments.
//! `latest.rs` has the times of the events that left no state. The rest follows from the states, and is never stored:
//! how many stand on each item and segment item, the sum and the histogram of each item's ratings, and the roster of each
//! item's actors.

mod actors;
mod histogram;
mod latest;
mod roster;
mod segment_sets;
mod state;
mod stored;

pub use state::{ActorStates, Added, First, State, StateTime, key_of_time, time_of_key};
pub use stored::LARGEST_RATING;

use histogram::Histogram;
use latest::LatestEvents;
use roster::Roster;
use segment_sets::SegmentSets;
use state::Layout;

use crate::board::clock::Clock;
use crate::board::definition::SignalRules;
use crate::board::items::{HeldColumn, HeldPairs, Holder, Items, LazyFree, UNLISTED};
use crate::collections::{Budget, Column, Id, IdMap, footprint};

#[derive(Default)]
struct Tables {
    states: HeldPairs,
    /// A state that stands has a time here, unless an import or an earlier release gave it none.
    times: HeldPairs,
    /// This is `None` until a toggle is turned on in a segment.
    segments: Option<Box<SegmentSets>>,
    /// The sum of each item's ratings. The item's cell in `States::standing` holds the item.
    rating_sums: IdMap<i128>,
    histogram: Option<Box<Histogram>>,
}

pub struct States {
    layout: Layout,
    /// The tables are boxed, so that a signal that has had no event pays for one pointer.
    tables: Option<Box<Tables>>,
    /// The number of states that stand on each item, and on each segment item.
    standing: HeldColumn,
    pub latest: LatestEvents,
    roster: Option<Box<Roster>>,
}

footprint!(Tables: states, times, segments, rating_sums, histogram);
footprint!(States: tables, standing, latest, roster);

impl States {
    pub fn new(rules: &SignalRules) -> Self {
        let with_histogram =
            |bins| Box::new(Tables { histogram: Some(Box::new(Histogram::new(bins))), ..Tables::default() });
        let (tables, (standing, latest)) = (rules.bins().map(with_histogram), Default::default());
        Self { layout: Layout::of(rules.kind), tables, standing, latest, roster: rules.actors.then(Box::default) }
    }

    pub fn standing(&self) -> &Column {
        &self.standing
    }

    /// Returns the sum of the item's ratings, in millionths.
    pub fn rating_sum(&self, id: Id) -> i128 {
        self.tables.as_ref().and_then(|tables| tables.rating_sums.get(id)).copied().unwrap_or(0)
    }

    /// Returns the table of states and the table of times.
    pub fn tables(&self) -> impl Iterator<Item = &HeldPairs> {
        self.tables.iter().flat_map(|tables| [&tables.states, &tables.times])
    }

    pub fn of(&self, actor: &[u8]) -> Option<ActorStates<'_>> {
        let Tables { states, times, .. } = self.tables.as_deref()?;
        Some(ActorStates { layout: self.layout, states: states.find_owner(actor)?, times: times.find_owner(actor) })
    }

    /// Returns the actor's state on the item, with its time and its segments.
    pub fn get(&self, actor: &[u8], id: Id) -> State {
        let Some(Tables { states, times, .. }) = self.tables.as_deref() else { return State::default() };
        let Some(number) = states.get(actor, id) else { return State::default() };
        State { segments: self.segments_of(actor, id), ..self.layout.decode(number, times.get(actor, id)) }
    }

    fn segment_sets(&self) -> Option<&SegmentSets> {
        self.tables.as_ref()?.segments.as_deref()
    }

    fn segment_sets_mut(&mut self) -> Option<&mut SegmentSets> {
        self.tables.as_mut()?.segments.as_deref_mut()
    }

    pub fn segments_of(&self, actor: &[u8], id: Id) -> Option<Id> {
        self.segment_sets()?.get(actor, id)
    }

    /// Changes the number of toggles that stand on a segment item. `set` leaves that to the caller, who knows the segments.
    pub fn add_standing(&mut self, segment_item: Id, delta: i64, items: &mut Items) {
        self.standing.add(segment_item, delta, items);
    }

    /// Replaces `old`, which must be the actor's state on the item.
    pub fn set(&mut self, actor: &[u8], id: Id, old: State, new: State, items: &mut Items) {
        items.assert_pinned(id);
        debug_assert!(self.get(actor, id) == old && (new.value.is_some() || new.time.is_none()));
        self.shift_in_roster(actor, id, old.roster_key(), new.roster_key());
        let Tables { states, times, segments, .. } = &mut **self.tables.get_or_insert_default();
        if old.segments != new.segments {
            segments.get_or_insert_default().replace(actor, id, old.segments, new.segments, items);
        }
        times.set_or_remove(actor, id, new.time.map(StateTime::encode), items);
        states.set_or_remove(actor, id, new.encode(), items);
        self.retally(actor, id, old.value, new.value, items);
    }

    fn retally(&mut self, actor: &[u8], id: Id, old: Option<i64>, new: Option<i64>, items: &mut Items) {
        self.tables
            .iter_mut()
            .flat_map(|tables| &mut tables.histogram)
            .for_each(|histogram| histogram.change(actor, id, old, new));
        if old.is_some() != new.is_some() {
            self.standing.add(id, if new.is_some() { 1 } else { -1 }, items);
        }
        let gain = i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0));
        if gain != 0 {
            let sums = &mut self.tables.get_or_insert_default().rating_sums;
            let sum = sums.get_or_insert_with(id, || 0);
            *sum += gain;
            if *sum == 0 {
                sums.remove(id);
            }
        }
    }

    /// Takes all of the actor's states out of the tables at once, and returns them in order of id.
    /// Each state still holds its item and its set, and counts as standing, until the caller passes it to
    /// `finish_taking`.
    pub fn take_actor(&mut self, actor: &[u8], items: &mut Items) -> Vec<(Id, State)> {
        let Some(Tables { states, times, .. }) = self.tables.as_deref_mut() else { return Vec::new() };
        let mut times = times.take_actor(actor).into_iter().peekable();
        let mut taken = states.take_actor(actor).into_iter().peekable();
        let mut live = Vec::with_capacity(taken.len());
        // A sweep may have dropped only one of the two pairs of a deleted item.
        while let Some(id) = [taken.peek(), times.peek()].into_iter().flatten().map(|(id, _)| *id).min() {
            let [state, time] = [&mut taken, &mut times].map(|pairs| pairs.next_if(|pair| pair.0 == id));
            time.inspect(|_| _ = items.release(id));
            match state {
                Some(_) if items.is_deleted(id) => _ = items.release(id),
                Some((_, number)) => live.push((id, self.layout.decode(number, time.map(|(_, time)| time)))),
                None => {}
            }
        }
        for (id, set) in self.segment_sets_mut().map(|sets| sets.take_actor(actor)).unwrap_or_default() {
            match live.binary_search_by_key(&id, |(id, _)| *id) {
                Ok(at) => live[at].1.segments = Some(set),
                Err(_) => _ = items.release(set),
            }
            items.release(id);
        }
        live
    }

    /// Finishes the removal of a state that `take_actor` has returned.
    pub fn finish_taking(&mut self, actor: &[u8], id: Id, state: State, items: &mut Items) {
        items.assert_pinned(id);
        self.shift_in_roster(actor, id, state.roster_key(), UNLISTED);
        self.retally(actor, id, state.value, None, items);
        state.segments.inspect(|set| _ = items.release(*set));
        items.release(id);
    }

    /// Returns whether the actor has a state or a latest event that can be seen.
    pub fn knows(&self, actor: &[u8], clock: &Clock, items: &Items) -> bool {
        let states = self.of(actor).into_iter().flat_map(ActorStates::ids);
        states.chain(self.latest.items_of(actor, clock)).any(|id| !items.is_deleted(id))
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        if let Some(tables) = &mut self.tables {
            tables.rating_sums.remove(id);
            tables.histogram.iter_mut().for_each(|histogram| histogram.remove_item(id));
        }
        self.standing.remove(id, items);
        self.roster.iter_mut().for_each(|roster| roster.remove_item(id));
    }

    pub fn start_sweep(&mut self) {
        self.tables_mut().for_each(HeldPairs::start_sweep);
        self.segment_sets_mut().into_iter().for_each(SegmentSets::start_sweep);
        self.latest.0.start_sweep();
    }

    fn tables_mut(&mut self) -> impl Iterator<Item = &mut HeldPairs> {
        self.tables.as_deref_mut().into_iter().flat_map(|tables| [&mut tables.states, &mut tables.times])
    }

    /// Returns whether the sweep has no more to do for now.
    pub fn sweep(&mut self, clock: &Clock, items: &mut Items, budget: &mut Budget) -> bool {
        self.tables_mut().all(|table| table.sweep(items, budget, |_| true))
            && self.segment_sets_mut().is_none_or(|sets| {
                sets.sweep(items, budget, |id, set, items| items.is_deleted(id) || items.is_empty_set(set))
            })
            && self.latest.sweep(clock, items, budget)
            && self.roster.as_mut().is_none_or(|roster| roster.free_dropped(budget))
    }

    pub fn drop_times(&mut self, lazy_free: &mut LazyFree) {
        self.tables.iter_mut().for_each(|tables| lazy_free.push(std::mem::take(&mut tables.times)));
    }

    pub fn discard(mut self, lazy_free: &mut LazyFree) {
        self.keep_roster(false, lazy_free);
        self.keep_histogram(None, lazy_free);
        self.tables_mut().for_each(|table| lazy_free.push(std::mem::take(table)));
        if let Some(tables) = self.tables {
            tables.segments.into_iter().for_each(|sets| lazy_free.push(*sets));
            lazy_free.push(tables.rating_sums);
        }
        self.latest.0.clear(lazy_free);
        self.standing.discard(lazy_free);
    }
}

impl Holder for States {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.standing.list_held(held);
        self.latest.0.list_held(held);
        self.segment_sets().inspect(|sets| sets.list_held(held));
        self.tables().for_each(|table| table.list_held(held));
    }
}
