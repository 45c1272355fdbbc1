//! This file has a list's entries, whose keys order as scores do.

pub use crate::board::items::{Entry, Key, Place, UNLISTED};

const SIGN: u64 = 1 << 63;

/// The score must be finite.
pub fn key_of_score(score: f64) -> Key {
    let bits = (score + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

/// Returns NaN for `UNLISTED`.
pub fn score_of_key(key: Key) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}
