//! What time leaves for a board to do, and when it next will. No reply depends on how far that has got.

use super::Board;
use super::definition::MINUTE_MS;
use super::items::Items;
use super::lists::Slice;
use super::signals::Signal;
use super::windows::Window;
use crate::collections::{Budget, Id};

/// No timer runs while an AOF is replayed, and under a flood it gets too few turns. So each write does
/// more than it can leave behind: an item, a mark, a token, a counter and a journal entry, and for each window a cell
/// to take out of two running sums and free. An event leaves as much again in each of its segments.
const UNITS_PER_WRITE: usize = 10;
const UNITS_PER_WINDOW: usize = 6;
/// So many writes share the cost of finding that there is nothing to do.
const WRITES_TOGETHER: u64 = 32;
const COLUMNS_PER_UNIT: usize = 8;
/// A sweep visits every mark, so it waits until this share of them belongs to deleted items.
const DELETED_SHARE: usize = 16;
/// A long decay list loses an item every moment; caches are told this often at most.
const FADE_NOTICE_MS: i64 = 100;
/// Caches are told this often while the list is not ranked, which leaves the next fade unknown.
const BLIND_NOTICE_MS: i64 = 1_000;

impl Board {
    /// Brings items' visibility, their people and one window's sums up to the read time, and returns whether it got there.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, window: usize, budget: &mut Budget) -> bool {
        let Self { clock, catalog, windows, people, lists, lazy_free, items, .. } = self;
        let note_turn = |id| {
            lists.note_item(id);
            lists.note_item_in_all_segments(id);
        };
        (!catalog.visibility.has_turns(clock.read_time())
            || catalog.visibility.report_turns(clock.read_time(), budget, note_turn))
            && (people.is_empty()
                || people.catch_up(clock, lazy_free, budget, &mut |changed| {
                    (0..windows.len()).for_each(|window| lists.note_in(window, changed, items))
                }))
            && windows[window].catch_up(clock, lazy_free, budget, &mut |changed| lists.note_in(window, changed, items))
    }

    fn catch_up_all(&mut self, budget: &mut Budget) -> bool {
        (0..self.windows.len()).all(|window| {
            let is_done = self.catch_up(window, budget);
            self.windows[window].unlink_expired(&self.clock, &mut self.lazy_free);
            is_done
        })
    }

    /// Does the share of expiry that the writes since the last call owe.
    pub fn expire_for_writes(&mut self) {
        let writes = self.revision - self.expired_for;
        if writes >= WRITES_TOGETHER {
            self.expired_for = self.revision;
            let windows = self.windows.len() + self.people.all().len();
            let units = (UNITS_PER_WRITE + UNITS_PER_WINDOW * windows) * (1 + self.definition.segments.len());
            self.expire(&mut Budget::new(writes as usize * units));
        }
    }

    /// Returns whether it is done for now.
    pub(super) fn expire(&mut self, budget: &mut Budget) -> bool {
        self.catch_up_all(budget)
            && self.lazy_free.free(&mut self.items, budget)
            && self.purge_deleted(budget)
            && self.sweep_signals(budget)
            && self.deleted_versions.records.sweep(&self.clock, 0, budget)
            && self.windows.iter_mut().enumerate().all(|(at, window)| {
                window.sweep(&self.clock, &mut self.items, budget, &mut |changed, items| {
                    self.lists.note_in(at, changed, items)
                })
            })
            && self.segments.free_unheld(&mut self.items, budget)
            && self.catalog.index_fields(budget)
            && self.signals.iter_mut().all(|signal| signal.index_actors(&self.items, budget))
            && self.fill_histograms(budget)
    }

    /// Returns whether every histogram is complete.
    pub fn fill_histograms(&mut self, budget: &mut Budget) -> bool {
        self.signals.iter_mut().all(|signal| signal.fill_histogram(&self.items, &mut self.lazy_free, budget))
    }

    /// Takes deleted items out of the windows, and returns whether none is left.
    pub(super) fn purge_deleted(&mut self, budget: &mut Budget) -> bool {
        while self.items.has_unpurged() && budget.take() {
            self.items.purge_one(|id, items| {
                let of_people: usize =
                    self.people.all_mut().iter_mut().map(|entry| entry.window.remove_item(id, items)).sum();
                budget
                    .spend(of_people / COLUMNS_PER_UNIT + remove_sums(id, &mut self.signals, &mut self.windows, items));
            });
        }
        !self.items.has_unpurged()
    }

    fn sweep_signals(&mut self, budget: &mut Budget) -> bool {
        if self.segments.is_pruning() {
            if !self.segments.prune_sets(&mut self.items, budget) {
                return false;
            }
            // The toggles can now forget the sets that have become empty.
            self.signals.iter_mut().for_each(Signal::start_sweep);
        }
        while self.signals.iter_mut().all(|signal| signal.sweep(&self.clock, &mut self.items, budget))
            && self.people.sweep(self.clock.stored_time(), &mut self.items, budget)
            && self.sweep_segments(budget)
        {
            let Self { signals, people, segments, items, .. } = self;
            let deleted = items.unswept_references as usize;
            let visited = || {
                signals.iter().map(Signal::pair_count).sum::<usize>() + people.pair_count() + items.segment_item_count()
            };
            if deleted == 0 || deleted * DELETED_SHARE < visited() {
                return true;
            }
            items.unswept_references = 0;
            signals.iter_mut().for_each(Signal::start_sweep);
            people.start_sweep();
            segments.start_sweep();
        }
        false
    }

    /// Drops the sums that deleted items have in segments, and all sums of the segment names that were dropped.
    fn sweep_segments(&mut self, budget: &mut Budget) -> bool {
        let Self { segments, signals, windows, lists, items, .. } = self;
        while segments.is_sweeping() && budget.take() {
            if let Some(id) = segments.sweep_a_little(items) {
                items.segment_item(id).inspect(|found| lists.note_in_segment(found.segment, found.item, id));
                signals.iter_mut().for_each(|signal| signal.remove_item(id, items));
                budget.spend(1 + remove_sums(id, signals, windows, items));
            }
        }
        !segments.is_sweeping()
    }

    /// Does a slice of all that needs no client, and returns the server's time at which it next has work.
    /// A primary on the wall clock `announces_fades`, and so keeps its decay windows ranked.
    pub fn cron(&mut self, announces_fades: bool, slice: &mut Slice) -> i64 {
        let is_done = self.expire(&mut slice.budget) && {
            let (parts, lists, items) = self.parts_and_lists();
            let is_fading = |window| announces_fades && parts.decay(window).is_some_and(|decay| !decay.is_empty());
            lists.cron(is_fading, parts, items, slice)
        };
        // Lists may have been the last to hold some segment items.
        let is_done = is_done && self.segments.free_unheld(&mut self.items, &mut slice.budget);
        // Finishing a histogram leaves garbage.
        if is_done && self.lazy_free.is_empty() { self.lists.next_cron() } else { slice.clock_ms }
    }

    fn fading_windows(&self) -> impl Iterator<Item = usize> {
        (0..self.windows.len()).filter(|window| self.parts().decay(*window).is_some_and(|decay| !decay.is_empty()))
    }

    /// Returns the first time after the stored one at which time alone changes a reply.
    pub fn next_change(&self) -> i64 {
        let time = self.clock.stored_time();
        let signals = self.signals.iter().map(|signal| signal.next_change(&self.clock));
        let windows = self.windows.iter().chain(self.people.all().iter().map(|entry| &entry.window));
        let windows = windows.map(|window| window.next_change(&self.clock));
        let fades = self.fading_windows().map(|window| {
            let blind = time + BLIND_NOTICE_MS;
            let fade = self.lists.next_fade(window, self.parts()).map_or(blind, |fade| fade.max(time + FADE_NOTICE_MS));
            // An item can fade off a segment's list at any time, and only the window's own list is kept ranked.
            if self.definition.segments.is_empty() { fade } else { fade.min(blind) }
        });
        let minute = self.definition.has_time_field().then(|| time - time % MINUTE_MS + MINUTE_MS);
        signals.chain(windows).chain(fades).chain(minute).fold(self.catalog.visibility.next_change(time), i64::min)
    }

    /// Returns the stored time at which more memory can be given back.
    pub fn next_sweep(&self) -> i64 {
        let signals = self.signals.iter().map(|signal| signal.next_sweep(&self.clock));
        signals
            .chain(self.windows.iter().map(|window| window.next_sweep()))
            .chain(self.people.next_sweep())
            .fold(self.deleted_versions.records.next_sweep(), i64::min)
    }

    /// Returns whether it has replies that move without notice: decay scores, cooldown flags and journaled items.
    pub fn is_drifting(&self) -> bool {
        self.signals.iter().any(Signal::is_drifting) || self.fading_windows().next().is_some()
    }
}

/// Takes an item or a segment item out of every window, and returns the units of work that this took.
fn remove_sums(id: Id, signals: &mut [Signal], windows: &mut [Window], items: &mut Items) -> usize {
    let columns = windows.iter_mut().map(|window| window.remove_item(id, items)).sum::<usize>();
    let wipes = signals.iter_mut().map(|signal| signal.wipes.remove_item(id, items)).sum::<usize>();
    (columns + wipes) / COLUMNS_PER_UNIT
}
