//! A set of (owner, id) pairs, each with an optional number: who has done what to which item.
//!
//! An owner's name is stored once, followed by its pairs as a packed list that is scanned. An owner
//! with many pairs gets a table of its own, and its value names that table.

use super::footprint::footprint;
use super::pair_list::{self, PackedPair, referred_slot};
use super::record_table::RecordTableBuilder;
use super::spilled_pairs::SpilledPairs;
use super::{Budget, Id, IdMap, RecordTable};

const LONGEST_LIST_BYTES: usize = 320;
const BUCKET_BITS: u32 = 31;

#[derive(Default)]
pub struct PairTable {
    owners: RecordTable,
    spilled: IdMap<SpilledPairs>,
    pairs: usize,
    /// The spilled table that a sweep is in. They go first, so that an owner left with nothing is seen.
    sweeping: Option<Id>,
}

footprint!(PairTable: owners, spilled);

/// How far a scan has got: through the owners' lists, then through each spilled table.
#[derive(Clone, Copy, Default)]
pub struct PairCursor {
    slot: Option<Id>,
    bucket: usize,
}

/// A client can keep a cursor as a number. The number takes 58 bits, unless 2^27 owners have spilled.
impl From<PairCursor> for u64 {
    fn from(PairCursor { slot, bucket }: PairCursor) -> Self {
        slot.map_or(0, |slot| Self::from(slot) + 1) << BUCKET_BITS | bucket as Self
    }
}

impl From<u64> for PairCursor {
    fn from(number: u64) -> Self {
        Self { slot: ((number >> BUCKET_BITS) as Id).checked_sub(1), bucket: number as usize % (1 << BUCKET_BITS) }
    }
}

