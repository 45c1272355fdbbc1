//! One bucket of a `RecordTable`: records end to end in one allocation.
//!
//! A record is a 32-bit head, its key and its value. The head has the record's length, and a label made of the key's
//! length and nine bits of its hash. A search steps from head to head, and reads a key only if the label matches.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::footprint::footprint;
use super::memory::{are_equal, copy, size_class};

const HEAD: usize = size_of::<u32>();
const LENGTH_BITS: u32 = 13;
const KEY_BITS: u32 = 10;
/// So many addresses reach every cache line of a bucket that has up to twice the usual size.
const ADDRESSES_FETCHED: usize = 9;

/// The bits of a head above the record's length.
#[derive(Clone, Copy)]
pub struct Label(u32);

impl Label {
    pub fn new(key: &[u8], hash: u64) -> Self {
        Self(((hash as u32) << KEY_BITS | key.len() as u32) << LENGTH_BITS)
    }

    fn head(self, record_len: usize) -> [u8; HEAD] {
        assert!(record_len < 1 << LENGTH_BITS, "a record is too long");
        (self.0 | record_len as u32).to_ne_bytes()
    }

    /// Returns the head of a new record.
    pub fn head_for(self, key: &[u8], value: &[u8]) -> [u8; HEAD] {
        assert!(key.len() < 1 << KEY_BITS, "a key is too long");
        self.head(HEAD + key.len() + value.len())
    }
}

/// Where a record lies among others.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    head: u32,
}

impl Span {
    #[inline(always)]
    pub fn at(records: &[u8], start: usize) -> Option<Self> {
        Some(Self { start, head: u32::from_ne_bytes(*records.get(start..start + HEAD)?.first_chunk()?) })
    }

    pub fn all(records: &[u8]) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::at(records, 0), |span| Self::at(records, span.end()))
    }

    #[inline(always)]
    pub fn find(records: &[u8], label: Label, key: &[u8]) -> Option<Self> {
        // With 32 bits, the compiler can see that a position does not overflow.
        let mut start = 0u32;
        loop {
            let span = Self::at(records, start as usize)?;
            if span.head ^ label.0 < 1 << LENGTH_BITS && are_equal(&records[span.key()], key) {
                return Some(span);
            }
            start += span.head % (1 << LENGTH_BITS);
        }
    }

    pub fn label(self) -> Label {
        Label(self.head >> LENGTH_BITS << LENGTH_BITS)
    }

    pub fn end(self) -> usize {
        self.start + self.head as usize % (1 << LENGTH_BITS)
    }

    pub fn whole(self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn key(self) -> Range<usize> {
        self.start + HEAD..self.start + HEAD + (self.head >> LENGTH_BITS) as usize % (1 << KEY_BITS)
    }

    pub fn value(self) -> Range<usize> {
        self.key().end..self.end()
    }
}

/// The allocation starts with the number of bytes that the records take. That keeps the table's array of buckets
/// small, and so more of it in the processor's cache. An empty bucket has no allocation.
#[derive(Default)]
pub struct RecordBucket(Box<[u8]>);

footprint!(RecordBucket: 0);

impl RecordBucket {
    /// Makes a bucket of these records, with room for `extra` bytes.
    pub fn new(records: &[u8], extra: usize) -> Self {
        if records.len() + extra == 0 {
            return Self::default();
        }
        let size = size_class(HEAD + records.len() + extra);
        let mut bytes = Vec::with_capacity(size);
        bytes.extend_from_slice(&(records.len() as u32).to_ne_bytes());
        bytes.extend_from_slice(records);
        bytes.resize(size, 0);
        Self(bytes.into())
    }

