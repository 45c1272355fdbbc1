//! The JSON that an item carries.

use serde_json::Value;

use crate::refusal::{Refusable, invalid};

const MAX_BYTES: usize = 64 * 1024;
const MAX_LEVELS: usize = 64;

/// Returns the text if it is JSON within the limits, or `None` if it is `null`. The check is strict,
/// because the text goes into whole pages, which one item must not make unreadable.
pub fn vet_data(text: &[u8]) -> Refusable<Option<&[u8]>> {
    if text.len() > MAX_BYTES {
        return Err(invalid!("DATA is {} bytes; the limit is 64 KiB", text.len()));
    }
    let value: Value = serde_json::from_slice(text)
        .map_err(|error| invalid!("DATA is not JSON of at most {MAX_LEVELS} levels: {error}"))?;
    if depth(&value) > MAX_LEVELS {
        return Err(invalid!("DATA is nested more than {MAX_LEVELS} levels deep"));
    }
    Ok((!value.is_null()).then_some(text))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(elements) => 1 + elements.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
