use super::Reply;
use crate::refusal::Refusal;

/// A `Value` is a reply as data, for callers in the same process.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Ok,
    Int(i64),
    Double(f64),
    Text(Vec<u8>),
    Error(String),
    Array(Vec<Value>),
    Map(Vec<(Vec<u8>, Value)>),
}

enum Part {
    Whole(Value),
    Array(usize),
    Map(usize),
}

#[derive(Default)]
pub struct Builder(Vec<Part>);

impl Builder {
    /// Returns nil if nothing was replied. Panics if the reply is malformed.
    pub fn finish(self) -> Value {
        let mut parts = self.0.into_iter();
        let value = if parts.len() == 0 { Value::Nil } else { assemble(&mut parts) };
        assert_eq!(parts.len(), 0, "a command replies once");
        value
    }
}

fn assemble(parts: &mut std::vec::IntoIter<Part>) -> Value {
    match parts.next().expect("an array or map has all its elements") {
        Part::Whole(value) => value,
        Part::Array(len) => Value::Array((0..len).map(|_| assemble(parts)).collect()),
        Part::Map(len) => {
            let entry = |_| match (assemble(parts), assemble(parts)) {
                (Value::Text(key), value) => (key, value),
                (key, _) => panic!("the key {key:?} is not text"),
            };
            Value::Map((0..len).map(entry).collect())
        }
    }
}

impl Reply for Builder {
    fn nil(&mut self) {
        self.0.push(Part::Whole(Value::Nil));
    }

    fn ok(&mut self) {
        self.0.push(Part::Whole(Value::Ok));
    }

    fn integer(&mut self, number: i64) {
        self.0.push(Part::Whole(Value::Int(number)));
    }

    fn double(&mut self, number: f64) {
        self.0.push(Part::Whole(Value::Double(number)));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.0.push(Part::Whole(Value::Text(bytes.into())));
    }

    fn error(&mut self, refusal: &Refusal) {
        self.0.push(Part::Whole(Value::Error(refusal.to_string())));
    }

    fn array(&mut self, len: usize) {
        self.0.push(Part::Array(len));
    }

    fn map(&mut self, len: usize) {
        self.0.push(Part::Map(len));
    }
}
