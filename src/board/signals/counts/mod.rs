//! What a count remembers: its dedup marks, and the counts that imports have set.
//!
//! An event that counts leaves a mark for its actor and item, and the mark makes later events duplicates. Marks are
//! kept by period, so that the end of a day drops a whole table. Dedup that has no periods uses period 0. Under a
//! cooldown each mark also has a time, and a sweep removes the marks that have run out.

mod cooldown;
mod expiry;
mod period_marks;
mod stored;

pub use period_marks::ActorMarks;

use cooldown::Cooldown;
use period_marks::{MarkHasher, PeriodMarks};

use crate::board::clock::{Clock, NEVER};
use crate::board::definition::{Dedup, MINUTE_MS, Period, Positive};
use crate::board::items::{HeldColumn, HeldPairs, Holder, Items};
use crate::collections::{Column, Fingerprints, Id, Precision, Timeline, footprint};

/// If an actor has more cooldowns than this, `marks_end` assumes that one ends every second.
const MARKS_LOOKED_AT: usize = 1_000;
/// A client library resends a command within this time, or gives up.
const LONGEST_RESEND_MS: i64 = 5 * MINUTE_MS;

pub struct Counts {
    has_dedup: bool,
    /// The kind of period that marks go by, if they go by the calendar.
    period: Option<Period>,
    /// Marks are approximate if there is a precision, and otherwise exact.
    precision: Option<Precision>,
    marks: Timeline<PeriodMarks>,
    cooldown: Option<Box<Cooldown>>,
    imported: HeldColumn,
}

footprint!(Counts: marks, imported);

impl Counts {
    pub fn new(dedup: Dedup, approximate: Option<Positive>) -> Self {
        Self {
            has_dedup: dedup != Dedup::None,
            period: if let Dedup::Period(period) = dedup { Some(period) } else { None },
            precision: approximate.map(|share| Precision::new(share.get().0)),
            marks: Timeline::default(),
            cooldown: Cooldown::of(dedup),
            imported: HeldColumn::default(),
        }
    }

    pub fn imported(&self) -> &Column {
        &self.imported
    }

    pub fn import(&mut self, id: Id, delta: i64, items: &mut Items) {
        self.imported.add(id, delta, items);
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.imported.remove(id, items);
    }

    /// Returns whether an item that the board does not know may have marks.
    pub fn is_approximate(&self) -> bool {
        self.precision.is_some()
    }

    #[inline(always)]
    fn period_at(&self, at: i64, clock: &Clock) -> i64 {
        if let Some(period) = self.period { clock.calendar().number_at(period, at) } else { 0 }
    }

    /// Returns the exact marks in which an event at `at` looks for its actor.
    #[inline(always)]
    pub fn table_at(&self, at: i64, clock: &Clock) -> Option<&HeldPairs> {
        self.marks.get(self.period_at(at, clock))?.exact()
    }

    /// Returns the exact marks of every period.
    pub fn tables(&self) -> impl Iterator<Item = &HeldPairs> {
        self.marks.iter().filter_map(|(_, marks)| marks.exact())
    }

