//! This file builds a write as replicas and the AOF get it, where that is not as the client sent it.
//!
//! What a logged command does is part of the stored format.
//! So the log has one spelling of each value, and nothing that a later release may refuse from a client.

use std::collections::BTreeMap;
use std::ops::Range;

/// For each edited position, this has the text that replaces the argument, or `None` to leave the argument out.
#[derive(Default)]
pub struct PlainForm(Option<Box<Edits>>);

type Edits = BTreeMap<usize, Option<String>>;

impl PlainForm {
    /// `number` is the value that `text` was parsed as.
    #[inline(always)]
    pub fn respell(&mut self, position: usize, text: &[u8], number: i64) {
        if !matches!(text, [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit)) {
            self.set_number(position, text, number);
        }
    }

    pub fn set_number(&mut self, position: usize, text: &[u8], number: i64) {
        self.replace(position, text, itoa::Buffer::new().format(number));
    }

    pub fn replace(&mut self, position: usize, text: &[u8], plain: &str) {
        if text != plain.as_bytes() {
            self.0.get_or_insert_default().insert(position, Some(plain.into()));
        }
    }

    pub fn leave_out(&mut self, positions: Range<usize>) {
        self.0.get_or_insert_default().extend(positions.map(|position| (position, None)));
    }

    /// Returns `None` if `args` need no edits.
    #[inline(always)]
    pub fn of(&self, args: &[&[u8]]) -> Option<Vec<Vec<u8>>> {
        let edits = self.0.as_ref()?;
        let plain = |(position, arg): (usize, &&[u8])| match edits.get(&position) {
            Some(edit) => edit.clone().map(String::into_bytes),
            None if position == 0 => Some(arg.to_ascii_uppercase()),
            None => Some(arg.to_vec()),
        };
        Some(args.iter().enumerate().filter_map(plain).collect())
    }
}
