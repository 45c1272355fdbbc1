//! What a read carries from one slice to the next.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::collections::{Budget, Id};

/// With so much more work for each write since its last slice, a read catches up however fast the writes come.
const UNITS_PER_WRITE: usize = 8;
/// A read can need this many scans if none must be started again. Each further scan doubles its slices, so that nothing can starve it.
const USUAL_SCANS: u32 = 6;

/// Where a board keeps a list. It is valid until a list is next evicted.
#[derive(Clone, Copy)]
pub struct Handle {
    pub(super) window: usize,
    /// The list's id in the table. `None` for the window's own list.
    pub(super) cached: Option<Id>,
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
    /// The lists that the present slice has used.
    pub(super) used: SmallVec<[Handle; 3]>,
    pins: Vec<Pin>,
    place_in_queue: Option<Arc<()>>,
    /// The board's revision at the last slice. `None` before the read has had to wait.
    revision: Option<u64>,
    /// How many writes there were between its last slice and this one.
    pub(super) writes: usize,
    pub(super) scans: u32,
    /// Whether a walk down each of those lists has failed to find a whole page.
    pub has_walked_unfiltered: bool,
    pub has_walked_shared: bool,
    /// The units of work that counting will take while the reply is written.
    pub units_of_counting: usize,
    /// Whether it can't wait, so that the server is held until it is answered.
    pub is_urgent: bool,
}

impl Reader {
    pub fn has_waited(&self) -> bool {
        self.revision.is_some()
    }

    /// Begins a slice and returns its budget, where a new read would get `usual` units.
    pub fn begin_slice(&mut self, usual: usize, revision: u64) -> Budget {
        self.units_of_counting = 0;
        self.writes = self.revision.map_or(0, |last| revision.saturating_sub(last)) as usize;
        let factor = 2usize.saturating_pow(self.scans.saturating_sub(USUAL_SCANS));
        Budget::new((usual + self.writes * UNITS_PER_WRITE).saturating_mul(factor))
    }

    pub fn note_wait(&mut self, revision: u64) {
        self.revision = Some(revision);
    }

    /// The read can be answered. Its lists stay pinned, since other clients may have asked the same.
    pub fn note_success(&mut self) {
        (self.place_in_queue, self.scans, self.is_urgent) = (None, 0, false);
        (self.has_walked_unfiltered, self.has_walked_shared) = (false, false);
    }

    pub(super) fn keep(&mut self, pin: &Pin) {
        // The list of a pin that only this reader has is gone.
        self.pins.retain(|held| held.is_held() && !Arc::ptr_eq(&held.0, &pin.0));
        self.pins.push(pin.clone());
    }
}

/// The readers of one board that need a list to be built. One builds at a time, which bounds their memory.
#[derive(Default)]
pub struct BuildQueue(VecDeque<Weak<()>>);

impl BuildQueue {
    /// Adds the reader if it has no place yet. It keeps its place until it can be answered, or is dropped.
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
