//! Replicas hold what their primary does, whatever their own clock and settings.

use crate::common::{DAY, HOUR, MIDNIGHT, NOON, READS, WRITES, every_feature, furnish, server_at_noon};
use crate::support::{Server, wait_until};

fn odd_replica(primary: &Server, clock: i64, config: &str) -> Server {
    let replica = Server::stopped().clock(clock).config("hot.timezone America/Lima\nhot.auto-create no").config(config);
    let replica = replica.env("TZ", "Africa/Cairo").started();
    replica.follow(primary);
    replica
}

fn live_through(primary: &Server, times: &[i64]) {
    let mut client = primary.connect();
    for time in times {
        primary.set_clock(*time);
        client.run_all(["HOT.VIEW b kettle ann", "HOT.ADD b peek kettle ann", "HOT.VIEW automatic kettle ann"]);
        client.run(&format!("HOT.ADD b trade mug ann ID {time} AT {}", time - HOUR / 2));
    }
}

#[test]
fn every_write_reaches_a_replica_which_refuses_writes_of_its_own() {
    let primary = server_at_noon();
    let replica = odd_replica(&primary, NOON - 400 * DAY, "");
    let (mut writer, mut reader) = (primary.connect(), replica.connect());
    furnish(&mut writer, "b", "wall");
    for line in WRITES {
        writer.run(line);
        replica.assert_mirrors(&primary);
        reader.expect_error(line, "READONLY");
        reader.run_all(READS);
    }
}

#[test]
fn a_chain_of_replicas_agrees_across_midnights() {
    let primary = Server::stopped().clock(NOON).config("hot.timezone Asia/Seoul").started();
    let ahead = odd_replica(&primary, NOON + 400 * DAY, "");
    let behind = odd_replica(&ahead, NOON - 400 * DAY, "");
    furnish(&mut primary.connect(), "b", "wall");
    live_through(&primary, &[NOON, NOON + 2 * HOUR, NOON + 3 * HOUR, MIDNIGHT]);
    for replica in [&ahead, &behind] {
        replica.assert_mirrors(&primary);
        replica.connect().expect("HOT.TOP automatic 5 DATE 2030-01-16 WITHSCORES", "['kettle', 0.3]");
    }
    live_through(&primary, &[NOON + 200 * DAY]);
    behind.assert_mirrors(&primary);
}

#[test]
fn a_replica_cut_off_over_midnight_waits_and_then_resyncs_partially() {
    let primary = Server::stopped().clock(NOON).config("repl-backlog-ttl 0").started();
    let replica = odd_replica(&primary, NOON + DAY, "");
    furnish(&mut primary.connect(), "b", "wall");
    replica.catch_up_with(&primary);

    replica.run("CONFIG SET masteruser nobody masterauth wrong");
    primary.run("CLIENT KILL TYPE replica");
    live_through(&primary, &[MIDNIGHT - HOUR, MIDNIGHT + HOUR]);
    replica.connect().expect("HOT.TOP b 5 WITHSCORES", "['kettle', 7.0, 'mug', 3.0, 'pan', 1.0]");

    replica.run("CONFIG SET masteruser '' masterauth ''");
    replica.assert_mirrors(&primary);
    assert_eq!(["sync_full", "sync_partial_ok"].map(|field| primary.info_number(field)), [1, 1]);
}

#[test]
fn a_full_resync_replaces_the_replicas_boards_by_disk_or_without() {
    for load in ["disabled", "on-empty-db", "swapdb"] {
        let primary = server_at_noon();
        furnish(&mut primary.connect(), "b", "wall");
        let replica = Server::stopped().clock(NOON + 3 * DAY).config(&format!("repl-diskless-load {load}")).started();
        if load != "on-empty-db" {
            furnish(&mut replica.connect(), "b", "wall");
            replica.run("HOT.VIEW stale kettle ann");
        }
        replica.follow(&primary);
        replica.assert_mirrors(&primary);
        assert_eq!(replica.log().contains("to disk"), load == "disabled", "{load}");
        live_through(&primary, &[MIDNIGHT]);
        replica.assert_mirrors(&primary);
    }
}

