//! This file works out which items are on one list now, and with what keys, before any cap.

use smallvec::SmallVec;

use super::cost::Cost;
use super::evaluator::{Batch, Evaluator};
use super::scorer::Scorer;
use super::weights::to_6_decimals;
use crate::board::definition::Variable;
use crate::board::items::Items;
use crate::board::lists::request::{Entry, Key, ListId, Parts, Refinement, UNLISTED, score_of_key};
use crate::board::signals::Trail;
use crate::collections::{GROUP, Id, IdMap, Ids};
use crate::expression::{Block, NULL, holds};

const NANOSECONDS_PER_LOOKUP: usize = 100;
/// A segment's sums are looked up one by one. One step of work does about this many lookups at most.
const LOOKUPS_PER_STEP: usize = 2_048;
const LOOKUPS_PER_UNIT: usize = 4;

pub struct Source<'a> {
    pub parts: Parts<'a>,
    pub scorer: Scorer<'a>,
    pub list: &'a ListId,
    pub refinement: &'a Refinement,
    /// Each element is the set of items with one tag, or `None` if no item has that tag any more.
    tags: SmallVec<[Option<&'a IdMap<()>>; 2]>,
    pub trail: Option<Trail<'a>>,
    filter: Option<Evaluator<'a>>,
    pub scoring_cost: Cost,
    pub filter_cost: Cost,
}

impl<'a> Source<'a> {
    pub fn new(parts: Parts<'a>, list: &'a ListId) -> Self {
        let (scorer, refinement) = (Scorer::new(parts, list), list.refinement());
        let tags = list.tags.iter().map(|tag| parts.catalog.tags.members(*tag)).collect();
        let filter = refinement.filter.as_deref().map(Evaluator::of);
        let trail = refinement.trail.as_ref().map(|trail| parts.signals[trail.signal].trail(&trail.actor, parts.clock));
        let scoring_cost = cost_of_scores(&scorer, refinement);
        let mut filter_cost = cost_of(filter.as_ref(), refinement);
        // Tiers go by the window's own scores, and are worked out for one item at a time.
        if refinement.tier_keys.is_some() {
            let own = cost_of_scores(&scorer.own(), refinement);
            filter_cost =
                filter_cost + Cost { arithmetic: own.arithmetic + own.columns * NANOSECONDS_PER_LOOKUP, ..own };
        }
        Self { parts, scorer, list, refinement, tags, trail, filter, scoring_cost, filter_cost }
    }

    /// Turns to the list of another segment of the same name.
    pub fn set_segment(&mut self, segment: Id) {
        self.scorer.values.segment = Some(self.parts.segments.items_of(segment));
    }

    /// Returns the number of ids that a scan looks at.
    pub fn candidates(&self, items: &Items) -> usize {
        match self.scorer.values.segment {
            Some(_) if self.list.grouped_segment_name().is_some() => items.segment_item_count(),
            Some(segment) => segment.len(),
            None => items.count(),
        }
    }

    /// Returns the lowest id from `from` on that may be on the list.
    pub fn next_candidate(&self, from: Id, items: &Items) -> Option<Id> {
        match (self.scorer.values.segment, self.tags.first()) {
            (Some(segment), _) => segment.group_from(from).first().map(|link| link.key),
            (None, Some(members)) => (*members)?.next_id(from),
            (None, None) => items.iter_from(from).next().map(|(id, _)| id),
        }
    }

    fn lookups_per_item(&self) -> usize {
        if self.scorer.values.segment.is_some() { 1 + (self.scoring_cost + self.filter_cost).columns } else { 0 }
    }

    /// Returns the extra units of work for this many items of a segment.
    pub fn units_of_lookups(&self, items: usize) -> usize {
        items * self.lookups_per_item() / LOOKUPS_PER_UNIT
    }

    /// Returns how many items of one group may be worked out together.
    pub fn items_per_step(&self) -> usize {
        (LOOKUPS_PER_STEP / self.lookups_per_item().max(1)).clamp(1, GROUP)
    }

    /// Returns the extra units of work for one group, compared with a plain list.
    pub fn units_per_group(&self) -> usize {
        let trail = Cost { arithmetic: self.trail.as_ref().map_or(0, Trail::cost), columns: 0 };
        (self.scoring_cost + self.filter_cost + trail).of_group()
    }

    /// Returns the extra units of work for one item, compared with a plain list.
    pub fn units_per_item(&self) -> usize {
        (self.scoring_cost + self.filter_cost).of_item()
    }

    /// Returns the cost of an item's score on the window's own list.
    pub fn own_scoring_cost(&self) -> Cost {
        cost_of_scores(&self.scorer.own(), self.refinement)
    }

    /// Returns an upper bound on the list's length.
    pub fn max_len(&self, items: &Items) -> usize {
        let tagged = self.tags.iter().map(|members| members.map_or(0, IdMap::len));
        tagged.fold(
            self.candidates(items).min(self.trail.as_ref().map_or_else(|| self.scorer.max_items(), Trail::max_len)),
            usize::min,
        )
    }

