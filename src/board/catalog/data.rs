//! The JSON that an item carries.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::refusal::{Refusable, invalid};

const MAX_BYTES: usize = 64 * 1024;
const MAX_LEVELS: usize = 64;

/// Returns the text if it is JSON within the limits, or `None` if it is `null`. The check is strict,
/// because the text goes into whole pages, which one item must not make unreadable.
pub fn vet_data<'a>(text: &'a [u8], what: &str) -> Refusable<Option<&'a [u8]>> {
    if text.len() > MAX_BYTES {
        return Err(invalid!("{what} is {} bytes; the limit is 64 KiB", text.len()));
    }
    let Levels(levels) = serde_json::from_slice(text)
        .map_err(|error| invalid!("{what} is not JSON of at most {MAX_LEVELS} levels: {error}"))?;
    if levels > MAX_LEVELS {
        return Err(invalid!("{what} is nested more than {MAX_LEVELS} levels deep"));
    }
    Ok((text.trim_ascii() != b"null").then_some(text))
}

/// How deep a value is nested. `serde_json::Value` won't do, as it gives one key a meaning of its own.
struct Levels(usize);

impl<'de> Deserialize<'de> for Levels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

macro_rules! flat {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Levels {
    type Value = Self;

    flat!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<Self, A::Error> {
        while let Some(Self(levels)) = array.next_element()? {
            self.0 = self.0.max(levels);
        }
        Ok(Self(self.0 + 1))
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Self, A::Error> {
        let members = BTreeMap::<String, Self>::deserialize(MapAccessDeserializer::new(object))?;
        Ok(Self(1 + members.values().map(|Self(levels)| *levels).max().unwrap_or(0)))
    }
}

/// An object's keys and values, each as the JSON that spells it.
#[derive(Default)]
pub struct Members<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Members<'a> {
    /// Returns `None` unless it is an object.
    pub fn of(json: &'a [u8]) -> Option<Self> {
        serde_json::Deserializer::from_slice(json).deserialize_map(Self::default()).ok()
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((key.get(), value.get()));
        }
        Ok(self)
    }
}

/// Returns what a value says, if it is a string.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}
