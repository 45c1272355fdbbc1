//! What can be wrong with a row. An error that has neither `Ambiguous` nor `Widespread` is of that row alone.

use std::error::Error;
use std::fmt;

/// A cell could mean two things, and another row may yet show which.
#[derive(Debug)]
pub struct Ambiguous(pub String);

/// The cause is not the row's own, so leaving rows out would lose good ones.
#[derive(Debug)]
pub struct Widespread(pub String);

/// The file has no rows, and no header.
#[derive(Debug)]
pub struct Empty;

/// Where an error is.
#[derive(Debug)]
pub struct Line(pub u64);

impl fmt::Display for Ambiguous {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Display for Widespread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Display for Empty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("it is empty")
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}", self.0)
    }
}

impl Error for Ambiguous {}
impl Error for Widespread {}
impl Error for Empty {}

/// Whether what a file has shown of its spelling came too late for some of its cells.
#[derive(Default)]
pub struct Hindsight {
    has_doubted: bool,
    is_outdated: bool,
}

impl Hindsight {
    /// Notes a cell whose meaning depends on the spelling.
    pub fn doubt(&mut self) {
        self.has_doubted = true;
    }

    /// Notes that more is known of the spelling.
    pub fn learn(&mut self) {
        self.is_outdated |= self.has_doubted;
    }

    /// Ends a reading of the file, and says whether it must be read again.
    pub fn finish(&mut self) -> bool {
        std::mem::take(self).is_outdated
    }
}
