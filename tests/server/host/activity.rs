//! `HOT.ITEMS`, `HOT.ACTORS`, and the times of states.

use crate::common::{DAY, HOUR, NOON, Protocols, add_many, server_at_noon};
use crate::support::wait_until;

fn site(journal: &str, actors: bool) -> String {
    format!(
        r#"{journal} "fields": {{"price": "number"}}, "signals": {{"view": {{"kind": "count", "dedup": "none"}},
            "like": {{"kind": "toggle", "actors": {actors}}}, "rating": {{"kind": "rating", "actors": {actors}}}}}"#
    )
}

const JOURNAL: &str = r#""journal": "1d","#;

#[test]
fn items_come_newest_first_then_by_id_and_undated_last() {
    let mut both = Protocols::defined(&site(JOURNAL, false));
    both.run("HOT.MADD b like 2 undated ann also-undated ann IMPORT");
    both.run("HOT.MADD b like 3 mug ann cup ann gone ann");
    both.run(&format!("HOT.LIKE b late ann AT {}", NOON - HOUR));
    both.run(&format!("HOT.LIKE b kettle ann AT {}", NOON + 1));
    for line in ["UNLIKE b gone ann", "LIKE b cup bob", "HIDE b mug", r#"SET b kettle DATA {"price":9}"#] {
        both.run(&format!("HOT.{line}"));
    }
    both.expect("HOT.ITEMS b like ann 9 INVISIBLE", "['kettle', 'cup', 'mug', 'late', 'also-undated', 'undated']");
    both.expect("HOT.ITEMS b like ann 2 OFFSET 1", "['cup', 'late']");
    both.expect("HOT.ITEMS b like ann 9 FILTER '.price < $most or score > 1' PARAM most 10", "['kettle', 'cup']");
    let details = both.run("HOT.ITEMS b like ann 5 FILTER item!=\"cup\" DETAILS INVISIBLE");
    let rows = Vec::from_iter(details.items().iter().map(|row| row.pick("rank mine.like at")));
    let expected = [format!("2 1 {}", NOON + 1), format!("nil 1 {NOON}"), format!("3 1 {}", NOON - HOUR)];
    assert_eq!(rows, [&expected[..], &["nil 1 nil".into(), "nil 1 nil".into()]].concat());
    both.expect("HOT.ITEMS b like nobody 9 JSON", "'[]'");
    both.expect("HOT.ITEMS missing like ann 9", "[]");
}

