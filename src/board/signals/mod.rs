//! Whether an event counts. A signal remembers, apart from any window, who has done what to which item.

mod actor;
mod approximate;
mod blocked;
mod cooldown;
mod expiry;
mod journal;
mod latest;
mod limit;
mod marks;
mod receipts;
mod removal;
mod roster;
mod standing;
mod state;
mod stored;
mod tokens;
mod trail;
mod wipes;

pub use actor::ActorKey;
pub use blocked::Blocked;
pub use journal::{Entry as JournalEntry, Journal};
pub use marks::Marks;
pub use receipts::Receipt;
pub use state::{Added, First, State, StateTime, key_of_time, time_of_key};
pub use tokens::{Deed, FirstAttempt, token_digest};
pub use trail::Trail;

use approximate::ApproximateMarks;
use cooldown::Cooldown;
use latest::LatestEvents;
use receipts::Receipts;
use roster::Roster;
use wipes::Wipes;

use super::clock::{Clock, NEVER};
use super::definition::{Dedup, Duration, Limit, MINUTE_MS, SignalKind, SignalRules};
use super::items::{HeldColumn, Holder, Items};
use super::records::ExpiringRecords;
use crate::collections::{Column, Id, IdMap, PairTable, RecordTable, Timeline, footprint};

pub const MILLIONTHS: f64 = 1e6;
/// Of an actor with more cooldowns than this, one is taken to end every second.
const MARKS_LOOKED_AT: usize = 1_000;
/// A toggle's or a rating's tables.
const STATES: i64 = 0;
const TIMES: i64 = 1;

pub struct Signal {
    pub kind: SignalKind,
    pub limit: Option<Box<Limit>>,
    /// Dedup marks, or states and their times, each holding its item. Calendar dedup has a table for each period, and other dedup table 0.
    tables: Timeline<PairTable>,
    /// In place of `tables`.
    approximate: Option<Box<ApproximateMarks>>,
    cooldown: Option<Box<Cooldown>>,
    is_sweeping: bool,
    tally: HeldColumn,
    /// Kept where `tally` has a cell, which holds the item. Boxed, since few signals are ratings.
    rating_sums: Option<Box<IdMap<i128>>>,
    limit_counters: ExpiringRecords,
    tokens: ExpiringRecords,
    pub latest: LatestEvents,
    /// Kept for what can be taken back: toggles, and journaled counts.
    pub wipes: Wipes,
    /// A rating's stays empty.
    pub journal: Option<Box<Journal>>,
    roster: Option<Box<Roster>>,
    pub receipts: Receipts,
}

footprint!(Signal: tables, approximate, tally, rating_sums, limit_counters, tokens, latest, wipes, journal, roster, receipts);

impl Signal {
    pub fn new(rules: &SignalRules, journal: Option<Duration>) -> Self {
        Self {
            kind: rules.kind,
            limit: rules.limit.map(Box::new),
            tables: Timeline::default(),
            approximate: rules.approximate.map(ApproximateMarks::new),
            cooldown: cooldown_for(rules.kind),
            is_sweeping: false,
            tally: HeldColumn::default(),
            rating_sums: None,
            limit_counters: ExpiringRecords::default(),
            tokens: ExpiringRecords::default(),
            latest: LatestEvents::default(),
            wipes: Wipes::default(),
            journal: journal.map(|length| Box::new(Journal::new(length.ms()))),
            roster: rules.actors.then(Box::default),
            receipts: Receipts::default(),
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

    fn table_number(&self, at: i64, clock: &Clock) -> i64 {
        match self.kind {
            SignalKind::Count(Dedup::Period(period)) => clock.calendar().number_at(period, at),
            _ => 0,
        }
    }

    /// Where an event at `at` will look for its actor.
    pub fn actors_at(&self, at: i64, clock: &Clock) -> [Option<&RecordTable>; 2] {
        let journaled = self.journal.as_ref().and_then(|journal| journal.newest_actors());
        [self.tables.get(self.table_number(at, clock)).map(PairTable::owners), journaled]
    }

    pub fn prefetch(&self, actor: &ActorKey, at: i64, clock: &Clock) {
        self.actors_at(at, clock).into_iter().flatten().for_each(|actors| actors.prefetch(actor));
    }

    /// As of the stored time.
    pub fn trail(&self, actor: &ActorKey, clock: &Clock) -> Trail<'_> {
        if let SignalKind::Count(_) = self.kind {
            let parts = self.journal.iter().flat_map(|journal| journal.parts_of(actor, clock.stored_time()));
            return Trail::Events(trail::Events::new(parts));
        }
        let times = self.tables.get(TIMES).and_then(|table| table.find_owner(actor));
        Trail::States { marks: self.marks_of(actor, clock.stored_time(), clock), times }
    }

    /// As an event at `at` would find them.
    pub fn marks_of(&self, actor: &ActorKey, at: i64, clock: &Clock) -> Marks<'_> {
        let number = self.table_number(at, clock);
        Marks {
            kind: self.kind,
            pairs: self.tables.get(number).and_then(|table| table.find_owner(actor)),
            approximate: self.approximate.as_ref().and_then(|marks| marks.of(actor, number)),
            cooldown: self.cooldown.as_deref(),
            time: at,
        }
    }

