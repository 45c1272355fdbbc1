//! A hash table from short byte strings to short byte strings.
//!
//! Each bucket is one allocation with its records end to end, so a record costs two length bytes
//! and a share of a pointer, and a lookup touches few cache lines.

use std::hash::{BuildHasher, Hasher};
use std::ops::{Deref, Range};
use std::slice;

use foldhash::quality::RandomState;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::buckets::Buckets;
use super::footprint::footprint;
use super::memory::{CACHE_LINE, are_equal, prefetch, release_slack, reserve_snugly};
use super::{Budget, varint};

const BYTES_PER_BUCKET: usize = 176;
/// This keeps the cost of a sweep's step, and of tiny records' lookups, even.
const LEAST_RECORD_WEIGHT: usize = 12;

#[derive(Default)]
pub struct RecordTable {
    buckets: Buckets<Vec<u8>>,
    hasher: RandomState,
    len: usize,
    bytes: usize,
    /// A sweep in progress has yet to visit the buckets below this.
    unswept: usize,
}

footprint!(RecordTable: buckets);

/// Where a record lies in its bucket.
struct Span {
    start: usize,
    key: Range<usize>,
    end: usize,
}

impl Span {
    fn at(bucket: &[u8], start: usize) -> Option<Self> {
        let (at, key_len, value_len) = match *bucket.get(start..)?.first_chunk()? {
            [key_len, value_len] if key_len | value_len < 0x80 => (start + 2, key_len.into(), value_len.into()),
            _ => {
                let mut at = start;
                let lengths = [(); 2].map(|()| varint::read(bucket, &mut at) as usize);
                (at, lengths[0], lengths[1])
            }
        };
        Some(Self { start, key: at..at + key_len, end: at + key_len + value_len })
    }

    fn all(bucket: &[u8]) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::at(bucket, 0), |span| Self::at(bucket, span.end))
    }

    #[inline(always)]
    fn find(bucket: &[u8], key: &[u8]) -> Option<Self> {
        let (mut start, last) = (0, key.last());
        loop {
            let span = Self::at(bucket, start)?;
            if last.is_none_or(|last| *last == bucket[span.key.end - 1]) && are_equal(&bucket[span.key.clone()], key) {
                return Some(span);
            }
            start = span.end;
        }
    }

    fn value(&self) -> Range<usize> {
        self.key.end..self.end
    }
}

fn records(bucket: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    Span::all(bucket).map(|span| (&bucket[span.key.clone()], &bucket[span.value()]))
}

/// A fixed number of lines, since a branch on the bucket's length would wait for it.
fn prefetch_bucket(bucket: &[u8]) {
    (0..=2 * BYTES_PER_BUCKET / CACHE_LINE).for_each(|line| prefetch_index(bucket, line * CACHE_LINE));
}

fn append(bucket: &mut Vec<u8>, key: &[u8], value: &[u8], reserve: impl FnOnce(&mut Vec<u8>, usize)) {
    let head = varint::encode(&[key.len() as u64, value.len() as u64]);
    reserve(bucket, head.len() + key.len() + value.len());
    [&head[..], key, value].iter().for_each(|part| bucket.extend_from_slice(part));
}

fn replace(bucket: &mut Vec<u8>, range: Range<usize>, bytes: &[u8]) {
    let (old_len, new_end) = (bucket.len(), range.start + bytes.len());
    let new_len = old_len - range.len() + bytes.len();
    if new_len > old_len {
        reserve_snugly(bucket, new_len - old_len);
        bucket.extend_from_slice(&bytes[range.len()..]);
    }
    bucket.copy_within(range.end..old_len, new_end);
    bucket[range.start..new_end].copy_from_slice(bytes);
    bucket.truncate(new_len);
}

