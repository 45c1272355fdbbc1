use xxhash_rust::xxh3::Xxh3Default;

use super::Reply;
use crate::refusal::Refusal;

/// An `Etag` digests a reply's content, which is the same in every protocol.
#[derive(Default)]
pub struct Etag(Xxh3Default);

impl Etag {
    /// The etag has sixteen hex digits, so it is never `0`.
    pub fn finish(self) -> String {
        format!("{:016x}", self.0.digest())
    }

    fn put(&mut self, kind: u8, number: u64) {
        let mut bytes = [kind; 9];
        bytes[1..].copy_from_slice(&number.to_le_bytes());
        self.0.update(&bytes);
    }
}

impl Reply for Etag {
    fn nil(&mut self) {
        self.put(b'_', 0);
    }

    fn ok(&mut self) {
        self.put(b'+', 0);
    }

    fn integer(&mut self, number: i64) {
        self.put(b':', number as u64);
    }

    fn double(&mut self, number: f64) {
        self.put(b',', number.to_bits());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.put(b'$', bytes.len() as u64);
        self.0.update(bytes);
    }

    fn error(&mut self, refusal: &Refusal) {
        self.put(b'-', refusal.code() as u64);
    }

    fn array(&mut self, len: usize) {
        self.put(b'*', len as u64);
    }

    fn map(&mut self, len: usize) {
        self.put(b'%', len as u64);
    }
}
