//! The items on which one actor has a state or a journaled event, each with its time as a key.

use smallvec::SmallVec;

use super::journal::Entries;
use super::marks::Marks;
use super::state::{State, key_of_time};
use crate::board::items::{Key, UNLISTED};
use crate::collections::{GROUP, Id, Ids, Pairs};

/// In nanoseconds.
const COST_OF_LOOKUP: usize = 40;
const COST_OF_ENTRY: usize = 8;

pub enum Trail<'a> {
    States {
        marks: Marks<'a>,
        times: Option<Pairs<'a>>,
    },
    /// In each bucket, with the latest time of those that are gone.
    Events(SmallVec<[(Entries<'a>, i64); 2]>),
}

impl Trail<'_> {
    /// It has no more items than this.
    pub fn max_len(&self) -> usize {
        match self {
            Self::States { marks, .. } => marks.pairs.map_or(0, Pairs::max_len),
            Self::Events(parts) => parts.iter().map(|(entries, _)| entries.max_items()).sum(),
        }
    }

    /// Roughly, what `gather` takes in nanoseconds a row.
    pub fn cost(&self) -> usize {
        match self {
            Self::States { .. } => COST_OF_LOOKUP,
            Self::Events(parts) => parts.iter().map(|(entries, _)| 1 + entries.cost() * COST_OF_ENTRY / GROUP).sum(),
        }
    }

    /// In no order. Some may be deleted.
    pub fn collect(&self) -> Vec<(Id, Key)> {
        let mut found = Vec::with_capacity(self.max_len());
        match self {
            Self::States { marks, times } => {
                let standing = marks.pairs.into_iter().flat_map(Pairs::iter);
                let standing = standing.filter(|(_, number)| State::decode(marks.kind, *number).value.is_some());
                // An item with a time comes twice, which is quicker than looking each one up.
                found.extend(standing.map(|(id, _)| (id, key_of_time(None))));
                let dated = times.iter().flat_map(|times| times.iter());
                let undated = found.len();
                found.extend(dated.map(|(id, time)| (id, key_of_time(Some(time as i64)))));
                if found.len() == undated {
                    return found;
                } else if found.len() == 2 * undated {
                    return found.split_off(undated);
                }
            }
            Self::Events(_) => self.each_gain(0..=Id::MAX, |id, key| found.push((id, key))),
        }
        found.sort_unstable_by_key(|(id, key)| (*id, !key));
        found.dedup_by_key(|(id, _)| *id);
        found
    }

    fn each_gain(&self, ids: std::ops::RangeInclusive<Id>, mut each: impl FnMut(Id, Key)) {
        let Self::Events(parts) = self else { return };
        for (entries, gone) in parts {
            entries.latest_gains(ids.clone(), |entry| {
                if entry.at > *gone {
                    each(entry.id, key_of_time(Some(entry.at)));
                }
            });
        }
    }

    /// By slot, for `ids` at least.
    pub fn gather(&self, ids: Ids) -> [Key; GROUP] {
        let mut keys = [UNLISTED; GROUP];
        match self {
            Self::States { marks, times } => {
                for slot in ids.slots().filter(|slot| marks.state(ids.id(*slot)).value.is_some()) {
                    keys[slot] = key_of_time(times.and_then(|times| times.get(ids.id(slot))).map(|time| time as i64));
                }
            }
            Self::Events(_) if ids.mask == 0 => {}
            Self::Events(_) => self.each_gain(ids.id(ids.span().start)..=ids.id(ids.span().end - 1), |id, key| {
                keys[id as usize % GROUP] = keys[id as usize % GROUP].max(key);
            }),
        }
        keys
    }
}
