//! The numbers behind a list. Each is one call, or one line of the definition.

use crate::common::{DAY, HOUR, MINUTE, NOON, Protocols};

const TODAY: i64 = NOON - 12 * HOUR;

const SHOP: &str = r#""journal": "7d", "default_window": "day", "segments": ["country"],
    "fields": {"seller": "text", "product": "text"},
    "people": {"now": {"of": "view", "length": "2m", "step": "5s"}, "week": {"of": "view", "length": "7d", "step": "1h"}},
    "signals": {"view": {"kind": "count", "dedup": "30m"}, "sale": {"kind": "count", "dedup": "none", "decimals": 2},
        "like": {"kind": "toggle", "actors": true}, "rating": {"kind": "rating", "histogram": 1}},
    "windows": {"day": {"kind": "calendar", "period": "day", "keep": 1}, "ever": {"kind": "total"},
        "trend": {"kind": "decay", "half_life": "1h"}}"#;

/// Ann sells a shirt in two sizes, of which the small one is sold out. Bob sells a cap.
fn shop() -> Protocols {
    let mut both = Protocols::defined(SHOP);
    for line in [
        r#"SET b small TAGS 1 summer DATA {"seller":"ann","product":"shirt"} AVAILABLE 0"#,
        r#"SET b large TAGS 2 summer big DATA {"seller":"ann","product":"shirt"}"#,
        r#"SET b cap TAGS 1 sport DATA {"seller":"bob","product":"cap"}"#,
        &format!("ADD b view large fan VALUE 4 BACKFILL AT {}", NOON - DAY),
        "MADD b view 3 small u1 large u1 cap u2 IN country KR",
        "ADD b sale small u1 VALUE 90",
        "ADD b sale large u1 VALUE 10.5",
        "ADD b sale cap u2 VALUE 40",
        "LIKE b cap u2",
    ] {
        both.run(&format!("HOT.{line}"));
    }
    both
}

fn by_day(yesterday: &str, today: &str) -> String {
    format!("[[{}, {{{yesterday}}}], [{TODAY}, {{{today}}}]]", TODAY - DAY)
}

