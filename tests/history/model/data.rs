//! Items' `DATA`: its fields, and patches to it.

use jiff::Timestamp;
use serde_json::Value as Json;

use crate::history::definition::{FieldType, Name};
use crate::history::expression::Scalar;

/// `None` if it holds what doesn't fit.
pub fn field(data: &str, name: Name, kind: FieldType) -> Option<Scalar> {
    let time = |text: String| text.parse::<Timestamp>().ok().map(|time| time.as_millisecond() as f64);
    Some(Scalar::Number(match (&serde_json::from_str::<Json>(data).unwrap()[name], kind) {
        (Json::Null, _) => return Some(Scalar::Null),
        (Json::String(text), FieldType::Text) => return Some(Scalar::Text(text.clone().into())),
        (Json::String(text), FieldType::Time) => time(text.clone()).or(time(format!("{text}T00:00Z")))?,
        (Json::Bool(flag), FieldType::Boolean) => (*flag).into(),
        (other, FieldType::Number) => other.as_f64()? + 0.0,
        (other, FieldType::Boolean) => other.as_f64().filter(|number| [0.0, 1.0].contains(number))? + 0.0,
        (other, FieldType::Time) => other.as_f64().filter(|number| (1e11..=2f64.powi(45)).contains(number))?.floor(),
        _ => return None,
    }))
}

/// Whether a number field holds an integer that a double would round. `SET` refuses that, though a stored one is read.
pub fn is_rounded(data: &str, name: Name, kind: FieldType) -> bool {
    let integer = serde_json::from_str::<Json>(data).unwrap()[name].as_i64();
    kind == FieldType::Number && integer.is_some_and(|integer| integer as f64 as i128 != integer.into())
}

/// The text cut at each `separator` that is in no string and no brackets, without the spaces between tokens.
fn split(json: &str, separator: char) -> Vec<String> {
    let (mut parts, mut depth, mut letters) = (vec![String::new()], 0, json.chars());
    while let Some(letter) = letters.next() {
        depth += i32::from("{[".contains(letter)) - i32::from("}]".contains(letter));
        match letter {
            // The generator's strings have no quotes in them.
            '"' => {
                *parts.last_mut().unwrap() +=
                    &format!("\"{}\"", String::from_iter(letters.by_ref().take_while(|it| *it != '"')))
            }
            _ if letter == separator && depth == 0 => parts.push(String::new()),
            _ if letter.is_whitespace() => {}
            _ => parts.last_mut().unwrap().push(letter),
        }
    }
    parts
}

fn members(json: &str) -> Option<Vec<Vec<String>>> {
    let inner = json.trim().strip_prefix('{')?.strip_suffix('}')?;
    Some(split(inner, ',').iter().filter(|member| !member.is_empty()).map(|member| split(member, ':')).collect())
}

pub fn patched(target: &str, patch: &str) -> String {
    let Some(changes) = members(patch) else { return split(patch, ',').concat() };
    let (mut members, key) =
        (members(target).unwrap_or_default(), |member: &[String]| member[0].parse::<Json>().unwrap());
    for change in changes {
        match (members.iter().position(|member| key(member) == key(&change)), &*change[1]) {
            (Some(at), "null") => drop(members.remove(at)),
            (Some(at), value) => members[at][1] = patched(&members[at][1], value),
            (None, "null") => {}
            (None, value) => members.push(vec![change[0].clone(), patched("", value)]),
        }
    }
    format!("{{{}}}", Vec::from_iter(members.iter().map(|member| member.join(":"))).join(","))
}
