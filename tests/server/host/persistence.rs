//! RDB, AOF and `DUMP`.

use std::fs;

use crate::common::{DAY, HOUR, MIDNIGHT, NOON, WRITES, add_many, all_new, answers, furnish, server_at_noon};
use crate::support::{Reply, Server, wait_until};

const PLAIN_AOF: &str = "appendonly yes\naof-use-rdb-preamble no";

/// Takes an empty board, and one of several chunks with a TTL, through `trip`.
#[track_caller]
fn assert_survives(config: &str, trip: impl Fn(&mut Server)) {
    let mut server = Server::stopped().clock(NOON).config(config).started();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE empty '{"clock": "event"}'"#);
    furnish(&mut client, "b", "event");
    add_many(&mut client, "b", "view", 0..10_000, all_new);
    client.run(&format!("PEXPIREAT b {}", NOON + DAY));
    let before = (server.digest(), answers(&mut client, "b"));

    trip(&mut server);
    let mut client = server.connect();
    assert_eq!((server.digest(), answers(&mut client, "b")), before);
    assert_eq!(client.run("PEXPIRETIME b").int(), NOON + DAY);
    client.expect("HOT.CARD b", "10003");
    client.expect("HOT.VIEW b kettle ann", "0");
    client.expect("HOT.ADD b peek mug ann", "0");
    client.expect("HOT.ADD b trade kettle ann ID order-1", "0");
    client.expect("HOT.MADD b trade 2 mug ann mug ann", "[1, 0]");
    client.expect("HOT.SET b kettle AVAILABLE 0 VERSION 3", "0");
}

#[test]
fn debug_reload() {
    assert_survives("", |server| drop(server.run("DEBUG RELOAD")));
}

#[test]
fn a_background_save_and_a_crash() {
    assert_survives("", |server| {
        server.run("BGSAVE");
        wait_until("the save ends", || server.info("rdb_bgsave_in_progress") == "0");
        server.kill();
        server.boot();
    });
}

#[test]
fn dump_and_restore_through_another_server() {
    assert_survives("", |server| {
        let other = server_at_noon();
        server.run(&format!("MIGRATE 127.0.0.1 {} '' 0 60000 KEYS b empty", other.port()));
        assert_eq!(server.run("DBSIZE"), Reply::Int(0));
        other.run(&format!("MIGRATE 127.0.0.1 {} '' 0 60000 KEYS b empty", server.port()));
        // MIGRATE sends what is left of a TTL, which the trip shifts.
        assert_eq!(server.run(&format!("PEXPIREAT b {} XX", NOON + DAY)), Reply::Int(1));
    });
}

#[test]
fn kill_9_with_an_aof_synced_always() {
    assert_survives("appendonly yes\nappendfsync always", |server| {
        server.kill();
        server.boot();
    });
}

#[test]
fn an_aof_rewritten_with_and_without_the_rdb_preamble() {
    for config in ["appendonly yes", PLAIN_AOF] {
        assert_survives(config, |server| {
            server.rewrite_aof();
            server.restart();
        });
    }
}

#[test]
fn each_write_is_in_the_aof_and_changes_the_digest() {
    let server = Server::stopped().clock(NOON).config(PLAIN_AOF).started();
    let mut client = server.connect();
    furnish(&mut client, "b", "event");
    for line in WRITES {
        let before = server.digest();
        client.run(line);
        let after = server.digest();
        assert_ne!(after, before, "{line}");
        client.run("DEBUG LOADAOF");
        assert_eq!(server.digest(), after, "{line}");
    }
}

#[test]
fn an_aof_replays_the_same_days_later_under_other_settings() {
    let mut server = Server::stopped().clock(NOON).config(PLAIN_AOF).config("hot.timezone Asia/Seoul").started();
    let mut client = server.connect();
    furnish(&mut client, "b", "wall");
    for hour in [0, 2, 4, 13] {
        server.set_clock(NOON + hour * HOUR);
        client.run_all(["HOT.VIEW b kettle ann", "HOT.ADD b peek kettle ann", "HOT.VIEW automatic kettle ann"]);
    }
    // As a replica of nothing that answers, the server stores no time of its own.
    let nobody = Server::stopped();
    let freeze = format!("REPLICAOF 127.0.0.1 {}", nobody.port());
    client.run(&freeze);
    let before = (server.digest(), answers(&mut client, "b"));
    server.shut_down();

    let mut server =
        server.config(&format!("hot.timezone America/Lima\nhot.auto-create no\n{freeze}")).env("TZ", "Africa/Cairo");
    for clock in [NOON + 40 * DAY, NOON - 40 * DAY] {
        server.set_clock(clock);
        server.boot();
        assert_eq!((server.digest(), answers(&mut server.connect(), "b")), before);
        server.connect().expect("HOT.TOP automatic 5 DATE 2030-01-16 WITHSCORES", "['kettle', 0.3]");
        server.kill();
    }
}

#[test]
fn a_board_catches_up_with_the_time_that_the_server_was_down() {
    for config in ["", PLAIN_AOF] {
        let mut server = Server::stopped().clock(NOON).config(config).started();
        server.run("HOT.VIEW b kettle ann");
        server.shut_down();
        server.set_clock(MIDNIGHT + DAY);
        server.boot();
        wait_until("the timer stores the new day", || server.info_number("hot_ticks") > 0);
        server.connect().expect("HOT.TOP b 5 AGO 2", "['kettle']");
    }
}

#[test]
fn an_aof_cut_anywhere_in_its_last_writes_loads_a_state_that_existed() {
    let mut server = Server::stopped().clock(NOON).config(PLAIN_AOF).config("appendfsync always").started();
    let mut client = server.connect();
    let mut states = vec![server.digest()];
    for line in ["HOT.VIEW b kettle ann", "HOT.MADD b view 2 mug ann pan ann", "HOT.LIKE b mug ann"] {
        client.run(line);
        states.push(server.digest());
    }
    server.kill();
    let path = server.dir().join("appendonlydir/appendonly.aof.1.incr.aof");
    let whole = fs::read(&path).unwrap();
    for length in (0..whole.len()).step_by(whole.len() / 12) {
        fs::write(&path, &whole[..length]).unwrap();
        server.boot();
        assert!(states.contains(&server.digest()), "cut at {length} of {}", whole.escape_ascii());
        server.kill();
    }
}
