//! This file has the lists that readers have asked for, beyond the windows' own.

use super::cached_list::CachedList;
use super::segment_logs::{LogName, SegmentLogs};
use super::trash::Trash;
use crate::board::lists::rank::ChangeLog;
use crate::board::lists::request::ListId;
use crate::collections::{Budget, Id, Interner, footprint};

/// A list's row in the table takes at most this many bytes.
const OVERHEAD: usize = 512;
/// A small segment's change log takes at most this many more.
const SEGMENT_LOG_BYTES: usize = 1_280;
const SWEEP_EVERY_MS: i64 = 30_000;

struct ListRow {
    id: ListId,
    list: CachedList,
    /// A list of the whole board has no log of its own, and reads its window's.
    log: Option<LogName>,
    bytes: usize,
    /// A list that was read is spared from one round of eviction.
    was_read: bool,
}

#[derive(Default)]
pub struct ListTable {
    rows: Interner<ListRow>,
    pub segment_logs: SegmentLogs,
    bytes: usize,
    /// Eviction cycles through the rows, and continues from this one.
    hand: Id,
    next_sweep: i64,
    unswept: Id,
}

footprint!(ListTable: rows, segment_logs);
footprint!(ListRow: list);

impl ListRow {
    fn count_bytes(&self) -> usize {
        OVERHEAD + self.log.map_or(0, |_| SEGMENT_LOG_BYTES) + self.id.bytes() + self.list.bytes()
    }
}

impl ListTable {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn find(&self, id: &ListId) -> Option<Id> {
        self.rows.find(&id.name())
    }

    /// `update` must follow, to count the list's bytes.
    pub fn add(&mut self, id: &ListId, window_log: &mut ChangeLog, items: usize) -> Id {
        let log = LogName::of(id);
        log.inspect(|name| self.segment_logs.add_list(*name, window_log, items));
        self.rows
            .add(&id.name(), ListRow { id: id.clone(), list: CachedList::default(), log, bytes: 0, was_read: true })
    }

    /// Returns the list, and the log that it reads.
    #[inline(always)]
    pub fn get<'a>(&'a self, row: Id, window_log: &'a ChangeLog) -> (&'a CachedList, &'a ChangeLog) {
        let row = self.rows.value(row);
        (&row.list, row.log.map_or(window_log, |name| self.segment_logs.get(name)))
    }

    /// Notes that the list is being read. `update` must follow a change of its size.
    #[inline(always)]
    pub fn read<'a>(&'a mut self, row: Id, window_log: &'a mut ChangeLog) -> (&'a mut CachedList, &'a mut ChangeLog) {
        let row = self.rows.value_mut(row);
        row.was_read = true;
        (&mut row.list, row.log.map_or(window_log, |name| self.segment_logs.get_mut(name)))
    }

    /// Returns the number of changes that are not yet in the list's log, or `None` if they are lost.
    pub fn unlogged(&self, row: Id, window_log: &ChangeLog) -> Option<u64> {
        self.rows.value(row).log.map_or(Some(0), |name| self.segment_logs.uncopied(name, window_log))
    }

    /// Counts the list's bytes again, after work on the list under `id`.
    pub fn update(&mut self, row: Id, id: &ListId) {
        let row = self.rows.value_mut(row);
        // Under a new definition, the same name can stand for other formulas.
        if id.is_refined() {
            row.id = id.clone();
        }
        let bytes = row.count_bytes();
        self.bytes = self.bytes + bytes - std::mem::replace(&mut row.bytes, bytes);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &ListId, &CachedList)> {
        self.rows.iter_from(0).map(|(at, _, row)| (at, &row.id, &row.list))
    }

    /// Evicts lists that `may_go` allows until `bytes` are freed. Lists that were not read recently go first.
    pub fn evict(
        &mut self,
        bytes: usize,
        may_go: impl Fn(&CachedList) -> bool,
        trash: &mut Trash,
        budget: &mut Budget,
    ) {
        let bytes_to_keep = self.bytes.saturating_sub(bytes);
        for _ in 0..2 * self.rows.len() {
            let Some(next) = self.rows.next_id(self.hand).or_else(|| self.rows.next_id(0)) else { return };
            if self.bytes <= bytes_to_keep || budget.left() == 0 {
                return;
            }
            self.hand = next + 1;
            let row = self.rows.value_mut(next);
            if !std::mem::take(&mut row.was_read) && may_go(&row.list) {
                self.remove(next, trash);
                budget.spend(1);
            }
        }
    }

    fn remove(&mut self, row: Id, trash: &mut Trash) {
        let row = self.rows.remove(row);
        self.bytes -= row.bytes;
        row.log.inspect(|name| self.segment_logs.remove_list(*name));
        row.list.discard(trash);
    }

    /// Returns the server's time at which `sweep` next has work, or `None` if the table is empty.
    pub fn next_sweep(&self) -> Option<i64> {
        (self.bytes > 0).then_some(self.next_sweep)
    }

    pub fn sweep_soon(&mut self) {
        (self.next_sweep, self.unswept) = (0, 0);
    }

    /// Removes idle and useless lists, since they keep items alive. Returns true when no more sweeping is due.
    pub fn sweep(
        &mut self,
        clock_ms: i64,
        is_useful: impl Fn(&Self, Id, &ListId) -> bool,
        trash: &mut Trash,
        budget: &mut Budget,
    ) -> bool {
        if clock_ms < self.next_sweep {
            return true;
        }
        while let Some(next) = self.rows.next_id(self.unswept) {
            if !budget.take() {
                return false;
            }
            let ListRow { id, list, .. } = self.rows.value(next);
            if (clock_ms >= list.idle_at() && !list.is_pinned()) || !is_useful(self, next, id) {
                self.remove(next, trash);
            }
            self.unswept = next + 1;
        }
        (self.next_sweep, self.unswept) = (clock_ms + SWEEP_EVERY_MS, 0);
        true
    }

    pub fn audit(&self) {
        let recounted: usize = self.rows.iter_from(0).map(|(.., row)| row.count_bytes()).sum();
        assert_eq!(self.bytes, recounted, "cached bytes were miscounted");
    }
}
