//! A packed list of ids, each with an optional number.
//!
//! An id is a varint whose lowest bit is clear. A number other than 0 follows its id, as a varint whose lowest bit is
//! set. Wherever a varint starts with an id's bytes, it is that id. So a search looks for bytes, and decodes nothing.

use std::ops::Range;

use super::Id;
use super::memory::word_of;
use super::record_table::{RecordTable, ValueMut};
use super::varint;

const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
/// The first byte of a number has six of its bits, since one says that it is a number.
const FIRST_BITS: u32 = 6;
const SHORT_LIST_BYTES: usize = 20;

/// An id's bytes and its number's. No list starts with a zero byte.
#[derive(Clone, Copy)]
pub struct PackedPair {
    bytes: [u8; 16],
    len: usize,
}

impl AsRef<[u8]> for PackedPair {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl PackedPair {
    #[inline(always)]
    pub fn new(id: Id, number: u64) -> Self {
        let (word, len) = pack_id(id);
        let (bits, len) = if number == 0 { (word.into(), len) } else { with_number(word, len, number) };
        Self { bytes: bits.to_le_bytes(), len }
    }

    /// Makes a value that is no list, but names a slot where the list is kept in another form.
    pub fn referring_to(slot: Id) -> Self {
        let (word, len) = pack_id(slot);
        Self { bytes: (u128::from(word) << 8).to_le_bytes(), len: len + 1 }
    }
}

fn with_number(id: u64, mut len: usize, number: u64) -> (u128, usize) {
    let (mut bits, rest) = (u128::from(id), number >> FIRST_BITS);
    let mut push = |byte: u8| {
        bits |= u128::from(byte) << (8 * len);
        len += 1;
    };
    push((number as u8) << 1 & 0x7f | 1 | u8::from(rest != 0) << 7);
    if rest != 0 {
        varint::write(rest, push);
    }
    (bits, len)
}

/// Returns whether `PackedPair::referring_to` made the value.
#[inline(always)]
pub fn is_reference(value: &[u8]) -> bool {
    value.first() == Some(&0)
}

/// Returns the slot, if `PackedPair::referring_to` made the value.
#[inline(always)]
pub fn referred_slot(value: &[u8]) -> Option<Id> {
    is_reference(value).then(|| read_id(value, &mut 1))
}

/// Returns the id's bytes as a little-endian word, and how many they are. It has no branch to mispredict.
#[inline(always)]
fn pack_id(id: Id) -> (u64, usize) {
    let mut bits = (u64::from(id) + 1) << 1;
    for boundary in [7, 15, 23, 31] {
        bits += bits >> boundary << boundary;
    }
    let last = bits.ilog2() / 8;
    (bits | HIGH_BITS & ((1 << (8 * last)) - 1), last as usize + 1)
}

fn read_id(list: &[u8], at: &mut usize) -> Id {
    ((varint::read(list, at) >> 1) - 1) as Id
}

/// Reads the number that follows an id, if there is one.
#[inline(always)]
fn read_number(list: &[u8], at: &mut usize) -> u64 {
    let Some(&first) = list.get(*at).filter(|first| *first & 1 == 1) else { return 0 };
    *at += 1;
    let rest = if first < 0x80 { 0 } else { varint::read(list, at) };
    rest << FIRST_BITS | u64::from(first & 0x7f) >> 1
}

pub fn iter(list: &[u8]) -> impl Iterator<Item = (Id, u64)> {
    let mut at = 0;
    std::iter::from_fn(move || (at < list.len()).then(|| (read_id(list, &mut at), read_number(list, &mut at))))
}

/// Returns the id's number, and where the pair lies.
#[inline(always)]
pub fn find(list: &[u8], id: Id) -> Option<(u64, Range<usize>)> {
    let (word, len) = pack_id(id);
    let mut from = 0;
    loop {
        // Most lists are short, and a call would take longer than a loop.
        let rest = &list[from..];
        let skipped = match rest.len() {
            ..SHORT_LIST_BYTES => rest.iter().position(|byte| *byte == word as u8),
            _ => memchr::memchr(word as u8, rest),
        };
        let at = from + skipped?;
        if let Some(found) = pair_at(list, at, word, len) {
            return Some(found);
        }
        from = at + 1;
    }
}

/// Returns what `find` does, if the packed id starts at this place.
#[inline(never)]
fn pair_at(list: &[u8], at: usize, word: u64, len: usize) -> Option<(u64, Range<usize>)> {
    let (is_match, mut end) = ((word_of(list, at) ^ word) << (64 - 8 * len) == 0, at + len);
    (is_match && (at == 0 || list[at - 1] < 0x80)).then(|| (read_number(list, &mut end), at..end))
}

/// Sets the id's number in the list that is a key's value. Returns whether the pair is new.
#[inline(always)]
pub fn set(list: &mut ValueMut<'_>, id: Id, number: u64) -> bool {
    let bytes = list.bytes();
    let (is_new, part) = match find(bytes, id) {
        None => (true, bytes.len()..bytes.len()),
        Some((old, _)) if old == number => return false,
        Some((_, part)) => (false, part),
    };
    list.replace(part, PackedPair::new(id, number).as_ref());
    is_new
}

/// Removes a pair from the key's list, and the list with its last pair. Returns whether the pair was there.
pub fn remove(lists: &mut RecordTable, key: &[u8], id: Id) -> bool {
    let Some(list) = lists.get(key) else { return false };
    let Some((_, part)) = find(list, id) else { return false };
    if part.len() == list.len() {
        lists.remove(key);
    } else {
        lists.edit(key, |list| list.replace(part, &[]));
    }
    true
}

/// Moves the pairs that `keep` accepts to the front. Returns their length, or `None` if no pair is left.
pub fn retain(list: &mut [u8], mut keep: impl FnMut(Id, u64) -> bool) -> Option<usize> {
    let (mut read, mut written) = (0, 0);
    while read < list.len() {
        let start = read;
        if keep(read_id(list, &mut read), read_number(list, &mut read)) {
            if written < start {
                list.copy_within(start..read, written);
            }
            written += read - start;
        }
    }
    (written > 0).then_some(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ids and numbers share their bytes, so that a search meets many that only look right.
    #[test]
    fn matches_a_vector_of_pairs_of_every_width() {
        let mut rng = fastrand::Rng::with_seed(3);
        let draw = |rng: &mut fastrand::Rng| {
            (0..rng.u32(..11)).fold(0u64, |bits, _| bits << 7 | rng.choice([0, 1, 2, 3, 4, 127]).unwrap())
                >> rng.u32(..2)
        };
        for _ in 0..3_000 {
            let (mut table, mut model) = (RecordTable::default(), Vec::<(Id, u64)>::new());
            for _ in 0..rng.usize(..60) {
                let (id, number) = (draw(&mut rng) as Id, draw(&mut rng));
                let known = model.iter().position(|pair| pair.0 == id);
                assert_eq!(
                    find(table.get(b"k").unwrap_or_default(), id).map(|found| found.0),
                    known.map(|at| model[at].1)
                );
                assert_eq!(referred_slot(PackedPair::referring_to(id).as_ref()), Some(id));
                assert_eq!(table.edit(b"k", |list| set(list, id, number)), known.is_none());
                match known {
                    Some(at) => model[at].1 = number,
                    None => model.push((id, number)),
                }
            }
            let mut list = table.get(b"k").unwrap_or_default().to_vec();
            assert_eq!(referred_slot(&list), None);
            let len = retain(&mut list, |id, _| id % 3 != 0).unwrap_or(0);
            assert!(iter(&list[..len]).eq(model.into_iter().filter(|(id, _)| id % 3 != 0)));
        }
    }
}
