//! A map from ids to ids, for keys that may be few and far apart. An `IdMap` would spend a node on each of those.

use super::footprint::{Footprint, footprint};
use super::ids::{GROUP, Id, Ids};
use super::memory::{prefetch, release_slack, reserve_snugly};

/// A run of two groups' worth can always be split where a group begins.
const LONGEST_RUN: usize = 2 * GROUP;

#[derive(Clone, Copy)]
pub struct Link {
    pub key: Id,
    pub value: Id,
}

/// The links of whole groups of keys, in order. A run is never empty.
struct Run {
    /// No key of this run is in an earlier group, unless this is the first run.
    first_group: u32,
    links: Vec<Link>,
}

#[derive(Default)]
pub struct SparseIdMap {
    runs: Vec<Run>,
    len: usize,
}

impl Footprint for Link {}
footprint!(Run: links);
footprint!(SparseIdMap: runs);

fn group_of(key: Id) -> u32 {
    Ids::one(key).group
}

impl SparseIdMap {
    pub const EMPTY: &Self = &Self { runs: Vec::new(), len: 0 };

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the run that the key belongs in, and the number of that run's keys that are lower.
    #[inline(always)]
    fn locate(&self, key: Id) -> (usize, usize) {
        let run = self.run_of(key);
        (run, self.runs.get(run).map_or(0, |run| run.links.partition_point(|link| link.key < key)))
    }

    #[inline(always)]
    fn run_of(&self, key: Id) -> usize {
        self.runs.partition_point(|run| run.first_group <= group_of(key)).saturating_sub(1)
    }

    /// Starts fetching the links that a search for the key will look at.
    #[inline(always)]
    pub fn prefetch(&self, key: Id) {
        self.runs.get(self.run_of(key)).inspect(|run| prefetch(&run.links));
    }

    pub fn get(&self, key: Id) -> Option<Id> {
        let (run, at) = self.locate(key);
        self.runs.get(run)?.links.get(at).filter(|link| link.key == key).map(|link| link.value)
    }

    pub fn get_or_insert_with(&mut self, key: Id, make: impl FnOnce() -> Id) -> Id {
        if self.runs.is_empty() {
            self.insert_run(0, Run { first_group: 0, links: Vec::new() });
        }
        let (run, at) = self.locate(key);
        let links = &mut self.runs[run].links;
        if let Some(link) = links.get(at).filter(|link| link.key == key) {
            return link.value;
        }
        let value = make();
        reserve_snugly(links, 1);
        links.insert(at, Link { key, value });
        self.len += 1;
        if links.len() == LONGEST_RUN {
            self.split(run);
        }
        value
    }

    #[cold]
    fn split(&mut self, run: usize) {
        let links = &mut self.runs[run].links;
        let first_group = group_of(links[GROUP].key);
        let upper = links.split_off(links.partition_point(|link| group_of(link.key) < first_group));
        links.shrink_to_fit();
        // The first run may have been given keys below its own first group, and must stay before the new run.
        self.runs[0].first_group = 0;
        self.insert_run(run + 1, Run { first_group, links: upper });
    }

    fn insert_run(&mut self, at: usize, run: Run) {
        reserve_snugly(&mut self.runs, 1);
        self.runs.insert(at, run);
    }

    pub fn remove(&mut self, key: Id) -> Option<Id> {
        let (run, at) = self.locate(key);
        let links = &mut self.runs.get_mut(run)?.links;
        links.get(at).filter(|link| link.key == key)?;
        let value = links.remove(at).value;
        release_slack(links);
        if links.is_empty() {
            self.runs.remove(run);
            release_slack(&mut self.runs);
        }
        self.len -= 1;
        Some(value)
    }

    /// Returns the first link whose key is at least `from`, and the links that follow it in the same group of keys.
    pub fn group_from(&self, from: Id) -> &[Link] {
        let (run, at) = self.locate(from);
        let rest = match self.runs.get(run).map(|run| &run.links[at..]) {
            Some(rest @ [_, ..]) => rest,
            _ => self.runs.get(run + 1).map_or(&[][..], |next| &next.links),
        };
        &rest[..rest.iter().take_while(|link| group_of(link.key) == group_of(rest[0].key)).count()]
    }

    /// Returns the links whose keys are among `keys`.
    pub fn links_of(&self, keys: Ids) -> impl Iterator<Item = Link> {
        let (run, at) = self.locate(keys.id(keys.span().start));
        let (rest, end) = (self.runs.get(run).map_or(&[][..], |run| &run.links[at..]), keys.span().end as u64);
        let end = u64::from(keys.id(0)) + end;
        let within = rest.iter().copied().take_while(move |link| u64::from(link.key) < end);
        within.filter(move |link| keys.mask & Ids::one(link.key).mask != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Link> {
        self.runs.iter().flat_map(|run| &run.links).copied()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree_whether_keys_are_dense_or_sparse() {
        let mut rng = fastrand::Rng::with_seed(7);
        for highest in [70, 700, 70_000] {
            let (mut map, mut tree) = (SparseIdMap::default(), BTreeMap::new());
            for step in 0..12_000 {
                let key = rng.u32(..highest);
                if step / 2_000 % 2 == 0 {
                    assert_eq!(map.get_or_insert_with(key, || step), *tree.entry(key).or_insert(step));
                } else {
                    let key = tree.range(key / 4..).next().map_or(key, |(held, _)| *held);
                    assert_eq!(map.remove(key), tree.remove(&key));
                }
                let plain = |link: Link| (link.key, link.value);
                let from = rng.u32(..highest);
                let later = || tree.range(from..).map(|(key, value)| (*key, *value));
                let group = later().next().map(|(key, _)| group_of(key));
                let in_group = later().take_while(|(key, _)| Some(group_of(*key)) == group);
                assert!(map.group_from(from).iter().copied().map(plain).eq(in_group));
                let keys = Ids { group: group_of(from), mask: rng.u64(..) & rng.u64(..) };
                assert!(map.links_of(keys).map(plain).eq(keys.iter().filter_map(|key| Some((key, *tree.get(&key)?)))));
                assert_eq!((map.get(from), map.len()), (tree.get(&from).copied(), tree.len()));
            }
            assert!(map.iter().map(|link| (link.key, link.value)).eq(tree));
        }
    }
}
