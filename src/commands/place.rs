//! This file spells an item's place in a list, as a text that sorts as the list does.
//! Clients merge the shards of a split board by it.

use super::reply::hex;
use crate::board::Item;
use crate::refusal::{Refusable, invalid, quoted};

const KEY_DIGITS: usize = 16;

/// A place is a key and an item's name.
pub type ListPlace = (u64, Vec<u8>);

/// A higher key comes first, and equal keys go by name.
pub fn spell_place(key: u64, name: &[u8]) -> String {
    format!("{:016x}{}", !key, hex(name))
}

/// On a list with `FILL`, one more digit comes first. It is the number of the list that the item is from.
pub fn spell_place_of(item: Item<'_>) -> String {
    item.fill.map(|fill| fill.to_string()).unwrap_or_default() + &spell_place(item.key, item.name)
}

/// Returns that number, which is 0 if the place has none, and the rest of the place.
pub fn parse_filled_place(text: &[u8]) -> Refusable<(u8, ListPlace)> {
    match text {
        [fill @ b'0'..=b'9', rest @ ..] if rest.len() % 2 == 0 => Ok((fill - b'0', parse_place(rest)?)),
        _ => Ok((0, parse_place(text)?)),
    }
}

pub fn parse_place(text: &[u8]) -> Refusable<ListPlace> {
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |number, digit| Some(number << 4 | u64::from(char::from(*digit).to_digit(16)?)))
    };
    let place = text.split_at_checked(KEY_DIGITS).filter(|(_, name)| name.len() % 2 == 0).and_then(|(key, name)| {
        Some((!number(key)?, name.chunks(2).map(|byte| Some(number(byte)? as u8)).collect::<Option<_>>()?))
    });
    place.ok_or_else(|| invalid!("{} is not a place that a MERGEABLE read has given", quoted(text)))
}
