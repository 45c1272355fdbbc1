//! `HOT.GROUPS`: a list's groups, ranked by the sums of their items' scores.

use std::collections::BTreeSet;
use std::ops::Range;

use super::entry::{Key, UNLISTED, key_of_score, score_of_key};
use super::exact_sum::{ExactSum, millionths};
use super::list_id::{GroupBy, Grouping};
use super::order::{Order, WHOLE};
use super::partition::{Change, Partition};
use super::scorer::Scorer;
use crate::board::definition::FieldKind;
use crate::board::items::{Garbage, Holder, Items, LazyFree};
use crate::collections::{Budget, Id, IdMap};

const BYTES_PER_FADING_ITEM: usize = 40;

#[derive(Default)]
struct Total {
    items: usize,
    sum: ExactSum,
}

pub struct Rollup {
    pub groups: Partition,
    totals: IdMap<Total>,
    /// Of the groups, which it holds.
    order: Order,
    /// The groups that `order` has yet to hear of a change in.
    changed: IdMap<()>,
    fading: FadingItems,
    /// Of the items that were left out as faded.
    highest_faded: Key,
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
        let ((totals, changed, fading), order) = (Default::default(), Order::new(WHOLE));
        Self { groups: Partition::new(grouping, setbacks), totals, order, changed, fading, highest_faded: UNLISTED }
    }

    pub fn place(&mut self, id: Id, mut key: Key, scorer: &Scorer<'_>, items: &mut Items, budget: &mut Budget) {
        let fading = scorer.values.fading;
        if fading.is_some() && key < scorer.lowest_listed() {
            self.highest_faded = self.highest_faded.max(std::mem::replace(&mut key, UNLISTED));
        }
        let changes = self.groups.place(id, key, scorer.values.parts, items, budget);
        for &Change { group, old, new, .. } in changes.iter().filter(|change| change.old != change.new) {
            let total = self.totals.get_or_insert_with(group, Total::default);
            for (key, sign) in [(new, 1), (old, -1)].into_iter().filter(|(key, _)| *key != UNLISTED) {
                let (whole, power) = fading.map_or_else(|| millionths(score_of_key(key)), |fading| fading.unpack(key));
                total.sum.add(sign * whole, power);
                total.items = total.items.wrapping_add_signed(sign as isize);
            }
            if total.items == 0 {
                self.totals.remove(group);
            }
            self.changed.insert_new(group, ());
        }
        if fading.is_some() {
            budget.spend(1);
            changes.iter().for_each(|change| _ = self.fading.0.remove(&(change.old, id)));
            self.fading.0.extend(changes.last().filter(|change| change.new != UNLISTED).map(|_| (key, id)));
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
            let key = self.totals.get(group).map_or(UNLISTED, |Total { sum, .. }| match scorer.values.fading {
                Some(fading) => fading.key(sum.total()),
                None => key_of_score(sum.score()),
            });
            self.order.place(group, key, &mut self.groups.values, budget);
            self.changed.remove(group);
        }
        self.changed.is_empty()
    }

    /// Those of the positions that exist.
    pub fn page<'a>(&'a self, positions: Range<usize>, scorer: &Scorer<'_>, items: &'a Items) -> Vec<Group<'a>> {
        let (Grouping { by, first }, parts) = (self.groups.grouping(), scorer.values.parts);
        let is_number = matches!(by, GroupBy::Field(field) if parts.definition.fields[field].kind != FieldKind::Text);
        let describe = |group: Id| {
            let (value, total) =
                (self.groups.values.name(group), self.totals.get(group).expect("a ranked group has items"));
            let number =
                value.try_into().ok().filter(|_| is_number).map(|bytes| score_of_key(Key::from_be_bytes(bytes)));
            let worth = scorer.values.fading.map(|fading| fading.worth(total.sum.total(), parts.clock.read_time()));
            Group {
                value: number.map_or(GroupValue::Text(value), GroupValue::Number),
                score: worth.unwrap_or_else(|| total.sum.score()),
                items: total.items,
                top: self.groups.entries(group, 0, first).map(|entry| items.name(entry.id)).collect(),
            }
        };
        self.order.head.tree.runs(positions).flatten().map(|entry| describe(entry.id)).collect()
    }

    /// At least what it has allocated.
    pub fn bytes(&self) -> usize {
        let by_group = self.totals.bytes() + self.order.bytes() + self.changed.bytes();
        size_of::<Self>() + self.groups.bytes() + by_group + self.fading.0.len() * BYTES_PER_FADING_ITEM
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        self.groups.discard(garbage);
        garbage.push(self.totals);
        self.order.abandon(garbage);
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
