//! The server's own commands on a board's key.

use crate::common::{DAY, HOUR, MIDNIGHT, NOON, answers, furnish, server_at_noon};
use crate::support::{Server, wait_until};

const MANY_KEYS: &str = r#"EVAL 'for n = 1, 30000 do redis.call("SET", n, n) end' 0"#;

/// A replica's list changes only if the primary's timer still finds the board.
#[track_caller]
fn assert_time_moves_after(commands: &[&str], places: &[(u32, &str)]) {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    client.run("HOT.VIEW b kettle ann");
    client.run_all(commands);
    replica.assert_mirrors(&primary);

    let mut reader = replica.connect();
    let mut lengths = || -> Vec<_> {
        places
            .iter()
            .map(|(db, key)| reader.run_all([format!("SELECT {db}"), format!("HOT.CARD {key}")])[1].int())
            .collect()
    };
    assert_eq!(lengths(), vec![1; places.len()]);
    primary.set_clock(MIDNIGHT);
    wait_until("the replica's day ends", || lengths() == vec![0; places.len()]);
    replica.assert_mirrors(&primary);
}

#[test]
fn time_moves_after_rename() {
    assert_time_moves_after(&["RENAME b c", "SET b text"], &[(0, "c")]);
    assert_time_moves_after(&["HOT.DEFINE c {}", "RENAME b c", "HOT.VIEW b mug ann"], &[(0, "b"), (0, "c")]);
}

#[test]
fn time_moves_after_rename_among_many_keys() {
    assert_time_moves_after(&["MOVE b 9", "SELECT 9", MANY_KEYS, "RENAME b c"], &[(9, "c")]);
}

#[test]
fn moving_or_copying_any_key_leaves_the_client_in_its_database() {
    let server = Server::start();
    let mut client = server.connect();
    client.run_all(["MSET here 1 there 2", "COPY here copy DB 1", "MOVE there 2"]);
    client.expect("GET here", "'1'");
}

#[test]
fn time_moves_after_copy() {
    assert_time_moves_after(&["COPY b c", "COPY b d DB 3"], &[(0, "b"), (0, "c"), (3, "d")]);
}

#[test]
fn time_moves_after_move() {
    assert_time_moves_after(&["MOVE b 2"], &[(2, "b")]);
}

#[test]
fn time_moves_after_swapdb() {
    assert_time_moves_after(&["SELECT 5", "HOT.VIEW c mug ann", "SWAPDB 0 5", "SWAPDB 5 6"], &[(6, "b"), (0, "c")]);
}

#[test]
fn time_moves_after_restore() {
    let restore = r#"EVAL 'return redis.call("RESTORE", KEYS[2], 0, redis.call("DUMP", KEYS[1]))' 2 b c"#;
    assert_time_moves_after(&[restore, "DEL b"], &[(0, "c")]);
}

#[test]
fn time_moves_after_a_reload() {
    assert_time_moves_after(&["COPY b c DB 1", "DEBUG RELOAD"], &[(0, "b"), (1, "c")]);
}

#[test]
fn time_moves_on_a_board_made_again() {
    assert_time_moves_after(&["FLUSHALL ASYNC", "HOT.VIEW b mug ann", "UNLINK b", "HOT.VIEW b pan ann"], &[(0, "b")]);
}

#[test]
fn a_copy_is_equal_and_independent() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "event");
    let original = answers(&mut client, "b");
    client.expect("COPY b c", "1");
    assert_eq!(client.run("DEBUG DIGEST-VALUE c"), client.run("DEBUG DIGEST-VALUE b"));
    client.run("HOT.DEL b kettle");
    assert_ne!(client.run("DEBUG DIGEST-VALUE c"), client.run("DEBUG DIGEST-VALUE b"));
    client.run("DEL b");
    assert_eq!(answers(&mut client, "c"), original);
}

#[test]
fn a_ttl_outlasts_writes_and_ticks_and_then_removes_the_board() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    client.run("HOT.VIEW b kettle ann");
    client.run(&format!("PEXPIREAT b {}", NOON + DAY));
    client.run_all(["HOT.VIEW b mug ann", r#"HOT.DEFINE b '{"timezone": "Europe/London"}' FORCE"#]);
    primary.set_clock(MIDNIGHT + HOUR);
    client.run("HOT.VIEW b mug ann");
    assert_eq!(client.run("PEXPIRETIME b").int(), NOON + DAY);

    // With the server's own expiry off, the module's timer is the first to meet the expired key.
    client.run("DEBUG SET-ACTIVE-EXPIRE 0");
    client.run("HOT.VIEW witness mug ann");
    primary.set_clock(NOON + 2 * DAY);
    replica.catch_up_with(&primary);
    wait_until("the timer has run", || replica.run("HOT.CARD witness").int() == 0);
    client.expect_error("HOT.INFO b", "NOBOARD");
    replica.assert_mirrors(&primary);
    assert_eq!(replica.run("DBSIZE").int(), 1);
}

#[test]
fn scan_finds_boards_by_their_type() {
    let server = Server::start();
    let mut client = server.connect();
    client.run_all(["HOT.DEFINE b {}", "SET text 1"]);
    client.expect("SCAN 0 TYPE hot-board COUNT 100", "['0', ['b']]");
}
