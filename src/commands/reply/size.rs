use super::{Reply, format_double, json};
use crate::refusal::Refusal;

/// A `Size` measures a reply, as RESP2 or as JSON, without making it.
pub struct Size {
    as_json: bool,
    /// The room is `None` once the limit is exceeded. No text is escaped after that.
    room: Option<usize>,
}

fn digits(number: impl itoa::Integer) -> usize {
    itoa::Buffer::new().format(number).len()
}

impl Size {
    pub fn new(as_json: bool, limit: usize) -> Self {
        Self { as_json, room: Some(limit) }
    }

    pub fn fits(&self) -> bool {
        self.room.is_some()
    }

    /// In JSON, each value is followed by a comma, a colon or a closing bracket.
    fn add(&mut self, in_resp: usize, in_json: impl FnOnce() -> usize) {
        self.room = self.room.and_then(|room| room.checked_sub(if self.as_json { in_json() + 1 } else { in_resp }));
    }

    fn add_text(&mut self, text: &[u8], in_json: impl FnOnce() -> usize) {
        self.add(digits(text.len()) + text.len() + 5, in_json);
    }
}

impl Reply for Size {
    fn nil(&mut self) {
        self.add(5, || 4);
    }

    fn ok(&mut self) {
        self.add(5, || 4);
    }

    fn integer(&mut self, number: i64) {
        self.add(digits(number) + 3, || digits(number));
    }

    fn double(&mut self, number: f64) {
        format_double(number, |text| self.add_text(text, || text.len()));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.add_text(bytes, || {
            if json::is_plain(bytes) { bytes.len() + 2 } else { json::escaped_len(&json::string(bytes)) }
        });
    }

    fn error(&mut self, refusal: &Refusal) {
        self.bytes(refusal.to_string().as_bytes());
    }

    fn array(&mut self, len: usize) {
        self.add(digits(len) + 3, || 1 + usize::from(len == 0));
    }

    fn map(&mut self, len: usize) {
        self.array(2 * len);
    }

    fn json(&mut self, text: &[u8]) {
        self.add_text(text, || json::escaped_len(text));
    }
}
