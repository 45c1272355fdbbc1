//! The sums of each period over the items that pass a list's tags and filter, for `HOT.TOTALS`.
//!
//! The change log says which items have changed, but not by how much. So the sums of each *run* of neighbouring ids are
//! kept too. A run with a changed item is added up again, and the difference goes into the totals. If the same items
//! pass as before, that is done only for the periods that have changed, which is usually the newest.
//!
//! The first scan goes run by run. A large segment in many sparse steps would need too many lookups for that. There the
//! scan only notes which items pass, and a second pass goes over the cells that exist.

use hashbrown::{HashMap, HashSet};

use crate::board::items::{FIRST_SEGMENT_ITEM, Items, LazyFree};
use crate::board::lists::rank::{ChangeLog, Position};
use crate::board::lists::score::{Source, SumTable, TableColumn};
use crate::collections::{Budget, Footprint, GROUP, Id, IdMap, Ids, footprint};

const CHANGES_PER_UNIT: usize = 16;
/// A segment's cells are looked up one by one, so its runs are short enough to take about this many lookups.
const LOOKUPS_PER_RUN: usize = 2_048;

/// The second pass spends as long as this many lookups on a cell, besides those for its run.
const LOOKUPS_PER_CELL: usize = 4;
const BYTES_PER_COLUMN: usize = 128;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct RunSum {
    key: u32,
    sum: i64,
}

#[derive(Default)]
struct Run {
    /// This has a bit for each item that passed, by its slot in its group.
    passing: u64,
    sums: Vec<RunSum>,
}

/// The totals are correct as of their position in the change log, once no run is left to add up.
/// Columns are known by `TableColumn::key`.
pub struct CachedTotals {
    totals: HashMap<u32, i128>,
    runs: IdMap<Run>,
    /// This counts the sums in all runs.
    len: usize,
    /// The ids of a run differ only in this many low bits.
    run_bits: u32,
    /// The first scan has yet to add up the runs from this one on.
    unscanned: Id,
    /// If there is a second pass, it goes on from this column and segment item.
    unvisited: Option<(u32, Id)>,
    changed_runs: IdMap<()>,
    /// This has the count of changes that each column had at the last look.
    column_changes: HashMap<u32, u64>,
    /// These columns have changed since no run was last waiting.
    changed_columns: HashSet<u32>,
    position: Position,
}

impl Footprint for RunSum {}
footprint!(Run: sums);
footprint!(CachedTotals: totals, runs, changed_runs, column_changes);

/// What one slice of work reads.
#[derive(Clone, Copy)]
pub struct TotalsInputs<'a, 'b> {
    pub source: &'a Source<'b>,
    pub table: &'a SumTable<'a>,
    pub items: &'a Items,
}

impl CachedTotals {
    pub fn new(TotalsInputs { source, table, items }: TotalsInputs<'_, '_>, log: &ChangeLog) -> Self {
        let most_columns = table.starts.len() * source.parts.signals.len();
        let ids_per_run =
            if source.list.segment.is_some() { (LOOKUPS_PER_RUN / most_columns).clamp(1, GROUP) } else { GROUP };
        let (totals, runs, changed_runs, column_changes, changed_columns) = Default::default();
        let (run_bits, position) = (ids_per_run.ilog2(), log.end());
        let cells: usize = table.columns.iter().filter_map(|column| column.period).map(|it| it.cells().len()).sum();
        let is_sparse = source.list.segment.is_some()
            && cells * (ids_per_run + LOOKUPS_PER_CELL) < source.candidates(items) * table.columns.len();
        let unvisited = table
            .columns
            .first()
            .filter(|first| is_sparse && first.period.is_some())
            .map(|first| (first.key, FIRST_SEGMENT_ITEM));
        Self {
            totals,
            runs,
            len: 0,
            run_bits,
            unscanned: 0,
            unvisited,
            changed_runs,
            column_changes,
            changed_columns,
            position,
        }
    }

    pub fn get(&self, key: u32) -> i128 {
        self.totals.get(&key).copied().unwrap_or(0)
    }

    pub fn can_catch_up(&self, log: &ChangeLog) -> bool {
        log.has(self.position)
    }

    /// Goes on with the log and the scan, and returns true once the totals are up to date.
    /// The work that `writes` have caused since the last slice is not charged, or the read might never finish.
    pub fn advance(
        &mut self,
        inputs: TotalsInputs<'_, '_>,
        log: &ChangeLog,
        writes: usize,
        budget: &mut Budget,
    ) -> bool {
        let mut uncharged = writes.min((log.end() - self.position) as usize);
        for (at, id) in log.since(self.position).enumerate() {
            if at % CHANGES_PER_UNIT == 0 && !budget.take() {
                return false;
            } else if id >> self.run_bits < self.unscanned {
                self.changed_runs.insert_new(id >> self.run_bits, ());
            }
            self.position += 1;
        }
        let changed = self.find_changed_columns(inputs.table);
        while let Some(run) = self.changed_runs.next_id(0) {
            if uncharged == 0 && budget.left() == 0 {
                return false;
            }
            self.changed_runs.remove(run);
            let units = self.add_up(run, &changed, &inputs.table.columns, inputs);
            if uncharged > 0 { uncharged -= 1 } else { budget.spend(units) }
        }
        self.changed_columns.clear();
        while let Some(id) = self.first_unscanned().and_then(|from| inputs.source.next_candidate(from, inputs.items)) {
            if budget.left() == 0 {
                return false;
            }
            self.unscanned = (id >> self.run_bits) + 1;
            let columns = if self.unvisited.is_some() { &[] } else { &inputs.table.columns[..] };
            budget.spend(self.add_up(id >> self.run_bits, &[], columns, inputs));
        }
        self.unscanned = Id::MAX;
        self.visit_cells(inputs, budget)
    }

