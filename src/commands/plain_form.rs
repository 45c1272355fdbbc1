//! A write as replicas and the AOF get it, where that is not as the client sent it.
//!
//! What a logged command does is part of the stored format. So the log has one spelling of each
//! value, and none of what a client's command may newly be refused for.

use std::collections::BTreeMap;
use std::ops::Range;

/// By position, the text to put in an argument's place, or `None` to leave it out.
#[derive(Default)]
pub struct PlainForm(Option<Box<Edits>>);

type Edits = BTreeMap<usize, Option<String>>;

impl PlainForm {
    /// The number is what the text was read as.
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

    /// `None` if `args` are plain as they are.
    #[inline(always)]
    pub fn of(&self, args: &[&[u8]]) -> Option<Vec<Vec<u8>>> {
        let edits = self.0.as_ref()?;
        let plain = |(position, arg): (usize, &&[u8])| match edits.get(&position) {
            Some(edit) => edit.clone().map(String::into_bytes),
            None => Some(arg.to_vec()),
        };
        Some(args.iter().enumerate().filter_map(plain).collect())
    }
}
