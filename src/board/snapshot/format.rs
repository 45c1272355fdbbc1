//! What reading and writing must agree on.

pub const VERSION: u64 = 3;

/// Each version only adds to the one before.
pub fn check_version(version: u64) -> Result<(), Unreadable> {
    if (1..=VERSION).contains(&version) { Ok(()) } else { Err(Unreadable::Version(version)) }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "the board is stored in format {0}, and this release reads up to format {VERSION}; upgrade redis-hot to the release that wrote it, or a later one"
    )]
    Version(u64),
    #[error("the stored board is damaged: {0}")]
    Damaged(&'static str),
}

/// What starts each entry of the stream. Any other number starts a row.
pub const END: u64 = 0;
pub const SECTION: u64 = 1;
pub const KEY: u64 = 2;
pub const FIRST_ROW: u64 = 3;
