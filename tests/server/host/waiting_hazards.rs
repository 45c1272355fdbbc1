//! Where blocking a client can crash a server, or leave the client hanging.

use crate::common::{NOON, Waiter, add_many, all_new, server_at_noon};
use crate::support::{Cluster, Reply, Server, wait_until};

/// Re-weighting gives the next read of the board `b` long work to do.
fn weigh(weight: u32) -> String {
    format!(r#"HOT.DEFINE b '{{"signals": {{"view": {{"kind": "count", "dedup": "none", "weight": {weight}}}}}}}'"#)
}

fn big_board(server: &Server) {
    let mut client = server.connect();
    client.run(&weigh(1));
    add_many(&mut client, "b", "view", 0..200_000, all_new);
}

#[test]
fn killing_a_waiter_that_a_change_passed_over_is_harmless() {
    let primary = server_at_noon();
    let (replica, mut client) = (primary.replica(), primary.connect());
    for key in 0..5 {
        client.run(&format!(r#"HOT.DEFINE d{key} '{{"windows": {{"w": {{"kind": "decay", "half_life": "1h"}}}}}}'"#));
        client.run(&format!("HOT.VIEW d{key} kettle ann"));
    }
    client.run("HOT.MADD b view 2 kettle ann kettle bob");
    for round in 0..3 {
        let (woken, _passed_over) =
            (Waiter::on(&primary, "b", &format!("1 OFFSET {}", round + 1)), Waiter::on(&primary, "b", "1"));
        client.run(&format!("HOT.VIEW b mug-{round} ann"));
        woken.expect(&format!("['mug-{round}']"));
        // No other connection is opened, so that the timer is next to use what the server has kept.
        client.run("CLIENT KILL TYPE normal");
        client.run_all((0..200).map(|n| format!("SET filler-{round}-{n} {}", "x".repeat(500 + 2 * n))));
        let mut ticks =
            || client.run("INFO hot").text().lines().find(|line| line.starts_with("hot_ticks")).map(String::from);
        let before = ticks();
        wait_until("the timer replicates", || ticks() != before);
    }
    replica.assert_mirrors(&primary);
}

#[test]
fn a_pipeline_goes_on_when_the_command_after_a_long_read_arrives_in_parts() {
    let server = server_at_noon();
    big_board(&server);
    let (mut client, mut other) = (server.connect(), server.connect());
    let value = "x".repeat(7_000);
    for (weight, read) in [(2, "HOT.CARD b"), (3, "HOT.BTOP b 0 0 1 OFFSET 100000")] {
        client.run(&weigh(weight));
        let words: String = read.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
        let start = format!("*{}\r\n{words}*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$7000\r\n", read.split(' ').count());
        client.write(start.as_bytes());
        other.run("PING");
        client.write(format!("{value}\r\n").as_bytes());
        assert!(!client.receive().is_error());
        assert_eq!(client.receive().to_string(), "OK");
    }
}

#[test]
fn a_replica_answers_long_reads_while_it_loads_in_the_background() {
    let primary = Server::stopped().clock(NOON).config("repl-diskless-sync yes").started();
    big_board(&primary);
    primary.connect().run_all((0..100).map(|n| format!("HOT.SET b {} TAGS 1 few", all_new(n)[0])));
    let settings = "repl-diskless-load swapdb\nloading-process-events-interval-bytes 1024";
    let replica = Server::stopped().config(settings).started();
    replica.follow(&primary);

    // A backlog too short to catch up from makes a full resync of the same history, which this load makes slow.
    replica.run("CONFIG SET key-load-delay 100000");
    let mut client = primary.connect();
    client.run_all(["CONFIG SET repl-backlog-size 16384 rdbcompression no", "DEBUG POPULATE 5000 filler 2000"]);
    client.run_all((0..60_000).map(|n| format!("HOT.SET b {} TAGS 1 many", all_new(100 + n)[0])));
    replica.catch_up_with(&primary);
    let overflow = (0..200).map(|n| format!("SET large-{n} {}", "x".repeat(10_000)));
    replica.run("CONFIG SET masterauth wrong");
    client.run("CLIENT KILL TYPE replica");
    client.run_all(overflow);
    wait_until("the backlog is trimmed", || primary.info_number("repl_backlog_histlen") < 100_000);
    replica.run("CONFIG SET masterauth ''");
    wait_until("the replica loads in the background", || replica.info("async_loading") == "1");

    let mut reader = replica.connect();
    reader.expect("HOT.CARD b TAG many", "60000");
    assert_eq!(replica.info("async_loading"), "1");
}

#[test]
fn a_wait_counts_as_one_keyspace_hit() {
    let server = server_at_noon();
    server.run("HOT.VIEW b kettle ann");
    let waiter = Waiter::on(&server, "b", "2");
    let hits = server.info_number("keyspace_hits");
    server.run("HOT.VIEW b mug ann");
    waiter.expect("['kettle', 'mug']");
    assert_eq!(server.info_number("keyspace_hits"), hits);
}

#[test]
fn a_subscriber_gets_its_lists_and_waits_or_is_told_why_not() {
    let server = server_at_noon();
    big_board(&server);
    let mut client = server.connect();
    client.send("SUBSCRIBE news");
    client.next_push();
    client.expect("HOT.CARD b", "200000");
    let etag = client.run("HOT.BTOP b 0 0 1").items()[0].text().to_owned();
    let reply = client.try_run(&format!("HOT.BTOP b {etag} 10 1"));
    assert!(reply == Reply::Nil || reply.to_string().contains("subscribed connection"), "{reply}");
}

#[test]
fn a_long_read_gets_one_reply_while_its_cluster_is_down() {
    let cluster = Cluster::of(|| Server::stopped().config("cluster-allow-reads-when-down yes\nhz 500"));
    let (node, mut client) = (&cluster.nodes[0], cluster.nodes[0].connect());
    client.run(&weigh(1));
    add_many(&mut client, "b", "view", 0..20_000, all_new);
    client.run("CLUSTER DELSLOTS 1");
    wait_until("the cluster is down", || node.run("CLUSTER INFO").text().contains("cluster_state:fail"));
    for n in 0..300 {
        let reply = client.try_run(&format!("HOT.TOP b 1 BY view+{n}"));
        assert!(reply.to_string().contains("CLUSTERDOWN") || reply.items().len() == 1, "{reply}");
        client.expect("PING", "PONG");
    }
}

#[test]
fn a_pipeline_goes_on_however_a_wait_for_a_change_ends() {
    for config in ["", "io-threads 2"] {
        let server = Server::stopped().config(config).started();
        let (mut client, mut other) = (server.connect(), server.connect());
        for (round, timeout) in [0, 0, 0, 0, 100].into_iter().enumerate() {
            other.run(&format!("HOT.VIEW b item-{round} ann"));
            let (id, etag) =
                (client.run("CLIENT ID").int(), other.run("HOT.BTOP b 0 0 9").items()[0].text().to_owned());
            let read = format!("HOT.BTOP b {etag} {timeout} 9");
            let words: String = read.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
            client.write(format!("*5\r\n{words}*2\r\n$4\r\nECHO\r\n$4\r\nha").as_bytes());
            wait_until("it waits", || timeout > 0 || server.info_number("hot_waiting_clients") == 1);
            client.write(b"lf\r\n");
            let endings = ["HOT.VIEW b new bob", &format!("CLIENT UNBLOCK {id}"), "DEL b", "HOT.CLEAR b today", "PING"];
            other.run_all(["PING", endings[round]]);
            assert!(!client.receive().is_error());
            assert_eq!(client.receive().text(), "half");
        }
    }
}

#[test]
fn a_long_read_is_answered_beside_many_waiters_with_no_cache() {
    let server = server_at_noon();
    big_board(&server);
    server.run("CONFIG SET hot.cache-memory 0");
    server.run("HOT.VIEW small kettle ann");
    let waiters = Vec::from_iter((0..200).map(|offset| Waiter::on(&server, "small", &format!("1 OFFSET {offset}"))));
    assert_eq!(server.run("HOT.CARD b FILTER 'view > 0'").int(), 200_000);
    assert_eq!(server.info_number("hot_waiting_clients"), waiters.len() as i64);
}
