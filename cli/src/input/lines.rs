//! Numbered lines, as an editor shows them, whichever of LF, CRLF and CR ends them.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};

pub const LONGEST_ROW: usize = 1 << 20;

pub struct Lines {
    source: BufReader<Box<dyn Read>>,
    follows_cr: bool,
    /// Whether `advance` is to stay on the present line.
    is_held: bool,
    /// Only the last line can lack its end, or one that is too long.
    pub is_ended: bool,
    pub number: u64,
    /// Of a line that is too long, only the start.
    pub text: Vec<u8>,
}

impl Lines {
    pub fn new(source: Box<dyn Read>) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 16, source),
            follows_cr: false,
            is_held: false,
            is_ended: true,
            number: 0,
            text: Vec::new(),
        }
    }

    /// Says whether there was another line.
    pub fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.is_held) {
            return Ok(true);
        }
        while !self.is_ended && self.text.len() > LONGEST_ROW {
            self.read_on()?;
        }
        let has_line = self.read_on()?;
        self.number += u64::from(has_line);
        Ok(has_line)
    }

    /// Makes the present line the next one too.
    pub fn hold(&mut self) {
        self.is_held = true;
    }

    pub fn check_length(&self) -> Result<()> {
        ensure!(self.text.len() <= LONGEST_ROW, "line {} is longer than 1 MiB", self.number);
        Ok(())
    }

    /// Reads to the end of the line, or until it is too long. Says whether there was anything.
    fn read_on(&mut self) -> Result<bool> {
        self.text.clear();
        if self.follows_cr && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.text.is_empty());
            }
            let (end, length) = (memchr::memchr2(b'\n', b'\r', buffer), buffer.len());
            self.text.extend_from_slice(&buffer[..end.unwrap_or(length)]);
            (self.follows_cr, self.is_ended) = (end.is_some_and(|end| buffer[end] == b'\r'), end.is_some());
            self.source.consume(end.map_or(length, |end| end + 1));
            if self.is_ended || self.text.len() > LONGEST_ROW {
                return Ok(true);
            }
        }
    }
}
