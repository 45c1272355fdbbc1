//! `HOT.TOP`, `GET`, `MGET`, `CARD` and `SCAN`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::common::{DAY, NOON, Protocols, WINDOWS, add_many, all_new, server_at_noon};

#[test]
fn top_pages_by_offset_or_from_a_place() {
    let mut both = Protocols::furnished();
    both.expect("HOT.TOP b 10", "['kettle', 'mug', 'pan']");
    both.expect("HOT.TOP b 0", "[]");
    both.expect("hot.top b 1 withscores offset 1", "['mug', 3.0]");
    both.expect("HOT.TOP b 10 OFFSET 3", "[]");
    both.expect("HOT.TOP b 10 OFFSET 9223372036854775807", "[]");
    both.expect("HOT.TOP b 10 AFTER 7 kettle", "['mug', 'pan']");
    both.expect("HOT.TOP b 10 AFTER 3 lid", "['mug', 'pan']");
    both.expect("HOT.TOP b 10 AFTER 3 mug", "['pan']");
    assert_eq!(both.run("HOT.TOP b 1 AFTER 3 mug DETAILS").items()[0].pick("item rank"), "'pan' 3");
    both.expect("HOT.CARD b", "3");
}

#[test]
fn details_have_every_field() {
    let mut both = Protocols::furnished();
    let kettle = "{item: 'kettle', score: 11.5, rank: 2, tier: 1, \
        values: {like: 1, peek: 0, rating: 4.5, trade: 1, view: 2}, standing: {like: 1, rating: 1}, \
        visible: 1, tags: ['kitchen', 'steel'], data: '{\"price\": 39}', \
        mine: {like: 1, peek: 0, rating: 4.5, trade: 0, view: 1}, means: {rating: 4.5}, people: {week: 0}}";
    let unknown = "{item: 'cup', score: 0.0, rank: nil, tier: nil, \
        values: {like: 0, peek: 0, rating: 0.0, trade: 0, view: 0}, standing: {like: 0, rating: 0}, \
        visible: 1, tags: [], data: nil, means: {rating: nil}, people: {week: 0}}";
    both.expect("HOT.GET b kettle WINDOW ever FOR ann", kettle);
    both.expect("HOT.TOP b 1 OFFSET 1 WINDOW ever FOR ann", &format!("[{kettle}]"));
    both.expect("HOT.GET b cup", unknown);
    both.expect("HOT.MGET b 2 cup cup", &format!("[{unknown}, {unknown}]"));
}

#[test]
fn json_is_the_same_reply_with_data_embedded() {
    let mut both = Protocols::furnished();
    let kettle = both.run("HOT.GET b kettle WINDOW ever FOR bob JSON").json();
    let expected = json!({
        "item": "kettle", "score": 11.5, "rank": 2, "tier": 1,
        "values": {"like": 1, "peek": 0, "rating": 4.5, "trade": 1, "view": 2}, "standing": {"like": 1, "rating": 1},
        "visible": 1, "tags": ["kitchen", "steel"], "data": {"price": 39},
        "mine": {"like": 0, "peek": 0, "rating": null, "trade": 0, "view": 1}, "means": {"rating": 4.5},
        "people": {"week": 0},
    });
    assert_eq!(kettle, expected);
    assert_eq!(both.run("HOT.MGET b 1 kettle JSON WINDOW ever FOR bob").json(), json!([expected]));
    assert_eq!(both.run("HOT.TOP b 1 OFFSET 1 JSON WINDOW ever FOR bob").json(), json!([expected]));
}

#[test]
fn ago_and_date_pick_a_kept_period() {
    let mut both = Protocols::defined(r#""windows": {"today": {"kind": "calendar", "period": "day", "keep": 2}}"#);
    both.run("HOT.VIEW b tuesday ann");
    both.run(&format!("HOT.VIEW b thursday ann AT {}", NOON + 2 * DAY));
    for (period, list) in
        [("AGO 0", "['thursday']"), ("AGO 1", "[]"), ("AGO 2", "['tuesday']"), ("DATE 2030-01-15", "['tuesday']")]
    {
        both.expect(&format!("HOT.TOP b 5 {period}"), list);
    }
    both.expect("HOT.CARD b DATE 2030-01-15", "1");
    both.expect_fields("HOT.GET b tuesday AGO 2", "rank", "1");
    for period in ["AGO 3", "DATE 2030-01-14", "DATE 2030-01-18"] {
        both.refuse(&format!("HOT.TOP b 5 {period}"), "ERR");
    }
}

#[test]
fn tags_narrow_the_list_and_its_ranks_in_every_kind_of_window() {
    let mut both = Protocols::furnished();
    both.run("HOT.SET b mug TAGS 1 kitchen");
    both.run("HOT.SET b pan TAGS 2 kitchen steel");
    for window in WINDOWS {
        both.expect(&format!("HOT.TOP b 5 WINDOW {window} TAG kitchen"), "['kettle', 'mug', 'pan']");
        both.expect(&format!("HOT.TOP b 5 WINDOW {window} TAG kitchen TAG steel OFFSET 1"), "['pan']");
        both.expect(&format!("HOT.TOP b 5 WINDOW {window} TAG garden"), "[]");
        both.expect(&format!("HOT.CARD b WINDOW {window} TAG steel"), "2");
        both.expect_fields(&format!("HOT.GET b pan WINDOW {window} TAG steel"), "rank", "2");
        both.expect_fields(&format!("HOT.GET b mug WINDOW {window} TAG steel"), "rank", "nil");
    }
}

#[test]
fn a_missing_key_reads_as_empty_or_noboard_and_stays_missing() {
    let mut both = Protocols::start();
    for (line, reply) in [
        ("HOT.TOP b 5", "[]"),
        ("HOT.TOP b 5 JSON", "'[]'"),
        ("HOT.GET b kettle", "nil"),
        ("HOT.GET b kettle JSON", "'null'"),
        ("HOT.MGET b 2 kettle mug", "[nil, nil]"),
        ("HOT.CARD b", "0"),
        ("HOT.SCAN b 0", "['0', []]"),
        ("HOT.SHOW b kettle", "0"),
        ("HOT.DEL b kettle", "OK"),
        ("HOT.FORGET b ann", "0"),
    ] {
        both.expect(line, reply);
    }
    for line in [
        &format!("HOT.TICK b {NOON}"),
        "HOT.CLEAR b today",
        "HOT.DRAIN b",
        "HOT.ACK b 1",
        "HOT.HISTORY b kettle",
        "HOT.INFO b",
    ] {
        both.refuse(line, "NOBOARD");
    }
    both.expect("DBSIZE", "0");
}

#[test]
fn scan_returns_every_item_that_stays_while_others_come_and_go() {
    let server = server_at_noon();
    let mut client = server.connect();
    add_many(&mut client, "b", "view", 0..2_000, all_new);
    client.run("HOT.HIDE b never-viewed");

    let (mut cursor, mut seen) = ("0".to_owned(), BTreeSet::new());
    for round in 0.. {
        let page = client.run(&format!("HOT.SCAN b {cursor} COUNT 100"));
        seen.extend(page.items()[1].texts().into_iter().map(String::from));
        cursor = page.items()[0].text().to_owned();
        if cursor == "0" {
            assert!(round > 1, "the scan was not in pages");
            break;
        }
        add_many(&mut client, "b", "view", 2_000 + round * 20..2_020 + round * 20, all_new);
        client.run(&format!("HOT.DEL b {}", all_new(round)[0]));
    }
    assert!((100..2_000).all(|number| seen.contains(&all_new(number)[0])));
    assert!(seen.contains("never-viewed"));
}
