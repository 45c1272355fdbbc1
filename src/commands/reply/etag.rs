use xxhash_rust::xxh3::Xxh3Default;

use super::Reply;
use crate::refusal::Refusal;

/// An `Etag` digests a reply's content, which is the same in every protocol.
pub struct Etag {
    hasher: Xxh3Default,
    /// The hasher is much quicker with a few long pieces than with many short ones.
    unhashed: Vec<u8>,
    /// The bytes of text that may still come. Once it is `None`, the reply is too large, and no more is hashed.
    room: Option<usize>,
}

const PIECE: usize = 2_048;

impl Etag {
    pub fn new(max_reply: usize) -> Self {
        Self { hasher: Xxh3Default::new(), unhashed: Vec::with_capacity(2 * PIECE), room: Some(max_reply) }
    }

    /// The etag has sixteen hex digits, so it is never `0`. It is `None` if the reply's texts alone are too large.
    pub fn finish(mut self) -> Option<String> {
        self.hasher.update(&self.unhashed);
        self.room.map(|_| format!("{:016x}", self.hasher.digest()))
    }

    #[inline(always)]
    fn put(&mut self, kind: u8, number: u64) {
        if self.unhashed.len() >= PIECE {
            self.hasher.update(&self.unhashed);
            self.unhashed.clear();
        }
        let mut bytes = [kind; 9];
        bytes[1..].copy_from_slice(&number.to_le_bytes());
        self.unhashed.extend_from_slice(&bytes);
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
        self.room = self.room.and_then(|room| room.checked_sub(bytes.len()));
        if self.room.is_some() {
            self.unhashed.extend_from_slice(bytes);
        }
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
