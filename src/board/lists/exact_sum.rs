//! A sum that loses nothing, so that it is the same in whatever order its terms came and went.

use smallvec::SmallVec;

use crate::board::signals::MILLIONTHS;
use crate::board::windows::Scaled;

const BITS_PER_PART: i64 = 32;
const MANTISSA_BITS: i32 = 53;
/// A million over two to this power is below 1, so no score overflows on its way to millionths.
const HEADROOM: i32 = 20;

/// Each part's sum counts 2 to the power of its number times `BITS_PER_PART`. Ascending, and none is 0.
#[derive(Default)]
pub struct ExactSum(SmallVec<[(i64, i128); 1]>);

/// A score's millionths, as a whole number and the power of two to multiply it by.
pub fn millionths(score: f64) -> (i64, i64) {
    if (score * MILLIONTHS).abs() < (1u64 << MANTISSA_BITS) as f64 {
        return (libm::round(score * MILLIONTHS) as i64, 0);
    }
    let (fraction, power) = libm::frexp(score * libm::scalbn(MILLIONTHS, -HEADROOM));
    (libm::scalbn(fraction, MANTISSA_BITS) as i64, (power + HEADROOM - MANTISSA_BITS).into())
}

impl ExactSum {
    pub fn add(&mut self, whole: i64, power: i64) {
        let number = power.div_euclid(BITS_PER_PART);
        let at = self.0.binary_search_by_key(&number, |(number, _)| *number).unwrap_or_else(|at| {
            self.0.insert(at, (number, 0));
            at
        });
        self.0[at].1 += i128::from(whole) << power.rem_euclid(BITS_PER_PART);
        if self.0[at].1 == 0 {
            self.0.remove(at);
        }
    }

    pub fn total(&self) -> Scaled {
        let exponent = self.0.last().map_or(0, |(number, _)| number * BITS_PER_PART);
        let parts =
            self.0.iter().map(|(number, sum)| Scaled { mantissa: *sum as f64, exponent: number * BITS_PER_PART });
        Scaled { mantissa: parts.fold(0.0, |total, part| total + part.at_exponent(exponent)), exponent }
    }

    /// For a sum of `millionths`. It stops at the largest double.
    pub fn score(&self) -> f64 {
        let Scaled { mantissa, exponent } = self.total();
        libm::scalbn(mantissa / MILLIONTHS, exponent as i32).clamp(f64::MIN, f64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_giant_that_comes_and_goes_leaves_no_trace() {
        let mut sum = ExactSum::default();
        let mut add = |score| {
            let (whole, power) = millionths(score);
            sum.add(whole, power);
            sum.score()
        };
        assert_eq!([0.1, 0.2, f64::MAX, f64::MAX].map(&mut add), [0.1, 0.3, f64::MAX, f64::MAX]);
        assert_eq!([f64::MIN, f64::MIN, 4e20, -4e20].map(&mut add)[1..], [0.3, 4e20, 0.3]);
    }
}
