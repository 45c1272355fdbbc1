//! A count with decimals is a whole number of its smallest unit everywhere inside a board, so that its sums are exact.

/// A `Decimals` is the number of digits that a count has after the point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimals(u8);

impl Decimals {
    pub const MAX: u8 = 6;
    /// Every rating has this precision.
    pub const MILLIONTHS: Self = Self(6);

    pub fn new(digits: u64) -> Option<Self> {
        u8::try_from(digits).ok().filter(|digits| *digits <= Self::MAX).map(Self)
    }

    pub fn digits(self) -> u8 {
        self.0
    }

    pub fn is_whole(self) -> bool {
        self.0 == 0
    }

    /// Returns how many of the smallest unit make the number 1.
    pub fn one(self) -> i64 {
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000][usize::from(self.0)]
    }

    pub fn to_double(self, units: i64) -> f64 {
        units as f64 / self.one() as f64
    }

    /// Converts each number from the smallest unit to the value that the user sees.
    pub fn scale(self, units: &mut [f64]) {
        if !self.is_whole() {
            let one = self.one() as f64;
            units.iter_mut().for_each(|units| *units /= one);
        }
    }

    /// Formats the number with all its decimals, as in `-0.50`.
    pub fn spell(self, units: i64) -> String {
        let (sign, size, one) = (if units < 0 { "-" } else { "" }, units.unsigned_abs(), self.one() as u64);
        match usize::from(self.0) {
            0 => units.to_string(),
            digits => format!("{sign}{}.{:0digits$}", size / one, size % one),
        }
    }
}
