//! This file tracks where each board is, and when its cron must next run. It has none of the boards' data.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;

use crate::board::clock::NEVER;

/// A ticket distinguishes a board from every other board that has had the same key.
pub type Ticket = u64;

#[derive(Clone)]
pub struct Location {
    pub db: c_int,
    pub key: Box<[u8]>,
}

pub struct Boards {
    /// A board that has left its key has no location.
    boards: BTreeMap<Ticket, (i64, Option<Location>)>,
    by_time: BTreeSet<(i64, Ticket)>,
    last_ticket: Ticket,
    /// While the cron is being run for every board, this is the last ticket that was reached.
    next_of_all: Option<Ticket>,
    /// These boards were due, but had no location.
    missing: BTreeSet<Ticket>,
    /// This is true if a new search could find a board that the latest search could not.
    has_moved: bool,
    pub is_searching: bool,
}

impl Boards {
    pub(super) const fn new() -> Self {
        Self {
            boards: BTreeMap::new(),
            by_time: BTreeSet::new(),
            last_ticket: 0,
            next_of_all: None,
            missing: BTreeSet::new(),
            has_moved: false,
            is_searching: false,
        }
    }

    pub fn add(&mut self, location: Location) -> Ticket {
        self.last_ticket += 1;
        self.boards.insert(self.last_ticket, (0, Some(location)));
        self.by_time.insert((0, self.last_ticket));
        self.last_ticket
    }

    pub fn remove(&mut self, ticket: Ticket) {
        self.set(ticket, NEVER);
        self.boards.remove(&ticket);
        self.missing.remove(&ticket);
    }

    pub fn set(&mut self, ticket: Ticket, time: i64) {
        let Some((due, _)) = self.boards.get_mut(&ticket) else { return };
        self.by_time.remove(&(std::mem::replace(due, time), ticket));
        if time != NEVER {
            self.by_time.insert((time, ticket));
        }
    }

    /// Sets the time unless the board is due earlier.
    pub fn bring_forward(&mut self, ticket: Ticket, time: i64) {
        if self.boards.get(&ticket).is_some_and(|(due, _)| time < *due) {
            self.set(ticket, time);
        }
    }

    pub fn location(&self, ticket: Ticket) -> Option<Location> {
        self.boards.get(&ticket)?.1.clone()
    }

    pub fn lose(&mut self, ticket: Ticket) {
        self.boards.entry(ticket).and_modify(|(_, location)| *location = None);
        self.has_moved = true;
    }

    pub fn find(&mut self, ticket: Ticket, location: Location) {
        self.boards.entry(ticket).and_modify(|(_, old)| *old = Some(location));
        self.missing.remove(&ticket);
        self.set(ticket, 0);
    }

    pub fn swap_dbs(&mut self, first: c_int, second: c_int) {
        let locations = self.boards.values_mut().filter_map(|(_, location)| location.as_mut());
        for location in locations.filter(|location| [first, second].contains(&location.db)) {
            location.db = first + second - location.db;
        }
        self.has_moved = true;
    }

    pub fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn has_search(&self) -> bool {
        self.is_searching || (self.has_missing() && self.has_moved)
    }

    /// Returns true if a search should start now.
    pub fn start_search(&mut self) -> bool {
        self.has_missing() && std::mem::take(&mut self.has_moved)
    }

    pub fn note_missing(&mut self, ticket: Ticket) {
        self.set(ticket, NEVER);
        // Another thread may have freed the board meanwhile.
        self.has_moved |= self.boards.contains_key(&ticket) && self.missing.insert(ticket);
    }

    pub fn run_all(&mut self) {
        self.next_of_all = Some(0);
    }

    pub fn next_time(&self) -> i64 {
        if self.next_of_all.is_some() { 0 } else { self.by_time.first().map_or(NEVER, |(time, _)| *time) }
    }

    /// The caller must then call `set` or `note_missing` for the returned board.
    pub fn next_due(&mut self, clock_ms: i64) -> Option<(Ticket, Option<Location>)> {
        let ticket = match self.by_time.first() {
            Some((time, ticket)) if *time <= clock_ms => *ticket,
            _ => {
                self.next_of_all = self.boards.range(self.next_of_all? + 1..).next().map(|(ticket, _)| *ticket);
                self.next_of_all?
            }
        };
        Some((ticket, self.boards[&ticket].1.clone()))
    }
}
