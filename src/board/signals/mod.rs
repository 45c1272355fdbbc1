//! Whether an event counts. A signal remembers, apart from any window, who has done what to which item.
//!
//! A signal tracks either `counts/` or `states/`. A count leaves a dedup mark. A toggle or a rating leaves a state that
//! can be changed and undone. The other files have what both share: the limit, tokens, the journal, the receipts of
//! replays, and the wipes that say what can still be taken back. `Signal` passes each job on to the parts that it has.

mod actor;
mod blocked;
mod counts;
mod expiry;
mod journal;
mod limit;
mod marks;
mod reading;
mod receipts;
mod removal;
mod states;
mod stored;
mod tokens;
mod trail;
mod wipes;

pub use actor::ActorKey;
pub use blocked::Blocked;
pub use counts::Counts;
pub use journal::{ActorScan, Journal, JournalEntry, Selection};
pub use marks::Marks;
pub use reading::MILLIONTHS;
pub use receipts::Receipt;
pub use states::{Added, First, State, StateTime, States, key_of_time, time_of_key};
pub use tokens::{Deed, FirstAttempt, token_digest};
pub use trail::Trail;

use limit::Limiter;
use receipts::Receipts;
use wipes::Wipes;

use super::clock::Clock;
use super::definition::{Duration, SignalKind, SignalRules};
use super::items::{HeldPairs, Holder, Items};
use super::records::ExpiringRecords;
use crate::collections::{Defrag, Footprint, Id, RecordTable, footprint};

const WRONG_KIND: &str = "the caller has checked the signal's kind";

pub struct Signal {
    pub kind: SignalKind,
    pub tracker: Tracker,
    pub limit: Option<Box<Limiter>>,
    tokens: ExpiringRecords,
    /// Wipes are kept for what can be taken back: toggles, and journaled counts.
    pub wipes: Wipes,
    /// A rating's journal stays empty.
    pub journal: Option<Box<Journal>>,
    pub receipts: Receipts,
}

pub enum Tracker {
    Counts(Counts),
    States(States),
}

footprint!(Signal: tracker, limit, tokens, wipes, journal, receipts);

impl Footprint for Tracker {
    fn estimate(&self, samples: usize) -> usize {
        match self {
            Self::Counts(counts) => counts.estimate(samples),
            Self::States(states) => states.estimate(samples),
        }
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        match self {
            Self::Counts(counts) => counts.defrag(pass),
            Self::States(states) => states.defrag(pass),
        }
    }
}

impl Signal {
    pub fn new(rules: &SignalRules, journal: Option<Duration>) -> Self {
        Self {
            kind: rules.kind,
            tracker: match rules.kind {
                SignalKind::Count(dedup) => Tracker::Counts(Counts::new(dedup, rules.approximate)),
                _ => Tracker::States(States::new(rules)),
            },
            limit: rules.limit.map(|limit| Box::new(Limiter::new(limit))),
            tokens: ExpiringRecords::default(),
            wipes: Wipes::default(),
            journal: journal.map(|length| Box::new(Journal::new(length.ms()))),
            receipts: Receipts::default(),
        }
    }

    pub fn as_counts(&self) -> Option<&Counts> {
        if let Tracker::Counts(counts) = &self.tracker { Some(counts) } else { None }
    }

    pub fn as_states(&self) -> Option<&States> {
        if let Tracker::States(states) = &self.tracker { Some(states) } else { None }
    }

    pub fn counts(&self) -> &Counts {
        self.as_counts().expect(WRONG_KIND)
    }

    pub fn counts_mut(&mut self) -> &mut Counts {
        if let Tracker::Counts(counts) = &mut self.tracker { counts } else { panic!("{WRONG_KIND}") }
    }

    pub fn states(&self) -> &States {
        self.as_states().expect(WRONG_KIND)
    }

    pub fn states_mut(&mut self) -> &mut States {
        if let Tracker::States(states) = &mut self.tracker { states } else { panic!("{WRONG_KIND}") }
    }

    /// Returns the tables in which an event at `at` will look for its actor.
    #[inline(always)]
    pub fn actors_at(&self, at: i64, clock: &Clock) -> [Option<&RecordTable>; 2] {
        let pairs = match &self.tracker {
            Tracker::Counts(counts) => counts.table_at(at, clock),
            Tracker::States(states) => states.tables().next(),
        };
        [pairs.map(|pairs| pairs.owners()), self.journal.as_ref().and_then(|journal| journal.newest_actors())]
    }

    /// `id` is `None` for an item that the board does not know.
    pub fn is_over_limit(&self, actor: &[u8], id: Option<Id>, at: i64) -> bool {
        self.limit.as_ref().is_some_and(|limit| limit.refuses(actor, id, at))
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        match &mut self.tracker {
            Tracker::Counts(counts) => counts.remove_item(id, items),
            Tracker::States(states) => states.remove_item(id, items),
        }
    }

    fn pair_tables(&self) -> impl Iterator<Item = &HeldPairs> {
        let marks = self.as_counts().into_iter().flat_map(Counts::tables);
        marks.chain(self.as_states().into_iter().flat_map(States::tables))
    }

    /// Returns the number of pairs and entries that a sweep visits.
    pub fn pair_count(&self) -> usize {
        self.pair_tables().map(|table| table.len()).sum::<usize>()
            + self.journal.as_deref().map_or(0, Journal::len)
            + self.limit.as_deref().map_or(0, Limiter::pair_count)
            + self.as_states().map_or(0, |states| states.latest.0.len())
    }

    pub fn actor_tables(&self) -> impl Iterator<Item = &RecordTable> {
        let journaled = self.journal.iter().flat_map(|journal| journal.actor_tables());
        self.pair_tables().map(|table| table.owners()).chain(journaled)
    }
}

impl Holder for Signal {
    fn list_held(&self, held: &mut Vec<Id>) {
        match &self.tracker {
            Tracker::Counts(counts) => counts.list_held(held),
            Tracker::States(states) => states.list_held(held),
        }
        self.wipes.list_held(held);
        self.limit.iter().for_each(|limit| limit.list_held(held));
        self.journal.iter().for_each(|journal| journal.list_held(held));
    }
}
