//! Each stated limit admits its own value and refuses the next.

use crate::common::{Protocols, server_at_noon};

#[track_caller]
fn assert_limit(both: &mut Protocols, limit: usize, line: impl Fn(usize) -> String) {
    both.refuse(&line(limit + 1), "ERR");
    both.run(&line(limit));
}

fn several(count: usize, separator: &str, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect::<Vec<_>>().join(separator)
}

#[test]
fn ids() {
    let mut both = Protocols::furnished();
    for line in [
        "HOT.VIEW b ? ann",
        "HOT.VIEW b mug ?",
        "HOT.VIEW b mug zoe ID ?",
        "HOT.SET b mug TAGS 1 ?",
        "HOT.TOP b 5 TAG ?",
        "HOT.TOP b 5 FOR ?",
        "HOT.GET b ?",
        "HOT.HIDE b mug ?",
        "HOT.DEL b mug ?",
        "HOT.FORGET b ?",
    ] {
        assert_limit(&mut both, 512, |length| line.replace('?', &"x".repeat(length)));
    }
}

#[test]
fn item_settings() {
    let mut both = Protocols::furnished();
    assert_limit(&mut both, 32, |count| {
        format!("HOT.SET b mug TAGS {count} {}", several(count, " ", |n| format!("tag{n}")))
    });
    assert_limit(&mut both, 64 << 10, |length| format!(r#"HOT.SET b mug DATA "{}""#, "x".repeat(length - 2)));
    assert_limit(&mut both, 64, |depth| format!("HOT.SET b mug DATA {}{}", "[".repeat(depth), "]".repeat(depth)));
    both.refuse(&format!("HOT.SET b mug DATA {}{}", "[".repeat(32_000), "]".repeat(32_000)), "ERR");
}

#[test]
fn elements_of_a_command() {
    let mut both = Protocols::furnished();
    assert_limit(&mut both, 10_000, |count| format!("HOT.SCAN b 0 COUNT {count}"));
    assert_limit(&mut both, 10_000, |count| {
        format!("HOT.MADD b view {count} {}", several(count, " ", |n| format!("i{n} ann")))
    });
    assert_limit(&mut both, 10_000, |count| format!("HOT.TOP b {count}"));
    assert_limit(&mut both, 10_000, |count| format!("HOT.MGET b {count} {}", several(count, " ", |n| format!("i{n}"))));
    for name in ["HIDE", "SHOW", "DEL"] {
        assert_limit(&mut both, 10_000, |count| format!("HOT.{name} b {}", several(count, " ", |n| format!("i{n}"))));
    }
    both.refuse("HOT.DRAIN b COUNT 10001", "ERR");
    assert_eq!(
        both.server
            .run("HOT.DRAIN b COUNT 10000")
            .entries()
            .iter()
            .skip(1)
            .map(|(_, rows)| rows.items().len())
            .sum::<usize>(),
        10_000
    );
}

#[test]
fn definitions() {
    let mut both = Protocols::start();
    let mut check = |limit, fields: &dyn Fn(usize) -> String| {
        assert_limit(&mut both, limit, |size| format!("HOT.DEFINE b '{{{}}}'", fields(size)));
        both.expect("DEL b", "1");
    };
    check(64 << 10, &|length| " ".repeat(length - 2));
    check(16, &|count| {
        format!(r#""signals": {{{}}}"#, several(count, ",", |n| format!(r#""s{n}": {{"kind": "toggle"}}"#)))
    });
    check(16, &|count| {
        format!(
            r#""default_window": "w0", "windows": {{{}}}"#,
            several(count, ",", |n| format!(r#""w{n}": {{"kind": "total"}}"#))
        )
    });
    check(32, &|length| format!(r#""signals": {{"{}": {{"kind": "toggle"}}}}"#, "s".repeat(length)));
    check(1_000_000_000, &|weight| format!(r#""signals": {{"s": {{"kind": "toggle", "weight": -{weight}}}}}"#));
    check(400, &|keep| format!(r#""windows": {{"w": {{"kind": "calendar", "period": "month", "keep": {keep}}}}}"#));
    check(1_500, &|steps| format!(r#""windows": {{"w": {{"kind": "sliding", "length": "{steps}m", "step": "1m"}}}}"#));
    check(1_499, &|steps| {
        format!(r#""windows": {{"w": {{"kind": "rising", "length": "1m", "baseline": "{steps}m", "step": "1m"}}}}"#)
    });
}

#[test]
fn values_and_sums() {
    const LARGEST_VALUE: i64 = 1_000_000_000_000;
    const LARGEST_SUM: i64 = 1 << 51;
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"signals": {"hit": {"kind": "count", "dedup": "none"}}}'"#);
    for (item, sign) in [("up", 1), ("down", -1)] {
        let add = |value: i64| format!("HOT.ADD b hit {item} '' VALUE {}", sign * value);
        client.expect_error(&add(LARGEST_VALUE + 1), "ERR");
        client.run_all((0..LARGEST_SUM / LARGEST_VALUE).map(|_| add(LARGEST_VALUE)));
        client.expect(&add(LARGEST_SUM % LARGEST_VALUE), "1");
        client.expect_error(&add(1), "ERR");
        assert_eq!(client.run(&format!("HOT.GET b {item}")).field("values").field("hit").int(), sign * LARGEST_SUM);
    }
}

#[test]
fn a_row_that_an_erasure_takes_past_the_limit_is_saved_and_loaded() {
    let mut server = server_at_noon();
    let mut client = server.connect();
    let define = |signal| format!(r#"HOT.DEFINE b '{{"drain": true, "signals": {{"x": {signal}}}}}' FORCE"#);
    client.run(&define(r#"{"kind": "count", "dedup": "none"}"#));
    client.run_all((0..2_251).map(|_| "HOT.ADD b x i '' VALUE -1000000000000"));
    client.run_all(["HOT.ADD b x i '' VALUE -799813685248", &define(r#"{"kind": "toggle"}"#)]);
    client.run_all(["HOT.ADD b x i u IMPORT", "HOT.FORGET b u", "COPY b copy"]);
    let dump = client.run("DUMP b");
    assert!(!client.call(&[&b"RESTORE"[..], b"restored", b"0", dump.bytes()]).is_error());
    server.restart();
    for key in ["b", "copy", "restored"] {
        assert_eq!(server.run(&format!("HOT.DRAIN {key}")).pick("counts"), "[['x', 'i', -2251799813685249]]");
    }
}

#[test]
fn replies() {
    let server = server_at_noon();
    let mut client = server.connect_resp2();
    client.run_all(["HOT.VIEW b a u", &format!(r#"HOT.SET b a DATA "{}""#, "<".repeat(65_000))]);
    let (peak, many) = (server.info_number("used_memory_peak"), format!("HOT.MGET b 300{}", " a".repeat(300)));
    assert!(client.expect_error(&format!("{many} JSON"), "ERR").contains("hot.max-reply"));
    assert!(server.info_number("used_memory_peak") < peak + (8 << 20));
    assert_eq!(client.run(&many).items().len(), 300);

    for read in ["HOT.GET b a JSON", "HOT.TOP b 5 JSON", "HOT.HISTORY b a JSON"] {
        client.run("CONFIG SET hot.max-reply 0");
        let size = client.run(read).bytes().len();
        client.run_all([&format!("CONFIG SET hot.max-reply {}", size + 1), read]);
        client.run(&format!("CONFIG SET hot.max-reply {}", size - 1));
        client.expect_error(read, "ERR");
    }
    client.run("CONFIG SET hot.max-reply 10");
    for read in
        ["TOP b 1", "TOP b 1 WITHSCORES", "BTOP b 0 0 1", "GET b a", "MGET b 1 a", "HISTORY b a", "SCAN b 0", "INFO b"]
    {
        assert!(client.expect_error(&format!("HOT.{read}"), "ERR").contains("hot.max-reply"));
    }
    assert_eq!(client.run("HOT.VIEW b a v DETAILS").pick("outcome"), "'counted'");
}

#[test]
fn parameters() {
    let mut both = Protocols::furnished();
    assert_limit(&mut both, 256, |count| format!("HOT.TOP b 5 {}", several(count, " ", |n| format!("PARAM p{n} 1"))));
    let mebibyte = format!("\"{}\"", "x".repeat((1 << 20) - 4));
    let command = |count| {
        let params = (0..count).flat_map(|n| ["PARAM".into(), format!("p{n}"), mebibyte.clone()]);
        Vec::from_iter(["HOT.TOP", "b", "5"].map(String::from).into_iter().chain(params))
    };
    let mut client = both.server.connect();
    assert!(!client.call(&command(8)).is_error());
    assert!(client.call(&command(9)).to_string().contains("8 MiB"));
}
