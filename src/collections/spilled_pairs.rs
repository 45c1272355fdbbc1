//! The pairs of an owner that has too many for one list.
//!
//! There is a list for each run of 16 ids. Work that goes in order of id then waits for memory once a run, and not
//! once a pair.

use super::footprint::footprint;
use super::varint::{self, Encoded};
use super::{Budget, Id, RecordTable, pair_list};

const IDS_PER_RUN: Id = 16;

pub struct SpilledPairs {
    pub owner: Box<[u8]>,
    /// The key is the number of a run, and the ids in its list count from the run's start.
    runs: RecordTable,
    len: usize,
}

footprint!(SpilledPairs: owner, runs);

fn run_key(id: Id) -> Encoded {
    varint::encode(&[(id / IDS_PER_RUN).into()])
}

fn run_start(key: &[u8]) -> Id {
    varint::read(key, &mut 0) as Id * IDS_PER_RUN
}

fn pairs_of_run<'a>((key, list): (&[u8], &'a [u8])) -> impl Iterator<Item = (Id, u64)> + use<'a> {
    let start = run_start(key);
    pair_list::iter(list).map(move |(id, number)| (start + id, number))
}

impl SpilledPairs {
    pub fn new(owner: &[u8]) -> Self {
        Self { owner: owner.into(), runs: RecordTable::default(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, id: Id) -> Option<u64> {
        pair_list::find(self.runs.get(&run_key(id))?, id % IDS_PER_RUN).map(|(number, _)| number)
    }

    /// Returns whether the pair is new.
    pub fn set(&mut self, id: Id, number: u64) -> bool {
        let is_new = self.runs.edit(&run_key(id), |list| pair_list::set(list, id % IDS_PER_RUN, number));
        self.len += usize::from(is_new);
        is_new
    }

    /// Returns whether the pair was there.
    pub fn remove(&mut self, id: Id) -> bool {
        let was_there = pair_list::remove(&mut self.runs, &run_key(id), id % IDS_PER_RUN);
        self.len -= usize::from(was_there);
        was_there
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, u64)> {
        self.runs.iter().flat_map(pairs_of_run)
    }

    /// Returns all pairs in order of id.
    pub fn sorted(&self) -> Vec<(Id, u64)> {
        let mut runs = Vec::from_iter(self.runs.iter().map(|run| (run_start(run.0), run)));
        runs.sort_unstable_by_key(|(start, _)| *start);
        let mut pairs = Vec::with_capacity(self.len);
        for (_, run) in runs {
            let before = pairs.len();
            pairs.extend(pairs_of_run(run));
            pairs[before..].sort_unstable_by_key(|(id, _)| *id);
        }
        pairs
    }

    /// Returns a few pairs and the next cursor, as `Buckets::scan` does.
    pub fn scan(&self, cursor: usize) -> (impl Iterator<Item = (Id, u64)>, usize) {
        let (runs, next) = self.runs.scan(cursor);
        (runs.flat_map(pairs_of_run), next)
    }

    pub fn start_sweep(&mut self) {
        self.runs.start_sweep();
    }

    /// Goes on dropping the pairs that `keep` refuses, and returns whether the sweep is over.
    pub fn sweep(&mut self, budget: &mut Budget, mut keep: impl FnMut(Id, u64) -> bool) -> bool {
        self.runs.sweep(budget, |key, list| {
            let start = run_start(key);
            pair_list::retain(list, |id, number| {
                let is_kept = keep(start + id, number);
                self.len -= usize::from(!is_kept);
                is_kept
            })
        })
    }
}
