//! What one actor has done with one signal, for asking about many items.

use super::counts::ActorMarks;
use super::states::{ActorStates, State};
use crate::board::definition::SignalKind;
use crate::collections::Id;

#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub kind: SignalKind,
    pub(super) done: Option<Done<'a>>,
}

#[derive(Clone, Copy)]
pub enum Done<'a> {
    Counts(ActorMarks<'a>),
    States(ActorStates<'a>),
}

impl Marks<'_> {
    /// Prepares for lookups of many items, most of which the actor has not touched.
    pub fn summarized(mut self) -> Self {
        if let Some(Done::Counts(ActorMarks::Exact { pairs, .. }) | Done::States(ActorStates { states: pairs, .. })) =
            &mut self.done
        {
            *pairs = pairs.summarized();
        }
        self
    }

    /// Returns whether dedup would refuse a count.
    pub fn is_duplicate<'n>(&self, id: Option<Id>, name: impl FnOnce() -> &'n [u8]) -> bool {
        matches!(&self.done, Some(Done::Counts(marks)) if marks.refuse(id, name))
    }

    /// Returns the actor's state on the item, without its time.
    pub fn state(&self, id: Id) -> State {
        if let Some(Done::States(states)) = &self.done { states.undated(id) } else { State::default() }
    }
}
