//! Segments and `FILL` where they meet the server: waiting, storing, replicating and memory.

use crate::common::{
    DAY, HOUR, MIDNIGHT, NOON, WAYS_OF_STORING, WINDOWS, Waiter, assert_each_write_propagates, every_feature,
    server_at_noon,
};
use crate::support::{Client, Reply, Server, wait_until};

/// Each kind of write that has to do with segments, as it changes the board that `define` makes.
const WRITES: [&str; 14] = [
    "HOT.VIEW b kettle ann IN country KR IN device ios",
    "HOT.MADD b view 3 mug ann '' ann mug bob IN country KR IN device ''",
    "HOT.ADD b trade pan bob VALUE 3 BACKFILL AT 1894700000000 IN country US",
    "HOT.LIKE b mug ann IN device ios IN country US",
    "HOT.LIKE b pan bob IN country KR",
    "HOT.LIKE b pan cy IMPORT STANDSIN country FR",
    "HOT.REPLAY b 0 1 2 1894708800000 view cup cy '' 1894708800000 like cup cy '' IN country FR '' IN device tv ios",
    "HOT.IMPORT b today view jug 7 IN country FR",
    "HOT.IMPORT b trending view jug 0.5 IN device tv",
    "HOT.MERGE b ann dee",
    "HOT.UNLIKE b mug dee IN country KR",
    "HOT.RETRACT b bob",
    "HOT.CLEAR b hour SIGNAL like",
    "HOT.DEL b kettle",
];

