//! `HOT.DRAIN` and `HOT.ACK`.

use serde_json::json;

use crate::common::{DAY, NOON, Protocols, add_many, furnish, server_at_noon};
use crate::support::{Client, Reply, Server};

const DEFINE: &str = r#"HOT.DEFINE b '{"drain": true, "signals": {
    "view": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}, "rating": {"kind": "rating"}}}'"#;

#[track_caller]
fn acknowledge(client: &mut Client, batch: &Reply) {
    client.expect(&format!("HOT.ACK b {}", batch.field("batch")), "1");
}

#[test]
fn rows_coalesce_in_each_protocol() {
    let server = server_at_noon();
    for (mut client, rating) in [(server.connect(), "4.5"), (server.connect_resp2(), "'4.5'")] {
        client.run(DEFINE);
        client.expect("HOT.DRAIN b", "nil");
        add_many(&mut client, "b", "view", 0..5_000, |_| ["kettle".into(), String::new()]);
        client.run_all([
            "HOT.LIKE b kettle ann",
            "HOT.LIKE b mug ann",
            "HOT.UNLIKE b mug ann",
            "HOT.RATE b mug ann 2",
            "HOT.RATE b mug ann 4.5",
            "HOT.RATE b mug bob 1",
            "HOT.UNDO b rating mug bob",
            "HOT.DEL b kettle",
        ]);
        assert_eq!(client.run("HOT.INFO b").pick("pending"), "6");
        let batch = client.run("HOT.DRAIN b");
        assert_eq!(batch.pick("counts"), "[['view', 'kettle', 5000], ['like', 'kettle', 1]]");
        let states = format!(
            "[['like', 'kettle', 'ann', 1], ['like', 'mug', 'ann', 0], ['rating', 'mug', 'ann', {rating}], ['rating', 'mug', 'bob', nil]]"
        );
        assert_eq!(batch.pick("states"), states);
        assert_eq!(client.run("HOT.DRAIN b JSON").json()["states"][2], json!(["rating", "mug", "ann", 4.5]));
        acknowledge(&mut client, &batch);
        client.expect("HOT.DRAIN b JSON", "'null'");
    }
}

#[test]
fn a_batch_repeats_until_acknowledged_and_a_busy_item_starves_no_other() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run_all([DEFINE, "HOT.MADD b view 3 busy '' quiet '' busy ''"]);
    let first = client.run("HOT.DRAIN b COUNT 1");
    client.run("HOT.VIEW b busy ''");
    assert_eq!(first.pick("counts"), "[['view', 'busy', 2]]");
    assert_eq!(client.run("HOT.DRAIN b COUNT 100"), first);
    client.expect(&format!("HOT.ACK b {}", first.field("batch").int() + 1), "0");
    acknowledge(&mut client, &first);
    client.expect(&format!("HOT.ACK b {}", first.field("batch")), "0");
    assert_eq!(client.run("HOT.DRAIN b").pick("counts"), "[['view', 'quiet', 1], ['view', 'busy', 1]]");
}

#[test]
fn batch_ids_grow_when_the_clock_goes_back_and_over_a_new_board() {
    let server = server_at_noon();
    let mut client = server.connect();
    let mut next_id = |before: &str| {
        let batch = client.run_all([before, DEFINE, "HOT.VIEW b kettle ''", "HOT.DRAIN b"]).remove(3);
        acknowledge(&mut client, &batch);
        batch.field("batch").int()
    };
    let first = next_id("PING");
    server.set_clock(NOON - DAY);
    let second = next_id("PING");
    server.set_clock(NOON + DAY);
    let third = next_id("DEL b");
    assert!(first >= NOON && second == first + 1 && third >= NOON + DAY, "{first}, {second}, {third}");
}

#[test]
fn both_commands_need_drain_and_turning_it_off_with_rows_needs_force() {
    let mut both = Protocols::defined(r#""drain": true"#);
    both.run("HOT.VIEW b kettle ann");
    let off = Protocols::define(r#""drain": false"#);
    both.refuse(&off, "ERR");
    both.run(&format!("{off} FORCE"));
    both.refuse("HOT.DRAIN b", "ERR");
    both.refuse("HOT.ACK b 1", "ERR");
    both.expect("HOT.TOP b 5", "['kettle']");
}

#[test]
fn a_repeated_drain_replicates_again_so_that_wait_covers_it() {
    let primary = Server::stopped().clock(NOON).config("repl-ping-replica-period 1000000").started();
    let replica = primary.replica();
    furnish(&mut primary.connect(), "b", "event");
    let batch = primary.run("HOT.DRAIN b");
    let offset = primary.info_number("master_repl_offset");

    let mut second_worker = primary.connect();
    assert_eq!(second_worker.run("HOT.DRAIN b"), batch);
    assert!(primary.info_number("master_repl_offset") > offset);
    second_worker.expect("WAIT 1 0", "1");
    replica.assert_mirrors(&primary);
}

/// Takes an open batch and the rows behind it to the server that `trip` returns.
#[track_caller]
fn assert_queue_survives(config: &str, trip: impl FnOnce(Server, Server) -> Server) {
    let primary = Server::stopped().clock(NOON).config(config).started();
    let replica = Server::stopped().clock(NOON - DAY).started();
    replica.follow(&primary);
    let mut client = primary.connect();
    client.run_all([DEFINE, "HOT.VIEW b kettle ''", "HOT.RATE b kettle ann 4", "HOT.LIKE b mug ann"]);
    let open = client.run("HOT.DRAIN b COUNT 2");
    client.run("HOT.VIEW b kettle ''");
    replica.catch_up_with(&primary);

    let server = trip(primary, replica);
    let mut client = server.connect();
    assert_eq!(client.run("HOT.DRAIN b"), open);
    acknowledge(&mut client, &open);
    let next = client.run("HOT.DRAIN b");
    assert!(next.field("batch").int() > open.field("batch").int());
    assert_eq!(next.pick("counts states"), "[['like', 'mug', 1], ['view', 'kettle', 1]] [['like', 'mug', 'ann', 1]]");
}

#[test]
fn the_queue_survives_a_restart() {
    for config in ["", "appendonly yes"] {
        assert_queue_survives(config, |mut primary, _| {
            primary.restart();
            primary
        });
    }
}

#[test]
fn the_queue_survives_a_rewrite() {
    assert_queue_survives("appendonly yes\naof-use-rdb-preamble no", |mut primary, _| {
        primary.rewrite_aof();
        primary.kill();
        primary.started()
    });
}

#[test]
fn the_queue_survives_a_failover() {
    assert_queue_survives("", |_, replica| {
        replica.run("REPLICAOF NO ONE");
        replica
    });
}

#[test]
fn the_queue_drains_at_maxmemory() {
    assert_queue_survives("", |primary, _| {
        primary.run("CONFIG SET maxmemory 1");
        primary
    });
}

#[test]
fn json_rows_carry_ids_that_are_not_text_in_hexadecimal() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"drain": true}'"#);
    client.call(&[&b"HOT.LIKE"[..], b"b", b"mug", b"\xfe"]);
    client.call(&[&b"HOT.VIEW"[..], b"b", b"\xff", b"ann"]);
    let batch = client.run("HOT.DRAIN b JSON").json();
    assert_eq!(batch["counts"], json!([["like", "mug", 1], ["view", "\u{fffd}", 1, "ff"]]));
    assert_eq!(batch["states"], json!([["like", "mug", "\u{fffd}", 1, "6d7567", "fe"]]));
}
