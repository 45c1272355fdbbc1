//! This file has all the lists that a board keeps, the logs that they catch up from, and the work that readers do on
//! them.

use super::cached_details::CachedDetails;
use super::cached_list::{CachedList, Extent};
use super::cached_totals::{CachedTotals, TotalsInputs};
use super::first_page::{FirstPage, LONGEST_PAGE};
use super::percentiles::percentile_keys;
use super::reader::{BuildQueue, Handle, Reader};
use super::table::ListTable;
use super::trash::Trash;
use crate::board::definition::Tiers;
use crate::board::items::{Holder, Items};
use crate::board::lists::rank::{ChangeLog, Ranking, WHOLE};
use crate::board::lists::request::{ListId, Need, Parts, Pause, SMALL_LIST_BYTES, Slice, Sliced, TierKeys, finished};
use crate::board::lists::score::{Scorer, Source, SumTable};
use crate::collections::{Budget, Id, footprint};

pub(super) struct WindowLists {
    pub log: ChangeLog,
    pub own: CachedList,
    pub own_edition: (i64, i64),
}

impl WindowLists {
    pub fn drop_own_unless_it_is(&mut self, id: &ListId, trash: &mut Trash) {
        if std::mem::replace(&mut self.own_edition, id.edition()) != id.edition() {
            std::mem::take(&mut self.own).discard(trash);
        }
    }
}

#[derive(Default)]
pub(super) struct Cache {
    pub windows: Vec<WindowLists>,
    pub table: ListTable,
    pub trash: Trash,
    /// The windows' own lists take this many bytes beyond their heads.
    pub own_bytes: usize,
    queue: BuildQueue,
    tier_eras: u64,
}

/// The cache is boxed, so that a board that nobody has read pays for only one pointer.
#[derive(Default)]
pub struct Lists(pub(super) Option<Box<Cache>>);

footprint!(Lists: 0);
footprint!(Cache: windows, table);
footprint!(WindowLists: log, own);

/// A `Ready` names a ranking that is up to date. It is valid until the board or its lists next change.
#[derive(Clone, Copy)]
pub struct Ready {
    pub handle: Handle,
    pub extent: Extent,
}

/// Work on a list changes these things, as well as the list itself.
pub struct Work<'a> {
    pub items: &'a mut Items,
    pub slice: &'a mut Slice,
    pub reader: &'a mut Reader,
}

impl Work<'_> {
    /// Adds to the budget the work that writes have undone since the last slice. Otherwise the read might never finish.
    fn allow_for_writes(&mut self, changed_items: usize, units_per_item: usize) {
        let units = changed_items.min(self.reader.writes) * units_per_item;
        self.slice.budget = Budget::new(self.slice.budget.left().saturating_add(units));
    }
}

impl Cache {
    #[cold]
    fn new(windows: usize) -> Box<Self> {
        let mut cache = Box::<Self>::default();
        cache.start_over(windows);
        cache
    }

    pub fn start_over(&mut self, windows: usize) {
        let start = self.windows.iter().map(|window| window.log.end() + 1).max().unwrap_or(0);
        let new =
            |_| WindowLists { log: ChangeLog::starting_at(start), own: CachedList::default(), own_edition: (0, 0) };
        for old in std::mem::replace(&mut self.windows, (0..windows).map(new).collect()) {
            old.own.discard(&mut self.trash);
        }
        self.table.segment_logs.lose_readers(None);
        self.table.sweep_soon();
        self.own_bytes = 0;
    }

    pub fn count_own_bytes(&mut self) {
        self.own_bytes = self.windows.iter().map(|window| window.own.bytes_beyond_head()).sum();
    }

