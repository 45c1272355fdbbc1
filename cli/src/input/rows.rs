//! The wanted columns of each row of a file, in any of its formats.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::access_log::Views;
use super::encoding::Encoding;
use super::fault::{Empty, Line};
use super::header::{Column, MissingColumns};
use super::json::Objects;
use super::lines::Lines;
use super::table::Table;

#[derive(Args, Default)]
pub struct Layout {
    /// What kind of file it is [default: JSON Lines if it starts with {, and otherwise CSV]
    #[arg(long)]
    pub format: Option<Format>,
    /// What stands between the cells, such as :: [default: a comma, semicolon, tab or |]
    #[arg(long, value_name = "TEXT", value_parser = delimiter, allow_hyphen_values = true)]
    pub delimiter: Option<String>,
    /// The first row is data; columns are then named by their numbers, from 1
    #[arg(long)]
    pub no_header: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
    /// Of nginx or Apache: each successful GET is a view of its path, by its address and agent
    AccessLog,
}

fn delimiter(text: &str) -> Result<String> {
    ensure!(
        !text.is_empty() && !text.contains(['"', '\r', '\n']),
        "it can't be empty, or hold a quote or a line break"
    );
    Ok(if matches!(text, "tab" | r"\t") { "\t" } else { text }.into())
}

enum Parser<'a, const N: usize> {
    Table(Box<Table<N>>),
    Json(Objects<'a, N>),
    AccessLog(Views<N>),
}

pub struct Rows<'a, const N: usize> {
    lines: Lines,
    encoding: Encoding,
    parser: Parser<'a, N>,
    /// Where the present row starts.
    pub line: u64,
}

impl<'a, const N: usize> Rows<'a, N> {
    pub fn new(source: Box<dyn Read>, encoding: Encoding, layout: &Layout, columns: [Column<'a>; N]) -> Result<Self> {
        let mut lines = Lines::new(source);
        while lines.text.trim_ascii().is_empty() {
            ensure!(lines.advance()?, Empty);
        }
        lines.hold();
        let (first, separator) = (lines.text.trim_ascii(), layout.delimiter.as_ref().map(String::as_bytes));
        let parser = match (layout.format, first) {
            (Some(Format::AccessLog), _) => Parser::AccessLog(Views::new(&columns)?),
            (None | Some(Format::Jsonl), [b'['] | [b'[', b'{', ..]) => {
                bail!("it is a JSON array; jq -c '.[]' turns that into JSON Lines")
            }
            (Some(Format::Jsonl), _) | (None, [b'{', ..]) => Parser::Json(Objects::new(columns)),
            _ if layout.no_header => Parser::Table(Table::without_header(&lines, separator, &columns)?.into()),
            _ => Parser::Table(Table::with_header(&mut lines, separator, &columns)?.into()),
        };
        Ok(Self { lines, encoding, parser, line: 0 })
    }

    /// Where a comma marks decimals, cells are separated by something else.
    pub fn suggests_decimal_points(&self) -> bool {
        !matches!(&self.parser, Parser::Table(table) if table.separator() != b",")
    }

    /// Whether the last line so far has its line break.
    pub fn is_ended(&self) -> bool {
        self.lines.is_ended
    }

    /// Says whether there was another row. After an error, no more can be read.
    pub fn advance(&mut self) -> Result<bool> {
        while self.lines.advance()? {
            self.line = self.lines.number;
            if match &mut self.parser {
                Parser::Table(table) => table.read(&mut self.lines)?,
                _ => !self.lines.text.trim_ascii().is_empty(),
            } {
                return Ok(true);
            }
        }
        self.missing_columns().map_or(Ok(false), |missing| bail!(missing))
    }

    /// In JSON, the required columns that no row has had yet.
    pub fn missing_columns(&self) -> Option<MissingColumns> {
        if let Parser::Json(objects) = &self.parser { objects.missing_columns() } else { None }
    }

    /// In the order of the columns, and empty where the row has none. `None` for a request that is no view.
    pub fn cells(&mut self) -> Result<Option<[&[u8]; N]>> {
        let (line, Self { lines, encoding, parser, .. }) = (Line(self.line), self);
        lines.check_length()?;
        match parser {
            Parser::Table(table) => {
                let cells = table.cells(line.0, lines.is_ended)?;
                cells.iter().try_for_each(|cell| encoding.check(cell)).map(|()| Some(cells))
            }
            Parser::Json(objects) => encoding.check(&lines.text).and_then(|()| objects.cells(&lines.text)).map(Some),
            Parser::AccessLog(views) => views.cells(&lines.text),
        }
        .context(line)
    }
}
