//! A server that is full.

use crate::common::{NOON, READS, every_feature, furnish, server_at_noon};
use crate::support::{Server, wait_until};

#[test]
fn at_maxmemory_a_board_can_be_read_and_shrunk_but_not_grown() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "event");
    client.run("CONFIG SET maxmemory 1");
    let before = server.digest();
    for line in [
        "HOT.DEFINE other {}",
        "HOT.VIEW b kettle zoe",
        "HOT.LIKE b kettle zoe",
        "HOT.RATE b kettle zoe 3",
        "HOT.ADD b trade kettle zoe",
        "HOT.MADD b view 1 kettle zoe",
        "HOT.SET b cup TAGS 1 new",
        "HOT.SET b cup AVAILABLE 0",
        "HOT.SET b kettle TAGS 2 steel new",
        "HOT.SET b kettle AVAILABLE 0 DATA 7",
        r#"HOT.DEFINE b '{"windows": {"new": {"kind": "total"}}}' FORCE"#,
        "HOT.HIDE other cup",
        "HOT.BLOCK other bot",
        "HOT.MERGE b ann bob",
        "HOT.UNLIKE other cup ann",
        "HOT.UNLIKE b cup ann",
    ] {
        client.expect_error(line, "OOM");
    }
    client.run_all(READS);
    assert_eq!(server.digest(), before);

    let batch = client.run("HOT.DRAIN b").field("batch").int();
    client.expect(&format!("HOT.ACK b {batch}"), "1");
    client.expect("HOT.BLOCK b bob", "1");
    client.expect("HOT.RETRACT b bob", "{events: 2, states: 1, more: 0}");
    client.expect("HOT.UNBLOCK b bob", "1");
    client.expect("HOT.FORGET b ann", "2");
    client.expect("HOT.DEL b kettle", "OK");
    client.expect("HOT.CLEAR b today", "OK");
    client.expect("HOT.TOP b 5", "[]");
}

#[test]
fn a_replica_and_a_replay_apply_writes_past_maxmemory() {
    let mut primary = Server::stopped().clock(NOON).config("appendonly yes\naof-use-rdb-preamble no").started();
    let replica = primary.replica();
    replica.run("CONFIG SET maxmemory 1");
    furnish(&mut primary.connect(), "rewritten", "event");
    primary.rewrite_aof();
    furnish(&mut primary.connect(), "appended", "event");
    replica.assert_mirrors(&primary);

    primary.shut_down();
    assert_eq!(primary.config("maxmemory 1").started().digest(), replica.digest());
}

#[test]
fn eviction_drops_a_whole_board_and_a_write_replaces_only_a_default_one() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "wall");
    client.run("HOT.VIEW default kettle ann");
    client.run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
    wait_until("the board is evicted", || server.info_number("hot_boards") == 0);
    client.run("CONFIG SET maxmemory 0");
    client.expect("HOT.VIEW default kettle ann", "1");
    client.expect_error("HOT.VIEW b kettle ann", "NOBOARD");
    client.run_all(["HOT.DEFINE b {}", "DEL b"]);
    client.expect("HOT.VIEW b kettle ann", "1");
}

#[test]
fn an_eviction_is_forgotten_once_the_key_has_had_a_board_again_or_was_flushed() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run("SELECT 3");
    for sequel in [
        &["HOT.DEFINE other {}", "RENAME other b", "DEL b"][..],
        &["HOT.DEFINE other {}", "COPY other b", "UNLINK b"],
        &["HOT.DEFINE b {}", "FLUSHDB"],
        &["FLUSHALL"],
    ] {
        client.run_all(["HOT.DEFINE b {}", "CONFIG SET maxmemory-policy allkeys-lru maxmemory 1"]);
        wait_until("the board is evicted", || server.info_number("hot_boards") == 0);
        client.run_all(["CONFIG SET maxmemory 0", "SELECT 4", "HOT.DEFINE b {}", "DEL b", "FLUSHDB", "SELECT 3"]);
        client.expect_error("HOT.VIEW b kettle ann", "NOBOARD");
        client.run_all(sequel.iter().copied());
        client.expect("HOT.VIEW b kettle ann", "1");
    }
}

#[test]
fn at_maxmemory_items_can_be_taken_down() {
    let server = server_at_noon();
    let (mut client, replica) = (server.connect(), server.replica());
    furnish(&mut client, "b", "event");
    client.run("CONFIG SET maxmemory 1");
    client.expect(&format!("HOT.DEFINE b '{}'", every_feature("event")), "OK");
    client.expect("HOT.HIDE b pan unseen", "2");
    client.expect("HOT.SHOW b spam", "1");
    client.expect("HOT.UNLIKE b mug bob", "1");
    client.expect("HOT.UNDO b rating kettle ann", "1");
    client.expect(r#"HOT.SET b kettle AVAILABLE 0 VERSION 4 TAGS 1 steel DATA '{"price": 39}'"#, "1");
    client.expect("HOT.SET b kettle DATA null TAGS 0", "1");
    client.expect("HOT.TOP b 5 WITHSCORES", "['mug', 1.0, 'spam', 1.0]");
    client.expect(r#"HOT.DEFINE b '{"clock": "event"}' FORCE"#, "OK");
    client.expect("HOT.TOP b 5 WITHSCORES", "['mug', 0.3, 'spam', 0.3]");
    replica.assert_mirrors(&server);
}

#[test]
fn a_scripts_flags_decide_whether_it_may_write_at_maxmemory() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "event");
    client.run("CONFIG SET maxmemory 1");
    let script =
        |flags| format!("EVAL '#!lua{flags}\nreturn redis.call(\"HOT.SET\", KEYS[1], \"cup\", \"DATA\", 7)' 1 b");
    client.expect_error(&script(""), "OOM");
    client.expect(&script(" flags=allow-oom"), "1");
}
