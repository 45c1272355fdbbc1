//! What the application has said about items: their tags, their data, and when each may be shown.

mod data;
mod tags;
mod visibility;

pub use data::vet_data;
pub use tags::{MAX_TAGS, TagIds, Tags};
pub use visibility::{Visibilities, Visibility};

use super::items::{Holder, Items};
use super::rows::{Row, Section, Topic, ensure};
use crate::collections::{Id, IdMap};

/// What `HOT.SET` or `HOT.HIDE` names.
#[derive(Default, PartialEq)]
pub struct Update<'a> {
    pub tags: Option<&'a [&'a [u8]]>,
    /// What `vet_data` returned.
    pub data: Option<Option<&'a [u8]>>,
    pub is_hidden: Option<bool>,
    pub is_available: Option<bool>,
    /// 0 clears it.
    pub from: Option<i64>,
    /// `NEVER` clears it.
    pub until: Option<i64>,
    pub version: Option<i64>,
}

#[derive(Default, PartialEq)]
struct Payload {
    version: Option<i64>,
    data: Option<Box<[u8]>>,
}

/// Where an item's id is optional, `None` is an item that the board doesn't know.
#[derive(Default)]
pub struct Catalog {
    pub tags: Tags,
    pub visibility: Visibilities,
    /// Each entry holds its item.
    payloads: IdMap<Payload>,
}

impl Catalog {
    pub fn data(&self, id: Option<Id>) -> Option<&[u8]> {
        self.payloads.get(id?)?.data.as_deref()
    }

    /// Whether the item has seen the update's version already.
    pub fn is_outdated(&self, id: Option<Id>, update: &Update<'_>) -> bool {
        update.version.is_some() && update.version <= id.and_then(|id| self.payloads.get(id)?.version)
    }

    /// For an update that is not outdated.
    pub fn would_change(&self, id: Option<Id>, update: &Update<'_>) -> bool {
        let held_tags = id.map_or(&[][..], |id| self.tags.of(id));
        update.version.is_some()
            || self.visibility_after(id, update) != self.visibility.of(id)
            || update.data.is_some_and(|data| data != self.data(id))
            || update.tags.is_some_and(|tags| self.tags.find(tags).is_none_or(|wanted| *wanted != *held_tags))
    }

    /// Whether the update brings a tag or `DATA` that the item lacks.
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

    /// The caller must hold the item.
    pub fn update(&mut self, id: Id, update: &Update<'_>, items: &mut Items) {
        self.visibility.set(id, self.visibility_after(Some(id), update), items);
        if let Some(tags) = update.tags {
            self.tags.clear(id, items);
            tags.iter().for_each(|tag| self.tags.add(id, tag, items));
        }
        if update.data.is_none() && update.version.is_none() {
            return;
        }
        let payload = self.payloads.get_or_insert_with(id, || {
            items.hold(id);
            Payload::default()
        });
        payload.version = update.version.or(payload.version);
        if let Some(data) = update.data {
            payload.data = data.map(Box::from);
        }
        if *payload == Payload::default() {
            self.remove_payload(id, items);
        }
    }

    /// The caller must hold the item.
    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.tags.clear(id, items);
        self.visibility.set(id, Visibility::ALWAYS, items);
        self.remove_payload(id, items);
    }

    fn remove_payload(&mut self, id: Id, items: &mut Items) {
        if self.payloads.remove(id).is_some() {
            items.release(id);
        }
    }

    pub fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        self.visibility.save(emit);
        for (id, Payload { version, data }) in self.payloads.iter() {
            let key = data.as_deref().unwrap_or_default();
            emit(Row { section: Section::of(Topic::Data), key, item: Some(id), numbers: version.as_slice() });
        }
        self.tags.save(emit);
    }

    /// `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, items: &mut Items) -> Option<()> {
        match row.section.topic {
            Topic::Visibility => self.visibility.restore(row, items),
            Topic::Tag => self.tags.restore(row, items),
            _ => {
                ensure(row.numbers.len() <= 1)?;
                let data = Some(if row.key.is_empty() { None } else { vet_data(row.key).ok()? });
                self.update(
                    row.item?,
                    &Update { data, version: row.numbers.first().copied(), ..Update::default() },
                    items,
                );
                Some(())
            }
        }
    }
}

impl Holder for Catalog {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.tags.list_held(held);
        self.visibility.list_held(held);
        held.extend(self.payloads.iter().map(|(id, _)| id));
    }
}
