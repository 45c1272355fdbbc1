//! Cuts a stream of bytes into chunks, each checksummed together with all before it.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::format::{Unreadable, VERSION, check_version};
use crate::collections::varint;

const MAX_PAYLOAD: usize = 64 * 1024;
const LAST: u8 = 0;
const MORE: u8 = 1;

pub struct Writer<'a> {
    chunk: Vec<u8>,
    checksum: u64,
    emit: &'a mut dyn FnMut(&[u8]),
}

impl<'a> Writer<'a> {
    pub fn new(emit: &'a mut dyn FnMut(&[u8])) -> Self {
        let mut writer = Self { chunk: vec![MORE], checksum: 0, emit };
        writer.number(VERSION);
        writer
    }

    fn byte(&mut self, byte: u8) {
        if self.chunk.len() > MAX_PAYLOAD {
            self.flush(MORE);
        }
        self.chunk.push(byte);
    }

    pub fn number(&mut self, number: u64) {
        varint::write(number, |byte| self.byte(byte));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        bytes.iter().for_each(|byte| self.byte(*byte));
    }

    pub fn finish(mut self) {
        self.flush(LAST);
    }

    fn flush(&mut self, flag: u8) {
        self.chunk[0] = flag;
        self.checksum = xxh3_64_with_seed(&self.chunk, self.checksum);
        self.chunk.extend(self.checksum.to_le_bytes());
        (self.emit)(&self.chunk);
        self.chunk.truncate(1);
    }
}

/// Checks chunks as they arrive.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    checksum: Option<u64>,
    pub is_complete: bool,
}

impl Chain {
    /// Returns the chunk's payload.
    pub fn accept<'a>(&mut self, chunk: &'a [u8]) -> Result<&'a [u8], Unreadable> {
        let Some((summed @ [flag @ (LAST | MORE), payload @ ..], checksum)) = chunk.split_last_chunk() else {
            return Err(Unreadable::Damaged("a chunk is malformed"));
        };
        let checksum = u64::from_le_bytes(*checksum);
        if payload.len() > MAX_PAYLOAD || checksum != xxh3_64_with_seed(summed, self.checksum.unwrap_or(0)) {
            return Err(Unreadable::Damaged("a chunk fails its checksum: it is altered or out of order"));
        }
        match (self.checksum, payload.first().copied().map(u64::from)) {
            (_, None) => return Err(Unreadable::Damaged("a chunk is empty")),
            (None, Some(version)) => check_version(version)?,
            _ => {}
        }
        *self = Self { checksum: Some(checksum), is_complete: *flag == LAST };
        Ok(payload)
    }
}

pub struct Reader<I> {
    chunks: I,
    chain: Chain,
    payload: Vec<u8>,
    at: usize,
}

impl<I: Iterator<Item: AsRef<[u8]>>> Reader<I> {
    pub fn new(chunks: I) -> Result<Self, Unreadable> {
        let mut reader = Self { chunks, chain: Chain::default(), payload: Vec::new(), at: 0 };
        // The chain checks the version.
        reader.byte().map(|_version| reader)
    }

    fn byte(&mut self) -> Result<u8, Unreadable> {
        if self.at == self.payload.len() {
            self.refill()?;
        }
        self.at += 1;
        Ok(self.payload[self.at - 1])
    }

    #[cold]
    fn refill(&mut self) -> Result<(), Unreadable> {
        let chunk = if self.chain.is_complete { None } else { self.chunks.next() };
        let chunk = chunk.ok_or(Unreadable::Damaged("it ends too soon"))?;
        self.chain.accept(chunk.as_ref())?.clone_into(&mut self.payload);
        self.at = 0;
        Ok(())
    }

    pub fn number(&mut self) -> Result<u64, Unreadable> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Unreadable::Damaged("a number is too long"))
    }

    /// Grows only as data arrives, whatever length is claimed.
    pub fn bytes(&mut self, into: &mut Vec<u8>) -> Result<(), Unreadable> {
        into.clear();
        (0..self.number()?).try_for_each(|_| self.byte().map(|byte| into.push(byte)))
    }

    pub fn finish(self) -> Result<(), Unreadable> {
        let is_spent = self.chain.is_complete && self.at == self.payload.len();
        if is_spent { Ok(()) } else { Err(Unreadable::Damaged("it goes on past its end")) }
    }
}
