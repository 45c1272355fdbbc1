//! This file defines what a read carries from one slice to the next.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::collections::{Budget, Id};

/// Each write since a read's last slice adds this much to its budget, so that the read catches up at any write rate.
const UNITS_PER_WRITE: usize = 8;
/// A read can need this many scans if none must be started again. Each further scan doubles its slices, so that nothing can starve it.
const USUAL_SCANS: u32 = 6;

/// A handle says where a board keeps a list. It is valid until a list is next evicted.
#[derive(Clone, Copy)]
pub struct Handle {
    pub(super) window: usize,
    /// This is the list's id in the table, or `None` for the window's own list.
    pub(super) cached: Option<Id>,
}

impl Handle {
    pub fn own(window: usize) -> Self {
        Self { window, cached: None }
    }
}

/// A list is pinned for as long as a reader has a clone of its pin. So a client that leaves can't leave a list pinned.
#[derive(Clone, Default)]
pub struct Pin(Arc<()>);

impl Pin {
    pub fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

#[derive(Default)]
pub struct Reader {
    /// The current slice has used these lists.
    pub(super) used: SmallVec<[Handle; 3]>,
    pins: Vec<Pin>,
    place_in_queue: Option<Arc<()>>,
    /// This is the board's revision at the last slice, or `None` if the read has not waited yet.
    revision: Option<u64>,
    /// This counts the writes between the last slice and the current one.
    pub(super) writes: usize,
    pub(super) scans: u32,
    /// Each flag is set once a walk down that base list has failed to find a whole page.
    pub has_walked_unfiltered: bool,
    pub has_walked_shared: bool,
    /// Counting will take this many units of work while the reply is written.
    pub units_of_counting: usize,
    /// An urgent read cannot wait, so it blocks the server until it is answered.
    pub is_urgent: bool,
}

impl Reader {
    pub fn has_waited(&self) -> bool {
        self.revision.is_some()
    }

    /// Begins a slice and returns its budget. `usual` is the budget that a new read would get.
    pub fn begin_slice(&mut self, usual: usize, revision: u64) -> Budget {
        self.units_of_counting = 0;
        self.writes = self.revision.map_or(0, |last| revision.saturating_sub(last)) as usize;
        let factor = 2usize.saturating_pow(self.scans.saturating_sub(USUAL_SCANS));
        Budget::new((usual + self.writes * UNITS_PER_WRITE).saturating_mul(factor))
    }

    pub fn note_wait(&mut self, revision: u64) {
        self.revision = Some(revision);
    }

    /// Notes that the read can be answered. Its lists stay pinned, since other clients may have asked the same.
    pub fn note_success(&mut self) {
        (self.place_in_queue, self.scans, self.is_urgent) = (None, 0, false);
        (self.has_walked_unfiltered, self.has_walked_shared) = (false, false);
    }

    pub(super) fn keep(&mut self, pin: &Pin) {
        // If only this reader has a pin, the pin's list has been dropped.
        self.pins.retain(|held| held.is_held() && !Arc::ptr_eq(&held.0, &pin.0));
        self.pins.push(pin.clone());
    }
}

/// A board's readers queue here when they need a list built. Only one builds at a time, which bounds their memory.
#[derive(Default)]
pub struct BuildQueue(VecDeque<Weak<()>>);

impl BuildQueue {
    /// Adds the reader if it is not queued yet. A reader stays queued until it can be answered or is dropped.
    pub fn is_turn_of(&mut self, reader: &mut Reader) -> bool {
        while self.0.front().is_some_and(|place| place.strong_count() == 0) {
            self.0.pop_front();
        }
        let own = reader.place_in_queue.get_or_insert_with(|| {
            let place = Arc::default();
            self.0.push_back(Arc::downgrade(&place));
            place
        });
        self.0.front().is_none_or(|first| first.as_ptr() == Arc::as_ptr(own))
    }
}
