//! A B+tree that counts its entries, so that an entry's rank and the entry at a rank cost O(log n).
//!
//! Entries go by their weights. The caller breaks ties with each call, because those are settled by
//! data that entries don't own. Branches hold copies of live entries only, never of removed ones.

use std::cmp::Ordering;
use std::ops::Range;

use super::Budget;
use super::footprint::{Defrag, Footprint, footprint};
use super::memory::{prefetch, release_slack, reserve_snugly};

const MAX_WIDTH: usize = 64;
const MIN_WIDTH: usize = MAX_WIDTH / 3;
/// This width leaves room in each node of a new tree, so that the first changes split none.
const BUILT_WIDTH: usize = MAX_WIDTH * 3 / 4;

pub trait Ranked: Copy {
    /// The lightest entry comes first.
    fn weight(&self) -> u128;
}

/// Returns how many of `held` come before the entry in question. Ties are rare, and kept out of the main search.
fn count_before<E, T: Ranked>(
    held: &[E],
    entry_of: impl Fn(&E) -> &T,
    entry: &T,
    tie: &impl Fn(&T) -> Ordering,
) -> usize {
    let weight = entry.weight();
    let lighter = held.partition_point(|held| entry_of(held).weight() < weight);
    let is_before = |held: &E| entry_of(held).weight() == weight && tie(entry_of(held)).is_lt();
    if held.get(lighter).is_some_and(is_before) {
        lighter + held[lighter..].partition_point(is_before)
    } else {
        lighter
    }
}

fn is_same<T: Ranked>(held: &T, entry: &T, tie: &impl Fn(&T) -> Ordering) -> bool {
    held.weight() == entry.weight() && tie(held).is_eq()
}

enum Node<T> {
    Leaf(Vec<T>),
    Branch(Vec<Child<T>>),
}

struct Child<T> {
    last: T,
    len: u32,
    node: Node<T>,
}

impl<T: Ranked> Child<T> {
    fn new(node: Node<T>) -> Self {
        let len = match &node {
            Node::Leaf(entries) => entries.len() as u32,
            Node::Branch(children) => children.iter().map(|child| child.len).sum(),
        };
        Self { last: node.last(), len, node }
    }
}

fn split_in_half<T>(vec: &mut Vec<T>) -> Vec<T> {
    let upper = vec.split_off(vec.len() / 2);
    vec.shrink_to_fit();
    upper
}

/// Splits the child at `at` if it has grown too wide.
fn split_if_full<T: Ranked>(children: &mut Vec<Child<T>>, at: usize) {
    let child = &mut children[at];
    if child.node.width() > MAX_WIDTH {
        let upper = Child::new(match &mut child.node {
            Node::Leaf(entries) => Node::Leaf(split_in_half(entries)),
            Node::Branch(children) => Node::Branch(split_in_half(children)),
        });
        child.len -= upper.len;
        child.last = child.node.last();
        reserve_snugly(children, 1);
        children.insert(at + 1, upper);
    }
}

fn join_with_next<T: Ranked>(children: &mut Vec<Child<T>>, at: usize) {
    fn extend<T>(lower: &mut Vec<T>, upper: Vec<T>) {
        reserve_snugly(lower, upper.len());
        lower.extend(upper);
    }
    let upper = children.remove(at + 1);
    let lower = &mut children[at];
    lower.len += upper.len;
    match (&mut lower.node, upper.node) {
        (Node::Leaf(lower), Node::Leaf(upper)) => extend(lower, upper),
        (Node::Branch(lower), Node::Branch(upper)) => extend(lower, upper),
        _ => unreachable!("siblings are equally deep"),
    }
    lower.last = lower.node.last();
    split_if_full(children, at);
}

impl<T: Ranked> Node<T> {
    fn width(&self) -> usize {
        match self {
            Self::Leaf(entries) => entries.len(),
            Self::Branch(children) => children.len(),
        }
    }

    fn last(&self) -> T {
        match self {
            Self::Leaf(entries) => entries[entries.len() - 1],
            Self::Branch(children) => children[children.len() - 1].last,
        }
    }

