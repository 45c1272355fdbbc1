//! A hash table from short byte strings to short byte strings.
//!
//! Each bucket is one allocation with its records end to end, so a record costs four bytes and a share of a pointer,
//! and a lookup touches few cache lines. A key may have 1,023 bytes, and a whole record 8,191.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::slice;

use foldhash::quality::RandomState;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::Budget;
use super::buckets::{Buckets, parent};
use super::footprint::footprint;
use super::memory::CACHE_LINE;
use super::record_bucket::{Label, RecordBucket, Span};

/// Larger buckets take longer to search and to shift, but more of the pointers to them stay in the processor's cache.
const BYTES_PER_BUCKET: usize = 256;
/// This keeps the cost of a sweep's step, and of tiny records' lookups, even.
const LEAST_RECORD_WEIGHT: usize = 28;

#[derive(Default)]
pub struct RecordTable {
    buckets: Buckets<RecordBucket>,
    hasher: RandomState,
    len: usize,
    bytes: usize,
    /// A sweep in progress has yet to visit the buckets below this.
    unswept: usize,
}

footprint!(RecordTable: buckets);

/// A lookup waits for memory twice: for the pointer to its bucket, and then for the records. This is the state between.
#[derive(Clone, Copy, Default)]
pub struct Fetch<'a>(Option<&'a RecordBucket>);

impl Fetch<'_> {
    /// Starts fetching the records.
    #[inline(always)]
    pub fn finish(self) {
        if let Some(bucket) = self.0 {
            bucket.prefetch();
        }
    }
}

/// The value of a key, which is empty if the table lacks the key.
pub struct ValueMut<'a> {
    bucket: &'a mut RecordBucket,
    span: Option<Span>,
    label: Label,
    key: &'a [u8],
    len: &'a mut usize,
    bytes: &'a mut usize,
}

impl ValueMut<'_> {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        if let Some(span) = self.span { &self.bucket.records()[span.value()] } else { &[] }
    }

    /// Replaces a part of the value. This adds the key if the table lacks it.
    #[inline(always)]
    pub fn replace(&mut self, part: Range<usize>, bytes: &[u8]) {
        if let Some(span) = &mut self.span {
            *self.bytes = *self.bytes + bytes.len() + part.start - part.end;
            *span = self.bucket.replace(*span, part, bytes);
        } else {
            let span = self.span.insert(self.bucket.push(self.label, self.key, bytes));
            (*self.len, *self.bytes) = (*self.len + 1, *self.bytes + span.whole().len());
        }
    }
}

