//! Memory: how it is reported, and when it comes back.

use std::collections::BTreeMap;

use crate::common::{DAY, NOON, add_many, all_new, every_feature, furnish, server_at_noon};
use crate::support::{Client, Server, wait_until};

/// Memory in use, without what connections hold.
fn used(server: &Server) -> i64 {
    wait_until("other connections have closed", || server.info_number("connected_clients") == 1);
    server.info_number("used_memory")
}

/// Of `memory`, by part.
fn shares(server: &Server) -> BTreeMap<String, f64> {
    let info = server.run("HOT.INFO b JSON").json();
    let share = |bytes: &serde_json::Value| bytes.as_f64().unwrap() / info["memory"].as_f64().unwrap();
    info["memory_by"].as_object().unwrap().iter().map(|(part, bytes)| (part.clone(), share(bytes))).collect()
}

#[track_caller]
fn assert_usage_is_the_growth(fill: impl Fn(&mut Client)) {
    let server = server_at_noon();
    let before = used(&server);
    fill(&mut server.connect());
    let assert_close = |when: &str| {
        let growth = (used(&server) - before) as f64;
        assert!(growth > 2e6, "{growth} bytes are too few to measure");
        for reported in [server.run("MEMORY USAGE b").int(), server.run("HOT.INFO b").field("memory").int()] {
            assert!((reported as f64 / growth - 1.0).abs() <= 0.1, "{when}: {reported} bytes reported, {growth} used");
        }
        let shares = shares(&server);
        assert!((shares.values().sum::<f64>() - 1.0).abs() < 1e-9 && shares["other"] <= 0.1, "{when}: {shares:?}");
    };
    assert_close("as written");
    server.run("DEBUG RELOAD");
    assert_close("as loaded");
}

fn shop_view(number: u32) -> [String; 2] {
    [
        format!("{:08}", number.wrapping_mul(2_654_435_761) % 20_011),
        format!("123e4567-e89b-12d3-a456-{:012x}", number % 30_000),
    ]
}

/// The benchmark's bound is 2,048 bytes, with a key of the server's. A few more bytes in `Board` or `Signal` pass it.
#[test]
fn an_empty_board_takes_under_two_kilobytes() {
    let server = Server::start();
    server.run("HOT.DEFINE b {}");
    let usage = server.run("HOT.INFO b").field("memory").int();
    assert!(usage <= 1_984, "{usage}");
}

#[test]
fn usage_of_a_default_board() {
    assert_usage_is_the_growth(|client| add_many(client, "b", "view", 0..200_000, shop_view));
}

#[test]
fn usage_of_a_board_with_every_feature() {
    assert_usage_is_the_growth(|client| {
        furnish(client, "b", "event");
        for signal in ["view", "peek", "trade", "like"] {
            add_many(client, "b", signal, 0..20_000, shop_view);
        }
        client.run_all((0..5_000).map(|n| format!("HOT.RATE b {n:08} actor-{n} 4 ID token-{n}")));
    });
}

