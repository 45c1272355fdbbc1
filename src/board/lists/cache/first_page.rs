//! This file keeps a copy of a list's first page, with the names side by side.
//!
//! The commonest read asks for a page that has not changed. From a ranking, each name would be a lookup of its own.

use std::slice;

use crate::board::items::{Items, for_each_named};
use crate::board::lists::rank::{ChangeLog, Position, Ranking};
use crate::board::lists::request::{Key, score_of_key};
use crate::board::lists::score::{Fading, Scorer};
use crate::board::windows::Scaled;
use crate::collections::{Footprint, footprint};

/// A longer page is read from its ranking.
pub const LONGEST_PAGE: usize = 256;

#[derive(Clone, Copy)]
struct PageRow {
    key: Key,
    /// The item's name ends at this offset in `names`.
    end: usize,
}

/// The copy is correct for as long as the change log ends at `position`.
#[derive(Default)]
pub struct FirstPage {
    position: Position,
    /// The copy can answer any count up to this one.
    reach: usize,
    /// While the board has this revision and its time is before this time, nothing can change the window's own page.
    pub(super) settled: Option<(u64, i64)>,
    names: Vec<u8>,
    rows: Vec<PageRow>,
    /// In a decay window, each item's score is worked out from its sum here.
    sums: Vec<Scaled>,
}

impl Footprint for PageRow {}
footprint!(FirstPage: names, rows, sums);

impl FirstPage {
    #[inline(always)]
    pub fn answers(&self, count: usize, log: &ChangeLog) -> bool {
        count <= self.reach && self.position == log.end() && count > 0
    }

    /// The ranking must be up to date, and have the list's first `count` items.
    pub fn copy(&mut self, ranking: &Ranking, count: usize, scorer: &Scorer<'_>, log: &ChangeLog, items: &Items) {
        let Self { position, reach, settled, names, rows, sums } = self;
        (*position, *reach, *settled) = (log.end(), count, None);
        names.clear();
        rows.clear();
        sums.clear();
        for_each_named(ranking.tree(), 0..count, items, |entry, name| {
            names.extend_from_slice(name);
            rows.push(PageRow { key: entry.key, end: names.len() });
            sums.extend(scorer.values.fading.map(|fading| scorer.weighted(fading, entry.id)));
        });
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let rows = self.rows.capacity() * size_of::<PageRow>() + self.sums.capacity() * size_of::<Scaled>();
        (self.names.capacity() + rows) * 5 / 4
    }

    /// `fading` must be given for a decay window.
    #[inline(always)]
    pub fn top<'a>(&'a self, count: usize, fading: Option<Fading<'a>>) -> Top<'a> {
        let mut rows = &self.rows[..count.min(self.rows.len())];
        if let Some(lowest) = fading.map(Fading::lowest_listed)
            && rows.last().is_some_and(|last| last.key < lowest)
        {
            rows = &rows[..rows.partition_point(|row| row.key >= lowest)];
        }
        Top { page: self, rows, fading }
    }
}

/// A `Top` shows the first items of a list at one instant.
pub struct Top<'a> {
    page: &'a FirstPage,
    rows: &'a [PageRow],
    fading: Option<Fading<'a>>,
}

impl Top<'_> {
    #[inline(always)]
    pub fn names(&self) -> Names<'_> {
        Names { names: &self.page.names, rows: self.rows.iter(), start: 0 }
    }

    /// The position `at` counts from 0.
    #[inline(always)]
    pub fn score(&self, at: usize) -> f64 {
        self.fading.map_or_else(|| score_of_key(self.rows[at].key), |fading| fading.worth(self.page.sums[at]))
    }
}

/// The names of a page's items, in order.
pub struct Names<'a> {
    names: &'a [u8],
    rows: slice::Iter<'a, PageRow>,
    start: usize,
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let end = self.rows.next()?.end;
        Some(&self.names[std::mem::replace(&mut self.start, end)..end])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl ExactSizeIterator for Names<'_> {}