    /// Whether an event that counts leaves a mark that holds its item.
    pub fn has_exact_marks(&self) -> bool {
        !matches!(self.kind, SignalKind::Count(Dedup::None)) && !self.is_approximate()
    }

    /// Whether an item that the board doesn't know may have marks.
    pub fn is_approximate(&self) -> bool {
        self.approximate.is_some()
    }

    /// The first time after the read time by which the actor's marks may change, though nothing happens to their items.
    pub fn marks_end(&self, actor: &ActorKey, clock: &Clock) -> i64 {
        let now = clock.read_time();
        // Anyone's event may add a mistaken mark, which no change log names.
        let mistakes = if self.is_approximate() { (now / MINUTE_MS + 1) * MINUTE_MS } else { NEVER };
        if let SignalKind::Count(Dedup::Period(period)) = self.kind {
            return clock.calendar().end_at(period, now).min(mistakes);
        }
        let Some((cooldown, table)) = self.cooldown.as_ref().zip(self.tables.get(0)) else { return mistakes };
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
        let number = self.table_number(at, clock);
        if let Some(marks) = &mut self.approximate {
            return marks.mark(actor, items.name(id), number);
        }
        if self.cooldown.is_some() && self.marks_of(actor, at, clock).is_duplicate(Some(id), || items.name(id)) {
            return false;
        }
        let mark = self.cooldown.as_mut().map_or(0, |cooldown| {
            cooldown.sweep_timer.note_expiry(at + cooldown.length_ms() + clock.lateness_ms());
            cooldown.mark_at(at)
        });
        self.put(number, actor, id, mark, items) || self.cooldown.is_some()
    }

    /// Says whether the pair is new.
    fn put(&mut self, table: i64, actor: &[u8], id: Id, number: u64, items: &mut Items) -> bool {
        let is_new = self.tables.get_or_insert_with(table, PairTable::default).set(actor, id, number);
        if is_new {
            items.hold(id);
        }
        is_new
    }

    /// Whether the mark or state is still of any use.
    fn is_live(&self, number: u64, clock: &Clock) -> bool {
        self.cooldown.as_ref().is_none_or(|cooldown| cooldown.blocks(number, clock.late_bound()))
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.rating_sums.iter_mut().for_each(|sums| _ = sums.remove(id));
        self.tally.remove(id, items);
        self.roster.iter_mut().for_each(|roster| roster.remove_item(id));
    }

    /// What a sweep visits.
    pub fn pair_count(&self) -> usize {
        self.tables.iter().map(|(_, table)| table.len()).chain(self.journal.as_deref().map(Journal::len)).sum::<usize>()
            + self.latest.len()
    }

    pub fn actor_tables(&self) -> impl Iterator<Item = &RecordTable> {
        let journaled = self.journal.iter().flat_map(|journal| journal.actor_tables());
        self.tables.iter().map(|(_, table)| table.owners()).chain(journaled)
    }
}

impl Holder for Signal {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.tally.list_held(held);
        self.latest.list_held(held);
        self.wipes.list_held(held);
        self.tables.iter().for_each(|(_, table)| table.list_held(held));
        self.journal.iter().for_each(|journal| journal.list_held(held));
    }
}

fn cooldown_for(kind: SignalKind) -> Option<Box<Cooldown>> {
    let SignalKind::Count(Dedup::Cooldown(length)) = kind else { return None };
    Some(Box::new(Cooldown::new(length.ms())))
}