    /// Finds or adds the list, runs `job` on it, and subtracts the list's growth from the slice's room.
    fn work_on(
        &mut self,
        source: &Source<'_>,
        work: &mut Work<'_>,
        job: impl FnOnce(&mut CachedList, &ChangeLog, &mut Trash, &mut BuildQueue, &mut Work<'_>) -> Sliced<()>,
    ) -> Sliced<Handle> {
        let Self { windows, table, trash, queue, .. } = self;
        let id = source.list;
        let cached = (!id.is_own())
            .then(|| table.find(id).unwrap_or_else(|| table.add(id, &mut windows[id.window].log, work.items.count())));
        if cached.is_none() {
            windows[id.window].drop_own_unless_it_is(id, trash);
        }
        let (WindowLists { log, own, .. }, handle) = (&mut windows[id.window], Handle { window: id.window, cached });
        let (list, log) = match cached {
            Some(row) => table.read(row, log),
            None => (own, log),
        };
        work.reader.used.push(handle);
        log.note_reader(source.candidates(work.items));
        list.read_at = work.slice.clock_ms;
        list.drop_useless(log, trash);
        let old_bytes = list.bytes();
        let result = job(list, log, trash, queue, work);
        work.slice.room = work.slice.room.saturating_sub(list.bytes().saturating_sub(old_bytes));
        match cached {
            Some(row) => table.update(row, id),
            None => self.count_own_bytes(),
        }
        result.map(|()| handle)
    }
}

/// Readers use these methods. The windows' sums must have caught up with the read time.
impl Lists {
    #[inline(always)]
    pub fn find(&self, id: &ListId) -> Option<Handle> {
        let cache = self.0.as_deref()?;
        if id.is_own() {
            (cache.windows[id.window].own_edition == id.edition()).then_some(Handle::own(id.window))
        } else {
            cache.table.find(id).map(|row| Handle { window: id.window, cached: Some(row) })
        }
    }

    #[inline(always)]
    pub fn get(&self, handle: Handle) -> (&CachedList, &ChangeLog) {
        let cache = self.0.as_deref().expect("a handle comes from the cache");
        let WindowLists { log, own, .. } = &cache.windows[handle.window];
        handle.cached.map_or((own, log), |row| cache.table.get(row, log))
    }

    #[inline(always)]
    fn get_mut(&mut self, handle: Handle) -> (&mut CachedList, &mut ChangeLog, &mut u64) {
        let cache = self.0.as_deref_mut().expect("a handle comes from the cache");
        let WindowLists { log, own, .. } = &mut cache.windows[handle.window];
        let (list, log) = match handle.cached {
            Some(row) => cache.table.read(row, log),
            None => (own, log),
        };
        (list, log, &mut cache.tier_eras)
    }

    pub fn ranking(&self, ready: Ready) -> (&Ranking, &ChangeLog) {
        let (list, log) = self.get(ready.handle);
        // Work for another list of the same read may have replaced the head by the whole list.
        (list.ranking(ready.extent).or(list.whole()).expect("a ranking that is ready exists"), log)
    }

    pub fn details(&self, handle: Handle) -> Option<&CachedDetails> {
        self.get(handle).0.details.as_deref()
    }

    /// Makes the logs of the list's segment complete, and returns false if the budget was not enough.
    #[inline(always)]
    pub fn catch_up_logs(&mut self, id: &ListId, items: &Items, budget: &mut Budget) -> bool {
        let (Some(segment), Some(cache)) = (id.segment, &mut self.0) else { return true };
        cache.table.segment_logs.catch_up(
            id.window,
            segment.id,
            &mut cache.windows[id.window].log,
            items.count(),
            budget,
        )
    }

    /// Notes that a read uses a list which needs no work.
    #[inline(always)]
    pub fn note_use(&mut self, handle: Handle, work: &mut Work<'_>) {
        self.get_mut(handle).0.read_at = work.slice.clock_ms;
        work.reader.used.push(handle);
    }

    /// Ends a slice. If the read is not over, the lists that it has used stay pinned until its `Reader` is dropped.
    #[inline(always)]
    pub fn end_slice(&mut self, reader: &mut Reader) {
        while let Some(handle) = reader.used.pop() {
            if reader.has_waited() {
                reader.keep(self.get_mut(handle).0.pin.get_or_insert_default());
            }
        }
    }

