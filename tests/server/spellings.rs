//! Values as people write them, and errors that say what to write instead.

use std::fs;

use serde_json::{Value as Json, json};

use crate::common::{HOUR, NOON, Protocols, server_at_noon};
use crate::support::Server;

#[test]
fn times() {
    let mut both = Protocols::start();
    both.run(r#"HOT.DEFINE b '{"clock": "event"}'"#);
    for (time, ms) in [
        ("2030-01-15T11:00:00Z", NOON - HOUR),
        ("2030-01-15 20:00:00.25+09:00", NOON - HOUR + 250),
        ("2030-01-15t06:30-0500", NOON - HOUR / 2),
        ("1894708800000.999", NOON),
    ] {
        both.expect(&format!("HOT.TICK b '{time}'"), &ms.to_string());
    }
    for (time, cause) in [
        ("2030-01-15T12:00:00", "ambiguous"),
        ("2030-01-15", "ambiguous"),
        ("1894708800", "looks like seconds"),
        ("1894708800.5", "looks like seconds"),
        ("1970-01-20T00:00:00Z", "is not a time"),
        ("noon", "is not a time"),
    ] {
        for line in ["HOT.TICK b ?", "HOT.VIEW b a u AT ?", "HOT.SET b a FROM ?", "HOT.SET b a UNTIL ?"] {
            let error = both.refuse(&line.replace('?', time), "ERR");
            assert!(error.contains(cause), "{error}");
        }
    }
}

#[test]
fn the_aof_gets_the_plain_form() {
    let mut server = Server::stopped().clock(NOON).config("appendonly yes\nappendfsync always").started();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"clock": "Event", "signals": {"n": {"kind": "COUNT", "dedup": "None"}}}'"#);
    let sent_and_logged = [
        ("HOT.ADD b n a u VALUE 5.0 ID '' AT 2030-01-15T11:00:00Z", "HOT.ADD b n a u VALUE 5 AT 1894705200000"),
        ("HOT.ADD b n a u ID '' VALUE 1e3", "HOT.ADD b n a u VALUE 1000"),
        ("HOT.ADD b n a u VALUE 9 IMPORT ID ''", "HOT.ADD b n a u VALUE 9 IMPORT"),
        ("HOT.MADD b n 3 c u '' u d u OUTCOMES", "HOT.MADD b n 2 c u d u"),
        (
            "HOT.SET b c AVAILABLE False UNTIL 1894708800000.5 FROM -",
            "HOT.SET b c AVAILABLE 0 UNTIL 1894708800000 FROM -",
        ),
        ("HOT.TICK b '2030-01-15 12:00Z'", "HOT.TICK b 1894708800000"),
    ];
    client.run_all(sent_and_logged.map(|(sent, _)| sent));
    client.expect("HOT.TOP b 5 WITHSCORES", "['a', 1005.0, 'd', 1.0]");

    let log = fs::read_to_string(server.dir().join("appendonlydir/appendonly.aof.1.incr.aof")).unwrap();
    let words = |command: &str| command.lines().skip(2).step_by(2).collect::<Vec<_>>().join(" ");
    let is_clients = |command: &String| command.starts_with("HOT.") && !command.starts_with("HOT.SYNC");
    let logged: Vec<_> = log.split('*').map(words).filter(is_clients).collect();
    assert_eq!(logged, sent_and_logged.map(|(_, logged)| logged));
    let digest = server.digest();
    server.restart();
    assert_eq!(server.digest(), digest);
}

#[test]
fn a_log_is_replayed_as_it_was_meant() {
    let mut server = Server::stopped().clock(NOON).config("appendonly yes\nappendfsync always").started();
    server.run(
        r#"HOT.DEFINE b '{"signals": {"n": {"kind": "count", "dedup": "none"}}, "windows": {"w": {"kind": "total"}}}'"#,
    );
    server.shut_down();
    let many: String = (0..10_001).map(|n| format!(" {n}")).collect();
    let path = server.dir().join("appendonlydir/appendonly.aof.1.incr.aof");
    let mut log = fs::read_to_string(&path).unwrap();
    for line in [
        "HOT.MADD b n 1 0 u",
        "HOT.ADD b n a u ID ",
        "HOT.ADD b n a u ID ",
        "HOT.ADD b n c u VALUE 9 IMPORT",
        "HOT.ADD b n c u IMPORT",
        &format!("HOT.HIDE b{many}"),
    ] {
        log += &format!("*{}\r\n", line.split(' ').count());
        log.extend(line.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len())));
    }
    fs::write(path, log).unwrap();
    server.boot();
    server.connect().expect("HOT.TOP b 5 WITHSCORES", "['a', 1.0, 'c', 1.0]");
}

