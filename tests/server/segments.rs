//! Segments: a list for each country, city or device, from one event.

use serde_json::{Value, json};

use crate::common::{DAY, HOUR, NOON, Protocols, WINDOWS};

const BOARD: &str = r#""segments": ["country", "device"], "journal": "7d", "default_window": "today",
    "fields": {"seller": "text"},
    "signals": {"view": {"kind": "count", "dedup": "day"}, "like": {"kind": "toggle", "weight": 2},
                "rating": {"kind": "rating"}},
    "windows": {"today": {"kind": "calendar", "period": "day"}, "ever": {"kind": "total"},
                "hour": {"kind": "sliding", "length": "1h", "step": "20m"},
                "trending": {"kind": "decay", "half_life": "1h"},
                "rising": {"kind": "rising", "length": "1h", "baseline": "4h", "step": "1h"}}"#;

/// Korea has mug 2 and kettle 1. The US has kettle 3. The whole board has kettle 4, mug 2 and pan 1.
fn shop() -> Protocols {
    let mut both = Protocols::defined(BOARD);
    both.run("HOT.MADD b view 3 mug ann mug bob kettle ann IN country KR IN device ios");
    both.run("HOT.VIEW b kettle cy IN country US");
    both.run("HOT.LIKE b kettle cy IN device ios IN country US");
    both.run("HOT.VIEW b pan cy IN country ''");
    both
}

#[test]
fn an_event_counts_once_on_the_board_and_in_each_of_its_segments_in_every_window() {
    let mut both = shop();
    both.expect("HOT.VIEW b mug ann IN country US", "0");
    for window in WINDOWS {
        for (segment, list) in [
            ("country KR", "['mug', 2.0, 'kettle', 1.0]"),
            ("country US", "['kettle', 3.0]"),
            ("device ios", "['kettle', 3.0, 'mug', 2.0]"),
            ("device KR", "[]"),
            ("country ''", "['kettle', 4.0, 'mug', 2.0, 'pan', 1.0]"),
        ] {
            both.expect(&format!("HOT.TOP b 9 WITHSCORES WINDOW {window} IN {segment}"), list);
        }
    }
}

#[test]
fn a_mistake_gets_an_error_that_names_it_and_the_event_counts_nowhere() {
    let mut both = shop();
    let oversized = format!("IN country {}", "x".repeat(513));
    for command in [
        "VIEW b cup zoe",
        "LIKE b cup zoe",
        "UNLIKE b kettle cy",
        "RATE b cup zoe 3",
        "ADD b view cup zoe BACKFILL",
        "MADD b view 2 cup zoe jug zoe",
        &format!("REPLAY b 0 1 1 {NOON} view cup zoe ''"),
    ] {
        for (segments, cause) in
            [("IN planet Mars", "planet"), ("IN country KR IN country ''", "country"), (&oversized, "512")]
        {
            let error = both.refuse(&format!("HOT.{command} IN device ios {segments}"), "ERR");
            assert!(error.contains(cause), "{command} {segments}: {error}");
        }
    }
    for command in ["TOP b 5", "GET b mug", "CARD b", "EXPLAIN b mug", "HISTORY b mug", "IMPORT b today view mug 1"] {
        for (segments, cause) in
            [("IN planet ''", "planet"), ("IN country KR IN device ios", "IN"), (&oversized, "512")]
        {
            let error = both.refuse(&format!("HOT.{command} {segments}"), "ERR");
            assert!(error.contains(cause), "{command} {segments}: {error}");
        }
    }
    for (command, cause) in [
        ("LIKE b cup zoe IMPORT IN country KR", "IMPORT"),
        ("LIKE b cup zoe STANDSIN country KR", "STANDSIN"),
        ("RATE b cup zoe 3 IMPORT STANDSIN country KR", "STANDSIN"),
        ("GROUPS b country 5 IN device ios", "IN"),
        ("TOP b 5 WINDOW trending FILTER overall.view>1", "decay"),
        ("TOP b 5 BY overall.sale", "sale"),
        ("VIEW missing cup zoe IN country KR", "country"),
    ] {
        let error = both.refuse(&format!("HOT.{command}"), "ERR");
        assert!(error.contains(cause), "{command}: {error}");
    }
    both.expect(&format!("HOT.VIEW b cup zoe IN country {}", "x".repeat(512)), "1");
}

