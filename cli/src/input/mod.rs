//! Files as people save them.
//!
//! An `Input` gives a file's text, and `Rows` cuts that into the cells of the wanted columns. `Times` and `Numbers`
//! read cells. A cell that could mean two things is `Ambiguous` until another row shows how the file is spelled. The
//! file is then read again, so an `Input` can be opened more than once.

pub mod access_log;
pub mod encoding;
pub mod fault;
pub mod header;
mod json;
mod lines;
pub mod number;
mod record;
pub mod rows;
mod table;
pub mod time;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use flate2::bufread::MultiGzDecoder;

use self::encoding::Encoding;
use self::number::Mark;
use self::time::Hints;
use crate::text;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Well past the largest definition, which the server will refuse in its own words.
const LARGEST_DOCUMENT: u64 = 1 << 20;
pub const NO_ROOM: &str = "can't write to the temporary directory; TMPDIR chooses another";

/// How to read what a file itself may not settle.
#[derive(Args)]
pub struct Spelling {
    /// Such as windows-1252 or cp949; or bytes, to take ids as they are
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,
    /// What marks the decimals in a number such as 1.200
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Mark>,
    #[command(flatten)]
    pub times: Hints,
}

/// A file, or standard input for `-`.
pub struct Input {
    path: PathBuf,
    /// What was read from a pipe, which gives its bytes only once.
    copy: Option<File>,
}

impl Input {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), copy: None }
    }

    pub fn name(&self) -> String {
        text::path(&self.path)
    }

    /// Its text, unzipped. It must be read to its end before it is opened again.
    pub fn open(&mut self, encoding: Encoding, task: &'static str) -> Result<Box<dyn Read>> {
        let (source, size): (Box<dyn Read>, _) = match (&mut self.copy, self.path.metadata()) {
            (Some(copy), _) => {
                (copy.rewind().and_then(|()| copy.try_clone()).map(Box::new)?, Some(copy.metadata()?.len()))
            }
            (None, Ok(file)) if file.is_file() && !is_standard_input(&self.path) => {
                (open(&self.path)?, Some(file.len()))
            }
            (None, _) => {
                let (source, copy) = (open(&self.path)?, tempfile::tempfile().context(NO_ROOM)?);
                (Box::new(Copying { source, copy: self.copy.insert(copy).try_clone()? }), None)
            }
        };
        decode(Box::new(text::progress(task, size).wrap_read(source)), encoding)
    }
}

struct Copying {
    source: Box<dyn Read>,
    copy: File,
}

impl Read for Copying {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.copy.write_all(&buffer[..length]).map_err(|error| io::Error::other(format!("{NO_ROOM}: {error}")))?;
        Ok(length)
    }
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn decode(source: Box<dyn Read>, encoding: Encoding) -> Result<Box<dyn Read>> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    let is_zipped = source.fill_buf()?.starts_with(GZIP_MAGIC);
    Ok(encoding.decode(if is_zipped { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) }))
}

/// A short document, such as a definition.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = |source| Ok(decode(source, Encoding::Utf8)?.take(LARGEST_DOCUMENT).read_to_end(&mut bytes)?);
    open(path).and_then(read).with_context(|| text::path(path))?;
    Ok(bytes)
}
