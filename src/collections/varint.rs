//! LEB128 numbers.

/// The buffer has room for two numbers of any size, or for three with small ones among them.
#[derive(Default)]
pub struct Encoded {
    bytes: [u8; 24],
    len: usize,
}

impl std::ops::Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl AsRef<[u8]> for Encoded {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

pub fn encode(numbers: &[u64]) -> Encoded {
    let mut encoded = Encoded::default();
    for &number in numbers {
        write(number, |byte| {
            encoded.bytes[encoded.len] = byte;
            encoded.len += 1;
        });
    }
    encoded
}

pub fn write(mut number: u64, mut push: impl FnMut(u8)) {
    while number >= 0x80 {
        push(number as u8 | 0x80);
        number >>= 7;
    }
    push(number as u8);
}

/// Reads the number at `at` and moves past it. Only for bytes that `write` made.
pub fn read(bytes: &[u8], at: &mut usize) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = bytes[*at];
        *at += 1;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}

/// Maps numbers near zero, of either sign, to small ones.
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}
