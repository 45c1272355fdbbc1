//! A list as a reader sees it: pages, ranks and tiers, at one instant.

use std::ops::Range;

use super::change_log::ChangeLog;
use super::entry::{Entry, Key, Place, UNLISTED};
use super::need::Start;
use super::parts::{ListId, Parts};
use super::ranking::Ranking;
use super::scan::Source;
use super::scorer::Scorer;
use super::store::{Lists, Ready};
use crate::board::definition::TierScale;
use crate::board::items::Items;
use crate::collections::Id;

/// What a list's ranks come from. A reader whose need is countable can do with neither.
#[derive(Clone, Copy, Default)]
pub struct Ranks {
    pub of_list: Option<Ready>,
    pub untagged: Option<Ready>,
}

pub struct List<'a> {
    pub(super) parts: Parts<'a>,
    pub(super) items: &'a Items,
    pub(super) id: ListId,
    has_items: bool,
    /// Without one, ranks are counted by a scan.
    pub(super) ranking: Option<(&'a Ranking, &'a ChangeLog)>,
    /// The same for the list with no tags, where tiers go by percentile.
    untagged: Option<&'a Ranking>,
    pub(super) scorer: Scorer<'a>,
    /// In a decay window, rankings go on below the last listed item.
    lowest_listed: Key,
}

impl<'a> List<'a> {
    /// `has_items` is false if one of the tags asked for is on no item.
    #[inline(always)]
    pub fn new(
        id: ListId,
        has_items: bool,
        ranks: Ranks,
        parts: Parts<'a>,
        lists: &'a Lists,
        items: &'a Items,
    ) -> Self {
        let (scorer, ranking) =
            (Scorer::new(parts, &id), ranks.of_list.and_then(|ready| lists.ranking(id.window, ready)));
        let untagged = ranks.untagged.and_then(|ready| lists.ranking(id.window, ready)).map(|(ranking, _)| ranking);
        let lowest_listed = scorer.fading.map_or(UNLISTED + 1, |fading| fading.lowest_listed(parts.clock.read_time()));
        Self { parts, items, id, has_items, ranking, untagged, scorer, lowest_listed }
    }

    /// Whether its scores change from one moment to the next.
    pub fn is_fading(&self) -> bool {
        self.scorer.fading.is_some()
    }

    /// How many items of a list have a key of at least `least`.
    fn count_from(&self, least: Key, list: &ListId, ranking: Option<&Ranking>) -> usize {
        match ranking {
            Some(ranking) => ranking.count_from(least),
            None => Source::new(self.parts, list).count(least, self.items, |_, _| true),
        }
    }

    /// For `Need::Ranks`.
    pub fn count(&self) -> usize {
        if self.has_items {
            self.count_from(self.lowest_listed, &self.id, self.ranking.map(|(ranking, _)| ranking))
        } else {
            0
        }
    }

    /// The positions, from 0, of up to `count` items. For `Need::Page`.
    #[inline(always)]
    pub fn page(&self, start: Start<'_>, count: usize) -> Range<usize> {
        let Some((ranking, _)) = self.ranking else { return 0..0 };
        let (first, ranked) = (start.position(ranking.tree(), self.items), ranking.count_from(self.lowest_listed));
        first.min(ranked)..first.saturating_add(count).min(ranked)
    }

    pub(super) fn runs(&self, page: Range<usize>) -> impl Iterator<Item = &'a [Entry]> + use<'a> {
        self.ranking.into_iter().flat_map(move |(ranking, _)| ranking.tree().runs(page.clone()))
    }

    /// Hands `each` the items of a page, in order.
    pub fn for_each(&self, page: Range<usize>, mut each: impl FnMut(Item<'a>)) {
        let Some((ranking, _)) = self.ranking else { return };
        // The names at the top of a window's own list are in the processor's cache, and others seldom are.
        if page.start > 0 || !self.id.is_own() {
            ranking.tree().runs(page.clone()).flatten().for_each(|entry| self.items.prefetch(entry.id));
        }
        let mut rank = page.start;
        for run in ranking.tree().runs(page) {
            for &Entry { key, id, .. } in run {
                rank += 1;
                each(Item { name: self.items.name(id), id: Some(id), key, rank: Some(rank) });
            }
        }
    }

    /// Any item, listed or not. For `Need::Ranks`.
    pub fn find<'b>(&self, name: &'b [u8]) -> Item<'b> {
        let id = self.items.find(name);
        let key = id.map(|id| Source::new(self.parts, &self.id.untagged()).key(id, self.items));
        let key = key.filter(|key| *key >= self.lowest_listed).unwrap_or(UNLISTED);
        let is_listed =
            |id: &Id| key != UNLISTED && self.has_items && self.parts.catalog.tags.has_all(*id, &self.id.tags);
        Item { name, id, key, rank: id.filter(is_listed).map(|id| self.rank(Place::of(id, key, self.items))) }
    }

    fn rank(&self, place: Place<'_>) -> usize {
        if let Some((ranking, _)) = self.ranking {
            return ranking.tree().count_while(|entry| place.reaches(entry));
        }
        let own_key = place.entry.key;
        let is_reached = |id, key| key > own_key || place.reaches(&Place::of(id, key, self.items).entry);
        Source::new(self.parts, &self.id).count(own_key, self.items, is_reached)
    }

    pub fn score(&self, item: Item<'_>) -> f64 {
        if item.key != UNLISTED && !self.is_fading() {
            return f64::from_bits(item.key);
        }
        item.id.map_or(0.0, |id| self.scorer.score(id))
    }

    pub fn tier(&self, item: Item<'_>) -> Option<usize> {
        let tiers = self.scorer.rules.tiers.as_ref().filter(|_| item.key != UNLISTED)?;
        let failed = match tiers.by.0 {
            TierScale::Score => {
                let score = self.score(item);
                tiers.bounds.partition_point(|bound| bound.0 > score)
            }
            TierScale::Percentile => {
                let count_from = |least| self.count_from(least, &self.id.untagged(), self.untagged) as f64;
                let percentile = 100.0 * count_from(item.key + 1) / count_from(self.lowest_listed);
                tiers.bounds.partition_point(|bound| bound.0 <= percentile)
            }
        };
        Some(1 + failed)
    }
}

/// An item, and where a list has it.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: &'a [u8],
    pub rank: Option<usize>,
    pub(super) id: Option<Id>,
    /// On the list with no tags.
    key: Key,
}
