//! The engine's replies, held against the model's.

use redis_hot::commands::Value;

use crate::history::{Answer, Dialect, Expected};

pub fn verify(expected: &Expected, answer: &Answer) {
    if let Err(difference) = expected.check(answer, Dialect::Resp3) {
        panic!("{difference:.1500}\nin {:.1500}", format!("{answer:?}"));
    }
}

pub fn answer(value: Value) -> Answer {
    match value {
        Value::Nil => Answer::Nil,
        Value::Ok => Answer::Ok,
        Value::Error(text) => Answer::Error(text),
        Value::Int(number) => Answer::Int(number),
        Value::Double(number) => Answer::Double(number),
        Value::Text(bytes) => Answer::Text(bytes),
        Value::Array(items) => Answer::Array(items.into_iter().map(answer).collect()),
        Value::Map(fields) => Answer::Map(fields.into_iter().map(|(key, value)| (key, answer(value))).collect()),
    }
}