/// One owner's pairs.
#[derive(Clone, Copy)]
pub enum Pairs<'a> {
    /// The number has a bit set for each id that the list may have, modulo 64.
    Listed(&'a [u8], u64),
    Spilled(&'a SpilledPairs),
}

impl<'a> Pairs<'a> {
    /// Returns an upper bound on the number of pairs.
    pub fn max_len(self) -> usize {
        match self {
            Self::Listed(list, _) => list.len(),
            Self::Spilled(spilled) => spilled.len(),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Id, u64)> + use<'a> {
        let (list, spilled) = match self {
            Self::Listed(list, _) => (list, None),
            Self::Spilled(spilled) => (&[][..], Some(spilled)),
        };
        pair_list::iter(list).chain(spilled.into_iter().flat_map(SpilledPairs::iter))
    }

    /// Prepares for lookups of many ids, most of which the owner lacks.
    pub fn summarized(self) -> Self {
        let Self::Listed(list, _) = self else { return self };
        Self::Listed(list, pair_list::iter(list).fold(0, |summary, (id, _)| summary | 1 << (id % 64)))
    }

    pub fn get(self, id: Id) -> Option<u64> {
        match self {
            Self::Spilled(spilled) => spilled.get(id),
            Self::Listed(_, summary) if summary >> (id % 64) & 1 == 0 => None,
            Self::Listed(list, _) => pair_list::find(list, id).map(|(number, _)| number),
        }
    }
}

/// Returns whether the owner's next pair goes into a table of the owner's own.
#[inline(always)]
fn must_spill(value: &[u8]) -> bool {
    value.len() >= LONGEST_LIST_BYTES || pair_list::is_reference(value)
}

/// Sets a pair in the owner's own table, which is made from the list if need be.
/// Returns whether the pair is new, and the value that the owner must now have.
#[cold]
fn set_spilled(
    spilled: &mut IdMap<SpilledPairs>,
    owner: &[u8],
    value: &[u8],
    id: Id,
    number: u64,
) -> (bool, PackedPair) {
    let slot = referred_slot(value).unwrap_or_else(|| spilled.first_vacant(0));
    let own = spilled.get_or_insert_with(slot, || {
        let mut own = SpilledPairs::new(owner);
        pair_list::iter(value).for_each(|(id, number)| _ = own.set(id, number));
        own
    });
    (own.set(id, number), PackedPair::referring_to(slot))
}

impl PairTable {
    pub fn len(&self) -> usize {
        self.pairs
    }

    pub fn owners(&self) -> &RecordTable {
        &self.owners
    }

    pub fn get(&self, owner: &[u8], id: Id) -> Option<u64> {
        self.find_owner(owner)?.get(id)
    }

    /// Returns the owner's pairs, so that many lookups share one search for the owner.
    pub fn find_owner(&self, owner: &[u8]) -> Option<Pairs<'_>> {
        self.pairs_in(self.owners.get(owner)?)
    }

    /// Returns whether the pair is new.
    pub fn set(&mut self, owner: &[u8], id: Id, number: u64) -> bool {
        let is_new = self.owners.edit(owner, |value| {
            if !must_spill(value.bytes()) {
                return pair_list::set(value, id, number);
            }
            let (is_new, reference) = set_spilled(&mut self.spilled, owner, value.bytes(), id, number);
            if !pair_list::is_reference(value.bytes()) {
                value.replace(0..value.bytes().len(), reference.as_ref());
            }
            is_new
        });
        self.pairs += usize::from(is_new);
        is_new
    }

    /// Returns whether the pair was there.
    pub fn remove(&mut self, owner: &[u8], id: Id) -> bool {
        let own = self.owners.get(owner).and_then(referred_slot).and_then(|slot| self.spilled.get_mut(slot));
        let (was_there, is_spilled_and_empty) = match own {
            Some(own) => (own.remove(id), own.len() == 0),
            None => (pair_list::remove(&mut self.owners, owner, id), false),
        };
        if is_spilled_and_empty {
            self.remove_owner(owner);
        }
        self.pairs -= usize::from(was_there);
        was_there
    }

    /// Returns the owner's pairs, in order of id.
    pub fn remove_owner(&mut self, owner: &[u8]) -> Vec<(Id, u64)> {
        let Some(value) = self.owners.get(owner) else { return Vec::new() };
        let pairs = if let Some(slot) = referred_slot(value) {
            self.spilled.remove(slot).map(|own| own.sorted()).unwrap_or_default()
        } else {
            let mut pairs = Vec::from_iter(pair_list::iter(value));
            pairs.sort_unstable();
            pairs
        };
        self.owners.remove(owner);
        self.pairs -= pairs.len();
        pairs
    }

    pub fn pairs_of(&self, owner: &[u8]) -> impl Iterator<Item = (Id, u64)> + use<'_> {
        self.find_owner(owner).into_iter().flat_map(Pairs::iter)
    }

    fn pairs_in<'a>(&'a self, value: &'a [u8]) -> Option<Pairs<'a>> {
        let Some(slot) = referred_slot(value) else { return Some(Pairs::Listed(value, u64::MAX)) };
        self.spilled.get(slot).map(Pairs::Spilled)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], impl Iterator<Item = (Id, u64)>)> {
        self.owners.iter().filter_map(|(owner, value)| Some((owner, self.pairs_in(value)?.iter())))
    }

    /// Hands `each` a few pairs, and returns where to go on, unless it is done. A pair that is there throughout comes
    /// at least once.
    pub fn scan(&self, cursor: PairCursor, mut each: impl FnMut(&[u8], Id, u64)) -> Option<PairCursor> {
        let next = match cursor.slot.map(|slot| self.spilled.get(slot)) {
            None => {
                let (owners, next) = self.owners.scan(cursor.bucket);
                for (owner, list) in owners.filter(|(_, value)| referred_slot(value).is_none()) {
                    pair_list::iter(list).for_each(|(id, number)| each(owner, id, number));
                }
                next
            }
            Some(Some(own)) => {
                let (pairs, next) = own.scan(cursor.bucket);
                pairs.for_each(|(id, number)| each(&own.owner, id, number));
                next
            }
            Some(None) => 0,
        };
        let slot =
            if next == 0 { Some(self.spilled.next_id(cursor.slot.map_or(0, |slot| slot + 1))?) } else { cursor.slot };
        Some(PairCursor { slot, bucket: next })
    }

    pub fn start_sweep(&mut self) {
        self.owners.start_sweep();
        self.sweep_spilled_from(0);
    }

    fn sweep_spilled_from(&mut self, slot: Id) {
        self.sweeping = self.spilled.next_id(slot);
        if let Some(own) = self.sweeping.and_then(|slot| self.spilled.get_mut(slot)) {
            own.start_sweep();
        }
    }

    /// Goes on with the sweep, dropping the pairs that `keep` refuses, and returns whether it is over.
    pub fn sweep(&mut self, budget: &mut Budget, mut keep: impl FnMut(Id, u64) -> bool) -> bool {
        let mut dropped = 0;
        let mut keep = |id, number| {
            let kept = keep(id, number);
            dropped += usize::from(!kept);
            kept
        };
        while let Some(slot) = self.sweeping
            && self.spilled.get_mut(slot).is_none_or(|own| own.sweep(budget, &mut keep))
        {
            self.sweep_spilled_from(slot + 1);
        }
        let done = self.sweeping.is_none()
            && self.owners.sweep(budget, |_, value| {
                if let Some(slot) = referred_slot(value) {
                    let is_empty = self.spilled.get(slot).is_none_or(|spilled| spilled.len() == 0);
                    if is_empty {
                        self.spilled.remove(slot);
                    }
                    return (!is_empty).then_some(value.len());
                }
                pair_list::retain(value, &mut keep)
            });
        self.pairs -= dropped;
        done
    }
}

