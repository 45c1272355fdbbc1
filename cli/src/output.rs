//! How `top` and `totals` print figures: as a table, as CSV or as JSON.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use clap::Args;
use comfy_table::{CellAlignment, Table, presets};
use redis::{FromRedisValue, Value};

use crate::{cell, text};

/// A map in a reply.
pub type Fields = BTreeMap<String, Value>;

#[derive(Args)]
pub struct Format {
    /// Print the server's whole reply as one line of JSON
    #[arg(long, conflicts_with = "csv")]
    pub json: bool,
    /// Print CSV, with a header
    #[arg(long)]
    pub csv: bool,
}

#[derive(Clone, Copy)]
pub enum Figure {
    Missing,
    /// A sum over many items may have more digits than a double holds.
    Whole(i64),
    Real(f64),
}

impl Figure {
    pub fn of(value: Option<&Value>) -> Result<Self> {
        Ok(match value {
            None | Some(Value::Nil) => Self::Missing,
            Some(Value::Int(whole)) => Self::Whole(*whole),
            Some(real) => Self::Real(f64::from_redis_value(real)?),
        })
    }

    /// In the fewest digits, which Redis 7.0 doesn't give.
    pub fn exact(self) -> String {
        match self {
            Self::Missing => String::new(),
            Self::Whole(whole) => whole.to_string(),
            Self::Real(real) => real.to_string(),
        }
    }

    /// To two decimals, or below 1 to three digits.
    pub fn rounded(self) -> String {
        let Self::Real(real) = self else { return self.exact() };
        let text = if real.abs() < 1.0 { format!("{real:.2e}") } else { format!("{real:.2}") };
        text.parse().map_or(text, |real: f64| real.to_string())
    }
}

pub fn write_json(reply: Value, out: &mut impl Write) -> Result<()> {
    Ok(writeln!(out, "{}", text::json_line(&String::from_owned_redis_value(reply)?))?)
}

/// Any text in the rows must be encoded already.
pub fn write_csv(headings: &[String], rows: impl IntoIterator<Item = Vec<String>>, out: &mut impl Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings.iter().map(cell::encode))?;
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    Ok(out.write_all(&writer.into_inner()?)?)
}

/// The columns at the places `texts` are aligned left, and all others right.
pub fn table(headings: &[String], rows: impl IntoIterator<Item = Vec<String>>, texts: &[usize]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings).add_rows(rows);
    for (_, column) in table.column_iter_mut().enumerate().filter(|(at, _)| !texts.contains(at)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_rounded_to_nothing() {
        let figures = [1234.5678, 3.181818, 19.9, 7.0, 0.0, 0.123456, -0.001234].map(Figure::Real).map(Figure::rounded);
        assert_eq!(figures, ["1234.57", "3.18", "19.9", "7", "0", "0.123", "-0.00123"]);
    }
}
