//! The server's replies, as JSON for the page.

use anyhow::Result;
use redis::{Cmd, FromRedisValue, Value as Reply};
use serde_json::Value;

use super::id::Id;
use crate::server::Server;
use crate::text::shown;

/// An item's name is the first of these in its `DATA`, in any letter case, unless the page names a key.
const NAME_KEYS: [&str; 4] = ["name", "title", "label", "headline"];
const LONGEST_NAME: usize = 200;

pub fn read(server: &mut Server, command: &Cmd) -> Result<Value> {
    server.call(command).map(as_json)
}

pub fn as_json(reply: Reply) -> Value {
    match reply {
        Reply::Nil => Value::Null,
        Reply::Int(number) => number.into(),
        Reply::Double(number) => number.into(),
        Reply::Array(elements) => elements.into_iter().map(as_json).collect(),
        Reply::Map(fields) => fields.into_iter().map(field_as_json).collect(),
        text => Id(Vec::from_owned_redis_value(text).unwrap_or_default()).to_string().into(),
    }
}

fn field_as_json((name, value): (Reply, Reply)) -> (String, Value) {
    let name = String::from_owned_redis_value(name).unwrap_or_default();
    let value = match value {
        // An item's data is JSON, and a backslash in it has a meaning already.
        Reply::BulkString(json) if name == "data" => String::from_utf8_lossy(&json).into(),
        other => as_json(other),
    };
    (name, value)
}

/// Adds a `name` to an item's details.
pub fn add_name(details: &mut Value, key: Option<&str>) {
    let data = details["data"].as_str().and_then(|data| serde_json::from_str(data).ok()).unwrap_or(Value::Null);
    let by_key = |key: &str| data.as_object()?.iter().find(|(it, _)| it.eq_ignore_ascii_case(key)).map(|(_, it)| it);
    let name = match key.into_iter().chain(NAME_KEYS).find_map(by_key).unwrap_or(&data) {
        Value::String(text) => Some(shown(String::from_iter(text.chars().take(LONGEST_NAME)))),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    details["name"] = name.into();
}

/// Reads an array of details for a table. Each has its `name` in place of its `DATA`, which may be large.
pub fn read_rows(server: &mut Server, command: &Cmd, name_key: Option<&str>) -> Result<Vec<Value>> {
    let mut rows = Vec::from_iter(server.call::<Vec<Reply>>(command)?.into_iter().map(as_json));
    for row in &mut rows {
        add_name(row, name_key);
        row["data"] = Value::Null;
    }
    Ok(rows)
}
