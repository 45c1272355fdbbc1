//! Finding columns by their names.

use std::fmt;

use anyhow::{Result, ensure};

use crate::text::quoted;

const MOST_NAMES_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// Empty for none.
    pub name: &'a str,
    pub is_required: bool,
}

pub(super) type Places<const N: usize> = [Option<usize>; N];

/// The place of the one name that is `wanted`, in any letter case.
pub(super) fn find(names: &[impl AsRef<[u8]>], wanted: &str) -> Result<Option<usize>> {
    let is_wanted = |name: &[u8]| match wanted.is_ascii() {
        true => name.eq_ignore_ascii_case(wanted.as_bytes()),
        false => String::from_utf8_lossy(name).to_lowercase() == wanted.to_lowercase(),
    };
    let mut found = (0..names.len()).filter(|&at| !wanted.is_empty() && is_wanted(names[at].as_ref()));
    let place = found.next();
    ensure!(found.next().is_none(), "two columns are named {}", quoted(wanted));
    Ok(place)
}

pub(super) fn place<const N: usize>(names: &[impl AsRef<[u8]>], columns: &[Column<'_>; N]) -> Result<Places<N>> {
    let mut places = [None; N];
    for (place, column) in places.iter_mut().zip(columns) {
        *place = find(names, column.name)?;
    }
    Ok(places)
}

#[derive(Debug)]
pub struct MissingColumns {
    pub missing: Vec<String>,
    pub found: Vec<Vec<u8>>,
    /// The line, if it looks like a row of data rather than a header.
    pub data: Option<Vec<u8>>,
}

impl MissingColumns {
    /// `None` if every required column has a place.
    pub(super) fn among(names: &[impl AsRef<[u8]>], columns: &[Column<'_>], places: &[Option<usize>]) -> Option<Self> {
        let missing = columns.iter().zip(places).filter(|(column, place)| column.is_required && place.is_none());
        let missing = Vec::from_iter(missing.map(|(column, _)| column.name.to_string()));
        let found = || names.iter().map(|name| name.as_ref().to_vec()).collect();
        (!missing.is_empty()).then(|| Self { missing, found: found(), data: None })
    }
}

impl fmt::Display for MissingColumns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(data) = &self.data {
            return write!(formatter, "the header is missing, since {} looks like data", quoted(data));
        }
        let missing = Vec::from_iter(self.missing.iter().map(quoted)).join(" or ");
        let found = Vec::from_iter(self.found.iter().take(MOST_NAMES_SHOWN).map(quoted)).join(", ");
        write!(formatter, "no column is named {missing}, only {found}")?;
        if self.found.iter().any(|name| name.contains(&0) || str::from_utf8(name).is_err()) {
            formatter.write_str("; the file is not in UTF-8, so name its encoding with --encoding")?;
        }
        Ok(())
    }
}

impl std::error::Error for MissingColumns {}