#[test]
fn usage_of_fields_and_feeds() {
    assert_usage_is_the_growth(|client| {
        client.run(r#"HOT.DEFINE b '{"fields": {"p": "number", "s": "text"}}'"#);
        client
            .run_all((0..20_000).map(|n| format!(r#"HOT.SET b {n} DATA {{"p":{n},"s":"{n:030}"}} VERSION 1 FEED f"#)));
    });
}

#[test]
fn usage_of_long_ids() {
    assert_usage_is_the_growth(|client| {
        add_many(client, "b", "view", 0..10_000, |n| [format!("{n:0300}"), format!("{n:0512}")])
    });
}

#[test]
fn usage_of_tags_and_data() {
    assert_usage_is_the_growth(|client| {
        add_many(client, "b", "view", 0..10_000, all_new);
        let set = |n| {
            format!(
                r#"HOT.SET b {} TAGS 3 all group-{} own-{n} DATA "{n:0130}" UNTIL {}"#,
                all_new(n)[0],
                n % 7,
                NOON + DAY
            )
        };
        client.run_all((0..10_000).map(set));
        client.run("HOT.TOP b 10 TAG all");
    });
}

#[test]
fn each_part_of_memory_is_what_removing_it_gives_back() {
    let server = server_at_noon();
    let mut client = server.connect();
    let mut definition = serde_json::json!({
        "journal": "1d",
        "drain": true,
        "signals": {"view": {"kind": "count", "dedup": "day"}, "like": {"kind": "toggle"}},
        "windows": {"ever": {"kind": "total"}, "hour": {"kind": "sliding", "length": "1h", "step": "10m"}},
        "default_window": "ever",
    });
    client.run(&format!("HOT.DEFINE b '{definition}'"));
    add_many(&mut client, "b", "view", 0..60_000, shop_view);
    add_many(&mut client, "b", "like", 0..20_000, shop_view);
    let memory = || server.run("MEMORY USAGE b").int() as f64;
    let assert_close = |part: &str, said: f64, before: f64| {
        assert!(said > 100_000.0, "{part} has {said} bytes");
        wait_until(&format!("about {said} bytes of {part} have come or gone"), || {
            ((before - memory()).abs() / said - 1.0).abs() <= 0.2
        });
    };
    for (part, parent, key) in [
        ("journal", "", "journal"),
        ("drain", "", "drain"),
        ("window:hour", "/windows", "hour"),
        ("signal:like", "/signals", "like"),
    ] {
        let (said, before) = (shares(&server)[part] * memory(), memory());
        definition.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key);
        client.run(&format!("HOT.DEFINE b '{definition}' FORCE"));
        assert_close(part, said, before);
        server.run("DEBUG RELOAD");
    }
    let before = memory();
    client.run("HOT.CARD b");
    // Where a reader can't be made to wait, it is answered by a scan, and the list is built afterwards.
    wait_until("the list is built", || shares(&server)["other"] < 0.02);
    assert_close("cached_lists", shares(&server)["cached_lists"] * memory(), before);
}

#[test]
fn an_idle_board_gives_back_what_has_expired_and_so_does_its_replica() {
    let primary = server_at_noon();
    let mut client = primary.connect();
    client.run("CONFIG SET repl-backlog-size 1mb");
    // Totals, toggles and waiting rows never expire.
    let definition = every_feature("wall").replace(r#""drain": true"#, r#""drain": false"#);
    client.run(&format!(
        "HOT.DEFINE b '{}'",
        definition.replace(r#""kind": "total""#, r#""kind": "calendar", "period": "hour""#)
    ));
    let replica = primary.replica();
    replica.run("CONFIG SET repl-backlog-size 1mb");
    let empty = [&primary, &replica].map(|server| server.info_number("used_memory"));
    for signal in ["view", "peek", "trade"] {
        add_many(&mut client, "b", signal, 0..50_000, all_new);
    }
    client.run_all((0..5_000).map(|n| format!("HOT.VIEW b kettle actor-{n} ID token-{n}")));
    drop(client);
    replica.catch_up_with(&primary);
    let peaks = [&primary, &replica].map(|server| server.info_number("used_memory"));

    primary.set_clock(NOON + 10 * DAY);
    for (index, server) in [&primary, &replica].into_iter().enumerate() {
        let allowed = empty[index] + (peaks[index] - empty[index]) / 10;
        wait_until("the memory is back", || server.info_number("used_memory") <= allowed);
    }
}

#[test]
fn deleted_items_and_cleared_windows_give_back_their_memory() {
    let server = server_at_noon();
    let mut client = server.connect();
    client
        .run(r#"HOT.DEFINE b '{"signals": {"view": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}}}'"#);
    add_many(&mut client, "b", "like", 0..100_000, |n| ["famous".into(), format!("actor-{n}")]);
    add_many(&mut client, "b", "view", 0..50_000, all_new);
    let peak = client.run("MEMORY USAGE b").int();
    client.run_all(["HOT.DEL b famous", "HOT.CLEAR b today"]);
    wait_until("the memory is back", || client.run("MEMORY USAGE b").int() <= peak / 10);
}

#[test]
fn unlink_and_flushall_async_free_a_big_board_in_the_background() {
    let server = server_at_noon();
    let empty = used(&server);
    for command in ["UNLINK b", "FLUSHALL ASYNC"] {
        add_many(&mut server.connect(), "b", "view", 0..50_000, all_new);
        let (peak, freed) = (used(&server), server.info_number("lazyfreed_objects"));
        server.run(command);
        wait_until("the background thread has it", || server.info_number("lazyfreed_objects") > freed);
        wait_until("the memory is back", || used(&server) <= empty + (peak - empty) / 10);
        assert_eq!(server.info_number("hot_boards"), 0);
    }
}

#[test]
fn the_timer_does_not_make_a_board_look_used() {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "wall");
    let (hits, ticks) = (server.info("keyspace_hits"), server.info_number("hot_ticks"));
    server.set_clock(NOON + DAY);
    wait_until("the timer has run", || server.info_number("hot_ticks") > ticks);
    assert_eq!(server.info("keyspace_hits"), hits);
    wait_until("the board is a day idle", || server.run("OBJECT IDLETIME b").int() > 80_000);
}
