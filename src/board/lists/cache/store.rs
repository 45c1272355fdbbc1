//! All the lists that a board keeps, and the logs that they catch up from.

use super::kept::{Extent, Kept, Work};
use super::table::Cache;
use crate::board::clock::NEVER;
use crate::board::definition::Tiers;
use crate::board::items::{Holder, Items, LazyFree};
use crate::board::lists::rank::{ChangeLog, Ranking};
use crate::board::lists::request::{Entry, ListId, Need, Parts, Slice, Start, TierKeys};
use crate::board::lists::score::{Fading, Source};
use crate::board::windows::Changed;
use crate::collections::{Budget, Id, RankTree, footprint};

struct WindowLists {
    log: ChangeLog,
    own: Kept,
    own_edition: (i64, i64),
}

impl WindowLists {
    fn drop_own_unless_it_is(&mut self, list: &ListId, garbage: &mut LazyFree) {
        if std::mem::replace(&mut self.own_edition, list.edition()) != list.edition() {
            std::mem::take(&mut self.own).discard(garbage);
        }
    }
}

/// Where a ranking that meets a reader's need is, until the board or its lists next change.
#[derive(Clone, Copy)]
pub struct Ready {
    /// In the cache. `None` for a window's own list.
    slot: Option<Id>,
    extent: Extent,
}

#[derive(Default)]
struct Store {
    windows: Vec<WindowLists>,
    cache: Cache,
    /// Apart from the board's, so that a reader who frees an old ranking doesn't wait for a day's marks.
    garbage: LazyFree,
    tier_eras: u64,
}

/// Boxed, so that a board that nobody has read pays for one pointer.
#[derive(Default)]
pub struct Lists(Option<Box<Store>>);

footprint!(Lists: 0);
footprint!(Store: windows, cache);
footprint!(WindowLists: log, own);

impl Store {
    #[cold]
    fn new(windows: usize) -> Box<Self> {
        let mut store = Box::<Self>::default();
        store.start_over(windows);
        store
    }

    fn start_over(&mut self, windows: usize) {
        let start = self.windows.iter().map(|window| window.log.end() + 1).max().unwrap_or(0);
        let new = |_| WindowLists { log: ChangeLog::starting_at(start), own: Kept::default(), own_edition: (0, 0) };
        for old in std::mem::replace(&mut self.windows, (0..windows).map(new).collect()) {
            old.own.discard(&mut self.garbage);
        }
        self.cache.sweep_soon();
    }

    fn prepare(
        &mut self,
        list: &ListId,
        need: Need<'_>,
        parts: &Parts<'_>,
        items: &mut Items,
        slice: &mut Slice,
    ) -> Option<Ready> {
        let Self { windows, cache, garbage, .. } = self;
        let (window, clock_ms) = (&mut windows[list.window], slice.clock_ms);
        let (slot, kept) = if list.is_own() {
            window.drop_own_unless_it_is(list, garbage);
            (None, &mut window.own)
        } else {
            let (slot, kept) = cache.open(list);
            (Some(slot), kept)
        };
        kept.read_at = clock_ms;
        // A roll-up can have work left that the log doesn't show.
        if let Some(extent) = kept.ready(need, &window.log, items).filter(|_| list.refinement().rollup.is_none()) {
            return Some(Ready { slot, extent });
        }
        let source = &Source::new(*parts, list);
        let mut prepare = |kept: &mut Kept, is_free: bool| {
            let may_begin_whole = is_free || slice.is_urgent;
            kept.prepare(need, &mut Work { source, log: &mut window.log, items, garbage, slice, may_begin_whole })
        };
        let extent = match slot {
            Some(slot) => cache.work_on(slot, list, clock_ms, prepare),
            None => prepare(&mut window.own, true),
        };
        Some(Ready { slot, extent: extent? })
    }

    /// Keeps up a whole ranking that is in use, and drops what has fallen behind and is not.
    fn keep_up(&mut self, list: &ListId, parts: Parts<'_>, items: &mut Items, slice: &mut Slice) -> bool {
        let WindowLists { log, own, .. } = &mut self.windows[list.window];
        own.drop_useless(log, &mut self.garbage);
        if own.rankings().all(|ranking| ranking.is_up_to_date(log)) {
            return true;
        }
        if slice.clock_ms >= own.idle_at() {
            std::mem::take(own).discard(&mut self.garbage);
        }
        let source = &Source::new(parts, list);
        let garbage = &mut self.garbage;
        own.whole().is_none()
            || own
                .prepare(Need::Ranks(1), &mut Work { source, log, items, garbage, slice, may_begin_whole: true })
                .is_some()
    }
}

