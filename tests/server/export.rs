//! Taking a board's contents out, and putting values back.

use serde_json::{Value, json};

use crate::common::{DAY, HOUR, MINUTE, NOON, Protocols, add_many, all_new, server_at_noon};
use crate::support::Client;

const BOARD: &str = r#""default_window": "day", "journal": "1d",
    "signals": {"sale": {"kind": "count", "dedup": "none", "decimals": 2}, "like": {"kind": "toggle"}},
    "windows": {"day": {"kind": "calendar", "period": "day"}, "ever": {"kind": "total"},
                "hour": {"kind": "sliding", "length": "1h", "step": "1m"}}"#;

#[test]
fn rows_hold_items_states_and_blocks_with_binary_ids_in_hexadecimal() {
    let mut both = Protocols::defined(BOARD);
    let mut client = both.server.connect();
    client.call(&[b"HOT.LIKE".as_slice(), b"b", b"mug", b"\xffann"]);
    both.run("HOT.ADD b sale mug '' VALUE 19.90");
    both.run(r#"HOT.SET b mug TAGS 1 kitchen DATA '{"price": 4}' VERSION 3 FEED stock"#);
    both.run("HOT.BLOCK b troll");

    let page = client.run("HOT.EXPORT b 0 COUNT 100");
    let [cursor, rows] = page.items() else { panic!("{page}") };
    let rows: Vec<Value> = rows.items().iter().map(|row| serde_json::from_slice(row.bytes()).unwrap()).collect();
    let values = |start| json!([{"start": start, "values": {"like": 1, "sale": 19.9}}]);
    let item = json!({
        "type": "item", "item": "mug", "tags": ["kitchen"], "data": {"price": 4}, "available": 1, "hidden": 0,
        "from": null, "until": null, "version": null, "feeds": {"stock": 3}, "imported": {},
        "values": {"day": values(Some(NOON - DAY / 2)), "ever": values(None), "hour": values(None)},
    });
    let state = json!({
        "type": "state", "item": "mug", "actor": "\u{fffd}ann", "actor_hex": "ff616e6e", "signal": "like", "state": 1, "at": NOON,
    });
    assert_eq!(
        (cursor.bytes(), rows),
        (b"0".as_slice(), vec![item, json!({"type": "block", "actor": "troll"}), state])
    );
}

#[test]
fn an_import_sets_one_value_in_one_period() {
    let mut both = Protocols::defined(BOARD);
    both.refuse("HOT.IMPORT missing day sale mug 1", "NOBOARD");
    both.run("HOT.ADD b sale mug '' VALUE 2");
    for reply in ["1", "0"] {
        both.expect(&format!("HOT.IMPORT b day sale mug 19.9 AT {}", NOON - DAY), reply);
    }
    both.expect(&format!("HOT.IMPORT b day sale mug 5 AT {}", NOON - 2 * DAY), "0");
    both.expect("HOT.IMPORT b ever sale mug 7", "1");
    for (list, score) in [("AGO 1", "19.9"), ("AGO 0", "2.0"), ("WINDOW ever", "7.0"), ("WINDOW hour", "2.0")] {
        both.expect(&format!("HOT.TOP b 5 WITHSCORES {list}"), &format!("['mug', {score}]"));
    }
    both.run(&format!("HOT.TICK b {} FORCE", NOON - DAY));
    for (arguments, cause) in [
        (&*format!("hour sale mug 1 AT {NOON}"), "has not begun"),
        ("ever like mug 1", "comes from its states"),
        ("day sale mug 1.001", "at most 2 decimals"),
        (&format!("day sale mug 1 AT {NOON}"), "has not begun"),
    ] {
        let error = both.refuse(&format!("HOT.IMPORT b {arguments}"), "ERR");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn steps_and_decaying_values_come_out_as_stored_and_go_back_in() {
    let mut both = Protocols::defined(
        r#""default_window": "hour", "signals": {"sale": {"kind": "count", "dedup": "none"}},
        "windows": {"hour": {"kind": "sliding", "length": "1h", "step": "20m"}, "trend": {"kind": "decay", "half_life": "1h"},
                    "up": {"kind": "rising", "length": "1h", "baseline": "4h", "step": "1h"}}"#,
    );
    let (earlier, long_ago) = (NOON - 20 * MINUTE, NOON - DAY);
    for (arguments, reply) in [
        (format!("hour sale mug 3 AT {}", earlier + 1), "1"),
        (format!("hour sale mug 3 AT {earlier}"), "0"),
        (format!("hour sale mug 9 AT {long_ago}"), "0"),
        (format!("trend sale mug 0.1 AT {}", NOON - HOUR), "1"),
        ("trend sale mug 0.05".into(), "0"),
        ("up sale mug 5".into(), "1"),
        (format!("up sale mug 12 AT {}", NOON - HOUR), "1"),
    ] {
        both.expect(&format!("HOT.IMPORT b {arguments}"), reply);
    }
    both.expect("HOT.TOP b 5 WITHSCORES WINDOW up", "[]");
    both.expect(&format!("HOT.IMPORT b up sale jug 0 AT {long_ago}"), "0");
    for (window, score) in [("hour", "3.0"), ("trend", "0.05"), ("up", "1.0")] {
        both.expect(&format!("HOT.TOP b 5 WITHSCORES WINDOW {window}"), &format!("['mug', {score}]"));
    }

    let page = both.server.run("HOT.EXPORT b 0 COUNT 100 STEPS");
    let rows: Vec<Value> =
        page.items()[1].items().iter().map(|row| serde_json::from_slice(row.bytes()).unwrap()).collect();
    let at = |start, sale: Value| json!({"start": start, "values": {"sale": sale}});
    let values = json!({
        "hour": [at(earlier, 3.into())], "trend": [at(NOON, 0.05.into())], "up": [at(NOON - HOUR, 12.into()), at(NOON, 5.into())],
    });
    assert_eq!(rows[0]["values"], values);
    assert_eq!(rows[1..], [json!({"type": "seen", "window": "up", "signal": "sale", "since": NOON - 4 * HOUR})]);
    for value in ["1e31", "nan", &format!("1 AT {}", NOON + 1)] {
        both.refuse(&format!("HOT.IMPORT b trend sale mug {value}"), "ERR");
    }
}

#[test]
fn a_dry_run_names_the_losses_and_changes_nothing() {
    let mut both = Protocols::defined(BOARD);
    let before = both.server.run("DEBUG DIGEST");
    let reply = both.run(&format!("{} DRYRUN", Protocols::define(&BOARD.replace("\"1m\"", "\"5m\""))));
    assert!(reply.field("losses").texts()[0].contains("window 'hour'"), "{reply}");
    assert!(reply.pick("definition").contains(r#""step":"5m""#), "{reply}");
    both.expect_fields("HOT.DEFINE new {} DRYRUN", "losses", "[]");
    assert_eq!(both.server.run("DEBUG DIGEST"), before);
    both.refuse("HOT.DEFINE b {} FORCE DRYRUN", "ERR");
}

#[test]
fn a_cursor_from_before_a_reload_or_a_new_board_is_refused() {
    let server = server_at_noon();
    let mut client = server.connect();
    let fill = |client: &mut Client| add_many(client, "b", "like", 0..1_000, all_new);
    fill(&mut client);
    for walk in ["HOT.EXPORT", "HOT.SCAN"] {
        for upset in ["DEBUG RELOAD", "DEL b"] {
            let first = client.run(&format!("{walk} b 0 COUNT 300"));
            let next = format!("{walk} b {} COUNT 300", first.items()[0].text());
            assert!(!client.run(&next).items()[1].items().is_empty());
            client.run(upset);
            assert!(client.expect_error(&next, "ERR").contains("start again from 0"), "{walk} after {upset}");
            fill(&mut client);
            client.run(&format!("{walk} b 0 COUNT 300"));
            client.expect_error(&next, "ERR");
        }
    }
}
