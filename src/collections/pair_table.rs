//! A set of (owner, id) pairs, each with an optional number: who has done what to which item.
//!
//! An owner's name is stored once, followed by its pairs as a packed list that is scanned. An owner
//! with many pairs gets a table of its own, with one such list for each run of 16 ids. Work on that owner
//! in order of id then waits for memory once a run, not once a pair.

use std::ops::Range;

use super::footprint::footprint;
use super::record_table::RecordTableBuilder;
use super::varint::{self, Encoded};
use super::{Budget, Id, IdMap, RecordTable};

const LONGEST_LIST_BYTES: usize = 320;
/// This byte starts a value that is not a list but the number of the owner's own table.
const SPILLED: u8 = 0;
const BUCKET_BITS: u32 = 31;
const IDS_PER_RUN: Id = 16;

#[derive(Default)]
pub struct PairTable {
    owners: RecordTable,
    spilled: IdMap<Spilled>,
    pairs: usize,
    /// The spilled table that a sweep is in. They go first, so that an owner left with nothing is seen.
    sweeping: Option<Id>,
}

/// The pairs of an owner that has many.
pub struct Spilled {
    owner: Box<[u8]>,
    /// The key is the number of a run, and the ids in its list count from the run's start.
    runs: RecordTable,
    len: usize,
}

impl Spilled {
    fn get(&self, id: Id) -> Option<u64> {
        find(self.runs.get(&run_key(id))?, id % IDS_PER_RUN).map(|(_, number, _)| number)
    }

    fn set(&mut self, id: Id, number: u64) -> bool {
        let mut is_new = false;
        self.runs.edit(&run_key(id), |list| {
            let edit;
            (is_new, edit) = plan_listed(list, id % IDS_PER_RUN, number);
            edit
        });
        self.len += usize::from(is_new);
        is_new
    }

    fn remove(&mut self, id: Id) -> bool {
        let was_there = remove_listed(&mut self.runs, &run_key(id), id % IDS_PER_RUN);
        self.len -= usize::from(was_there);
        was_there
    }

    fn sweep(&mut self, budget: &mut Budget, mut keep: impl FnMut(Id, u64) -> bool) -> bool {
        self.runs.sweep(budget, |key, list| {
            self.len -= retain(list, |id, number| keep(run_start(key) + id, number));
            !list.is_empty()
        })
    }
}

fn run_key(id: Id) -> Encoded {
    varint::encode(&[(id / IDS_PER_RUN).into()])
}

fn run_start(key: &[u8]) -> Id {
    varint::read(key, &mut 0) as Id * IDS_PER_RUN
}

fn pairs_of_run<'a>((key, list): (&[u8], &'a [u8])) -> impl Iterator<Item = (Id, u64)> + use<'a> {
    let start = run_start(key);
    decode(list).map(move |(id, number, _)| (start + id, number))
}

footprint!(PairTable: owners, spilled);
footprint!(Spilled: owner, runs);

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

/// A pair is its id plus one, doubled, with the low bit set if a non-zero number follows.
#[inline(always)]
fn encode(id: Id, number: u64) -> Encoded {
    let head = (u64::from(id) + 1) << 1;
    if number == 0 { varint::encode(&[head]) } else { varint::encode(&[head | 1, number]) }
}

fn decode(list: &[u8]) -> impl Iterator<Item = (Id, u64, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        (start < list.len()).then(|| {
            let head = varint::read(list, &mut at);
            let number = if head & 1 == 1 { varint::read(list, &mut at) } else { 0 };
            (((head >> 1) - 1) as Id, number, start..at)
        })
    })
}

