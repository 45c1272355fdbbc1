//! Handing the drain's rows out in batches.

use super::Board;
use super::drain::Drain;
use crate::refusal::{Refusable, invalid};

impl Board {
    pub fn drain(&self) -> Refusable<&Drain> {
        self.drain.as_deref().ok_or_else(|| invalid!("this board does not drain; define it with \"drain\": true"))
    }

    /// The id of the open batch, or of the last one.
    pub fn last_batch(&self) -> i64 {
        self.last_batch
    }

    /// Does nothing if a batch is open or no row waits.
    pub fn open_batch(&mut self, id: i64, max_rows: usize) {
        if let Some(drain) = self.drain.as_mut().filter(|drain| !drain.has_batch() && drain.pending() > 0) {
            drain.open_batch(max_rows);
            self.last_batch = id;
            self.commit();
        }
    }

    /// Says whether that batch was the open one.
    pub fn close_batch(&mut self, id: i64) -> bool {
        let Some(drain) = self.drain.as_mut().filter(|drain| drain.has_batch() && id == self.last_batch) else {
            return false;
        };
        drain.close_batch(self.clock.write_time());
        self.commit();
        true
    }
}
