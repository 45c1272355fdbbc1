//! `HOT.GROUPS`: a list's groups, ranked by the sums of their items' scores.

use std::collections::BTreeSet;
use std::ops::Range;

use super::entry::{Key, UNLISTED, key_of_score, score_of_key};
use super::exact_sum::ExactSum;
use super::list_id::Grouping;
use super::order::{Order, WHOLE};
use super::partition::{Change, Partition};
use super::scorer::Scorer;
use super::weights::to_6_decimals;
use crate::board::items::{Garbage, Holder, Items, LazyFree};
use crate::collections::{Budget, Id, IdMap};

const BYTES_PER_FADING_ITEM: usize = 40;
const BYTES_PER_BINARY_SUM: usize = 352;

#[derive(Default)]
pub struct Total {
    sum: ExactSum,
    is_changed: bool,
}

pub struct Rollup {
    pub groups: Partition<Total>,
    order: Order,
    /// The value that each group in the order had when it was put there, under the group's id.
    values: Items,
    /// The groups that `order` has yet to hear of a change in.
    changed: IdMap<()>,
    fading: FadingItems,
    /// Of the items that were left out as faded.
    highest_faded: Key,
    has_binary_sums: bool,
}

/// In a decay window, the items that are in a group, in the order in which they will fade.
#[derive(Default)]
struct FadingItems(BTreeSet<(Key, Id)>);

pub enum GroupValue<'a> {
    Text(&'a [u8]),
    Number(f64),
}

pub struct Group<'a> {
    pub value: GroupValue<'a>,
    pub score: f64,
    pub items: usize,
    pub top: Vec<&'a [u8]>,
}

impl Rollup {
    pub fn new(grouping: Grouping, setbacks: u32) -> Self {
        let ((values, changed, fading), order) = (Default::default(), Order::new(WHOLE));
        Self {
            groups: Partition::new(grouping, setbacks),
            order,
            values,
            changed,
            fading,
            highest_faded: UNLISTED,
            has_binary_sums: false,
        }
    }

    pub fn place(&mut self, id: Id, mut key: Key, scorer: &Scorer<'_>, items: &mut Items, budget: &mut Budget) {
        let fading = scorer.values.fading;
        if fading.is_some() && key < scorer.lowest_listed() {
            self.highest_faded = self.highest_faded.max(std::mem::replace(&mut key, UNLISTED));
        }
        let (mut was_at, mut is_at) = (UNLISTED, UNLISTED);
        self.groups.place(
            id,
            key,
            &scorer.values.parts,
            items,
            budget,
            |group, Change { group: number, old, new, .. }| {
                let total = &mut group.extra;
                let mut add = |key, sign: i64| match fading.map(|fading| fading.unpack(key)) {
                    _ if key == UNLISTED => {}
                    Some((whole, power)) => total.sum.add_binary(sign * whole, power),
                    None => total.sum.add_score(sign as f64 * score_of_key(key)),
                };
                add(new, 1);
                add(old, -1);
                self.has_binary_sums |= total.sum.is_binary();
                if !std::mem::replace(&mut total.is_changed, true) {
                    self.changed.insert_new(number, ());
                }
                (was_at, is_at) = (was_at.max(old), is_at.max(new));
            },
        );
        if fading.is_some() {
            budget.spend(2);
            self.fading.0.remove(&(was_at, id));
            self.fading.0.extend((is_at != UNLISTED).then_some((is_at, id)));
        }
    }

    /// Takes out the items that have faded and ranks the groups that have changed. Says whether it is done.
    pub fn finish(&mut self, scorer: &Scorer<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        let lowest_listed = scorer.lowest_listed();
        // A former primary's time can step back.
        self.groups.is_short |= self.highest_faded >= lowest_listed;
        while let Some(&(key, id)) = self.fading.0.first().filter(|(key, _)| *key < lowest_listed) {
            if !budget.take() {
                return false;
            }
            self.place(id, key, scorer, items, budget);
        }
        while let Some(group) = self.changed.next_id(0).filter(|_| budget.take()) {
            self.rank(group, scorer, budget);
            self.changed.remove(group);
        }
        self.changed.is_empty()
    }

    fn rank(&mut self, group: Id, scorer: &Scorer<'_>, budget: &mut Budget) {
        let key = self.groups.extra_mut(group).map(|total| {
            total.is_changed = false;
            scorer.values.fading.map_or_else(
                || key_of_score(to_6_decimals(total.sum.score())),
                |fading| fading.key(total.sum.binary_total()),
            )
        });
        let value = key.map(|_| self.groups.value(group, &scorer.values.parts));
        if self.values.has(group) && value != Some(self.values.name(group)) {
            self.order.place(group, UNLISTED, &mut self.values, budget);
            self.values.release(group);
        }
        if let Some((key, value)) = key.zip(value) {
            if !self.values.has(group) {
                self.values.restore(group, value);
            }
            self.order.place(group, key, &mut self.values, budget);
        }
    }

    /// Those of the positions that exist.
    pub fn page<'a>(&'a self, positions: Range<usize>, scorer: &Scorer<'_>, items: &'a Items) -> Vec<Group<'a>> {
        let (parts, first) = (&scorer.values.parts, self.groups.grouping.first);
        let describe = |id: Id, key: Key| {
            let (value, group) = (self.values.name(id), self.groups.group(id).expect("a ranked group has items"));
            let number = value.try_into().ok().filter(|_| self.groups.is_by_number(parts)).map(Key::from_be_bytes);
            let worth = scorer
                .values
                .fading
                .map(|fading| fading.worth(group.extra.sum.binary_total(), parts.clock.read_time()));
            Group {
                value: number.map(score_of_key).map_or(GroupValue::Text(value), GroupValue::Number),
                score: worth.unwrap_or(score_of_key(key)),
                items: group.items as usize,
                top: group.entries(0, first).map(|entry| items.name(entry.id)).collect(),
            }
        };
        self.order.head.tree.runs(positions).flatten().map(|entry| describe(entry.id, entry.key)).collect()
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        let binary_sums = if self.has_binary_sums { self.values.count().max(self.changed.len()) } else { 0 };
        let by_group =
            self.values.bytes() + self.order.bytes() + self.changed.bytes() + binary_sums * BYTES_PER_BINARY_SUM;
        size_of::<Self>() + self.groups.bytes() + by_group + self.fading.0.len() * BYTES_PER_FADING_ITEM
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        self.groups.discard(garbage);
        self.order.abandon(garbage);
        garbage.push(self.values.into_names());
        garbage.push(self.changed);
        garbage.push(self.fading);
    }
}

impl Holder for FadingItems {}

impl Garbage for FadingItems {
    fn free(&mut self, _: &mut Items, budget: &mut Budget) -> bool {
        while self.0.pop_first().is_some() && budget.take() {}
        self.0.is_empty()
    }
}
