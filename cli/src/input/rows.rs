//! The named columns of a file in CSV or JSON Lines.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::value::RawValue;

use super::lines::Lines;
use super::record::Record;
use crate::text::quoted;

const SEPARATORS: [u8; 4] = *b",;\t|";
const MOST_LINES_ABOVE_HEADER: u64 = 100;
const MOST_NAMES_SHOWN: usize = 20;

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
            row.cells().len(),
            header.len(),
            char::from(row.separator)
        );
        ensure!(
            lines.is_ended || row.cells().len() >= header.len(),
            "line {line} lacks some cells and its line break, so the file seems cut short; if it is whole, end the line"
        );
        each(places.map(|place| place.map_or(&[][..], |place| row.cell(place))), line)?;
    }
    Ok(())
}

type Places<const N: usize> = [Option<usize>; N];

/// Passes over titles. `None` if the lines turn out to be JSON.
fn find_header<const N: usize>(lines: &mut Lines, columns: &[Column<'_>; N]) -> Result<Option<(Record, Places<N>)>> {
    let mut nearest = ((0, 0), anyhow!("it is empty"));
    while lines.number < MOST_LINES_ABOVE_HEADER && lines.advance()? {
        match lines.text.trim_ascii() {
            [] => continue,
            [b'{', ..] => return Ok(None),
            [b'['] | [b'[', b'{', ..] => bail!("it is a JSON array; jq -c '.[]' turns that into JSON Lines"),
            _ => {}
        }
        for separator in SEPARATORS {
            let mut row = Record::new(separator);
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

fn is_named(cell: &[u8], name: &str) -> bool {
    match name.is_ascii() {
        true => cell.eq_ignore_ascii_case(name.as_bytes()),
        false => String::from_utf8_lossy(cell).to_lowercase() == name.to_lowercase(),
    }
}

fn place<const N: usize>(names: &[impl AsRef<[u8]>], columns: &[Column<'_>; N]) -> Result<Places<N>> {
    let mut places = [None; N];
    for (place, Column { name, .. }) in places.iter_mut().zip(columns).filter(|(_, column)| !column.name.is_empty()) {
        let mut found = (0..names.len()).filter(|&at| is_named(names[at].as_ref(), name));
        *place = found.next();
        ensure!(found.next().is_none(), "two columns are named {}", quoted(name));
    }
    Ok(places)
}

fn check_required(names: &[&[u8]], places: &[Option<usize>], columns: &[Column<'_>]) -> Result<()> {
    let missing = columns.iter().zip(places).filter(|(column, place)| column.is_required && place.is_none());
    let missing = Vec::from_iter(missing.map(|(column, _)| column.name.to_string()));
    ensure!(
        missing.is_empty(),
        MissingColumns { missing, found: names.iter().take(MOST_NAMES_SHOWN).map(quoted).collect() }
    );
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
    // Objects often leave out what is empty, so a column is missing only if no line has had it.
    let mut missing =
        Vec::from_iter(columns.iter().filter(|column| column.is_required).map(|column| column.name.into()));
    let (mut found, mut has_line) = (Vec::new(), true);
    while has_line {
        if !lines.text.trim_ascii().is_empty() {
            let (names, cells) = json_cells(&lines.text, columns).context(Line(lines.number))?;
            if !missing.is_empty() {
                missing.retain(|name: &String| !names.iter().any(|other| is_named(other.as_bytes(), name)));
                found = names.iter().take(MOST_NAMES_SHOWN).map(quoted).collect();
            }
            if let Err(error) = each(cells.each_ref().map(String::as_bytes), lines.number) {
                return Err(if missing.is_empty() { error } else { error.context(MissingColumns { missing, found }) });
            }
        }
        has_line = lines.advance()?;
    }
    ensure!(missing.is_empty(), MissingColumns { missing, found });
    Ok(())
}

/// Also gives the object's keys.
fn json_cells<const N: usize>(line: &[u8], columns: &[Column<'_>; N]) -> Result<(Vec<String>, [String; N])> {
    let object: BTreeMap<String, &RawValue> =
        serde_json::from_slice(line).map_err(|error| anyhow!("not one JSON object, at column {}", error.column()))?;
    let (names, values): (Vec<_>, Vec<_>) = object.into_iter().map(|(name, value)| (name, value.get())).unzip();
    let (places, mut cells) = (place(&names, columns)?, [const { String::new() }; N]);
    for (cell, place) in cells.iter_mut().zip(places) {
        let Some(place) = place else { continue };
        *cell = match values[place].as_bytes() {
            b"null" => continue,
            [b'"', ..] => serde_json::from_str(values[place])?,
            [b'[' | b'{', ..] => bail!("{} should be a string or a number", quoted(&names[place])),
            // As it is spelled, so that a long number loses no digits.
            _ => values[place].into(),
        };
    }
    Ok((names, cells))
}
