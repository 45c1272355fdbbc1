//! The change logs of segments' lists.
//!
//! A segment's list must not pay for the events of other segments. So a segment has a log of its own in each window
//! where it has a cached list, and an event goes only to the logs of its own segments. A change that every segment
//! sees, such as a hidden item, is logged once. A segment's log copies those changes when it is next read.

use crate::board::lists::rank::{ChangeLog, Position};
use crate::board::lists::request::{EVERY_SEGMENT, ListId};
use crate::collections::{Budget, Id, IdMap, footprint};

const COPIED_PER_UNIT: usize = 64;

/// This names the log that a segment's list reads.
#[derive(Clone, Copy)]
pub struct LogName {
    window: usize,
    segment: Id,
    /// Such a log copies the window's own log, which names the item of every event.
    needs_all_events: bool,
}

impl LogName {
    /// Returns `None` for a list of the whole board, which reads its window's log.
    pub fn of(id: &ListId) -> Option<Self> {
        id.segment.map(|segment| Self {
            window: id.window,
            segment: segment.id,
            needs_all_events: id.needs_all_events(),
        })
    }
}

struct SegmentLog {
    log: ChangeLog,
    /// The log has copied the other log up to this position.
    copied_to: Position,
    /// The log lasts as long as a list reads it, so that no list meets a new log with an old position.
    lists: u32,
}

struct WindowLogs {
    /// This names the items whose change every segment sees.
    shared: ChangeLog,
    /// The second map has the logs that need all events.
    by_segment: [IdMap<SegmentLog>; 2],
}

#[derive(Default)]
pub struct SegmentLogs {
    /// A board on which no segment has been read has no logs.
    by_window: Vec<WindowLogs>,
    /// A new log starts here, past the end of every log that was dropped. A waiter may remember a position in one.
    first_position: Position,
}

footprint!(SegmentLog: log);
footprint!(WindowLogs: shared, by_segment);
footprint!(SegmentLogs: by_window);

impl SegmentLogs {
    fn entry(&self, name: LogName) -> &SegmentLog {
        let by_segment = &self.by_window[name.window].by_segment[usize::from(name.needs_all_events)];
        by_segment.get(name.segment).expect("a list keeps its log")
    }

    fn entry_mut(&mut self, name: LogName) -> &mut SegmentLog {
        let by_segment = &mut self.by_window[name.window].by_segment[usize::from(name.needs_all_events)];
        by_segment.get_mut(name.segment).expect("a list keeps its log")
    }

    pub fn get(&self, name: LogName) -> &ChangeLog {
        &self.entry(name).log
    }

    pub fn get_mut(&mut self, name: LogName) -> &mut ChangeLog {
        &mut self.entry_mut(name).log
    }

    /// Notes that one more list reads the log. `items` is the number of items on the board.
    pub fn add_list(&mut self, name: LogName, window_log: &mut ChangeLog, items: usize) {
        let new = || WindowLogs { shared: ChangeLog::starting_at(0), by_segment: Default::default() };
        self.by_window.resize_with(self.by_window.len().max(name.window + 1), new);
        let WindowLogs { shared, by_segment } = &mut self.by_window[name.window];
        let other = if name.needs_all_events { window_log } else { shared };
        other.note_reader(items);
        let new = || SegmentLog { log: ChangeLog::starting_at(self.first_position), copied_to: other.end(), lists: 0 };
        by_segment[usize::from(name.needs_all_events)].get_or_insert_with(name.segment, new).lists += 1;
    }

    pub fn remove_list(&mut self, name: LogName) {
        let entry = self.entry_mut(name);
        entry.lists -= 1;
        if entry.lists == 0 {
            self.first_position = (entry.log.end() + 1).max(self.first_position);
            self.by_window[name.window].by_segment[usize::from(name.needs_all_events)].remove(name.segment);
        }
        if self.by_window.iter().flat_map(|window| &window.by_segment).all(IdMap::is_empty) {
            self.by_window = Vec::new();
        }
    }

    /// Returns the number of changes that the log has yet to copy, or `None` if they are lost.
    pub fn uncopied(&self, name: LogName, window_log: &ChangeLog) -> Option<u64> {
        let other = if name.needs_all_events { window_log } else { &self.by_window[name.window].shared };
        let position = self.entry(name).copied_to;
        other.has(position).then(|| other.end() - position)
    }

    /// Makes the segment's logs in one window complete, and returns false if the budget was not enough.
    pub fn catch_up(
        &mut self,
        window: usize,
        segment: Id,
        window_log: &mut ChangeLog,
        items: usize,
        budget: &mut Budget,
    ) -> bool {
        let Some(WindowLogs { shared, by_segment }) = self.by_window.get_mut(window) else { return true };
        let mut logs = by_segment.iter_mut().zip([shared, window_log]);
        logs.all(|(logs, other)| logs.get_mut(segment).is_none_or(|entry| entry.copy(other, items, budget)))
    }

    /// Notes a change to an item's sums in one segment, in one window or in all.
    #[inline(always)]
    pub fn note(&mut self, window: Option<usize>, segment: Id, item: Id, segment_item: Id) {
        let windows = self.by_window.iter_mut().enumerate().filter(|(at, _)| window.is_none_or(|window| window == *at));
        for logs in windows.flat_map(|(_, window)| &mut window.by_segment).filter(|logs| !logs.is_empty()) {
            for (segment, id) in [(segment, item), (EVERY_SEGMENT, segment_item)] {
                logs.get_mut(segment).into_iter().for_each(|entry| entry.log.push(id));
            }
        }
    }

    /// Notes a change to an item that every segment sees.
    pub fn note_shared(&mut self, item: Id) {
        self.by_window.iter_mut().for_each(|window| window.shared.push(item));
    }

    pub fn is_empty(&self) -> bool {
        self.by_window.is_empty()
    }

    /// Makes every segment's lists scan again, in one window or in all. The windows' own logs must do the same.
    pub fn lose_readers(&mut self, window: Option<usize>) {
        let windows = self.by_window.iter_mut().enumerate().filter(|(at, _)| window.is_none_or(|window| window == *at));
        windows.for_each(|(_, window)| window.shared.lose_readers());
    }
}

impl SegmentLog {
    fn copy(&mut self, other: &mut ChangeLog, items: usize, budget: &mut Budget) -> bool {
        if !other.has(self.copied_to) || other.end() - self.copied_to > self.log.capacity() as u64 {
            self.log.lose_readers();
            self.copied_to = other.end();
        }
        other.note_reader(items);
        for (at, id) in other.since(self.copied_to).enumerate() {
            if at % COPIED_PER_UNIT == 0 && !budget.take() {
                return false;
            }
            self.log.push(id);
            self.copied_to += 1;
        }
        true
    }
}
