//! A board that is one shard of a split board.

use crate::common::Protocols;

// The CRC-32 of these ids is 0, 1, 2 and 3, modulo 4.
const IDS: [&str; 4] = ["d", "b", "e", "a"];

fn shard(index: u32, of: u32) -> String {
    format!(r#""shard": {{"index": {index}, "of": {of}}}"#)
}

#[test]
fn it_refuses_every_write_that_names_an_item_of_another_shard() {
    let mut both = Protocols::defined(&format!(r#"{}, "windows": {{"w": {{"kind": "total"}}}}"#, shard(1, 4)));
    let writes = [
        "VIEW b ? ann",
        "LIKE b ? ann",
        "UNLIKE b ? ann",
        "ADD b view ? '' VALUE 4 IMPORT",
        "IMPORT b w view ? 4",
        "SET b ? AVAILABLE 0",
        "HIDE b b ?",
        "SHOW b b ?",
        "DEL b b ?",
    ];
    for write in writes.map(|write| format!("HOT.{write}")) {
        both.run(&write.replace('?', IDS[1]));
        assert!(both.refuse(&write.replace('?', IDS[3]), "ERR").contains("shard 3 of 4"), "{write}");
    }
    let outcomes = both.run(&format!("HOT.MADD b view 2 {} zoe {} zoe OUTCOMES", IDS[0], IDS[1]));
    assert!(outcomes.texts()[0].starts_with("ERR") && outcomes.texts()[1] == "counted", "{outcomes}");
}

#[test]
fn it_keeps_its_place_while_it_has_items() {
    let mut both = Protocols::defined(&shard(1, 4));
    both.run(&format!("HOT.VIEW b {} ann", IDS[1]));
    for other in [shard(1, 2), shard(1, 8)] {
        assert!(both.refuse(&format!("{} FORCE", Protocols::define(&other)), "ERR").contains("holds items"));
    }
    both.expect(&Protocols::define(r#""lateness": "2h""#), "OK");
    both.refuse(&format!("HOT.VIEW b {} ann", IDS[0]), "ERR");
}

#[test]
fn a_board_becomes_a_shard_only_if_its_items_belong() {
    let mut both = Protocols::defined(r#""lateness": "1h""#);
    both.run(&format!("HOT.MADD b view 2 {} ann {} ann", IDS[0], IDS[2]));
    assert!(both.refuse(&Protocols::define(&shard(0, 4)), "ERR").contains("belongs to shard 2 of 4"));
    both.expect(&Protocols::define(&shard(0, 2)), "OK");
}

#[test]
fn a_limit_must_say_that_it_is_for_each_shard() {
    let mut both = Protocols::start();
    let limited = |scope| {
        let signal = format!(r#"{{"kind": "count", "dedup": "day", "limit": {{"events": 10, "per": "1m"{scope}}}}}"#);
        Protocols::define(&format!(r#"{}, "signals": {{"view": {signal}}}"#, shard(0, 16)))
    };
    assert!(both.refuse(&limited(""), "ERR").contains(r#""scope": "shard""#));
    both.expect(&limited(r#", "scope": "shard""#), "OK");
}
