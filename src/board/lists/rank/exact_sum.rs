//! A sum that loses nothing, so that it is the same in whatever order its terms came and went.

use std::collections::BTreeMap;

use crate::board::lists::score::nearest_whole;
use crate::board::signals::MILLIONTHS;
use crate::board::windows::Scaled;

const BITS_PER_PART: i64 = 32;
const MANTISSA_BITS: i32 = 53;
/// Below this, a score's millionths are a whole double.
const LARGEST_IN_MILLIONTHS: f64 = 4e9;

#[derive(Default)]
pub struct ExactSum {
    millionths: i128,
    /// What is larger, or decays. Boxed, since most sums have none.
    parts: Option<Box<Parts>>,
}

/// Each sum counts 2 to the power of its number times `BITS_PER_PART`. None is 0.
type Parts = BTreeMap<i64, i128>;

#[derive(Clone, Copy)]
pub enum Term {
    Millionths(i64),
    /// A whole number, and the power of two to multiply it by.
    Binary(i64, i64),
}

impl Term {
    pub const ZERO: Self = Self::Millionths(0);

    /// The score has six decimals at most.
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
    pub fn add(&mut self, sign: i64, term: Term) {
        match term {
            Term::Millionths(millionths) => self.millionths += i128::from(sign * millionths),
            Term::Binary(whole, power) => self.add_binary(sign * whole, power),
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

    /// Of its binary terms.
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

    /// It stops at the largest double.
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
            sum.add(1, Term::of(score));
            sum.score()
        };
        assert_eq!([0.1, 0.2, f64::MAX, f64::MAX].map(&mut add), [0.1, 0.3, f64::MAX, f64::MAX]);
        assert_eq!([f64::MIN, f64::MIN, 4e20, -4e20].map(&mut add)[1..], [0.3, 4e20, 0.3]);
        assert_eq!([-0.3, 1_700_000_000_002.0].map(&mut add), [0.0, 1_700_000_000_002.0]);
    }
}
