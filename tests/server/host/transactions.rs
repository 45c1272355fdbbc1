//! `MULTI`, `WATCH`, Lua and functions.

use crate::common::{MIDNIGHT, NOON, READS, WRITES, furnish, server_at_noon};
use crate::support::{Client, Reply, wait_until};

/// Runs its arguments as one command.
const RELAY: &str = "'return redis.call(unpack(ARGV))' 0";

fn aborts_watch(watcher: &mut Client, change: impl FnOnce()) -> bool {
    watcher.run("WATCH b");
    change();
    watcher.run_all(["MULTI", "PING", "EXEC"])[2] == Reply::Nil
}

#[test]
fn a_transaction_reads_its_own_writes_and_replicates_whole() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    client.run_all([
        "MULTI",
        "HOT.VIEW b kettle ann",
        "HOT.ADD b click kettle ann",
        "HOT.VIEW b kettle ann",
        "HOT.TOP b 5",
        "RENAME b c",
    ]);
    let replies = client.run("EXEC");
    let [first, refused, second, top, _] = replies.items() else { panic!("{replies}") };
    assert_eq!((first.int(), refused.is_error(), second.int(), top.texts()), (1, true, 0, vec!["kettle"]));
    replica.assert_mirrors(&primary);
}

#[test]
fn every_change_aborts_a_watch() {
    let server = server_at_noon();
    let mut watcher = server.connect();
    assert!(aborts_watch(&mut watcher, || furnish(&mut server.connect(), "b", "event")));
    for line in WRITES {
        assert!(aborts_watch(&mut watcher, || drop(server.run(line))), "{line}");
    }
}

#[test]
fn what_changes_nothing_leaves_a_watch_alone() {
    let server = server_at_noon();
    let (mut watcher, mut other) = (server.connect(), server.connect());
    assert!(!aborts_watch(&mut watcher, || drop(other.try_run("HOT.ADD b click kettle ann"))));
    other.run_all(["HOT.DEFINE b {}", "HOT.VIEW b kettle ann"]);
    for line in ["HOT.VIEW b kettle ann", "HOT.SHOW b kettle", "HOT.DEFINE b {}", "HOT.ADD b click kettle ann"]
        .into_iter()
        .chain(READS)
    {
        assert!(!aborts_watch(&mut watcher, || drop(other.try_run(line))), "{line}");
    }
}

#[test]
fn the_end_of_a_period_aborts_a_watch() {
    let server = server_at_noon();
    server.run("HOT.VIEW b kettle ann");
    let ticks = server.info_number("hot_ticks");
    assert!(aborts_watch(&mut server.connect(), || {
        server.set_clock(MIDNIGHT);
        wait_until("the timer ends the day", || server.info_number("hot_ticks") > ticks);
    }));
}

#[test]
fn a_script_can_run_every_command_and_its_effects_replicate() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    furnish(&mut client, "b", "wall");
    for line in READS.into_iter().chain(WRITES) {
        client.run(&format!("EVAL {RELAY} {line}"));
        replica.assert_mirrors(&primary);
    }
    let error = client.try_run(&format!("EVAL {RELAY} HOT.SYNC b {NOON}"));
    assert!(error.is_error(), "{error}");
}

#[test]
fn a_read_only_script_can_read_even_when_the_day_has_just_ended() {
    let server = server_at_noon();
    let mut client = server.connect();
    furnish(&mut client, "b", "wall");
    server.set_clock(MIDNIGHT);
    for line in READS {
        client.run(&format!("EVAL_RO {RELAY} {line}"));
    }
    client.expect(&format!("EVAL_RO {RELAY} HOT.TOP b 1 AGO 1 WITHSCORES"), "['kettle', '7']");
    for line in WRITES {
        assert!(client.expect_error(&format!("EVAL_RO {RELAY} {line}"), "ERR").contains("read-only"), "{line}");
    }
}

#[test]
fn functions_write_on_a_primary_and_read_on_a_replica() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    client.run(
        r#"FUNCTION LOAD '#!lua name=shop
        redis.register_function("visit", function(keys, args) return redis.call("HOT.VIEW", keys[1], args[1], args[2]) end)
        redis.register_function{function_name = "views", flags = {"no-writes"}, callback = function(keys, args)
            redis.setresp(3)
            return redis.call("HOT.GET", keys[1], args[1]).map.values.map.view
        end}'"#,
    );
    client.expect("FCALL visit 1 b kettle ann", "1");
    client.expect("FCALL visit 1 b kettle ann", "0");
    replica.assert_mirrors(&primary);
    replica.connect().expect("FCALL_RO views 1 b kettle", "1");
}
