//! Bringing a list up to date for a reader.

use super::Board;
use super::definition::WindowKind;
use super::lists::{Batch, List, ListId, Need, Scorer, Slice, UNKNOWN, Wanted};
use super::query::Query;
use crate::collections::{Budget, GROUP};
use crate::refusal::Refusable;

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
        let has_moves = query.extras.is_some_and(|extras| extras.moves);
        let mut previous = has_moves.then(|| Box::new(Wanted::new(wanted.id.previous(), wanted.has_items)));
        if self.prepare(&mut wanted, previous.as_deref_mut(), query, slice).is_none() {
            if may_wait() {
                let lists = previous.as_deref().into_iter().chain([&wanted]);
                lists.for_each(|list| list.mark_as_awaited(&mut self.lists, slice.clock_ms));
                return Ok(None);
            }
            self.prepare_at_once(&mut wanted, previous.as_deref_mut(), query, slice);
        }
        let previous = previous
            .as_deref()
            .map(|previous| Box::new(List::new(previous, None, self.parts(), &self.lists, &self.items)));
        Ok(Some(read(&List::new(&wanted, previous.as_deref(), self.parts(), &self.lists, &self.items))))
    }

    /// The default list's first items, if they need no work. This is the commonest read, and `read_list` would add a tenth to it.
    #[inline(always)]
    pub fn ready_top(&mut self, count: usize, clock_ms: i64) -> Option<(usize, impl Iterator<Item = &[u8]>)> {
        let window = self.definition.default_window;
        let is_fading = matches!(self.definition.windows[window].kind, WindowKind::Decay { .. });
        let period =
            (!is_fading && self.catch_up(window, &mut Budget::new(0))).then(|| *self.parts().periods(window).end())?;
        let tree = self.lists.ready_own(window, (period, self.parts().now_in(window)), count, &self.items, clock_ms)?;
        Some((count.min(tree.len()), tree.runs(0..count).flatten().map(|entry| self.items.name(entry.id))))
    }

    #[cold]
    fn prepare_at_once(
        &mut self,
        wanted: &mut Wanted,
        previous: Option<&mut Wanted>,
        query: &Query<'_>,
        slice: &mut Slice,
    ) {
        self.catch_up_for(wanted, &mut Budget::unlimited());
        // One who counts instead does as much again toward the ranking, so that a run of them soon has it.
        let is_countable = query.need.is_countable() && wanted.is_countable();
        slice.budget = if is_countable { Budget::new(2 * self.items.count() / GROUP) } else { Budget::unlimited() };
        slice.is_urgent = true;
        self.prepare(wanted, previous, query, slice);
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
        previous: Option<&mut Wanted>,
        query: &Query<'_>,
        slice: &mut Slice,
    ) -> Option<()> {
        self.catch_up_for(wanted, &mut slice.budget).then_some(())?;
        let (parts, lists, items) = self.parts_and_lists();
        wanted.prepare(query.need, query.with_tiers, &parts, lists, items, slice)?;
        previous.map_or(Some(()), |previous| previous.prepare(Need::WHOLE, false, &parts, lists, items, slice))
    }

    /// The start of each period or step, oldest first, and the item's score in it.
    pub fn history(&mut self, window: usize, item: &[u8]) -> Refusable<Vec<(i64, f64)>> {
        let (id, list) = (self.items.find(item).unwrap_or(UNKNOWN), ListId::own(window, self.parts()));
        self.catalog.index_fields_of(id);
        let history = Scorer::new(self.parts(), &list).history(Batch::one(id, item, &self.items));
        history.ok_or_else(|| self.wrong_window(window, "only calendar and sliding windows have a history"))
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
