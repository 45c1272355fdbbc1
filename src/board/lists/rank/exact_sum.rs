//! An `ExactSum` never rounds, so the order in which addends are added and removed does not matter.

use std::collections::BTreeMap;

use crate::board::lists::score::nearest_whole;
use crate::board::signals::MILLIONTHS;
use crate::board::windows::Scaled;

const BITS_PER_PART: i64 = 32;
const MANTISSA_BITS: i32 = 53;
/// Below this score, a double represents the number of millionths exactly.
const LARGEST_IN_MILLIONTHS: f64 = 4e9;

#[derive(Default)]
pub struct ExactSum {
    millionths: i128,
    /// These parts sum the large scores and the decaying ones. They are boxed, since most sums have none.
    parts: Option<Box<BinaryParts>>,
}

/// The sum under key `n` is in units of 2 to the power of `n * BITS_PER_PART`. A sum of 0 is removed.
type BinaryParts = BTreeMap<i64, i128>;

#[derive(Clone, Copy)]
pub enum Addend {
    Millionths(i64),
    /// The value is the first number times 2 to the power of the second.
    Binary(i64, i64),
}

impl Addend {
    pub const ZERO: Self = Self::Millionths(0);

    /// The score must have at most six decimals.
    #[inline(always)]
    pub fn of(score: f64) -> Self {
        if score.abs() < LARGEST_IN_MILLIONTHS {
            return Self::Millionths(nearest_whole(score * MILLIONTHS));
        }
        let (fraction, power) = libm::frexp(score);
        Self::Binary(libm::scalbn(fraction, MANTISSA_BITS) as i64, (power - MANTISSA_BITS).into())
    }
}

impl ExactSum {
    /// `sign` is 1 or −1.
    #[inline(always)]
    pub fn add(&mut self, sign: i64, term: Addend) {
        match term {
            Addend::Millionths(millionths) => self.millionths += i128::from(sign * millionths),
            Addend::Binary(whole, power) => self.add_binary(sign * whole, power),
        }
    }

    fn add_binary(&mut self, whole: i64, power: i64) {
        let (parts, number) = (self.parts.get_or_insert_default(), power.div_euclid(BITS_PER_PART));
        let sum = parts.entry(number).or_default();
        *sum += i128::from(whole) << power.rem_euclid(BITS_PER_PART);
        if *sum == 0 {
            parts.remove(&number);
        }
    }

    /// Returns the sum of the binary addends only.
    pub fn binary_total(&self) -> Scaled {
        let parts = || {
            self.parts
                .iter()
                .flat_map(|parts| &**parts)
                .map(|(number, sum)| Scaled { mantissa: *sum as f64, exponent: number * BITS_PER_PART })
        };
        let exponent = parts().next_back().map_or(0, |highest| highest.exponent);
        Scaled { mantissa: parts().fold(0.0, |total, part| total + part.at_exponent(exponent)), exponent }
    }

    /// The result is clamped to the range of finite doubles.
    pub fn score(&self) -> f64 {
        let Scaled { mantissa, exponent } = self.binary_total();
        let in_units = match self.millionths.unsigned_abs() >> MANTISSA_BITS {
            0 => self.millionths as f64 / MILLIONTHS,
            _ => (self.millionths / 1_000_000) as f64 + (self.millionths % 1_000_000) as f64 / MILLIONTHS,
        };
        (libm::scalbn(mantissa, exponent as i32) + in_units).clamp(f64::MIN, f64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_giant_that_comes_and_goes_leaves_no_trace() {
        let mut sum = ExactSum::default();
        let mut add = |score| {
            sum.add(1, Addend::of(score));
            sum.score()
        };
        assert_eq!([0.1, 0.2, f64::MAX, f64::MAX].map(&mut add), [0.1, 0.3, f64::MAX, f64::MAX]);
        assert_eq!([f64::MIN, f64::MIN, 4e20, -4e20].map(&mut add)[1..], [0.3, 4e20, 0.3]);
        assert_eq!([-0.3, 1_700_000_000_002.0].map(&mut add), [0.0, 1_700_000_000_002.0]);
    }
}
