//! This file has the words, numbers, texts and signs of an expression.

use winnow::ascii::{digit1, multispace0};
use winnow::combinator::{alt, delimited, dispatch, opt, peek, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, none_of, one_of, take_while};
use winnow::{Parser, Result};

use super::mistake::{Checked, Mistake};
use crate::refusal::quoted;

const UNITS: [(&[u8], f64); 5] = [(b"s", 1e3), (b"m", 6e4), (b"h", 36e5), (b"d", 864e5), (b"w", 6048e5)];

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    /// This is the text between the quotes, with its backslashes still in it.
    Text(&'a [u8]),
    /// Operators and brackets count as words too.
    Word(&'a [u8]),
    /// A member is the word after a dot.
    Member(&'a [u8]),
    Param(&'a [u8]),
    End,
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn unescape(text: &[u8]) -> Box<[u8]> {
    let mut bytes = text.iter().copied();
    std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) })).collect()
}

/// Takes the next token off `rest`, the end of a text of `length` bytes, and gives its offset.
pub fn next<'a>(rest: &mut &'a [u8], length: usize) -> Checked<(usize, Token<'a>)> {
    _ = multispace0::<_, EmptyError>(rest);
    let (start, offset) = (*rest, length - rest.len());
    let token = if start.is_empty() { Ok(Token::End) } else { token(rest) };
    token.map(|token| (offset, token)).map_err(|_| Mistake::new(offset, explain(start)))
}

fn token<'a>(input: &mut &'a [u8]) -> Result<Token<'a>, EmptyError> {
    let pairs = || alt((b"**", b"==", b"!=", b"<=", b">=", b"&&", b"||"));
    dispatch! { peek(any);
        b'0'..=b'9' => number.map(Token::Number),
        quote @ (b'"' | b'\'') => text(quote).map(Token::Text),
        b'.' => preceded(any, word).map(Token::Member),
        b'$' => preceded(any, word).map(Token::Param),
        _ => alt((word, pairs(), one_of(b"+-*/<>!()[],").take())).map(Token::Word),
    }
    .parse_next(input)
}

fn word<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], EmptyError> {
    take_while(1.., is_in_word).parse_next(input)
}

fn text<'a>(quote: u8) -> impl Parser<&'a [u8], &'a [u8], EmptyError> {
    let character = alt((preceded(b'\\', any), none_of(quote)));
    delimited(quote, repeat(0.., character).map(|()| ()).take(), quote)
}

fn number(input: &mut &[u8]) -> Result<f64, EmptyError> {
    let exponent = (one_of(b"eE"), opt(one_of(b"+-")), digit1);
    let digits = (digit1, opt((b'.', digit1)), opt(exponent)).take();
    let value = |(digits, unit): (&[u8], Option<&[u8]>)| {
        let is_unit = |(name, _): &(&[u8], f64)| Some(*name) == unit && digits.iter().all(u8::is_ascii_digit);
        let scale = if unit.is_some() { UNITS.into_iter().find(is_unit)?.1 } else { 1.0 };
        Some(str::from_utf8(digits).ok()?.parse::<f64>().ok()? * scale).filter(|number| number.is_finite())
    };
    (digits, opt(word)).verify_map(value).parse_next(input)
}

fn explain(rest: &[u8]) -> String {
    let fix = match rest {
        [b'0'..=b'9', ..] => {
            return "a number must be finite, and written as 12, 0.5 or 1e6, or whole with a unit: 30s, 10m, 6h, 7d, 2w"
                .into();
        }
        [b'"' | b'\'', ..] => return "this text has no closing quote".into(),
        [b'.', ..] => "a field's name must follow it, as in .price",
        [b'$', ..] => "a parameter's name must follow it, as in $most",
        [b'=', ..] => "compare with ==, <= or >=",
        [b'&', ..] => "write 'and' or &&",
        [b'|', ..] => "write 'or' or ||",
        [b'^', ..] => "a power is written **",
        [b'?' | b':', ..] => "choose with if(test, a, b)",
        [b'@', ..] => "a field is written with a dot, as in .price",
        _ => "text goes between straight quotes, or into a PARAM",
    };
    format!("{} has no meaning here; {fix}", quoted(&rest[..1]))
}
