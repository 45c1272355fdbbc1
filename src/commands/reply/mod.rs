//! A reply is described once, as calls to `Reply`, and becomes RESP, JSON, an etag or a `Value`.

mod etag;
mod json;
mod size;
mod value;

pub use etag::Etag;
pub use json::Json;
pub use size::Size;
pub use value::{Builder, Value};

use crate::board::{Amount, GroupValue, MILLIONTHS, Names};
use crate::refusal::Refusal;

pub trait Reply {
    fn nil(&mut self);
    fn ok(&mut self);
    fn integer(&mut self, number: i64);
    fn double(&mut self, number: f64);
    fn bytes(&mut self, bytes: &[u8]);
    fn error(&mut self, refusal: &Refusal);
    /// The caller must write `len` elements next.
    fn array(&mut self, len: usize);
    /// The caller must write `len` entries next, each as a `name` and then a value.
    fn map(&mut self, len: usize);

    /// Replies an array of names. It is the commonest reply, so a server's reply has a quicker way.
    fn names(&mut self, names: Names<'_>) {
        self.array(names.len());
        for name in names {
            self.bytes(name);
        }
    }

    /// Writes a map's key, which must need no escapes in JSON.
    fn name(&mut self, name: &str) {
        self.bytes(name.as_bytes());
    }

    /// Writes a text that is already valid JSON.
    fn json(&mut self, text: &[u8]) {
        self.bytes(text);
    }

    /// Lets a long description call `Json` directly, which is quicker than dynamic dispatch.
    fn as_json(&mut self) -> Option<&mut Json> {
        None
    }
}

/// These helpers are built on the methods of `Reply`, so every reply has them.
pub trait Compose: Reply {
    /// Starts a map's entry.
    #[inline(always)]
    fn field(&mut self, name: &str) -> &mut Self {
        self.name(name);
        self
    }

    #[inline(always)]
    fn amount(&mut self, amount: Option<Amount>) {
        match amount {
            Some(Amount::Whole(whole)) => self.integer(whole),
            Some(Amount::Real(real)) => self.double(real),
            None => self.nil(),
        }
    }

    fn group_value(&mut self, value: GroupValue<'_>) {
        match value {
            GroupValue::Text(text) => self.bytes(text),
            GroupValue::Number(number) => self.double(number),
        }
    }

    fn count(&mut self, count: usize) {
        self.integer(count as i64);
    }

    fn strings(&mut self, strings: &[&[u8]]) {
        self.array(strings.len());
        strings.iter().for_each(|string| self.bytes(string));
    }
}

impl<T: Reply + ?Sized> Compose for T {}

impl dyn Reply + '_ {
    /// Writes the reply of `describe`, as one JSON text if `as_json` is true.
    pub fn maybe_as_json(&mut self, as_json: bool, describe: impl FnOnce(&mut dyn Reply)) {
        if !as_json {
            return describe(self);
        }
        let mut json = Json::new();
        describe(&mut json);
        self.bytes(&json.text);
    }
}

const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

/// Hands `take` the shortest decimal that reads back as `number`, the same on every server.
pub fn format_double<T>(number: f64, take: impl FnOnce(&[u8]) -> T) -> T {
    // Most numbers are scores, which are whole or have six decimals at most, and print several times faster as
    // integers.
    const POINT: usize = 10;
    let (mut text, mut start, mut end, mut whole) = ([b'.'; 17], POINT, POINT, number as u32);
    if f64::from(whole) != number {
        let millionths = (number * MILLIONTHS + 0.5) as i64;
        if !(1..1_000_000_000_000_000).contains(&millionths) || millionths as f64 / MILLIONTHS != number {
            return take(number.to_string().as_bytes());
        }
        let fraction = (millionths - i64::from(whole) * 1_000_000) as usize;
        for (at, pair) in [fraction / 10_000, fraction / 100 % 100, fraction % 100].into_iter().enumerate() {
            text[POINT + 1 + 2 * at..][..2].copy_from_slice(&DIGIT_PAIRS[pair]);
        }
        end = text.len() - text.iter().rev().take_while(|digit| **digit == b'0').count();
    }
    while whole > 0 || start == POINT {
        start -= 1;
        text[start] = b'0' + (whole % 10) as u8;
        whole /= 10;
    }
    take(&text[start..end])
}

/// Returns true if the id is not UTF-8, so that JSON cannot carry it.
pub fn is_binary(id: &[u8]) -> bool {
    str::from_utf8(id).is_err()
}

pub fn hex(id: &[u8]) -> String {
    let digits = id.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

/// This reply is for runs in which only a command's effects matter.
pub struct Discard;

impl Reply for Discard {
    fn nil(&mut self) {}
    fn ok(&mut self) {}
    fn integer(&mut self, _: i64) {}
    fn double(&mut self, _: f64) {}
    fn bytes(&mut self, _: &[u8]) {}
    fn error(&mut self, _: &Refusal) {}
    fn array(&mut self, _: usize) {}
    fn map(&mut self, _: usize) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_way_to_print_a_double_agrees_with_the_slow() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let number = (rng.i64(..) >> rng.u32(..64)) as f64 / 10f64.powi(rng.i32(0..9));
            format_double(number, |text| assert_eq!(text, number.to_string().as_bytes()));
        }
    }
}
