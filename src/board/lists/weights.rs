//! The arithmetic of scores. It runs in a fixed order, with libm's logarithm, so that every server gets the same bits.

use crate::board::definition::{Definition, WindowRules};
use crate::board::signals::MILLIONTHS;

/// From here on every double is whole.
const LARGEST_WITH_FRACTION: f64 = (1u64 << 52) as f64;

/// How one window weighs one signal.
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

pub fn to_6_decimals(number: f64) -> f64 {
    let millionths = number * MILLIONTHS;
    // As `f64::round`, which on plain x86-64 is a call that would take half of a scan. It also turns −0 into 0.
    let rounded = (millionths + 0.5f64.next_down().copysign(millionths)) as i64 as f64;
    match millionths.abs() {
        ..LARGEST_WITH_FRACTION => rounded / MILLIONTHS,
        f64::INFINITY => number,
        _ => millionths / MILLIONTHS,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_as_the_standard_library_does() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..200_000 {
            let half = (rng.i64(..) >> rng.u32(..64)) as f64 / 2.0 / MILLIONTHS;
            for number in [half.next_down(), half, half.next_up()] {
                let expected = (number * MILLIONTHS).round() / MILLIONTHS + 0.0;
                assert_eq!(to_6_decimals(number).to_bits(), expected.to_bits(), "{number}");
            }
        }
    }
}
