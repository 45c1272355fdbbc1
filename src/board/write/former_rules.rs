//! How releases 1 and 2 applied the writes whose rules have since been corrected.
//!
//! An AOF holds commands, so an earlier release's log gives the board that it had only under that release's rules.
//! A board that comes from such a log or snapshot is marked. A replay applies the former rules to a marked board.
//! A primary never does: it removes the mark with its first write, and says so in the log.
//!
//! One replica may have replayed a stretch of that log while another loaded a snapshot from its end. So a replay
//! keeps no more than such a snapshot holds, even where it could know more.
//!
//! `has_former_rules` is asked wherever the rules differ. What only the former rules need is in this file, and in
//! the `_as_formerly` methods of `Wipes`.

use crate::board::Board;
use crate::board::definition::WindowKind;
use crate::board::signals::Tracker;
use crate::board::windows::{ALL_TIME, Window};

impl Board {
    pub(in crate::board) fn has_former_rules(&self) -> bool {
        self.is_from_former_release && self.is_replaying
    }

    /// Marks a new board that an earlier release's log has created.
    pub fn mark_as_from_former_release(&mut self) {
        self.is_from_former_release = true;
        self.drain.iter_mut().for_each(|drain| drain.is_as_old_as_board = false);
        self.see_whole_baselines();
    }

    /// Returns whether the board had the mark.
    pub fn adopt_current_rules(&mut self) -> bool {
        std::mem::take(&mut self.is_from_former_release)
    }

    /// Formerly, only a journal or `actors` made a signal keep the times of its states.
    pub(super) fn keeps_times(&self, signal: usize) -> bool {
        !self.has_former_rules() || self.definition.journal.is_some() || self.definition.signals[signal].actors
    }

    /// Formerly, a rising window took its whole baseline as seen, however new it was.
    pub(in crate::board) fn see_whole_baselines(&mut self) {
        for window in &mut self.windows {
            (0..self.signals.len()).for_each(|signal| _ = window.set_first_step(signal, i64::MIN));
        }
    }

    pub(super) fn reshape_as_formerly(&mut self) {
        self.see_whole_baselines();
        for signal in 0..self.signals.len() {
            if !self.keeps_times(signal)
                && let Tracker::States(states) = &mut self.signals[signal].tracker
            {
                states.drop_times(&mut self.lazy_free);
            }
            if self.definition.journal.is_none() {
                self.signals[signal].wipes.clear(&mut self.lazy_free);
            }
        }
    }

    /// Formerly, `HOT.TICK FORCE` emptied every timed window, and all marks, limit counters and tokens.
    pub(super) fn drop_all_that_is_timed(&mut self) {
        self.signals.iter_mut().for_each(|signal| signal.forget_events(&mut self.lazy_free));
        for window in 0..self.windows.len() {
            let kind = self.definition.windows[window].kind;
            if kind != WindowKind::Total {
                let mut old = std::mem::replace(&mut self.windows[window], Window::new(kind, self.signals.len()));
                old.rearrange(&[], &mut self.lazy_free);
                self.note_wipe(self.signal_range(None), window, ALL_TIME);
            }
        }
    }
}
