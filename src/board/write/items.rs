//! Writes other than events: changing and deleting items, and clearing windows.

use crate::board::Board;
use crate::board::catalog::{MAX_FEEDS, Update, merge};
use crate::board::clock::NEVER;
use crate::board::definition::WindowKind;
use crate::board::periods::PeriodChoice;
use crate::board::signals::Tracker;
use crate::board::windows::{ALL_TIME, Changed};
use crate::collections::Id;
use crate::refusal::{Refusable, invalid};

/// A command that deletes thousands of items would hold the server if it also took them out of every period.
const MOST_OWED_FOR_DELETING: u64 = 256;

impl Board {
    /// Returns whether it changed anything. `None` if the item has seen that version already.
    pub fn update(&mut self, item: &[u8], update: &Update<'_>) -> Option<bool> {
        let known = self.items.find(item);
        if self.has_newer_version(item, known, update) {
            return None;
        }
        let changes = self.catalog.would_change(known, update);
        if changes {
            self.edit_named(item, |board, id| {
                board.catalog.update(id, update, &mut board.items);
                board.lists.note_item_in_all_segments(id);
            });
        }
        Some(changes)
    }

    pub fn is_outdated(&self, item: &[u8], update: &Update<'_>) -> bool {
        self.has_newer_version(item, self.items.find(item), update)
    }

    fn has_newer_version(&self, item: &[u8], known: Option<Id>, update: &Update<'_>) -> bool {
        self.catalog.is_outdated(known, update) || self.deleted_versions.refuse(item, update, &self.clock)
    }

    /// Returns what the item's `DATA` would be after a merge patch.
    pub fn patched(&self, item: &[u8], patch: &[u8]) -> Vec<u8> {
        merge(self.catalog.data(self.items.find(item)).unwrap_or_default(), patch)
    }

    pub fn check_feed(&self, feed: &str) -> Refusable<()> {
        if self.catalog.versions.has_room_for(feed) {
            return Ok(());
        }
        let feeds: Vec<_> =
            self.catalog.versions.feeds().map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
        Err(invalid!("a board takes {MAX_FEEDS} feeds at most, and this one has {}", feeds.join(", ")))
    }

    /// Returns whether the update brings an item, a tag or `DATA` that the board does not hold.
    pub fn would_grow(&self, item: &[u8], update: &Update<'_>) -> bool {
        self.items.find(item).is_none_or(|id| self.catalog.would_grow(id, update))
    }

    /// Returns whether that changed anything.
    pub fn set_hidden(&mut self, item: &[u8], is_hidden: bool) -> bool {
        self.update(item, &Update { is_hidden: Some(is_hidden), ..Update::default() }) == Some(true)
    }

    /// Returns whether the board had it.
    pub fn delete(&mut self, item: &[u8]) -> bool {
        let known @ Some(_) = self.items.find(item) else { return false };
        let was_hidden = self.catalog.visibility.of(known).is_hidden;
        self.edit_named(item, |board, id| {
            if !board.has_former_rules() {
                let versions = board.catalog.versions.feeds().filter_map(|(feed, all)| Some((feed, *all.get(id)?)));
                versions.for_each(|(feed, version)| board.deleted_versions.add(item, feed, version, &board.clock));
            }
            board.catalog.remove_item(id, &mut board.items);
            board.signals.iter_mut().for_each(|signal| signal.remove_item(id, &mut board.items));
            board.items.delete(id);
            board.lists.note_item_in_all_segments(id);
        });
        self.set_hidden(item, was_hidden);
        self.owe_at_most(MOST_OWED_FOR_DELETING);
        true
    }

    /// Returns the time at which the next item is due to be deleted under `expire_items`.
    pub fn next_item_expiry(&self) -> i64 {
        let first_end =
            self.definition.expire_items.and_then(|after| Some(self.catalog.visibility.ends().next()?.0 + after.ms()));
        first_end.unwrap_or(NEVER)
    }

    /// Deletes up to `most` of the items that are due, and returns their names. Only a primary may decide this.
    pub fn expire_items(&mut self, most: usize) -> Vec<Vec<u8>> {
        let Some(after) = self.definition.expire_items else { return Vec::new() };
        let due = self.catalog.visibility.ends().take_while(|(until, _)| until + after.ms() <= self.clock.write_time());
        let names = Vec::from_iter(due.take(most).map(|(_, id)| self.items.name(id).to_vec()));
        let owed = self.revision - self.expired_for;
        names.iter().for_each(|name| _ = self.delete(name));
        // The cron frees what these leave behind, so the next write does not owe that work.
        self.owe_at_most(owed);
        names
    }

    /// Leaves the expiry that earlier writes owe to the cron, but for the share of the last `writes`.
    fn owe_at_most(&mut self, writes: u64) {
        self.expired_for = self.expired_for.max(self.revision.saturating_sub(writes));
    }

    /// Wipes one signal, or all.
    pub fn clear(
        &mut self,
        window: usize,
        period: Option<PeriodChoice>,
        signal: Option<usize>,
        with_marks: bool,
    ) -> Refusable<()> {
        let rules = &self.definition.windows[window];
        let calendar_period = match rules.kind {
            WindowKind::Total => return Err(invalid!("'{}' is a total window, which can't be cleared", rules.name)),
            WindowKind::Calendar { period, .. } => Some(period),
            _ if with_marks => return Err(self.wrong_window(window, "MARKS needs a calendar window")),
            _ => None,
        };
        let number =
            self.choose_period(window, period, &self.windows[window].periods(self.clock.write_time(), &self.clock))?;
        self.commit();
        let (wiped, calendar) = (self.signal_range(signal), self.clock.calendar());
        let times = calendar_period
            .map_or(ALL_TIME, |period| calendar.start(period, number)..calendar.start(period, number + 1));
        let flags: Vec<_> = (0..self.signals.len()).map(|signal| wiped.contains(&signal)).collect();
        self.windows[window].clear(number, &flags, &mut self.lazy_free);
        self.lists.note_in(window, Changed::All, &self.items);
        self.note_wipe(wiped.clone(), window, times);
        for signal in &mut self.signals[wiped] {
            if let (Some(period), Tracker::Counts(counts)) = (calendar_period, &mut signal.tracker)
                && with_marks
                && counts.clear_period(period, number, &mut self.lazy_free)
            {
                (0..self.windows.len()).for_each(|window| self.lists.note_in(window, Changed::All, &self.items));
            }
        }
        self.finish_reshaping();
        Ok(())
    }
}
