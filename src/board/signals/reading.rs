//! What readers ask of a signal of any kind.

use std::ops::Range;

use super::actor::ActorKey;
use super::marks::{Done, Marks};
use super::trail::{Events, Trail};
use super::{Signal, Tracker};
use crate::board::clock::{Clock, NEVER};
use crate::board::definition::SignalKind;
use crate::board::items::{Items, LazyFree};
use crate::collections::{Budget, Column, Id, PairCursor};

/// Ratings are stored in millionths.
pub const MILLIONTHS: f64 = 1e6;

impl Signal {
    /// Returns, for each item, the imported count of a count, or else the number of states that stand.
    pub fn tally(&self) -> &Column {
        match &self.tracker {
            Tracker::Counts(counts) => counts.imported(),
            Tracker::States(states) => states.standing(),
        }
    }

    /// Returns the actor's marks or states, as an event at `at` would find them.
    pub fn marks_of(&self, actor: &ActorKey, at: i64, clock: &Clock) -> Marks<'_> {
        let done = match &self.tracker {
            Tracker::Counts(counts) => counts.marks_of(actor, at, clock).map(Done::Counts),
            Tracker::States(states) => states.of(actor).map(Done::States),
        };
        Marks { kind: self.kind, done }
    }

    /// Returns the first time after the read time at which time alone may change the actor's marks.
    pub fn marks_end(&self, actor: &ActorKey, clock: &Clock) -> i64 {
        self.as_counts().map_or(NEVER, |counts| counts.marks_end(actor, clock))
    }

    /// Returns the actor's trail as of the stored time.
    pub fn trail(&self, actor: &ActorKey, clock: &Clock) -> Trail<'_> {
        if let Some(states) = self.as_states() {
            return Trail::States(states.of(actor));
        }
        Trail::Events(Events::new(self.journal.iter().flat_map(|journal| journal.parts_of(actor, clock.stored_time()))))
    }

    /// Returns the mean of the item's ratings and the prior.
    pub fn mean_rating(&self, id: Id) -> f64 {
        let (SignalKind::Rating { prior, .. }, ratings @ 1..) = (self.kind, self.tally().get(id)) else { return 0.0 };
        let (mean, count) = prior.map_or((0.0, 0.0), |prior| (prior.mean.0, prior.count.0));
        (mean * count + self.rating_sum(id)) / (count + ratings as f64)
    }

    /// Returns the mean without the prior, or `None` if no rating stands.
    pub fn plain_mean(&self, id: Id) -> Option<f64> {
        let ratings = self.tally().get(id);
        (ratings > 0).then(|| self.rating_sum(id) / ratings as f64)
    }

    fn rating_sum(&self, id: Id) -> f64 {
        self.as_states().map_or(0.0, |states| states.rating_sum(id) as f64 / MILLIONTHS)
    }

    /// Hands `each` the actor, item, value, time and segments of a few states, as `PairTable::scan` does.
    pub fn scan_states(
        &self,
        cursor: PairCursor,
        items: &Items,
        mut each: impl FnMut(&[u8], Id, i64, Option<i64>, Option<Id>),
    ) -> Option<PairCursor> {
        let states = self.as_states()?;
        states.scan(cursor, items, |actor, id, state| {
            let time = state.time.map(|time| time.at);
            each(&ActorKey::id_of(actor), id, state.value.unwrap_or(0), time, states.segments_of(actor, id));
        })
    }

    /// Goes on filling the roster, if there is one, and returns whether that is done.
    pub fn index_actors(&mut self, items: &Items, budget: &mut Budget) -> bool {
        if let Tracker::States(states) = &mut self.tracker { states.index_actors(items, budget) } else { true }
    }

    /// Goes on filling the histogram, if there is one, and returns whether that is done.
    pub fn fill_histogram(&mut self, items: &Items, lazy_free: &mut LazyFree, budget: &mut Budget) -> bool {
        if let Tracker::States(states) = &mut self.tracker {
            states.fill_histogram(items, lazy_free, budget)
        } else {
            true
        }
    }

    /// Returns a page of the item's actors, as `States::actors_of` does.
    pub fn actors_of(&self, id: Id, positions: Range<usize>) -> Vec<(&[u8], i64, Option<i64>)> {
        self.as_states().map(|states| states.actors_of(id, positions)).unwrap_or_default()
    }

    /// Panics unless the roster agrees with the states.
    pub fn audit(&self, items: &Items) {
        self.as_states().inspect(|states| states.audit(items));
    }
}