/// Most ids are not there. A look for the id's bytes shows that without the branches of decoding.
fn find(list: &[u8], id: Id) -> Option<(Id, u64, Range<usize>)> {
    let (mut wanted, mut mask) = (0u64, 0u64);
    varint::write((u64::from(id) + 1) << 1, |byte| {
        (wanted, mask) = (wanted << 8 | u64::from(byte), mask << 8 | if mask == 0 { 0xfe } else { 0xff });
    });
    let mut recent = 0u64;
    let may_be_there = list.iter().any(|byte| {
        recent = recent << 8 | u64::from(*byte);
        recent & mask == wanted
    });
    if may_be_there { decode(list).find(|pair| pair.0 == id) } else { None }
}

/// Returns whether the pair is new, and which part of the list to replace with what.
#[inline(always)]
fn plan_listed(list: &[u8], id: Id, number: u64) -> (bool, Option<(Range<usize>, Encoded)>) {
    match find(list, id) {
        None => (true, Some((list.len()..list.len(), encode(id, number)))),
        Some((_, old, part)) => (false, (old != number).then(|| (part, encode(id, number)))),
    }
}

/// Removes a pair from the key's list, and the list with its last pair. Returns whether the pair was there.
fn remove_listed(lists: &mut RecordTable, key: &[u8], id: Id) -> bool {
    let Some((list, (_, _, part))) = lists.get(key).and_then(|list| Some((list, find(list, id)?))) else {
        return false;
    };
    if part.len() == list.len() {
        lists.remove(key);
    } else {
        lists.edit(key, |_| Some((part, [])));
    }
    true
}

/// Drops the pairs that `keep` refuses, and returns how many they were.
fn retain(list: &mut Vec<u8>, mut keep: impl FnMut(Id, u64) -> bool) -> usize {
    let (mut read, mut written, mut dropped) = (0, 0, 0);
    while let Some((id, number, part)) = { decode(&list[read..]).next() } {
        if keep(id, number) {
            list.copy_within(read..read + part.end, written);
            written += part.end;
        } else {
            dropped += 1;
        }
        read += part.end;
    }
    list.truncate(written);
    dropped
}

