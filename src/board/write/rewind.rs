//! Setting a board's time back, to repair a clock that jumped.

use crate::board::Board;
use crate::board::clock::Clock;

impl Board {
    /// Makes the zone reach `time`, and stores the present. A primary calls this before `rewind`. Replicas are sent
    /// both, so that the same things have expired on every server.
    pub fn prepare_rewind(&mut self, time: i64) {
        self.clock.cover_both(&self.definition, time);
        self.commit();
    }

    /// Sets the board's time, and drops what begins later. Nothing that has expired comes back.
    pub fn rewind(&mut self, time: i64) {
        self.commit_at(time);
        if self.has_former_rules() {
            self.drop_all_that_is_timed();
        }
        for signal in &mut self.signals {
            signal.rewind(time, &self.clock, &mut self.items, &mut self.lazy_free);
        }
        for window in 0..self.windows.len() {
            let kept = self.windows[window].rewind(time, &self.clock, &mut self.lazy_free);
            if !self.has_former_rules() {
                self.note_wipe(self.signal_range(None), window, 0..kept.start);
                self.note_wipe(self.signal_range(None), window, kept.end..i64::MAX);
            }
        }
        for entry in self.people.all_mut() {
            entry.rewind(time, &self.clock, &mut self.items, &mut self.lazy_free);
        }
        self.deleted_versions.records.rewind(time, i64::MAX, &self.clock);
        self.clock = Clock::new(&self.definition, self.clock.zone().clone(), time);
        self.catalog.visibility.report_anew_after(time);
        (0..self.definition.segments.len()).for_each(|name| self.segments.backdate(name, time));
        self.drop_lists();
        self.finish_reshaping();
    }
}
