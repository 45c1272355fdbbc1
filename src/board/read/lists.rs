//! Bringing a list up to date for a reader.

use std::ops::Range;

use super::query::Query;
use crate::board::Board;
use crate::board::definition::WindowKind;
use crate::board::items::{Entry, Items, for_each_named};
use crate::board::lists::{Batch, List, ListId, Need, Scorer, Slice, UNKNOWN, Wanted, score_of_key};
use crate::collections::{Budget, GROUP, RankTree};
use crate::refusal::Refusable;

pub struct Top<'a> {
    pub len: usize,
    tree: &'a RankTree<Entry>,
    items: &'a Items,
}

impl Top<'_> {
    /// With each one's name and score.
    #[inline(always)]
    pub fn for_each(&self, mut each: impl FnMut(&[u8], f64)) {
        for_each_named(self.tree, 0..self.len, self.items, |entry, name| each(name, score_of_key(entry.key)));
    }
}

impl Board {
    /// Hands `read` the list. `None` if the slice was too short and the reader may wait; asking again goes on from there.
    #[inline(always)]
    pub fn read_list<T>(
        &mut self,
        query: &Query<'_>,
        slice: &mut Slice,
        may_wait: impl FnOnce() -> bool,
        read: impl FnOnce(&List<'_>) -> T,
    ) -> Refusable<Option<T>> {
        let mut wanted = self.choose_list(query)?;
        let mut companion = query.extras.and_then(|extras| match extras.trail {
            Some(_) if query.with_tiers => Some(Box::new(Wanted::new(wanted.id.for_tiers(), true))),
            _ => extras.moves.then(|| Box::new(Wanted::new(wanted.id.previous(), wanted.has_items))),
        });
        if self.prepare(&mut wanted, companion.as_deref_mut(), query, slice).is_none() {
            if may_wait() {
                let lists = companion.as_deref().into_iter().chain([&wanted]);
                lists.for_each(|list| list.mark_as_awaited(&mut self.lists, slice.clock_ms));
                return Ok(None);
            }
            self.prepare_at_once(&mut wanted, companion.as_deref_mut(), query, slice);
        }
        let companion = companion
            .as_deref()
            .map(|companion| Box::new(List::new(companion, None, self.parts(), &self.lists, &self.items)));
        Ok(Some(read(&List::new(&wanted, companion.as_deref(), self.parts(), &self.lists, &self.items))))
    }

    /// The default list's first items, if they need no work. This is the commonest read, and `read_list` would add a tenth to it.
    #[inline(always)]
    pub fn ready_top(&mut self, count: usize, clock_ms: i64) -> Option<Top<'_>> {
        let window = usize::from(self.definition.default_window);
        let is_fading = matches!(self.definition.windows[window].kind, WindowKind::Decay { .. });
        let period =
            (!is_fading && self.catch_up(window, &mut Budget::new(0))).then(|| *self.parts().periods(window).end())?;
        let tree = self.lists.ready_own(window, (period, self.parts().now_in(window)), count, &self.items, clock_ms)?;
        Some(Top { len: count.min(tree.len()), tree, items: &self.items })
    }

    #[cold]
    fn prepare_at_once(
        &mut self,
        wanted: &mut Wanted,
        companion: Option<&mut Wanted>,
        query: &Query<'_>,
        slice: &mut Slice,
    ) {
        self.catch_up_for(wanted, &mut Budget::unlimited());
        // One who counts instead does as much again toward the ranking, so that a run of them soon has it.
        let is_countable = query.need.is_countable() && wanted.is_countable();
        slice.budget = if is_countable { Budget::new(2 * self.items.count() / GROUP) } else { Budget::unlimited() };
        slice.is_urgent = true;
        self.prepare(wanted, companion, query, slice);
    }

    /// Says whether all that the list is worked out from is up to date.
    #[inline(always)]
    fn catch_up_for(&mut self, wanted: &Wanted, budget: &mut Budget) -> bool {
        let fields = &self.catalog.fields;
        let lacks_fields =
            !fields.are_indexed() && wanted.uses_fields(&self.definition, |field| !fields.column(field).is_indexed);
        self.catch_up(wanted.id.window, budget) && (!lacks_fields || self.catalog.index_fields(budget))
    }

    /// Does as much as the slice allows. `None` if that is not all.
    #[inline(always)]
    fn prepare(
        &mut self,
        wanted: &mut Wanted,
        companion: Option<&mut Wanted>,
        query: &Query<'_>,
        slice: &mut Slice,
    ) -> Option<()> {
        self.catch_up_for(wanted, &mut slice.budget).then_some(())?;
        let (parts, lists, items) = self.parts_and_lists();
        wanted.prepare(query.need, query.with_tiers, &parts, lists, items, slice)?;
        let with_tiers = wanted.id.refinement().trail.is_some();
        companion.map_or(Some(()), |companion| companion.prepare(Need::WHOLE, with_tiers, &parts, lists, items, slice))
    }

    /// The start of each period or step, oldest first, and the item's score in it.
    pub fn history(&mut self, window: usize, item: &[u8]) -> Refusable<Vec<(i64, f64)>> {
        let (id, list) = (self.items.find(item).unwrap_or(UNKNOWN), ListId::own(window, self.parts()));
        self.catalog.index_fields_of(id);
        let history = Scorer::new(self.parts(), &list).history(Batch::one(id, item, &self.items));
        history.ok_or_else(|| self.wrong_window(window, "only calendar and sliding windows have a history"))
    }

    /// Gets the signal ready for `actors_of`, and says whether the budget was enough.
    pub fn index_actors(&mut self, signal: usize, budget: &mut Budget) -> bool {
        self.signals[signal].index_actors(&self.items, budget)
    }

    /// Who has a state on the item, newest first, each with that state and its time.
    pub fn actors_of(&self, signal: usize, item: &[u8], positions: Range<usize>) -> Vec<(&[u8], i64, Option<i64>)> {
        self.items.find(item).map(|id| self.signals[signal].actors_of(id, positions)).unwrap_or_default()
    }

    /// What reads have made it keep, beyond its windows' own lists.
    pub fn cached_bytes(&self) -> usize {
        self.lists.cached_bytes()
    }

    pub fn drop_lists(&mut self) {
        self.lists.start_over(self.windows.len());
    }

    /// Evicts cached lists down to `max_bytes`, and says whether it has done all it can.
    pub fn evict_lists(&mut self, max_bytes: usize, slice: &mut Slice) -> bool {
        self.lists.evict(max_bytes, &mut self.items, slice)
    }
}
