//! Setting an item's value in one window: the way back in for what no event can bring.

use std::ops::Range;

use super::sums::count_row;
use crate::board::Board;
use crate::board::definition::{SignalKind, WindowKind};
use crate::board::items::LARGEST_SUM;
use crate::board::segments::SegmentValue;
use crate::board::windows::ALL_TIME;
use crate::collections::Id;
use crate::refusal::{Refusable, Refusal, invalid, quoted};

const IS_DECAY: &str = "the caller has looked at the window's kind";

/// Says whose value is set.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub window: usize,
    pub signal: usize,
    pub item: &'a [u8],
    /// With no segment, the value is the whole board's.
    pub segment: Option<SegmentValue<'a>>,
}

impl Board {
    /// Sets an item's sum in the period or step of `at`, and returns whether that changed it. Not for a decay window.
    pub fn set_value(&mut self, target: Target<'_>, value: i64, at: Option<i64>) -> Refusable<bool> {
        let Target { window, signal, item, segment } = target;
        let (kind, now) = (self.definition.windows[window].kind, self.clock.write_time());
        self.check_value_is_stored(kind, signal)?;
        let is_board_total = kind == WindowKind::Total && segment.is_none();
        let (at, imported) = (at.unwrap_or(now), if is_board_total { self.imported(signal, item) } else { 0 });
        let (times, held) = (self.times_summed_with(kind, at), self.windows[window].held_times(now, &self.clock));
        if times.start >= held.end {
            return Err(not_begun());
        } else if (value - imported).abs() > LARGEST_SUM {
            return Err(invalid!("that value is more than 2^51 from the imported count of item {}", quoted(item)));
        }
        match (kind, segment) {
            (WindowKind::Rising { step, .. }, None) => self.see_step(window, signal, at / step.ms()),
            // Other values may be older than the name, as late events can be. Only a 0 says since when it has had data.
            (WindowKind::Rising { .. }, Some(SegmentValue { name, .. }))
                if value == 0 && self.segments.added_at(name) > Some(at) =>
            {
                self.commit();
                self.segments.backdate(name, at);
            }
            _ => {}
        }
        if times.end <= held.start {
            return Ok(false);
        }
        let sum_of = |id| self.windows[window].sum_under(self.increment(signal, id, 0, at), now, &self.clock);
        let delta = value - imported - self.find_in(item, segment).map_or(0, sum_of);
        self.replace_value(target, times, delta != 0, |board, id| {
            board.add_to_window(window, signal, id, delta, at);
            if let Some(drain) = &mut board.drain
                && is_board_total
            {
                drain.note_import(count_row(&board.definition.signals[signal], item), value - imported);
            }
        });
        Ok(delta != 0)
    }

    /// Sets what an item was worth `at` that time in a decay window, and returns whether that changed it.
    pub fn set_decaying_value(&mut self, target: Target<'_>, value: f64, at: Option<i64>) -> Refusable<bool> {
        let Target { window, signal, item, segment } = target;
        let now = self.clock.write_time();
        self.check_value_is_stored(self.definition.windows[window].kind, signal)?;
        if at > Some(now) {
            return Err(not_begun());
        }
        let decay = self.windows[window].as_decay().expect(IS_DECAY);
        let cell = decay.cell_worth(value, at.unwrap_or(now));
        let is_changed =
            self.find_in(item, segment).map_or(cell.mantissa != 0.0, |id| !decay.holds(signal, id, cell, now));
        self.replace_value(target, ALL_TIME, is_changed, |board, id| {
            board.windows[window].as_decay_mut().expect(IS_DECAY).set(signal, id, cell, &board.clock, &mut board.items);
        });
        Ok(is_changed)
    }

    fn check_value_is_stored(&self, window: WindowKind, signal: usize) -> Refusable<()> {
        let rules = &self.definition.signals[signal];
        match (window, rules.kind) {
            (_, SignalKind::Rating { .. }) | (WindowKind::Total, SignalKind::Toggle(_)) => {
                let (name, kind) = (&rules.name, rules.kind.name());
                Err(invalid!(
                    "'{name}' is a {kind}, whose value here comes from its states; HOT.ADD with IMPORT sets those"
                ))
            }
            _ => Ok(()),
        }
    }

    /// Returns the period or step that holds `at`.
    fn times_summed_with(&self, kind: WindowKind, at: i64) -> Range<i64> {
        match kind {
            WindowKind::Calendar { period, .. } => {
                let (calendar, number) = (self.clock.calendar(), self.clock.calendar().number_at(period, at));
                calendar.start(period, number)..calendar.start(period, number + 1)
            }
            WindowKind::Sliding { step, .. } | WindowKind::Rising { step, .. } => {
                let start = at - at % step.ms();
                start..start + step.ms()
            }
            WindowKind::Decay { .. } | WindowKind::Total => ALL_TIME,
        }
    }

    /// A value of 0, or one that is too old to keep, still tells a rising window that it has data from that step on.
    fn see_step(&mut self, window: usize, signal: usize, step: i64) {
        if !self.windows[window].first_steps().iter().any(|&(other, first)| other == signal && first <= step) {
            self.commit();
            self.windows[window].set_first_step(signal, step);
        }
    }

    /// Runs `change` if the value `is_changed`. Even an equal value leaves a wipe, because it no longer stands for the
    /// events that added up to it.
    fn replace_value(
        &mut self,
        Target { window, signal, item, segment }: Target<'_>,
        times: Range<i64>,
        is_changed: bool,
        change: impl FnOnce(&mut Self, Id),
    ) {
        let is_wiped = !self.has_former_rules() && self.signals[signal].wipes.has_had_events(times.clone());
        if !is_wiped && !is_changed {
            return;
        }
        let replace = |board: &mut Self, id| {
            if is_wiped {
                board.signals[signal].wipes.wipe_value(window, times, id, &mut board.items);
            }
            board.unlink_expired();
            if is_changed {
                change(board, id);
            }
        };
        self.edit_named(item, |board, id| match segment.map(|value| board.segments.find_or_add(value)) {
            Some(segment) => board.edit_in_segment(segment, id, replace),
            None => replace(board, id),
        });
    }
}

#[cold]
pub(super) fn not_begun() -> Refusal {
    invalid!("that time has not begun; on the event clock, HOT.TICK moves the board's time")
}
