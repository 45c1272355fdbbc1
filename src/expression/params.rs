//! The values that `PARAM` gives, which is how users' text gets into an expression.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use super::tokens::is_in_word;
use crate::refusal::quoted;

const MAX_ELEMENTS: usize = 10_000;

#[derive(Clone)]
pub enum Constant {
    Null,
    Number(f64),
    Text(Box<[u8]>),
}

/// What may follow `in`. Nulls are left out, since nothing is found among them.
#[derive(Default)]
pub struct List {
    numbers: Vec<f64>,
    texts: Vec<Box<[u8]>>,
}

impl List {
    pub fn new(elements: Vec<Constant>) -> Self {
        let mut list = Self::default();
        for element in elements {
            match element {
                Constant::Null => {}
                Constant::Number(number) => list.numbers.push(number + 0.0),
                Constant::Text(text) => list.texts.push(text),
            }
        }
        list.numbers.sort_unstable_by(f64::total_cmp);
        list.texts.sort_unstable();
        list
    }

    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    pub fn has_texts(&self) -> bool {
        !self.texts.is_empty()
    }

    pub fn has_number(&self, number: f64) -> bool {
        self.numbers.binary_search_by(|held| held.total_cmp(&(number + 0.0))).is_ok()
    }

    pub fn has_text(&self, text: &[u8]) -> bool {
        self.texts.binary_search_by(|held| (**held).cmp(text)).is_ok()
    }

    pub fn len(&self) -> usize {
        self.numbers.len() + self.texts.len()
    }
}

#[derive(Clone)]
pub enum Value {
    One(Constant),
    Many(Arc<List>),
}

/// By name, each with its JSON.
#[derive(Default)]
pub struct Params<'a>(BTreeMap<&'a [u8], (&'a [u8], Value)>);

impl<'a> Params<'a> {
    pub fn add(&mut self, name: &'a [u8], json: &'a [u8]) -> Result<(), String> {
        let refuse = |problem: &dyn fmt::Display| format!("PARAM {} {problem}", quoted(name));
        if name.is_empty() || !name.iter().copied().all(is_in_word) {
            return Err(refuse(&"is no name: use letters, digits and _, with no $"));
        }
        let value = serde_json::from_slice(json).map_err(|error| {
            refuse(&format_args!("must be JSON, in which text has double quotes, not {}: {error}", quoted(json)))
        })?;
        self.0.insert(name, (json, value)).map_or(Ok(()), |_| Err(refuse(&"is given twice")))
    }

    pub(super) fn get(&self, name: &[u8]) -> Result<&(&'a [u8], Value), String> {
        self.0.get(name).ok_or_else(|| {
            let given: Vec<_> = self.0.keys().take(32).map(|name| quoted(name)).collect();
            let given = if given.is_empty() { "none".into() } else { given.join(", ") };
            format!("unknown parameter {}; add PARAM with its name and JSON. Given: {given}", quoted(name))
        })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// It gives up on a long array at once.
struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a string, a boolean, null or an array of these")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::One(Constant::Null))
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
        self.visit_u64(flag.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::One(Constant::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::One(Constant::Text(text.as_bytes().into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = array.next_element()? {
            match element {
                Value::Many(_) => return Err(A::Error::custom("an array may not hold another")),
                _ if elements.len() == MAX_ELEMENTS => {
                    return Err(A::Error::custom(format!("an array has {MAX_ELEMENTS} elements at most")));
                }
                Value::One(constant) => elements.push(constant),
            }
        }
        Ok(Value::Many(Arc::new(List::new(elements))))
    }
}
