//! The engine. It has no Redis, no clock and no unsafe code: time comes in as an argument.
//!
//! A board's stored state is a pure function of the writes that it has been given. Each write checks
//! everything first, then calls `commit`, then changes things.
//!
//! `write`, `read` and `upkeep` are the board's jobs. They pass work between its parts, which are the other
//! folders, in the order that `docs/internals/architecture.md` gives.

mod catalog;
pub mod clock;
pub mod definition;
pub mod drain;
mod items;
mod lists;
mod people;
mod records;
mod rows;
mod segments;
mod signals;
pub mod snapshot;
mod windows;

mod periods;
mod read;
mod upkeep;
mod write;

pub use catalog::{MAX_TAGS, Settings, Update, check_fields, vet_data};
pub use items::{LARGEST_SUM, LONGEST_ID};
pub use lists::{
    Amount, Base, Eviction, Extent, GroupBy, GroupValue, Item, List, ListMemory, Names, Need, Pause, Plan, RankedGroup,
    Reader, Reason, Slice, Sliced, Start, Watch, finished, key_of_score,
};
pub use periods::PeriodChoice;
pub use read::{
    Detail, Exported, ExportedItem, Extras, Figure, PlainList, Query, WindowFigures, no_room_for_list, stale_cursor,
};
pub use segments::SegmentValue;
pub use signals::{ActorKey, ActorScan, MILLIONTHS, Marks, Receipt};
pub use write::{Acknowledged, Action, Event, Lookup, Mode, Outcome, Retracted, StoredCount, StoredState, Target};

use smallvec::SmallVec;

use catalog::{Catalog, DeletedVersions};
use clock::{Clock, Zone};
use definition::Definition;
use drain::Drain;
use items::{Items, LazyFree};
use lists::{Lists, Parts};
use people::People;
use read::Cursors;
use segments::Segments;
use signals::{Blocked, Signal};
use windows::Window;

pub struct Board {
    definition: Definition,
    clock: Clock,
    items: Items,
    segments: Segments,
    catalog: Catalog,
    deleted_versions: DeletedVersions,
    signals: Box<[Signal]>,
    blocked: Blocked,
    windows: Box<[Window]>,
    people: People,
    lists: Lists,
    drain: Option<Box<Drain>>,
    last_batch: i64,
    /// This is false while the board has only the default definition that a write gave it.
    is_defined: bool,
    /// Whether no write has come from a primary of format 3 yet. See `former_rules.rs`.
    is_from_former_release: bool,
    /// Whether the command in hand comes from a log.
    is_replaying: bool,
    /// These are boxed, since most boards never need them.
    local_notes: Option<Box<LocalNotes>>,
    lazy_free: LazyFree,
    /// No sum on the board is larger than this, so while it is small none needs checking.
    volume: i64,
    revision: u64,
    /// The revision up to which writes have done their share of expiry.
    expired_for: u64,
    /// This server's events, by `Outcome`.
    outcomes: [u64; 4],
}

/// What only this server knows of a board. None of it is stored or replicated.
#[derive(Default)]
struct LocalNotes {
    cursors: Cursors,
    /// The time is by this server's clock.
    ignored_definition_at: Option<i64>,
}

impl Board {
    pub fn new(definition: Definition, zone: Zone, time: i64) -> Self {
        Self {
            clock: Clock::new(&definition, zone, time),
            items: Items::default(),
            segments: Segments::new(definition.segments.len()),
            catalog: Catalog::new(&definition.fields),
            deleted_versions: DeletedVersions::default(),
            signals: definition.signals.iter().map(|rules| Signal::new(rules, definition.journal)).collect(),
            blocked: Blocked::default(),
            windows: definition.windows.iter().map(|rules| Window::new(rules.kind, definition.signals.len())).collect(),
            people: People::new(&definition.people),
            lists: Lists::default(),
            drain: definition.drain.then(|| Box::new(Drain::new(time, true))),
            last_batch: 0,
            is_defined: true,
            is_from_former_release: false,
            is_replaying: false,
            local_notes: None,
            lazy_free: LazyFree::default(),
            volume: 0,
            revision: 0,
            expired_for: 0,
            outcomes: [0; 4],

            definition,
        }
    }

    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    pub fn is_defined(&self) -> bool {
        self.is_defined
    }