/// What writes and time tell the lists.
impl Lists {
    /// Whether any list would hear of a change.
    pub fn are_listening(&self) -> bool {
        self.0.as_ref().is_some_and(|store| store.windows.iter().any(|window| window.log.is_read()))
    }

    /// For any change to the item that a reader could see.
    pub fn note_item(&mut self, id: Id) {
        if let Some(store) = &mut self.0 {
            store.windows.iter_mut().for_each(|window| window.log.push(id));
        }
    }

    pub fn note_in(&mut self, window: usize, changed: Changed) {
        let Some(log) = self.0.as_mut().map(|store| &mut store.windows[window].log).filter(|log| log.is_read()) else {
            return;
        };
        match changed {
            Changed::Some(ids) => ids.iter().for_each(|id| log.push(id)),
            Changed::All => log.lose_readers(),
        }
    }

    /// For when anything may have changed, even the number of windows.
    pub fn start_over(&mut self, windows: usize) {
        if let Some(store) = &mut self.0 {
            store.start_over(windows);
        }
    }
}

/// What readers ask of them. The windows' sums must have caught up with the read time.
impl Lists {
    /// `None` if the slice was too short.
    pub fn prepare(
        &mut self,
        list: &ListId,
        need: Need<'_>,
        parts: &Parts<'_>,
        items: &mut Items,
        slice: &mut Slice,
    ) -> Option<Ready> {
        self.0.get_or_insert_with(|| Store::new(parts.windows.len())).prepare(list, need, parts, items, slice)
    }

    /// The window's own ranking, if it has its first `count` items as it stands.
    #[inline(always)]
    pub fn ready_own(
        &mut self,
        window: usize,
        edition: (i64, i64),
        count: usize,
        items: &Items,
        clock_ms: i64,
    ) -> Option<&RankTree<Entry>> {
        let WindowLists { log, own, own_edition } = &mut self.0.as_deref_mut()?.windows[window];
        let extent =
            own.ready(Need::Page { start: Start::Offset(0), count }, log, items).filter(|_| *own_edition == edition)?;
        own.read_at = clock_ms;
        own.ranking(extent).map(Ranking::tree)
    }

    pub fn has_cached(&self, list: &ListId) -> bool {
        self.0.as_ref().is_some_and(|store| store.cache.has(list))
    }

    /// For a ranking that its reader will need again, once another is ready too.
    pub fn mark_as_awaited(&mut self, ready: Ready, clock_ms: i64) {
        if let Some((store, slot)) = self.0.as_mut().zip(ready.slot) {
            store.cache.get_mut(slot).mark_as_awaited(clock_ms);
        }
    }

    /// `own` is the window's own list for the periods in question.
    pub fn percentile_keys(
        &mut self,
        window: usize,
        own: Ready,
        tiers: &Tiers,
        budget: &mut Budget,
    ) -> Option<TierKeys> {
        let Store { windows, cache, tier_eras, .. } = self.0.as_deref_mut()?;
        let WindowLists { log, own: current, .. } = &mut windows[window];
        let kept = own.slot.map_or(current, |slot| cache.get_mut(slot));
        let keys = TierKeys::by_percentile(
            tiers,
            kept.ranking(own.extent)?.tree(),
            kept.tier_keys.as_deref(),
            tier_eras,
            log,
            budget,
        );
        kept.tier_keys = Some(Box::new(keys.clone()));
        Some(keys)
    }

    pub fn ranking(&self, window: usize, ready: Ready) -> Option<(&Ranking, &ChangeLog)> {
        let store = self.0.as_ref()?;
        let WindowLists { log, own, .. } = &store.windows[window];
        Some((ready.slot.map_or(own, |slot| store.cache.get(slot)).ranking(ready.extent)?, log))
    }

