//! A list's items by group, with a head for each group. Caps and roll-ups are both made from this.
//!
//! A group goes by the id of its tag or text, which another may take once no item has it. That mixes
//! the two only until the change log has been read, since it names every item that left.

use smallvec::SmallVec;

use super::entry::{Entry, Key, Place, UNLISTED, key_of_score};
use super::head::{BYTES_PER_ENTRY, Head};
use super::list_id::{GroupBy, Grouping};
use super::parts::Parts;
use super::scorer::Scorer;
use crate::board::definition::FieldKind;
use crate::board::items::{Garbage, Holder, Items, LazyFree};
use crate::collections::{Budget, Grid, Id, IdMap, Interner};

/// A head that runs short is replaced by one this many times as deep.
const DEEPENING: usize = 8;
const BYTES_PER_HEAD: usize = 128;

/// None if its key is `UNLISTED`.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Member {
    key: Key,
    group: Id,
}

/// Most of a scan's items touch only this, so it is small, and has its user's `T` beside it.
#[derive(Default)]
pub struct Group<T> {
    pub items: u32,
    /// The head's last entry, if the head is cut.
    last: Option<Entry>,
    head: Option<Box<Head>>,
    pub extra: T,
}

/// What became of an item in one group. Either key may be `UNLISTED`.
pub struct Change {
    pub group: Id,
    pub old: Key,
    pub new: Key,
    pub moves_head: bool,
}

pub struct Partition<T> {
    pub grouping: Grouping,
    depth: usize,
    /// Gives ids to the values of a field that is no text, in bytes that order as they do.
    numbers: Interner<()>,
    /// The first has each item's first group, and so on. Only tags give an item several.
    layers: Vec<Grid<Member>>,
    groups: Groups<T>,
    in_heads: usize,
    /// A head has lost so many items that it no longer knows its group's first. Only a new scan finds them.
    pub is_short: bool,
}

struct Groups<T>(IdMap<Group<T>>);

impl<T> Group<T> {
    /// The entries from one position to before another, which is at most one past those that matter.
    pub fn entries(&self, from: usize, to: usize) -> impl Iterator<Item = &Entry> {
        self.head.iter().flat_map(move |head| head.tree.runs(from..to).flatten())
    }

    /// Whether the item would be below the head with that key.
    fn excludes(&self, id: Id, key: Key, items: &Items) -> bool {
        let is_below =
            |last: Entry| key < last.key || (key == last.key && Place::of(id, key, items).locate(&last).is_lt());
        key == UNLISTED || self.last.is_some_and(is_below)
    }
}

