//! This file has the values that `PARAM` gives, which is how users' text gets into an expression.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashSet;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::digest::secret_digest;
use super::tokens::is_in_word;
use crate::refusal::quoted;

const MAX_PARAMS: usize = 256;
const MAX_BYTES: usize = 8 << 20;
/// From this number on, a double skips integers.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
const MAX_ELEMENTS: usize = 10_000;
const BYTES_PER_ELEMENT: usize = 64;
/// This is longer than any text in an expression or an item.
const LONGEST_COMPARED: usize = 4 * 1024;

pub type TextBytes = SmallVec<[u8; 16]>;

#[derive(Clone)]
pub enum Constant {
    Null,
    Number(f64),
    Text(TextBytes),
}

/// These constants may follow `in`. Nulls are left out, since `in` never finds a null.
#[derive(Default)]
pub struct ConstantSet {
    numbers: HashSet<u64>,
    texts: HashSet<TextBytes>,
    /// The digest is the wrapping sum of the elements' digests.
    pub digest: u128,
    /// This is an upper bound on the allocated bytes.
    pub bytes: usize,
}

impl ConstantSet {
    pub fn new(elements: Vec<Constant>) -> Self {
        let mut list = Self::default();
        list.texts.reserve(elements.iter().filter(|element| matches!(element, Constant::Text(_))).count());
        for element in elements {
            let digest = match element {
                Constant::Null => continue,
                Constant::Number(number) => {
                    let bits = (number + 0.0).to_bits();
                    list.numbers.insert(bits);
                    secret_digest(&bits.to_le_bytes()).reverse_bits()
                }
                Constant::Text(text) => {
                    let digest = secret_digest(&text);
                    list.bytes += 2 * text.len();
                    list.texts.insert(text);
                    digest
                }
            };
            (list.digest, list.bytes) = (list.digest.wrapping_add(digest), list.bytes + BYTES_PER_ELEMENT);
        }
        list
    }

    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    pub fn has_texts(&self) -> bool {
        !self.texts.is_empty()
    }

    pub fn has_number(&self, number: f64) -> bool {
        self.numbers.contains(&(number + 0.0).to_bits())
    }

    pub fn has_text(&self, text: &[u8]) -> bool {
        self.texts.contains(text)
    }
}

#[derive(Clone)]
pub enum ParamValue {
    One(Constant),
    Many(Arc<ConstantSet>),
}

impl ParamValue {
    fn has_large_number(&self) -> bool {
        let is_large = |number: f64| number.abs() >= FIRST_INEXACT;
        match self {
            Self::One(constant) => matches!(constant, Constant::Number(number) if is_large(*number)),
            Self::Many(list) => list.numbers.iter().any(|bits| is_large(f64::from_bits(*bits))),
        }
    }
}

/// Returns true if the JSON is an integer, written in digits, that no double equals.
pub fn is_rounded_integer(json: &str) -> bool {
    json.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && json.parse::<f64>().is_ok_and(|number| number.abs() >= FIRST_INEXACT && format!("{number:.0}") != json)
}

/// `json` may be one number or an array.
fn first_rounded_integer(json: &[u8]) -> Option<&str> {
    let elements: Vec<&RawValue> =
        serde_json::from_slice(json).or_else(|_| serde_json::from_slice(json).map(|one| vec![one])).ok()?;
    elements.into_iter().map(RawValue::get).find(|element| is_rounded_integer(element))
}

/// `Params` borrows nothing from the command, so a read that waits parses each parameter only once.
#[derive(Default)]
pub struct Params {
    named: Vec<(TextBytes, ParamValue)>,
    bytes: usize,
}

impl Params {
    pub fn count(&self) -> usize {
        self.named.len()
    }

    pub fn add(&mut self, name: &[u8], json: &[u8]) -> Result<(), String> {
        // A read may be run again after an error, so an error must leave the parameters unchanged.
        let bytes = self.bytes + name.len() + json.len();
        let refuse = |problem: &dyn fmt::Display| format!("PARAM {} {problem}", quoted(name));
        if name.is_empty() || !name.iter().copied().all(is_in_word) {
            return Err(refuse(&"is no name: use letters, digits and _, with no $"));
        }
        if self.named.len() == MAX_PARAMS || bytes > MAX_BYTES {
            return Err(refuse(&format_args!(
                "passes the limit: a command takes {MAX_PARAMS} parameters, of 8 MiB in all"
            )));
        }
        let value: ParamValue = serde_json::from_slice(json).map_err(|error| {
            refuse(&format_args!("must be JSON, in which text has double quotes, not {}: {error}", quoted(json)))
        })?;
        if let Some(digits) = value.has_large_number().then(|| first_rounded_integer(json)).flatten() {
            return Err(refuse(&format_args!(
                "has {}, an integer that a number would round; for an id, use a \"text\" field and put the value in quotes",
                quoted(digits.as_bytes())
            )));
        }
        if self.find(name).is_some() {
            return Err(refuse(&"is given twice"));
        }
        self.named.push((name.into(), value));
        self.bytes = bytes;
        Ok(())
    }

    fn find(&self, name: &[u8]) -> Option<&ParamValue> {
        self.named.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }

    pub(super) fn get(&self, name: &[u8]) -> Result<&ParamValue, String> {
        self.find(name).ok_or_else(|| {
            let mut given: Vec<_> = self.named.iter().take(32).map(|(name, _)| quoted(name)).collect();
            given.sort();
            let given = if given.is_empty() { "none".into() } else { given.join(", ") };
            format!("unknown parameter {}; add PARAM with its name and JSON. Given: {given}", quoted(name))
        })
    }
}

impl<'de> Deserialize<'de> for ParamValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ParamValueVisitor)
    }
}

/// This visitor refuses a long array as soon as it passes the limit, without parsing the rest.
struct ParamValueVisitor;

impl<'de> Visitor<'de> for ParamValueVisitor {
    type Value = ParamValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a string, a boolean, null or an array of these")
    }

    fn visit_unit<E>(self) -> Result<ParamValue, E> {
        Ok(ParamValue::One(Constant::Null))
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<ParamValue, E> {
        self.visit_u64(flag.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<ParamValue, E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<ParamValue, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<ParamValue, E> {
        Ok(ParamValue::One(Constant::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<ParamValue, E> {
        // The rest of a very long text is replaced by its digest, so that no comparison takes long.
        let (start, rest) = text.as_bytes().split_at(text.len().min(LONGEST_COMPARED));
        let mut text = TextBytes::from_slice(start);
        text.extend((!rest.is_empty()).then(|| xxh3_128(rest).to_be_bytes()).into_iter().flatten());
        Ok(ParamValue::One(Constant::Text(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<ParamValue, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = array.next_element()? {
            match element {
                ParamValue::Many(_) => return Err(A::Error::custom("an array may not hold another")),
                _ if elements.len() == MAX_ELEMENTS => {
                    return Err(A::Error::custom(format!("an array has {MAX_ELEMENTS} elements at most")));
                }
                ParamValue::One(constant) => elements.push(constant),
            }
        }
        Ok(ParamValue::Many(Arc::new(ConstantSet::new(elements))))
    }
}