    /// When the last listed item of a decay window fades, as of its latest ranking. `None` if it has none.
    pub fn next_fade(&self, window: usize, parts: Parts<'_>) -> Option<i64> {
        let tree = self.0.as_ref()?.windows[window].own.whole().filter(|whole| whole.is_built())?.tree();
        let fading = Fading::new(parts.decay(window)?);
        let lowest = fading.lowest_listed(parts.clock.stored_time());
        let listed = tree.count_while(|entry| entry.key >= lowest);
        Some(
            tree.runs(listed.saturating_sub(1)..listed)
                .flatten()
                .next()
                .map_or(NEVER, |last| fading.fades_at(last.key)),
        )
    }
}

/// Their own housekeeping.
impl Lists {
    pub fn cached_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |store| store.cache.bytes())
    }

    /// Says whether it has done all it can.
    pub fn evict(&mut self, max_bytes: usize, items: &mut Items, slice: &mut Slice) -> bool {
        let Some(Store { cache, garbage, .. }) = self.0.as_deref_mut() else { return true };
        cache.evict(max_bytes, slice.clock_ms, garbage, &mut slice.budget) && garbage.free(items, &mut slice.budget)
    }

    /// Says whether it is done for now. The windows' sums must have caught up with the read time.
    pub fn cron(&mut self, parts: Parts<'_>, items: &mut Items, slice: &mut Slice) -> bool {
        let Some(store) = self.0.as_deref_mut() else { return true };
        let are_kept_up = (0..store.windows.len()).all(|window| {
            let list = ListId::own(window, parts);
            store.windows[window].drop_own_unless_it_is(&list, &mut store.garbage);
            store.keep_up(&list, parts, items, slice)
        });
        let Store { windows, cache, garbage, .. } = store;
        let is_useful = |list: &ListId, kept: &Kept| is_useful(windows, list, kept, parts);
        let is_done = are_kept_up && cache.sweep(slice.clock_ms, is_useful, garbage, &mut slice.budget);
        for window in windows.iter_mut().filter(|window| cache.bytes() == 0 && window.own.rankings().next().is_none()) {
            window.log.lose_readers();
        }
        is_done && garbage.free(items, &mut slice.budget)
    }

    /// The server's time at which `cron` next has work, unless a write or a read gives it some.
    pub fn next_cron(&self) -> i64 {
        let Some(store) = &self.0 else { return NEVER };
        let is_behind =
            |window: &&WindowLists| window.own.rankings().any(|ranking| !ranking.is_up_to_date(&window.log));
        let idle_times = store.windows.iter().filter(is_behind).map(|window| window.own.idle_at());
        idle_times.chain(store.cache.next_sweep()).min().unwrap_or(NEVER)
    }

    /// Panics unless every ranking agrees with a recount.
    pub fn audit(&self, parts: Parts<'_>, items: &Items) {
        let Some(store) = &self.0 else { return };
        store.cache.audit();
        let own = store.windows.iter().enumerate();
        let own = own.map(|(window, WindowLists { own, own_edition: (period, now), .. })| {
            (ListId::new(window, *period, true, *now, Default::default()), own)
        });
        for (list, kept) in own.chain(store.cache.iter().map(|(list, kept)| (list.clone(), kept))) {
            if is_useful(&store.windows, &list, kept, parts) {
                let (source, log) = (Source::new(parts, &list), &store.windows[list.window].log);
                kept.rankings().for_each(|ranking| ranking.audit(&source, log, items));
            }
        }
    }
}

/// Whether the list can still be read, and can catch up.
fn is_useful(windows: &[WindowLists], list: &ListId, kept: &Kept, parts: Parts<'_>) -> bool {
    windows.get(list.window).is_some_and(|window| kept.rankings().any(|ranking| ranking.backlog(&window.log).is_some()))
        && parts.periods(list.window).contains(list.periods().start())
        && list.now == parts.now_in(list.window)
        && list.refinement().formulas().all(|formula| formula.is_current(parts))
}

impl Holder for Lists {
    fn list_held(&self, held: &mut Vec<Id>) {
        let Some(store) = &self.0 else { return };
        store.garbage.list_held(held);
        let own = store.windows.iter().map(|window| &window.own);
        own.chain(store.cache.iter().map(|(_, kept)| kept)).for_each(|kept| kept.list_held(held));
    }
}
