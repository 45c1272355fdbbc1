//! This file implements `HOT.GROUPS`, which ranks a list's groups by the sums of their items' scores.

use std::collections::BTreeSet;
use std::ops::Range;

use super::exact_sum::{Addend, ExactSum};
use super::order::{Order, WHOLE};
use super::partition::Partition;
use crate::board::items::{Items, LazyFree};
use crate::board::lists::request::{Grouping, Key, UNLISTED, key_of_score, score_of_key};
use crate::board::lists::score::{Scorer, Source, to_6_decimals};
use crate::collections::{Budget, Id, IdMap, footprint};

const BYTES_PER_FADING_ITEM: usize = 40;
const BYTES_PER_BINARY_SUM: usize = 352;
/// If writes keep bringing other groups onto a page, it is quicker to start again with a head for every group.
const MAX_FILLS: u32 = 3;
const NEIGHBOURS: usize = 32;
const ADDED_PER_UNIT: usize = 4;

#[derive(Default)]
pub struct Total {
    sum: ExactSum,
    is_changed: bool,
}

impl Total {
    fn note_change(&mut self, group: Id, changed: &mut IdMap<()>) {
        if !std::mem::replace(&mut self.is_changed, true) {
            changed.insert_new(group, ());
        }
    }
}

pub struct Rollup {
    pub groups: Partition<Total>,
    order: Order,
    /// Under each group's id, this has the value that the group had when it was put into `order`.
    values: Items,
    /// These groups have changed since `order` was last updated.
    changed: IdMap<()>,
    /// In a decay window, this has every item that is in a group, in the order in which the items will fade.
    fading: BTreeSet<(Key, Id)>,
    /// This is the highest key of any item that was left out because it had faded.
    highest_faded: Key,
    has_binary_sums: bool,
    /// This counts the fills that have begun since a page last had all its heads.
    fills: u32,
}

footprint!(Rollup: groups, order, values, changed);

#[derive(Clone, Copy)]
pub enum GroupValue<'a> {
    Text(&'a [u8]),
    Number(f64),
}

pub struct RankedGroup<'a> {
    pub value: GroupValue<'a>,
    pub score: f64,
    /// Shards can add up their scores only before rounding.
    pub unrounded: f64,
    pub items: usize,
    /// These are the names and keys of the group's first items.
    pub top: Vec<(&'a [u8], Key)>,
}

impl Rollup {
    pub fn new(grouping: Grouping, first_id: Id, shortfalls: u32) -> Self {
        let ((values, changed, fading), order) = (Default::default(), Order::new(WHOLE));
        Self {
            groups: Partition::new(grouping, first_id, shortfalls > 0, shortfalls),
            order,
            values,
            changed,
            fading,
            highest_faded: UNLISTED,
            has_binary_sums: false,
            fills: 0,
        }
    }

    /// Adds new items quickly, or returns false. The conditions are those of `Partition::add_new`, and no decay.
    pub fn add_new(&mut self, found: &[(Id, Key)], scorer: &Scorer<'_>, budget: &mut Budget) -> bool {
        let mut added = 0;
        let is_done = scorer.values.fading.is_none()
            && self.groups.add_new(found, &scorer.values.parts, |group, total, key| {
                let term = Addend::of(score_of_key(key));
                total.sum.add(1, term);
                self.has_binary_sums |= matches!(term, Addend::Binary(..));
                total.note_change(group, &mut self.changed);
                added += 1;
            });
        budget.spend(added / ADDED_PER_UNIT);
        is_done
    }

    pub fn place(&mut self, id: Id, mut key: Key, scorer: &Scorer<'_>, items: &mut Items, budget: &mut Budget) {
        let fading = scorer.values.fading.as_ref();
        if fading.is_some() && key < scorer.lowest_listed() {
            self.highest_faded = self.highest_faded.max(std::mem::replace(&mut key, UNLISTED));
        }
        let term_of = |key| match fading.map(|fading| fading.unpack(key)) {
            Some((whole, power)) => Addend::Binary(whole, power),
            None => Addend::of(score_of_key(key)),
        };
        let (term, mut was_at, mut is_at) =
            (if key == UNLISTED { Addend::ZERO } else { term_of(key) }, UNLISTED, UNLISTED);
        self.has_binary_sums |= matches!(term, Addend::Binary(..));
        self.groups.place(id, key, &scorer.values.parts, items, budget, |group, change| {
            if change.new != UNLISTED {
                is_at = key;
                group.extra.sum.add(1, term);
            }
            if change.old != UNLISTED {
                was_at = change.old;
                group.extra.sum.add(-1, term_of(change.old));
            }
            group.extra.note_change(change.group, &mut self.changed);
        });
        if fading.is_some() {
            budget.spend(2);
            self.fading.remove(&(was_at, id));
            self.fading.extend((is_at != UNLISTED).then_some((is_at, id)));
        }
    }