/// Makes a table from pairs that come owner by owner.
#[derive(Default)]
pub struct PairTableBuilder {
    table: PairTable,
    owners: RecordTableBuilder,
    owner: Vec<u8>,
    value: Vec<u8>,
}

impl PairTableBuilder {
    /// Returns whether the pair is new.
    pub fn push(&mut self, owner: &[u8], id: Id, number: u64) -> bool {
        if self.owner != owner {
            self.end_owner();
            owner.clone_into(&mut self.owner);
        }
        let (is_new, pair) = if must_spill(&self.value) {
            set_spilled(&mut self.table.spilled, owner, &std::mem::take(&mut self.value), id, number)
        } else {
            (pair_list::find(&self.value, id).is_none(), PackedPair::new(id, number))
        };
        if is_new || self.value.is_empty() {
            self.value.extend_from_slice(pair.as_ref());
        }
        self.table.pairs += usize::from(is_new);
        is_new
    }

    fn end_owner(&mut self) {
        if !self.value.is_empty() {
            self.owners.push(&self.owner, &self.value);
            self.value.clear();
        }
    }

    /// Returns `None` if an owner came twice.
    pub fn finish(mut self) -> Option<PairTable> {
        self.end_owner();
        Some(PairTable { owners: self.owners.finish()?, ..self.table })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn a_builder_refuses_a_pair_or_an_owner_that_comes_twice() {
        let mut builder = PairTableBuilder::default();
        let pushed = [(b"a", 1), (b"a", 1), (b"b", 1), (b"a", 2)].map(|(owner, id)| builder.push(owner, id, 0));
        assert_eq!(pushed, [true, false, true, true]);
        assert!(builder.finish().is_none());
    }

    #[test]
    fn matches_a_map_of_pairs_for_light_and_heavy_owners() {
        let mut rng = fastrand::Rng::with_seed(11);
        let (mut table, mut model) = (PairTable::default(), BTreeMap::new());
        for round in 0..6 {
            for _ in 0..20_000 {
                let owners = if rng.bool() { 5 } else { 900 };
                let (owner, id) = (rng.u32(..owners).to_string().into_bytes(), rng.u32(..40).pow(4) + rng.u32(..9));
                assert_eq!(table.get(&owner, id), model.get(&(owner.clone(), id)).copied());
                if rng.u8(..3) == 0 {
                    assert_eq!(table.remove(&owner, id), model.remove(&(owner, id)).is_some());
                } else {
                    let number = rng.u64(..) >> rng.u32(..64) >> 1;
                    assert_eq!(table.set(&owner, id, number), model.insert((owner, id), number).is_none());
                }
            }
            table.start_sweep();
            while !table.sweep(&mut Budget::new(3), |id, _| id % 6 != round) {}
            model.retain(|(_, id), _| id % 6 != round);
            let held = table.iter().flat_map(|(owner, pairs)| pairs.map(|(id, number)| ((owner.to_vec(), id), number)));
            assert_eq!(held.collect::<BTreeMap<_, _>>(), model);
            assert_eq!(table.len(), model.len());
            let (mut scanned, mut cursor) = (BTreeMap::new(), Some(PairCursor::default()));
            while let Some(from) = cursor {
                cursor = table.scan(from, |owner, id, number| _ = scanned.insert((owner.to_vec(), id), number));
            }
            assert_eq!(scanned, model);
            if round % 2 == 0 {
                let mut builder = PairTableBuilder::default();
                assert!(model.iter().all(|((owner, id), number)| builder.push(owner, *id, *number)));
                table = builder.finish().unwrap();
            }
        }
        assert!(!table.spilled.is_empty());
        table.start_sweep();
        while !table.sweep(&mut Budget::new(3), |_, _| false) {}
        assert_eq!((table.len(), table.owners.len(), table.spilled.len()), (0, 0, 0));
    }
}