impl<T: Default + Send + 'static> Partition<T> {
    /// `setbacks` is how often the same has run short.
    pub fn new(grouping: Grouping, setbacks: u32) -> Self {
        let depth = (grouping.first * 3 / 2 + 2).saturating_mul(DEEPENING.saturating_pow(setbacks));
        let (numbers, layers, groups) = Default::default();
        Self { grouping, depth, numbers, layers, groups: Groups(groups), in_heads: 0, is_short: false }
    }

    /// `None` if it has no items.
    pub fn group(&self, group: Id) -> Option<&Group<T>> {
        self.groups.0.get(group)
    }

    pub fn extra_mut(&mut self, group: Id) -> Option<&mut T> {
        self.groups.0.get_mut(group).map(|group| &mut group.extra)
    }

    pub fn is_by_number(&self, parts: &Parts<'_>) -> bool {
        matches!(self.grouping.by, GroupBy::Field(field) if parts.definition.fields[field].kind != FieldKind::Text)
    }

    /// Of a group that has items, once the change log has been read.
    pub fn value<'a>(&'a self, group: Id, parts: &Parts<'a>) -> &'a [u8] {
        match self.grouping.by {
            _ if self.is_by_number(parts) => self.numbers.name(group),
            GroupBy::Field(field) => parts.catalog.fields.column(field).text(group),
            GroupBy::Tag => parts.catalog.tags.name(group),
        }
    }

    fn members(&self, id: Id) -> impl Iterator<Item = Member> {
        self.layers.iter().map(move |layer| layer.get(id)).take_while(|member| member.key != UNLISTED)
    }

    /// Puts the item in the groups where it now belongs, or in none if `key` is `UNLISTED`.
    pub fn place(
        &mut self,
        id: Id,
        key: Key,
        parts: &Parts<'_>,
        items: &mut Items,
        budget: &mut Budget,
        mut note: impl FnMut(&mut Group<T>, Change),
    ) {
        let by_field;
        let groups = match self.grouping.by {
            _ if key == UNLISTED => &[],
            GroupBy::Tag => parts.catalog.tags.of(id),
            GroupBy::Field(field) => {
                by_field = parts.catalog.fields.column(field).get(id).map(|number| self.group_of(number, parts));
                by_field.as_slice()
            }
        };
        let mut members = SmallVec::<[Member; 4]>::new();
        self.members(id).for_each(|member| members.push(member));
        budget.spend(groups.len());
        for (layer, &group) in groups.iter().enumerate() {
            let old = members.iter().find(|member| member.group == group).map_or(UNLISTED, |member| member.key);
            self.shift(id, Change { group, old, new: key, moves_head: false }, items, budget, &mut note);
            if layer == self.layers.len() {
                self.layers.push(Grid::default());
            }
            self.layers[layer].set(id, Member { key, group });
        }
        for &Member { key: old, group } in members.iter().filter(|member| !groups.contains(&{ member.group })) {
            self.shift(id, Change { group, old, new: UNLISTED, moves_head: false }, items, budget, &mut note);
        }
        (groups.len()..members.len()).for_each(|layer| self.layers[layer].set(id, Member::default()));
    }

    fn group_of(&mut self, number: f64, parts: &Parts<'_>) -> Id {
        if !self.is_by_number(parts) {
            return number as Id;
        }
        let value = key_of_score(number).to_be_bytes();
        self.numbers.find(&value).unwrap_or_else(|| self.numbers.add(&value, ()))
    }

    fn shift(
        &mut self,
        id: Id,
        mut change: Change,
        items: &mut Items,
        budget: &mut Budget,
        note: &mut impl FnMut(&mut Group<T>, Change),
    ) {
        let Change { group: number, old, new, .. } = change;
        let group = self.groups.0.get_or_insert_with(number, Group::default);
        group.items = group.items + u32::from(new != UNLISTED) - u32::from(old != UNLISTED);
        // Only a head holds its items, so the id of one that has left may be free, or another's.
        let may_be_in = old != UNLISTED && items.has(id) && !group.excludes(id, old, items);
        if self.grouping.first > 0 && (may_be_in || !group.excludes(id, new, items)) {
            let head = group.head.get_or_insert_default();
            let (len, was_at) = (head.tree.len(), if may_be_in && head.has(id, old, items) { old } else { UNLISTED });
            change.moves_head = head.shift(id, was_at, new, items, budget) != was_at;
            head.trim(self.depth, items, budget);
            head.is_cut = head.tree.len() < group.items as usize;
            group.last = head.tree.last().filter(|_| head.is_cut);
            self.in_heads = self.in_heads + head.tree.len() - len;
            self.is_short |= head.is_cut && head.tree.len() < self.grouping.first;
        }
        note(group, change);
        if group.items == 0 {
            self.groups.0.remove(number);
            if self.numbers.len() > 0 {
                self.numbers.remove(number);
            }
        }
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        let heads = self.in_heads * BYTES_PER_ENTRY + self.in_heads.min(self.groups.0.len()) * BYTES_PER_HEAD;
        let members: usize = self.layers.iter().map(Grid::bytes).sum();
        size_of::<Self>() + self.numbers.bytes() + self.groups.0.bytes() + heads + members
    }

    /// Whether it has the item with that key in the right groups. One that has faded may be in none.
    pub fn agrees_on(&self, id: Id, key: Key, scorer: &Scorer<'_>) -> bool {
        let parts = &scorer.values.parts;
        let right: Vec<_> = match self.grouping.by {
            GroupBy::Tag => parts.catalog.tags.of(id).iter().copied().map(Some).collect(),
            GroupBy::Field(field) => Vec::from_iter(parts.catalog.fields.column(field).get(id).map(|number| {
                if self.is_by_number(parts) {
                    self.numbers.find(&key_of_score(number).to_be_bytes())
                } else {
                    Some(number as Id)
                }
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

impl<T> Holder for Partition<T> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.groups.list_held(held);
    }
}

impl<T> Holder for Groups<T> {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.iter().flat_map(|(_, group)| &group.head).for_each(|head| head.list_held(held));
    }
}

impl<T: Send> Garbage for Groups<T> {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while let Some(number) = self.0.next_id(0).filter(|_| budget.take()) {
            if self.0.get_mut(number).and_then(|group| group.head.as_mut()).is_none_or(|head| head.free(items, budget))
            {
                self.0.remove(number);
            }
        }
        self.0.is_empty()
    }
}
