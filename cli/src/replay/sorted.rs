//! Sorting more than fits in memory, with a result that can be read many times.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fs::File;

use anyhow::{Context, Result};
use grenad::{MergeFunction, Merger, Reader, ReaderCursor};

use crate::input::NO_ROOM;
use crate::input::fault::Widespread;

/// A run that fits the processor's cache sorts several times faster.
const BYTES_PER_RUN: usize = 10 << 20;
/// Each is an open file.
const MOST_SORTED_RUNS: usize = 400;

struct UniqueKeys;

impl MergeFunction for UniqueKeys {
    type Error = Infallible;

    fn merge<'a>(&self, _: &[u8], values: &[Cow<'a, [u8]>]) -> Result<Cow<'a, [u8]>, Infallible> {
        Ok(values[0].clone())
    }
}

fn no_room() -> Widespread {
    Widespread(NO_ROOM.into())
}

pub struct Sorter(grenad::Sorter<UniqueKeys>);

impl Sorter {
    pub fn new() -> Self {
        let mut builder = grenad::Sorter::builder(UniqueKeys);
        builder.dump_threshold(BYTES_PER_RUN).allow_realloc(false).max_nb_chunks(MOST_SORTED_RUNS);
        Self(builder.build())
    }

    /// No two keys may be equal.
    pub fn insert(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.0.insert(key, value).with_context(no_room)
    }

    pub fn finish(self) -> Result<Sorted> {
        let runs = self.0.into_reader_cursors().with_context(no_room)?;
        Ok(Sorted(runs.into_iter().map(ReaderCursor::into_inner).collect()))
    }
}

pub struct Sorted(Vec<File>);

impl Sorted {
    pub fn for_each(&self, mut each: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut merger = Merger::builder(UniqueKeys);
        for run in &self.0 {
            merger.push(Reader::new(run)?.into_cursor()?);
        }
        let mut entries = merger.build().into_stream_merger_iter()?;
        while let Some((key, value)) = entries.next()? {
            each(key, value)?;
        }
        Ok(())
    }
}
