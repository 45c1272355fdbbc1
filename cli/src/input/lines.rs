//! Numbered lines, as an editor shows them, whichever of LF, CRLF and CR ends them.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};

pub const LONGEST_ROW: usize = 1 << 20;

pub struct Lines {
    source: BufReader<Box<dyn Read>>,
    follows_cr: bool,
    /// Only the last line can lack its end.
    pub is_ended: bool,
    pub number: u64,
    pub text: Vec<u8>,
}

impl Lines {
    pub fn new(source: Box<dyn Read>) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 16, source),
            follows_cr: false,
            is_ended: true,
            number: 0,
            text: Vec::new(),
        }
    }

    /// Says whether there was another line.
    pub fn advance(&mut self) -> Result<bool> {
        self.text.clear();
        self.number += 1;
        if self.follows_cr && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        loop {
            let buffer = self.source.fill_buf()?;
            let (end, length) = (memchr::memchr2(b'\n', b'\r', buffer), buffer.len());
            self.text.extend_from_slice(&buffer[..end.unwrap_or(length)]);
            self.follows_cr = end.is_some_and(|end| buffer[end] == b'\r');
            self.source.consume(end.map_or(length, |end| end + 1));
            ensure!(self.text.len() <= LONGEST_ROW, "line {} is longer than 1 MiB", self.number);
            if end.is_some() || length == 0 {
                self.is_ended = end.is_some();
                return Ok(self.is_ended || !self.text.is_empty());
            }
        }
    }
}
