//! What a declared field holds in one item's `DATA`.

use std::borrow::Cow;

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use smallvec::{SmallVec, smallvec};

use super::data::{Members, string};
use crate::board::definition::{EARLIEST_MS, FieldKind, FieldRules, LATEST_MS};
use crate::expression::is_rounded_integer;
use crate::refusal::{Refusable, invalid, quoted};

const LONGEST_TEXT: usize = 512;

pub enum FieldValue<'a> {
    Number(f64),
    Text(Cow<'a, str>),
}

/// Returns the JSON of each field, unless it is missing or null. Of a key that comes twice, the last counts.
pub fn find_fields<'a>(fields: &[FieldRules], data: &'a [u8]) -> SmallVec<[Option<&'a str>; 8]> {
    let mut found = smallvec![None; fields.len()];
    for (key, json) in Members::of(data).unwrap_or_default().0 {
        if let Some(at) = string(key).and_then(|key| fields.iter().position(|field| *field.name == *key)) {
            found[at] = (json != "null").then_some(json);
        }
    }
    found
}

impl<'a> FieldValue<'a> {
    /// Returns `None` if the JSON doesn't fit the kind.
    pub fn read(kind: FieldKind, json: &'a str) -> Option<Self> {
        let number = || json.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number + 0.0);
        Some(Self::Number(match (kind, string(json)) {
            (FieldKind::Text, text) => return text.filter(|text| text.len() <= LONGEST_TEXT).map(Self::Text),
            (FieldKind::Number, _) => number()?,
            (FieldKind::Boolean, _) => {
                json.parse::<bool>().ok().map(f64::from).or(number()).filter(|n| [0.0, 1.0].contains(n))?
            }
            (FieldKind::Time, Some(text)) => time_ms(&text)? as f64,
            (FieldKind::Time, None) => number().filter(|ms| (EARLIEST_MS..=LATEST_MS).contains(&(*ms as i64)))?.trunc(),
        }))
    }
}

/// Parses the time in pieces, since jiff's own timestamps end a day short of the 9999-12-31 that people write for
/// "never".
fn time_ms(text: &str) -> Option<i64> {
    let pieces = Pieces::parse(text).ok()?;
    let (time, offset) = match pieces.time().zip(pieces.to_numeric_offset()) {
        None if pieces.date().to_string() == text => (Time::midnight(), Offset::UTC),
        given => given?,
    };
    let local = pieces.date().to_datetime(time).duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
    Some(local.as_millis() as i64 - 1_000 * i64::from(offset.seconds()))
}

/// Refuses `DATA` or a patch in which a field holds what doesn't fit.
pub fn check_fields(fields: &[FieldRules], json: &[u8]) -> Refusable<()> {
    let found = if fields.is_empty() { SmallVec::new() } else { find_fields(fields, json) };
    let mut given = fields.iter().zip(&found).filter_map(|(field, json)| Some((field, (*json)?)));
    let is_rounded = |(field, json): &(&FieldRules, &str)| field.kind == FieldKind::Number && is_rounded_integer(json);
    if let Some((field, json)) = given.clone().find(is_rounded) {
        return Err(invalid!(
            "the field '{}' holds {}, an integer that a number field would round; for an id, declare the field as \
             \"text\" and put the value in quotes",
            field.name,
            quoted(json.as_bytes())
        ));
    }
    let Some((field, json)) = given.find(|(field, json)| FieldValue::read(field.kind, json).is_none()) else {
        return Ok(());
    };
    let wanted = match field.kind {
        FieldKind::Number => "a number, with no quotes",
        FieldKind::Text => "a string of at most 512 bytes",
        FieldKind::Time => "a time: Unix milliseconds (not seconds), ISO 8601 with an offset, or a date as yyyy-mm-dd",
        FieldKind::Boolean => "true, false, 1 or 0",
    };
    Err(invalid!("the field '{}' holds {}, but must be null or {wanted}", field.name, quoted(json.as_bytes())))
}
