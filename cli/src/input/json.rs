//! JSON Lines. A column's name may be a path into nested objects, such as `repo.name`.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use serde_json::value::RawValue;

use super::header::{self, Column, MissingColumns, Places};
use crate::text::quoted;

pub struct Objects<'a, const N: usize> {
    columns: [Column<'a>; N],
    /// Objects often leave out what is empty, so a column is missing only if no line has had it.
    has_had: Places<N>,
    /// Of the latest object, while a column is missing.
    keys: Vec<String>,
    cells: [String; N],
}

struct Object<'a> {
    keys: Vec<String>,
    values: Vec<&'a str>,
}

impl<'a> Object<'a> {
    fn parse(text: &'a [u8]) -> Result<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(text)
            .map_err(|error| anyhow!("not one JSON object, at column {}", error.column()))?;
        let (keys, values) = fields.into_iter().map(|(key, value)| (key, value.get())).unzip();
        Ok(Self { keys, values })
    }

    /// A key that has a dot in it comes before a path.
    fn find(&self, path: &str) -> Result<Option<&'a str>> {
        if let Some(place) = header::find(&self.keys, path)? {
            return Ok(Some(self.values[place]));
        }
        for (dot, _) in path.match_indices('.') {
            if let Some(inner) = header::find(&self.keys, &path[..dot])?.map(|place| self.values[place])
                && inner.starts_with('{')
            {
                return Self::parse(inner.as_bytes())?.find(&path[dot + 1..]);
            }
        }
        Ok(None)
    }

    /// Its keys, with those of the objects right inside it in their place.
    fn paths(&self) -> Vec<String> {
        let paths_under = |(key, value): (&String, &&str)| match Object::parse(value.as_bytes()) {
            Ok(inner) => inner.keys.iter().map(|inner| format!("{key}.{inner}")).collect(),
            Err(_) => vec![key.clone()],
        };
        self.keys.iter().zip(&self.values).flat_map(paths_under).collect()
    }
}

impl<'a, const N: usize> Objects<'a, N> {
    pub fn new(columns: [Column<'a>; N]) -> Self {
        Self { columns, has_had: [None; N], keys: Vec::new(), cells: [const { String::new() }; N] }
    }

    pub fn missing_columns(&self) -> Option<MissingColumns> {
        MissingColumns::among(&self.keys, &self.columns, &self.has_had).filter(|_| !self.keys.is_empty())
    }

    pub fn cells(&mut self, line: &[u8]) -> Result<[&[u8]; N]> {
        let (object, mut values) = (Object::parse(line)?, [None; N]);
        for (place, column) in self.columns.iter().enumerate() {
            values[place] = object.find(column.name)?;
            self.has_had[place] = self.has_had[place].or(values[place].map(|_| place));
        }
        if self.columns.iter().zip(self.has_had).any(|(column, place)| column.is_required && place.is_none()) {
            self.keys = object.paths();
        }
        for ((cell, value), Column { name, .. }) in self.cells.iter_mut().zip(values).zip(self.columns) {
            let value = value.unwrap_or("null");
            *cell = match value.as_bytes() {
                b"null" => String::new(),
                [b'"', ..] => serde_json::from_str(value)?,
                [b'[', ..] => bail!("{} should be a string or a number", quoted(name)),
                [b'{', ..] => {
                    let paths =
                        Object::parse(value.as_bytes())?.keys.into_iter().map(|key| quoted(format!("{name}.{key}")));
                    bail!(
                        "{} is an object; name one of its keys: {}",
                        quoted(name),
                        Vec::from_iter(paths.take(8)).join(", ")
                    )
                }
                // As it is spelled, so that a long number loses no digits.
                _ => value.into(),
            };
        }
        Ok(self.cells.each_ref().map(String::as_bytes))
    }
}
