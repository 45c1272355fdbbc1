//! Items' settings, visibility and deletion.

use super::board::{Board, Settings};
use super::{Outcome, check_milliseconds, data, require};
use crate::history::coverage::reach_if;
use crate::history::request::Set;
use crate::history::{Bytes, Expected};

impl Board {
    pub fn set(&mut self, set: &Set) -> Outcome {
        [set.from, set.until].into_iter().flatten().flatten().try_for_each(check_milliseconds)?;
        let fits_in = |data, name, kind| data::field(data, name, kind).is_some() && !data::is_rounded(data, name, kind);
        let fits = |data| self.definition.fields.iter().all(|(name, kind)| fits_in(data, name, *kind));
        reach_if(!set.data.as_deref().is_none_or(fits), "field refused");
        require(set.data.as_deref().is_none_or(fits))?;
        let held = &self.item(&set.item).settings;
        let stale =
            set.version.is_some() && set.version <= set.feed.map_or(held.version, |feed| held.feeds.get(feed).copied());
        reach_if(set.feed.is_some() && !stale && set.version <= held.version, "feed behind the unnamed one");
        reach_if(stale, "stale VERSION");
        let deleted = self.deleted_versions.get(&(set.item.clone(), set.feed));
        let deleted = deleted.filter(|(since, _)| *since >= self.late_bound(self.now)).map(|(_, version)| *version);
        let is_from_before_deletion = set.version.is_some() && set.version < deleted;
        reach_if(is_from_before_deletion && !stale, "VERSION below a deleted item's");
        if stale || is_from_before_deletion {
            return Ok(Expected::Int(0));
        }
        let settings = &mut self.item_mut(&set.item).settings;
        if let Some(tags) = &set.tags {
            settings.tags = tags.iter().cloned().collect();
        }
        if let Some(data) = &set.data {
            reach_if(set.is_patch && settings.data.is_some(), "DATA patched");
            let data =
                if set.is_patch { data::patched(settings.data.as_deref().unwrap_or(""), data) } else { data.clone() };
            settings.data = (data != "null").then_some(data);
        }
        settings.unavailable = set.available.map_or(settings.unavailable, |available| !available);
        settings.from = set.from.unwrap_or(settings.from);
        settings.until = set.until.unwrap_or(settings.until);
        match set.feed.zip(set.version) {
            Some(version) => settings.feeds.extend([version]),
            None => settings.version = set.version.or(settings.version),
        }
        Ok(Expected::Int(1))
    }

    pub fn hide(&mut self, items: &[Bytes]) -> Expected {
        Expected::count(items.iter().filter(|&item| self.hidden.insert(item.clone())).count())
    }

    pub fn show(&mut self, items: &[Bytes]) -> Expected {
        Expected::count(items.iter().filter(|&item| self.hidden.remove(item)).count())
    }

    pub fn delete(&mut self, items: &[Bytes]) -> Expected {
        for item in items {
            let Settings { version, feeds, .. } = self.item(item).settings.clone();
            let versions =
                feeds.into_iter().map(|(feed, version)| (Some(feed), version)).chain(version.map(|it| (None, it)));
            self.deleted_versions.extend(versions.map(|(feed, version)| ((item.clone(), feed), (self.now, version))));
            reach_if(self.has_people(self.item(item), self.now), "DEL of an item with people");
            self.charges.retain(|(.., charged), _| charged.as_ref() != Some(item));
            let existed = self.items.remove(item).is_some();
            reach_if(existed && self.hidden.contains(item), "DEL of a hidden item");
        }
        Expected::Ok
    }

    /// The items that `expire_items` would now delete, each after its `UNTIL`, the earliest first.
    pub fn expired_items(&self, now: i64) -> Vec<(i64, Bytes)> {
        let Some(delay) = self.definition.expire_items else { return Vec::new() };
        let ends = self.items.iter().filter_map(|(name, item)| Some((item.settings.until?, name.clone())));
        let mut expired = Vec::from_iter(ends.filter(|(until, _)| until + delay <= now));
        expired.sort();
        expired
    }

    pub fn is_unavailable(&self, item: &[u8]) -> bool {
        let settings = &self.item(item).settings;
        let needs_settings = self.definition.expire_items.is_some() && !self.hidden.contains(item);
        settings.unavailable || (needs_settings && *settings == Settings::default())
    }

    pub fn is_visible(&self, item: &[u8], now: i64) -> bool {
        let settings = &self.item(item).settings;
        !self.hidden.contains(item)
            && !self.is_unavailable(item)
            && settings.from.is_none_or(|from| from <= now)
            && settings.until.is_none_or(|until| now < until)
    }
}