/// One owner's pairs.
#[derive(Clone, Copy)]
pub enum Pairs<'a> {
    /// The number has a bit set for each id that the list may have, modulo 64.
    Listed(&'a [u8], u64),
    Spilled(&'a Spilled),
}

impl<'a> Pairs<'a> {
    /// Returns an upper bound on the number of pairs.
    pub fn max_len(self) -> usize {
        match self {
            Self::Listed(list, _) => list.len(),
            Self::Spilled(spilled) => spilled.len,
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Id, u64)> + use<'a> {
        let (list, table) = match self {
            Self::Listed(list, _) => (list, None),
            Self::Spilled(spilled) => (&[][..], Some(&spilled.runs)),
        };
        let spilled = table.into_iter().flat_map(RecordTable::iter).flat_map(pairs_of_run);
        decode(list).map(|(id, number, _)| (id, number)).chain(spilled)
    }

    /// Prepares for lookups of many ids, most of which the owner lacks.
    pub fn summarized(self) -> Self {
        let Self::Listed(list, _) = self else { return self };
        Self::Listed(list, decode(list).fold(0, |summary, (id, ..)| summary | 1 << (id % 64)))
    }

    pub fn get(self, id: Id) -> Option<u64> {
        match self {
            Self::Spilled(spilled) => spilled.get(id),
            Self::Listed(_, summary) if summary >> (id % 64) & 1 == 0 => None,
            Self::Listed(list, _) => {
                // Most lookups miss, which the first byte of the pair, with or without its flag, nearly always tells.
                let first = (id.wrapping_add(1) << 1) as u8 & 0x7e | if id < 63 { 0 } else { 0x80 };
                memchr::memchr2(first, first | 1, list).and_then(|_| find(list, id)).map(|pair| pair.1)
            }
        }
    }
}

fn spill_slot(value: &[u8]) -> Option<Id> {
    (value.first() == Some(&SPILLED)).then(|| varint::read(value, &mut 1) as Id)
}

/// Returns whether the pair is new, and which part of its owner's value to replace with what.
#[inline(always)]
fn plan(
    owner: &[u8],
    value: &[u8],
    id: Id,
    number: u64,
    spilled: &mut IdMap<Spilled>,
) -> (bool, Option<(Range<usize>, Encoded)>) {
    if value.len() >= LONGEST_LIST_BYTES || spill_slot(value).is_some() {
        return plan_spilled(owner, value, id, number, spilled);
    }
    plan_listed(value, id, number)
}

#[cold]
fn plan_spilled(
    owner: &[u8],
    value: &[u8],
    id: Id,
    number: u64,
    spilled: &mut IdMap<Spilled>,
) -> (bool, Option<(Range<usize>, Encoded)>) {
    let slot = spill_slot(value).unwrap_or_else(|| spilled.first_vacant(0));
    let own =
        spilled.get_or_insert_with(slot, || Spilled { owner: owner.into(), runs: RecordTable::default(), len: 0 });
    let mut edit = None;
    if spill_slot(value).is_none() {
        decode(value).for_each(|(id, number, _)| _ = own.set(id, number));
        edit = Some((0..value.len(), varint::encode(&[SPILLED.into(), slot.into()])));
    }
    (own.set(id, number), edit)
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
        let mut is_new = false;
        self.owners.edit(owner, |value| {
            let edit;
            (is_new, edit) = plan(owner, value, id, number, &mut self.spilled);
            edit
        });
        self.pairs += usize::from(is_new);
        is_new
    }

    /// Returns whether the pair was there.
    pub fn remove(&mut self, owner: &[u8], id: Id) -> bool {
        let own = self.owners.get(owner).and_then(spill_slot).and_then(|slot| self.spilled.get_mut(slot));
        let (was_there, is_spilled_and_empty) = match own {
            Some(own) => (own.remove(id), own.len == 0),
            None => (remove_listed(&mut self.owners, owner, id), false),
        };
        if is_spilled_and_empty {
            self.remove_owner(owner);
        }
        self.pairs -= usize::from(was_there);
        was_there
    }

    /// Returns the owner's pairs.
    pub fn remove_owner(&mut self, owner: &[u8]) -> Vec<(Id, u64)> {
        let Some(value) = self.owners.get(owner) else { return Vec::new() };
        let pairs: Vec<_> = self.pairs_of(owner).collect();
        if let Some(slot) = spill_slot(value) {
            self.spilled.remove(slot);
        }
        self.owners.remove(owner);
        self.pairs -= pairs.len();
        pairs
    }

    pub fn pairs_of(&self, owner: &[u8]) -> impl Iterator<Item = (Id, u64)> + use<'_> {
        self.find_owner(owner).into_iter().flat_map(Pairs::iter)
    }

    fn pairs_in<'a>(&'a self, value: &'a [u8]) -> Option<Pairs<'a>> {
        let Some(slot) = spill_slot(value) else { return Some(Pairs::Listed(value, u64::MAX)) };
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
                for (owner, list) in owners.filter(|(_, value)| spill_slot(value).is_none()) {
                    decode(list).for_each(|(id, number, _)| each(owner, id, number));
                }
                next
            }
            Some(Some(Spilled { owner, runs, .. })) => {
                let (runs, next) = runs.scan(cursor.bucket);
                runs.flat_map(pairs_of_run).for_each(|(id, number)| each(owner, id, number));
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
        if let Some(Spilled { runs, .. }) = self.sweeping.and_then(|slot| self.spilled.get_mut(slot)) {
            runs.start_sweep();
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
                if let Some(slot) = spill_slot(value) {
                    let is_empty = self.spilled.get(slot).is_none_or(|spilled| spilled.len == 0);
                    return !(is_empty && self.spilled.remove(slot).is_some());
                }
                retain(value, &mut keep);
                !value.is_empty()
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
        let (is_new, edit) = plan(owner, &self.value, id, number, &mut self.table.spilled);
        if is_new && let Some((part, bytes)) = edit {
            self.value.truncate(part.start);
            self.value.extend_from_slice(&bytes);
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