    fn insert(&mut self, entry: &T, tie: &impl Fn(&T) -> Ordering) -> bool {
        match self {
            Self::Leaf(entries) => {
                prefetch(entries);
                let at = count_before(entries, |held| held, entry, tie);
                if entries.get(at).is_some_and(|held| is_same(held, entry, tie)) {
                    return false;
                }
                reserve_snugly(entries, 1);
                entries.insert(at, *entry);
            }
            Self::Branch(children) => {
                let past = count_before(children, |child| &child.last, entry, tie);
                let at = past.min(children.len() - 1);
                let child = &mut children[at];
                if !child.node.insert(entry, tie) {
                    return false;
                }
                child.len += 1;
                if past > at {
                    child.last = *entry;
                }
                if child.node.width() > MAX_WIDTH {
                    split_if_full(children, at);
                }
            }
        }
        true
    }

    fn remove(&mut self, entry: &T, tie: &impl Fn(&T) -> Ordering) -> bool {
        match self {
            Self::Leaf(entries) => {
                prefetch(entries);
                let at = count_before(entries, |held| held, entry, tie);
                if !entries.get(at).is_some_and(|held| is_same(held, entry, tie)) {
                    return false;
                }
                entries.remove(at);
                release_slack(entries);
            }
            Self::Branch(children) => {
                let at = count_before(children, |child| &child.last, entry, tie);
                let Some(child) = children.get_mut(at) else { return false };
                if !child.node.remove(entry, tie) {
                    return false;
                }
                child.len -= 1;
                if child.node.width() < MIN_WIDTH {
                    join_with_next(children, at.saturating_sub(1));
                } else if is_same(&child.last, entry, tie) {
                    child.last = child.node.last();
                }
            }
        }
        true
    }

    /// Returns the entries from the one at `rank` to the end of its leaf.
    fn run_from(&self, mut rank: usize) -> &[T] {
        let mut node = self;
        loop {
            match node {
                Self::Leaf(entries) => return &entries[rank..],
                Self::Branch(children) => {
                    let mut at = 0;
                    while rank >= children[at].len as usize {
                        rank -= children[at].len as usize;
                        at += 1;
                    }
                    node = &children[at].node;
                }
            }
        }
    }

    fn free(&mut self, budget: &mut Budget) -> bool {
        let Self::Branch(children) = self else { return budget.take() };
        while children.last_mut().is_some_and(|child| child.node.free(budget)) {
            children.pop();
        }
        children.is_empty()
    }
}

/// Each `tie` argument compares an entry of the tree with the one in question, which weighs the same.
pub struct RankTree<T> {
    root: Node<T>,
    len: usize,
}

footprint!(for [T: Footprint] RankTree<T>: root);
footprint!(for [T: Footprint] Child<T>: node);

impl<T: Footprint> Footprint for Node<T> {
    fn estimate(&self, samples: usize) -> usize {
        match self {
            Self::Leaf(entries) => entries.estimate(samples),
            Self::Branch(children) => children.estimate(samples),
        }
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        match self {
            Self::Leaf(entries) => entries.defrag(pass),
            Self::Branch(children) => children.defrag(pass),
        }
    }
}

impl<T> Default for RankTree<T> {
    fn default() -> Self {
        Self { root: Node::Leaf(Vec::new()), len: 0 }
    }
}

impl<T: Ranked> RankTree<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn last(&self) -> Option<T> {
        (self.len > 0).then(|| self.root.last())
    }

    /// Does nothing if the entry is there.
    pub fn insert(&mut self, entry: &T, tie: impl Fn(&T) -> Ordering) {
        self.len += usize::from(self.root.insert(entry, &tie));
        if self.root.width() > MAX_WIDTH {
            let mut children = vec![Child::new(std::mem::replace(&mut self.root, Node::Leaf(Vec::new())))];
            split_if_full(&mut children, 0);
            self.root = Node::Branch(children);
        }
    }

    pub fn remove(&mut self, entry: &T, tie: impl Fn(&T) -> Ordering) {
        self.len -= usize::from(self.root.remove(entry, &tie));
        if let Node::Branch(children) = &mut self.root
            && children.len() == 1
        {
            self.root = children.remove(0).node;
        }
    }

    /// Returns the number of leading entries for which `holds` is true.
    pub fn count_while(&self, holds: impl Fn(&T) -> bool) -> usize {
        let (mut node, mut count) = (&self.root, 0);
        loop {
            match node {
                Node::Leaf(entries) => return count + entries.partition_point(&holds),
                Node::Branch(children) => {
                    let at = children.partition_point(|child| holds(&child.last));
                    count += children[..at].iter().map(|child| child.len as usize).sum::<usize>();
                    let Some(child) = children.get(at) else { return count };
                    node = &child.node;
                }
            }
        }
    }

    /// Returns the entries at those of the positions that exist, a leaf's worth at a time.
    pub fn runs(&self, positions: Range<usize>) -> impl Iterator<Item = &[T]> {
        let (mut at, end) = (positions.start, positions.end.min(self.len));
        std::iter::from_fn(move || {
            let run = (at < end).then(|| self.root.run_from(at))?;
            let run = &run[..run.len().min(end - at)];
            at += run.len();
            Some(run)
        })
    }

    /// Frees part of a tree that will not be used again, and returns whether little is left.
    pub fn free(&mut self, budget: &mut Budget) -> bool {
        self.root.free(budget)
    }
}

