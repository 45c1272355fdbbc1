//! A count with decimals is a whole number of its smallest unit everywhere inside a board, so that its sums are exact.

/// How many digits a count has after the point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimals(u8);

impl Decimals {
    pub const MAX: u8 = 6;
    /// Those of a rating.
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

    /// The number 1, in units.
    pub fn one(self) -> i64 {
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000][usize::from(self.0)]
    }

    pub fn to_double(self, units: i64) -> f64 {
        units as f64 / self.one() as f64
    }

    /// Turns numbers of units into what they stand for.
    pub fn scale(self, units: &mut [f64]) {
        if !self.is_whole() {
            let one = self.one() as f64;
            units.iter_mut().for_each(|units| *units /= one);
        }
    }

    /// With every decimal, as in `-0.50`.
    pub fn spell(self, units: i64) -> String {
        let (sign, size, one) = (if units < 0 { "-" } else { "" }, units.unsigned_abs(), self.one() as u64);
        match usize::from(self.0) {
            0 => units.to_string(),
            digits => format!("{sign}{}.{:0digits$}", size / one, size % one),
        }
    }
}
