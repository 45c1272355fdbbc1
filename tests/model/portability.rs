//! Scores are the same to the last bit on every processor, and in every release.

use redis_hot::commands::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::node::Node;
use crate::probes::CLOCK_MS;

/// Large factors keep rounding from hiding the last bits.
const DEFINITION: &str = r#"{
    "clock": "event", "fields": {"published": "time"}, "default_window": "logs",
    "signals": {"up": {"kind": "count", "dedup": "none", "decimals": 3, "weight": 1e9},
                "down": {"kind": "count", "dedup": "none", "weight": 0.1}},
    "windows": {
        "logs":    {"kind": "total", "score": "1e20 * (ln(up) * log10(down) + sqrt(up * down + 0.1))"},
        "gravity": {"kind": "total", "score": "1e20 * (up - down) / ((now - .published) / 1h + 2) ** 1.8", "all": true},
        "best":    {"kind": "total", "score": "1e20 * wilson(up, down)"},
        "sum":     {"kind": "total", "log": ["up"]},
        "decay":   {"kind": "decay", "half_life": "7h"},
        "rising":  {"kind": "rising", "length": "6h", "baseline": "42h", "step": "6h"}}}"#;

/// The digest is what x86-64 and AArch64 both gave.
#[test]
fn scores_have_the_same_bits_everywhere() {
    let mut node = Node::primary(CLOCK_MS);
    assert_eq!(node.run(&["HOT.DEFINE", "board", DEFINITION]).0, Value::Ok);
    let mut run = |line: String| match node.run(&Vec::from_iter(line.split(' '))).0 {
        Value::Error(error) => panic!("{line}: {error}"),
        reply => reply,
    };
    run(format!("HOT.TICK board {CLOCK_MS}"));
    for item in 1..=2_000 {
        let time = CLOCK_MS - item * 77_777;
        run(format!(r#"HOT.SET board {item} DATA {{"published":{time}}}"#));
        run(format!("HOT.ADD board up {item} u VALUE {}e-3 AT {time} BACKFILL", item * item % 1_000_003));
        run(format!("HOT.ADD board down {item} u VALUE {} AT {} BACKFILL", 1 + item * 7 % 500, time - 36_000_000));
    }
    let list_in = |window| match run(format!("HOT.TOP board 2000 WINDOW {window} WITHSCORES")) {
        Value::Array(list) if list.len() > 100 => list,
        other => panic!("{window}: {other:?}"),
    };
    let bytes_of = |value| match value {
        Value::Double(score) => score.to_le_bytes().into(),
        Value::Text(item) => item,
        other => panic!("{other:?}"),
    };
    let lists = ["logs", "gravity", "best", "sum", "decay", "rising"].map(list_in);
    assert_eq!(xxh3_64(&Vec::from_iter(lists.into_iter().flatten().flat_map(bytes_of))), 0xe7bd_b7f3_a92f_b040);
}
