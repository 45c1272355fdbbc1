//! A sheet of an export, which has been found whole before any of it is sent.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Extent, MANIFEST, Manifest, SEGMENTS, Sheet, row_hash};
use crate::input::encoding::Encoding;
use crate::input::fault::{Ambiguous, Line, Widespread};
use crate::input::header::Column;
use crate::input::number::Numbers;
use crate::input::rows::{Layout, Rows};
use crate::input::{Input, Spelling};
use crate::text::counted;

pub struct Reader<const N: usize> {
    sheet: &'static Sheet<N>,
    /// The cells past these columns are empty.
    width: usize,
    input: Input,
    encoding: Encoding,
    numbers: Numbers,
    pub rows: u64,
}

impl<const N: usize> Reader<N> {
    /// Most sheets are still as the export wrote them, so the user's `spelling` is only for what can't be read that way.
    pub fn check(directory: &Path, sheet: &'static Sheet<N>, manifest: &Manifest, spelling: &Spelling) -> Result<Self> {
        let (extent, width) = (manifest.sheets.get(sheet.file), sheet.width(manifest.has(SEGMENTS.file)));
        let check_in = |encoding| {
            let (input, numbers) = (Input::new(&directory.join(sheet.file)), Numbers::with_fallback(spelling.decimal));
            Self { sheet, width, input, encoding, numbers, rows: 0 }.checked(extent)
        };
        check_in(Encoding::Utf8)
            .or_else(|error| if error.is::<Widespread>() { check_in(spelling.encoding) } else { Err(error) })
    }

    /// Returns `None` if the export's board had no need of this sheet.
    pub fn check_optional(
        directory: &Path,
        sheet: &'static Sheet<N>,
        manifest: &Manifest,
        spelling: &Spelling,
    ) -> Result<Option<Self>> {
        manifest.has(sheet.file).then(|| Self::check(directory, sheet, manifest, spelling)).transpose()
    }

    /// Reads the sheet, and again if that has shown its decimal mark too late for some rows.
    fn checked(mut self, extent: Option<&Extent>) -> Result<Self> {
        let (sheet, width, mut first_ambiguity) = (self.sheet, self.width, None);
        let (mut rows, mut last_line, mut last_row) = (0, 0, 0);
        let is_ended = self.read(|cells, line, numbers| {
            (rows, last_line, last_row) = (rows + 1, line, row_hash(&cells[..width]));
            match sheet.amounts.map(|place| numbers.plain(cells[place])) {
                Some(Err(error)) if error.is::<Ambiguous>() => {
                    _ = first_ambiguity.get_or_insert(error.context(Line(line)))
                }
                Some(Err(error)) => return Err(error),
                _ => {}
            }
            Ok(())
        })?;
        if self.numbers.hindsight.finish() {
            return self.checked(extent);
        }
        first_ambiguity.map_or(Ok(()), Err).with_context(|| self.name())?;
        let (name, written) = (self.name(), extent.map_or(0, |extent| extent.rows));
        ensure!(
            is_ended || rows == 0 || extent.is_some_and(|extent| extent.last_row == format!("{last_row:x}")),
            "{name}: line {last_line}: it has no line break, so the sheet seems cut short; if it is whole, end the line"
        );
        ensure!(
            rows >= written,
            "{name}: it has {}, and the export wrote {written}, so it seems cut short; \
             if you removed rows, lower its \"rows\" in {MANIFEST}",
            counted(rows, "row")
        );
        Ok(Self { rows, ..self })
    }

    pub fn name(&self) -> String {
        self.input.name()
    }

    /// Hands `each` the cells and the line of every row. Says whether the last line has its line break.
    pub fn read(&mut self, mut each: impl FnMut([&[u8]; N], u64, &mut Numbers) -> Result<()>) -> Result<bool> {
        let mut columns = self.sheet.columns.map(|name| Column { name, is_required: true });
        columns[self.width..].fill(Column { name: "", is_required: false });
        let mut read = || -> Result<bool> {
            let source = self.input.open(self.encoding, self.sheet.file)?;
            let mut rows = Rows::new(source, self.encoding, &Layout::default(), columns)?;
            self.numbers.expects_points = rows.suggests_decimal_points();
            while rows.advance()? {
                let line = rows.line;
                let Some(cells) = rows.cells()? else { continue };
                // The server's error is about an earlier row, and says which.
                each(cells, line, &mut self.numbers)
                    .map_err(|error| if error.is::<Line>() { error } else { error.context(Line(line)) })?;
            }
            Ok(rows.is_ended())
        };
        read().with_context(|| self.name())
    }
}
