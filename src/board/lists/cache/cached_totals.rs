//! The sums of each period over the items that pass a list's tags and filter, for `HOT.TOTALS`.
//!
//! The change log says which items have changed, but not by how much. So the sums of each *run* of neighbouring ids are
//! kept too. A run with a changed item is added up again, and the difference goes into the totals.

use hashbrown::HashMap;

use crate::board::items::{Items, LazyFree};
use crate::board::lists::rank::{ChangeLog, Position};
use crate::board::lists::score::{Scan, ScanStep, Source, SumTable};
use crate::collections::{Budget, Footprint, GROUP, Id, IdMap, Ids, footprint};

const CHANGES_PER_UNIT: usize = 16;
/// A segment's cells are looked up one by one, so its runs are as short as keeps one run to this many lookups.
const LOOKUPS_PER_RUN: usize = 2_048;
const LOOKUPS_PER_UNIT: usize = 4;
const BYTES_PER_TOTAL: usize = 80;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct RunSum {
    /// The key comes from `SumTable::key`.
    key: u32,
    sum: i64,
}

/// The totals are correct as of their position in the change log, once no run is left to add up.
pub struct CachedTotals {
    totals: HashMap<u32, i128>,
    by_run: IdMap<Box<[RunSum]>>,
    /// This counts the sums in `by_run`.
    len: usize,
    /// The ids of a run differ only in this many low bits.
    run_bits: u32,
    scan: Option<Scan>,
    changed_runs: IdMap<()>,
    position: Position,
}

impl Footprint for RunSum {}
footprint!(CachedTotals: totals, by_run, changed_runs);

impl CachedTotals {
    pub fn new(source: &Source<'_>, table: &SumTable<'_>, log: &ChangeLog, items: &Items) -> Self {
        let most_columns = table.starts.len() * source.parts.signals.len();
        let ids_per_run =
            if source.list.segment.is_some() { (LOOKUPS_PER_RUN / most_columns).clamp(1, GROUP) } else { GROUP };
        let (totals, by_run, changed_runs) = Default::default();
        let scan = Some(Scan::new(source, items));
        Self { totals, by_run, len: 0, run_bits: ids_per_run.ilog2(), scan, changed_runs, position: log.end() }
    }

    pub fn get(&self, key: u32) -> i128 {
        self.totals.get(&key).copied().unwrap_or(0)
    }

    pub fn can_catch_up(&self, log: &ChangeLog) -> bool {
        log.has(self.position)
    }

    pub fn backlog(&self, log: &ChangeLog) -> usize {
        (log.end() - self.position) as usize
    }

    /// Returns the units of work for a run in which this many items pass.
    pub fn units_per_run(source: &Source<'_>, table: &SumTable<'_>, passing: usize) -> usize {
        table.columns.len() * if source.list.segment.is_some() { passing } else { passing.min(1) } / LOOKUPS_PER_UNIT
    }

    /// Goes on with the scan and the log, and returns true once the totals are up to date.
    pub fn advance(
        &mut self,
        source: &Source<'_>,
        table: &SumTable<'_>,
        log: &ChangeLog,
        items: &Items,
        budget: &mut Budget,
    ) -> bool {
        for (at, id) in log.since(self.position).enumerate() {
            if at % CHANGES_PER_UNIT == 0 && !budget.take() {
                return false;
            }
            self.changed_runs.insert_new(id >> self.run_bits, ());
            self.position += 1;
        }
        loop {
            while let Some(run) = self.changed_runs.next_id(0) {
                if !budget.take() {
                    return false;
                }
                self.changed_runs.remove(run);
                budget.spend(source.units_per_group());
                self.add_up(run, source, table, items, budget);
            }
            match self.scan.as_mut().map_or(ScanStep::Done, |scan| scan.next(source, items, budget)) {
                ScanStep::Group(ids) if 1 << self.run_bits == GROUP => {
                    self.add_up(ids.group, source, table, items, budget)
                }
                ScanStep::Group(ids) => {
                    ids.iter().for_each(|id| _ = self.changed_runs.insert_new(id >> self.run_bits, ()))
                }
                ScanStep::Paused => return false,
                ScanStep::Done => break,
            }
        }
        self.scan = None;
        true
    }

    fn add_up(&mut self, run: Id, source: &Source<'_>, table: &SumTable<'_>, items: &Items, budget: &mut Budget) {
        let first = Ids::one(run << self.run_bits);
        let ids = Ids { mask: u64::MAX >> (GROUP - (1 << self.run_bits)) << first.span().start, ..first };
        let ids = source.filtered_unscored(source.tagged(ids.and(items.live_in(ids.group)), items), items);
        budget.spend(Self::units_per_run(source, table, ids.count()));
        let columns = if ids.mask == 0 { &[] } else { &table.columns[..] };
        let sums = columns.iter().map(|column| RunSum {
            key: table.key(column.row, column.signal),
            sum: column.sum(ids, &source.scorer.values),
        });
        let new: Box<[RunSum]> = sums.filter(|run| { run.sum } != 0).collect();
        let old = self.by_run.remove(run).unwrap_or_default();
        for (sums, sign) in [(&new, 1), (&old, -1)] {
            for &RunSum { key, sum } in sums {
                let total = self.totals.entry(key).or_default();
                *total += sign * i128::from(sum);
                if *total == 0 {
                    self.totals.remove(&key);
                }
            }
        }
        budget.spend((new.len() + old.len()) / LOOKUPS_PER_UNIT);
        self.len = self.len + new.len() - old.len();
        if !new.is_empty() {
            self.by_run.insert_new(run, new);
        }
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let runs = self.by_run.bytes() + self.len * size_of::<RunSum>() * 5 / 4 + self.changed_runs.bytes();
        size_of::<Self>() + runs + self.totals.capacity() * BYTES_PER_TOTAL
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.by_run);
        garbage.push(self.changed_runs);
    }
}