#[test]
fn hidden_and_embargoed_items_are_left_out_but_sold_out_and_ended_ones_stay() {
    let mut both = Protocols::defined(&site(JOURNAL, false));
    for signal in ["like", "view"] {
        both.run(&format!("HOT.MADD b {signal} 4 hidden ann embargoed ann sold ann ended ann"));
    }
    both.run("HOT.HIDE b hidden");
    both.run(&format!(r#"HOT.SET b embargoed DATA {{"price":9}} FROM {}"#, NOON + HOUR));
    both.run("HOT.SET b sold AVAILABLE 0");
    both.run(&format!("HOT.SET b ended UNTIL {NOON}"));
    for signal in ["like", "view"] {
        let details = both.run(&format!("HOT.ITEMS b {signal} ann 9 JSON")).json();
        assert_eq!(Vec::from_iter(details.as_array().unwrap().iter().map(|row| &row["item"])), ["ended", "sold"]);
    }
    both.tick(NOON + HOUR);
    both.expect("HOT.ITEMS b like ann 9", "['embargoed', 'ended', 'sold']");
}

#[test]
fn recently_viewed_goes_by_the_latest_gain_within_the_journal() {
    let mut both = Protocols::defined(&site(JOURNAL, false));
    both.run("HOT.MADD b view 2 mug ann kettle ann");
    both.tick(NOON + HOUR);
    for event in ["mug ann", "kettle ann VALUE -1", "pan ann VALUE 5 IMPORT", "pan ''"] {
        both.run(&format!("HOT.ADD b view {event}"));
    }
    both.tick(NOON + DAY - 1);
    both.expect("HOT.ITEMS b view ann 9", "['mug', 'kettle']");
    both.tick(NOON + DAY);
    both.expect("HOT.ITEMS b view ann 9", "['mug']");

    both.run(&Protocols::define(&site(r#""journal": "7d","#, false)));
    both.run(&format!("HOT.VIEW b cup ann AT {NOON} BACKFILL"));
    both.expect("HOT.ITEMS b view ann 9", "['mug', 'cup']");
    both.run(&format!("{} FORCE", Protocols::define(&site("", false))));
    assert!(both.refuse("HOT.ITEMS b view ann 9", "ERR").contains("needs a journal"));
}

#[test]
fn actors_come_with_their_states_and_times() {
    let (mut both, uuid) = (Protocols::defined(&site("", false)), "123e4567-e89b-12d3-a456-426614174000");
    both.run("HOT.RATE b kettle before 2");
    assert!(both.refuse("HOT.ACTORS b rating kettle 9", "ERR").contains(r#""actors": true"#));
    both.expect(&Protocols::define(&site("", true)), "OK");
    for event in ["zoe 5", &format!("{uuid} 4.5"), "ann 1", "gone 1"] {
        both.run(&format!("HOT.RATE b kettle {event}"));
    }
    both.run("HOT.UNDO b rating kettle gone");
    both.run(&format!("HOT.RATE b kettle zoe 3 AT {}", NOON + 1));
    both.expect(
        "HOT.ACTORS b rating kettle 9",
        &format!(
            "[['zoe', 3.0, {}], ['{uuid}', 4.5, {NOON}], ['ann', 1.0, {NOON}], ['before', 2.0, {NOON}]]",
            NOON + 1
        ),
    );
    both.run("HOT.RATE b kettle imported 2 IMPORT");
    both.expect("HOT.ACTORS b rating kettle 1 OFFSET 4 JSON", r#"'[["imported",2,null]]'"#);
    assert!(both.refuse("HOT.ACTORS b view kettle 9", "ERR").contains("journal"));
    both.expect("HOT.ACTORS missing like kettle 9", "[]");

    both.run(&Protocols::define(&site("", false)));
    both.run(&Protocols::define(&site("", true)));
    both.expect("HOT.ACTORS b rating kettle 1", &format!("[['zoe', 3.0, {}]]", NOON + 1));
}

#[test]
fn an_import_dates_a_state_once_and_moves_nothing_else() {
    let (mut both, long_ago) = (Protocols::defined(&site("", true)), NOON - 900 * DAY);
    both.expect("HOT.LIKE b kettle ann IMPORT", "1");
    both.expect(&format!("HOT.LIKE b kettle ann IMPORT AT {long_ago}"), "0");
    both.expect(&format!("HOT.MADD b like 2 kettle ann kettle bob IMPORT AT {}", NOON + DAY), "[0, 1]");
    both.expect("HOT.ACTORS b like kettle 9", &format!("[['bob', 1, {}], ['ann', 1, {long_ago}]]", NOON + DAY));
    both.expect("HOT.TICK b", &NOON.to_string());
    both.expect("HOT.TOP b 9", "[]");
    assert!(both.refuse(&format!("HOT.VIEW b kettle ann IMPORT AT {long_ago}"), "ERR").contains("BACKFILL"));
}

#[test]
fn many_actors_and_many_items_are_put_in_order_in_slices() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(&Protocols::define(&site("", false)));
    add_many(&mut client, "b", "like", 0..60_000, |number| ["kettle".into(), format!("fan-{number:05}")]);
    add_many(&mut client, "b", "like", 0..60_000, |number| [format!("item-{number:05}"), "bot".into()]);
    let replies = client.run_all([&Protocols::define(&site("", true)), "HOT.ACTORS b like kettle 1 OFFSET 59999"]);
    assert_eq!(replies[1].to_string(), "[['fan-59999', 1, 0]]");
    client.expect("HOT.ITEMS b like bot 2", "['item-00000', 'item-00001']");
    assert_eq!(server.info_number("hot_sliced_reads"), 2);
    client.run_all(["HOT.UNLIKE b item-00000 bot", &format!("HOT.LIKE b kettle bot AT {NOON}")]);
    client.expect("HOT.ITEMS b like bot 2", "['kettle', 'item-00001']");
    client.expect("HOT.ITEMS b like bot 2 OFFSET 59999", "['item-59999']");

    let memory = || server.run("MEMORY USAGE b").int();
    let with_actors = memory();
    client.run(&Protocols::define(&site("", false)));
    wait_until("the memory is given back", || memory() < with_actors - 60_000 * 80);
}

#[test]
fn an_undated_item_stays_listed_while_a_deleted_one_is_swept_away() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(&Protocols::define(&site(JOURNAL, false)));
    client.run_all(["HOT.LIKE b undated ann IMPORT", "HOT.LIKE b gone ann", "HOT.LIKE b dated ann"]);
    add_many(&mut client, "b", "like", 0..20_000, |number| ["gone".into(), number.to_string()]);
    // Each write moves the sweep on a little, and no timer can finish it in between.
    let turns = (0..3_000).flat_map(|turn| [format!("HOT.VIEW b other {turn}"), "HOT.ITEMS b like ann 9".into()]);
    let script = ["MULTI".into(), "HOT.DEL b gone".into()].into_iter().chain(turns).chain(["EXEC".into()]);
    let replies = client.run_all(script).pop().unwrap();
    assert!(replies.items().iter().skip(2).step_by(2).all(|list| list.to_string() == "['dated', 'undated']"));
    wait_until("the item is gone", || server.run("HOT.INFO b").field("actors").int() < 4_000);
}
