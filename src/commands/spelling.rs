//! This file parses times, numbers and switches, in the ways that people write them.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::DateTime;

use crate::board::LARGEST_SUM;
use crate::board::definition::{Decimals, EARLIEST_MS, LATEST_MS};
use crate::refusal::{Refusable, Refusal, invalid, quoted};

const LONGEST_NUMBER: usize = 400;

#[inline(always)]
pub fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    if text.len() > LONGEST_NUMBER { None } else { str::from_utf8(text).ok()?.parse().ok() }
}

#[inline(always)]
pub fn integer(text: &[u8], what: &str, range: RangeInclusive<i64>) -> Refusable<i64> {
    match whole(text) {
        Some(number) if range.contains(&number) => Ok(number),
        _ => Err(out_of_range(text, what, range)),
    }
}

/// Most numbers are a few digits, and `parse` would be a tenth of the module's time on a short list.
#[inline(always)]
fn whole(text: &[u8]) -> Option<i64> {
    if (1..19).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
        return Some(text.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')));
    }
    parse(text)
}

/// Parses a number into its smallest unit, unless it has too many decimals. `largest` must be exact as a double.
pub fn units(text: &[u8], decimals: Decimals, largest: i64) -> Option<i64> {
    if let Some(whole) = whole(text) {
        return whole.checked_mul(decimals.one()).filter(|units| (-largest..=largest).contains(units));
    }
    let units = (parse::<f64>(text)? * decimals.one() as f64).round();
    (units.abs() <= largest as f64 && decimals_needed(str::from_utf8(text).ok()?)? <= decimals.digits().into())
        .then_some(units as i64)
}

/// Parses a value that a window can store, into the smallest unit.
pub fn sum(text: &[u8], decimals: Decimals) -> Refusable<i64> {
    units(text, decimals, LARGEST_SUM).ok_or_else(|| {
        let (largest, digits) = (decimals.spell(LARGEST_SUM), decimals.digits());
        invalid!("the value must be from -{largest} to {largest}, with at most {digits} decimals, not {}", quoted(text))
    })
}

/// Counts the decimals of a finite number from its text, since a double would lose a distant digit.
/// The count is negative for a number such as 100.
fn decimals_needed(number: &str) -> Option<i64> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i64;
    let Some(last) = mantissa.rfind(|digit| matches!(digit, '1'..='9')).map(|last| last as i64) else { return Some(0) };
    Some(last - point + i64::from(last < point) - i64::from(exponent.parse::<i32>().ok()?))
}

#[cold]
fn out_of_range(text: &[u8], what: &str, range: RangeInclusive<i64>) -> Refusal {
    let bounds = match range.into_inner() {
        (i64::MIN, i64::MAX) => " that fits in 64 bits".into(),
        (least, i64::MAX) => format!(" of at least {least}"),
        (least, most) => format!(" from {least} to {most}"),
    };
    invalid!("{what} must be an integer{bounds}, not {}", quoted(text))
}

pub fn number(text: &[u8], what: &str) -> Refusable<f64> {
    parse(text)
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| invalid!("{what} must be a finite number, not {}", quoted(text)))
}

pub fn switch(text: &[u8], what: &str) -> Refusable<bool> {
    let number = parse::<i64>(text).filter(|number| (0..=1).contains(number)).map(|number| number == 1);
    number
        .or_else(|| parse(&text.to_ascii_lowercase()))
        .ok_or_else(|| invalid!("{what} must be 0, 1, true or false, not {}", quoted(text)))
}

#[inline(always)]
pub fn time(text: &[u8], what: &str) -> Refusable<i64> {
    match whole(text) {
        Some(time @ EARLIEST_MS..=LATEST_MS) => Ok(time),
        _ => time_in_any_spelling(text, what),
    }
}

#[inline(never)]
fn time_in_any_spelling(text: &[u8], what: &str) -> Refusable<i64> {
    let point = text.iter().position(|byte| *byte == b'.');
    let whole = point.filter(|at| text[at + 1..].iter().all(u8::is_ascii_digit)).map_or(text, |at| &text[..at]);
    let number = parse::<i64>(whole);
    let problem = match number.or_else(|| parse(text).map(Timestamp::as_millisecond)) {
        Some(time @ EARLIEST_MS..=LATEST_MS) => return Ok(time),
        Some(time) if number.is_some() && (EARLIEST_MS / 1_000..EARLIEST_MS).contains(&time) => {
            "looks like seconds; times are Unix milliseconds".into()
        }
        None if parse::<DateTime>(text).is_some() => {
            "is ambiguous without a time of day and an offset, as in 2030-01-15T12:00:00Z or 2030-01-15T21:00:00+09:00"
                .into()
        }
        _ => format!(
            "is not a time: give Unix milliseconds from {EARLIEST_MS} to {LATEST_MS}, or ISO 8601 with an offset"
        ),
    };
    Err(invalid!("{what} {} {problem}", quoted(text)))
}
