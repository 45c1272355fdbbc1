//! An order of names: the highest key first, and equal keys by name.

use std::cmp::Ordering;
use std::ops::Range;

use super::names::Items;
use crate::collections::{Footprint, Id, RankTree, Ranked};

pub type Key = u64;
pub const UNLISTED: Key = 0;
const NAMED_TOGETHER: usize = 20;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Entry {
    pub key: Key,
    hint: u64,
    pub id: Id,
}

impl Footprint for Entry {}

impl Ranked for Entry {
    fn weight(&self) -> u128 {
        u128::from(!self.key) << 64 | u128::from(self.hint)
    }
}

impl Entry {
    #[inline(always)]
    pub fn compare(&self, other: &Self, items: &Items) -> Ordering {
        let (weight, others) = (self.weight(), other.weight());
        // Written so that a sort's "is less" has no branch but the rare one.
        match (weight == others, weight < others) {
            (true, _) => self.compare_names(*other, items),
            (_, is_less) => std::hint::select_unpredictable(is_less, Ordering::Less, Ordering::Greater),
        }
    }

    #[cold]
    fn compare_names(self, other: Self, items: &Items) -> Ordering {
        Place::of(other.id, other.key, items).break_tie(&self)
    }
}

/// Hands `each` the entries at those positions, with their names. These are looked up several at a time, so that the
/// waits overlap.
#[inline(always)]
pub fn for_each_named<'a>(
    tree: &RankTree<Entry>,
    positions: Range<usize>,
    items: &'a Items,
    mut each: impl FnMut(&Entry, &'a [u8]),
) {
    let mut names = [&[][..]; NAMED_TOGETHER];
    for run in tree.runs(positions) {
        for entries in run.chunks(NAMED_TOGETHER) {
            names.iter_mut().zip(entries).for_each(|(name, entry)| *name = items.name(entry.id));
            entries.iter().zip(&names).for_each(|(entry, name)| each(entry, name));
        }
    }
}

/// A place in the order, whether or not an item is there.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub entry: Entry,
    name: &'a [u8],
    items: &'a Items,
}

impl<'a> Place<'a> {
    pub fn of(id: Id, key: Key, items: &'a Items) -> Self {
        let mut place = Self::named(items.name(id), key, items);
        place.entry.id = id;
        place
    }

    /// Returns the place just after any item of that name and key.
    pub fn named(name: &'a [u8], key: Key, items: &'a Items) -> Self {
        Self { entry: Entry { key, hint: items.sort_hint(name), id: Id::MAX }, name, items }
    }

    /// Returns whether `held` comes before this place, or is at it.
    pub fn reaches(&self, held: &Entry) -> bool {
        self.locate(held).is_le()
    }

    pub fn locate(&self, held: &Entry) -> Ordering {
        held.weight().cmp(&self.entry.weight()).then_with(|| self.break_tie(held))
    }

    /// A deleted item, which a ranking holds until it catches up, can share its name with a new one.
    fn break_tie(&self, held: &Entry) -> Ordering {
        let (held, id) = (held.id, self.entry.id);
        if held == id { Ordering::Equal } else { (self.items.name(held), held).cmp(&(self.name, id)) }
    }

    /// Moves the item from the key `old` to the key `new`. Either may be `UNLISTED`.
    pub fn shift(&self, old: Key, new: Key, tree: &mut RankTree<Entry>) {
        if old != UNLISTED {
            tree.remove(&Entry { key: old, ..self.entry }, |held| self.break_tie(held));
        }
        if new != UNLISTED {
            tree.insert(&Entry { key: new, ..self.entry }, |held| self.break_tie(held));
        }
    }
}
