//! Setting a board's time back, to repair a clock that jumped.

use super::Board;
use super::clock::Clock;

impl Board {
    /// What a primary does before `rewind`: it makes the zone reach `time`, and stores the present.
    /// Replicas are sent both, so that the same things have expired on every server.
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
        let Self { clock, signals, windows, lazy_free, .. } = self;
        signals.iter_mut().for_each(|signal| signal.rewind(time, clock, lazy_free));
        for (window, sums) in windows.iter_mut().enumerate() {
            let kept = sums.rewind(time, clock, lazy_free);
            for signal in signals.iter_mut() {
                signal.wipes.wipe(window, 0..kept.start);
                signal.wipes.wipe(window, kept.end..i64::MAX);
            }
        }
        self.deleted_versions.records.rewind(time, i64::MAX, clock);
        self.clock = Clock::new(&self.definition, self.clock.zone().clone(), time);
        self.catalog.visibility.report_from(time);
        self.drop_lists();
        self.finish_reshaping();
    }
}
