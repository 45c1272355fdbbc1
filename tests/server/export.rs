//! Taking a board's contents out, and putting values back.

use serde_json::{Value, json};

use crate::common::{DAY, NOON, Protocols, add_many, all_new, server_at_noon};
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
        ("hour sale mug 1", "needs a calendar or total window"),
        ("ever like mug 1", "comes from its states"),
        ("day sale mug 1.001", "at most 2 decimals"),
        (&format!("day sale mug 1 AT {NOON}"), "has not begun"),
    ] {
        let error = both.refuse(&format!("HOT.IMPORT b {arguments}"), "ERR");
        assert!(error.contains(cause), "{error}");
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
