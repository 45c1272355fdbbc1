//! One record of CSV. Where its quotes are broken, the parser would guess, and might take many rows for one cell.

use std::ops::Range;

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memmem;

use super::lines::{LONGEST_ROW, Lines};

/// The parser takes only one byte for a separator, so it is shown this in the place of a longer one.
const UNIT_SEPARATOR: &[u8] = b"\x1f";

pub struct Record {
    pub separator: Vec<u8>,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
    /// The cell in hand, as the file has it.
    raw: Vec<u8>,
    has_stray_quote: bool,
}

impl Record {
    /// The separator must not be empty.
    pub fn new(separator: &[u8]) -> Self {
        let parser =
            ReaderBuilder::new().delimiter(if let [byte] = separator { *byte } else { UNIT_SEPARATOR[0] }).build();
        let (bytes, ranges, raw) = Default::default();
        Self { separator: separator.into(), parser, bytes, ranges, raw, has_stray_quote: false }
    }

    pub fn cell(&self, place: usize) -> &[u8] {
        self.ranges.get(place).map_or(&[], |range| self.bytes[range.clone()].trim_ascii())
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.ranges.len()).map(|place| self.cell(place))
    }

    /// Takes the current line, and those after it while a quote is open.
    pub fn read(&mut self, lines: &mut Lines) -> Result<()> {
        let (first, mut is_whole) = (lines.number, self.split(&lines.text));
        while !is_whole {
            ensure!(self.bytes.len() < LONGEST_ROW && lines.advance()?, "line {first} opens a quote that never closes");
            is_whole = self.unquote(&lines.text);
        }
        // Broken quotes that span lines may have swallowed good rows, so they are never the fault of one row.
        if lines.number > first { self.check_quotes(first) } else { Ok(()) }
    }

    pub fn check_quotes(&self, line: u64) -> Result<()> {
        ensure!(
            !self.has_stray_quote,
            "line {line} has a cell that goes on after its closing quote; a quote inside quotes is written twice"
        );
        Ok(())
    }

    /// Starts a record, and says whether the line ends it.
    pub fn split(&mut self, line: &[u8]) -> bool {
        self.bytes.clear();
        self.ranges.clear();
        self.has_stray_quote = false;
        if memchr::memchr(b'"', line).is_some() {
            return self.unquote(line);
        }
        self.bytes.extend_from_slice(line);
        let mut start = 0;
        let mut end_cell = |end| {
            self.ranges.push(start..end);
            start = end + self.separator.len();
        };
        match self.separator[..] {
            [byte] => memchr::memchr_iter(byte, line).for_each(&mut end_cell),
            _ => memmem::find_iter(line, &self.separator).for_each(&mut end_cell),
        }
        end_cell(line.len());
        true
    }

    fn unquote(&mut self, line: &[u8]) -> bool {
        let (mut length, mut is_whole) = (self.bytes.len(), false);
        self.bytes.resize(length + line.len() + 1, 0);
        for mut rest in [line, b"\n"] {
            while let [next, after @ ..] = rest {
                if *next == b' ' && self.raw.is_empty() && !rest.starts_with(&self.separator) {
                    rest = after;
                    continue;
                }
                let (piece, passed_over) = self.next_piece(rest);
                let (result, taken, written) = self.parser.read_field(piece, &mut self.bytes[length..]);
                self.raw.extend_from_slice(&piece[..taken]);
                (rest, length) = (&rest[taken + passed_over..], length + written);
                if let ReadFieldResult::Field { record_end } = result {
                    self.end_cell(length);
                    is_whole = record_end;
                }
            }
        }
        self.bytes.truncate(length);
        is_whole
    }

    /// What to show the parser next, and for how many more bytes that stands.
    fn next_piece<'a>(&self, rest: &'a [u8]) -> (&'a [u8], usize) {
        let is_in_quotes = || self.raw.starts_with(b"\"") && count_quotes(&self.raw) % 2 == 1;
        match self.separator.len() {
            1 => (rest, 0),
            length if rest.starts_with(&self.separator) && !is_in_quotes() => (UNIT_SEPARATOR, length - 1),
            _ => (&rest[..1], 0),
        }
    }

    fn end_cell(&mut self, end: usize) {
        let range = self.ranges.last().map_or(0, |last| last.end)..end;
        if let [b'"', inner @ .., _separator] = &self.raw[..] {
            self.has_stray_quote |= !inner.trim_ascii_end().ends_with(b"\"")
                || count_quotes(inner) != 2 * count_quotes(&self.bytes[range.clone()]) + 1;
        }
        self.raw.clear();
        self.ranges.push(range);
    }
}

fn count_quotes(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'"', bytes).count()
}