#[test]
fn time_alone_changes_a_replicas_lists() {
    let primary = server_at_noon();
    let replica = odd_replica(&primary, NOON - DAY, "");
    let mut reader = replica.connect();
    for (window, ends) in [
        (r#"{"kind": "calendar", "period": "hour"}"#, NOON + HOUR),
        (r#"{"kind": "sliding", "length": "2h", "step": "1h"}"#, NOON + 3 * HOUR),
        (r#"{"kind": "rising", "length": "1h", "baseline": "5h", "step": "1h"}"#, NOON + 4 * HOUR),
        (r#"{"kind": "decay", "half_life": "10m"}"#, NOON + 6 * HOUR),
        (r#"{"kind": "total"}"#, NOON + DAY),
    ] {
        primary.connect().run_all([
            "DEL b",
            &format!(r#"HOT.DEFINE b '{{"windows": {{"w": {window}}}}}'"#),
            "HOT.VIEW b kettle ann",
            &format!("HOT.SET b kettle UNTIL {}", NOON + DAY),
        ]);
        replica.catch_up_with(&primary);
        reader.expect("HOT.TOP b 5", "['kettle']");
        primary.set_clock(ends);
        wait_until("the replica's list empties", || reader.run("HOT.CARD b").int() == 0);
    }
}

#[test]
fn what_changes_nothing_replicates_nothing() {
    let primary = Server::stopped().clock(NOON).config("repl-ping-replica-period 1000000").started();
    let _replica = primary.replica();
    let mut client = primary.connect();
    // Decay and cooldowns would have the primary send its time every second.
    let definition =
        every_feature("wall").replace(r#""30m""#, r#""hour""#).replace(r#""decay", "half_life": "1h""#, r#""total""#);
    let define = format!("HOT.DEFINE b '{definition}'");
    // Without AT, each repeat would be the latest event of its state, and that time is kept.
    let states = ["LIKE b kettle ann", "UNLIKE b kettle bob", "RATE b kettle ann 4"];
    let [like, unlike, rating] = states.map(|event| format!("HOT.{event} AT {}", NOON - 1));
    let repeatable = [
        &define,
        "HOT.VIEW b kettle ann",
        "HOT.MADD b view 2 kettle bob mug bob",
        &like,
        &unlike,
        &rating,
        "HOT.ADD b trade kettle ann ID order-1",
        "HOT.MADD b trade 2 mug ann mug ann",
        "HOT.ADD b view kettle '' VALUE 9 IMPORT",
        "HOT.SET b kettle AVAILABLE 1 VERSION 1",
        "HOT.HIDE b spam",
        "HOT.SHOW b kettle",
        "HOT.DEL b stranger",
        "HOT.FORGET b stranger",
        "HOT.ACK b 1",
        "HOT.TICK b",
    ];
    client.run_all(repeatable);
    let state = || (primary.info_number("master_repl_offset"), primary.digest());
    let before = state();
    for line in repeatable.into_iter().chain(READS) {
        client.run(line);
        assert_eq!(state(), before, "{line}");
    }
    client.run("HOT.VIEW b kettle zoe");
    assert!(state().0 > before.0);
}

#[test]
fn a_replicas_own_aof_holds_the_primarys_state() {
    let primary = server_at_noon();
    let mut replica = odd_replica(&primary, NOON + 9 * DAY, "appendonly yes");
    furnish(&mut primary.connect(), "b", "wall");
    replica.rewrite_aof();
    live_through(&primary, &[NOON + HOUR, MIDNIGHT]);
    replica.catch_up_with(&primary);
    let freeze = format!("REPLICAOF 127.0.0.1 {}", Server::stopped().port());
    replica.run(&freeze);
    let before = replica.digest();
    replica.shut_down();
    assert_eq!(replica.config(&freeze).started().digest(), before);
}

#[test]
fn the_timer_of_a_writable_replica_deletes_no_board_that_only_seems_expired() {
    let primary = server_at_noon();
    let replica = Server::stopped().clock(NOON + DAY).config("replica-read-only no").started();
    replica.follow(&primary);
    primary.connect().run_all(["HOT.VIEW b kettle ann", &format!("PEXPIREAT b {}", NOON + HOUR)]);
    replica.catch_up_with(&primary);
    // The timer looks at a waiter's key when its wait ends, if not before.
    let mut waiter = replica.connect();
    let etag = waiter.run("HOT.BTOP b 0 0 5").items()[0].text().to_owned();
    waiter.expect(&format!("HOT.BTOP b {etag} 100 5"), "nil");
    primary.run("PERSIST b");
    replica.assert_mirrors(&primary);
}

#[test]
fn an_event_on_a_quiet_board_carries_its_time_in_under_twice_the_bytes_of_a_zincrby() {
    let primary = Server::stopped().frozen_clock(NOON).config("repl-ping-replica-period 3600").started();
    let (mut client, replica) = (primary.connect(), primary.replica());
    furnish(&mut client, "b", "wall");
    let mut times = (NOON + 10..).step_by(10);
    let mut bytes_of = |command: &str| {
        primary.set_clock(times.next().unwrap());
        let before = primary.info_number("master_repl_offset");
        client.run(command);
        primary.info_number("master_repl_offset") - before
    };
    let view = bytes_of("HOT.VIEW b 12345678 123e4567-e89b-12d3-a456-426614174000");
    assert!((1..=2 * bytes_of("ZINCRBY z 1 12345678")).contains(&view), "{view} bytes");
    for event in [
        "HOT.LIKE b 0123456789abcdef 123E4567-E89B-12D3-A456-426614174000 ID 123e4567-e89b-12d3-a456-426614174000",
        "HOT.UNLIKE b 0123456789abcdef 123E4567-E89B-12D3-A456-426614174000 DETAILS",
        "HOT.RATE b lamp zed 4.5",
        "HOT.UNDO b rating lamp zed",
        "HOT.ADD b trade lamp '' VALUE 3 BACKFILL",
        &format!("HOT.VIEW b {} zed", "x".repeat(255)),
    ] {
        assert!(bytes_of(event) > 0, "{event}");
        replica.assert_mirrors(&primary);
    }
}
