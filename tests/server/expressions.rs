//! The expression language, by examples worked out by hand.

use crate::common::{NOON, Protocols};

fn board() -> Protocols {
    let mut both = Protocols::defined(
        r#""fields": {"price": "number", "seller": "text", "published": "time", "boost": "number"},
        "signals": {"view": {"kind": "count", "dedup": "day"}, "add-to-cart": {"kind": "count", "dedup": "none"},
            "min": {"kind": "toggle"}, "score": {"kind": "toggle"},
            "rating": {"kind": "rating", "prior": {"mean": 1, "count": 9}}},
        "windows": {"today": {"kind": "calendar", "period": "day"}, "trend": {"kind": "decay", "half_life": "1h"}},
        "default_window": "today""#,
    );
    both.run("HOT.MADD b view 3 a u a v a w");
    both.run("HOT.ADD b add-to-cart a u VALUE 7");
    both.run("HOT.ADD b min a u");
    ["u 5", "v 4", "w 4"].iter().for_each(|rating| _ = both.run(&format!("HOT.RATE b a {rating}")));
    both.run(r#"HOT.SET b a TAGS 1 red DATA '{"price": 80, "seller": "a\"b", "published": "2030-01-15"}'"#);
    both.tick(NOON + 59_999);
    both
}

#[test]
fn values() {
    let mut both = board();
    for (expression, value) in [
        ("1 + 2 * 3 - 8 / 4 / 2", "6.0"),
        ("-2 ** 2", "-4.0"),
        ("2 ** 3 ** 2", "512.0"),
        ("2 ** -1", "0.5"),
        ("not 1 == 2 and 0 or 5", "1.0"),
        ("!(1 || 0) && 1", "0.0"),
        ("2w + 7d + 6h + 10m + 30s + 1e3 + true", "1836631001.0"),
        ("(now - .published) / 1h", "12.0"),
        (r#"view + values.view + values["add-to-cart"] + standing.min + min(min, 5) + values.score"#, "15.0"),
        ("means.rating", "4.333333"),
        ("wilson(60, 40)", "0.502001"),
        ("wilson(0, 0) + wilson(-3, 5)", "0.0"),
        ("wilson(1, -1)", "0.206543"),
        ("abs(-3) + sign(-9) + sqrt(16) + log10(1000) + ln(1) + max(1, 2)", "11.0"),
        (r#"(.seller == "a\"b") + ("B" < "a") + (item in ["a", null]) + ("red" in tags) + ("x" not in tags)"#, "5.0"),
        ("(.boost == null) + (.price != null) + (null not in [null]) + (-1 in [-1])", "4.0"),
        ("(.boost < 1) + (.boost >= 1) + (.boost in [1]) + (1 in null) + if(.boost, 1, 0)", "0.0"),
        ("coalesce(.boost * 0, null ** 0) == null and 1 / 0 == null and ln(0) == null and min(1, null) == null", "1.0"),
        ("1700000000002", "1700000000002.0"),
        ("1e300 * 1e8 / 1e307", "10.0"),
    ] {
        both.expect(&format!("HOT.TOP b 1 ALL WITHSCORES BY '{expression}'"), &format!("['a', {value}]"));
    }
    both.expect_fields("HOT.EXPLAIN b a ALL BY .boost", "score rank reasons terms", "0.0 nil ['score'] {}");
    both.expect_fields(r#"HOT.GET b unknown BY 'view + (item == "unknown")'"#, "score rank", "1.0 nil");
}

#[test]
fn a_parameter_is_a_value_whatever_it_holds() {
    let mut both = board();
    for (json, count) in [(r#""a\"b""#, "1"), (r#""\" or 1 or \"""#, "0"), (r#""$other""#, "0"), ("null", "0")] {
        both.expect(&format!("HOT.CARD b FILTER .seller==$who PARAM who '{json}' PARAM unused 1"), count);
    }
    let long = |name: &str, end: &str| format!(r#"PARAM {name} "{}{end}""#, "x".repeat(100_000));
    let given = [long("a", "1"), long("b", "1"), long("c", "2")].join(" ");
    both.expect(&format!("HOT.CARD b FILTER '$a == $b and $a != $c and $a not in tags' {given}"), "1");
    let numbers = |count| format!("HOT.CARD b FILTER '.price in $some' PARAM some '{:?}'", Vec::from_iter(0..count));
    both.expect(&numbers(10_000), "1");
    assert!(both.refuse(&numbers(10_001), "ERR").contains("10000"));
}

#[test]
fn a_mistake_gets_its_position_and_the_likely_fix() {
    let mut both = board();
    for (options, wanted) in [
        ("FILTER '.price = 5'", "FILTER, at position 8: '=' has no meaning here; compare with =="),
        ("FILTER 'price < 5'", "position 1: unknown name 'price'; a field has a dot, as in .price"),
        ("BY 'view + viwe'", "BY, at position 8: unknown name 'viwe'; a text needs quotes. Known: add-to-cart, min"),
        ("BY add-to-cart", r#"values["add-to-cart"]"#),
        ("BY .cost", "unknown field 'cost'; the definition's \"fields\" has boost, price, published, seller"),
        ("BY means.view", "means has no signal 'view'; it has rating"),
        ("BY log(view)", "unknown function 'log'; known: abs,"),
        ("BY 'min(1, 2, 3)'", "min takes 2"),
        (
            "FILTER '\"\u{e9}\" == item AND 1'",
            "position 13: expected an operator, but found 'AND'; words of the language are lower case",
        ),
        ("FILTER '1 < view < 9'", "position 10: comparisons don't chain"),
        ("FILTER '(view'", "position 6: expected an operator or ')', but found the end"),
        ("FILTER ''", "position 1: expected a value"),
        ("FILTER 'item in (\"a\", \"b\")'", "square brackets"),
        ("FILTER 'item == \"a'", "position 9: this text has no closing quote"),
        ("BY .5", "as in 0.5"),
        ("FILTER 'NOT view'", "lower case"),
        ("CAP .seller 1", "the dot is for expressions"),
        ("BY 1.5h", "whole with a unit"),
        ("FILTER '.price == \"80\"'", "position 8: a text meets a number"),
        ("FILTER 'item in [\"a\", 1]'", "a text meets a number"),
        ("BY 'coalesce(.seller, 1)'", "a text meets a number"),
        ("BY .seller", "this is a text"),
        ("FILTER 'view and item'", "position 10: this is a text"),
        ("FILTER 'tags == \"red\"'", "can only follow 'in'"),
        ("FILTER 'item in $p' PARAM p '\"a\"'", "a parameter that is an array"),
        ("FILTER $p PARAM q 1", "unknown parameter 'p'; add PARAM with its name and JSON. Given: 'q'"),
        ("FILTER item==$p PARAM p ann", "text has double quotes"),
        ("BY score", "FILTER only"),
        ("FILTER mine.view", "needs FOR"),
        ("FILTER view WINDOW trend", "decay window"),
        ("BY 1 WINDOW trend", "'trend' is a decay window"),
        ("ALL WINDOW trend", "'trend' is a decay window"),
        ("SPAN 3", "needs a keep of 2"),
        ("SPAN 2 MOVES", "needs a keep of 3"),
        ("CAP brand 1", "unknown field 'brand'"),
    ] {
        let error = both.refuse(&format!("HOT.TOP b 5 {options}"), "ERR");
        assert!(error.contains(wanted), "{options}: {error}");
    }
    both.run("HOT.VIEW plain a u");
    assert!(both.refuse("HOT.TOP plain 5 BY now", "ERR").contains("time field"));
}

#[test]
fn size_and_depth_stop_at_their_limits() {
    let mut both = board();
    let long = format!("{}11", "1+".repeat(2_047));
    both.expect(&format!("HOT.TOP b 1 WITHSCORES BY {long}"), "['a', 2058.0]");
    assert!(both.refuse(&format!("HOT.TOP b 1 BY {long}1"), "ERR").contains("4 KiB"));
    for (open, close) in [("(", ")"), ("abs(", ")"), ("-", ""), ("!", ""), ("1**", "")] {
        let nested = |depth| format!("HOT.CARD b FILTER {}1{}", open.repeat(depth), close.repeat(depth));
        both.expect(&nested(32), "1");
        assert!(both.refuse(&nested(33), "ERR").contains("32 deep"), "{open}");
    }
}
