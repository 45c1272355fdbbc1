//! A JSON merge patch (RFC 7396) that keeps the order of keys and the spelling of values.

use std::collections::HashMap;

use super::data::{Members, string};

/// Applies the patch. Both texts must be JSON. The result has no spaces between its tokens.
pub fn merge(target: &[u8], patch: &[u8]) -> Vec<u8> {
    let mut merged = Vec::with_capacity(target.len() + patch.len());
    write_merged(target, patch, &mut merged);
    merged
}

fn write_merged(target: &[u8], patch: &[u8], out: &mut Vec<u8>) {
    let Some(Members(changes)) = Members::of(patch) else { return write_compact(patch, out) };
    // A key that comes twice has its first place and its last value.
    let (mut members, mut places) = (Vec::<(&str, [Option<&str>; 2])>::new(), HashMap::new());
    for (side, given) in [Members::of(target).unwrap_or_default().0, changes].into_iter().enumerate() {
        for (key, value) in given {
            let place = *places.entry(string(key)).or_insert_with(|| {
                members.push((key, [None; 2]));
                members.len() - 1
            });
            members[place].1[side] = Some(value);
        }
    }
    out.push(b'{');
    for (at, (key, [old, change])) in members.into_iter().filter(|(_, [_, change])| *change != Some("null")).enumerate()
    {
        out.extend([&b","[..at.min(1)], key.as_bytes(), b":"].concat());
        let old = old.unwrap_or_default().as_bytes();
        match change {
            Some(change) => write_merged(old, change.as_bytes(), out),
            None => write_compact(old, out),
        }
    }
    out.push(b'}');
}

fn write_compact(json: &[u8], out: &mut Vec<u8>) {
    let (mut is_in_string, mut is_escaped) = (false, false);
    out.extend(json.iter().filter(|byte| {
        is_in_string ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        is_in_string || !byte.is_ascii_whitespace()
    }));
}
