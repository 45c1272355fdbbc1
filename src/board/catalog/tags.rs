//! Which items have which tags.

use smallvec::SmallVec;

use crate::board::items::{Holder, Items, LONGEST_ID};
use crate::board::rows::{Row, Section, Topic, ensure};
use crate::collections::{Id, IdMap, Interner, footprint};

pub const MAX_TAGS: usize = 32;

/// The ids are sorted.
pub type TagIds = SmallVec<[Id; 4]>;

/// The index is boxed, so that a board with no tags pays for one pointer.
#[derive(Default)]
pub struct Tags(Option<Box<TagIndex>>);

#[derive(Default)]
struct TagIndex {
    /// Each entry holds its item.
    by_item: IdMap<TagIds>,
    members: Interner<IdMap<()>>,
}

footprint!(Tags: 0);
footprint!(TagIndex: by_item, members);

impl Tags {
    pub fn of(&self, id: Id) -> &[Id] {
        self.0.as_ref().and_then(|index| index.by_item.get(id)).map_or(&[], |tags| tags)
    }

    pub fn has_all(&self, id: Id, wanted: &[Id]) -> bool {
        wanted.iter().all(|tag| self.of(id).contains(tag))
    }

    pub fn has_any(&self, id: Id, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        self.of(id).iter().any(|tag| is_wanted(self.name(*tag)))
    }

    pub fn sorted_names(&self, id: Id) -> SmallVec<[&[u8]; 8]> {
        let mut names: SmallVec<_> = self.of(id).iter().map(|tag| self.name(*tag)).collect();
        names.sort_unstable();
        names
    }

    /// Returns `None` if one of the tags is on no item.
    #[inline(always)]
    pub fn find(&self, names: &[&[u8]]) -> Option<TagIds> {
        let mut tags = TagIds::new();
        for name in names {
            let tag = self.0.as_ref()?.members.find(name)?;
            if let Err(at) = tags.binary_search(&tag) {
                tags.insert(at, tag);
            }
        }
        Some(tags)
    }

    /// Returns the name of a tag that is on some item.
    pub fn name(&self, tag: Id) -> &[u8] {
        self.0.as_ref().expect("an item has the tag").members.name(tag)
    }

    /// Returns the group's items that have any tag.
    pub fn tagged_in(&self, group: u32) -> u64 {
        self.0.as_ref().map_or(0, |index| index.by_item.mask(group))
    }

    pub fn members_named(&self, name: &[u8]) -> Option<&IdMap<()>> {
        self.members(self.0.as_ref()?.members.find(name)?)
    }

    /// Returns the items that have the tag.
    pub fn members(&self, tag: Id) -> Option<&IdMap<()>> {
        self.0.as_ref()?.members.get(tag)
    }

    pub fn clear(&mut self, id: Id, items: &mut Items) {
        let Some(TagIndex { by_item, members }) = self.0.as_deref_mut() else { return };
        let Some(tags) = by_item.remove(id) else { return };
        items.release(id);
        for tag in tags {
            members.value_mut(tag).remove(id);
            if members.value(tag).is_empty() {
                members.remove(tag);
            }
        }
    }

    pub fn add(&mut self, id: Id, name: &[u8], items: &mut Items) {
        let TagIndex { by_item, members } = &mut **self.0.get_or_insert_default();
        let tag = members.find(name).unwrap_or_else(|| members.add(name, IdMap::default()));
        if members.value_mut(tag).insert_new(id, ()) {
            let tags = by_item.get_or_insert_with(id, || {
                items.hold(id);
                TagIds::new()
            });
            tags.insert(tags.partition_point(|held| *held < tag), tag);
        }
    }

    pub fn save(&self, emit: &mut impl FnMut(Row<'_>)) {
        for (_, key, members) in self.0.iter().flat_map(|index| index.members.iter_from(0)) {
            for (id, ()) in members.iter() {
                emit(Row { section: Section::of(Topic::Tag), key, item: Some(id), numbers: &[] });
            }
        }
    }

    /// Returns `None` if the row is not one that `save` could have made.
    pub fn restore(&mut self, row: Row<'_>, items: &mut Items) -> Option<()> {
        let id = row.item.filter(|id| self.of(*id).len() < MAX_TAGS)?;
        ensure(row.numbers.is_empty() && (1..=LONGEST_ID).contains(&row.key.len()))?;
        self.add(id, row.key, items);
        Some(())
    }
}

impl Holder for Tags {
    fn list_held(&self, held: &mut Vec<Id>) {
        held.extend(self.0.iter().flat_map(|index| index.by_item.iter()).map(|(id, _)| id));
    }
}
