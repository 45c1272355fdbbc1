//! Redis Cluster, with three primaries.

use crate::common::{NOON, Traffic, WRITES, Waiter, add_many, all_new, every_command, furnish};
use crate::support::{Cluster, Server, wait_until};

/// The key `b` is in the first node's slots.
const SLOT: i64 = 3300;

fn start_traffic(cluster: &Cluster) -> Traffic {
    Traffic::start(&cluster.nodes.iter().collect::<Vec<_>>(), "b")
}

/// Only the timer can answer a waiter whose list empties by time alone.
#[track_caller]
fn assert_time_moves(primary: &Server) {
    let mut client = primary.connect();
    client.run("HOT.ADD b hit last ''");
    let mut reply = client.run("HOT.BTOP b 0 0 1 WINDOW recent");
    while !reply.items()[1].items().is_empty() {
        reply = client.run(&format!("HOT.BTOP b {} 0 1 WINDOW recent", reply.items()[0].text()));
    }
}

/// Traffic never changes this list.
fn idle_waiter(server: &Server) -> Waiter {
    Waiter::on(server, "b", "5 TAG unused")
}

#[test]
fn every_command_is_redirected_to_the_keys_node() {
    let cluster = Cluster::start();
    assert_eq!(cluster.slot("b"), SLOT);
    let mut client = cluster.nodes[1].connect();
    for line in every_command() {
        client.expect(line, &format!("(error) MOVED {SLOT} 127.0.0.1:{}", cluster.nodes[0].port()));
    }
}

#[test]
fn a_slot_migrates_under_writes() {
    let cluster = Cluster::start();
    let traffic = start_traffic(&cluster);
    for (from, to) in [(0, 1), (1, 2)] {
        let waiter = idle_waiter(&cluster.nodes[from]);
        cluster.migrate("b", from, to);
        assert_redirected(waiter);
        traffic.flow();
        wait_until("the old node lets go", || {
            ["hot_boards", "hot_waiting_clients"].map(|field| cluster.nodes[from].info_number(field)) == [0, 0]
        });
    }
    traffic.assert_exact_on(&cluster.nodes[2]);
    assert_time_moves(&cluster.nodes[2]);
}

#[test]
fn a_board_moves_with_its_digest_after_each_write() {
    let cluster = Cluster::of(|| Server::stopped().clock(NOON));
    let keys = (0..).map(|number| format!("board-{number}")).filter(|key| cluster.slot(key) < SLOT);
    for (key, line) in keys.zip(WRITES) {
        furnish(&mut cluster.nodes[0].connect(), &key, "event");
        cluster.nodes[0].run(&line.replacen(" b", &format!(" {key}"), 1));
        let digest = format!("DEBUG DIGEST-VALUE {key}");
        let before = cluster.nodes[0].run(&digest);
        cluster.migrate(&key, 0, 1);
        assert_eq!(cluster.nodes[1].run(&digest), before, "{line}");
    }
}

#[track_caller]
fn assert_redirected(mut waiter: Waiter) {
    let reply = waiter.client.receive().to_string();
    assert!(
        ["MOVED", "ASK", "TRYAGAIN", "UNBLOCKED"].iter().any(|code| reply.starts_with(&format!("(error) {code} "))),
        "{reply}"
    );
}

