//! This file finds the segment that a reader's `IN` means.

use crate::board::Board;
use crate::board::lists::{InSegment, ListId, NO_SEGMENT, needs_all_events};
use crate::board::segments::SegmentValue;
use crate::board::windows::Window;
use crate::collections::Id;
use crate::refusal::{Refusable, invalid};

impl Board {
    /// `given` is a name and a value. Returns `None` for the whole board.
    #[inline(always)]
    pub(super) fn choose_segment(&self, window: usize, given: Option<[&[u8]; 2]>) -> Refusable<Option<InSegment>> {
        let Some(value) = self.find_segment_value(given)? else { return Ok(None) };
        Ok(Some(self.in_segment(window, value.name, self.segments.find(value).unwrap_or(NO_SEGMENT))))
    }

    /// Checks the name, and returns `None` if there is no value or an empty one.
    #[inline(always)]
    pub fn find_segment_value<'a>(&self, given: Option<[&'a [u8]; 2]>) -> Refusable<Option<SegmentValue<'a>>> {
        let Some([name, value]) = given else { return Ok(None) };
        let name = self.definition.find_segment(name)?;
        Ok((!value.is_empty()).then_some(SegmentValue { name, value }))
    }

    pub(super) fn in_segment(&self, window: usize, name: usize, id: Id) -> InSegment {
        let most_seen_ms = match (&self.windows[window], self.segments.added_at(name)) {
            (Window::Rising(window), Some(added_at)) => window.baseline_ms_since(added_at, self.clock.read_time()),
            _ => None,
        };
        let score = self.definition.windows[window].score.as_ref();
        let needs_all_events = score.is_some_and(|score| needs_all_events(&score.program));
        InSegment { id, most_seen_ms: most_seen_ms.unwrap_or(i64::MAX), needs_all_events }
    }

    pub(super) fn check_groups_by_segment(&self, list: &ListId) -> Refusable<()> {
        if list.segment.is_some() {
            return Err(invalid!(
                "IN can't be used with groups by segment; for two things at once, define a segment whose value joins them"
            ));
        } else if list.filters_by_tier() && self.definition.windows[list.window].has_percentiles() {
            return Err(invalid!(
                "groups by segment can't be filtered by percentile tiers, since each segment has its own"
            ));
        }
        Ok(())
    }
}
