//! All that a board remembers, and its time. Nothing here is removed for being old: each reader
//! works out what still matters.

use std::collections::{BTreeMap, BTreeSet};

use super::drain::Queue;
use super::segments::{Audience, Segments};
use super::{Outcome, check_event_time};
use crate::history::calendar::Calendar;
use crate::history::definition::{Definition, Name};
use crate::history::request::Receipt;
use crate::history::{Bytes, Expected};

#[derive(Clone, PartialEq)]
pub struct Board {
    pub definition: Definition,
    pub is_defined: bool,
    pub calendar: Calendar,
    pub now: i64,
    /// The `LATE` bound as it stood at the last redefinition.
    pub earlier_late_bound: i64,
    pub items: BTreeMap<Bytes, Item>,
    pub hidden: BTreeSet<Bytes>,
    pub blocked: BTreeSet<Bytes>,
    /// By signal, item and actor. They are apart from the items, since `DEL`, `FORGET` and `MERGE` leave them.
    pub approximate_marks: BTreeMap<(Name, Bytes, Bytes), Vec<i64>>,
    /// How many entries have been made.
    pub serial: u64,
    /// By signal, actor and, if the limit is for each, item: the span that each counted event was charged to.
    pub charges: BTreeMap<(Name, Bytes, Option<Bytes>), Vec<i64>>,
    /// The time from which each token's life is counted, and the value that came with it.
    pub tokens: BTreeMap<Token, (i64, Option<i64>)>,
    /// By item and feed: when it was deleted, and the version that it had.
    pub deleted_versions: BTreeMap<(Bytes, Option<Name>), (i64, i64)>,
    /// By rising window and signal: the start of the oldest step that anything has gone into.
    pub first_steps: BTreeMap<(Name, Name), i64>,
    /// When each segment's name was added, if the board was not created with it.
    pub segment_starts: BTreeMap<Name, i64>,
    /// Only coverage looks at these.
    pub dropped_segments: BTreeSet<Name>,
    /// With their signals, in order of arrival.
    pub receipts: Vec<(Name, Receipt)>,
    pub queue: Queue,
    /// The serial numbers of the entries that `HOT.IMPORT` has put into total windows.
    pub imported_sums: BTreeSet<u64>,
    pub last_batch: i64,
}

#[derive(Clone, Default, PartialEq)]
pub struct Item {
    /// By audience, and then by window.
    pub entries: BTreeMap<Audience, BTreeMap<Name, Vec<Entry>>>,
    /// With their actors.
    pub journal: Vec<(Bytes, Entry)>,
    pub imported: BTreeMap<Name, i64>,
    /// By signal and actor.
    pub traces: BTreeMap<(Name, Bytes), Trace>,
    /// By the name of the people and actor: the start of the actor's latest step.
    pub people: BTreeMap<(Name, Bytes), i64>,
    pub settings: Settings,
}

/// What one event added to one window.
#[derive(Clone, Copy, PartialEq)]
pub struct Entry {
    pub signal: Name,
    pub time: i64,
    /// In the signal's smallest unit.
    pub amount: i64,
    /// The same in each window, and in the journal.
    pub serial: u64,
}

