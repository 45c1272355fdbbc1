//! How much of a list a reader needs, and how much work it may do for that.

use super::score_key::{Entry, Place, key_of_score};
use crate::board::items::Items;
use crate::board::lists::rank::Ranking;
use crate::collections::{Budget, RankTree};

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Offset(usize),
    After { score: f64, item: &'a [u8] },
}

impl Start<'_> {
    /// From 0.
    #[inline(always)]
    pub fn position(self, tree: &RankTree<Entry>, items: &Items) -> usize {
        match self {
            Self::Offset(offset) => offset,
            Self::After { score, item } => {
                let place = Place::named(item, key_of_score(score), items);
                tree.count_while(|entry| place.reaches(entry))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub enum Need<'a> {
    Page {
        start: Start<'a>,
        count: usize,
    },
    /// So many ranks, or the list's length, which counts as one.
    Ranks(usize),
}

impl Need<'_> {
    pub const WHOLE: Self = Self::Ranks(usize::MAX);

    /// How deep a head must be at least. `None` if it takes the whole list.
    pub fn depth(self) -> Option<usize> {
        match self {
            Self::Page { start: Start::Offset(offset), count } => Some(offset.saturating_add(count)),
            Self::Page { count, .. } => Some(count),
            Self::Ranks(_) => None,
        }
    }

    #[inline(always)]
    pub fn is_met_by(self, ranking: &Ranking, items: &Items) -> bool {
        let tree = ranking.tree();
        !ranking.is_cut()
            || matches!(self, Self::Page { start, count } if start.position(tree, items).saturating_add(count) <= tree.len())
    }

    /// Whether a scan that keeps nothing is the quickest way to one answer.
    pub fn is_countable(self) -> bool {
        matches!(self, Self::Ranks(1))
    }
}

/// One turn of a reader's work.
pub struct Slice {
    pub budget: Budget,
    /// The server's time, by which lists fall idle.
    pub clock_ms: i64,
    /// Whether its reader can't wait for another's list.
    pub is_urgent: bool,
    /// The scans that it has begun.
    pub scans: u32,
}

impl Slice {
    pub fn new(budget: Budget, clock_ms: i64) -> Self {
        Self { budget, clock_ms, is_urgent: false, scans: 0 }
    }
}
