use smallvec::SmallVec;

use super::{Reply, format_double};
use crate::refusal::Refusal;

/// In JSON a `<` can only be in a string. Escaping it makes the text safe inside a `<script>` element.
const LESS_THAN: &[u8] = br"\u003c";

pub fn string(bytes: &[u8]) -> SmallVec<[u8; 64]> {
    let mut string = SmallVec::new();
    serde_json::to_writer(&mut string, &String::from_utf8_lossy(bytes)).expect("a vector takes any length");
    string
}

/// The bytes that a piece of JSON takes in a reply.
pub fn escaped_len(json: &[u8]) -> usize {
    json.len() + (LESS_THAN.len() - 1) * memchr::memchr_iter(b'<', json).count()
}

struct Open {
    is_map: bool,
    /// Keys count too.
    elements_left: usize,
}

#[derive(Default)]
pub struct Json {
    pub text: Vec<u8>,
    open: SmallVec<[Open; 4]>,
}

impl Json {
    fn put(&mut self, json: &[u8]) {
        for (at, part) in json.split(|byte| *byte == b'<').enumerate() {
            self.text.extend_from_slice(if at == 0 { b"" } else { LESS_THAN });
            self.text.extend_from_slice(part);
        }
        while let Some(open) = self.open.last_mut() {
            open.elements_left -= 1;
            if open.elements_left > 0 {
                return self.text.push(if open.is_map && open.elements_left % 2 == 1 { b':' } else { b',' });
            }
            self.text.push(if open.is_map { b'}' } else { b']' });
            self.open.pop();
        }
    }

    fn begin(&mut self, is_map: bool, elements: usize) {
        let brackets = if is_map { b"{}" } else { b"[]" };
        if elements == 0 {
            return self.put(brackets);
        }
        self.text.push(brackets[0]);
        self.open.push(Open { is_map, elements_left: elements });
    }
}

impl Reply for Json {
    fn nil(&mut self) {
        self.put(b"null");
    }

    fn ok(&mut self) {
        self.bytes(b"OK");
    }

    fn integer(&mut self, number: i64) {
        self.put(itoa::Buffer::new().format(number).as_bytes());
    }

    fn double(&mut self, number: f64) {
        format_double(number, |text| self.put(text));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.put(&string(bytes));
    }

    fn error(&mut self, refusal: &Refusal) {
        self.bytes(refusal.to_string().as_bytes());
    }

    fn array(&mut self, len: usize) {
        self.begin(false, len);
    }

    fn map(&mut self, len: usize) {
        self.begin(true, 2 * len);
    }

    fn json(&mut self, text: &[u8]) {
        self.put(text);
    }
}
