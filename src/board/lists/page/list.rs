//! This file has a list as a reader sees it: pages, ranks and tiers, at one instant.

use std::ops::Range;

use super::fill::{FilledRow, FilledRows};
use super::prepare::PreparedList;
use crate::board::definition::{Ranks, TierScale};
use crate::board::items::{Items, for_each_named};
use crate::board::lists::cache::{CachedDetails, CachedTotals, ItemDetails, Lists};
use crate::board::lists::rank::{ChangeLog, RankedGroup, Ranking, position_of};
use crate::board::lists::request::{Entry, Key, ListId, Need, Parts, Place, UNLISTED, score_of_key};
use crate::board::lists::score::{Batch, Scorer, Source, UNKNOWN, scan};
use crate::board::signals::time_of_key;
use crate::collections::{Id, RankTree};

pub struct List<'a> {
    pub(super) items: &'a Items,
    pub(super) id: &'a ListId,
    pub(super) has_items: bool,
    /// Without a ranking, ranks are counted by a scan.
    pub(super) ranking: Option<(&'a Ranking, &'a ChangeLog)>,
    /// If the ranking belongs to another list, these are the entries that a walk down it accepted.
    walked: Option<&'a RankTree<Entry>>,
    /// Percentile tiers are worked out from this tree, which is the window's own list.
    for_tiers: Option<&'a RankTree<Entry>>,
    details: Option<&'a CachedDetails>,
    pub(super) totals: Option<&'a CachedTotals>,
    pub(super) scorer: Scorer<'a>,
    pub(super) lowest_listed: Key,
    /// The companion is another list at the same instant.
    /// For `MOVES` it is the list of the earlier periods, and for an actor's items it is the window's own list.
    pub companion: Option<&'a Self>,
    /// With `FILL`, the page comes from this combined list.
    pub filled: Option<&'a Filled<'a>>,
}

impl<'a> List<'a> {
    #[inline(always)]
    pub fn new(
        prepared: &'a PreparedList,
        companion: Option<&'a Self>,
        parts: Parts<'a>,
        lists: &'a Lists,
        items: &'a Items,
    ) -> Self {
        let PreparedList { id, has_items, instant, ordered, for_tiers, details, totals } = prepared;
        let (mut scorer, trail) = (Scorer::new(parts, id), id.refinement().trail.as_ref());
        if let Some(instant) = instant {
            scorer = scorer.at(*instant);
        }
        Self {
            items,
            id,
            has_items: *has_items,
            ranking: ordered.ranking.map(|ready| lists.ranking(ready)),
            walked: ordered.entries.as_deref(),
            for_tiers: for_tiers.map(|ready| lists.ranking(ready).0.tree()),
            details: details.and_then(|handle| lists.details(handle)),
            totals: totals.and_then(|handle| lists.totals(handle)),
            lowest_listed: trail.map_or_else(|| scorer.lowest_listed(), |trail| parts.lowest_on_trail(trail.signal)),
            scorer,
            companion,
            filled: None,
        }
    }

