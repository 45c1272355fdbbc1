//! Numbers, exactly, with either decimal mark. Those that can be read only one way show how to read the others.

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use rust_decimal::Decimal;

use super::fault::{Ambiguous, Hindsight};
use crate::text::quoted;

/// Besides the point and the comma: spaces of several widths, and the Swiss apostrophe.
const THOUSANDS_MARKS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

/// The numbers of one file.
pub struct Numbers {
    given: Option<Mark>,
    /// For what nothing else settles.
    fallback: Option<Mark>,
    /// By `Mark`, whether some number can be read only with it.
    is_shown: [bool; 2],
    /// Whether `1.200` has decimals, unless the file shows otherwise.
    pub expects_points: bool,
    pub hindsight: Hindsight,
}

impl Numbers {
    pub fn new(given: Option<Mark>) -> Self {
        Self { given, fallback: None, is_shown: [false; 2], expects_points: false, hindsight: Hindsight::default() }
    }

    /// For one of several files, of which only some may have that mark.
    pub fn with_fallback(fallback: Option<Mark>) -> Self {
        Self { fallback, ..Self::new(None) }
    }

    pub fn whole(&mut self, cell: &[u8]) -> Result<u64> {
        self.parse(cell)?.to_string().parse().ok().with_context(|| format!("{} is not a whole number", quoted(cell)))
    }

    pub fn parse(&mut self, cell: &[u8]) -> Result<Decimal> {
        let plain = self.plain(cell)?;
        let number = if plain.contains('e') { Decimal::from_scientific(&plain) } else { plain.parse() };
        Ok(number.ok().with_context(|| not_a_number(cell))?.normalize())
    }

    /// With a decimal point, and nothing between thousands.
    pub fn plain(&mut self, cell: &[u8]) -> Result<String> {
        let text = String::from_utf8_lossy(cell).trim().to_ascii_lowercase().replace('−', "-");
        match text.as_str() {
            "true" => return Ok("1".into()),
            "false" => return Ok("0".into()),
            _ if !text.is_empty() && is_digits(&text) => return Ok(text),
            _ => {}
        }
        if let Some(mark) = self.given {
            let name = if let Mark::Point = mark { "point" } else { "comma" };
            return read(&text, mark).with_context(|| format!("{} with a decimal {name}", not_a_number(cell)));
        }
        match (read(&text, Mark::Point), read(&text, Mark::Comma)) {
            (None, None) => bail!(not_a_number(cell)),
            (Some(only), None) => Ok(self.shown(Mark::Point, only)),
            (None, Some(only)) => Ok(self.shown(Mark::Comma, only)),
            (Some(by_point), Some(by_comma)) if by_point == by_comma => Ok(by_point),
            (Some(by_point), Some(by_comma)) => {
                self.hindsight.doubt();
                match (self.is_shown, self.fallback) {
                    ([true, false], _) => Ok(by_point),
                    ([false, true], _) => Ok(by_comma),
                    ([false, false], _) if self.expects_points && !text.contains(',') => Ok(by_point),
                    (_, Some(Mark::Point)) => Ok(by_point),
                    (_, Some(Mark::Comma)) => Ok(by_comma),
                    _ => bail!(Ambiguous(format!(
                        "the value {} is ambiguous: it is {by_point} with --decimal point, and {by_comma} with --decimal comma",
                        quoted(cell)
                    ))),
                }
            }
        }
    }

    fn shown(&mut self, mark: Mark, number: String) -> String {
        if !std::mem::replace(&mut self.is_shown[mark as usize], true) {
            self.hindsight.learn();
        }
        number
    }
}

fn not_a_number(cell: &[u8]) -> String {
    format!("the value {} is not a number", quoted(cell))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `None` unless it is a number with that decimal mark.
fn read(text: &str, mark: Mark) -> Option<String> {
    let (decimals_mark, other_mark) = if let Mark::Point = mark { ('.', ',') } else { (',', '.') };
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let (mantissa, exponent) = unsigned.split_at(unsigned.find('e').unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(decimals_mark).unwrap_or((mantissa, ""));
    let digits = match whole.chars().find(|character| !character.is_ascii_digit()) {
        None => whole.into(),
        Some(between) => {
            let mut groups = whole.split(between);
            let is_grouped =
                groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
                    && groups.all(|group| group.len() == 3 && is_digits(group));
            let is_mark = between == other_mark || THOUSANDS_MARKS.contains(&between);
            (is_grouped && is_mark && exponent.is_empty()).then(|| whole.replace(between, ""))?
        }
    };
    let has_digits = is_digits(fraction) && !(digits.is_empty() && fraction.is_empty());
    let point = if fraction.is_empty() { "" } else { "." };
    (has_digits && (exponent.is_empty() || exponent[1..].parse::<i16>().is_ok()))
        .then(|| format!("{sign}{digits}{point}{fraction}{exponent}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last cell's number, after the others have been read.
    fn last_of(cells: &[&str], numbers: &mut Numbers) -> String {
        let readings = Vec::from_iter(cells.iter().map(|cell| numbers.parse(cell.as_bytes())));
        readings[cells.len() - 1].as_ref().map_or_else(ToString::to_string, ToString::to_string)
    }

    #[test]
    fn spellings() {
        for (cell, number) in [
            ("5.0", "5"),
            ("1E3", "1000"),
            ("1,5E-02", "0.015"),
            ("+2", "2"),
            (".5", "0.5"),
            ("-19,90", "-19.9"),
            ("−4", "-4"),
            ("0,125", "0.125"),
            ("1,234.5", "1234.5"),
            ("1.234,5", "1234.5"),
            ("1,234,567", "1234567"),
            ("1.234.567", "1234567"),
            ("1\u{a0}250,5", "1250.5"),
            ("1 250,500", "1250.5"),
            ("1'250", "1250"),
            ("TRUE", "1"),
        ] {
            assert_eq!(last_of(&[cell], &mut Numbers::new(None)), number);
        }
        for cell in ["1,2,3", "1.2,3", "1,2.3", "NaN", "$5", "1e99", "1e", "-", ".", "1 25", "1x250", ""] {
            assert!(last_of(&[cell], &mut Numbers::new(None)).contains("not a number"), "{cell}");
        }
    }

    #[test]
    fn the_file_or_a_flag_settles_what_has_two_readings() {
        for (cells, number) in
            [(["261,96", "22,368"], "22.368"), (["261,96", "1.200"], "1200"), (["0.5", "1,200"], "1200")]
        {
            assert_eq!(last_of(&cells, &mut Numbers::new(None)), number);
        }
        for cells in [&["950", "1.200"][..], &["1,234"], &["0.5", "0,5", "1.200"]] {
            assert!(last_of(cells, &mut Numbers::new(None)).contains("is ambiguous"), "{cells:?}");
        }
        assert_eq!(last_of(&["1.200"], &mut Numbers::new(Some(Mark::Comma))), "1200");
        assert!(last_of(&["19.99"], &mut Numbers::new(Some(Mark::Comma))).contains("with a decimal comma"));

        let mut numbers = Numbers { expects_points: true, ..Numbers::new(None) };
        assert_eq!((last_of(&["1.200"], &mut numbers), numbers.hindsight.finish()), ("1.2".into(), false));
        assert_eq!((last_of(&["1.200", "19,90"], &mut numbers), numbers.hindsight.finish()), ("19.9".into(), true));
        assert_eq!((last_of(&["1.200"], &mut numbers), numbers.hindsight.finish()), ("1200".into(), false));
    }
}
