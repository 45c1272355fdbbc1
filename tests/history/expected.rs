//! The replies that the model allows, and how they look in each protocol.

use super::{Answer, Bytes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Resp2,
    Resp3,
    Json,
}

pub type Fields = Vec<(&'static str, Expected)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Nil,
    Ok,
    /// An error with this code.
    Error(&'static str),
    /// The same, as a string.
    ErrorText(&'static str),
    Int(i64),
    /// An integer from the first to the second.
    Between(i64, i64),
    /// A double, give or take the second.
    Double(f64, f64),
    Text(Bytes),
    /// JSON, which is a string in RESP and is embedded in a JSON reply.
    Document(String),
    Array(Vec<Expected>),
    Map(Fields),
    /// A map that may have more fields.
    MapWith(Fields),
    /// A string that holds this reply as JSON.
    Json(Box<Expected>),
    Either(Vec<Expected>),
    Anything,
    /// The reply has already been found to break this rule.
    Broken(String),
}

impl Expected {
    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Text(text.as_ref().to_vec())
    }

    pub fn flag(flag: bool) -> Self {
        Self::Int(flag.into())
    }

    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    pub fn in_json_if(self, json: bool) -> Self {
        if json { Self::Json(Box::new(self)) } else { self }
    }

    /// The error gives the path to the first difference.
    pub fn check(&self, answer: &Answer, dialect: Dialect) -> Result<(), String> {
        let fits = match (self, answer) {
            (Self::Nil, Answer::Nil) | (Self::Ok, Answer::Ok) | (Self::Anything, _) => true,
            (Self::Error(code), Answer::Error(text)) => text.split(' ').next() == Some(code),
            (Self::ErrorText(code), Answer::Text(text)) => text.starts_with(format!("{code} ").as_bytes()),
            (Self::Int(wanted), Answer::Int(number)) => wanted == number,
            (Self::Between(least, most), Answer::Int(number)) => (least..=most).contains(&number),
            (Self::Double(wanted, slack), _) => double(answer, dialect).is_some_and(|number| {
                let negative_zero = number == 0.0 && number.is_sign_negative();
                (number - wanted).abs() <= *slack && !negative_zero
            }),
            (Self::Text(wanted), Answer::Text(bytes)) if dialect == Dialect::Json => {
                String::from_utf8_lossy(wanted).as_bytes() == bytes
            }
            (Self::Text(wanted), Answer::Text(bytes)) => wanted == bytes,
            (Self::Document(text), _) if dialect == Dialect::Json => {
                Answer::from_json(text.as_bytes()).as_ref() == Some(answer)
            }
            (Self::Document(text), Answer::Text(bytes)) => text.as_bytes() == bytes,
            (Self::Array(wanted), Answer::Array(items)) if wanted.len() == items.len() => {
                return wanted.iter().zip(items).enumerate().try_for_each(|(index, (wanted, item))| {
                    wanted.check(item, dialect).map_err(|why| format!("[{index}] {why}"))
                });
            }
            (Self::Map(fields), _) if map_size(answer, dialect) == Some(fields.len()) => {
                return check_fields(fields, answer, dialect);
            }
            (Self::MapWith(fields), _) if map_size(answer, dialect).is_some() => {
                return check_fields(fields, answer, dialect);
            }
            (Self::Json(inner), Answer::Text(text)) => {
                return inner.check(&Answer::from_json(text).ok_or("the reply is not JSON")?, Dialect::Json);
            }
            (Self::Either(choices), _) => choices.iter().any(|choice| choice.check(answer, dialect).is_ok()),
            (Self::Broken(rule), _) => return Err(rule.clone()),
            _ => false,
        };
        if fits { Ok(()) } else { Err(format!("got {answer:?}, but the model has {self:?}")) }
    }
}

fn double(answer: &Answer, dialect: Dialect) -> Option<f64> {
    match (answer, dialect) {
        (Answer::Double(number), Dialect::Resp3 | Dialect::Json) => Some(*number),
        (Answer::Int(number), Dialect::Json) => Some(*number as f64),
        (Answer::Text(text), Dialect::Resp2) => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    }
}

fn map_size(answer: &Answer, dialect: Dialect) -> Option<usize> {
    match (answer, dialect) {
        (Answer::Map(fields), Dialect::Resp3 | Dialect::Json) => Some(fields.len()),
        (Answer::Array(flat), Dialect::Resp2) if flat.len() % 2 == 0 => Some(flat.len() / 2),
        _ => None,
    }
}

fn check_fields(fields: &Fields, answer: &Answer, dialect: Dialect) -> Result<(), String> {
    fields.iter().try_for_each(|(name, wanted)| {
        let value = answer.field(name).ok_or_else(|| format!("no field {name}"))?;
        wanted.check(value, dialect).map_err(|why| format!(".{name} {why}"))
    })
}