    pub(super) fn parts(&self) -> Parts<'a> {
        self.scorer.values.parts
    }

    pub(super) fn source(&self) -> Source<'_> {
        Source::new(self.parts(), self.id)
    }

    pub(super) fn tree(&self) -> Option<&RankTree<Entry>> {
        self.walked.or(self.ranking.map(|(ranking, _)| ranking.tree()))
    }

    /// Returns true if the scores decay, and so change from one moment to the next.
    pub fn is_fading(&self) -> bool {
        self.scorer.values.fading.is_some()
    }

    /// Returns true if any score on a page may decay.
    pub fn has_fading_rows(&self) -> bool {
        self.filled.map_or(self.is_fading(), |filled| filled.has_fading)
    }

    /// Counts the items of a list that have a key of at least `least`.
    #[inline(always)]
    fn count_from(&self, least: Key, tree: Option<&RankTree<Entry>>, list: impl FnOnce() -> ListId) -> usize {
        match tree {
            Some(tree) if least == UNLISTED + 1 => tree.len(),
            Some(tree) => tree.count_while(|entry| entry.key >= least),
            None => scan::count(&Source::new(self.parts(), &list()), least, self.items, |_, _| true),
        }
    }

    /// Returns the list's length. A list that was prepared only for a page may not know its full length.
    #[inline(always)]
    pub fn count(&self) -> usize {
        if self.has_items { self.count_from(self.lowest_listed, self.tree(), || self.id.clone()) } else { 0 }
    }

    /// Returns the positions of the page's items, from 0. The range is empty if the need is not for a page.
    #[inline(always)]
    pub fn page(&self, need: Need<'_>) -> Range<usize> {
        if let Some(filled) = self.filled {
            return filled.rows.page.clone();
        }
        let (first, count) = match (need, self.tree()) {
            (Need::Page { start, count }, Some(tree)) => (position_of(start, tree, self.items), count),
            (Need::Around { item, count }, _) => match self.position(self.find(item)) {
                Some(position) => ((position - 1).saturating_sub(count.saturating_sub(1) / 2), count),
                None => return 0..0,
            },
            _ => return 0..0,
        };
        let ranked = self.count();
        first.min(ranked)..first.saturating_add(count).min(ranked)
    }

    /// Returns the ids of the items that the reply describes.
    pub fn ids(&self, need: Need<'_>) -> Vec<Id> {
        match need {
            Need::Ranks(names) => names.iter().filter_map(|name| self.items.find(name)).collect(),
            _ => self.runs(self.page(need)).flatten().map(|entry| entry.id).collect(),
        }
    }

    pub(super) fn cached(&self, item: Item<'_>) -> Option<&'a ItemDetails> {
        self.details?.get(item.id)
    }

    pub(super) fn runs(&self, page: Range<usize>) -> impl Iterator<Item = &[Entry]> {
        self.tree().into_iter().flat_map(move |tree| tree.runs(page.clone()))
    }

    /// Hands `each` the items of a page, in order.
    #[inline(always)]
    pub fn for_each(&self, page: Range<usize>, mut each: impl FnMut(Item<'a>)) {
        if let Some(filled) = self.filled {
            return self.for_each_filled(filled.rows, page, each);
        }
        let Some(tree) = self.tree() else { return };
        let (is_shared, mut position) = (self.shares_ranks(), page.start);
        let (mut rank, mut last_key) = (0, UNLISTED);
        for_each_named(tree, page, self.items, |&Entry { key, id, .. }, name| {
            position += 1;
            if !is_shared || key != last_key {
                rank = if is_shared && rank == 0 { self.shared_rank(key) } else { position };
            }
            last_key = key;
            each(Item { name, id, key, rank: Some(rank), fill: None });
        });
    }

    /// Returns true if items with equal keys have the same rank.
    pub fn shares_ranks(&self) -> bool {
        self.scorer.values.rules.ranks == Ranks::Shared && self.filled.is_none()
    }

    pub(super) fn shared_rank(&self, key: Key) -> usize {
        1 + self.count_from(key + 1, self.tree(), || self.id.clone())
    }

    /// Returns the groups on the page. Only a list that is rolled up has any.
    pub fn groups(&self) -> Vec<RankedGroup<'a>> {
        let rollup = self.ranking.and_then(|(ranking, _)| ranking.rollup());
        rollup
            .map(|rollup| rollup.page(self.id.refinement().groups_shown.clone(), &self.scorer, self.items))
            .unwrap_or_default()
    }

    /// Looks up any item, listed or not. A list that was prepared only for a page may not know the item's rank.
    pub fn find<'b>(&self, name: &'b [u8]) -> Item<'b> {
        let id = self.items.find(name).unwrap_or(UNKNOWN);
        let key = match self.ranking {
            Some((ranking, _)) => ranking.key_of(id),
            None if self.has_items => self.source().key(id, self.items),
            None => UNLISTED,
        };
        let key = if key < self.lowest_listed { UNLISTED } else { key };
        let item = Item { name, id, key, rank: None, fill: None };
        let is_shared = key != UNLISTED && self.shares_ranks();
        Item { rank: if is_shared { Some(self.shared_rank(key)) } else { self.position(item) }, ..item }
    }

    /// The position counts from 1. It equals the item's rank, unless ranks are shared.
    pub fn position(&self, item: Item<'_>) -> Option<usize> {
        (item.key != UNLISTED).then(|| self.count_to(Place::of(item.id, item.key, self.items)))
    }

    pub(super) fn count_to(&self, place: Place<'_>) -> usize {
        if let Some(tree) = self.tree() {
            return tree.count_while(|entry| place.reaches(entry));
        }
        let own_key = place.entry.key;
        let is_reached = |id, key| key > own_key || place.reaches(&Place::of(id, key, self.items).entry);
        scan::count(&self.source(), own_key, self.items, is_reached)
    }

    pub(super) fn batch<'b>(&'b self, item: Item<'b>) -> Batch<'b> {
        Batch::one(item.id, item.name, self.items)
    }

    /// A null score is returned as 0.
    pub fn score(&self, item: Item<'_>) -> f64 {
        if item.key != UNLISTED && !self.is_fading() {
            return score_of_key(item.key);
        }
        let cached = self.cached(item).and_then(|details| details.scores(item.name));
        cached.map_or_else(|| self.scorer.score(self.batch(item)), |scores| scores.score).unwrap_or(0.0)
    }

    pub fn tier(&self, item: Item<'_>) -> Option<usize> {
        let tiers = self.scorer.values.rules.tiers.as_ref()?;
        let is_known = item.key != UNLISTED && self.id.refinement().has_own_scores();
        let key = match self.cached(item).and_then(|details| details.scores(item.name)) {
            _ if is_known => item.key,
            Some(scores) => scores.own_key,
            None => self.source().own_key(self.batch(item)),
        };
        let failed = match tiers.by.0 {
            _ if key < self.lowest_listed => return None,
            TierScale::Score => {
                let score = self.score(Item { key, ..item });
                tiers.bounds.partition_point(|bound| bound.0 > score)
            }
            TierScale::Percentile => {
                let count_from = |least| self.count_from(least, self.for_tiers, || self.id.for_tiers()) as f64;
                let percentile = 100.0 * count_from(key + 1) / count_from(self.lowest_listed);
                tiers.bounds.partition_point(|bound| bound.0 <= percentile)
            }
        };
        Some(1 + failed)
    }
}

