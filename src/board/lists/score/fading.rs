//! Scores in a decay window. Their keys do not change, while the lowest key that is listed rises with time.

use super::weights::{Weight, to_6_decimals};
use crate::board::definition::LATEST_MS;
use crate::board::lists::request::{Key, UNLISTED};
use crate::board::windows::{Decay, Scaled};
use crate::collections::{Id, Ids};

const LEAST_LISTED: f64 = 0.001;

#[derive(Clone, Copy)]
pub struct Fading<'a> {
    pub window: &'a Decay,
    /// A key has this many bits for the mantissa, beside the exponent. There are at least 27.
    fraction_bits: u32,
    /// An event has this weight at the instant at which scores are taken.
    growth: Scaled,
}

impl<'a> Fading<'a> {
    pub fn new(window: &'a Decay, time: i64) -> Self {
        Self {
            window,
            growth: window.growth(time),
            fraction_bits: 62 - (LATEST_MS / window.half_life_ms() + 2 * Scaled::BIAS).ilog2(),
        }
    }

    /// Returns the weighted sum of the item's cells.
    pub fn sum(self, id: Id, weight_of: impl Fn(usize) -> Weight) -> Scaled {
        let cells =
            || self.window.lanes().iter().enumerate().filter_map(|(signal, lane)| Some((signal, lane.get(id)?)));
        let (exponent, mut sum) = (cells().map(|(_, cell)| cell.exponent).max().unwrap_or(0), [0.0]);
        cells().for_each(|(signal, cell)| weight_of(signal).add_terms(&mut sum, &[cell.at_exponent(exponent)]));
        Scaled { mantissa: sum[0], exponent }
    }

    pub fn worth(self, scaled: Scaled) -> f64 {
        to_6_decimals(self.unrounded_worth(scaled))
    }

    pub fn unrounded_worth(self, scaled: Scaled) -> f64 {
        scaled.at_exponent(self.growth.exponent) / self.growth.mantissa
    }

    /// Returns what the item's events of one signal are worth, before any weight or rounding.
    pub fn value(self, signal: usize, id: Id) -> f64 {
        self.window.lanes()[signal].get(id).map_or(0.0, |cell| self.unrounded_worth(*cell))
    }

    /// Returns the items of `ids` that have a value.
    pub fn with_values(self, ids: Ids) -> Ids {
        ids.and(self.window.lanes().iter().fold(0, |held, lane| held | lane.mask(ids.group)))
    }

    /// The key is laid out like a float, but with a wider exponent.
    pub fn key(self, sum: Scaled) -> Key {
        if sum.mantissa < f64::MIN_POSITIVE {
            return UNLISTED;
        }
        let fraction = sum.mantissa.to_bits() << 12 >> (64 - self.fraction_bits);
        ((sum.magnitude() + Scaled::BIAS) as u64) << self.fraction_bits | fraction
    }

    /// Returns the value of a key as a whole number, and the power of two to multiply it by.
    pub fn unpack(self, key: Key) -> (i64, i64) {
        let one = 1 << self.fraction_bits;
        ((one + key % one) as i64, (key >> self.fraction_bits) as i64 - Scaled::BIAS - i64::from(self.fraction_bits))
    }

    pub fn lowest_listed(self) -> Key {
        self.key(Scaled { mantissa: LEAST_LISTED * self.growth.mantissa, ..self.growth })
    }

    /// Returns the time at which `lowest_listed` passes `key`.
    pub fn fades_at(self, key: Key) -> i64 {
        let (half_life_ms, (whole, power)) = (self.window.half_life_ms(), self.unpack(key));
        let (mantissa, exponent) =
            (whole as f64 / (1u64 << self.fraction_bits) as f64, power + i64::from(self.fraction_bits));
        exponent * half_life_ms + (libm::log2(mantissa / LEAST_LISTED) * half_life_ms as f64) as i64 + 2
    }
}
