//! CSV and its kin.

use anyhow::{Context, Result, bail, ensure};

use super::fault::Line;
use super::header::{self, Column, MissingColumns, Places};
use super::lines::Lines;
use super::record::Record;
use crate::text::quoted;

const USUAL_SEPARATORS: [&[u8]; 4] = [b",", b";", b"\t", b"|"];
const MOST_LINES_ABOVE_HEADER: u64 = 100;
/// A line with so many cells is more likely a header than a title, and one with more is no likelier still.
const CELLS_OF_A_HEADER: usize = 3;

pub struct Table<const N: usize> {
    record: Record,
    /// With no header, the columns' numbers.
    names: Vec<Vec<u8>>,
    has_header: bool,
    places: Places<N>,
}

/// The line as cut by each separator that it may have, the one with the most cells first.
fn splits(line: &[u8], given: Option<&[u8]>) -> Vec<Record> {
    let separators = given.as_ref().map_or(&USUAL_SEPARATORS[..], std::slice::from_ref);
    let mut records = Vec::from_iter(separators.iter().map(|separator| Record::new(separator)));
    records.iter_mut().for_each(|record| _ = record.split(line));
    records.sort_by_key(|record| std::cmp::Reverse(record.cells().len()));
    records
}

impl<const N: usize> Table<N> {
    /// Looks for the header from the present line on, and so passes over titles.
    pub fn with_header(lines: &mut Lines, separator: Option<&[u8]>, columns: &[Column<'_>; N]) -> Result<Self> {
        let mut nearest = None;
        while lines.number < MOST_LINES_ABOVE_HEADER && lines.advance()? {
            lines.check_length()?;
            for record in splits(&lines.text, separator) {
                let names = Vec::from_iter(record.cells().map(<[u8]>::to_vec));
                let places = header::place(&names, columns).context(Line(lines.number))?;
                let Some(mut missing) = MissingColumns::among(&names, columns, &places) else {
                    return Ok(Self { record: Record::new(&record.separator), names, has_header: true, places });
                };
                let filled = names.iter().filter(|name| !name.is_empty()).count();
                let likeness = (places.iter().flatten().count(), filled.min(CELLS_OF_A_HEADER));
                if nearest.as_ref().is_none_or(|(best, _, _)| likeness > *best) {
                    let has_number = names.iter().any(|name| name.first().is_some_and(u8::is_ascii_digit));
                    missing.data = (likeness.0 == 0 && has_number).then(|| lines.text.clone());
                    nearest = Some((likeness, lines.number, missing));
                }
            }
        }
        let (_, line, missing) = nearest.context("it has no header in its first 100 lines")?;
        if missing.data.is_some() { bail!(missing) } else { Err(missing).context(Line(line)) }
    }

    /// Its columns are named by their numbers, from 1. The present line shows how many there are.
    pub fn without_header(lines: &Lines, separator: Option<&[u8]>, columns: &[Column<'_>; N]) -> Result<Self> {
        let first = splits(&lines.text, separator).swap_remove(0);
        let names = Vec::from_iter((1..=first.cells().len()).map(|number| number.to_string().into_bytes()));
        let places = header::place(&names, columns)?;
        MissingColumns::among(&names, columns, &places).map_or(Ok(()), Err)?;
        Ok(Self { record: Record::new(&first.separator), names, has_header: false, places })
    }

    pub fn separator(&self) -> &[u8] {
        &self.record.separator
    }

    /// Reads the row that starts on the present line, and says whether it has anything.
    pub fn read(&mut self, lines: &mut Lines) -> Result<bool> {
        if lines.check_length().is_err() {
            self.record.split(&[]);
            return Ok(true);
        }
        self.record.read(lines)?;
        // Files that were joined repeat their header.
        let is_header = self.has_header && self.names.len() > 1 && self.record.cells().eq(&self.names);
        Ok(!is_header && !self.record.cells().all(<[u8]>::is_empty))
    }

    pub fn cells(&self, line: u64, is_ended: bool) -> Result<[&[u8]; N]> {
        let Self { record, names, .. } = self;
        record.check_quotes(line)?;
        ensure!(
            record.cells().skip(names.len()).all(<[u8]>::is_empty),
            "line {line} has {} cells, and the {} {}; put quotes around a cell that holds a {}",
            record.cells().len(),
            if self.has_header { "header" } else { "first row" },
            names.len(),
            quoted(&record.separator)
        );
        ensure!(
            is_ended || record.cells().len() >= names.len(),
            "line {line} lacks some cells and its line break, so the file seems cut short; if it is whole, end the line"
        );
        Ok(self.places.map(|place| place.map_or(&[][..], |place| record.cell(place))))
    }
}
