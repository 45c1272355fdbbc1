//! Keys, items, actors and segment values, which may be any bytes, as text that gives the same bytes back.

use std::fmt::{self, Write};

use anyhow::{Context, Error, Result};
use redis::{Arg, Cmd, RedisWrite, ToRedisArgs};
use serde::Deserialize;

use crate::text::is_obeyed;

/// As text, a backslash is doubled, and a byte that can't be shown safely is `\xFF`.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(pub Vec<u8>);

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\\' => out.write_str("\\\\")?,
                    _ if is_obeyed(character) => out.write_str(&in_hex(character.to_string().as_bytes()))?,
                    _ => out.write_char(character)?,
                }
            }
            out.write_str(&in_hex(chunk.invalid()))?;
        }
        Ok(())
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let (mut bytes, mut rest) = (Vec::new(), text.as_str());
        while let Some((plain, escape)) = rest.split_once('\\') {
            let hex = || hex::decode(escape.strip_prefix('x')?.get(..2)?).ok();
            let (byte, length) = if escape.starts_with('\\') { (Some(vec![b'\\']), 1) } else { (hex(), 3) };
            bytes.extend(plain.bytes().chain(byte.context(r"write a backslash as \\, and any byte as \xFF")?));
            rest = &escape[length..];
        }
        Ok(Self([&bytes, rest.as_bytes()].concat()))
    }
}

impl ToRedisArgs for Id {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        out.write_arg(&self.0);
    }
}

fn in_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect()
}

/// The command as it is typed in `redis-cli`. A shell that gets it instead expands nothing in it.
pub fn typed(command: &Cmd) -> String {
    let words = command.args_iter().filter_map(|word| if let Arg::Simple(word) = word { Some(word) } else { None });
    Vec::from_iter(words.map(typed_word)).join(" ")
}

fn typed_word(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b".:_-/".contains(byte);
    match str::from_utf8(word) {
        Ok(text) if !text.is_empty() && word.iter().all(is_plain) => text.into(),
        Ok(text) if !text.contains(['\'', '\\']) && !text.contains(is_obeyed) => format!("'{text}'"),
        _ => {
            let is_safe = |byte: &u8| (b' '..=b'~').contains(byte) && !br#"$`!"\"#.contains(byte);
            let bytes = word.iter().map(|byte| if is_safe(byte) { char::from(*byte).into() } else { in_hex(&[*byte]) });
            format!("\"{}\"", String::from_iter(bytes))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_from_their_text() {
        let pieces: [&[u8]; 8] = [b"\\", b"x", b"41", b"\xff", b"\n", "é".as_bytes(), "\u{202e}".as_bytes(), b""];
        for number in 0..pieces.len().pow(4) {
            let bytes = [0, 3, 6, 9].map(|shift| pieces[number >> shift & 7]).concat();
            let text = Id(bytes.clone()).to_string();
            assert!(!text.contains(is_obeyed), "{text}");
            assert_eq!(Id::try_from(text).unwrap().0, bytes);
        }
    }

    #[test]
    fn a_lone_backslash_is_refused() {
        for text in [r"a\", r"\n", r"\x4", r"\xzz", r"\x4é"] {
            assert!(Id::try_from(text.to_string()).is_err(), "{text}");
        }
    }
}