/// A combined list, as a reader sees it.
pub struct Filled<'a> {
    pub rows: &'a FilledRows,
    /// These are the lists of the `FILL`s, as far as they were needed.
    pub fills: Vec<List<'a>>,
    /// This is true if any of the windows, needed or not, is a decay window.
    pub has_fading: bool,
}

impl<'a> List<'a> {
    /// Returns the list that has the item's score and details.
    pub fn source_of(&self, item: Item<'_>) -> &Self {
        match (self.filled, item.fill) {
            (Some(filled), Some(fill @ 1..)) => &filled.fills[usize::from(fill) - 1],
            _ => self,
        }
    }

    /// Continues a combined list with this list, which must be prepared to the `depth`.
    pub fn add_to(&self, rows: &mut FilledRows, fill: u8, depth: usize) {
        let entries = self.runs(self.page(Need::first(depth))).flatten().copied();
        rows.extend(fill, entries, self.id.refinement().cap, self.parts(), depth);
    }

    /// Hands `each` the items at those positions of a combined list.
    fn for_each_filled(&self, rows: &FilledRows, page: Range<usize>, mut each: impl FnMut(Item<'a>)) {
        for (position, &FilledRow { fill, entry: Entry { key, id, .. } }) in page.clone().zip(&rows.rows[page]) {
            each(Item { name: self.items.name(id), id, key, rank: Some(position + 1), fill: Some(fill) });
        }
    }
}

/// An `Item` has an item's name and its place on one list.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: &'a [u8],
    pub rank: Option<usize>,
    /// The id may be `UNKNOWN`.
    pub(super) id: Id,
    pub key: Key,
    /// On a combined list, this is 0 or the number of the `FILL` that the item came from.
    pub fill: Option<u8>,
}

impl Item<'_> {
    /// Only an item on a list of an actor's items has a time.
    pub fn time(&self) -> Option<i64> {
        time_of_key(self.key)
    }
}
