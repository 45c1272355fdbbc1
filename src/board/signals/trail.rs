//! The items on which one actor has a state or a journaled event, each with its time as a key.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::journal::{Entries, JournalEntry};
use super::states::{ActorStates, key_of_time};
use crate::board::items::{Items, Key, UNLISTED};
use crate::collections::{GROUP, Id, Ids};

/// These costs are in nanoseconds a row.
const COST_OF_STATE: usize = 200;
const COST_OF_BUCKET: usize = 24;

pub enum Trail<'a> {
    States(Option<ActorStates<'a>>),
    Events(Events<'a>),
}

pub struct Events<'a> {
    /// Each part has the entries of one bucket, and the latest time of the entries that are gone from it.
    parts: SmallVec<[(Entries<'a>, i64); 2]>,
    /// What their lists hold, by id, so that a scan needn't unpack them for each group.
    listed: OnceCell<Vec<(Id, Key)>>,
}

impl<'a> Events<'a> {
    pub(super) fn new(parts: impl Iterator<Item = (Entries<'a>, i64)>) -> Self {
        Self { parts: parts.collect(), listed: OnceCell::new() }
    }

    /// Hands `each` those that are not gone.
    fn gains<I: Iterator<Item = JournalEntry>>(&self, of: impl Fn(Entries<'a>) -> I, mut each: impl FnMut(Id, Key)) {
        for (entries, gone) in &self.parts {
            of(*entries).filter(|entry| entry.at > *gone).for_each(|entry| each(entry.id, key_of_time(Some(entry.at))));
        }
    }

    fn gather(&self, ids: Ids, keys: &mut [Key; GROUP]) {
        let listed = self.listed.get_or_init(|| {
            let mut listed = Vec::new();
            self.gains(Entries::listed_gains, |id, key| listed.push((id, key)));
            listed.sort_unstable();
            listed
        });
        let mut raise = |id: Id, key: Key| keys[id as usize % GROUP] = keys[id as usize % GROUP].max(key);
        let (first, last) = (ids.id(ids.span().start), ids.id(ids.span().end - 1));
        let from_first = &listed[listed.partition_point(|(id, _)| *id < first)..];
        from_first.iter().take_while(|(id, _)| *id <= last).for_each(|(id, key)| raise(*id, *key));
        self.gains(|entries| entries.latest_gains(first..=last), raise);
    }
}

impl Trail<'_> {
    /// Returns an upper bound on the number of the trail's items.
    pub fn max_len(&self) -> usize {
        match self {
            Self::States(actor) => actor.map_or(0, |actor| actor.states.max_len()),
            Self::Events(events) => events.parts.iter().map(|(entries, _)| entries.max_items()).sum(),
        }
    }

    /// Returns roughly what `gather` takes, in nanoseconds a row.
    pub fn cost(&self) -> usize {
        match self {
            Self::States(_) => COST_OF_STATE,
            Self::Events(events) => COST_OF_BUCKET * events.parts.len(),
        }
    }

    /// Returns, by group, a bit for each of the trail's items and perhaps more. Returns `None` if a scan finds the
    /// items quickly anyway, or if there are more than `most`.
    pub fn masks(&self, most: usize) -> Option<Vec<u64>> {
        let Self::States(actor) = self else { return None };
        let mut masks = Vec::new();
        for id in actor.filter(|actor| actor.states.max_len() <= most)?.ids() {
            let Ids { group, mask } = Ids::one(id);
            masks.resize(masks.len().max(group as usize + 1), 0);
            masks[group as usize] |= mask;
        }
        Some(masks)
    }

    /// Returns the items and their keys, in no order.
    pub fn collect(&self, items: &Items) -> Vec<(Id, Key)> {
        let mut found = Vec::with_capacity(self.max_len());
        let mut push = |id, key| found.extend((!items.is_deleted(id)).then_some((id, key)));
        match self {
            Self::States(None) => {}
            Self::States(Some(actor)) => {
                actor.dated().for_each(|(id, time)| push(id, key_of_time(Some(time))));
                // An item with a time comes twice, which is quicker than looking each one up.
                let dated = found.len();
                found.extend(actor.standing().filter(|id| !items.is_deleted(*id)).map(|id| (id, key_of_time(None))));
                if dated == 0 {
                    return found;
                } else if found.len() == 2 * dated {
                    found.truncate(dated);
                    return found;
                }
            }
            Self::Events(events) => {
                events.gains(Entries::listed_gains, &mut push);
                events.gains(|entries| entries.latest_gains(0..=Id::MAX), push);
            }
        }
        found.sort_unstable_by_key(|(id, key)| (*id, !key));
        found.dedup_by_key(|(id, _)| *id);
        found
    }

    /// Returns the keys by slot, for `ids` at least.
    pub fn gather(&self, ids: Ids) -> [Key; GROUP] {
        let mut keys = [UNLISTED; GROUP];
        match self {
            Self::States(Some(actor)) => {
                for slot in ids.slots().filter(|slot| actor.undated(ids.id(*slot)).value.is_some()) {
                    keys[slot] = key_of_time(actor.time_of(ids.id(slot)));
                }
            }
            Self::Events(events) if ids.mask != 0 => events.gather(ids, &mut keys),
            Self::States(None) | Self::Events(_) => {}
        }
        keys
    }
}
