//! `FILL`, which continues a list that has ended.

use crate::common::{DAY, NOON, Protocols};

/// Korea has cup today, and the whole board has pan and cup. All time has kettle, mug, pan, cup and jug, in that order.
fn shop() -> Protocols {
    let mut both = Protocols::defined(
        r#""segments": ["country"], "fields": {"seller": "text"}, "default_window": "today",
        "signals": {"view": {"kind": "count", "dedup": "none"}},
        "windows": {"today": {"kind": "calendar", "period": "day", "ranks": "shared"}, "ever": {"kind": "total"},
                    "trending": {"kind": "decay", "half_life": "1h"}}"#,
    );
    for (item, seller, views) in [("kettle", "ann", 9), ("mug", "bob", 8), ("jug", "cy", 1)] {
        both.run(&format!("HOT.ADD b view {item} '' VALUE {views} BACKFILL AT {} IN country KR", NOON - DAY));
        both.run(&format!(r#"HOT.SET b {item} TAGS 1 old DATA '{{"seller": "{seller}"}}'"#));
    }
    both.run("HOT.ADD b view pan '' VALUE 3 IN country US");
    both.run("HOT.ADD b view cup '' VALUE 2 IN country KR");
    both.run(r#"HOT.SET b cup DATA '{"seller": "ann"}'"#);
    both
}

#[test]
fn each_window_adds_the_items_that_are_not_listed_yet() {
    let mut both = shop();
    for (options, list) in [
        ("9 IN country KR FILL today FILL ever", "['cup', 'pan', 'kettle', 'mug', 'jug']"),
        ("9 IN country KR FILL ever FILL today", "['cup', 'kettle', 'mug', 'pan', 'jug']"),
        ("9 IN country none FILL today FILL today", "['pan', 'cup']"),
        ("2 IN country KR FILL today FILL ever OFFSET 1", "['pan', 'kettle']"),
        ("9 FILL ever OFFSET 10000", "[]"),
        ("1 FILL ever", "['pan']"),
    ] {
        both.expect(&format!("HOT.TOP b {options}"), list);
    }
    both.tick(NOON + DAY);
    both.expect("HOT.TOP b 2", "[]");
    both.expect("HOT.TOP b 2 FILL ever", "['kettle', 'mug']");
    both.expect("HOT.TOP missing 2 FILL ever", "[]");
}

#[test]
fn filters_and_caps_go_across_the_lists_and_the_other_options_are_the_first_one_s() {
    let mut both = shop();
    for (options, list) in [
        ("TAG old FILL ever", "['kettle', 'mug', 'jug']"),
        ("FILTER 'view > 2' FILL ever", "['pan', 'kettle', 'mug']"),
        ("CAP seller 1 FILL ever", "['pan', 'cup', 'mug', 'jug']"),
        ("AGO 1 BY '1 / view' FILL today", "['jug', 'mug', 'kettle', 'pan', 'cup']"),
    ] {
        both.expect(&format!("HOT.TOP b 9 {options}"), list);
    }
}

#[test]
fn details_are_those_of_the_item_s_own_list_and_end_with_its_number() {
    let mut both = shop();
    both.run("HOT.ADD b view cup '' IN country US");
    let page = both.run("HOT.TOP b 4 FILL today FILL ever DETAILS");
    let rows = Vec::from_iter(page.items().iter().map(|row| row.pick("item rank score filled")));
    assert_eq!(rows, ["'cup' 1 3.0 0", "'pan' 2 3.0 0", "'kettle' 3 9.0 2", "'mug' 4 8.0 2"]);
    let page = both.run("HOT.TOP b 4 FILL ever FOR ann");
    assert!(page.items().iter().all(|row| row.entries().last().unwrap().0.text() == "filled"), "{page}");
}

#[test]
fn a_mistake_is_refused_even_if_the_first_list_fills_the_page() {
    let mut both = shop();
    for (options, cause) in [
        ("FILL never", "never"),
        ("FILL ever FILL ever FILL ever FILL ever", "FILL"),
        ("FILL ever WITHSCORES", "WITHSCORES"),
        ("FILL ever MOVES", "MOVES"),
        ("FILL ever AFTER 1 cup", "AFTER"),
        ("FILL ever AROUND cup", "AROUND"),
        ("FILL ever OFFSET 10001", "OFFSET"),
        ("FILL trending FILTER 'view > 0'", "decay"),
    ] {
        for command in ["HOT.TOP b 1", "HOT.BTOP b 0 0 1"] {
            let error = both.refuse(&format!("{command} {options}"), "ERR");
            assert!(error.contains(cause), "{options}: {error}");
        }
    }
}

#[test]
fn an_etag_covers_only_the_names_if_any_window_decays() {
    let mut both = shop();
    let etags = |both: &mut Protocols| {
        ["ever", "trending"]
            .map(|window| both.run(&format!("HOT.BTOP b 0 0 1 DETAILS FILL {window}")).items()[0].clone())
    };
    let before = etags(&mut both);
    both.run("HOT.ADD b view pan ''");
    let after = etags(&mut both);
    assert!(after[0] != before[0] && after[1] == before[1], "{before:?}, then {after:?}");
}