#[test]
fn a_waiter_is_not_told_that_a_migrated_board_is_empty() {
    let cluster = Cluster::start();
    let (source, target) = (&cluster.nodes[0], &cluster.nodes[1]);
    source.connect().run_all([r#"HOT.DEFINE b '{"windows": {"ever": {"kind": "total"}}}'"#, "HOT.VIEW b kettle ann"]);
    let waiter = Waiter::on(source, "b", "5");
    target.run(&format!("CLUSTER SETSLOT {SLOT} IMPORTING {}", cluster.id(0)));
    source.run(&format!("CLUSTER SETSLOT {SLOT} MIGRATING {}", cluster.id(1)));
    source.run(&format!("MIGRATE 127.0.0.1 {} b 0 60000", target.port()));
    // A slot of many keys stays half moved for a while.
    source.run("XREAD BLOCK 2000 STREAMS {f}nothing $");
    for node in [target, source] {
        node.run(&format!("CLUSTER SETSLOT {SLOT} NODE {}", cluster.id(1)));
    }
    assert_redirected(waiter);
}

#[test]
fn a_slot_migrates_atomically_under_writes_where_the_server_can() {
    let mut cluster = Cluster::start();
    let (node, command) = if cluster.nodes[0].has_command("cluster|migrateslots") {
        (0, format!("CLUSTER MIGRATESLOTS SLOTSRANGE {SLOT} {SLOT} NODE {}", cluster.id(1)))
    } else if cluster.nodes[0].has_command("cluster|migration") {
        (1, format!("CLUSTER MIGRATION IMPORT {SLOT} {SLOT}"))
    } else {
        assert!(cluster.nodes[0].version() < (8, 4), "this server should have atomic migration");
        return;
    };
    let replica = cluster.add_replica(1);
    let [source, target] = [0, 1].map(|node| &cluster.nodes[node]);
    source.run(r#"HOT.DEFINE {b}big '{"clock": "event"}'"#);
    add_many(&mut source.connect(), "{b}big", "view", 0..50_000, all_new);
    let digest = source.run("DEBUG DIGEST-VALUE {b}big");
    let traffic = start_traffic(&cluster);
    let waiter = idle_waiter(source);
    // Slows the snapshot, so that both nodes' timers run while the slot is on its way.
    source.run("CONFIG SET rdb-key-save-delay 1200000");

    cluster.nodes[node].run(&command);
    wait_until("the slot has moved", || !target.connect().try_run("HOT.CARD b").is_error());
    assert_redirected(waiter);
    traffic.assert_exact_on(target);
    assert_eq!(target.run("DEBUG DIGEST-VALUE {b}big"), digest);
    assert_time_moves(target);
    cluster.nodes[replica].assert_mirrors(target);
    wait_until("the old node lets go", || source.info_number("hot_boards") == 0);
}

#[test]
fn a_failover_under_writes_and_another_after_a_crash_keep_counts_exact() {
    let mut cluster = Cluster::start();
    let replica = cluster.add_replica(0);
    let traffic = start_traffic(&cluster);
    let waiter = idle_waiter(&cluster.nodes[0]);
    wait_until("the replica takes over", || {
        // The server abandons an attempt after five seconds.
        let heir = &cluster.nodes[replica];
        let log = heir.log();
        if log.matches("Manual failover user request accepted").count()
            == log.matches("Manual failover timed out").count()
        {
            heir.run("CLUSTER FAILOVER");
        }
        heir.info("role") == "master"
    });
    assert_redirected(waiter);
    traffic.assert_exact_on(&cluster.nodes[replica]);
    cluster.nodes[0].assert_mirrors(&cluster.nodes[replica]);

    let totals = cluster.nodes[replica].run("HOT.TOP b 100 WITHSCORES");
    cluster.nodes[replica].kill();
    cluster.nodes[0].run("CLUSTER FAILOVER TAKEOVER");
    wait_until("the first node serves again", || !cluster.nodes[0].connect().try_run("HOT.CARD b").is_error());
    assert_eq!(cluster.nodes[0].run("HOT.TOP b 100 WITHSCORES"), totals);
    assert_time_moves(&cluster.nodes[0]);
}

#[test]
fn a_replica_serves_reads_and_waiters_after_readonly() {
    let mut cluster = Cluster::start();
    let replica = cluster.add_replica(0);
    let (primary, replica) = (&cluster.nodes[0], &cluster.nodes[replica]);
    primary.run(r#"HOT.DEFINE b '{"windows": {"ever": {"kind": "total"}}}'"#);
    replica.catch_up_with(primary);
    replica.connect().expect_error("HOT.TOP b 5", "MOVED");
    for (change, list) in [("HOT.VIEW b kettle ann", "['kettle']"), ("DEL b", "[]")] {
        let mut client = replica.connect();
        client.run("READONLY");
        let waiter = Waiter::through(client, replica, "b", "5");
        primary.run(change);
        waiter.expect(list);
    }
}

#[test]
fn time_moves_on_a_node_without_the_memory_command() {
    let cluster = Cluster::of(|| Server::stopped().config(r#"rename-command MEMORY """#));
    let (node, mut client) = (&cluster.nodes[0], cluster.nodes[0].connect());
    client.run(r#"HOT.DEFINE b '{"windows": {"w": {"kind": "sliding", "length": "2s", "step": "1s"}}}'"#);
    client.run("HOT.VIEW b kettle ann");
    wait_until("the timer stores the board's time", || node.info_number("hot_ticks") > 0);
}

#[test]
fn an_export_is_not_continued_on_the_node_that_its_slot_moved_to() {
    let cluster = Cluster::start();
    add_many(&mut cluster.nodes[0].connect(), "b", "like", 0..1_000, all_new);
    let first = cluster.nodes[0].run("HOT.EXPORT b 0 COUNT 500");
    cluster.migrate("b", 0, 1);
    cluster.nodes[1].connect().expect_error(&format!("HOT.EXPORT b {}", first.items()[0].text()), "ERR");
}