    /// Whether the first page of the window's own list is known to be right, with no look at the window or the log.
    #[inline(always)]
    pub fn use_settled_page(&mut self, window: usize, count: usize, revision: u64, time: i64, clock_ms: i64) -> bool {
        let Some(cache) = self.0.as_deref_mut() else { return false };
        let WindowLists { log, own, .. } = &mut cache.windows[window];
        own.read_at = clock_ms;
        own.first_page.answers(count, log)
            && own.first_page.settled.is_some_and(|(then, until)| then == revision && time < until)
    }

    /// Notes that only a write can change the first page of the window's own list before `until`.
    pub fn settle_own_page(&mut self, window: usize, revision: u64, until: i64) {
        self.get_mut(Handle::own(window)).0.first_page.settled = Some((revision, until));
    }

    #[inline(always)]
    pub fn first_page(&self, handle: Handle) -> &FirstPage {
        &self.get(handle).0.first_page
    }

    /// Makes the list's first page ready, unless a ranking needs work first.
    #[inline(always)]
    pub fn prepare_first_page(
        &mut self,
        id: &ListId,
        count: usize,
        parts: Parts<'_>,
        items: &Items,
        clock_ms: i64,
    ) -> Option<Handle> {
        let handle = self.find(id)?;
        let (list, log, _) = self.get_mut(handle);
        list.read_at = clock_ms;
        if !list.first_page.answers(count, log) {
            self.copy_first_page(handle, id, count, parts, items)?;
        }
        Some(handle)
    }

    #[inline(never)]
    fn copy_first_page(
        &mut self,
        handle: Handle,
        id: &ListId,
        count: usize,
        parts: Parts<'_>,
        items: &Items,
    ) -> Option<()> {
        let (list, log, _) = self.get_mut(handle);
        let extent = list.ready(Need::first(count), log, items)?;
        if count > LONGEST_PAGE {
            return None;
        }
        let mut page = std::mem::take(&mut list.first_page);
        page.copy(list.ranking(extent)?, count, &Scorer::new(parts, id), log, items);
        list.first_page = page;
        if let Some((cache, row)) = self.0.as_mut().zip(handle.cached) {
            cache.table.update(row, id);
        }
        Some(())
    }

    fn cache(&mut self, source: &Source<'_>) -> &mut Cache {
        self.0.get_or_insert_with(|| Cache::new(source.parts.windows.len()))
    }

    /// Builds the ranking, or brings it up to date. The ranking may then prove too short for the read.
    pub fn rank(&mut self, extent: Extent, source: &Source<'_>, work: &mut Work<'_>) -> Sliced<Ready> {
        let rank =
            |list: &mut CachedList, log: &ChangeLog, trash: &mut Trash, queue: &mut BuildQueue, work: &mut Work<'_>| {
                if let Extent::Head(depth) = extent {
                    // A head that is up to date is asked for again only because it has run short.
                    trash.discard(list.head.take_if(|head| head.depth() != depth || head.is_up_to_date(log)));
                }
                let ranking = list.ranking(extent);
                if ranking.is_none_or(|ranking| !ranking.is_built()) {
                    let has_room = work.slice.room > 0;
                    if !has_room && ranking.is_some_and(|ranking| ranking.bytes() > SMALL_LIST_BYTES) {
                        return Err(Pause::Memory);
                    }
                    let begins_long_list = ranking.is_none()
                        && extent == Extent::Whole
                        && Ranking::most_bytes(source, work.items) > SMALL_LIST_BYTES;
                    // With no room, even small lists are built one at a time, or a crowd of readers could fill the server.
                    let must_queue = (begins_long_list || !has_room) && !source.list.is_own() && !work.reader.is_urgent;
                    if must_queue && !queue.is_turn_of(work.reader) {
                        return Err(Pause::Queue);
                    }
                }
                if let Extent::Head(depth) = extent {
                    return advance(&mut list.head, depth, 0, source, log, work);
                }
                // Old rankings are freed first, so that they can't pile up.
                finished(list.whole.is_some() || trash.free(work.items, &mut work.slice.budget))?;
                advance(&mut list.whole, WHOLE, list.shortfalls, source, log, work)?;
                trash.discard(list.head.take());
                Ok(())
            };
        self.cache(source).work_on(source, work, rank).map(|handle| Ready { handle, extent })
    }

