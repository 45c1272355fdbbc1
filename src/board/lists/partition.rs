//! A list's items by group, with a head for each group. Caps and roll-ups are both made from this.

use smallvec::SmallVec;

use super::entry::{Entry, Key, UNLISTED, key_of_score};
use super::head::{BYTES_PER_ENTRY, Head};
use super::list_id::{GroupBy, Grouping};
use super::parts::Parts;
use super::scorer::Scorer;
use crate::board::definition::FieldKind;
use crate::board::items::{Garbage, Holder, Items, LazyFree};
use crate::collections::{Budget, Id, IdMap};

/// A head that runs short is replaced by one this many times as deep.
const DEEPENING: usize = 8;

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Member {
    key: Key,
    group: Id,
    is_in_head: bool,
}

/// What became of an item in one group. Either key may be `UNLISTED`.
pub struct Change {
    pub group: Id,
    pub old: Key,
    pub new: Key,
    pub moves_head: bool,
}

pub struct Partition {
    grouping: Grouping,
    depth: usize,
    /// The groups' values, which give them their ids. Each member holds its own. A number is in bytes that order as it does.
    pub values: Items,
    /// The first has each item's first group, and so on. Only tags give an item several.
    layers: Vec<IdMap<Member>>,
    heads: IdMap<Head>,
    in_heads: usize,
    /// A head has lost so many items that it no longer knows its group's first. Only a new scan finds them.
    pub is_short: bool,
}

fn for_each_value(by: GroupBy, id: Id, parts: Parts<'_>, mut each: impl FnMut(&[u8])) {
    let GroupBy::Field(field) = by else { return parts.catalog.tags.names(id).for_each(each) };
    let column = parts.catalog.fields.column(field);
    match (column.get(id), parts.definition.fields[field].kind) {
        (Some(text), FieldKind::Text) => each(column.text(text as Id)),
        (Some(number), _) => each(&key_of_score(number).to_be_bytes()),
        (None, _) => {}
    }
}

impl Partition {
    /// `setbacks` is how often the same has run short.
    pub fn new(grouping: Grouping, setbacks: u32) -> Self {
        let depth = (2 * grouping.first + 2).saturating_mul(DEEPENING.saturating_pow(setbacks));
        let (values, layers, heads) = Default::default();
        Self { grouping, depth, values, layers, heads, in_heads: 0, is_short: false }
    }

    pub fn grouping(&self) -> Grouping {
        self.grouping
    }

    /// The group's entries from one position to before another, which is at most one past those that matter.
    pub fn entries(&self, group: Id, from: usize, to: usize) -> impl Iterator<Item = &Entry> {
        self.heads.get(group).into_iter().flat_map(move |head| head.tree.runs(from..to).flatten())
    }

    fn members(&self, id: Id) -> impl Iterator<Item = Member> {
        self.layers.iter().map_while(move |layer| layer.get(id).copied())
    }

    /// Puts the item in the groups where it now belongs, or in none if `key` is `UNLISTED`.
    pub fn place(
        &mut self,
        id: Id,
        key: Key,
        parts: Parts<'_>,
        items: &mut Items,
        budget: &mut Budget,
    ) -> SmallVec<[Change; 2]> {
        let mut groups = SmallVec::<[Id; 4]>::new();
        if key != UNLISTED {
            for_each_value(self.grouping.by, id, parts, |value| groups.push(self.values.acquire(value)));
        }
        let members: SmallVec<[Member; 2]> = self.members(id).collect();
        let mut changes = SmallVec::new();
        budget.spend(groups.len());
        for left in members.iter().filter(|member| !groups.contains(&{ member.group })) {
            changes.push(self.shift(id, *left, UNLISTED, items, budget).1);
        }
        for (layer, &group) in groups.iter().enumerate() {
            let newcomer = Member { key: UNLISTED, group, is_in_head: false };
            let old = members.iter().copied().find(|member| member.group == group).unwrap_or(newcomer);
            let (member, change) = self.shift(id, old, key, items, budget);
            if layer == self.layers.len() {
                self.layers.push(IdMap::default());
            }
            *self.layers[layer].get_or_insert_with(id, || member) = member;
            changes.push(change);
        }
        self.layers.iter_mut().take(members.len()).skip(groups.len()).for_each(|layer| _ = layer.remove(id));
        members.iter().for_each(|member| _ = self.values.release(member.group));
        changes
    }

    fn shift(&mut self, id: Id, old: Member, key: Key, items: &mut Items, budget: &mut Budget) -> (Member, Change) {
        let (group, was_at) = (old.group, if old.is_in_head { old.key } else { UNLISTED });
        let mut is_at = UNLISTED;
        if self.grouping.first > 0 {
            let head = self.heads.get_or_insert_with(group, Head::default);
            let len = head.tree.len();
            is_at = head.shift(id, was_at, key, items, budget);
            match head.trim(self.depth, items, budget) {
                Some(last) if last == id => is_at = UNLISTED,
                Some(last) => {
                    let members = self.layers.iter_mut().map_while(|layer| layer.get_mut(last));
                    members.filter(|member| member.group == group).for_each(|member| member.is_in_head = false);
                }
                None => {}
            }
            self.in_heads = self.in_heads + head.tree.len() - len;
            self.is_short |= head.is_cut && head.tree.len() < self.grouping.first;
            if head.tree.len() == 0 {
                self.heads.remove(group);
            }
        }
        (
            Member { key, group, is_in_head: is_at != UNLISTED },
            Change { group, old: old.key, new: key, moves_head: is_at != was_at },
        )
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        let heads = self.heads.bytes() + (self.in_heads + 3 * self.heads.len()) * BYTES_PER_ENTRY;
        size_of::<Self>() + self.values.bytes() + heads + self.layers.iter().map(IdMap::bytes).sum::<usize>()
    }

    /// Whether it has the item with that key in the right groups. One that has faded may be in none.
    pub fn agrees_on(&self, id: Id, key: Key, scorer: &Scorer<'_>) -> bool {
        let held: Vec<_> =
            self.members(id).map(|member| (self.values.name(member.group).to_vec(), member.key)).collect();
        let mut right = Vec::new();
        for_each_value(self.grouping.by, id, scorer.values.parts, |value| right.push((value.to_vec(), key)));
        held == right || (held.is_empty() && key < scorer.lowest_listed())
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        garbage.push(self.values.into_names());
        garbage.push(Heads(self.heads));
        self.layers.into_iter().for_each(|layer| garbage.push(layer));
    }
}

impl Holder for Partition {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.heads.iter().for_each(|(_, head)| head.list_held(held));
    }
}

struct Heads(IdMap<Head>);

impl Holder for Heads {
    fn list_held(&self, held: &mut Vec<Id>) {
        self.0.iter().for_each(|(_, head)| head.list_held(held));
    }
}

impl Garbage for Heads {
    fn free(&mut self, items: &mut Items, budget: &mut Budget) -> bool {
        while let Some(group) = self.0.next_id(0).filter(|_| budget.take()) {
            if self.0.get_mut(group).is_some_and(|head| head.free(items, budget)) {
                self.0.remove(group);
            }
        }
        self.0.is_empty()
    }
}
