//! This file has the arithmetic of scores.
//! It runs in a fixed order, with libm's logarithm, so that every server gets the same bits.

use crate::board::definition::{Definition, WindowRules};
use crate::board::signals::MILLIONTHS;

/// From this many millionths on, doubles are at least a millionth apart, so rounding could only add error.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// A `Weight` says how one window weighs one signal.
#[derive(Clone, Copy)]
pub struct Weight {
    weight: f64,
    floor: bool,
    log: bool,
}

impl Weight {
    pub fn of(signal: usize, window: &WindowRules, definition: &Definition) -> Self {
        let (rules, term) = (&definition.signals[signal], &window.terms[signal]);
        Self { weight: term.weight.unwrap_or(rules.weight).0, floor: rules.floor, log: term.log }
    }

    /// Adds each value's term to its sum.
    pub fn add_terms(self, sums: &mut [f64], values: &[f64]) {
        let pairs = sums.iter_mut().zip(values);
        if self.log {
            pairs
                .filter(|(_, value)| **value > 0.0)
                .for_each(|(sum, value)| *sum += self.weight * libm::log(1.0 + value));
        } else {
            let least = if self.floor { 0.0 } else { f64::NEG_INFINITY };
            pairs.for_each(|(sum, value)| *sum += self.weight * if *value > least { *value } else { least });
        }
    }
}

/// This replaces `f64::round`, which on plain x86-64 is a function call that would take half of a scan's time.
pub fn nearest_whole(number: f64) -> i64 {
    (number + 0.5f64.next_down().copysign(number)) as i64
}

/// The rounding also turns −0 into 0.
pub fn to_6_decimals(number: f64) -> f64 {
    let millionths = number * MILLIONTHS;
    if millionths.abs() < LARGEST_EXACT { nearest_whole(millionths) as f64 / MILLIONTHS } else { number }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_as_the_standard_library_does() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..200_000 {
            let half = (rng.i64(..) >> rng.u32(10..64)) as f64 / 2.0 / MILLIONTHS;
            for number in [half.next_down(), half, half.next_up()] {
                let expected = (number * MILLIONTHS).round() / MILLIONTHS + 0.0;
                assert_eq!(to_6_decimals(number).to_bits(), expected.to_bits(), "{number}");
            }
        }
        assert!([1_700_000_000_002.0, f64::MAX].into_iter().all(|number| to_6_decimals(number) == number));
    }
}
