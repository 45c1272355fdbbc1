//! Files as people save them.

mod lines;
pub mod number;
mod record;
pub mod rows;
pub mod time;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

use crate::text;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Well past the largest definition, which the server will refuse in its own words.
const LARGEST_DOCUMENT: u64 = 1 << 20;

/// A file, or standard input for `-`, unzipped. Its bytes stay as they are unless a byte-order mark says UTF-16.
pub fn open(path: &Path, progress: &ProgressBar) -> Result<Box<dyn Read>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut source = BufReader::new(progress.wrap_read(source));
    let source: Box<dyn Read> = match source.fill_buf()?.starts_with(GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(source)),
        false => Box::new(source),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = |source: Box<dyn Read>| Ok(source.take(LARGEST_DOCUMENT).read_to_end(&mut bytes)?);
    open(path, &ProgressBar::hidden()).and_then(read).with_context(|| text::path(path))?;
    Ok(bytes)
}