impl RecordTable {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish()
    }

    /// Returns the key's bucket and label.
    #[inline(always)]
    fn locate(&self, key: &[u8]) -> (usize, Label) {
        let hash = self.hash(key);
        (self.buckets.index_of(hash), Label::new(key, hash))
    }

    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        let (index, label) = self.locate(key);
        let bucket = self.buckets.get(index)?;
        bucket.prefetch();
        let records = bucket.records();
        Span::find(records, label, key).map(|span| &records[span.value()])
    }

    /// Starts fetching the pointer to the key's bucket. The caller should do other work before it finishes the fetch.
    #[inline(always)]
    pub fn start_fetch(&self, key: &[u8]) -> Fetch<'_> {
        let bucket = self.buckets.get(self.locate(key).0);
        if let Some(bucket) = bucket {
            prefetch_index(slice::from_ref(bucket), 0);
        }
        Fetch(bucket)
    }

    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        self.edit(key, |old| old.replace(0..old.bytes().len(), value));
    }

    /// Lets `change` read the key's value and replace a part of it, with one search.
    #[inline(always)]
    pub fn edit<T>(&mut self, key: &[u8], change: impl FnOnce(&mut ValueMut<'_>) -> T) -> T {
        let (index, label) = self.locate(key);
        let bucket = self.buckets.get_mut(index);
        let span = Span::find(bucket.records(), label, key);
        let result = change(&mut ValueMut { bucket, span, label, key, len: &mut self.len, bytes: &mut self.bytes });
        if self.weight() >= (self.buckets.len() + 1) * BYTES_PER_BUCKET && self.len / 2 > self.buckets.len() {
            self.split();
        }
        result
    }

    pub fn remove(&mut self, key: &[u8]) -> bool {
        let (index, label) = self.locate(key);
        let span = self.buckets.get(index).and_then(|bucket| Span::find(bucket.records(), label, key));
        let Some(span) = span else { return false };
        self.buckets.get_mut(index).remove(span.whole());
        self.len -= 1;
        self.bytes -= span.whole().len();
        self.shrink();
        true
    }

    fn weight(&self) -> usize {
        self.bytes.max(self.len * LEAST_RECORD_WEIGHT)
    }

    fn wanted_buckets(&self) -> usize {
        (self.weight() / BYTES_PER_BUCKET).min(self.len / 2)
    }

    #[inline(never)]
    fn split(&mut self) {
        let (old, last) = (self.buckets.split(), self.buckets.len() - 1);
        // Both halves are gathered first, so that each is allocated once.
        let (records, mut halves) = (old.records(), <[SmallVec<[u8; 1024]>; 2]>::default());
        for span in Span::all(records) {
            halves[usize::from(self.locate(&records[span.key()]).0 == last)].extend_from_slice(&records[span.whole()]);
        }
        for (index, half) in [parent(last), last].into_iter().zip(&halves) {
            *self.buckets.get_mut(index) = RecordBucket::new(half, 0);
        }
        // The next bucket to split is known, and would otherwise be a wait for memory.
        self.buckets.get(parent(last + 1)).inspect(|next| next.prefetch());
    }

    fn shrink(&mut self) {
        for _ in 0..8 {
            if self.wanted_buckets() * 2 >= self.buckets.len() {
                break;
            }
            let Some((last, parent)) = self.buckets.merge() else { break };
            parent.append(last.records());
        }
        if self.len == 0 && self.buckets.len() == 1 {
            self.buckets = Buckets::default();
        }
        self.unswept = self.unswept.min(self.buckets.len());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.buckets.iter().flat_map(RecordBucket::iter)
    }

    /// Returns a few records and the next cursor, as `Buckets::scan` does.
    pub fn scan(&self, cursor: usize) -> (impl Iterator<Item = (&[u8], &[u8])>, usize) {
        let (bucket, next) = self.buckets.scan(cursor);
        (bucket.into_iter().flat_map(RecordBucket::iter), next)
    }

    pub fn start_sweep(&mut self) {
        self.unswept = self.buckets.len();
    }

    /// Goes on with the sweep, and returns whether it is over. `keep` works as in `RecordBucket::retain`.
    /// A record that moves while the sweep is paused can be seen twice or missed.
    pub fn sweep(&mut self, budget: &mut Budget, mut keep: impl FnMut(&[u8], &mut [u8]) -> Option<usize>) -> bool {
        while self.unswept > 0 && budget.take() {
            self.unswept -= 1;
            self.buckets.get(self.unswept.wrapping_sub(2)).inspect(|later| later.prefetch());
            let bucket = self.buckets.get_mut(self.unswept);
            let before = bucket.records().len();
            budget.spend(before / 32);
            self.len -= bucket.retain(&mut keep);
            self.bytes -= before - bucket.records().len();
            self.shrink();
        }
        self.unswept == 0
    }
}

/// Makes a table at one go, several times faster than by growing it.
#[derive(Default)]
pub struct RecordTableBuilder {
    /// The table has no buckets before `finish`.
    table: RecordTable,
    records: Vec<u8>,
}

impl RecordTableBuilder {
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        let head = self.table.locate(key).1.head_for(key, value);
        [&head, key, value].iter().for_each(|part| self.records.extend_from_slice(part));
        self.table.len += 1;
    }

    /// Returns `None` if a key came twice.
    pub fn finish(self) -> Option<RecordTable> {
        const LOOK_AHEAD: usize = 16;
        let Self { mut table, records } = self;
        table.bytes = records.len();
        table.buckets = Buckets::with_len(table.wanted_buckets());
        let mut places: Vec<_> =
            Span::all(&records).map(|span| (table.locate(&records[span.key()]).0, span.start)).collect();
        places.sort_unstable_by_key(|(index, _)| *index);
        let (mut gathered, mut ahead) = (Vec::new(), places.iter().skip(LOOK_AHEAD));
        for bucket in places.chunk_by(|a, b| a.0 == b.0) {
            gathered.clear();
            for span in bucket.iter().filter_map(|(_, start)| Span::at(&records, *start)) {
                ahead.next().inspect(|(_, start)| {
                    [0, CACHE_LINE].into_iter().for_each(|line| prefetch_index(&records, start + line))
                });
                if Span::find(&gathered, span.label(), &records[span.key()]).is_some() {
                    return None;
                }
                gathered.extend_from_slice(&records[span.whole()]);
            }
            *table.buckets.get_mut(bucket[0].0) = RecordBucket::new(&gathered, 0);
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
        let keep = |key: &[u8], len: usize| (!key[0].is_multiple_of(3)).then_some(len.min(key.len()));
        table.start_sweep();
        while !table.sweep(&mut Budget::new(5), |key, value| keep(key, value.len())) {}
        model.retain(|key, value| keep(key, value.len()).map(|len| value.truncate(len)).is_some());
        assert_eq!(table.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect::<HashMap<_, _>>(), model);
        table.start_sweep();
        while !table.sweep(&mut Budget::new(5), |_, _| None) {}
        assert_eq!((table.len, table.bytes, table.buckets.len()), (0, 0, 0));
    }
}