    #[inline(always)]
    pub fn records(&self) -> &[u8] {
        self.0.split_first_chunk().map_or(&[], |(used, rest)| &rest[..u32::from_ne_bytes(*used) as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let records = self.records();
        Span::all(records).map(|span| (&records[span.key()], &records[span.value()]))
    }

    /// Asks for a fixed number of addresses, evenly spread, since a branch on the bucket's size would be mispredicted.
    #[inline(always)]
    pub fn prefetch(&self) {
        let step = self.0.len() / (ADDRESSES_FETCHED - 1);
        (0..ADDRESSES_FETCHED).for_each(|nth| prefetch_index(&self.0, nth * step));
    }

    /// Makes a part of the records `len` bytes long, and returns all the records. The caller must fill the part.
    #[inline(always)]
    fn resize_part(&mut self, part: Range<usize>, len: usize) -> &mut [u8] {
        let old_used = self.records().len();
        let used = old_used + part.start + len - part.end;
        if HEAD + used > self.0.len() {
            self.make_room(used - old_used);
        }
        let Some((stored_used, records)) = self.0.split_first_chunk_mut() else { return &mut [] };
        *stored_used = (used as u32).to_ne_bytes();
        records.copy_within(part.end..old_used, part.start + len);
        records
    }

    #[inline(never)]
    fn make_room(&mut self, extra: usize) {
        *self = Self::new(self.records(), extra);
    }

    /// Replaces a part of the record's value, and returns where the record now lies.
    #[inline(always)]
    pub fn replace(&mut self, span: Span, part: Range<usize>, bytes: &[u8]) -> Span {
        let (from, to) = (span.value().start + part.start, span.value().start + part.end);
        let head = span.label().head(span.end() - span.start + from + bytes.len() - to);
        let records = self.resize_part(from..to, bytes.len());
        copy(&mut records[from..from + bytes.len()], bytes);
        records[span.start..span.start + HEAD].copy_from_slice(&head);
        Span { head: u32::from_ne_bytes(head), ..span }
    }

    /// Adds a record, and returns where it lies.
    #[inline(never)]
    pub fn push(&mut self, label: Label, key: &[u8], value: &[u8]) -> Span {
        let (head, len, end) = (label.head_for(key, value), HEAD + key.len() + value.len(), self.records().len());
        let record = &mut self.resize_part(end..end, len)[end..end + len];
        record[..HEAD].copy_from_slice(&head);
        copy(&mut record[HEAD..HEAD + key.len()], key);
        copy(&mut record[HEAD + key.len()..], value);
        Span { start: end, head: u32::from_ne_bytes(head) }
    }

    pub fn append(&mut self, records: &[u8]) {
        let end = self.records().len();
        self.resize_part(end..end, records.len())[end..end + records.len()].copy_from_slice(records);
    }

    /// Removes whole records, and gives memory back once half of it is unused.
    pub fn remove(&mut self, records: Range<usize>) {
        self.resize_part(records, 0);
        let used = self.records().len();
        if used == 0 || size_class(HEAD + used) * 2 <= self.0.len() {
            self.make_room(0);
        }
    }

    /// Hands `keep` each key and value. It returns how many of the value's first bytes to keep, or `None` to drop the
    /// record. Returns the number of records that were dropped.
    pub fn retain(&mut self, mut keep: impl FnMut(&[u8], &mut [u8]) -> Option<usize>) -> usize {
        let (used, mut read, mut written, mut dropped) = (self.records().len(), 0, 0, 0);
        let Some(records) = self.0.get_mut(HEAD..HEAD + used) else { return 0 };
        while let Some(span) = Span::at(records, read) {
            read = span.end();
            let (before, value) = records[..read].split_at_mut(span.value().start);
            let Some(value_len) = keep(&before[span.key()], value) else {
                dropped += 1;
                continue;
            };
            let len = span.value().start + value_len - span.start;
            if written < span.start {
                records.copy_within(span.start..span.start + len, written);
            }
            records[written..written + HEAD].copy_from_slice(&span.label().head(len));
            written += len;
        }
        self.remove(written..used);
        dropped
    }
}