#[test]
fn a_definition_takes_up_to_eight_names_that_are_not_its_fields() {
    let mut both = Protocols::start();
    let eight = r#""a", "b", "c", "d", "e", "f", "g", "h""#;
    for names in [&*format!(r#"{eight}, "i""#), r#""a", "a""#, r#""tags""#, r#""seller""#, r#""9a""#, r#""""#, "1"] {
        let line = format!(r#"HOT.DEFINE b '{{"fields": {{"seller": "text"}}, "segments": [{names}]}}'"#);
        assert!(both.refuse(&line, "ERR").contains("segments"), "{names}");
    }
    both.expect(&format!(r#"HOT.DEFINE b '{{"segments": [{eight}]}}'"#), "OK");
}

#[test]
fn removing_a_name_needs_force_and_it_comes_back_empty() {
    let mut both = shop();
    let with = |names| Protocols::define(&BOARD.replace(r#"["country", "device"]"#, names));
    both.run(&with(r#"["device", "city", "country"]"#));
    assert_eq!(
        both.server.run("HOT.INFO b JSON").json()["definition"]["segments"],
        json!(["device", "city", "country"])
    );
    both.expect("HOT.TOP b 9 IN country KR", "['mug', 'kettle']");

    let without = with(r#"["device", "city"]"#);
    assert!(both.refuse(&without, "ERR").contains("all of segment 'country' (dropped)"));
    both.run(&format!("{without} FORCE"));
    both.refuse("HOT.TOP b 9 IN country US", "ERR");
    both.run(&with(r#"["country", "device", "city"]"#));
    both.expect("HOT.GROUPS b country 9 WINDOW ever", "[]");
    both.run("HOT.UNLIKE b kettle cy");
    both.expect_fields("HOT.GET b kettle IN country US", "values.like", "0");
    both.expect("HOT.TOP b 9 WITHSCORES IN device ios", "['mug', 2.0, 'kettle', 1.0]");
}

#[test]
fn every_kind_of_undo_goes_to_the_segments_of_the_switch_on() {
    for undo in [
        &["UNLIKE b kettle cy IN country KR"][..],
        &["FORGET b cy"],
        &["RETRACT b cy SIGNAL like"],
        &["MERGE b cy dee", "UNLIKE b kettle dee"],
        &["LIKE b kettle dee", "MERGE b cy dee"],
    ] {
        let mut both = shop();
        undo.iter().for_each(|command| _ = both.run(&format!("HOT.{command}")));
        for window in ["today", "hour", "ever"] {
            for segment in ["country US", "country KR", "device ios"] {
                let read = format!("HOT.GET b kettle WINDOW {window} IN {segment}");
                assert_eq!(both.run(&read).pick("values.like values.view"), "0 1", "{read}, after {undo:?}");
            }
        }
    }
}

#[test]
fn an_item_keeps_its_own_ratings_and_visibility_but_is_listed_only_where_it_has_events() {
    let mut both = shop();
    both.run("HOT.RATE b pan ann 5 IN country KR");
    both.run("HOT.RATE b kettle ann 4 IN country US");
    both.run("HOT.ADD b view mug '' VALUE 100 IMPORT");
    both.expect("HOT.TOP b 9 WINDOW ever WITHSCORES ALL IN country KR", "['kettle', 5.0, 'mug', 2.0]");
    both.expect_fields("HOT.GET b kettle IN country KR FOR cy", "values.like standing.like mine.like", "0 1 1");
    both.expect_fields("HOT.EXPLAIN b pan WINDOW ever IN country KR", "score rank reasons", "5.0 nil ['absent']");
    both.run("HOT.HIDE b mug");
    both.expect("HOT.TOP b 9 IN country KR", "['kettle']");
}

#[test]
fn overall_is_the_value_on_the_whole_board() {
    let mut both = shop();
    both.expect("HOT.TOP b 9 WITHSCORES IN country KR BY 'view / overall.view'", "['mug', 1.0, 'kettle', 0.5]");
    both.run("HOT.MADD b view 6 mug 1 mug 2 mug 3 mug 4 mug 5 mug 6");
    both.expect("HOT.TOP b 9 WITHSCORES IN country KR BY 'view / overall.view'", "['kettle', 0.5, 'mug', 0.25]");
    both.expect(r#"HOT.CARD b FILTER 'overall["view"] == view'"#, "3");

    let mut both = Protocols::defined(r#""signals": {"overall": {"kind": "count", "dedup": "none"}}"#);
    both.run("HOT.ADD b overall mug '' VALUE 3");
    both.expect("HOT.TOP b 1 WITHSCORES BY 'overall * overall.overall'", "['mug', 9.0]");
}

#[test]
fn groups_by_segment_are_made_of_each_value_s_list() {
    let mut both = shop();
    both.expect(
        "HOT.GROUPS b country 9 TOP 1",
        "[{group: 'KR', score: 3.0, items: 2, top: ['mug']}, {group: 'US', score: 3.0, items: 1, top: ['kettle']}]",
    );
    both.expect(r#"HOT.GROUPS b country 9 FILTER 'item == "mug"'"#, "[{group: 'KR', score: 2.0, items: 1, top: []}]");
    let error = both.refuse("HOT.TOP b 9 CAP seller 1 GROUPBY country MERGEABLE 0", "ERR");
    assert!(error.starts_with("ERR a split board") && error.contains("CAP"), "{error}");
}

#[test]
fn a_name_that_is_added_later_has_seen_only_the_baseline_since_then() {
    let mut both = Protocols::defined(&BOARD.replace(r#""country", "device""#, r#""country""#));
    both.run("HOT.VIEW b pan ann");
    both.tick(NOON + 3 * HOUR);
    both.run(&Protocols::define(BOARD));
    let views = |both: &mut Protocols, actors: std::ops::Range<u32>| {
        actors.for_each(|actor| _ = both.run(&format!("HOT.VIEW b mug {actor} IN country KR IN device ios")));
    };
    views(&mut both, 0..3);
    both.tick(NOON + 4 * HOUR);
    views(&mut both, 3..8);
    // Three views in four hours make 0.75 expected, and in one hour they make 3.
    both.expect_fields("HOT.GET b mug WINDOW rising IN country KR", "score", "3.212698");
    both.expect_fields("HOT.GET b mug WINDOW rising IN device ios", "score", "1.0");
    both.run(&format!("HOT.IMPORT b rising view any 0 AT {} IN device any", NOON - DAY));
    both.expect_fields("HOT.GET b mug WINDOW rising IN device ios", "score", "3.212698");
}

#[test]
fn an_export_carries_segments_and_imports_bring_them_back() {
    let mut both = shop();
    let rows = |both: &Protocols, key: &str| {
        let page = both.server.run(&format!("HOT.EXPORT {key} 0 COUNT 1000"));
        let (cursor, rows) = (page.items()[0].text(), page.items()[1].items());
        assert_eq!(cursor, "0");
        Vec::<Value>::from_iter(rows.iter().map(|row| row.json()))
    };
    let exported = rows(&both, "b");
    let types = Vec::from_iter(exported.iter().map(|row| row["type"].as_str().unwrap()));
    assert_eq!(types, ["item", "item", "item", "state", "segment", "segment", "segment", "segment", "segment"]);
    let remembered = json!([{"segment": "country", "value": "US"}, {"segment": "device", "value": "ios"}]);
    assert_eq!(exported[3]["segments"], remembered);
    let american = exported.iter().find(|row| row["value"] == "US").unwrap();
    assert_eq!(american["values"]["today"], json!([{"start": NOON - DAY / 2, "values": {"like": 1, "view": 1}}]));

    both.run(&Protocols::define(BOARD).replacen(" b ", " copy ", 1));
    both.run(&format!("HOT.TICK copy {NOON}"));
    both.run("HOT.LIKE copy kettle cy IMPORT STANDSIN country US STANDSIN device ios");
    both.run("HOT.IMPORT copy ever view kettle 1 IN country US");
    both.expect("HOT.TOP copy 9 WINDOW ever WITHSCORES IN country US", "['kettle', 3.0]");
    both.expect("HOT.TOP copy 9 WINDOW ever WITHSCORES", "['kettle', 2.0]");
    both.run("HOT.UNLIKE copy kettle cy");
    both.expect_fields("HOT.GET copy kettle IN device ios", "values.like", "-1");
}

#[test]
fn a_board_without_segments_shows_nothing_of_them() {
    let mut both = Protocols::furnished();
    for read in ["INFO b JSON", "EXPORT b 0 COUNT 1000 STEPS", "TOP b 9 JSON", "EXPLAIN b pan JSON"] {
        let reply = both.server.run(&format!("HOT.{read}")).to_string();
        assert!(reply.contains("pan") || reply.contains("memory_by"), "{reply}");
        assert!(!reply.contains("segment") && !reply.contains("filled"), "{reply}");
    }
    both.refuse("HOT.VIEW b kettle zoe IN country KR", "ERR");
}

#[test]
fn a_board_that_has_dropped_its_segments_is_the_same_as_one_that_never_had_any() {
    let (mut had, plain) = (shop(), BOARD.replace(r#""country", "device""#, ""));
    had.run(&format!("{} FORCE", Protocols::define(&plain)));
    let mut never = Protocols::defined(&plain.replace(r#""segments": [],"#, ""));
    for event in ["MADD b view 3 mug ann mug bob kettle ann", "VIEW b kettle cy", "LIKE b kettle cy", "VIEW b pan cy"] {
        never.run(&format!("HOT.{event}"));
    }
    // Any redefinition stores how late an event may be, so this board gets one too.
    never.run(&Protocols::define(&plain.replace(r#""weight": 2"#, r#""weight": 3"#)));
    never.run(&Protocols::define(&plain));
    assert_eq!(had.server.digest(), never.server.digest());
}