#[test]
fn a_definition_is_kept_in_its_plain_form() {
    let server = server_at_noon();
    let mut client = server.connect();
    let mut resolve = |definition: Json| {
        client.run_all(["DEL b", &format!("HOT.DEFINE b '{definition}'")]);
        client.run("HOT.INFO b JSON").json()["definition"].clone()
    };
    for (written, plain) in [
        ("24 hours", "24h"),
        ("1h30m", "90m"),
        ("1.5h", "90m"),
        ("30min", "30m"),
        ("PT1H", "1h"),
        ("P7D", "7d"),
        ("2 weeks", "2w"),
        ("120s", "120s"),
    ] {
        let signals = json!({"s": {"kind": "count", "dedup": written}});
        let resolved = resolve(json!({"lateness": written, "signals": signals}));
        assert_eq!([&resolved["lateness"], &resolved["signals"]["s"]["dedup"]], [plain, plain]);
    }
    let loose = json!({"$schema": "definition.schema.json", "version": 2.0, "timezone": "+0900", "day_starts": "4:00", "clock": "EVENT",
        "signals": {"s": {"kind": "Toggle", "timing": "First", "limit": {"events": 1e3, "per": "1m"}}, "t": {"kind": "count", "dedup": "Day"}},
        "windows": {"w": {"kind": "Calendar", "period": "DAY", "keep": 5.0, "tiers": {"by": "Score", "bounds": [1]}}}});
    let plain = json!({"version": 2, "timezone": "+09:00", "day_starts": "04:00", "clock": "event",
        "signals": {"s": {"kind": "toggle", "timing": "first", "limit": {"events": 1000, "per": "1m"}}, "t": {"kind": "count", "dedup": "day"}},
        "windows": {"w": {"kind": "calendar", "period": "day", "keep": 5, "tiers": {"by": "score", "bounds": [1]}}}});
    let resolved = resolve(loose);
    assert_eq!(
        [&resolved["timezone"], &resolved["day_starts"], &resolved["$schema"]],
        [&json!("+09:00"), &json!("04:00"), &Json::Null]
    );
    assert_eq!(resolved, resolve(plain));
    client.run(&format!("HOT.TICK b {NOON}"));
    let days = client.run("HOT.HISTORY b a");
    assert_eq!(days.items()[5].items()[0].int(), NOON - 17 * HOUR);
}

#[test]
fn a_refused_definition_names_the_cause() {
    let server = server_at_noon();
    let mut client = server.connect();
    for (text, cause) in [
        (&br#"{"lateness": "1 month"}"#[..], "no fixed length"),
        (br#"{"lateness": "P1Y"}"#, "no fixed length"),
        (br#"{"lateness": "1500ms"}"#, "whole number of seconds"),
        (br#"{"lateness": "1 hour ago"}"#, "above zero"),
        (br#"{"version": 1.5}"#, "not a whole number"),
        (br#"{"day_starts": "4:5"}"#, "HH:MM"),
        (b"// the shop\n{}", "comment"),
        (b"{\n  \"drain\": true, # for the worker\n}", "comment"),
        (b"{\"drain\": /* yes */ true}", "comment"),
        (b"{}\n// the end", "comment"),
        (b"\xff\xfe{\0}\0", "byte-order mark of UTF-16"),
        (b" \xef\xbb\xbf{}", "byte-order mark"),
    ] {
        let error = client.call(&[b"HOT.DEFINE", &b"b"[..], text]).to_string();
        assert!(error.starts_with("(error) ERR") && error.contains(cause), "{}: {error}", text.escape_ascii());
    }
    client.expect("DBSIZE", "0");
}

#[test]
fn a_refused_event_points_to_the_way_out() {
    let mut both = Protocols::defined(r#""signals": {"like": {"kind": "count", "dedup": "none"}}"#);
    for line in ["HOT.UNDO b like a u", "HOT.UNLIKE b a u"] {
        assert!(both.refuse(line, "ERR").contains("negative VALUE"));
    }
    let error = both.refuse(&format!("HOT.ADD b like a u AT {}", NOON - 2 * HOUR), "LATE");
    assert!(error.contains("one event dated in the future") && error.contains("HOT.TICK key time FORCE"), "{error}");
}
