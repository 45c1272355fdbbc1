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

/// Returns the bytes that a piece of JSON takes in a reply.
pub fn escaped_len(json: &[u8]) -> usize {
    json.len() + (LESS_THAN.len() - 1) * memchr::memchr_iter(b'<', json).count()
}

/// This is enough for the first few items of a page.
const FIRST_CAPACITY: usize = 8 * 1024;

#[derive(Clone, Copy)]
struct Open {
    is_map: bool,
    elements_left: usize,
}

pub struct Json {
    pub text: Vec<u8>,
    innermost: Open,
    outer: SmallVec<[Open; 4]>,
}

/// An element is true if that byte needs no escape in a string.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b' ');
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'"' | b'\\' | b'<');
        byte += 1;
    }
    table
};

/// Whether the text needs no escape in a string.
#[inline(always)]
pub fn is_plain(text: &[u8]) -> bool {
    text.iter().all(|byte| IS_PLAIN[usize::from(*byte)])
}

impl Json {
    pub fn new() -> Self {
        Self {
            text: Vec::with_capacity(FIRST_CAPACITY),
            innermost: Open { is_map: false, elements_left: 1 },
            outer: SmallVec::new(),
        }
    }

    /// Writes what follows a value.
    #[inline(always)]
    fn end_element(&mut self) {
        let open = &mut self.innermost;
        open.elements_left -= 1;
        if open.elements_left > 0 {
            self.text.push(b',');
        } else {
            self.close();
        }
    }

    fn close(&mut self) {
        if let Some(outer) = self.outer.pop() {
            self.text.push(if self.innermost.is_map { b'}' } else { b']' });
            self.innermost = outer;
            self.end_element();
        }
    }

    /// Writes a whole value, unchanged.
    #[inline(always)]
    pub fn put(&mut self, json: &[u8]) {
        self.text.extend_from_slice(json);
        self.end_element();
    }

    #[inline(always)]
    fn put_quoted(&mut self, plain: &[u8]) {
        self.text.push(b'"');
        self.text.extend_from_slice(plain);
        self.put(b"\"");
    }

    #[inline(always)]
    fn begin(&mut self, is_map: bool, elements: usize) {
        let brackets = if is_map { b"{}" } else { b"[]" };
        if elements == 0 {
            return self.put(brackets);
        }
        self.text.push(brackets[0]);
        self.outer.push(std::mem::replace(&mut self.innermost, Open { is_map, elements_left: elements }));
    }
}

impl Reply for Json {
    fn as_json(&mut self) -> Option<&mut Json> {
        Some(self)
    }

    fn nil(&mut self) {
        self.put(b"null");
    }

    fn ok(&mut self) {
        self.bytes(b"OK");
    }

    #[inline(always)]
    fn integer(&mut self, number: i64) {
        match u8::try_from(number) {
            Ok(digit @ ..10) => self.put(&[b'0' + digit]),
            _ => self.put(itoa::Buffer::new().format(number).as_bytes()),
        }
    }

    fn double(&mut self, number: f64) {
        format_double(number, |text| self.put(text));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        if is_plain(bytes) { self.put_quoted(bytes) } else { self.json(&string(bytes)) }
    }

    #[inline(always)]
    fn name(&mut self, name: &str) {
        self.text.push(b'"');
        self.text.extend_from_slice(name.as_bytes());
        self.text.extend_from_slice(b"\":");
    }

    fn error(&mut self, refusal: &Refusal) {
        self.bytes(refusal.to_string().as_bytes());
    }

    fn array(&mut self, len: usize) {
        self.begin(false, len);
    }

    #[inline(always)]
    fn map(&mut self, len: usize) {
        self.begin(true, len);
    }

    fn json(&mut self, text: &[u8]) {
        let mut start = 0;
        for at in memchr::memchr_iter(b'<', text) {
            self.text.extend_from_slice(&text[start..at]);
            self.text.extend_from_slice(LESS_THAN);
            start = at + 1;
        }
        self.put(&text[start..]);
    }
}
