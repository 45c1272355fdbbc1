//! The encoding of a file. A wrong one would quietly make other items of the same names, so it is never guessed.

use std::io::Read;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fault::Widespread;
use crate::text::quoted;

/// What Windows calls the encodings of East Asia. The standard has other labels for them.
const CODE_PAGES: [(&str, &str); 4] =
    [("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];

/// A byte-order mark overrides any of them.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    /// Ids are taken as they are.
    Bytes,
    Other(&'static encoding_rs::Encoding),
}

impl FromStr for Encoding {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("bytes") {
            return Ok(Self::Bytes);
        }
        let label =
            CODE_PAGES.iter().find(|(page, _)| name.eq_ignore_ascii_case(page)).map_or(name, |(_, label)| label);
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .context("give a name such as windows-1252, cp949, shift_jis, utf-16 or utf-8, or else bytes")?;
        Ok(if encoding == encoding_rs::UTF_8 { Self::Utf8 } else { Self::Other(encoding) })
    }
}

impl Encoding {
    pub(super) fn decode(self, source: Box<dyn Read>) -> Box<dyn Read> {
        let encoding = if let Self::Other(encoding) = self { Some(encoding) } else { None };
        let mut builder = DecodeReaderBytesBuilder::new();
        Box::new(builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(source))
    }

    /// Refuses a decoded cell that the file did not have in this encoding.
    pub(super) fn check(self, cell: &[u8]) -> Result<()> {
        let name = match (self, cell.is_ascii()) {
            (Self::Bytes, _) | (_, true) => return Ok(()),
            (Self::Utf8, _) if str::from_utf8(cell).is_ok() => return Ok(()),
            (Self::Utf8, _) => "UTF-8",
            (Self::Other(_), _) if !String::from_utf8_lossy(cell).contains(char::REPLACEMENT_CHARACTER) => {
                return Ok(());
            }
            (Self::Other(encoding), _) => encoding.name(),
        };
        bail!(Widespread(format!(
            "{} is not in {name}; name the file's encoding, as in --encoding windows-1252 or --encoding cp949, \
             or take its ids as they are with --encoding bytes",
            quoted(cell)
        )))
    }
}
