//! This file has the upkeep that lists need between reads.

use super::cached_list::{CachedList, Extent};
use super::lists::{Cache, Lists, WindowLists, Work};
use super::reader::Reader;
use super::table::ListTable;
use crate::board::clock::NEVER;
use crate::board::items::Items;
use crate::board::lists::rank::{ChangeLog, Ranking};
use crate::board::lists::request::{ListId, Parts, Pause, Slice};
use crate::board::lists::score::{Fading, Source};
use crate::collections::Id;

impl Lists {
    /// Updates the windows' own whole lists, and drops idle lists. Returns true when no more work is due.
    ///
    /// A window for which `must_be_ranked` is true is ranked whole even with no reader, if there is room for that.
    /// The windows' sums must have caught up with the read time.
    pub fn cron(
        &mut self,
        must_be_ranked: impl Fn(usize) -> bool,
        parts: Parts<'_>,
        items: &mut Items,
        slice: &mut Slice,
    ) -> bool {
        let are_kept_up =
            (0..parts.windows.len()).all(|window| self.keep_up(window, must_be_ranked(window), parts, items, slice));
        let Some(cache) = self.0.as_deref_mut() else { return true };
        cache.count_own_bytes();
        let Cache { windows, table, trash, .. } = cache;
        let is_useful = |table: &ListTable, row, id: &ListId| is_useful(windows, table, row, id, parts);
        let is_done = are_kept_up && table.sweep(slice.clock_ms, is_useful, trash, &mut slice.budget);
        for window in windows.iter_mut().filter(|window| table.bytes() == 0 && !window.own.can_catch_up(&window.log)) {
            window.log.lose_readers();
        }
        is_done && trash.free(items, &mut slice.budget)
    }

    fn keep_up(
        &mut self,
        window: usize,
        must_be_ranked: bool,
        parts: Parts<'_>,
        items: &mut Items,
        slice: &mut Slice,
    ) -> bool {
        if self.0.is_none() && !must_be_ranked {
            return true;
        }
        let (id, mut read_at, mut has_whole) = (ListId::own(window, parts), 0, false);
        if let Some(Cache { windows, trash, .. }) = self.0.as_deref_mut() {
            windows[window].drop_own_unless_it_is(&id, trash);
            let WindowLists { log, own, .. } = &mut windows[window];
            own.drop_useless(log, trash);
            if must_be_ranked {
                own.read_at = slice.clock_ms;
            }
            if own.whole().is_some_and(|whole| whole.is_up_to_date(log)) {
                return true;
            }
            // A list that is up to date costs no time and keeps no item alive, so it stays however long it is idle.
            let is_behind = own.rankings().any(|ranking| !ranking.is_up_to_date(log));
            if is_behind && slice.clock_ms >= own.idle_at() && !own.is_pinned() {
                std::mem::take(own).discard(trash);
            }
            (read_at, has_whole) = (own.read_at, own.whole().is_some());
        }
        let source = &Source::new(parts, &id);
        // With room for twice as much, the list is not evicted again as soon as it is built.
        let is_wanted = has_whole || (must_be_ranked && 2 * Ranking::most_bytes(source, items) <= slice.room);
        if !is_wanted {
            return true;
        }
        let ranked = self.rank(Extent::Whole, source, &mut Work { items, slice, reader: &mut Reader::default() });
        // Upkeep is not a read, so it must not delay the time at which the list becomes idle.
        self.0.iter_mut().for_each(|cache| cache.windows[window].own.read_at = read_at);
        !matches!(ranked, Err(Pause::Work))
    }

    /// Returns the server's time at which `cron` next has work. A write or a read can bring that time forward.
    pub fn next_cron(&self) -> i64 {
        let Some(cache) = &self.0 else { return NEVER };
        let is_behind = |window: &&WindowLists| {
            !window.own.is_pinned() && window.own.rankings().any(|ranking| !ranking.is_up_to_date(&window.log))
        };
        let idle_times = cache.windows.iter().filter(is_behind).map(|window| window.own.idle_at());
        idle_times.chain(cache.table.next_sweep()).min().unwrap_or(NEVER)
    }

    /// Returns when the last listed item of a decay window fades, or `None` if the window has no whole ranking.
    pub fn next_fade(&self, window: usize, parts: Parts<'_>) -> Option<i64> {
        let tree = self.0.as_ref()?.windows[window].own.whole().filter(|whole| whole.is_built())?.tree();
        let fading = Fading::new(parts.decay(window)?, parts.clock.stored_time());
        let lowest = fading.lowest_listed();
        let listed = tree.count_while(|entry| entry.key >= lowest);
        let last = tree.runs(listed.saturating_sub(1)..listed).flatten().next();
        Some(last.map_or(NEVER, |last| fading.fades_at(last.key)))
    }

    /// Panics unless every ranking agrees with a recount.
    pub fn audit(&self, parts: Parts<'_>, items: &Items) {
        let Some(cache) = &self.0 else { return };
        cache.table.audit();
        let audit = |id: &ListId, (list, log): (&CachedList, &ChangeLog)| {
            list.rankings().for_each(|ranking| ranking.audit(&Source::new(parts, id), log, items));
        };
        for (window, WindowLists { own, log, own_edition: (period, now) }) in cache.windows.iter().enumerate() {
            let id = ListId::new(window, *period, true, *now, Default::default());
            if own.can_catch_up(log) && can_be_read(&id, parts) {
                audit(&id, (own, log));
            }
        }
        for (row, id, _) in cache.table.iter() {
            if is_useful(&cache.windows, &cache.table, row, id, parts)
                && let log = &cache.windows[id.window].log
                && cache.table.unlogged(row, log) == Some(0)
            {
                audit(id, cache.table.get(row, log));
            }
        }
    }
}

/// Returns true if the list in that row can catch up, and can still be read.
fn is_useful(windows: &[WindowLists], table: &ListTable, row: Id, id: &ListId, parts: Parts<'_>) -> bool {
    let Some(window) = windows.get(id.window) else { return false };
    let (list, log) = table.get(row, &window.log);
    table.unlogged(row, &window.log).is_some() && list.can_catch_up(log) && can_be_read(id, parts)
}

fn can_be_read(id: &ListId, parts: Parts<'_>) -> bool {
    parts.periods(id.window).contains(id.periods().start())
        && id.now == parts.now_in(id.window)
        && id.refinement().formulas().all(|formula| formula.is_current(parts))
}
