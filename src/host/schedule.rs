//! Where each board is, and when its cron must next run. It holds no board's data.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard};

use super::lock;
use crate::board::clock::NEVER;

static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule::new());

/// Never hold this while calling the server, which may free a board.
pub fn schedule() -> MutexGuard<'static, Schedule> {
    lock(&SCHEDULE)
}

/// Tells a board from any other that has had its key.
pub type Ticket = u64;

#[derive(Clone)]
pub struct Place {
    pub db: c_int,
    pub key: Box<[u8]>,
}

pub struct Schedule {
    /// A board that has left its key has no place.
    boards: BTreeMap<Ticket, (i64, Option<Place>)>,
    by_time: BTreeSet<(i64, Ticket)>,
    last_ticket: Ticket,
    /// How far a run for every board has got.
    round: Option<Ticket>,
    /// Boards that were due and had no place.
    missing: BTreeSet<Ticket>,
    /// Whether a search could find what the last one to start could not.
    has_moved: bool,
}

impl Schedule {
    const fn new() -> Self {
        Self {
            boards: BTreeMap::new(),
            by_time: BTreeSet::new(),
            last_ticket: 0,
            round: None,
            missing: BTreeSet::new(),
            has_moved: false,
        }
    }

    pub fn add(&mut self, place: Place) -> Ticket {
        self.last_ticket += 1;
        self.boards.insert(self.last_ticket, (0, Some(place)));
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

    pub fn lose(&mut self, ticket: Ticket) {
        self.boards.entry(ticket).and_modify(|(_, place)| *place = None);
        self.has_moved = true;
    }

    pub fn find(&mut self, ticket: Ticket, place: Place) {
        self.boards.entry(ticket).and_modify(|(_, old)| *old = Some(place));
        self.missing.remove(&ticket);
        self.set(ticket, 0);
    }

    pub fn swap_dbs(&mut self, first: c_int, second: c_int) {
        let places = self.boards.values_mut().filter_map(|(_, place)| place.as_mut());
        for place in places.filter(|place| [first, second].contains(&place.db)) {
            place.db = first + second - place.db;
        }
        self.has_moved = true;
    }

    pub fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn wants_search(&self) -> bool {
        self.has_missing() && self.has_moved
    }

    /// Says whether one should start.
    pub fn start_search(&mut self) -> bool {
        self.has_missing() && std::mem::take(&mut self.has_moved)
    }

    pub fn note_missing(&mut self, ticket: Ticket) {
        self.set(ticket, NEVER);
        // Another thread may have freed it meanwhile.
        self.has_moved |= self.boards.contains_key(&ticket) && self.missing.insert(ticket);
    }

    pub fn run_all(&mut self) {
        self.round = Some(0);
    }

    pub fn next_time(&self) -> i64 {
        if self.round.is_some() { 0 } else { self.by_time.first().map_or(NEVER, |(time, _)| *time) }
    }

    /// The caller must then set that board again, or note it as missing.
    pub fn next_due(&mut self, clock_ms: i64) -> Option<(Ticket, Option<Place>)> {
        let ticket = match self.by_time.first() {
            Some((time, ticket)) if *time <= clock_ms => *ticket,
            _ => {
                self.round = self.boards.range(self.round? + 1..).next().map(|(ticket, _)| *ticket);
                self.round?
            }
        };
        Some((ticket, self.boards[&ticket].1.clone()))
    }
}
