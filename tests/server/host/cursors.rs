//! `HOT.DRAIN ... AFTER`, when a real server comes back in an earlier state.

use std::fs;

use crate::common::add_many;
use crate::support::{Client, Cluster, Reply, Server};

const DEFINE: &str = r#"HOT.DEFINE b '{"drain": true, "signals": {"view": {"kind": "count", "dedup": "none"}}}'"#;

/// What a database would hold.
struct Consumer {
    cursor: String,
    total: i64,
}

impl Consumer {
    fn new() -> Self {
        Self { cursor: "0".into(), total: 0 }
    }

    /// Returns how many rows it applied, or `None` at the end.
    fn step(&mut self, client: &mut Client) -> Option<usize> {
        let batch @ Reply::Map(_) = client.run(&format!("HOT.DRAIN b AFTER {}", self.cursor)) else { return None };
        self.total += batch.field("counts").items().iter().map(|row| row.items()[2].int()).sum::<i64>();
        self.cursor = batch.field("cursor").text().into();
        Some(batch.field("counts").items().len())
    }

    fn drain(&mut self, server: &Server) -> i64 {
        let mut client = server.connect();
        while self.step(&mut client).is_some() {}
        self.total
    }
}

fn add(server: &Server, value: i64) {
    server.run(&format!("HOT.ADD b view mug '' VALUE {value}"));
}

#[test]
fn the_same_rdb_file_is_loaded_many_times() {
    let (mut server, mut consumer) = (Server::start(), Consumer::new());
    server.run(DEFINE);
    add(&server, 100);
    server.run("SAVE");
    for round in 1..=3 {
        add(&server, 1);
        assert_eq!(consumer.drain(&server), 100 + round);
        server.kill();
        server.boot();
    }
    assert_eq!(consumer.drain(&server), 103);
}

#[test]
fn an_aof_is_cut_at_any_byte() {
    let (mut server, mut consumer) =
        (Server::stopped().config("appendonly yes\nappendfsync always").started(), Consumer::new());
    server.run(DEFINE);
    for value in [1, 10, 100] {
        add(&server, value);
        consumer.drain(&server);
    }
    server.kill();
    let path = server.dir().join("appendonlydir/appendonly.aof.1.incr.aof");
    let whole = fs::read(&path).unwrap();
    let first_event = memchr::memmem::find(&whole, b"EPOCH").unwrap();
    for (round, length) in (1..).zip((first_event..whole.len()).step_by(67)) {
        fs::write(&path, &whole[..length]).unwrap();
        server.boot();
        add(&server, 1_000);
        assert_eq!(consumer.drain(&server), 111 + 1_000 * round, "cut at {length}");
        server.kill();
    }
    assert!(consumer.total > 5_000);
}

#[test]
fn a_replica_that_lagged_is_promoted() {
    let (primary, mut consumer) = (Server::start(), Consumer::new());
    let replica = primary.replica();
    primary.run(DEFINE);
    add(&primary, 100);
    replica.catch_up_with(&primary);
    replica.run("REPLICAOF NO ONE");
    add(&primary, 20);
    assert_eq!(consumer.drain(&primary), 120);
    add(&replica, 3);
    assert_eq!(consumer.drain(&replica), 123);

    primary.follow(&replica);
    add(&replica, 4_000);
    consumer.step(&mut replica.connect());
    primary.assert_mirrors(&replica);
    primary.run("REPLICAOF NO ONE");
    assert_eq!(consumer.drain(&primary), 4_123);
}

#[test]
fn a_slot_moves_with_a_batch_that_is_applied_and_not_acknowledged() {
    let (cluster, mut consumer) = (Cluster::start(), Consumer::new());
    let home =
        (0..cluster.nodes.len()).find(|node| !cluster.nodes[*node].connect().try_run(DEFINE).is_error()).unwrap();
    let (source, other) = (&cluster.nodes[home], (home + 1) % cluster.nodes.len());
    add(source, 100);
    consumer.step(&mut source.connect());
    add(source, 20);
    cluster.migrate("b", home, other);
    add(&cluster.nodes[other], 3);
    assert_eq!(consumer.drain(&cluster.nodes[other]), 123);
}

#[test]
fn a_long_queue_that_comes_back_is_dropped_in_parts() {
    let (server, mut consumer) = (Server::start(), Consumer::new());
    let (replica, mut client) = (server.replica(), server.connect());
    client.run(DEFINE);
    add_many(&mut client, "b", "view", 0..25_000, |item| [item.to_string(), String::new()]);
    client.run("COPY b earlier");
    assert_eq!(consumer.drain(&server), 25_000);
    client.run("RENAME earlier b");
    add(&server, 7);
    let rows = Vec::from_iter(std::iter::from_fn(|| consumer.step(&mut client)));
    assert_eq!((rows, consumer.total), (vec![0, 0, 1], 25_007));
    replica.assert_mirrors(&server);
}

