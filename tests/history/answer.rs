//! What the engine or a server replied.

use std::fmt::{self, Debug, Formatter};

use serde_json::Value as Json;

use super::Bytes;

#[derive(Clone, PartialEq)]
pub enum Answer {
    Nil,
    Ok,
    Error(String),
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(Bytes),
    Array(Vec<Answer>),
    Map(Vec<(Bytes, Answer)>),
}

impl Answer {
    pub fn from_json(text: &[u8]) -> Option<Self> {
        fn convert(json: Json) -> Answer {
            match json {
                Json::Null => Answer::Nil,
                Json::Bool(flag) => Answer::Bool(flag),
                Json::Number(number) => number.as_i64().map_or(Answer::Double(number.as_f64().unwrap()), Answer::Int),
                Json::String(text) => Answer::Text(text.into()),
                Json::Array(items) => Answer::Array(items.into_iter().map(convert).collect()),
                Json::Object(map) => Answer::Map(map.into_iter().map(|(key, it)| (key.into(), convert(it))).collect()),
            }
        }
        serde_json::from_slice(text).ok().map(convert)
    }

    /// What a JSON reply stands for. Any other reply stands for itself.
    pub fn decoded(&self) -> Self {
        Self::from_json(self.bytes()).unwrap_or_else(|| self.clone())
    }

    /// Empty unless this is a string.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Text(bytes) = self { bytes } else { &[] }
    }

    /// Empty unless this is an array.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// Nil if there is no such element.
    pub fn at(&self, index: usize) -> &Self {
        self.items().get(index).unwrap_or(&Self::Nil)
    }

    /// A field of a map, or of the flat array that RESP2 makes of one.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Map(fields) => fields.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| value),
            flat => flat.items().chunks_exact(2).find(|pair| pair[0].bytes() == name.as_bytes()).map(|pair| &pair[1]),
        }
    }

    pub fn fields_mut(&mut self) -> Vec<(Bytes, &mut Self)> {
        match self {
            Self::Map(fields) => fields.iter_mut().map(|(key, value)| (key.clone(), value)).collect(),
            Self::Array(flat) => {
                flat.as_chunks_mut().0.iter_mut().map(|[key, value]| (key.bytes().to_vec(), value)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether this is the id, or what JSON makes of it.
    pub fn names(&self, id: &[u8]) -> bool {
        self.bytes() == id || self.bytes() == String::from_utf8_lossy(id).as_bytes()
    }
}

impl Debug for Answer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Nil => write!(out, "nil"),
            Self::Ok => write!(out, "OK"),
            Self::Error(text) => write!(out, "(error) {text}"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Double(number) => write!(out, "{number:?}"),
            Self::Text(bytes) => write!(out, "'{}'", String::from_utf8_lossy(bytes)),
            Self::Array(items) => out.debug_list().entries(items).finish(),
            Self::Map(fields) => {
                out.debug_map().entries(fields.iter().map(|(key, it)| (String::from_utf8_lossy(key), it))).finish()
            }
        }
    }
}
