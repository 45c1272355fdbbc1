//! Passing a change to an item on to the segments that its event went to.

use super::events::Event;
use crate::board::Board;
use crate::board::segments::{SegmentList, SegmentValue};
use crate::collections::Id;

impl Board {
    /// Runs `change` on the item's segment item, and has that segment's lists look at the item again.
    #[inline(always)]
    pub(super) fn edit_in_segment(&mut self, segment: Id, id: Id, change: impl FnOnce(&mut Self, Id)) {
        self.items.assert_pinned(id);
        let (segment_item, is_new) = self.segments.find_or_add_item(segment, id, &mut self.items);
        change(self, segment_item);
        self.lists.note_in_segment(segment, id, segment_item);
        if is_new {
            self.items.release(segment_item);
        }
    }

    /// Returns the id under which the item's sums are kept, on the whole board or in one segment.
    pub(super) fn find_in(&self, item: &[u8], segment: Option<SegmentValue<'_>>) -> Option<Id> {
        let id = self.items.find(item)?;
        segment.map_or(Some(id), |value| self.segments.items_of(self.segments.find(value)?).get(id))
    }

    /// Returns the event's segments. The caller must give each an item, or put it in a set.
    pub(super) fn segments_of(&mut self, event: &Event<'_>) -> SegmentList {
        event.segments.iter().map(|value| self.segments.find_or_add(*value)).collect()
    }
}
