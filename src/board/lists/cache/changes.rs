//! Writes and the passing of time report their changes to the lists through these methods.

use super::lists::Lists;
use crate::board::items::{Items, is_segment_item};
use crate::board::windows::Changed;
use crate::collections::Id;

impl Lists {
    /// A write calls this for any change to the item that a reader could see.
    pub fn note_item(&mut self, id: Id) {
        if let Some(cache) = &mut self.0 {
            cache.windows.iter_mut().for_each(|window| window.log.push(id));
        }
    }

    /// A write calls this as well, if the change is to the item's ratings or settings, which every segment sees.
    pub fn note_item_in_all_segments(&mut self, id: Id) {
        self.0.iter_mut().for_each(|cache| cache.table.segment_logs.note_shared(id));
    }

    /// A write calls this as well, if it changes the item's sums in a segment.
    pub fn note_in_segment(&mut self, segment: Id, id: Id, segment_item: Id) {
        self.0.iter_mut().for_each(|cache| cache.table.segment_logs.note(None, segment, id, segment_item));
    }

    /// Notes a change to one window's sums.
    pub fn note_in(&mut self, window: usize, changed: Changed, items: &Items) {
        let Some(cache) = self.0.as_deref_mut() else { return };
        let (log, segment_logs) = (&mut cache.windows[window].log, &mut cache.table.segment_logs);
        match changed {
            Changed::Some(ids) if is_segment_item(ids.id(0)) && !segment_logs.is_empty() => {
                let found = ids.iter().filter_map(|id| Some((id, items.segment_item(id)?)));
                found.for_each(|(id, found)| segment_logs.note(Some(window), found.segment, found.item, id));
            }
            Changed::Some(ids) if !is_segment_item(ids.id(0)) && log.is_read() => {
                ids.iter().for_each(|id| log.push(id))
            }
            Changed::Some(_) => {}
            Changed::All => {
                log.lose_readers();
                segment_logs.lose_readers(Some(window));
            }
        }
    }

    /// Drops every list, because anything may have changed, even the number of windows.
    pub fn start_over(&mut self, windows: usize) {
        self.0.iter_mut().for_each(|cache| cache.start_over(windows));
    }
}
