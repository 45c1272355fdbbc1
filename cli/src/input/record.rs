//! One record of CSV. Where its quotes are broken, the parser would guess, and might take many rows for one cell.

use std::ops::Range;

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::lines::{LONGEST_ROW, Lines};

pub struct Record {
    pub separator: u8,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
    /// The cell in hand, as the file has it.
    raw: Vec<u8>,
    has_stray_quote: bool,
}

impl Record {
    pub fn new(separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { separator, parser, bytes: Vec::new(), ranges: Vec::new(), raw: Vec::new(), has_stray_quote: false }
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
        ensure!(
            !self.has_stray_quote,
            "line {first} has a cell that goes on after its closing quote; a quote inside quotes is written twice"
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
        for end in memchr::memchr_iter(self.separator, line).chain([line.len()]) {
            self.ranges.push(start..end);
            start = end + 1;
        }
        true
    }

    fn unquote(&mut self, line: &[u8]) -> bool {
        let (mut length, mut is_whole) = (self.bytes.len(), false);
        self.bytes.resize(length + line.len() + 1, 0);
        for mut rest in [line, b"\n"] {
            while let [next, after @ ..] = rest {
                if *next == b' ' && self.raw.is_empty() {
                    rest = after;
                    continue;
                }
                let (result, taken, written) = self.parser.read_field(rest, &mut self.bytes[length..]);
                self.raw.extend_from_slice(&rest[..taken]);
                (rest, length) = (&rest[taken..], length + written);
                if let ReadFieldResult::Field { record_end } = result {
                    self.end_cell(length);
                    is_whole = record_end;
                }
            }
        }
        self.bytes.truncate(length);
        is_whole
    }

    fn end_cell(&mut self, end: usize) {
        let range = self.ranges.last().map_or(0, |last| last.end)..end;
        let quotes = |bytes: &[u8]| memchr::memchr_iter(b'"', bytes).count();
        if let [b'"', inner @ .., _separator] = &self.raw[..] {
            self.has_stray_quote |=
                !inner.trim_ascii_end().ends_with(b"\"") || quotes(inner) != 2 * quotes(&self.bytes[range.clone()]) + 1;
        }
        self.raw.clear();
        self.ranges.push(range);
    }
}
