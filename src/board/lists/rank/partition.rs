//! A list's items by group, with heads for some groups or all. Caps and roll-ups are both made from this.
//!
//! A group has the id of its tag, text or segment, and that id can be reused once no item has the value.
//! The old and new groups are mixed only until the change log has been read, since the log names every item that left.

use smallvec::SmallVec;

use super::group::{Group, Groups};
use super::head::BYTES_PER_ENTRY;
use crate::board::definition::FieldKind;
use crate::board::items::{Holder, Items, LazyFree};
use crate::board::lists::request::{GroupBy, Grouping, Key, Parts, UNLISTED, key_of_score};
use crate::board::lists::score::Scorer;
use crate::collections::{Budget, Footprint, GROUP, Grid, Id, Ids, Interner, footprint};

/// A head that runs short is replaced by one this many times as deep.
const DEEPENING: usize = 8;
const BYTES_PER_HEAD: usize = 128;
const UNITS_PER_FILLED_GROUP: usize = 4;

/// A member whose key is `UNLISTED` marks an empty place.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Member {
    key: Key,
    group: Id,
}

/// A label names a group: by its id, or by bytes that `Partition::numbers` has an id for.
enum Label {
    Id(Id),
    Bytes(SmallVec<[u8; 16]>),
}

/// This describes how one item changed in one group. Either key may be `UNLISTED`.
pub struct MemberChange {
    pub group: Id,
    pub old: Key,
    pub new: Key,
    pub moves_head: bool,
}

pub struct Partition<T> {
    pub grouping: Grouping,
    /// The layers count from this id. It is not 0 if the members are segment items.
    first_id: Id,
    depth: usize,
    /// If false, only the groups passed to `want_head` have a head.
    has_all_heads: bool,
    /// Items from this one on have not been offered to the newest heads.
    unfilled: Option<Id>,
    /// This gives ids to the values of a field that is not text. Each value is stored as bytes that sort as it does.
    /// For segment items it gives ids to the values of any field, each together with a segment.
    numbers: Interner<()>,
    /// The first layer has each item's first group, and so on. Only tags give an item several groups.
    layers: Vec<Grid<Member>>,
    groups: Groups<T>,
    /// `len` counts the groups that have items, and `in_heads` counts the entries in their heads.
    len: usize,
    in_heads: usize,
    /// A head has lost so many items that it no longer knows its group's first items. Only a new scan finds them.
    pub is_short: bool,
}

footprint!(for [T] Partition<T>: numbers, layers, groups);

impl Footprint for Member {}

