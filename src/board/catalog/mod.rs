//! What the application has said about items: their tags, their data, and when each may be shown.
//!
//! A write first asks whether an `Update` is outdated and whether it changes anything, and then applies it. Each part
//! holds the items that it has something on. Declared fields are read out of `DATA` into columns, for filters to scan.

mod data;
mod deleted_versions;
mod field_value;
mod fields;
mod patch;
mod tags;
mod turns;
mod versions;
mod visibility;

pub use data::vet_data;
pub use deleted_versions::DeletedVersions;
pub use field_value::check_fields;
pub use fields::Fields;
pub use patch::merge;
pub use tags::{MAX_TAGS, TagIds, Tags};
pub use versions::{MAX_FEEDS, UNNAMED, Versions};
pub use visibility::{Visibilities, Visibility};

use super::clock::NEVER;
use super::definition::{FieldRules, is_valid_name};
use super::items::{Holder, Items, LazyFree};
use super::rows::{Row, Section, Topic, ensure};
use crate::collections::{Budget, Id, IdMap, footprint};

/// What `HOT.SET` or `HOT.HIDE` names.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Update<'a> {
    pub tags: Option<&'a [&'a [u8]]>,
    /// What `vet_data` returned.
    pub data: Option<Option<&'a [u8]>>,
    pub is_hidden: Option<bool>,
    pub is_available: Option<bool>,
    /// A time of 0 clears `FROM`.
    pub from: Option<i64>,
    /// A time of `NEVER` clears `UNTIL`.
    pub until: Option<i64>,
    pub version: Option<i64>,
    /// The feed that the version comes from. The name of the unnamed feed is empty.
    pub feed: &'a str,
}

/// An item's, apart from its tags and `DATA`.
#[derive(PartialEq)]
pub struct Settings<'a> {
    pub is_available: bool,
    pub is_hidden: bool,
    pub from: Option<i64>,
    pub until: Option<i64>,
    pub version: Option<i64>,
    pub feeds: Vec<(&'a str, i64)>,
}

impl Settings<'_> {
    pub const NONE: Self =
        Self { is_available: true, is_hidden: false, from: None, until: None, version: None, feeds: Vec::new() };
}

/// Where an item's id is optional, `None` is an item that the board doesn't know.
#[derive(Default)]
pub struct Catalog {
    pub tags: Tags,
    pub visibility: Visibilities,
    pub fields: Fields,
    pub versions: Versions,
    /// Each entry holds its item.
    data: IdMap<Box<[u8]>>,
    /// No item has had more bytes of `DATA`, or of tags.
    pub longest: u32,
}

footprint!(Catalog: tags, visibility, fields, versions, data);

impl Catalog {
    pub fn new(fields: &[FieldRules]) -> Self {
        let mut catalog = Self::default();
        catalog.fields.redeclare(fields, &mut LazyFree::default());
        catalog.index_fields(&mut Budget::unlimited());
        catalog
    }

    /// Returns whether every item has its fields.
    pub fn index_fields(&mut self, budget: &mut Budget) -> bool {
        self.fields.index(&self.data, budget)
    }

    /// Reads one item's fields, for a reader who needs no other item's.
    pub fn index_fields_of(&mut self, id: Id) {
        if !self.fields.are_indexed()
            && let Some(data) = self.data.get(id)
        {
            self.fields.set(id, data);
        }
    }

    pub fn data(&self, id: Option<Id>) -> Option<&[u8]> {
        self.data.get(id?).map(AsRef::as_ref)
    }