    /// Makes sure that the list's cached details include the items `ids`.
    pub fn fill_details(
        &mut self,
        ids: &[Id],
        with_scores: bool,
        source: &Source<'_>,
        work: &mut Work<'_>,
    ) -> Sliced<Handle> {
        self.cache(source).work_on(source, work, |list, log, _, _, work| {
            let details = list.details.get_or_insert_with(|| {
                work.reader.scans += 1;
                Box::new(CachedDetails::new(source.parts.signals.len(), log))
            });
            let dropped = details.drop_changed(log, &mut work.slice.budget).ok_or(Pause::Work)?;
            if work.slice.room == 0 && details.bytes() > SMALL_LIST_BYTES {
                // The details that are there may still be all that the read needs.
                let has_all = details.fill(ids, with_scores, source, work.items, &mut Budget::new(0));
                return if has_all { Ok(()) } else { Err(Pause::Memory) };
            }
            work.allow_for_writes(dropped, CachedDetails::units_per_item(with_scores, source));
            finished(details.fill(ids, with_scores, source, work.items, &mut work.slice.budget))
        })
    }

    /// Brings the list's cached totals up to date.
    pub fn add_up_totals(&mut self, source: &Source<'_>, work: &mut Work<'_>) -> Sliced<Handle> {
        let table = &SumTable::new(&source.scorer.values);
        self.cache(source).work_on(source, work, |list, log, _, _, work| {
            let inputs = TotalsInputs { source, table, items: work.items };
            let totals = list.totals.get_or_insert_with(|| {
                work.reader.scans += 1;
                Box::new(CachedTotals::new(inputs, log))
            });
            if work.slice.room == 0 && totals.bytes() > SMALL_LIST_BYTES {
                // The totals may be up to date already.
                return if totals.advance(inputs, log, 0, &mut Budget::new(0)) { Ok(()) } else { Err(Pause::Memory) };
            }
            finished(totals.advance(inputs, log, work.reader.writes, &mut work.slice.budget))
        })
    }

    pub fn totals(&self, handle: Handle) -> Option<&CachedTotals> {
        self.get(handle).0.totals.as_deref()
    }

    /// `own` must be the window's own list for the periods that are read.
    pub fn percentile_keys(&mut self, own: Ready, tiers: &Tiers, budget: &mut Budget) -> TierKeys {
        let (list, log, eras) = self.get_mut(own.handle);
        let tree = list.ranking(own.extent).expect("a ranking that is ready exists").tree();
        let keys = percentile_keys(tiers, tree, list.tier_keys.as_deref(), eras, log, budget);
        list.tier_keys = Some(Box::new(keys.clone()));
        keys
    }
}

fn advance(
    ranking: &mut Option<Box<Ranking>>,
    depth: usize,
    shortfalls: u32,
    source: &Source<'_>,
    log: &ChangeLog,
    work: &mut Work<'_>,
) -> Sliced<()> {
    let ranking = ranking.get_or_insert_with(|| {
        work.reader.scans += 1;
        Box::new(Ranking::new(depth, shortfalls, source, log, work.items, work.slice))
    });
    work.allow_for_writes(ranking.backlog(log).unwrap_or(0), ranking.units_per_write(source));
    let is_done = ranking.advance(source, log, work.items, &mut work.slice.budget);
    work.reader.scans += u32::from(ranking.take_rescan(work.items));
    finished(is_done)
}

impl Holder for Lists {
    fn list_held(&self, held: &mut Vec<Id>) {
        let Some(cache) = &self.0 else { return };
        cache.trash.list_held(held);
        let own = cache.windows.iter().map(|window| &window.own);
        own.chain(cache.table.iter().map(|(.., list)| list)).for_each(|list| list.list_held(held));
    }
}