impl RecordTable {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn index_of(&self, key: &[u8]) -> usize {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        self.buckets.index_of(hasher.finish())
    }

    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        let bucket = self.buckets.get(self.index_of(key))?;
        Span::find(bucket, key).map(|span| &bucket[span.value()])
    }

    /// Starts fetching the key's bucket, for a caller who has something else to look up meanwhile.
    pub fn prefetch(&self, key: &[u8]) {
        self.buckets.get(self.index_of(key)).inspect(|bucket| prefetch_bucket(bucket));
    }

    pub fn prefetch_all(&self, keys: impl Iterator<Item: Deref<Target = [u8]>>) {
        let buckets = keys.filter_map(|key| self.buckets.get(self.index_of(&key)));
        let buckets: SmallVec<[_; 32]> = buckets.inspect(|bucket| prefetch(slice::from_ref(*bucket))).collect();
        buckets.into_iter().for_each(|bucket| prefetch_bucket(bucket));
    }

    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        self.edit(key, |old| Some((0..old.len(), value)));
    }

    /// Replaces the part of the key's value that `choose` names; a missing key's value is empty.
    pub fn edit<B: AsRef<[u8]>>(&mut self, key: &[u8], choose: impl FnOnce(&[u8]) -> Option<(Range<usize>, B)>) {
        let bucket = self.buckets.get_mut(self.index_of(key));
        let span = Span::find(bucket, key);
        let Some((part, bytes)) = choose(span.as_ref().map_or(&[], |span| &bucket[span.value()])) else { return };
        let (bytes, before) = (bytes.as_ref(), bucket.len());
        if let Some(span) = span {
            let value_len = span.value().len() - part.len() + bytes.len();
            replace(bucket, span.key.end + part.start..span.key.end + part.end, bytes);
            if value_len.max(key.len()).max(span.value().len()) < 0x80 {
                bucket[span.start + 1] = value_len as u8;
            } else {
                replace(bucket, span.start..span.key.start, &varint::encode(&[key.len() as u64, value_len as u64]));
            }
        } else {
            append(bucket, key, bytes, reserve_snugly);
            self.len += 1;
        }
        self.bytes = self.bytes + bucket.len() - before;
        if self.wanted_buckets() > self.buckets.len() {
            self.split();
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> bool {
        let bucket = self.buckets.get_mut(self.index_of(key));
        let span = Span::find(bucket, key);
        if let Some(span) = &span {
            bucket.drain(span.start..span.end);
            release_slack(bucket);
            self.len -= 1;
            self.bytes -= span.end - span.start;
        }
        self.shrink();
        span.is_some()
    }

    fn wanted_buckets(&self) -> usize {
        (self.bytes.max(self.len * LEAST_RECORD_WEIGHT) / BYTES_PER_BUCKET).min(self.len / 2)
    }

    fn split(&mut self) {
        let old = self.buckets.split();
        // Both halves are gathered first, so that each is allocated once.
        let mut halves = [(0, SmallVec::<[u8; 1024]>::new()), Default::default()];
        for span in Span::all(&old) {
            let index = self.index_of(&old[span.key]);
            let half = &mut halves[usize::from(index + 1 == self.buckets.len())];
            half.0 = index;
            half.1.extend_from_slice(&old[span.start..span.end]);
        }
        for (index, records) in halves.iter().filter(|(_, records)| !records.is_empty()) {
            replace(self.buckets.get_mut(*index), 0..0, records);
        }
    }

    fn shrink(&mut self) {
        for _ in 0..8 {
            if self.wanted_buckets() * 2 >= self.buckets.len() {
                break;
            }
            let Some((last, parent)) = self.buckets.merge() else { break };
            replace(parent, parent.len()..parent.len(), &last);
        }
        if self.len == 0 && self.buckets.len() == 1 {
            self.buckets = Buckets::default();
        }
        self.unswept = self.unswept.min(self.buckets.len());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.buckets.iter().flat_map(|bucket| records(bucket))
    }

    /// Returns a few records and the next cursor, as `Buckets::scan` does.
    pub fn scan(&self, cursor: usize) -> (impl Iterator<Item = (&[u8], &[u8])>, usize) {
        let (bucket, next) = self.buckets.scan(cursor);
        (records(bucket.map_or(&[], Vec::as_slice)), next)
    }

    pub fn start_sweep(&mut self) {
        self.unswept = self.buckets.len();
    }

    /// Goes on with the sweep, and returns whether it is over. `keep` may shorten a value, or drop its record.
    /// A record that moves while the sweep is paused can be seen twice or missed.
    pub fn sweep(&mut self, budget: &mut Budget, mut keep: impl FnMut(&[u8], &mut Vec<u8>) -> bool) -> bool {
        let mut value = Vec::new();
        while self.unswept > 0 && budget.take() {
            self.unswept -= 1;
            let bucket = self.buckets.get_mut(self.unswept);
            budget.spend(bucket.len() / 32);
            self.bytes -= bucket.len();
            let mut start = 0;
            while let Some(span) = Span::at(bucket, start) {
                value.clear();
                value.extend_from_slice(&bucket[span.value()]);
                if !keep(&bucket[span.key.clone()], &mut value) {
                    bucket.drain(start..span.end);
                    self.len -= 1;
                } else if value.len() == span.value().len() {
                    start = span.end;
                } else {
                    let head = varint::encode(&[span.key.len() as u64, value.len() as u64]);
                    replace(bucket, span.value(), &value);
                    replace(bucket, start..span.key.start, &head);
                    start += head.len() + span.key.len() + value.len();
                }
            }
            release_slack(bucket);
            self.bytes += bucket.len();
            self.shrink();
        }
        self.unswept == 0
    }
}

/// Makes a table at one go, several times faster than by growing it.
#[derive(Default)]
pub struct RecordTableBuilder {
    records: Vec<u8>,
    len: usize,
}

impl RecordTableBuilder {
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        append(&mut self.records, key, value, Vec::reserve);
        self.len += 1;
    }

    /// Returns `None` if a key came twice.
    pub fn finish(self) -> Option<RecordTable> {
        const LOOK_AHEAD: usize = 16;
        let Self { records, len } = self;
        let mut table = RecordTable { len, bytes: records.len(), ..RecordTable::default() };
        table.buckets = Buckets::with_len(table.wanted_buckets());
        let mut places: Vec<_> =
            Span::all(&records).map(|span| (table.index_of(&records[span.key]), span.start)).collect();
        places.sort_unstable_by_key(|(index, _)| *index);
        let (mut gathered, mut ahead) = (Vec::new(), places.iter().skip(LOOK_AHEAD));
        for bucket in places.chunk_by(|a, b| a.0 == b.0) {
            gathered.clear();
            for span in bucket.iter().filter_map(|(_, start)| Span::at(&records, *start)) {
                ahead.next().inspect(|(_, start)| {
                    [0, CACHE_LINE].into_iter().for_each(|line| prefetch_index(&records, start + line))
                });
                if Span::find(&gathered, &records[span.key]).is_some() {
                    return None;
                }
                gathered.extend_from_slice(&records[span.start..span.end]);
            }
            replace(table.buckets.get_mut(bucket[0].0), 0..0, &gathered);
        }
        Some(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{HashMap, HashSet};

    #[test]
    fn a_scan_misses_nothing_that_stays_while_the_table_grows_and_shrinks() {
        let mut rng = fastrand::Rng::with_seed(8);
        for staying in (0..400u32).step_by(7) {
            let (mut table, mut cursor, mut others) = (RecordTable::default(), 0, staying..staying);
            let mut unseen: HashSet<_> = (0..staying).map(u32::to_le_bytes).collect();
            unseen.iter().for_each(|key| table.set(key, &[0; 40]));
            loop {
                let (records, next) = table.scan(cursor);
                records.for_each(|(key, _)| _ = unseen.remove(key));
                others.by_ref().take(rng.usize(..900)).for_each(|key| _ = table.remove(&key.to_le_bytes()));
                let end = others.end + rng.u32(..800);
                (others.end..end).for_each(|key| table.set(&key.to_le_bytes(), &[0; 40]));
                (cursor, others.end) = (next, end);
                if cursor == 0 {
                    break;
                }
            }
            assert_eq!(unseen, HashSet::new());
        }
    }

    #[test]
    fn matches_a_hash_map_and_gives_its_buckets_back() {
        let mut rng = fastrand::Rng::with_seed(7);
        let (mut table, mut model) = (RecordTable::default(), HashMap::new());
        for _ in 0..60_000 {
            let n = rng.usize(..5_000);
            let key = n.to_string().repeat(1 + n % 7 * (n % 11)).into_bytes();
            if rng.u8(..4) == 0 {
                assert_eq!(table.remove(&key), model.remove(&key).is_some());
            } else {
                assert_eq!(table.get(&key), model.get(&key).map(Vec::as_slice));
                let value = vec![rng.u8(..); rng.usize(..200)];
                table.set(&key, &value);
                model.insert(key, value);
            }
        }
        assert_eq!(table.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect::<HashMap<_, _>>(), model);
        table.start_sweep();
        while !table.sweep(&mut Budget::new(5), |_, _| false) {}
        assert_eq!((table.len, table.bytes, table.buckets.len()), (0, 0, 0));
    }
}