/// What one actor has done to one item with one signal.
#[derive(Clone, Default, PartialEq)]
pub struct Trace {
    /// The times of the counted events, for dedup.
    pub marks: Vec<i64>,
    /// 1 for a toggle that is on, or a rating in millionths.
    pub state: Option<i64>,
    pub first: Option<First>,
    /// When the state was set.
    pub time: Option<i64>,
    /// What the toggle's switch-on added to the timed windows.
    pub added: Option<Entry>,
    /// Where the toggle that is on was switched on.
    pub segments: Segments,
    /// The time of the latest event, where `time` does not show it.
    pub latest: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum First {
    At(i64),
    Import,
}

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub tags: BTreeSet<Bytes>,
    pub data: Option<String>,
    pub unavailable: bool,
    pub from: Option<i64>,
    pub until: Option<i64>,
    pub version: Option<i64>,
    pub feeds: BTreeMap<Name, i64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token {
    pub token: Bytes,
    pub position: Option<usize>,
    pub signal: Name,
    pub item: Bytes,
    pub actor: Bytes,
    pub undo: bool,
    /// Its value.
    pub backfill: Option<i64>,
}

impl Board {
    pub fn new(definition: &Definition, server_zone: Name, clock: i64) -> Self {
        let zone = definition.timezone.unwrap_or(server_zone);
        Self {
            definition: Definition { timezone: Some(zone), ..definition.clone() },
            is_defined: true,
            calendar: Calendar::new(zone, definition),
            now: if definition.event_clock { 0 } else { clock },
            earlier_late_bound: i64::MIN,
            items: BTreeMap::new(),
            hidden: BTreeSet::new(),
            blocked: BTreeSet::new(),
            approximate_marks: BTreeMap::new(),
            serial: 0,
            charges: BTreeMap::new(),
            tokens: BTreeMap::new(),
            deleted_versions: BTreeMap::new(),
            first_steps: BTreeMap::new(),
            segment_starts: BTreeMap::new(),
            dropped_segments: BTreeSet::new(),
            receipts: Vec::new(),
            queue: Queue::default(),
            imported_sums: BTreeSet::new(),
            last_batch: 0,
        }
    }

    pub fn now_at(&self, clock: i64) -> i64 {
        if self.definition.event_clock { self.now } else { self.now.max(clock) }
    }

    /// The earliest time that is not `LATE`.
    pub fn late_bound(&self, now: i64) -> i64 {
        self.earlier_late_bound.max(now - self.definition.lateness)
    }

    pub fn item(&self, item: &[u8]) -> &Item {
        static UNSEEN: std::sync::LazyLock<Item> = std::sync::LazyLock::new(Item::default);
        self.items.get(item).unwrap_or(&UNSEEN)
    }

    pub fn item_mut(&mut self, item: &[u8]) -> &mut Item {
        self.items.entry(item.to_vec()).or_default()
    }

    pub fn tick(&mut self, time: Option<i64>, force: bool, clock: i64) -> Outcome {
        check_event_time(time, clock)?;
        if force {
            self.rewind(time.ok_or("ERR")?);
        } else if let (Some(time), true) = (time, self.definition.event_clock) {
            self.now = self.now.max(time);
        }
        Ok(Expected::Int(self.now))
    }
}

impl Item {
    pub fn entries(&self, audience: &Audience, window: Name) -> &[Entry] {
        self.entries.get(audience).and_then(|windows| windows.get(window)).map_or(&[], Vec::as_slice)
    }

    pub fn entries_mut(&mut self, audience: &Audience, window: Name) -> &mut Vec<Entry> {
        self.entries.entry(audience.clone()).or_default().entry(window).or_default()
    }

    /// The entries of each window, on the whole board and in each segment.
    pub fn all_entries_mut(&mut self) -> impl Iterator<Item = (Name, &mut Vec<Entry>)> {
        self.entries.values_mut().flatten().map(|(window, entries)| (*window, entries))
    }

    /// Adds `opposite` wherever `entry` still is.
    pub fn cancel(&mut self, entry: Entry, opposite: Entry) {
        for (_, entries) in self.all_entries_mut().filter(|(_, entries)| entries.contains(&entry)) {
            entries.push(opposite);
        }
    }

    /// Whether each window of the whole board has the entry.
    pub fn has_everywhere(&self, entry: Entry, definition: &Definition) -> bool {
        definition.windows.keys().all(|window| self.entries(&None, window).contains(&entry))
    }

    pub fn trace(&self, signal: Name, actor: &[u8]) -> Trace {
        self.traces.get(&(signal, actor.to_vec())).cloned().unwrap_or_default()
    }

    /// The toggles that are on, or the ratings that stand.
    pub fn standing(&self, signal: Name) -> Vec<i64> {
        self.traces.iter().filter(|((name, _), _)| *name == signal).filter_map(|(_, trace)| trace.state).collect()
    }
}