#[test]
fn totals_give_the_site_a_seller_a_tag_a_segment_or_an_item_by_day_sold_out_or_not() {
    let mut both = shop();
    let (none, four) = ("like: 0, sale: 0.0, view: 0", "like: 0, sale: 0.0, view: 4");
    for (selection, yesterday, today) in [
        ("", four, "like: 1, sale: 140.5, view: 3"),
        (r#"FILTER '.seller == $who' PARAM who '"ann"'"#, four, "like: 0, sale: 100.5, view: 2"),
        ("FILTER 'not visible'", none, "like: 0, sale: 90.0, view: 1"),
        ("TAG summer TAG big", four, "like: 0, sale: 10.5, view: 1"),
        ("IN country KR", none, "like: 0, sale: 0.0, view: 3"),
        ("ITEM cap", none, "like: 1, sale: 40.0, view: 1"),
        ("ITEM unknown", none, none),
        ("TAG unknown", none, none),
        ("IN country unknown", none, none),
    ] {
        both.expect(&format!("HOT.TOTALS b {selection}"), &by_day(yesterday, today));
    }
    both.run("HOT.ADD b view cap '' VALUE 100 IMPORT");
    both.run("HOT.DEL b small");
    both.expect("HOT.TOTALS b WINDOW ever", "[[nil, {like: 1, sale: 50.5, view: 106}]]");
    let json = both.run("HOT.TOTALS b WINDOW ever JSON").json();
    assert_eq!(json, serde_json::json!([[null, {"like": 1, "sale": 50.5, "view": 106}]]));
}

#[test]
fn a_product_keeps_the_sales_of_a_size_that_is_sold_out() {
    let mut both = shop();
    let mut products = |option: &str| {
        let groups = both.run(&format!("HOT.GROUPS b product 9 BY sale {option}"));
        Vec::from_iter(groups.items().iter().map(|group| group.pick("group score")))
    };
    assert_eq!(products(""), ["'cap' 40.0", "'shirt' 10.5"]);
    assert_eq!(products("INVISIBLE"), ["'shirt' 100.5", "'cap' 40.0"]);
    both.expect_fields("HOT.EXPLAIN b small INVISIBLE", "rank visible reasons", "1 0 []");
}

#[test]
fn one_fan_on_seven_days_does_not_outrank_five_people() {
    let mut both = Protocols::defined(SHOP);
    for day in 1..=7 {
        both.run(&format!("HOT.VIEW b obscure fan AT {}", NOON + day * DAY));
    }
    both.run("HOT.MADD b view 5 popular u1 popular u2 popular u3 popular u4 popular u5");
    both.expect("HOT.TOP b 9 WINDOW ever", "['obscure', 'popular']");
    both.expect("HOT.TOP b 9 WINDOW ever BY people.week WITHSCORES", "['popular', 5.0, 'obscure', 1.0]");
    both.expect("HOT.TOP b 9 WINDOW trend FILTER 'people.week >= 5'", "['popular']");
}

#[test]
fn people_who_keep_looking_stay_counted_though_their_views_are_duplicates() {
    let mut both = Protocols::defined(SHOP);
    for minute in 0..40 {
        both.run(&format!("HOT.MADD b view 3 cap u1 cap u2 cap u3 AT {}", NOON + minute * MINUTE));
        both.tick(NOON + minute * MINUTE + 59_000);
        both.expect_fields("HOT.GET b cap", "people", "{now: 3, week: 3}");
    }
    both.tick(NOON + 41 * MINUTE);
    both.expect_fields("HOT.GET b cap", "people values.view", "{now: 0, week: 3} 6");
}

#[test]
fn details_have_a_histogram_of_stars_after_the_people() {
    let mut both = shop();
    for (actor, stars) in [("u1", 1.0), ("u2", 4.49), ("u3", 4.5), ("u4", 5.0), ("u1", 2.0)] {
        both.run(&format!("HOT.RATE b cap {actor} {stars}"));
    }
    let details = both.run("HOT.GET b cap MOVES");
    assert_eq!(details.pick("histograms"), "{rating: [[1.0, 0], [2.0, 1], [3.0, 0], [4.0, 1], [5.0, 2]]}");
    let names = Vec::from_iter(details.entries().into_iter().map(|(name, _)| name.text()));
    assert!(names.ends_with(&["means", "people", "histograms", "previous"]), "{names:?}");
}

#[test]
fn the_actor_who_lifts_an_item_is_named_and_can_then_be_retracted() {
    let (mut both, later) = (shop(), NOON + HOUR);
    both.tick(later);
    (0..3).for_each(|_| _ = both.run("HOT.ADD b sale cap shill VALUE 15.25"));
    both.expect("HOT.ACTORS b sale cap 9", &format!("[['shill', 45.75, {later}], ['u2', 40.0, {NOON}]]"));
    both.expect("HOT.ACTORS b sale '' 1", &format!("[['u1', 100.5, {NOON}]]"));
    both.expect(&format!("HOT.ACTORS b sale '' 9 SINCE {later}"), &format!("[['shill', 45.75, {later}]]"));
    both.expect("HOT.ACTORS b view '' 1 OFFSET 1", &format!("[['u1', 2, {NOON}]]"));
    both.run("HOT.RETRACT b shill");
    both.expect("HOT.ACTORS b sale cap 9", &format!("[['u2', 40.0, {NOON}]]"));
    both.expect("HOT.ACTORS missing sale cap 9", "[]");
}

#[test]
fn each_person_plays_each_song_at_most_three_times() {
    let limit = r#""limit": {"events": 3, "per": "1d", "scope": "item"}"#;
    let mut both = Protocols::defined(&format!(
        r#""signals": {{"play": {{"kind": "count", "dedup": "none", {limit}}}, "like": {{"kind": "toggle", {limit}}}}}"#
    ));
    both.expect("HOT.MADD b play 6 hit ann hit ann hit ann hit ann other ann hit bob", "[1, 1, 1, 0, 1, 1]");
    for _ in 0..3 {
        both.expect("HOT.LIKE b hit ann", "1");
        both.expect("HOT.UNLIKE b hit ann", "1");
    }
    assert!(both.refuse("HOT.LIKE b hit ann", "LIMITED").ends_with(" on this item"));
    both.tick(NOON + DAY);
    both.expect("HOT.ADD b play hit ann", "1");
}

#[test]
fn one_clause_leaves_out_any_number_of_muted_tags() {
    let mut both = shop();
    let many = serde_json::Value::from_iter((0..500).map(|n| format!("tag-{n}")).chain(["big".into()])).to_string();
    for (muted, list) in [(&many[..], "['cap']"), ("[]", "['cap', 'large']"), (r#"[null,"sport"]"#, "['large']")] {
        both.expect(&format!("HOT.TOP b 9 FILTER '$muted not in tags' PARAM muted '{muted}'"), list);
    }
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let mut both = shop();
    for (line, cause) in [
        ("TOTALS b WINDOW trend", "trend"),
        ("TOTALS b WINDOW unknown", "unknown"),
        ("TOTALS b ITEM cap TAG sport", "ITEM"),
        ("TOTALS b ITEM cap FILTER visible", "ITEM"),
        ("TOTALS b FILTER view>1", "only item, tags, fields"),
        ("TOTALS b FILTER people.week>1", "only item, tags, fields"),
        ("TOTALS b IN planet mars", "planet"),
        ("TOTALS b CAP seller 1", "CAP"),
        ("TOP b 9 FILTER people.month>1", "month"),
        ("TOP b 9 FILTER '$muted in tags' PARAM muted [1]", "number"),
        ("ACTORS b sale cap 9 OFFSET 10001", "OFFSET"),
        ("ACTORS b sale cap 9 SINCE soon", "soon"),
        ("ACTORS b like '' 9", "only a count"),
        (&format!("ACTORS b like cap 9 SINCE {NOON}"), "SINCE"),
        (&format!("ADDPERSON b month cap ann {NOON}"), "month"),
        (&format!("ADDPERSON b week cap '' {NOON}"), "actor"),
        (&format!("ADDPERSON b week '' ann {NOON}"), "item"),
        (&format!("ADDPERSON b week cap ann {}", NOON + HOUR), "not begun"),
    ] {
        let error = both.refuse(&format!("HOT.{line}"), "ERR");
        assert!(error.contains(cause), "{line}: {error}");
    }
    both.refuse("HOT.TOTALS missing", "NOBOARD");
    both.refuse(&format!("HOT.ADDPERSON missing week cap ann {NOON}"), "NOBOARD");
}

#[test]
fn a_definition_with_a_mistake_or_a_loss_is_named_and_changes_nothing() {
    let mut both = shop();
    let more = String::from_iter(
        ["x", "y", "z"].map(|it| format!(r#""{it}": {{"of": "view", "length": "1h", "step": "1h"}}, "#)),
    );
    let limit = r#""decimals": 2, "limit": {"events": 1000001, "per": "1d", "scope": "item"}"#;
    for (right, wrong, cause) in [
        (r#""of": "view""#, r#""of": "like""#, "people.now.of"),
        (r#""of": "view""#, r#""of": "peek""#, "peek"),
        (r#""of": "view","#, "", "of"),
        (r#""step": "5s""#, r#""step": "7s""#, "people.now"),
        (r#""step": "1h""#, r#""step": "1m""#, "people.week"),
        (r#""now": "#, &format!(r#"{more}"now": "#), "people"),
        (r#""length": "7d""#, r#""length": "6d""#, "all of people 'week' (another signal, length or step)"),
        (r#""week": "#, r#""month": "#, "all of people 'week' (dropped)"),
        (r#""histogram": 1"#, r#""histogram": 0.19"#, "21"),
        (r#""histogram": 1"#, r#""histogram": 0"#, "histogram"),
        (r#""actors": true"#, r#""histogram": 1"#, "histogram"),
        (r#""decimals": 2"#, limit, "events"),
        (r#""journal""#, r#""expire_items": "soon", "journal""#, "expire_items"),
    ] {
        let error = both.refuse(&Protocols::define(&SHOP.replacen(right, wrong, 1)), "ERR");
        assert!(error.contains(cause), "{wrong}: {error}");
    }
}
