//! The last `VERSION` that each feed gave each item.

use crate::board::items::{Holder, Items};
use crate::collections::{Footprint, Id, IdMap, footprint};

pub const MAX_FEEDS: usize = 16;
pub const UNNAMED: &str = "";

/// The feeds that have a version for any item, by name. Each entry holds its item.
#[derive(Default)]
pub struct Versions(Vec<(Box<str>, IdMap<i64>)>);

footprint!(Versions: 0);

impl Footprint for Box<str> {}

impl Versions {
    fn position(&self, feed: &str) -> Result<usize, usize> {
        self.0.binary_search_by_key(&feed, |(name, _)| name)
    }

    pub fn feeds(&self) -> impl Iterator<Item = (&str, &IdMap<i64>)> + Clone {
        self.0.iter().map(|(name, versions)| (&**name, versions))
    }

    pub fn get(&self, id: Id, feed: &str) -> Option<i64> {
        self.0[self.position(feed).ok()?].1.get(id).copied()
    }

    pub fn has_room_for(&self, feed: &str) -> bool {
        self.feeds().filter(|(name, _)| ![UNNAMED, feed].contains(name)).count() < MAX_FEEDS || feed == UNNAMED
    }

    pub fn set(&mut self, id: Id, feed: &str, version: i64, items: &mut Items) {
        let at = self.position(feed).unwrap_or_else(|at| {
            self.0.insert(at, (feed.into(), IdMap::default()));
            at
        });
        *self.0[at].1.get_or_insert_with(id, || {
            items.hold(id);
            version
        }) = version;
    }

    pub fn remove_item(&mut self, id: Id, items: &mut Items) {
        self.0.retain_mut(|(_, versions)| {
            versions.remove(id).inspect(|_| _ = items.release(id));
            !versions.is_empty()
        });
    }
}

impl Holder for Versions {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.feeds().flat_map(|(_, versions)| versions.iter()).map(|(id, _)| id));
    }
}
