//! Small, spiteful changes to valid input.

use fastrand::Rng;
use serde_json::Value as Json;

const WORDS: &str = "0 1 -1 2 33 400 401 10000 10001 0.5 -0 +1 1e3 1e308 1e-320 nan inf - 4294967296 100000000000 \
    1000000000000 9223372036854775807 -9223372036854775808 18446744073709551615 253402300800000 0000-01-01 \
    9999-12-31 1970-01-01 {} null \"\\ud800\" 1e999 AT ID IMPORT DETAILS JSON WINDOW VALUE OFFSET AFTER AGO DATE TAG \
    TAGS WITHSCORES FOR DATA AVAILABLE FROM UNTIL VERSION COUNT FORCE OUTCOMES \
    INVISIBLE ITEM SINCE people.now now \
    BACKFILL SIGNAL MARKS TABLES 19.99 IN STANDSIN FILL country device KR overall.view \
    PATCH FEED SPAN BY ALL FILTER PARAM CAP AROUND MOVES TOP tags seller .price true 5.0 2025-10-25T13:00:00Z 1761400000000.5 view like rating today";

const COMMANDS: &str = "DEFINE INFO TICK CLEAR VIEW LIKE UNLIKE RATE ADD UNDO MADD TOP BTOP GET MGET CARD HISTORY \
    TOTALS ADDPERSON \
    GROUPS EXPLAIN SCAN SET HIDE SHOW DEL FORGET ITEMS ACTORS RETRACT BLOCK UNBLOCK MERGE DRAIN ACK SYNC DUMP LOAD REBUILD";

const JSON_VALUES: &str = r#"[null, true, 0, -1, 1, 0.5, 400, 401, 1e9, -1e9, 1e10, 1e308, -1e308, 5e-324, 4294967295,
    9223372036854775807, 18446744073709551615, "", "0s", "1s", "1500s", "5200w", "9999999w", "15250284452w",
    "9223372036854775807s", "1.5h", "PT1H", "1 month", "+09:00", "DAY", "-1d", "1\u00e9", "24:00", "23:59", "1:5", "utc", "../UTC", "Factory", "day",
    "month", "forever", "count", "toggle", "rating", "calendar", "sliding", "decay", "rising", "total", "percentile",
    "year", "sunday", "shared", "view - like", "now", "overall.view", "tags", ["country"],
    "item", "people.now", 0.000001,
    "view", "a b\n", [], [1, 1], [0, 100], [1e308, -1e308], ["view", "view"], {}, {"view": -1}, {"view": 1e308}]"#;

const JSON_FIELDS: &str = "kind weight floor dedup timing limit min max prior period keep length step baseline \
    half_life weights log require tiers view default_window fields segments \
    people of histogram expire_items scope colour";

fn one_of(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
}

/// Leaves the key where it is.
pub fn arguments(rng: &mut Rng, args: &mut Vec<Vec<u8>>) {
    let gap = rng.usize(2..=args.len());
    match (rng.u8(..8), gap < args.len()) {
        (0, _) => args[0] = format!("HOT.{}", one_of(rng, COMMANDS)).into(),
        (1, _) => args.truncate(gap),
        (2, true) => drop(args.remove(gap)),
        (3, true) => bytes(rng, &mut args[gap]),
        (4..7, true) => args[gap] = one_of(rng, WORDS).into(),
        _ => drop(args.splice(gap..gap, (0..rng.u8(1..3)).map(|_| one_of(rng, WORDS).into()).collect::<Vec<_>>())),
    }
}

/// Replaces, adds or removes one value, at any depth.
pub fn json(rng: &mut Rng, value: &mut Json) {
    let odd = rng.choice(serde_json::from_str::<Vec<Json>>(JSON_VALUES).unwrap()).unwrap();
    match value {
        Json::Object(fields) if !fields.is_empty() => {
            let name = rng.choice(fields.keys()).unwrap().clone();
            match rng.u8(..12) {
                0 => drop(fields.remove(&name)),
                1 => drop(fields.insert(one_of(rng, JSON_FIELDS).into(), odd)),
                2..8 if fields.contains_key("signals") && fields.contains_key("windows") => {
                    json(rng, &mut fields[if rng.clone().bool() { "signals" } else { "windows" }]);
                }
                _ => json(rng, &mut fields[&name]),
            }
        }
        Json::Array(items) if !items.is_empty() && rng.bool() => {
            let index = rng.usize(..items.len());
            json(rng, &mut items[index]);
        }
        _ => *value = odd,
    }
}

pub fn bytes(rng: &mut Rng, bytes: &mut Vec<u8>) {
    if bytes.is_empty() {
        return bytes.push(rng.u8(..));
    }
    let place = rng.usize(..bytes.len());
    let stretch = place..bytes.len().min(place + rng.usize(1..24));
    match rng.u8(..10) {
        0 => bytes[place] = rng.u8(..),
        1 | 2 => bytes[place] ^= 1 << rng.u8(..8),
        3 | 4 => bytes[place] = bytes[place].wrapping_add(if rng.bool() { 1 } else { 255 }),
        5 => drop(bytes.drain(stretch)),
        6 => drop(bytes.splice(place..place, bytes[stretch].to_vec())),
        // A huge number in place of the varint that starts here.
        _ => {
            let last = (place..bytes.len()).find(|&index| bytes[index] < 0x80).unwrap_or(place);
            let huge = [vec![rng.u8(0xfe..)], vec![0xff; rng.usize(2..9)], vec![rng.choice([1, 0x0f, 0x7f]).unwrap()]];
            bytes.splice(place..=last, huge.concat());
        }
    }
}