fn define(client: &mut Client, clock: &str) {
    let definition = every_feature(clock).replacen('{', r#"{"segments": ["country", "device"], "#, 1);
    client.run_all([format!("HOT.DEFINE b '{definition}'"), format!("HOT.TICK b {NOON}")]);
}

fn answers(server: &Server) -> Vec<Reply> {
    let reads = WINDOWS.iter().flat_map(|window| {
        let reads = ["GROUPS b country 9 TOP 9", "GROUPS b device 9 TOP 9", "TOP b 9 DETAILS IN country FR FILL ever"];
        reads.map(|read| format!("HOT.{read} WINDOW {window}"))
    });
    server.connect().run_all(reads)
}

#[test]
fn each_write_changes_the_digest_and_reaches_the_replica_and_the_aof() {
    assert_each_write_propagates(|client| define(client, "event"), &WRITES, answers);
}

#[test]
fn an_event_on_the_wall_clock_takes_its_segments_to_the_replica() {
    let primary = Server::stopped().frozen_clock(NOON).started();
    let (replica, mut client) = (primary.replica(), primary.connect());
    define(&mut client, "wall");
    let values = ["KR", "123e4567-e89b-12d3-a456-426614174000", "sixteen-bytes-12", &"x".repeat(255), &"x".repeat(512)];
    for (number, value) in (1..).zip(values) {
        primary.set_clock(NOON + number);
        client.run(&format!("HOT.VIEW b kettle {number} IN country {value} IN device ios"));
        replica.assert_mirrors(&primary);
        replica.connect().expect(&format!("HOT.TOP b 9 IN country {value}"), "['kettle']");
    }
}

#[test]
fn what_toggles_and_the_journal_remember_survives_each_way_of_storing() {
    let (before_undos, undos) = WRITES.split_at(9);
    let undisturbed = server_at_noon();
    define(&mut undisturbed.connect(), "event");
    undisturbed.connect().run_all(WRITES);
    for trip in WAYS_OF_STORING {
        let mut server = server_at_noon();
        define(&mut server.connect(), "event");
        server.connect().run_all(before_undos);
        let before = (server.digest(), answers(&server));
        trip(&mut server);
        assert_eq!((server.digest(), answers(&server)), before);
        server.connect().run_all(undos);
        assert_eq!(answers(&server), answers(&undisturbed));
    }
}

#[test]
fn the_digest_tells_segments_apart_but_not_the_order_in_which_they_came() {
    let digest = |events: [&str; 2]| {
        let server = server_at_noon();
        let mut client = server.connect();
        client.run(r#"HOT.DEFINE b '{"clock": "event", "segments": ["country", "device"]}'"#);
        client.run_all(events.map(|event| format!("HOT.LIKE b {event} AT {NOON}")));
        server.digest()
    };
    let (ann, bob) = ("mug ann IN country KR", "mug bob IN country US");
    assert_eq!(digest([ann, bob]), digest([bob, ann]));
    for other in [[ann, "mug bob IN device US"], ["mug ann IN country US", "mug bob IN country KR"]] {
        assert_ne!(digest([ann, bob]), digest(other));
    }
}

#[test]
fn a_waiter_wakes_only_for_its_own_segment_on_a_primary_and_on_a_replica() {
    let primary = server_at_noon();
    let (replica, mut client) = (primary.replica(), primary.connect());
    define(&mut client, "wall");
    for (number, (change, list)) in [
        ("VIEW b mug ann IN country KR", "['mug', 1.0]"),
        ("LIKE b pan ann IN country KR", "['pan', 2.0, 'mug', 1.0]"),
        ("HIDE b mug", "['pan', 2.0]"),
        ("UNLIKE b pan ann", "[]"),
        ("SHOW b mug", "['mug', 1.0]"),
        ("IMPORT b today view mug 5 IN country KR", "['mug', 5.0]"),
        ("DEL b mug", "[]"),
    ]
    .into_iter()
    .enumerate()
    {
        replica.catch_up_with(&primary);
        let servers = [&primary, &replica];
        let korean = servers.map(|server| Waiter::on(server, "b", "5 WITHSCORES IN country KR"));
        let elsewhere = servers.map(|server| Waiter::on(server, "b", &format!("5 IN country {number}")));
        client.run(&format!("HOT.MADD b view 2 mug {number} cup {number} IN device KR"));
        client.run(&format!("HOT.VIEW b kettle {number} IN country {number}"));
        // When these have been answered, each server has looked at its waiters.
        elsewhere.into_iter().for_each(|waiter| waiter.expect("['kettle']"));
        assert!(korean.iter().zip(servers).all(|(waiter, server)| waiter.is_blocked(server)), "before {change}");
        client.run(&format!("HOT.{change}"));
        korean.into_iter().for_each(|waiter| waiter.expect(list));
    }
}

#[test]
fn a_waiter_wakes_for_all_that_its_reply_depends_on() {
    let server = server_at_noon();
    let mut client = server.connect();
    define(&mut client, "wall");
    client.run("HOT.VIEW b mug ann IN country KR");

    let waiter = Waiter::on(&server, "b", "5 WITHSCORES IN country KR BY view/overall.view");
    client.run("HOT.VIEW b mug bob IN country US");
    waiter.expect("['mug', 0.5]");

    let waiter = Waiter::on(&server, "b", "5 IN country KR FILL ever");
    client.run("HOT.ADD b view pan '' VALUE 9 IMPORT");
    waiter.expect("['mug', 'pan']");

    let waiter = Waiter::on(&server, "b", "5 WINDOW ever IN country FR FILL hour");
    server.set_clock(NOON + 2 * HOUR);
    waiter.expect("[]");

    let waiter = Waiter::on(&server, "b", "5 IN country KR FILL ever");
    server.set_clock(MIDNIGHT);
    waiter.expect("['pan', 'mug']");

    let waiter = Waiter::on(&server, "b", "5 IN country KR");
    client.run(&format!("HOT.DEFINE b '{}' FORCE", every_feature("wall")));
    waiter.expect_error("ERR");
}

const VALUES: i64 = 100_000;
const VALUE_BYTES: usize = 10;

/// A board of 1,000 items on which each of `VALUES` values has one event. Returns its size before they came.
fn visit_from_everywhere(client: &mut Client, window: &str) -> i64 {
    let signals = r#"{"view": {"kind": "count", "dedup": "none"}}"#;
    client.run(&format!(
        r#"HOT.DEFINE b '{{"segments": ["city"], "signals": {signals}, "windows": {{"w": {window}}}}}'"#
    ));
    let empty = client.run("MEMORY USAGE b").int();
    for start in (0..VALUES).step_by(5_000) {
        client
            .run_all((start..start + 5_000).map(|n| format!("HOT.VIEW b {} '' IN city {n:0VALUE_BYTES$}", n % 1_000)));
    }
    empty
}

#[test]
fn a_value_with_one_event_takes_under_300_bytes_and_gives_them_back_when_its_window_passes() {
    for window in [
        r#"{"kind": "calendar", "period": "day"}"#,
        r#"{"kind": "sliding", "length": "24h", "step": "1h"}"#,
        r#"{"kind": "rising", "length": "6h", "baseline": "24h", "step": "1h"}"#,
        r#"{"kind": "decay", "half_life": "1h"}"#,
    ] {
        let server = server_at_noon();
        let before = server.info_number("used_memory");
        let empty = visit_from_everywhere(&mut server.connect(), window);
        wait_until("the writer's connection has closed", || server.info_number("connected_clients") == 1);
        let (used, reported) = (server.info_number("used_memory") - before, server.run("MEMORY USAGE b").int() - empty);
        assert!(used / VALUES <= 300 + VALUE_BYTES as i64, "{} bytes a value in {window}", used / VALUES);
        assert!((reported as f64 / used as f64 - 1.0).abs() <= 0.1, "{reported} bytes reported, {used} used");

        server.set_clock(NOON + 10 * DAY);
        wait_until("the memory is back", || server.run("MEMORY USAGE b").int() - empty <= reported / 10);
    }
}

#[test]
fn memory_by_has_a_part_for_segments_which_dropping_them_gives_back() {
    let server = server_at_noon();
    let mut client = server.connect();
    visit_from_everywhere(&mut client, r#"{"kind": "total"}"#);
    let info = client.run("HOT.INFO b");
    let (memory, parts) = (info.field("memory").int(), info.field("memory_by"));
    let names = Vec::from_iter(parts.entries().into_iter().map(|(name, _)| name.text()));
    assert!(names.windows(2).any(|pair| pair == ["window:w", "segments"]), "{parts}");
    assert_eq!(parts.entries().iter().map(|(_, bytes)| bytes.int()).sum::<i64>(), memory);
    assert!(parts.field("segments").int() > VALUES * VALUE_BYTES as i64, "{parts}");
    assert!(parts.field("window:w").int() > VALUES && parts.field("other").int() <= memory / 10, "{parts}");

    let mut definition = info.field("definition").json();
    definition["segments"] = serde_json::json!([]);
    client.run(&format!("HOT.DEFINE b '{definition}' FORCE"));
    wait_until("the memory is back", || client.run("MEMORY USAGE b").int() <= memory / 10);
    client.expect("HOT.CARD b", "1000");
}

#[test]
fn the_values_of_a_dropped_name_are_freed_though_toggles_remembered_them() {
    let server = server_at_noon();
    let mut client = server.connect();
    let define = |names| format!(r#"HOT.DEFINE b '{{"clock": "event", "segments": {names}}}' FORCE"#);
    client.run_all([define(r#"["city", "country"]"#), format!("HOT.TICK b {NOON}")]);
    for start in (0..20_000).step_by(5_000) {
        let country = |n: usize| ["KR", "''"][n % 2];
        let like = |n| format!("HOT.LIKE b mug {n} IN city {n:0100} IN country {}", country(n));
        client.run_all((start..start + 5_000).map(like));
    }
    let bytes = || server.run("HOT.INFO b").field("memory_by").field("segments").int();
    let before = bytes();
    client.run_all(["MULTI", &define(r#"["country"]"#), "DEBUG DIGEST"]);
    let digest = client.run("EXEC").items()[1].clone();
    // Each toggle that stands in a country keeps a small record of its own.
    wait_until("the values are freed", || bytes() <= before - 20_000 * 100 && bytes() <= before / 3);
    server.let_timers_run();
    assert_eq!(client.run("DEBUG DIGEST"), digest);
    client.run_all(["HOT.UNLIKE b mug 0", "HOT.UNLIKE b mug 1"]);
    assert_eq!(client.run("HOT.GET b mug IN country KR").pick("values.like"), "9999");
}

#[test]
fn an_item_that_fades_off_the_decay_list_of_a_segment_tells_watch() {
    let server = server_at_noon();
    let (mut client, mut cache) = (server.connect(), server.connect());
    client.run(r#"HOT.DEFINE b '{"segments": ["c"], "windows": {"w": {"kind": "decay", "half_life": "1h"}}}'"#);
    client.run_all(["HOT.ADD b view mug ann VALUE 1000000", "HOT.VIEW b mug bob IN c KR"]);
    server.let_timers_run();
    client.run_all(["WATCH b", "MULTI"]);
    cache.run("CLIENT TRACKING ON");
    cache.expect("HOT.TOP b 5 IN c KR", "['mug']");
    server.set_clock(NOON + 11 * HOUR);
    assert_eq!(cache.next_push().to_string(), "(push) ['invalidate', ['b']]");
    cache.expect("HOT.TOP b 5 IN c KR", "[]");
    client.expect("EXEC", "nil");
}