    /// Goes on with the second pass, and returns true when it is over.
    fn visit_cells(
        &mut self,
        inputs @ TotalsInputs { source, table, items }: TotalsInputs<'_, '_>,
        budget: &mut Budget,
    ) -> bool {
        let Some((key, from)) = self.unvisited else { return true };
        let segment = source.list.segment.map(|segment| segment.id);
        for column in
            table.columns.iter().skip_while(|it| table.has(key) && table.position(it.key) < table.position(key))
        {
            let from = if column.key == key { from } else { FIRST_SEGMENT_ITEM };
            for (id, _) in column.period.into_iter().flat_map(|period| period.cells().iter_from(from)) {
                if !budget.take() {
                    self.unvisited = Some((column.key, id));
                    return false;
                } else if let Some(found) = items.segment_item(id)
                    && Some(found.segment) == segment
                {
                    budget.spend(self.add_up(found.item >> self.run_bits, &[*column], &table.columns, inputs));
                }
            }
        }
        self.unvisited = None;
        true
    }

    fn first_unscanned(&self) -> Option<Id> {
        (self.unscanned < Id::MAX).then(|| self.unscanned << self.run_bits)
    }

    fn find_changed_columns<'a>(&mut self, table: &SumTable<'a>) -> Vec<TableColumn<'a>> {
        self.column_changes.retain(|key, _| table.has(*key));
        let is_changed = |column: &&TableColumn<'_>| {
            let Some(changes) = column.period.map(|period| period.changes()) else { return true };
            if self.column_changes.insert(column.key, changes) != Some(changes) {
                self.changed_columns.insert(column.key);
            }
            self.changed_columns.contains(&column.key)
        };
        table.columns.iter().filter(is_changed).copied().collect()
    }

    /// Adds a run up again in the `changed` columns, or in `all` if other items pass than before.
    /// Returns the units of work that this took.
    fn add_up(
        &mut self,
        number: Id,
        changed: &[TableColumn<'_>],
        all: &[TableColumn<'_>],
        TotalsInputs { source, table, items }: TotalsInputs<'_, '_>,
    ) -> usize {
        let (first, values) = (Ids::one(number << self.run_bits), &source.scorer.values);
        let ids = Ids { mask: u64::MAX >> (GROUP - (1 << self.run_bits)) << first.span().start, ..first };
        let ids =
            source.filtered_unscored(source.tagged(values.in_segment(ids.and(items.live_in(ids.group))), items), items);
        let run = self.runs.get_or_insert_with(number, Run::default);
        let has_same_items = std::mem::replace(&mut run.passing, ids.mask) == ids.mask;
        let columns = if has_same_items { changed } else { all };
        let columns = if ids.mask == 0 { &[] } else { columns };
        self.len -= run.sums.len();
        let is_outdated = |old: &mut RunSum| {
            !has_same_items
                || !table.has(old.key)
                || changed.binary_search_by_key(&table.position(old.key), |it| table.position(it.key)).is_ok()
        };
        let outdated = Vec::from_iter(run.sums.extract_if(.., is_outdated));
        let kept = run.sums.len();
        let sums = columns.iter().map(|column| RunSum { key: column.key, sum: column.sum(ids, values) });
        run.sums.extend(sums.filter(|new| { new.sum } != 0));
        run.sums.shrink_to_fit();
        self.len += run.sums.len();
        for (sums, sign) in [(&run.sums[kept..], 1), (&outdated, -1)] {
            for &RunSum { key, sum } in sums {
                let total = self.totals.entry(key).or_default();
                *total += sign * i128::from(sum);
                if *total == 0 {
                    self.totals.remove(&key);
                }
            }
        }
        let units_of_comparing = kept / GROUP;
        if ids.mask == 0 {
            self.runs.remove(number);
        }
        let lookups = columns.len() * if values.segment.is_some() { ids.count() } else { 1 } + outdated.len();
        2 + source.units_per_group() + lookups + units_of_comparing
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let runs = self.runs.bytes() + self.len * size_of::<RunSum>() * 5 / 4 + self.changed_runs.bytes();
        size_of::<Self>() + runs + (self.totals.capacity() + self.column_changes.capacity()) * BYTES_PER_COLUMN
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.runs);
        garbage.push(self.changed_runs);
    }
}
