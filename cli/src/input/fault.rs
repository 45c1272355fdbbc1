//! What can be wrong with a row. An error that has neither `Ambiguous` nor `Widespread` is of that row alone.

use thiserror::Error;

/// A cell could mean two things, and another row may yet show which.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct Ambiguous(pub String);

/// The cause is not the row's own, so leaving rows out would lose good ones.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct Widespread(pub String);

/// The file has no rows, and no header.
#[derive(Debug, Error)]
#[error("it is empty")]
pub struct Empty;

/// Where an error is.
#[derive(Debug, Error)]
#[error("line {0}")]
pub struct Line(pub u64);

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
