//! Numbers, exactly, with either decimal mark.

use anyhow::{Context, Result, bail, ensure};
use rust_decimal::Decimal;

use crate::text::quoted;

/// Beside `19,90`, a `1.234` may have thousands.
#[derive(Default)]
pub struct Marks {
    decimal_comma: Option<String>,
    doubtful_point: Option<String>,
}

impl Marks {
    pub fn check(&mut self, cell: &[u8]) -> Result<()> {
        let Some(at) = cell.iter().rposition(|byte| b".,".contains(byte)) else { return Ok(()) };
        let whole = cell[..at].strip_prefix(b"-").unwrap_or(&cell[..at]);
        match (cell[at], whole, cell.len() - at - 1) {
            (b',', _, digits) if digits != 3 => _ = self.decimal_comma.get_or_insert_with(|| quoted(cell)),
            (b'.', [b'1'..=b'9', ..], 3) if whole.len() <= 3 => {
                _ = self.doubtful_point.get_or_insert_with(|| quoted(cell))
            }
            _ => {}
        }
        let Some((comma, point)) = self.decimal_comma.as_ref().zip(self.doubtful_point.as_ref()) else { return Ok(()) };
        bail!("the value {point} is ambiguous in a file that also has {comma}: its point may mark thousands")
    }
}

pub fn parse(cell: &[u8]) -> Result<Decimal> {
    let text = String::from_utf8_lossy(cell).trim().to_ascii_lowercase();
    let plain = match text.as_str() {
        "true" => "1".into(),
        "false" => "0".into(),
        _ => without_commas(&text)?,
    };
    let number = if plain.contains('e') { Decimal::from_scientific(&plain) } else { plain.parse() };
    Ok(number.ok().with_context(|| format!("the value {} is not a number", quoted(cell)))?.normalize())
}

/// What can't be made sense of keeps a comma, and so is no number.
fn without_commas(text: &str) -> Result<String> {
    let is_grouped = |whole: &str, mark| {
        let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
        groups.next().is_some_and(|first: &str| (1..=3).contains(&first.len()) && !first.starts_with('0'))
            && groups.all(|group| group.len() == 3)
    };
    let Some((before, after)) = text.rsplit_once(',') else { return Ok(text.into()) };
    let whole = text.split('.').next().unwrap_or(text);
    Ok(if before.contains('.') {
        if is_grouped(before, '.') { format!("{}.{after}", before.replace('.', "")) } else { text.into() }
    } else if is_grouped(whole, ',') {
        ensure!(
            before.contains(',') || after.contains('.'),
            "the value {} is ambiguous: its comma may mark thousands or decimals",
            quoted(text)
        );
        text.replace(',', "")
    } else {
        format!("{before}.{after}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        for (cell, number) in [
            ("5.0", "5"),
            ("1E3", "1000"),
            ("+2", "2"),
            ("-19,90", "-19.9"),
            ("0,125", "0.125"),
            ("1,234.5", "1234.5"),
            ("1.234,5", "1234.5"),
            ("1,234,567", "1234567"),
            ("TRUE", "1"),
        ] {
            assert_eq!(parse(cell.as_bytes()).unwrap().to_string(), number);
        }
        assert!(parse(b"1,234").unwrap_err().to_string().contains("ambiguous"));
        for cell in ["1,2,3", "1.2,3", "1,2.3", "NaN", "$5", "1e99"] {
            assert!(parse(cell.as_bytes()).unwrap_err().to_string().contains("not a number"), "{cell}");
        }
    }
}
