//! Pauses and changes of primary.

use crate::common::{DAY, MIDNIGHT, NOON, READS, Traffic, WINDOWS, furnish, server_at_noon};
use crate::support::{Server, wait_until};

const LONG_PAUSE: &str = "CLIENT PAUSE 8640000000 WRITE";

#[test]
fn failover_there_and_back_under_load_counts_each_write_once() {
    let first = Server::start();
    let second = first.replica();
    let traffic = Traffic::start(&[&first, &second], "b");
    for (old, new) in [(&first, &second), (&second, &first)] {
        old.run("FAILOVER");
        wait_until("the failover ends", || {
            new.info("role") == "master" && old.info("master_failover_state") == "no-failover"
        });
        traffic.flow();
        old.catch_up_with(new);
        wait_until("the new primary has its replica", || new.info("slave0").contains("state=online"));
    }
    traffic.assert_exact_on(&first);
    second.assert_mirrors(&first);
}

#[test]
fn a_pause_under_load_holds_the_stream_while_time_passes() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let traffic = Traffic::start(&[&primary], "b");
    for day in 1..=3 {
        primary.run(LONG_PAUSE);
        let offset = primary.info("master_repl_offset");
        primary.set_clock(NOON + day * DAY);
        primary.let_timers_run();
        primary.connect().expect("HOT.TOP b 5 WINDOW recent", "[]");
        assert_eq!(primary.info("master_repl_offset"), offset);
        primary.run("CLIENT UNPAUSE");
        traffic.flow();
    }
    traffic.assert_exact_on(&primary);
    replica.assert_mirrors(&primary);
}

#[test]
fn a_list_that_changes_during_a_pause_invalidates_caches() {
    let server = server_at_noon();
    let mut cache = server.connect();
    cache.run_all(["HOT.VIEW b kettle ann", "CLIENT TRACKING ON", "HOT.TOP b 5", LONG_PAUSE]);
    server.set_clock(NOON + DAY);
    assert_eq!(cache.next_push().to_string(), "(push) ['invalidate', ['b']]");
}

#[test]
fn reads_work_during_a_pause_and_the_timer_resumes_after_it() {
    let primary = server_at_noon();
    let replica = primary.replica();
    let mut client = primary.connect();
    furnish(&mut client, "b", "wall");
    client.run(LONG_PAUSE);
    primary.set_clock(MIDNIGHT);
    primary.let_timers_run();
    client.run_all(READS);
    client.expect("HOT.TOP b 1 AGO 1", "['kettle']");
    replica.assert_mirrors(&primary);

    client.run("CLIENT UNPAUSE");
    wait_until("the replica's day ends", || replica.run("HOT.CARD b").int() == 0);
    replica.assert_mirrors(&primary);
}

#[test]
fn a_promoted_replica_takes_over_the_clock() {
    let mut primary = server_at_noon();
    primary.run("HOT.VIEW synced kettle ann");
    let heir = Server::stopped().clock(MIDNIGHT).started();
    heir.follow(&primary);
    let follower = heir.replica();
    primary.run("HOT.VIEW streamed kettle ann");
    follower.catch_up_with(&primary);
    primary.kill();
    let lengths = || ["synced", "streamed"].map(|key| follower.run(&format!("HOT.CARD {key}")).int());
    assert_eq!(lengths(), [1, 1]);

    heir.run("REPLICAOF NO ONE");
    wait_until("the new primary ends the day", || lengths() == [0, 0]);
    heir.connect().expect("HOT.VIEW streamed kettle ann", "1");
    follower.assert_mirrors(&heir);
}

#[test]
fn a_promoted_replica_with_a_slow_clock_does_not_turn_time_back() {
    let primary = server_at_noon();
    let heir = Server::stopped().clock(NOON - DAY).started();
    heir.follow(&primary);
    primary.run("HOT.VIEW b kettle ann");
    heir.catch_up_with(&primary);
    heir.run("REPLICAOF NO ONE");
    let mut client = heir.connect();
    client.expect("HOT.MADD b view 2 kettle ann kettle bob", "[0, 1]");
    client.expect("HOT.TOP b 5 DATE 2030-01-15 WITHSCORES", "['kettle', 0.6]");
}

#[test]
fn a_demoted_primary_stops_keeping_time() {
    let old = server_at_noon();
    old.run("HOT.VIEW b kettle ann");
    let new = server_at_noon();
    new.follow(&old);
    new.run("REPLICAOF NO ONE");
    old.follow(&new);
    old.set_clock(NOON + 20 * DAY);
    old.let_timers_run();
    old.connect().expect("HOT.TOP b 5", "['kettle']");
    old.assert_mirrors(&new);
}

#[test]
fn a_demoted_primary_whose_readers_saw_a_later_time_has_the_lists_of_the_new_one() {
    let (old, new) = (server_at_noon(), server_at_noon());
    new.follow(&old);
    furnish(&mut old.connect(), "b", "wall");
    // The pause keeps the later time from being stored.
    old.run(LONG_PAUSE);
    new.catch_up_with(&old);
    old.set_clock(NOON + 3 * DAY);
    old.connect().run_all(READS);
    old.connect().expect("HOT.TOP b 5 WINDOW hour", "[]");
    new.run("REPLICAOF NO ONE");
    old.follow_and_unpause(&new);
    assert_eq!(new.info("sync_partial_ok"), "1", "a full sync would replace the board");

    new.run(&format!("HOT.SET b kettle UNTIL {}", NOON + 1_000));
    for time in [NOON, NOON + 2_000] {
        new.set_clock(time);
        new.run(&format!("HOT.VIEW b cup {time}"));
        old.assert_mirrors(&new);
        for read in WINDOWS.map(|window| format!("HOT.TOP b 5 WINDOW {window}")) {
            assert_eq!(old.run(&read).to_string(), new.run(&read).to_string(), "{read} at {time}");
        }
    }
}