    pub fn in_all_tags(&self, mask_of: impl Fn(&IdMap<()>) -> u64) -> u64 {
        self.tags.iter().fold(u64::MAX, |mask, members| mask & members.map_or(0, &mask_of))
    }

    /// Returns the items of `ids` that are not deleted and have the list's tags.
    #[inline(always)]
    pub fn tagged(&self, ids: Ids, items: &Items) -> Ids {
        ids.and(self.in_all_tags(|members| members.mask(ids.group)) & !items.deleted_in(ids.group))
    }

    /// Returns the items of `ids` that a list of an actor's items may show.
    pub fn allowed_on_trail(&self, ids: Ids) -> Ids {
        if self.refinement.with_invisible {
            ids
        } else {
            self.parts.catalog.visibility.keep_public(ids, self.parts.clock.read_time())
        }
    }

    /// Hands `found` each of `ids` that is on the list with a key of at least `least`.
    pub fn keys(&self, ids: Ids, least: Key, items: &Items, mut found: impl FnMut(Id, Key)) {
        if let Some(trail) = &self.trail {
            let keys = trail.gather(ids);
            let ids = self
                .allowed_on_trail(ids.and(!items.deleted_in(ids.group)))
                .matching(&keys, |key| key != UNLISTED && key >= least);
            return self.filtered_unscored(ids, items).slots().for_each(|slot| found(ids.id(slot), keys[slot]));
        }
        let ids = self.tagged(ids, items);
        let ids = if self.refinement.with_invisible { ids } else { self.parts.keep_visible(ids) };
        if ids.mask == 0 {
            return;
        }
        let mut scores = [0.0; GROUP];
        let ids = self.scorer.shortlist(Batch::new(ids, items), least, &mut scores);
        let score_of = |id: Id| to_6_decimals(scores[id as usize % GROUP]);
        for slot in self.filtered(Batch::new(ids, items), score_of).slots() {
            let key = self.scorer.key(ids.id(slot), scores[slot]);
            if key != UNLISTED && key >= least {
                found(ids.id(slot), key);
            }
        }
    }

    pub fn key(&self, id: Id, items: &Items) -> Key {
        let mut key = UNLISTED;
        self.keys(Ids::one(id), UNLISTED, items, |_, found| key = found);
        key
    }

    /// Returns the items of the batch that pass the filter.
    pub fn filtered(&self, batch: Batch<'_>, score_of: impl Fn(Id) -> f64) -> Ids {
        let Some(filter) = self.filter.as_ref() else { return batch.ids };
        if batch.ids.mask == 0 {
            return batch.ids;
        }
        let placing =
            |variable, id| if variable == Variable::Score { score_of(id) } else { self.tier(batch.only(Ids::one(id))) };
        filter.run(&self.scorer.values, batch, &placing, |results| batch.ids.matching(results, holds))
    }

    /// Returns the items that pass the filter, and works out their scores only if the filter uses them.
    pub fn filtered_unscored(&self, ids: Ids, items: &Items) -> Ids {
        self.filtered(Batch::new(ids, items), |id| self.scorer.score(Batch::new(Ids::one(id), items)).unwrap_or(0.0))
    }

    /// Returns a mask of the entries that pass the filter. `entries` are at most 64 entries of the unfiltered list.
    pub fn filtered_entries(&self, entries: &[Entry], items: &Items) -> u64 {
        let Some(filter) = &self.filter else { return u64::MAX };
        let ids: SmallVec<[Id; GROUP]> = entries.iter().map(|entry| entry.id).collect();
        let placing = |variable, id| match variable {
            Variable::Score => {
                entries.iter().find(|entry| entry.id == id).map_or(NULL, |entry| score_of_key(entry.key))
            }
            _ => self.tier(Batch::new(Ids::one(id), items)),
        };
        let as_bits = |results: &Block| {
            results[..ids.len()].iter().rfold(0, |mask, result| mask << 1 | u64::from(holds(*result)))
        };
        filter.run_on_each(&self.scorer.values, &ids, items, &placing, as_bits)
    }

    /// Returns the key that a batch of one item has on the window's own list.
    pub fn own_key(&self, item: Batch<'_>) -> Key {
        self.scorer.own().key_of_one(item.only(self.parts.keep_visible(item.ids)))
    }

    fn tier(&self, item: Batch<'_>) -> f64 {
        let tiered = self.refinement.tier_keys.as_ref().zip(Some(self.own_key(item)).filter(|key| *key != UNLISTED));
        tiered.map_or(NULL, |(tier_keys, key)| tier_keys.tier(key) as f64)
    }
}

fn cost_of(formula: Option<&Evaluator<'_>>, refinement: &Refinement) -> Cost {
    let (arithmetic, values) = formula.map_or((0, 0), |formula| (formula.cost(), formula.values_read()));
    Cost { arithmetic, columns: values * refinement.earlier_periods as usize }
}

fn cost_of_scores(scorer: &Scorer<'_>, refinement: &Refinement) -> Cost {
    let columns = scorer.values.signals().len() * refinement.earlier_periods as usize;
    cost_of(scorer.formula(), refinement) + Cost { arithmetic: 0, columns }
}
