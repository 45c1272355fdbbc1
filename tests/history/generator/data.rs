//! Items' `DATA` and patches to it, with fields that mostly fit.

use fastrand::Rng;

use super::{Dice, Scene};
use crate::history::MINUTE;
use crate::history::definition::{FieldType, Name};

pub const FIELDS: &[(Name, FieldType)] = &[
    ("price", FieldType::Number),
    ("seller", FieldType::Text),
    ("published", FieldType::Time),
    ("sale", FieldType::Boolean),
    ("_9", FieldType::Number),
];
const ODD: &[&str] =
    &["null", "7", "\"</script>\"", r#"{"title": "caf\u00e9", "price": 1.50}"#, " [true, null, {\"a\": []}]\n", "{}"];
const NESTED: &[&str] = &[r#"{"a": 1E2}"#, r#"{"a": null, "b": {"c": "x y", "d": null}}"#, "[ 1, null ]", "null", "{}"];

pub fn data(rng: &mut Rng, scene: &Scene) -> String {
    if rng.one_in(5) {
        return rng.pick(ODD).into();
    }
    let mut members = Vec::new();
    for &(name, usual) in FIELDS {
        let kind = scene.definition.fields.get(name).copied().unwrap_or(usual);
        let kind = if rng.one_in(60) { rng.pick(FIELDS).1 } else { kind };
        let key = if rng.one_in(10) { name.replace('e', "\\u0065") } else { name.into() };
        members.extend((!rng.one_in(4)).then(|| format!("\"{key}\": {}", value(rng, kind, scene.now))));
    }
    members.extend(rng.maybe(3, |rng| format!("\"more\" :{}", rng.pick(NESTED))));
    rng.shuffle(&mut members);
    format!("{{{}}}", members.join(", "))
}

fn value(rng: &mut Rng, kind: FieldType, now: i64) -> String {
    let choices: &[&str] = match kind {
        _ if rng.one_in(12) => &["null"],
        FieldType::Number if rng.one_in(40) => &["9007199254740993", "-9007199254740995", "9007199254740994"],
        FieldType::Number => &["0", "-0.0", "1", "1.0", "2", "1.50", "-2.5", "1e1"],
        FieldType::Text => &[r#""ann""#, r#""ann""#, r#""\u0061nn""#, r#""bob""#, r#""red""#, r#""""#, "\"caf\u{e9}\""],
        FieldType::Boolean => &["true", "false", "1", "0"],
        FieldType::Time if rng.bool() => {
            return (now.max(1 << 40) / MINUTE * MINUTE + rng.i64(-2..3) * MINUTE).to_string();
        }
        FieldType::Time if rng.one_in(20) => &["1761400000", r#""2025-10-25T13:00:00""#],
        FieldType::Time => {
            &[r#""2025-10-25""#, r#""1969-07-20T20:17:00Z""#, r#""2025-10-25 09:00:00+09:00""#, "1761350400000.9"]
        }
    };
    rng.pick(choices).into()
}
