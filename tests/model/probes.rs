//! What must hold for any input at all. The seeded tests and the fuzz targets both call these.
//! Each says whether the input was accepted.

use redis_hot::commands::Value;
use serde_json::Value as Json;

use crate::node::{KEY, Pair};
use crate::seal::seal;

pub const CLOCK_MS: i64 = 1_761_400_000_000;

/// A command is refused with no effects, or is replicated faithfully.
pub fn command(pair: &mut Pair, args: &[impl AsRef<[u8]>]) -> bool {
    !matches!(pair.run(args).0, Value::Error(_))
}

/// A definition is refused, or makes a working board, new or forced on an existing one.
pub fn definition(text: &[u8]) -> bool {
    let mut pair = Pair::new(CLOCK_MS);
    if !command(&mut pair, &[b"HOT.DEFINE", KEY, text]) {
        assert_eq!(pair.primary.digest(), None, "a refused definition made a key");
        return false;
    }
    exercise(&mut pair);

    let mut pair = Pair::new(CLOCK_MS);
    run(&mut pair, "HOT.VIEW board a u");
    run(&mut pair, "HOT.LIKE board a u");
    assert!(command(&mut pair, &[b"HOT.DEFINE", KEY, text, b"FORCE"]), "FORCE was not enough");
    exercise(&mut pair);
    true
}

/// A payload whose checksum fits is refused, or makes a working board.
pub fn snapshot(payload: &[u8]) -> bool {
    let chunks = seal(&Vec::from_iter(payload.chunks(60_000)));
    let mut pair = Pair::new(CLOCK_MS);
    if pair.primary.load(&chunks).is_err() {
        return false;
    }
    pair.replica.load(&chunks).expect("the same payload to load again");
    pair.assert_mirrored();
    pair.replica.reload();
    exercise(&mut pair);
    true
}

/// A snapshot's content, without the flag and checksum of each chunk.
pub fn unseal(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunks.iter().flat_map(|chunk| &chunk[1..chunk.len() - 8]).copied().collect()
}