    /// Marks a new board that a write has created.
    pub fn mark_as_undefined(&mut self) {
        self.is_defined = false;
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Grows whenever the stored state changes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    fn parts(&self) -> Parts<'_> {
        let Self { definition, clock, catalog, segments, signals, windows, people, .. } = self;
        Parts { definition, clock, catalog, segments, signals, windows, people }
    }

    /// Splits the board for work on the lists, which hold items as everything else does.
    fn parts_and_lists(&mut self) -> (Parts<'_>, &mut Lists, &mut Items) {
        let Self { definition, clock, catalog, segments, signals, windows, people, lists, items, .. } = self;
        (Parts { definition, clock, catalog, segments, signals, windows, people }, lists, items)
    }

    /// A primary calls this before each command.
    pub fn lead(&mut self, clock_ms: i64) {
        self.is_replaying = false;
        self.clock.lead(&self.definition, clock_ms);
    }

    /// A replica or a replay calls this before each command.
    pub fn follow(&mut self, is_replaying: bool) {
        self.is_replaying = is_replaying;
        self.drain.iter_mut().for_each(|drain| drain.disown_epoch());
        self.clock.follow();
        if self.clock.read_time() > self.clock.stored_time() {
            self.drop_lead();
        }
    }

    /// A former primary's clock no longer counts, so all that was worked out for its time must be worked out again.
    #[cold]
    fn drop_lead(&mut self) {
        self.clock.drop_lead();
        let of_people = self.people.all_mut().iter_mut().map(|entry| &mut entry.window);
        for window in self.windows.iter_mut().chain(of_people) {
            window.fall_back(&self.clock, &mut self.lazy_free);
        }
        self.catalog.visibility.report_anew_after(self.clock.stored_time());
        self.drop_lists();
    }

    /// A primary calls this before it lets a given time move the board.
    pub fn look_ahead(&mut self, time: i64) {
        self.clock.cover(&self.definition, time);
    }

    /// Returns the zone, if replicas must be sent it before the next write.
    pub fn take_zone_news(&mut self) -> Option<&Zone> {
        self.clock.take_zone_news()
    }

    pub fn set_zone(&mut self, zone: Zone) {
        self.clock.set_zone(zone);
    }

    /// Announces a change, and stores the time at which it happens.
    pub fn commit(&mut self) {
        self.commit_at(self.clock.write_time());
    }

    #[inline(always)]
    pub fn commit_at(&mut self, time: i64) {
        self.revision += 1;
        if time > self.clock.stored_time() {
            self.advance(time);
        }
    }

    #[inline(never)]
    fn advance(&mut self, time: i64) {
        self.clock.advance(time);
        self.drain.iter_mut().for_each(|drain| drain.advance(time));
        self.unlink_expired();
    }

    /// Periods that the stored time has left behind are no longer part of the board. Freeing them is left to expiry.
    fn unlink_expired(&mut self) {
        self.signals.iter_mut().for_each(|signal| signal.unlink_expired(&self.clock, &mut self.lazy_free));
        self.windows.iter_mut().for_each(|window| window.unlink_expired(&self.clock, &mut self.lazy_free));
        if !self.signals.iter().all(|signal| signal.wipes.is_empty()) {
            self.unlink_expired_wipes();
        }
    }

    /// A wipe is of no use once its window has let go of those times, or no journal entry can have them.
    #[cold]
    fn unlink_expired_wipes(&mut self) {
        let (now, has_former_rules) = (self.clock.stored_time(), self.has_former_rules());
        let starts: SmallVec<[_; 16]> = self.windows.iter().map(|it| it.held_times(now, &self.clock).start).collect();
        for signal in &mut self.signals {
            let first_journaled = match &signal.journal {
                Some(journal) if has_former_rules || signal.as_counts().is_some() => journal.horizon(now) + 1,
                _ => 0,
            };
            signal.wipes.unlink_expired(|window| starts[window].max(first_journaled), &mut self.lazy_free);
        }
    }
}
