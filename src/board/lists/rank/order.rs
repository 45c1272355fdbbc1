//! An `Order` has the best items up to some depth, or all items, and knows the key of each.

use hashbrown::HashMap;

use super::head::{BYTES_PER_ENTRY, Head};
use crate::board::items::{Held, Holder, Items, LazyFree};
use crate::board::lists::request::{Key, UNLISTED};
use crate::collections::{Budget, Defrag, Footprint, Id, IdMap, Ids, footprint, size_class};

pub const WHOLE: usize = usize::MAX;

enum Keys {
    /// A trie would spend a block on each of a few scattered ids.
    Best(HashMap<Id, Key>),
    /// A hash table would stall as it grew.
    Whole(IdMap<Key>),
}

pub struct Order {
    pub head: Head,
    pub depth: usize,
    keys: Keys,
}

footprint!(Order: head, keys);

impl Footprint for Keys {
    fn estimate(&self, samples: usize) -> usize {
        match self {
            Self::Best(keys) => keys.estimate(samples),
            Self::Whole(keys) => keys.estimate(samples),
        }
    }

    fn defrag(&mut self, pass: &mut Defrag<'_>) -> Option<()> {
        match self {
            Self::Best(keys) => keys.defrag(pass),
            Self::Whole(keys) => keys.defrag(pass),
        }
    }
}

impl Order {
    pub fn new(depth: usize) -> Self {
        let keys = if depth == WHOLE { Keys::Whole(IdMap::default()) } else { Keys::Best(HashMap::new()) };
        Self { head: Head::default(), depth, keys }
    }

    pub fn key_of(&self, id: Id) -> Key {
        let key = match &self.keys {
            Keys::Best(keys) => keys.get(&id),
            Keys::Whole(keys) => keys.get(id),
        };
        key.copied().unwrap_or(UNLISTED)
    }

    fn set_key(&mut self, id: Id, key: Key) {
        match (&mut self.keys, key) {
            (Keys::Best(keys), UNLISTED) => _ = keys.remove(&id),
            (Keys::Best(keys), _) => _ = keys.insert(id, key),
            (Keys::Whole(keys), UNLISTED) => _ = keys.remove(id),
            (Keys::Whole(keys), _) => *keys.get_or_insert_with(id, || key) = key,
        }
    }

    /// Moves the item to the place for `key`, or removes it if that place is not in the order.
    pub fn place(&mut self, id: Id, key: Key, items: &mut Items, budget: &mut Budget) {
        let old = self.key_of(id);
        let new = self.head.shift(id, old, key, items, budget);
        if new != old {
            self.set_key(id, new);
            self.head.trim(self.depth, items, budget).into_iter().for_each(|last| self.set_key(last, UNLISTED));
        }
    }

    /// Records the keys of a whole list, whose tree will be loaded once all its items are known.
    pub fn reserve(&mut self, ids: Ids, keys: Vec<Key>, items: &mut Items) {
        let Keys::Whole(held) = &mut self.keys else { unreachable!("only a whole list is loaded") };
        ids.iter().for_each(|id| items.hold(id));
        held.set_group(ids, keys);
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        match &self.keys {
            Keys::Best(keys) => size_class(keys.allocation_size()) + keys.len() * BYTES_PER_ENTRY,
            Keys::Whole(keys) => keys.bytes() + keys.len() * BYTES_PER_ENTRY,
        }
    }

    pub fn discard(self, garbage: &mut LazyFree) {
        match self.keys {
            Keys::Best(_) => garbage.push(self.head),
            Keys::Whole(keys) => {
                garbage.push(Held(keys));
                garbage.push(self.head.tree);
            }
        }
    }

    /// Frees the order without releasing its items, because the items are being freed too.
    pub fn abandon(self, garbage: &mut LazyFree) {
        garbage.push(self.head.tree);
        if let Keys::Whole(keys) = self.keys {
            garbage.push(keys);
        }
    }
}

impl Holder for Order {
    fn list_held(&self, held: &mut Vec<Id>) {
        match &self.keys {
            Keys::Best(keys) => held.extend(keys.keys()),
            Keys::Whole(keys) => held.extend(keys.iter().map(|(id, _)| id)),
        }
    }
}