impl<T: Default + Send + 'static> Partition<T> {
    /// `shortfalls` is how often this list has run short before. Each time makes the heads deeper.
    pub fn new(grouping: Grouping, first_id: Id, has_all_heads: bool, shortfalls: u32) -> Self {
        let depth = (grouping.first * 3 / 2 + 2).saturating_mul(DEEPENING.saturating_pow(shortfalls));
        let (numbers, layers, groups) = Default::default();
        Self {
            grouping,
            first_id,
            depth,
            has_all_heads: has_all_heads && grouping.first > 0,
            unfilled: None,
            numbers,
            layers,
            groups: Groups(groups),
            len: 0,
            in_heads: 0,
            is_short: false,
        }
    }

    /// Returns `None` if the group has no items.
    pub fn group(&self, group: Id) -> Option<&Group<T>> {
        self.groups.0.get(group).filter(|group| group.items > 0)
    }

    pub fn extra_mut(&mut self, group: Id) -> Option<&mut T> {
        Some(self.groups.0.get_mut(group)).filter(|group| group.items > 0).map(|group| &mut group.extra)
    }

    pub fn is_by_number(&self, parts: &Parts<'_>) -> bool {
        matches!(self.grouping.by, GroupBy::Field(field) if parts.definition.fields[field].kind != FieldKind::Text)
    }

    /// The group must have items, and the change log must have been read.
    pub fn value<'a>(&'a self, group: Id, parts: &Parts<'a>) -> &'a [u8] {
        match self.grouping.by {
            _ if self.is_by_number(parts) => self.numbers.name(group),
            GroupBy::Field(field) => parts.catalog.fields.column(field).text(group),
            GroupBy::Tag => parts.catalog.tags.name(group),
            GroupBy::Segment(_) => parts.segments.describe(group).map_or(&[], |segment| segment.value),
        }
    }

    fn members(&self, id: Id) -> impl Iterator<Item = Member> {
        self.layers
            .iter()
            .map_while(move |layer| layer.get(id - self.first_id).copied())
            .take_while(|member| member.key != UNLISTED)
    }

    /// Gives the group an empty head for `fill` to fill. Returns true if the group needed a head and had none.
    pub fn want_head(&mut self, group: Id) -> bool {
        let head = &mut self.groups.0.get_mut(group).head;
        let lacks_one = self.grouping.first > 0 && head.is_none();
        if lacks_one {
            (*head, self.unfilled) = (Some(Box::default()), Some(0));
        }
        lacks_one
    }

    /// Continues to offer every item to the heads, and returns true when done. The change log must have been read.
    pub fn fill(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        let end = self.layers.first().map_or(0, Grid::end);
        while let Some(from) = self.unfilled
            && budget.take()
        {
            budget.spend(UNITS_PER_FILLED_GROUP * self.layers.len());
            let members = self.layers.iter().flat_map(|layer| (self.first_id + from..).zip(layer.group_at(from)));
            for (id, &Member { key, group }) in members.filter(|(_, member)| member.key != UNLISTED) {
                let group = self.groups.0.get_mut(group);
                if group.head.is_some() && !group.excludes(id, key, items) {
                    self.in_heads -= group.in_head();
                    group.shift(id, key, key, self.depth, items, budget);
                    self.in_heads += group.in_head();
                }
            }
            self.unfilled = Some(from + GROUP as Id).filter(|next| *next < end);
        }
        self.unfilled.is_none()
    }

    /// Puts the item in the groups where it now belongs, or in none if `key` is `UNLISTED`.
    pub fn place(
        &mut self,
        id: Id,
        key: Key,
        parts: &Parts<'_>,
        items: &mut Items,
        budget: &mut Budget,
        mut note: impl FnMut(&mut Group<T>, MemberChange),
    ) {
        let only_group;
        let groups = match self.grouping.by {
            _ if key == UNLISTED => &[],
            GroupBy::Tag => parts.catalog.tags.of(id),
            _ => {
                only_group = self.label_of(id, parts, items).map(|label| match label {
                    Label::Id(group) => group,
                    Label::Bytes(bytes) => self.numbers.find(&bytes).unwrap_or_else(|| self.numbers.add(&bytes, ())),
                });
                only_group.as_slice()
            }
        };
        let mut members = SmallVec::<[Member; 4]>::new();
        self.members(id).for_each(|member| members.push(member));
        budget.spend(groups.len());
        for (layer, &group) in groups.iter().enumerate() {
            let old = members.iter().find(|member| member.group == group).map_or(UNLISTED, |member| member.key);
            self.shift(id, MemberChange { group, old, new: key, moves_head: false }, items, budget, &mut note);
            if layer == self.layers.len() {
                self.layers.push(Grid::default());
            }
            *self.layers[layer].get_mut(id - self.first_id) = Member { key, group };
        }
        for &Member { key: old, group } in members.iter().filter(|member| !groups.contains(&{ member.group })) {
            self.shift(id, MemberChange { group, old, new: UNLISTED, moves_head: false }, items, budget, &mut note);
        }
        (groups.len()..members.len())
            .for_each(|layer| *self.layers[layer].get_mut(id - self.first_id) = Member::default());
    }

    /// Does the work of `place` in a third of the time, for items with neighbouring ids that a first scan has found.
    /// Returns false and does nothing unless all the items are new and there are no heads to update.
    #[inline(always)]
    pub fn add_new(&mut self, found: &[(Id, Key)], parts: &Parts<'_>, mut note: impl FnMut(Id, &mut T, Key)) -> bool {
        let Some(&(first, _)) = found.first() else { return true };
        let is_untouched = self.layers.first().is_some_and(|layer| layer.group_at(first).is_empty());
        if !is_untouched || self.has_all_heads || self.in_heads > 0 || self.is_by_number(parts) {
            return false;
        }
        let mut add = |layer: &mut Grid<Member>, id, key, number| {
            *layer.get_mut(id) = Member { key, group: number };
            let group = self.groups.0.get_mut(number);
            self.len += usize::from(group.items == 0);
            group.items += 1;
            note(number, &mut group.extra, key);
        };
        if let GroupBy::Field(field) = self.grouping.by {
            let mut texts = [0.0; GROUP];
            parts.catalog.fields.column(field).gather(Ids { mask: u64::MAX, ..Ids::one(first) }, &mut texts);
            let with_texts = found.iter().map(|&(id, key)| (id, key, texts[id as usize % GROUP]));
            with_texts
                .filter(|(.., text)| !text.is_nan())
                .for_each(|(id, key, text)| add(&mut self.layers[0], id, key, text as Id));
            return true;
        }
        let tagged: SmallVec<[_; GROUP]> = found.iter().map(|(id, _)| parts.catalog.tags.of(*id)).collect();
        self.layers
            .resize_with(tagged.iter().map(|tags| tags.len()).fold(self.layers.len(), usize::max), Grid::default);
        for (&(id, key), tags) in found.iter().zip(tagged) {
            self.layers.iter_mut().zip(tags).for_each(|(layer, tag)| add(layer, id, key, *tag));
        }
        true
    }

    /// Returns what names the item's group, if it has one. It must not be used for tags, of which an item has many.
    fn label_of(&self, id: Id, parts: &Parts<'_>, items: &Items) -> Option<Label> {
        let segment = items.segment_item(id).map(|found| found.segment);
        let GroupBy::Field(field) = self.grouping.by else { return segment.map(Label::Id) };
        let number = parts.catalog.fields.column(field).get(items.item_of(id))?;
        if segment.is_none() && !self.is_by_number(parts) {
            return Some(Label::Id(number as Id));
        }
        let mut bytes = SmallVec::from_slice(&key_of_score(number).to_be_bytes());
        bytes.extend(segment.into_iter().flat_map(Id::to_be_bytes));
        Some(Label::Bytes(bytes))
    }

    #[inline(always)]
    fn shift(
        &mut self,
        id: Id,
        mut change: MemberChange,
        items: &mut Items,
        budget: &mut Budget,
        note: &mut impl FnMut(&mut Group<T>, MemberChange),
    ) {
        let MemberChange { group: number, old, new, .. } = change;
        let group = self.groups.0.get_mut(number);
        self.len += usize::from(group.items == 0);
        group.items = group.items + u32::from(new != UNLISTED) - u32::from(old != UNLISTED);
        if (self.has_all_heads || group.head.is_some()) && (old != UNLISTED || !group.excludes(id, new, items)) {
            self.in_heads -= group.in_head();
            change.moves_head = group.shift(id, old, new, self.depth, items, budget);
            self.in_heads += group.in_head();
            self.is_short |=
                group.head.as_ref().is_some_and(|head| head.is_cut && head.tree.len() < self.grouping.first);
        }
        note(group, change);
        if group.items == 0 {
            (*group, self.len) = (Group::default(), self.len - 1);
            if self.numbers.len() > 0 {
                self.numbers.remove(number);
            }
        }
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let heads = self.in_heads * BYTES_PER_ENTRY + self.in_heads.min(self.len) * BYTES_PER_HEAD;
        let members: usize = self.layers.iter().map(Grid::bytes).sum();
        size_of::<Self>() + self.numbers.bytes() + self.groups.0.bytes() + heads + members
    }

    /// Returns true if the item is in the right groups with this key. An item that has faded may be in no group.
    pub fn agrees_on(&self, id: Id, key: Key, scorer: &Scorer<'_>, items: &Items) -> bool {
        let parts = &scorer.values.parts;
        let right: Vec<_> = match self.grouping.by {
            GroupBy::Tag => parts.catalog.tags.of(id).iter().copied().map(Some).collect(),
            _ => Vec::from_iter(self.label_of(id, parts, items).map(|label| match label {
                Label::Id(group) => Some(group),
                Label::Bytes(bytes) => self.numbers.find(&bytes),
            })),
        };
        self.members(id).map(|member| (Some(member.group), member.key)).eq(right.into_iter().map(|group| (group, key)))
            || (self.members(id).next().is_none() && key < scorer.lowest_listed())
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.numbers);
        garbage.push(self.groups);
        self.layers.into_iter().for_each(|layer| garbage.push(layer));
    }
}

impl<T: Default> Holder for Partition<T> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.groups.list_held(held);
    }
}
