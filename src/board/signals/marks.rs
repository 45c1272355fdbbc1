//! What one actor has done with one signal, for asking about many items.

use super::approximate::ActorMarks;
use super::cooldown::Cooldown;
use super::state::State;
use crate::board::definition::SignalKind;
use crate::collections::{Id, Pairs};

#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub kind: SignalKind,
    pub(super) pairs: Option<Pairs<'a>>,
    pub(super) approximate: Option<ActorMarks<'a>>,
    pub(super) cooldown: Option<&'a Cooldown>,
    pub(super) time: i64,
}

impl Marks<'_> {
    /// As `Pairs::summarized`.
    pub fn summarized(self) -> Self {
        Self { pairs: self.pairs.map(Pairs::summarized), ..self }
    }

    /// Whether dedup would refuse a count.
    pub fn is_duplicate<'n>(&self, id: Option<Id>, name: impl FnOnce() -> &'n [u8]) -> bool {
        if let Some(marks) = &self.approximate {
            return marks.has(name());
        }
        let mark = self.pairs.and_then(|pairs| pairs.get(id?));
        mark.is_some_and(|mark| self.cooldown.is_none_or(|cooldown| cooldown.blocks(mark, self.time)))
    }

    pub fn state(&self, id: Id) -> State {
        self.pairs.and_then(|pairs| pairs.get(id)).map(|number| State::decode(self.kind, number)).unwrap_or_default()
    }
}
