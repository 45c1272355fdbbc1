//! Writes other than events: changing, hiding and deleting items, and clearing windows.

use super::catalog::Settings;
use super::lists::PeriodChoice;
use super::{Board, Refusable, data, invalid};
use crate::collections::Id;

/// What `HOT.SET` names.
#[derive(Default, PartialEq)]
pub struct Update<'a> {
    pub tags: Option<&'a [&'a [u8]]>,
    pub data: Option<&'a [u8]>,
    pub is_available: Option<bool>,
    /// 0 clears it.
    pub from: Option<i64>,
    /// `NEVER` clears it.
    pub until: Option<i64>,
    pub version: Option<i64>,
}

impl Board {
    /// Returns false if the item has seen that version already.
    pub fn update(&mut self, item: &[u8], update: &Update<'_>) -> Refusable<bool> {
        let data = update.data.map(data::vet).transpose()?;
        let known = self.items.find(item);
        let old = self.settings_of(known);
        if update.version.is_some() && update.version <= old.version {
            return Ok(false);
        }
        let new = Settings {
            is_hidden: old.is_hidden,
            is_available: update.is_available.unwrap_or(old.is_available),
            from: update.from.unwrap_or(old.from),
            until: update.until.unwrap_or(old.until),
            version: update.version.or(old.version),
            data: data.unwrap_or(old.data.as_deref()).map(Box::from),
        };
        let new_tags = update.tags.filter(|tags| {
            let held = known.map_or(&[][..], |id| self.facts.tags.of(id));
            self.facts.tags.find(tags).is_none_or(|wanted| *wanted != *held)
        });
        if new != *old || new_tags.is_some() {
            self.edit(item, |board, id| {
                if let Some(tags) = new_tags {
                    board.untag(id);
                    tags.iter().for_each(|tag| board.facts.tags.add(id, tag, &mut board.items));
                }
                board.facts.catalog.edit(id, &mut board.items, |settings| *settings = new);
            });
        }
        Ok(true)
    }

    /// Whether the update brings an item, a tag or `DATA` that the board does not hold.
    pub fn would_grow(&self, item: &[u8], update: &Update<'_>) -> bool {
        let Some(id) = self.items.find(item) else { return true };
        let tags = self.facts.tags.find(update.tags.unwrap_or_default());
        let data = update.data.filter(|data| data.trim_ascii() != b"null");
        tags.is_none_or(|tags| !self.facts.tags.has_all(id, &tags))
            || (data.is_some() && data != self.settings_of(Some(id)).data.as_deref())
    }

    /// Says whether that changed anything.
    pub fn set_hidden(&mut self, item: &[u8], is_hidden: bool) -> bool {
        let changes = self.settings_of(self.items.find(item)).is_hidden != is_hidden;
        if changes {
            self.edit(item, |board, id| {
                board.facts.catalog.edit(id, &mut board.items, |settings| settings.is_hidden = is_hidden)
            });
        }
        changes
    }

    pub fn delete(&mut self, item: &[u8]) {
        let Some(id) = self.items.find(item) else { return };
        let was_hidden = self.settings_of(Some(id)).is_hidden;
        self.edit(item, |board, id| {
            board.untag(id);
            board.facts.catalog.edit(id, &mut board.items, |settings| *settings = Settings::default());
            board.facts.signals.iter_mut().for_each(|signal| signal.remove_item(id, &mut board.items));
            board.windows.iter_mut().for_each(|window| window.counts.remove_item(id, &mut board.items));
            board.items.erase(id);
        });
        self.set_hidden(item, was_hidden);
    }

    pub fn clear(&mut self, window: usize, period: Option<PeriodChoice>) -> Refusable<()> {
        if self.windows[window].counts.shows_standing() {
            return Err(invalid!(
                "'{}' is a total window, which can't be cleared",
                self.definition.windows[window].name
            ));
        }
        let list = self.list_number(window, period, self.facts.time.present())?;
        self.commit();
        self.windows[window].clear(list, &self.facts, &mut self.trash);
        Ok(())
    }

    pub(super) fn settings_of(&self, id: Option<Id>) -> &Settings {
        id.and_then(|id| self.facts.catalog.settings(id)).unwrap_or(Settings::DEFAULT)
    }

    /// Holds the item while `edit` runs, then has every list look at it again.
    fn edit(&mut self, item: &[u8], edit: impl FnOnce(&mut Self, Id)) {
        let id = self.items.acquire(item);
        self.commit();
        edit(self, id);
        self.touch_everywhere(id);
        self.items.release(id);
    }

    fn untag(&mut self, id: Id) {
        self.windows.iter_mut().for_each(|window| window.withdraw(id, &self.facts, &self.items));
        self.facts.tags.clear(id, &mut self.items);
    }

    /// Returns how many lists there are.
    pub(super) fn touch_everywhere(&mut self, id: Id) -> usize {
        self.windows.iter_mut().map(|window| window.touch_everywhere(id, &self.facts, &mut self.items)).sum()
    }
}
