//! Declared fields, `PATCH` and `FEED`.

use crate::common::{Protocols, add_many, all_new, server_at_noon};

const FIELDS: &str = r#""fields": {"price": "number", "seller": "text", "published": "time", "sale": "Boolean"}"#;

/// What the field of the board's one item reads as. Empty for null.
fn value_of(both: &mut Protocols, field: &str) -> String {
    let groups = both.run(&format!("HOT.GROUPS b {field} 5 ALL"));
    groups.items().iter().map(|group| group.field("group").to_string()).collect()
}

#[test]
fn each_type_takes_its_spellings_and_refuses_the_rest_by_name() {
    let mut both = Protocols::defined(FIELDS);
    let longest = format!("\"{}\"", "x".repeat(512));
    for (field, json, value) in [
        ("price", "1.50", "1.5"),
        ("price", "-0", "0.0"),
        ("price", "null", ""),
        ("seller", r#""\u0061nn""#, "'ann'"),
        ("seller", &longest, &longest.replace('"', "'")),
        ("published", "1894708800000.9", "1894708800000.0"),
        ("published", r#""2030-01-15 21:00+09:00""#, "1894708800000.0"),
        ("published", r#""2030-01-15""#, "1894665600000.0"),
        ("published", r#""1969-12-31""#, "-86400000.0"),
        ("published", r#""9999-12-31T23:59:59Z""#, "253402300799000.0"),
        ("sale", "true", "1.0"),
        ("sale", "0", "0.0"),
    ] {
        both.expect(&format!(r#"HOT.SET b a DATA '{{"{field}": {json}, "other": [1]}}'"#), "1");
        assert_eq!(value_of(&mut both, field), value, "{json}");
    }
    for (field, json) in [
        ("price", r#""12""#),
        ("price", "true"),
        ("price", "[1]"),
        ("seller", "7"),
        ("seller", &longest.replacen('x', "xx", 1)),
        ("published", "1894708800"),
        ("published", r#""2030-01-15T12:00:00""#),
        ("published", r#""15/01/2030""#),
        ("sale", "2"),
        ("sale", r#""true""#),
    ] {
        for option in ["DATA", "PATCH"] {
            let error = both.refuse(&format!(r#"HOT.SET b a TAGS 1 new {option} '{{"{field}": {json}}}'"#), "ERR");
            assert!(error.contains(&format!("field '{field}'")), "{error}");
        }
    }
    both.expect(r#"HOT.SET b a DATA '[{"price": "no object"}]'"#, "1");
    assert_eq!(value_of(&mut both, "price"), "");
}

#[test]
fn a_definition_takes_sixteen_with_plain_names() {
    let mut both = Protocols::start();
    let with = |names: &[String]| {
        let fields: Vec<_> = names.iter().map(|name| format!(r#""{name}": "text""#)).collect();
        Protocols::define(&format!(r#""fields": {{{}}}"#, fields.join(",")))
    };
    let names: Vec<_> = (0..17).map(|n| format!("_{n:031}")).collect();
    both.expect(&with(&names[..16]), "OK");
    assert!(both.refuse(&with(&names), "ERR").contains("16"));
    for name in ["", "tags", "9a", "a-b", "a.b", &"x".repeat(33)] {
        assert!(both.refuse(&with(&[name.into()]), "ERR").contains("fields"), "{name}");
    }
    assert!(both.refuse(&Protocols::define(r#""fields": {"a": "string"}"#), "ERR").contains("text"));
}

#[test]
fn new_fields_apply_at_once_to_all_the_data_of_a_big_board() {
    let server = server_at_noon();
    let (mut client, replica) = (server.connect(), server.replica());
    add_many(&mut client, "b", "view", 0..30_000, all_new);
    let size = |n: u32| if n.is_multiple_of(3) { r#""XL""#.into() } else { n.to_string() };
    client.run_all((0..30_000).map(|n| format!(r#"HOT.SET b {} DATA {{"size":{}}}"#, all_new(n)[0], size(n))));
    let define = |kind: &str| format!(r#"HOT.DEFINE b '{{"fields": {{"size": "{kind}"}}}}'"#);
    let count = "HOT.CARD b FILTER .size!=null";
    assert_eq!(client.run_all([&define("number"), count])[1].int(), 20_000);
    assert_eq!(client.run_all([&define("text"), "MULTI", count, "EXEC"])[3].to_string(), "[10000]");
    replica.assert_mirrors(&server);
    assert_eq!(replica.run(count).int(), 10_000);

    // Only the fields that a patch names are checked.
    client.expect(r#"HOT.SET b item-0000001 PATCH {"colour":1}"#, "1");
    client.run("HOT.DEFINE b {}");
    assert!(client.expect_error(count, "ERR").contains("unknown field 'size'"));
}

#[test]
fn a_patch_merges_as_the_rfc_says_and_keeps_order_and_spelling() {
    let mut both = Protocols::defined(FIELDS);
    for (old, patch, new) in [
        (
            r#"{"z": 1.50, "a": {"y": 1E2, "x": [ 1, "a b" ]}}"#,
            r#"{"m": 2.0, "a": {"y": null}}"#,
            r#"'{"z":1.50,"a":{"x":[1,"a b"]},"m":2.0}'"#,
        ),
        (r#"{"a": null, "b": "\" \\"}"#, r#"{"c": {"d": null}}"#, r#"'{"a":null,"b":"\" \\","c":{}}'"#),
        (r#"{"a": 1, "b": 2, "a": 3}"#, r#"{"\u0062": [null]}"#, r#"'{"a":3,"b":[null]}'"#),
        ("[1]", r#"{"a": 1, "b": null}"#, r#"'{"a":1}'"#),
        ("null", "{}", "'{}'"),
        (r#"{"a": 1}"#, " [1, 2] ", "'[1,2]'"),
        (r#"{"a": 1}"#, "null", "nil"),
        // The JSON library's own keys are keys like any other.
        (r#"{"$serde_json::private::RawValue": "{"}"#, "{}", r#"'{"$serde_json::private::RawValue":"{"}'"#),
    ] {
        both.run(&format!("HOT.SET b a DATA '{old}'"));
        both.expect(&format!("HOT.SET b a PATCH '{patch}'"), "1");
        assert_eq!(both.run("HOT.GET b a").pick("data").replace(r"\\", r"\"), new);
    }
    let half = |key| format!(r#"HOT.SET b big PATCH {{"{key}":"{}"}}"#, "x".repeat(40_000));
    both.run(&half("a"));
    assert!(both.refuse(&half("b"), "ERR").contains("64 KiB"));
    assert!(both.refuse("HOT.SET b a PATCH {} DATA {}", "ERR").contains("together"));
}

#[test]
fn feeds_do_not_stop_each_other_and_a_board_takes_sixteen() {
    let mut both = Protocols::defined(FIELDS);
    both.expect("HOT.SET b a AVAILABLE 0 VERSION 900 FEED stock", "1");
    both.expect(r#"HOT.SET b a PATCH {"price":5} FEED price VERSION 2"#, "1");
    both.expect("HOT.SET b a VERSION 1", "1");
    both.expect(r#"HOT.SET b a PATCH {"price":9} VERSION 2 FEED price"#, "0");
    both.expect_fields(
        "HOT.EXPLAIN b a",
        "data settings.version settings.feeds",
        r#"'{"price":5}' 1 {price: 2, stock: 900}"#,
    );

    (2..16).for_each(|n| both.expect(&format!("HOT.SET b other VERSION 1 FEED feed-{n}"), "1"));
    assert!(both.refuse("HOT.SET b a VERSION 1 FEED more", "ERR").contains("16 feeds"));
    both.expect("HOT.SET b new VERSION 1 FEED stock", "1");
    both.run("HOT.DEL b a");
    both.expect("HOT.SET b a VERSION 1 FEED more", "1");
}

#[test]
fn an_integer_that_a_double_would_round_is_not_a_number() {
    let mut both = Protocols::defined(r#""fields": {"seller": "number"}"#);
    both.run("HOT.VIEW b kettle ann");
    for id in ["1234567890123456789", "-9007199254740993"] {
        for option in ["DATA", "PATCH"] {
            let error = both.refuse(&format!(r#"HOT.SET b kettle {option} '{{"seller": {id}}}'"#), "ERR");
            assert!(error.contains("seller") && error.contains("text"), "{error}");
        }
    }
    for id in ["1234567890123456789", "[1, 9007199254740993]"] {
        let error = both.refuse(&format!("HOT.TOP b 5 FILTER '.seller == $id' PARAM id '{id}'"), "ERR");
        assert!(error.contains("text"), "{error}");
    }
    for exact in ["9007199254740992", "1152921504606846976", "1e30", "9007199254740993.5"] {
        both.expect(&format!(r#"HOT.SET b kettle DATA '{{"seller": {exact}, "other": 9007199254740993}}'"#), "1");
        both.expect(&format!("HOT.TOP b 5 FILTER '.seller == $id' PARAM id {exact}"), "['kettle']");
    }
}