    pub fn settings(&self, id: Id) -> Settings<'_> {
        let (visibility, named) =
            (self.visibility.of(Some(id)), self.versions.feeds().filter(|(feed, _)| *feed != UNNAMED));
        Settings {
            is_available: visibility.is_available,
            is_hidden: visibility.is_hidden,
            from: Some(visibility.from).filter(|from| *from != 0),
            until: Some(visibility.until).filter(|until| *until != NEVER),
            version: self.versions.get(id, UNNAMED),
            feeds: named.filter_map(|(feed, versions)| Some((feed, *versions.get(id)?))).collect(),
        }
    }

    /// Returns the group's items that have tags or `DATA`.
    pub fn described_in(&self, group: u32) -> u64 {
        self.data.mask(group) | self.tags.tagged_in(group)
    }

    /// Returns the group's items on which the catalog has anything.
    pub fn with_settings_in(&self, group: u32) -> u64 {
        let with_versions = self.versions.feeds().fold(0, |mask, (_, versions)| mask | versions.mask(group));
        self.described_in(group) | self.visibility.set_in(group) | with_versions
    }

    /// Returns whether the item has seen the update's version already.
    pub fn is_outdated(&self, id: Option<Id>, update: &Update<'_>) -> bool {
        update.version.is_some() && update.version <= id.and_then(|id| self.versions.get(id, update.feed))
    }

    /// Returns whether the update, which must not be outdated, changes anything.
    pub fn would_change(&self, id: Option<Id>, update: &Update<'_>) -> bool {
        let held_tags = id.map_or(&[][..], |id| self.tags.of(id));
        update.version.is_some()
            || self.visibility_after(id, update) != self.visibility.of(id)
            || update.data.is_some_and(|data| data != self.data(id))
            || update.tags.is_some_and(|tags| self.tags.find(tags).is_none_or(|wanted| *wanted != *held_tags))
    }

    /// Returns whether the update brings a tag or `DATA` that the item lacks.
    pub fn would_grow(&self, id: Id, update: &Update<'_>) -> bool {
        self.tags.find(update.tags.unwrap_or_default()).is_none_or(|tags| !self.tags.has_all(id, &tags))
            || update.data.flatten().is_some_and(|data| Some(data) != self.data(Some(id)))
    }

    fn visibility_after(&self, id: Option<Id>, update: &Update<'_>) -> Visibility {
        let old = self.visibility.of(id);
        Visibility {
            is_hidden: update.is_hidden.unwrap_or(old.is_hidden),
            is_available: update.is_available.unwrap_or(old.is_available),
            from: update.from.unwrap_or(old.from),
            until: update.until.unwrap_or(old.until),
        }
    }

    pub fn update(&mut self, id: Id, update: &Update<'_>, items: &mut Items) {
        items.assert_pinned(id);
        self.visibility.set(id, self.visibility_after(Some(id), update), items);
        let tag_bytes: usize = update.tags.iter().copied().flatten().map(|tag| tag.len()).sum();
        self.longest = self.longest.max(update.data.flatten().map_or(0, <[u8]>::len).max(tag_bytes) as u32);
        if let Some(tags) = update.tags {
            self.tags.clear(id, items);
            tags.iter().for_each(|tag| self.tags.add(id, tag, items));
        }
        if let Some(version) = update.version {
            self.versions.set(id, update.feed, version, items);
        }
        if let Some(data) = update.data {
            self.set_data(id, data, items);
        }
    }

    fn set_data(&mut self, id: Id, data: Option<&[u8]>, items: &mut Items) {
        self.fields.set(id, data.unwrap_or_default());
        if let Some(data) = data {
            *self.data.get_or_insert_with(id, || {
                items.hold(id);
                Box::default()
            }) = data.into();
        } else if self.data.remove(id).is_some() {
            items.release(id);
        }
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        items.assert_pinned(id);
        self.tags.clear(id, items);
        self.visibility.set(id, Visibility::ALWAYS, items);
        self.versions.remove_item(id, items);
        self.set_data(id, None, items);
    }

    pub fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        self.visibility.save(emit);
        for (id, key) in self.data.iter() {
            let version = self.versions.get(id, UNNAMED);
            emit(Row { section: Section::of(Topic::Data), key, item: Some(id), numbers: version.as_slice() });
        }
        for (feed, versions) in self.versions.feeds() {
            let section = Section::of(if feed == UNNAMED { Topic::Data } else { Topic::Feed });
            for (id, version) in versions.iter().filter(|(id, _)| feed != UNNAMED || self.data.get(*id).is_none()) {
                emit(Row { section, key: feed.as_bytes(), item: Some(id), numbers: &[*version] });
            }
        }
        self.tags.save(emit);
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, items: &mut Items) -> Option<()> {
        let mut update = Update { version: row.numbers.first().copied(), ..Update::default() };
        match row.section.topic {
            Topic::Visibility => return self.visibility.restore(row, items),
            Topic::Tag => {
                self.longest = self.longest.max(row.key.len().saturating_mul(MAX_TAGS) as u32);
                return self.tags.restore(row, items);
            }
            Topic::Feed => {
                update.feed = str::from_utf8(row.key).ok()?;
                ensure(is_valid_name(update.feed) && self.versions.has_room_for(update.feed))?;
            }
            _ if row.key.is_empty() => {}
            _ => update.data = Some(vet_data(row.key, "DATA").ok()?),
        }
        let (Some(id), [] | [_]) = (row.item, row.numbers) else { return None };
        items.pin(id);
        self.update(id, &update, items);
        items.unpin();
        Some(())
    }
}

impl Holder for Catalog {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.tags.list_held(held);
        self.visibility.list_held(held);
        self.versions.list_held(held);
        held.extend(self.data.iter().map(|(id, _)| id));
    }
}
