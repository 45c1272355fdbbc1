//! The named columns of a file in CSV or JSON Lines.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};
use serde_json::value::RawValue;

use super::lines::{LONGEST_ROW, Lines};
use crate::text::quoted;

const SEPARATORS: [u8; 4] = *b",;\t|";
const MOST_LINES_ABOVE_HEADER: u64 = 100;

pub struct Column<'a> {
    pub name: &'a str,
    pub is_required: bool,
}

/// Where an error is.
#[derive(Debug)]
pub struct Line(pub u64);

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}", self.0)
    }
}

/// Hands `each` the cells of every row, in the order of `columns`, and its line. A cell that is not there is empty.
pub fn read<const N: usize>(
    source: Box<dyn Read>,
    columns: &[Column<'_>; N],
    mut each: impl FnMut([&[u8]; N], u64) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::new(source);
    // A pipeline's error is about an earlier row, and says which.
    let mut each = |cells: [&[u8]; N], line| {
        each(cells, line).map_err(|error| if error.is::<Line>() { error } else { error.context(Line(line)) })
    };
    let Some((mut row, places)) = find_header(&mut lines, columns)? else { return read_json(lines, columns, each) };
    let header = Vec::from_iter(row.cells().map(<[u8]>::to_vec));
    while lines.advance()? {
        let line = lines.number;
        row.read(&mut lines)?;
        // Files that were joined repeat their header.
        if row.cells().all(<[u8]>::is_empty) || (header.len() > 1 && row.cells().eq(&header)) {
            continue;
        }
        ensure!(
            row.cells().skip(header.len()).all(<[u8]>::is_empty),
            "line {line} has {} cells, and the header {}; put quotes around a cell that holds a {:?}",
            row.ranges.len(),
            header.len(),
            char::from(row.separator)
        );
        each(places.map(|place| place.map_or(&[][..], |place| row.cell(place))), line)?;
    }
    Ok(())
}

type Places<const N: usize> = [Option<usize>; N];

/// Passes over titles. `None` if the lines turn out to be JSON.
fn find_header<const N: usize>(lines: &mut Lines, columns: &[Column<'_>; N]) -> Result<Option<(Row, Places<N>)>> {
    let mut nearest = ((0, 0), anyhow!("it is empty"));
    while lines.number < MOST_LINES_ABOVE_HEADER && lines.advance()? {
        match lines.text.trim_ascii() {
            [] => continue,
            [b'{', ..] => return Ok(None),
            [b'['] | [b'[', b'{', ..] => bail!("it is a JSON array; jq -c '.[]' turns that into JSON Lines"),
            _ => {}
        }
        for separator in SEPARATORS {
            let mut row = Row::new(separator);
            row.split(&lines.text);
            let names = Vec::from_iter(row.cells());
            let places = place(&names, columns).context(Line(lines.number))?;
            let likeness = (places.iter().flatten().count(), names.len());
            match check_required(&names, &places, columns) {
                Ok(()) => return Ok(Some((row, places))),
                Err(error) if likeness > nearest.0 => nearest = (likeness, error.context(Line(lines.number))),
                Err(_) => {}
            }
        }
    }
    Err(nearest.1)
}

fn place<const N: usize>(names: &[&[u8]], columns: &[Column<'_>; N]) -> Result<Places<N>> {
    let mut places = [None; N];
    for (place, Column { name, .. }) in places.iter_mut().zip(columns).filter(|(_, column)| !column.name.is_empty()) {
        let is_alike = |other: &[u8]| match name.is_ascii() {
            true => other.eq_ignore_ascii_case(name.as_bytes()),
            false => String::from_utf8_lossy(other).to_lowercase() == name.to_lowercase(),
        };
        let mut found = (0..names.len()).filter(|&at| is_alike(names[at]));
        *place = found.next();
        ensure!(found.next().is_none(), "two columns are named {}", quoted(name));
    }
    Ok(places)
}

fn check_required(names: &[&[u8]], places: &[Option<usize>], columns: &[Column<'_>]) -> Result<()> {
    let missing = columns.iter().zip(places).filter(|(column, place)| column.is_required && place.is_none());
    let missing = Vec::from_iter(missing.map(|(column, _)| column.name.to_string()));
    ensure!(missing.is_empty(), MissingColumns { missing, found: names.iter().take(20).map(quoted).collect() });
    Ok(())
}

#[derive(Debug)]
pub struct MissingColumns {
    missing: Vec<String>,
    found: Vec<String>,
}

impl fmt::Display for MissingColumns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let missing = Vec::from_iter(self.missing.iter().map(quoted)).join(" or ");
        write!(formatter, "no column is named {missing}, only {}", self.found.join(", "))
    }
}

fn read_json<const N: usize>(
    mut lines: Lines,
    columns: &[Column<'_>; N],
    mut each: impl FnMut([&[u8]; N], u64) -> Result<()>,
) -> Result<()> {
    let mut is_first = true;
    while is_first || lines.advance()? {
        if !lines.text.trim_ascii().is_empty() {
            let cells = json_cells(&lines.text, columns, is_first).context(Line(lines.number))?;
            each(cells.each_ref().map(String::as_bytes), lines.number)?;
        }
        is_first = false;
    }
    Ok(())
}

/// Only the first line is held to `is_required`, since objects often leave out what is empty.
fn json_cells<const N: usize>(line: &[u8], columns: &[Column<'_>; N], is_first: bool) -> Result<[String; N]> {
    let object: BTreeMap<String, &RawValue> =
        serde_json::from_slice(line).map_err(|error| anyhow!("not one JSON object, at column {}", error.column()))?;
    let (names, values): (Vec<_>, Vec<_>) = object.iter().map(|(name, value)| (name.as_bytes(), value.get())).unzip();
    let (places, mut cells) = (place(&names, columns)?, [const { String::new() }; N]);
    if is_first {
        check_required(&names, &places, columns)?;
    }
    for (cell, place) in cells.iter_mut().zip(places) {
        let Some(place) = place else { continue };
        *cell = match values[place].as_bytes() {
            b"null" => continue,
            [b'"', ..] => serde_json::from_str(values[place])?,
            [b'[' | b'{', ..] => bail!("{} should be a string or a number", quoted(names[place])),
            // As it is spelled, so that a long number loses no digits.
            _ => values[place].into(),
        };
    }
    Ok(cells)
}

/// One CSV record, without its quotes.
struct Row {
    separator: u8,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl Row {
    fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: ReaderBuilder::new().delimiter(separator).build(),
            bytes: Vec::new(),
            ranges: Vec::new(),
        }
    }

    fn cell(&self, place: usize) -> &[u8] {
        self.ranges.get(place).map_or(&[], |range| self.bytes[range.clone()].trim_ascii())
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ranges.len()).map(|place| self.cell(place))
    }

    /// Takes the current line, and those after it while a quote is open.
    fn read(&mut self, lines: &mut Lines) -> Result<()> {
        let (first, mut is_whole) = (lines.number, self.split(&lines.text));
        while !is_whole {
            ensure!(self.bytes.len() < LONGEST_ROW && lines.advance()?, "line {first} opens a quote that never closes");
            is_whole = self.unquote(&lines.text);
        }
        Ok(())
    }

    /// Starts a record, and says whether the line ends it.
    fn split(&mut self, line: &[u8]) -> bool {
        self.bytes.clear();
        self.ranges.clear();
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
            while !rest.is_empty() {
                let (result, taken, written) = self.parser.read_field(rest, &mut self.bytes[length..]);
                (rest, length) = (&rest[taken..], length + written);
                if let ReadFieldResult::Field { record_end } = result {
                    self.ranges.push(self.ranges.last().map_or(0, |last| last.end)..length);
                    is_whole = record_end;
                }
            }
        }
        self.bytes.truncate(length);
        is_whole
    }
}