/// An expression is refused with a position, or filters a page, a count and a capped list alike.
pub fn expression(text: &[u8]) -> bool {
    let mut pair = Pair::new(CLOCK_MS);
    run(&mut pair, r#"HOT.DEFINE board {"fields":{"price":"number","seller":"text","published":"time"}}"#);
    run(&mut pair, "HOT.MADD board view 4 a u a v b u c u");
    run(&mut pair, "HOT.LIKE board b u");
    run(&mut pair, r#"HOT.SET board a TAGS 1 red DATA {"price":2,"seller":"ann","published":"2025-10-25"}"#);
    run(&mut pair, r#"HOT.SET board d DATA {"price":-1e308,"seller":""}"#);
    let mut read = |command: &str, option: &str| {
        let line = format!(r#"HOT.{command} ALL FOR u PARAM p0 1 PARAM p1 ["red",null] {option}"#);
        pair.run(&Vec::from_iter(words(&line).into_iter().map(str::as_bytes).chain([text]))).0
    };
    if let groups @ Value::Text(_) = read("GROUPS board seller 9 TOP 2 JSON", "BY") {
        json(groups);
    }
    match (read("TOP board 9", "FILTER"), read("CARD board", "FILTER"), read("CARD board CAP seller 1", "FILTER")) {
        (Value::Array(page), count, capped) => assert!(count == Value::Int(page.len() as i64) && capped == count),
        (Value::Error(error), ..) if error.starts_with("ERR FILTER, at position ") => return false,
        other => panic!("{other:?}"),
    }
    true
}

/// Puts every part of the board to use, as time passes.
pub fn exercise(pair: &mut Pair) {
    let first = info(pair);
    let definition = &first["definition"];
    let resent = pair.run(&[b"HOT.DEFINE", KEY, definition.to_string().as_bytes()]);
    assert!(matches!(resent.0, Value::Ok), "its own definition is refused");
    assert_eq!(resent.1.log.is_none(), first["defined"] == 1, "its own definition only marks a board as defined");
    let Value::Array(page) = pair.run(&words("HOT.SCAN board 0 COUNT 100")).0 else { panic!("no scan") };
    let Value::Array(found) = &page[1] else { panic!("no items") };
    let mut items: Vec<_> =
        found.iter().filter_map(|it| if let Value::Text(item) = it { Some(&item[..]) } else { None }).collect();
    items.sort();
    items.push(b"new");

    let segments = Vec::from_iter(segment_names(definition).flat_map(|name| [b"IN", name.as_bytes(), b"KR"]));

    pair.audit = false;
    let start = first["now"].as_i64().unwrap().clamp(CLOCK_MS, 2 * CLOCK_MS);
    for (round, later) in [0, 90_000, 40 * 86_400_000].into_iter().enumerate() {
        pair.primary.clock_ms = start + later;
        read_everything(pair, definition);
        run(pair, &format!("HOT.TICK board {}", start + later));
        pair.primary_cron(1000);
        for (name, signal) in definition["signals"].as_object().unwrap() {
            let value = signal.get("max").map(Json::to_string);
            let value = value.iter().flat_map(|value| [b"VALUE", value.as_bytes()]);
            for (item, actor) in items.iter().zip([&b"member:00000"[..], b"u"].into_iter().cycle()) {
                pair.run(&[b"HOT.UNDO", KEY, name.as_bytes(), item, actor]);
                pair.run(
                    &[b"HOT.ADD", KEY, name.as_bytes(), item, actor, b"JSON"]
                        .into_iter()
                        .chain(value.clone())
                        .chain(segments.iter().copied())
                        .collect::<Vec<_>>(),
                );
            }
        }
        let item = items[round % items.len()];
        pair.run(&[b"HOT.SET", KEY, item, b"TAGS", b"1", b"red", b"UNTIL", b"-"]);
        pair.run(&[[&b"HOT.SHOW"[..], b"HOT.HIDE", b"HOT.DEL"][round], KEY, item]);
        run(pair, "HOT.MERGE board member:00000 u");
        if definition.get("journal").is_some() {
            run(pair, "HOT.RETRACT board u");
        }
        run(pair, "HOT.FORGET board member:00000");
        if definition["drain"] == true {
            let batch = json(run(pair, "HOT.DRAIN board JSON"))["batch"].as_i64();
            run(pair, &format!("HOT.ACK board {}", batch.unwrap_or(1)));
        }
        read_everything(pair, definition);
        pair.assert_mirrored();
        pair.replica.reload();
    }
}

/// A replica that has the primary's time gives the primary's lists, though it has built them anew.
fn read_everything(pair: &mut Pair, definition: &Json) {
    let in_step = info(pair)["now"] == json(pair.replica.run(&words("HOT.INFO board JSON")).0)["now"];
    for (name, signal) in definition["signals"].as_object().unwrap() {
        if signal["kind"] != "count" || definition.get("journal").is_some() {
            json(run(pair, &format!("HOT.ITEMS board {name} member:00000 9 JSON")));
        }
        if signal["kind"] == "count" && definition.get("journal").is_some() {
            json(run(pair, &format!("HOT.ACTORS board {name}  9 JSON")));
        }
        if signal["actors"] == true {
            json(run(pair, &format!("HOT.ACTORS board {name} item:0 9 JSON")));
        }
    }
    for (name, window) in definition["windows"].as_object().unwrap() {
        let mut lines = vec![
            format!("HOT.TOP board 100 WINDOW {name} JSON FOR u"),
            format!("HOT.TOP board 100 WINDOW {name} JSON TAG red"),
            format!("HOT.GROUPS board tags 9 TOP 2 WINDOW {name} JSON"),
            format!("HOT.EXPLAIN board new WINDOW {name} JSON"),
        ];
        for segment in segment_names(definition) {
            lines.push(format!("HOT.TOP board 100 WINDOW {name} JSON IN {segment} KR FILL {name}"));
            lines.push(format!("HOT.GROUPS board {segment} 9 TOP 2 WINDOW {name} JSON"));
        }
        if window["kind"] == "calendar" {
            lines.push(format!("HOT.TOP board 100 WINDOW {name} JSON AGO {}", window["keep"]));
        }
        if window["kind"] == "calendar" || window["kind"] == "sliding" {
            lines.push(format!("HOT.HISTORY board new WINDOW {name} JSON"));
        }
        if window["kind"] != "decay" && window["kind"] != "rising" {
            let selections = segment_names(definition).map(|segment| format!(" IN {segment} KR"));
            let selections = selections.chain(["", " TAG red", " ITEM new"].map(String::from));
            lines.extend(selections.map(|selection| format!("HOT.TOTALS board WINDOW {name} JSON{selection}")));
        }
        for line in lines {
            let reply = json(run(pair, &line));
            assert!(!in_step || reply == json(pair.replica.run(&words(&line)).0), "the replica differs on {line}");
        }
    }
}

fn segment_names(definition: &Json) -> impl Iterator<Item = &str> {
    definition["segments"].as_array().into_iter().flatten().filter_map(Json::as_str)
}

fn info(pair: &mut Pair) -> Json {
    json(run(pair, "HOT.INFO board JSON"))
}

fn run(pair: &mut Pair, line: &str) -> Value {
    match pair.run(&words(line)).0 {
        Value::Error(error) => panic!("{line}: {error}"),
        reply => reply,
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn json(reply: Value) -> Json {
    let Value::Text(text) = reply else { panic!("no JSON text") };
    serde_json::from_slice(&text).unwrap_or_else(|error| panic!("{error} in {}", text.escape_ascii()))
}