    pub fn marks_of(&self, actor: &[u8], at: i64, clock: &Clock) -> Option<ActorMarks<'_>> {
        Some(match self.marks.get(self.period_at(at, clock))? {
            PeriodMarks::Exact(pairs) => {
                ActorMarks::Exact { pairs: pairs.find_owner(actor)?, cooldown: self.cooldown.as_deref(), time: at }
            }
            PeriodMarks::Approximate(fingerprints) => ActorMarks::Approximate(fingerprints, MarkHasher::new(actor)),
        })
    }

    /// Marks an event, unless it is a duplicate. Returns whether the event counts.
    #[inline(always)]
    pub fn mark(&mut self, actor: &[u8], id: Id, at: i64, clock: &Clock, items: &mut Items) -> bool {
        if !self.has_dedup {
            return true;
        }
        match (
            self.marks.get_or_insert_with(self.period_at(at, clock), || new_marks(self.precision)),
            &mut self.cooldown,
        ) {
            (PeriodMarks::Approximate(fingerprints), _) => {
                fingerprints.insert(MarkHasher::new(actor).hash(items.name(id)))
            }
            (PeriodMarks::Exact(pairs), None) => pairs.set(actor, id, 0, items),
            (PeriodMarks::Exact(pairs), Some(cooldown)) => {
                let counts = pairs.get(actor, id).is_none_or(|mark| !cooldown.blocks(mark, at));
                if counts {
                    pairs.set(actor, id, cooldown.begin(at, clock), items);
                }
                counts
            }
        }
    }

    /// Returns whether dedup alone would refuse a library's resend of an event that arrives at `now`. `at` is its `AT`.
    pub fn dedup_catches_resend(&self, at: Option<i64>, now: i64, clock: &Clock) -> bool {
        // A time in the future is pulled back to the time at which each attempt arrives.
        let [first, resent] = [now, now + LONGEST_RESEND_MS].map(|arrival| at.map_or(arrival, |at| at.min(arrival)));
        match &self.cooldown {
            Some(cooldown) => first == resent || cooldown.length_ms() >= LONGEST_RESEND_MS,
            None => self.has_dedup && self.period_at(first, clock) == self.period_at(resent, clock),
        }
    }

    /// Returns the first time after the read time at which time alone may change the actor's marks.
    pub fn marks_end(&self, actor: &[u8], clock: &Clock) -> i64 {
        let now = clock.read_time();
        // Anyone's event may add a mistaken mark, which no change log names.
        let mistakes = if self.is_approximate() { (now / MINUTE_MS + 1) * MINUTE_MS } else { NEVER };
        if let Some(period) = self.period {
            return clock.calendar().end_at(period, now).min(mistakes);
        }
        let Some((cooldown, table)) = self.cooldown.as_ref().zip(self.table_at(now, clock)) else { return mistakes };
        let mut marks = table.pairs_of(actor).map(|(_, mark)| mark);
        let running = marks.by_ref().take(MARKS_LOOKED_AT).filter(|mark| cooldown.blocks(*mark, now));
        let first_end = running.map(|mark| Cooldown::second_of(mark) * 1_000 + cooldown.length_ms()).min();
        if marks.next().is_some() { (now / 1_000 + 1) * 1_000 } else { first_end.unwrap_or(NEVER) }
    }

    /// Returns whether the actor has a mark that can still refuse an event.
    pub fn knows(&self, actor: &[u8], clock: &Clock, items: &Items) -> bool {
        let mut marks = self.tables().flat_map(|table| table.pairs_of(actor));
        marks.any(|(id, mark)| !items.is_deleted(id) && is_live(mark, &self.cooldown, clock))
    }

    /// Removes the actor's exact marks. The heir gets each mark that lasts longer than the heir's own.
    /// Adds the item of each removed mark to `held`, and the caller must release those.
    pub fn remove_actor(
        &mut self,
        actor: &[u8],
        heir: Option<&[u8]>,
        clock: &Clock,
        items: &mut Items,
        held: &mut Vec<Id>,
    ) {
        let is_live = |mark| is_live(mark, &self.cooldown, clock);
        for table in self.marks.iter_mut().filter_map(|(_, marks)| marks.exact_mut()) {
            for (id, mark) in table.take_actor(actor) {
                let is_outlasted = |own| !is_live(own) || Cooldown::second_of(own) < Cooldown::second_of(mark);
                if let Some(heir) = heir
                    && !items.is_deleted(id)
                    && is_live(mark)
                    && (self.cooldown.is_none() || table.get(heir, id).is_none_or(is_outlasted))
                {
                    table.set(heir, id, mark, items);
                }
                held.push(id);
            }
        }
    }
}

fn new_marks(precision: Option<Precision>) -> PeriodMarks {
    match precision {
        Some(precision) => PeriodMarks::Approximate(Fingerprints::new(precision)),
        None => PeriodMarks::Exact(HeldPairs::default()),
    }
}

/// Returns whether the mark can still make an event a duplicate.
fn is_live(mark: u64, cooldown: &Option<Box<Cooldown>>, clock: &Clock) -> bool {
    cooldown.as_ref().is_none_or(|cooldown| cooldown.blocks(mark, clock.late_bound()))
}

impl Holder for Counts {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.imported.list_held(held);
        self.tables().for_each(|table| table.list_held(held));
    }
}
