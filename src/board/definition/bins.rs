//! This file has the bins of a rating's histogram. They are worked out in millionths, as ratings are stored.

use super::decimals::Decimals;

pub const MAX_BINS: usize = 21;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bins {
    first: i64,
    width: i64,
    pub count: usize,
}

impl Bins {
    /// The width must be at least one millionth.
    pub fn new(min: f64, max: f64, width: f64) -> Self {
        let [first, last, width] =
            [min, max, width].map(|number| (number * Decimals::MILLIONTHS.one() as f64).round() as i64);
        Self { first, width, count: usize::try_from((last - first) / width + 1).unwrap_or(usize::MAX) }
    }

    /// Returns the nearest bin, and the higher one for a rating that is half-way between two.
    pub fn of(self, rating: i64) -> usize {
        (((rating - self.first + self.width / 2) / self.width).max(0) as usize).min(self.count - 1)
    }

    /// Returns the rating in the middle of the bin.
    pub fn rating(self, bin: usize) -> f64 {
        Decimals::MILLIONTHS.to_double(self.first + bin as i64 * self.width)
    }
}