/// Makes a tree of sorted entries, in slices.
pub struct RankTreeBuilder<T>(Vec<Child<T>>);

impl<T> Default for RankTreeBuilder<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Returns which of `len` things go into the node at `at`, when they are spread evenly.
fn share(len: usize, at: usize) -> Range<usize> {
    let nodes = len.div_ceil(BUILT_WIDTH);
    len * at / nodes..len * (at + 1) / nodes
}

impl<T: Ranked> RankTreeBuilder<T> {
    /// Goes on building, from the same entries each time, and returns the tree once it is whole.
    pub fn build(&mut self, sorted: &[T], budget: &mut Budget) -> Option<RankTree<T>> {
        for at in self.0.len()..sorted.len().div_ceil(BUILT_WIDTH) {
            if !budget.take() {
                return None;
            }
            budget.spend(2);
            self.0.push(Child::new(Node::Leaf(sorted[share(sorted.len(), at)].to_vec())));
        }
        let mut level = std::mem::take(&mut self.0);
        while level.len() > 1 {
            let (len, mut children) = (level.len(), level.into_iter());
            let parent = |at| Child::new(Node::Branch(children.by_ref().take(share(len, at).len()).collect()));
            level = (0..len.div_ceil(BUILT_WIDTH)).map(parent).collect();
        }
        Some(level.pop().map_or_else(RankTree::default, |root| RankTree { root: root.node, len: sorted.len() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Ranked for u32 {
        /// Some ties span several leaves.
        fn weight(&self) -> u128 {
            if *self < 6_000 { self / 500 } else { *self }.into()
        }
    }

    fn built_from(sorted: &[u32]) -> RankTree<u32> {
        let mut builder = RankTreeBuilder::default();
        std::iter::repeat_with(|| builder.build(sorted, &mut Budget::new(5))).flatten().next().unwrap()
    }

    #[test]
    fn a_tree_built_at_any_size_can_be_emptied() {
        for len in [0, 1, 48, 49, 97, 2_304, 2_305, 5_000] {
            let mut tree = built_from(&Vec::from_iter(0..len));
            for n in 0..len {
                assert_eq!(tree.count_while(|held| *held <= n), 1);
                tree.remove(&n, |held| held.cmp(&n));
            }
            assert_eq!(tree.len(), 0);
        }
    }

    #[test]
    fn matches_a_sorted_vector_while_growing_and_shrinking() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut tree, mut model) = (RankTree::<u32>::default(), Vec::new());
        for inserts_in_ten in [9, 5, 0] {
            if inserts_in_ten == 5 {
                tree = built_from(&model);
            }
            for _ in 0..90_000 {
                let n = rng.u32(..12_000);
                let found = model.binary_search(&n);
                assert_eq!(tree.count_while(|held| *held < n), found.unwrap_or_else(|at| at));
                if rng.u8(..10) < inserts_in_ten {
                    tree.insert(&n, |held| held.cmp(&n));
                    found.err().inspect(|at| model.insert(*at, n));
                } else {
                    tree.remove(&n, |held| held.cmp(&n));
                    found.ok().map(|at| model.remove(at));
                }
                let skip = rng.usize(..=model.len());
                let page: Vec<_> = tree.runs(skip..skip + 70).flatten().copied().collect();
                assert_eq!(page, model[skip..model.len().min(skip + 70)]);
                assert_eq!(tree.len(), model.len());
            }
        }
    }
}