#[test]
fn a_cursor_that_is_behind_is_stale_and_changes_nothing() {
    let (server, mut consumer) = (Server::start(), Consumer::new());
    let mut client = server.connect();
    client.run(DEFINE);
    add(&server, 1);
    consumer.drain(&server);
    let old = consumer.cursor.clone();
    add(&server, 2);
    consumer.drain(&server);
    add(&server, 4);
    client.expect_error(&format!("HOT.DRAIN b AFTER {old}"), "STALE");
    assert_eq!(client.run("HOT.INFO b").pick("pending"), "1");
    assert_eq!(client.run("HOT.DRAIN b AFTER 0 JSON").json()["counts"][0][2], 4);

    // A consumer with no cursor has taken that batch.
    let batch = client.run("HOT.DRAIN b").field("batch").int();
    client.expect(&format!("HOT.ACK b {batch}"), "1");
    client.expect_error(&format!("HOT.DRAIN b AFTER {}", consumer.cursor), "STALE");
    for bad in ["''", "1", &old[1..], &old[..old.len() - 1], &old.to_lowercase(), &old.repeat(30)] {
        assert!(client.expect_error(&format!("HOT.DRAIN b AFTER {bad}"), "ERR").contains("cursor"));
    }
    client.expect_error("HOT.DRAIN b TABLES", "ERR");
    client.expect_error("HOT.DRAIN b AFTER 0 TABLES JSON", "ERR");
}

#[test]
fn only_tables_get_imports_and_in_the_order_of_the_changes() {
    let server = Server::start();
    for mut client in [server.connect(), server.connect_resp2()] {
        client.run_all([
            "DEL b",
            r#"HOT.DEFINE b '{"drain": true, "windows": {"ever": {"kind": "total"}}, "signals": {"like": {"kind": "toggle"},
                "sale": {"kind": "count", "dedup": "none", "decimals": 2}, "rating": {"kind": "rating", "min": 0}}}'"#,
            "HOT.ADD b sale mug '' VALUE 5 IMPORT",
            "HOT.LIKE b mug bob IMPORT",
        ]);
        client.expect("HOT.DRAIN b", "nil");
        client.run_all([
            "HOT.ADD b sale mug '' VALUE 1",
            "HOT.IMPORT b ever sale mug 20",
            "HOT.ADD b sale mug '' VALUE 0.5",
            "HOT.RATE b mug ann 0",
            "HOT.UNLIKE b mug bob",
        ]);
        assert_eq!(client.run("HOT.INFO b").pick("pending pending_imports"), "5 3");
        assert_eq!(client.run("HOT.DRAIN b").pick("counts"), "[['sale', 'mug', '1.50'], ['like', 'mug', -1]]");
        let changes = "[['import', 'sale', 'mug', '', '5.00'], ['on', 'like', 'mug', 'bob', ''], \
            ['add', 'sale', 'mug', '', '1.00'], ['set', 'sale', 'mug', '', '15.00'], ['add', 'sale', 'mug', '', '0.50'], \
            ['rate', 'rating', 'mug', 'ann', '0.000000'], ['off', 'like', 'mug', 'bob', '']] 0";
        assert_eq!(client.run("HOT.DRAIN b AFTER 0 TABLES").pick("changes pending"), changes);
    }
}

#[test]
fn an_actor_who_keeps_changing_their_vote_adds_no_rows() {
    let server = Server::start();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"drain": true, "signals": {"up": {"kind": "toggle", "group": "v"}, "down": {"kind": "toggle", "group": "v"}}}'"#);
    let round = ["HOT.ADD b up mug ann", "HOT.UNDO b up mug ann", "HOT.ADD b down mug ann", "HOT.UNDO b down mug ann"];
    client.run_all(round.repeat(100));
    assert_eq!(client.run("HOT.INFO b").pick("pending pending_imports"), "2 1");
}

#[test]
fn a_refused_rebuild_changes_nothing() {
    let server = Server::start();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"drain": true, "clock": "event", "windows": {"ever": {"kind": "total"}}}'"#);
    let before = server.digest();
    for rows in [
        "view a 1 0 b 1",
        "view a 1 0 b 0.5 0",
        "view a 1 0 b 2251799813685248 1",
        "view a 1 0 '' 1 0",
        "like a ann on b bob 1",
        "like a ann on b '' on",
        "other a 1 0",
    ] {
        client.expect_error(&format!("HOT.REBUILD b 0 {rows}"), "ERR");
    }
    assert_eq!(server.digest(), before);
    client.expect("HOT.REBUILD b 0 view a 1 2 b 0 0", "1");
}
