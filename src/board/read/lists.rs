//! This file brings a list up to date for a reader.

use super::fill::Fills;
use super::query::Query;
use crate::board::Board;
use crate::board::lists::{
    Batch, Eviction, Fading, GroupBy, Handle, List, ListId, ListMemory, Need, Pause, Plan, PreparedList, Reader,
    Scorer, Slice, Sliced, Top, UNKNOWN, Work, finished,
};
use crate::collections::Budget;
use crate::refusal::{Code, Refusable, Refusal};

/// A read that can't wait works in steps of this many units, between which its memory is checked.
const URGENT_STEP: usize = 2_048;

/// This names a window's current list by the only options that `ready_top` knows.
#[derive(Clone, Copy)]
pub struct PlainList<'a> {
    pub window: usize,
    pub tags: &'a [&'a [u8]],
    pub segment: Option<[&'a [u8]; 2]>,
}

impl PlainList<'_> {
    #[inline(always)]
    fn is_own(self) -> bool {
        self.tags.is_empty() && self.segment.is_none()
    }
}

struct ReadLists {
    main: PreparedList,
    /// The companion is the earlier periods' list for `MOVES`, or the window's own list for details of an actor's
    /// items.
    companion: Option<Box<PreparedList>>,
    fills: Option<Box<Fills>>,
}