    /// Does the work that remains once the change log has been read. Returns true when done.
    pub fn finish(&mut self, source: &Source<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        self.remove_faded(&source.scorer, items, budget)
            && self.rank_changed(&source.scorer, budget)
            && self.find_leaders(source.refinement.groups_shown.clone(), items, budget)
    }

    /// Most groups are never shown, and finding their first items would take half of the time.
    fn find_leaders(&mut self, shown: Range<usize>, items: &mut Items, budget: &mut Budget) -> bool {
        while !self.groups.is_short && self.groups.fill(items, budget) {
            let groups = self.order.head.tree.runs(shown.clone()).flatten();
            if groups.filter(|group| self.groups.want_head(group.id)).count() == 0 {
                self.fills = 0;
                return true;
            }
            // Neighbouring groups get heads too, since they are the most likely to enter the page.
            let nearby = shown.start.saturating_sub(NEIGHBOURS)..shown.end + NEIGHBOURS;
            self.order.head.tree.runs(nearby).flatten().for_each(|group| _ = self.groups.want_head(group.id));
            self.fills += 1;
            self.groups.is_short |= self.fills > MAX_FILLS;
        }
        self.groups.is_short
    }

    fn remove_faded(&mut self, scorer: &Scorer<'_>, items: &mut Items, budget: &mut Budget) -> bool {
        let lowest_listed = scorer.lowest_listed();
        // A former primary's time can step back.
        self.groups.is_short |= self.highest_faded >= lowest_listed;
        while let Some(&(key, id)) = self.fading.first().filter(|(key, _)| *key < lowest_listed) {
            if !budget.take() {
                return false;
            }
            self.place(id, key, scorer, items, budget);
        }
        true
    }

    fn rank_changed(&mut self, scorer: &Scorer<'_>, budget: &mut Budget) -> bool {
        while let Some(group) = self.changed.next_id(0)
            && budget.take()
        {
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

    /// Returns the groups at `positions`, and ignores positions past the end.
    pub fn page<'a>(&'a self, positions: Range<usize>, scorer: &Scorer<'_>, items: &'a Items) -> Vec<RankedGroup<'a>> {
        let (parts, first) = (&scorer.values.parts, self.groups.grouping.first);
        let describe = |id: Id, key: Key| {
            let (value, group) = (self.values.name(id), self.groups.group(id).expect("a ranked group has items"));
            let number = value.try_into().ok().filter(|_| self.groups.is_by_number(parts)).map(Key::from_be_bytes);
            let worth = scorer.values.fading.map(|fading| fading.unrounded_worth(group.extra.sum.binary_total()));
            RankedGroup {
                value: number.map(score_of_key).map_or(GroupValue::Text(value), GroupValue::Number),
                score: worth.map_or(score_of_key(key), to_6_decimals),
                unrounded: worth.unwrap_or(score_of_key(key)),
                items: group.items as usize,
                top: group.entries(0, first).map(|entry| (items.name(entry.id), entry.key)).collect(),
            }
        };
        self.order.head.tree.runs(positions).flatten().map(|entry| describe(entry.id, entry.key)).collect()
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let binary_sums = if self.has_binary_sums { self.values.count().max(self.changed.len()) } else { 0 };
        let by_group =
            self.values.bytes() + self.order.bytes() + self.changed.bytes() + binary_sums * BYTES_PER_BINARY_SUM;
        size_of::<Self>() + self.groups.bytes() + by_group + self.fading.len() * BYTES_PER_FADING_ITEM
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        self.groups.discard(garbage);
        self.order.abandon(garbage);
        garbage.push(self.values.into_names());
        garbage.push(self.changed);
        garbage.push(self.fading);
    }
}