impl Board {
    /// Passes the list and its plan to `read`, unless the read must pause.
    /// A paused read resumes with the same `reader`.
    #[inline(always)]
    pub fn read_list<T>(
        &mut self,
        query: &Query<'_>,
        reader: &mut Reader,
        slice: &mut Slice,
        may_wait: impl FnOnce() -> bool,
        read: impl FnOnce(&List<'_>, Plan) -> T,
    ) -> Refusable<Sliced<T>> {
        let main = self.choose_list(query)?;
        let companion = query.extras.and_then(|extras| match extras.trail {
            Some(_) if query.with_details => Some(Box::new(PreparedList::new(main.id.for_tiers(), true))),
            _ => extras.moves.then(|| Box::new(PreparedList::new(main.id.previous(), main.has_items))),
        });
        let with_fills = query.extras.filter(|extras| !extras.fills.is_empty());
        let fills = with_fills.map(|extras| self.choose_fills(query, extras).map(Box::new)).transpose()?;
        let mut lists = ReadLists { main, companion, fills };
        if let Err(pause) = self.prepare(&mut lists, query, reader, slice) {
            if may_wait() {
                reader.note_wait(self.revision);
                self.lists.end_slice(reader);
                return Ok(Err(pause));
            }
            self.prepare_at_once(&mut lists, query, reader, slice)?;
        }
        self.lists.end_slice(reader);
        reader.note_success();
        let companion = lists.companion.as_deref().map(|companion| Box::new(self.list(companion, None)));
        lists.fills.iter().try_for_each(|fills| fills.check_depth())?;
        let filled = lists.fills.as_deref().map(|fills| self.filled(&lists.main, fills));
        let mut list = self.list(&lists.main, companion.as_deref());
        list.filled = filled.as_ref();
        Ok(Ok(read(&list, lists.main.plan())))
    }

    #[inline(always)]
    pub(super) fn list<'a>(&'a self, prepared: &'a PreparedList, companion: Option<&'a List<'a>>) -> List<'a> {
        List::new(prepared, companion, self.parts(), &self.lists, &self.items)
    }

    /// Returns the first items of a window's current list, if they need no work. This is the commonest read.
    #[inline(always)]
    pub fn ready_top(&mut self, plain: PlainList<'_>, count: usize, clock_ms: i64) -> Option<Top<'_>> {
        let (window, time) = (plain.window, self.clock.read_time());
        let handle = if plain.is_own() && self.lists.use_settled_page(window, count, self.revision, time, clock_ms) {
            Handle::own(window)
        } else {
            self.prepare_top(plain, count, clock_ms)?
        };
        let fading = self.windows[window].as_decay().map(|decay| Fading::new(decay, time));
        Some(self.lists.first_page(handle).top(count, fading))
    }

    #[inline(never)]
    fn prepare_top(
        &mut self,
        plain @ PlainList { window, tags, segment }: PlainList<'_>,
        count: usize,
        clock_ms: i64,
    ) -> Option<Handle> {
        if !self.catch_up(window, &mut Budget::new(0)) {
            return None;
        }
        let segment = self.choose_segment(window, segment).ok()?;
        let (parts, lists, items) = self.parts_and_lists();
        let mut id = ListId::own(window, parts);
        id.segment = segment;
        if !tags.is_empty() {
            id.tags = parts.catalog.tags.find(tags)?;
        }
        if !lists.catch_up_logs(&id, items, &mut Budget::new(0)) {
            return None;
        }
        let handle = lists.prepare_first_page(&id, count, parts, items, clock_ms)?;
        if plain.is_own() {
            let until = self.next_change();
            self.lists.settle_own_page(window, self.revision, until);
        }
        Some(handle)
    }

    #[cold]
    fn prepare_at_once(
        &mut self,
        lists: &mut ReadLists,
        query: &Query<'_>,
        reader: &mut Reader,
        slice: &mut Slice,
    ) -> Refusable<()> {
        // No other command runs before the excess is evicted, so this read may use the memory of the board's other
        // lists.
        slice.room = slice.room.saturating_add(self.lists.memory().disposable);
        reader.is_urgent = true;
        loop {
            slice.budget = Budget::new(URGENT_STEP);
            let result = self.prepare(lists, query, reader, slice);
            self.lists.end_slice(reader);
            match result {
                Ok(()) => return Ok(()),
                Err(Pause::Work | Pause::Queue) => {}
                Err(Pause::Memory) => {
                    *reader = Reader::default();
                    return Err(no_room_for_list());
                }
            }
        }
    }

    /// Updates the sums, indexes and logs that the list depends on.
    #[inline(always)]
    pub(super) fn catch_up_for(&mut self, id: &ListId, query: &Query<'_>, budget: &mut Budget) -> Sliced<()> {
        let fields = &self.catalog.fields;
        let lacks = |field: usize| !fields.column(field).is_indexed;
        let group_by = query.extras.and_then(|extras| self.find_grouping(extras.group_by?).ok());
        let lacks_fields = !fields.are_indexed()
            && (id.uses_fields(&self.definition, lacks)
                || matches!(group_by, Some(GroupBy::Field(field)) if lacks(field)));
        finished(
            self.catch_up(id.window, budget)
                && (!lacks_fields || self.catalog.index_fields(budget))
                && (!query.needs_histograms || self.fill_histograms(budget))
                && self.lists.catch_up_logs(id, &self.items, budget),
        )
    }

    /// Does as much work on the read's lists as the slice allows.
    #[inline(always)]
    fn prepare(
        &mut self,
        read: &mut ReadLists,
        query: &Query<'_>,
        reader: &mut Reader,
        slice: &mut Slice,
    ) -> Sliced<()> {
        let ReadLists { main, companion, fills } = read;
        if let Some(fills) = fills {
            return self.prepare_filled(main, fills, query, reader, slice);
        }
        self.catch_up_for(&main.id, query, &mut slice.budget)?;
        match query.need {
            Need::Totals(Some(_)) => return Ok(()),
            // A period's total includes a deleted item until that is purged.
            Need::Totals(None) if main.has_ready_totals(self.parts()) => {
                return finished(self.purge_deleted(&mut slice.budget));
            }
            Need::Totals(None) => {
                let (parts, lists, items) = self.parts_and_lists();
                return main.prepare_totals(parts, lists, &mut Work { items, slice, reader });
            }
            _ => {}
        }
        // If the main list's one rank may be counted, so may its rank on the other lists.
        let ranks = if query.need.is_countable() && main.id.is_countable() { query.need } else { Need::Whole };
        let is_of_actor = main.id.refinement().trail.is_some();
        let (parts, lists, items) = self.parts_and_lists();
        let work = &mut Work { items, slice, reader };
        main.prepare(query.need, query.with_details.then_some(ranks), parts, lists, work)?;
        if let Some(companion) = companion {
            companion.prepare(ranks, is_of_actor.then_some(ranks), parts, lists, work)?;
        }
        if !query.with_details {
            return Ok(());
        }
        let may_be_unlisted = is_of_actor || matches!(query.need, Need::Ranks(_));
        let describing = if is_of_actor { companion.as_deref().unwrap_or(main) } else { &*main };
        if describing.has_costly_details(query.need.rows(), may_be_unlisted, parts) {
            let ids = List::new(main, None, parts, lists, work.items).ids(query.need);
            let describing = if is_of_actor { companion.as_deref_mut().unwrap_or(main) } else { main };
            describing.prepare_details(&ids, may_be_unlisted, parts, lists, work)?;
        }
        Ok(())
    }

    /// Gets the board ready for `history`, since a window's score may use people. Returns false if the budget was not enough.
    pub fn prepare_history(&mut self, window: usize, budget: &mut Budget) -> bool {
        self.people.is_empty() || self.catch_up(window, budget)
    }

    /// Returns the start of each period or step, oldest first, and the item's score in it.
    pub fn history(&mut self, window: usize, item: &[u8], segment: Option<[&[u8]; 2]>) -> Refusable<Vec<(i64, f64)>> {
        let (id, mut list) = (self.items.find(item).unwrap_or(UNKNOWN), ListId::own(window, self.parts()));
        list.segment = self.choose_segment(window, segment)?;
        self.catalog.index_fields_of(id);
        let history = Scorer::new(self.parts(), &list).history(Batch::one(id, item, &self.items));
        history.ok_or_else(|| self.wrong_window(window, "only calendar and sliding windows have a history"))
    }

    pub fn list_memory(&self) -> ListMemory {
        self.lists.memory()
    }

    pub fn drop_lists(&mut self) {
        self.lists.start_over(self.windows.len());
    }

    /// Frees up to about `bytes`, as far as the budget allows. Returns false if there was nothing to free.
    pub fn evict_lists(&mut self, eviction: Eviction, bytes: usize, budget: &mut Budget) -> bool {
        self.lists.evict(eviction, bytes, &mut self.items, budget)
    }
}

#[cold]
pub fn no_room_for_list() -> Refusal {
    let cause = "this read needs more memory than 'maxmemory' leaves for lists; a short first page needs none";
    Refusal::new(Code::Oom, cause)
}
