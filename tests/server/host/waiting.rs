//! `HOT.BTOP`.

use crate::common::{HOUR, MIDNIGHT, NOON, Protocols, Waiter, furnish, server_at_noon};
use crate::support::{Client, Reply, Server, wait_until};

fn etag(client: &mut Client, list: &str) -> String {
    client.run(&format!("HOT.BTOP b 0 0 {list}")).items()[0].text().to_owned()
}

fn with_replica() -> (Server, Server) {
    let primary = server_at_noon();
    let replica = primary.replica();
    (primary, replica)
}

/// Asserts that `change` gives this list to a waiter on each server.
#[track_caller]
fn assert_wakes((primary, replica): &(Server, Server), list: &str, change: impl FnOnce(), expected: &str) {
    replica.catch_up_with(primary);
    let waiters = [primary, replica].map(|server| Waiter::on(server, "b", list));
    change();
    for waiter in waiters {
        waiter.expect(expected);
    }
}

#[test]
fn an_etag_that_differs_is_answered_at_once_with_what_top_replies() {
    let mut both = Protocols::furnished();
    for list in ["5", "2 OFFSET 1 WITHSCORES", "5 TAG steel FOR ann", "5 WINDOW ever JSON"] {
        let reply = both.run(&format!("HOT.BTOP b 0 0 {list}"));
        assert_ne!(reply.items()[0].text(), "0");
        assert_eq!(reply.items()[1], both.run(&format!("HOT.TOP b {list}")));
        assert_eq!(both.run(&format!("HOT.BTOP b stale 0 {list}")), reply);
        both.expect(&format!("HOT.BTOP b {} 1 {list}", reply.items()[0].text()), "nil");
    }
}

#[test]
fn an_etag_depends_on_the_reply_alone() {
    let (primary, replica) = with_replica();
    let mut client = primary.connect();
    furnish(&mut client, "b", "event");
    let lists = ["5", "5 WITHSCORES", "5 WINDOW trending WITHSCORES"];
    let before = lists.map(|list| etag(&mut client, list));
    replica.catch_up_with(&primary);
    assert_eq!(lists.map(|list| etag(&mut replica.connect_resp2(), list)), before);

    client.run_all(["HOT.VIEW b kettle zoe", "DEBUG RELOAD"]);
    let same: Vec<_> = lists.iter().zip(before).map(|(list, old)| etag(&mut client, list) == old).collect();
    assert_eq!(same, [true, false, true]);
}

#[test]
fn writes_wake_a_waiter() {
    let servers = with_replica();
    for (change, list) in [
        ("HOT.VIEW b kettle ann", "['kettle']"),
        ("HOT.LIKE b mug ann", "['mug', 'kettle']"),
        ("HOT.HIDE b mug", "['kettle']"),
        ("HOT.SHOW b mug", "['mug', 'kettle']"),
        ("HOT.FORGET b ann", "['kettle']"),
        ("HOT.MADD b view 2 pan ann pan bob", "['pan', 'kettle']"),
        ("HOT.SET b pan AVAILABLE 0", "['kettle']"),
        ("HOT.DEL b kettle", "[]"),
        (r#"EVAL 'return redis.call("HOT.VIEW", KEYS[1], "cup", "ann")' 1 b"#, "['cup']"),
        ("HOT.CLEAR b today", "[]"),
    ] {
        assert_wakes(&servers, "5", || drop(servers.0.run(change)), list);
    }
}

#[test]
fn losing_the_key_wakes_a_waiter() {
    let servers = with_replica();
    for change in
        ["DEL b", "UNLINK b", "PEXPIRE b 1", "RENAME b c", "MOVE b 1", "SWAPDB 0 2", "FLUSHDB", "FLUSHALL ASYNC"]
    {
        servers.0.run("HOT.VIEW b kettle ann");
        assert_wakes(&servers, "5", || drop(servers.0.run(change)), "[]");
    }
}

#[test]
fn another_board_arriving_at_the_key_wakes_a_waiter() {
    let servers = with_replica();
    for (number, arrival) in
        [&["RENAME new b"][..], &["COPY new b REPLACE"], &["MOVE new 1", "SELECT 1", "RENAME new b", "SWAPDB 0 1"]]
            .iter()
            .enumerate()
    {
        let mut client = servers.0.connect();
        client.run_all(["DEL new", &format!("HOT.VIEW new item-{number} ann")]);
        assert_wakes(&servers, "5", || drop(client.run_all(*arrival)), &format!("['item-{number}']"));
    }
}

#[test]
fn time_wakes_a_waiter() {
    let servers = with_replica();
    let primary = &servers.0;
    furnish(&mut primary.connect(), "b", "wall");
    primary.run(&format!("HOT.SET b kettle UNTIL {}", NOON + HOUR / 4));
    for (time, list, expected) in [
        (NOON + HOUR / 4, "5 WINDOW ever", "['heirloom', 'mug', 'pan']"),
        (NOON + HOUR, "5 WINDOW hour", "[]"),
        (NOON + 11 * HOUR, "5 WINDOW trending", "['mug']"),
        (MIDNIGHT, "5", "[]"),
    ] {
        assert_wakes(&servers, list, || primary.set_clock(time), expected);
    }
}

#[test]
fn a_change_that_leaves_the_reply_the_same_does_not_answer() {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "wall");
    let (narrow, wide) = (Waiter::on(&server, "b", "1"), Waiter::on(&server, "b", "9"));
    server.connect().run_all(["HOT.VIEW b kettle zoe", "HOT.VIEW b cup zoe"]);
    wide.expect("['kettle', 'mug', 'cup', 'pan']");
    assert!(narrow.is_blocked(&server));
    server.run("HOT.HIDE b kettle");
    narrow.expect("['mug']");
}

#[test]
fn many_waiters_each_get_their_own_list_in_their_own_protocol_and_database() {
    let server = server_at_noon();
    let mut writer = server.connect();
    writer.run_all((0..10).flat_map(|n| [format!("HOT.SET b item-{n} TAGS 1 tag-{n}")]));
    let waiters: Vec<_> = (0..60)
        .map(|n| {
            Waiter::through(
                if n < 30 { server.connect() } else { server.connect_resp2() },
                &server,
                "b",
                &format!("5 TAG tag-{} WITHSCORES", n % 10),
            )
        })
        .collect();
    let mut elsewhere = server.connect();
    elsewhere.run("SELECT 1");
    let elsewhere = Waiter::through(elsewhere, &server, "b", "5");

    writer.run_all((0..10).map(|n| format!("HOT.VIEW b item-{n} ann")));
    for (n, waiter) in waiters.into_iter().enumerate() {
        waiter.expect(&format!("['item-{}', {}]", n % 10, if n < 30 { "0.3" } else { "'0.3'" }));
    }
    writer.run_all(["SELECT 1", "HOT.VIEW b mug ann"]);
    elsewhere.expect("['mug']");
}

#[test]
fn in_a_crowd_a_changed_list_is_still_answered_however_short_the_timeout() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run("HOT.VIEW b kettle ann");
    let current = etag(&mut client, "5");
    for _ in 0..3 {
        let replies = client.run_all((0..200).map(|n| format!("HOT.BTOP b stale {} 5", n % 2)));
        assert!(replies.iter().all(|reply| reply.to_string() == format!("['{current}', ['kettle']]")));
    }
    client.expect(&format!("HOT.BTOP b {current} 1 5"), "nil");
}

#[test]
fn a_list_that_stops_existing_is_an_error() {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "wall");
    let waiter = Waiter::on(&server, "b", "5 WINDOW ever");
    server.run("HOT.DEFINE b {} FORCE");
    waiter.expect_error("ERR");

    let waiter = Waiter::on(&server, "b", "5");
    server.run("SET b text");
    waiter.expect_error("WRONGTYPE");
}

#[test]
fn it_does_not_block_in_a_transaction_or_a_script() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run("HOT.VIEW b kettle ann");
    let wait = format!("HOT.BTOP b {} 0 5", etag(&mut client, "5"));
    assert_eq!(client.run_all(["MULTI", &wait, "HOT.BTOP b 0 0 0", "EXEC"])[3].items()[0], Reply::Nil);
    client.expect(&format!("EVAL 'return redis.call(unpack(ARGV))' 0 {wait}"), "nil");
    assert_eq!(server.info_number("hot_waiting_clients"), 0);
}

#[test]
fn client_unblock_ends_a_wait_as_a_timeout_or_an_error() {
    let server = server_at_noon();
    let mut waiter = Waiter::on(&server, "b", "5");
    server.connect().expect(&format!("CLIENT UNBLOCK {}", waiter.id), "1");
    assert_eq!(waiter.client.receive(), Reply::Nil);

    let waiter = Waiter::through(waiter.client, &server, "b", "5");
    server.run(&format!("CLIENT UNBLOCK {} ERROR", waiter.id));
    waiter.expect_error("UNBLOCKED");
}

#[test]
fn no_way_of_ending_a_wait_leaks() {
    let server = server_at_noon();
    let mut control = server.connect();
    // Long, distinct arguments make a leaked waiter or list stand out.
    let long_list = || format!("5{}", (0..16).map(|_| format!(" TAG {:0500}", fastrand::u64(..))).collect::<String>());
    let empty = etag(&mut control, "5");
    let mut round = |ending: usize| {
        let key = format!("b{}", fastrand::u64(..));
        let mut clients: Vec<_> = (0..50).map(|_| server.connect()).collect();
        let ids: Vec<_> = clients.iter_mut().map(|client| client.run("CLIENT ID").int()).collect();
        for client in &mut clients {
            client.run_all(["MULTI", &format!("HOT.BTOP {key} {empty} 0 {}", long_list()), "EXEC"]);
            client.send(&format!("HOT.BTOP {key} {empty} {} {}", u8::from(ending == 0), long_list()));
        }
        if ending > 0 {
            wait_until("all wait", || server.info_number("hot_waiting_clients") == 50);
        }
        match ending {
            0 => clients.iter_mut().for_each(|client| assert_eq!(client.receive(), Reply::Nil)),
            1 => clients.clear(),
            2 => drop(control.run_all(ids.iter().map(|id| format!("CLIENT KILL ID {id}")))),
            3 => drop(control.run_all(ids.iter().map(|id| format!("CLIENT UNBLOCK {id}")))),
            _ => drop(control.run(&format!("SET {key} text"))),
        }
        wait_until("none waits", || {
            ["hot_waiting_clients", "blocked_clients"].map(|field| server.info_number(field)) == [0, 0]
        });
    };
    (0..5).for_each(&mut round);
    wait_until("the connections have closed", || server.info_number("connected_clients") == 2);
    let before = server.info_number("used_memory");
    (0..15).for_each(|number| round(number % 5));
    wait_until("the memory is back", || server.info_number("used_memory") < before + 300_000);
}

#[test]
fn a_failover_releases_the_old_primarys_waiters_and_keeps_the_new_ones() {
    let (old, new) = with_replica();
    old.run("HOT.VIEW b kettle ann");
    new.catch_up_with(&old);
    let (demoted, promoted) = (Waiter::on(&old, "b", "5"), Waiter::on(&new, "b", "5"));
    old.run("FAILOVER");
    demoted.expect_error("UNBLOCKED");
    wait_until("the replica is promoted", || new.info("role") == "master");
    new.run("HOT.HIDE b kettle");
    promoted.expect("[]");
    for server in [&old, &new] {
        wait_until("none waits", || server.info_number("hot_waiting_clients") == 0);
    }
}

#[test]
fn a_full_resync_wakes_a_replicas_waiter_with_the_new_list() {
    for load in ["disabled", "swapdb"] {
        let (first, replica) = with_replica();
        replica.run(&format!("CONFIG SET repl-diskless-load {load}"));
        first.run("HOT.VIEW b kettle ann");
        replica.catch_up_with(&first);
        let waiter = Waiter::on(&replica, "b", "5");
        // The same history under another id forces a full resync, which releases no client.
        first.connect().run_all([
            "MULTI",
            "CLIENT KILL TYPE replica",
            "DEBUG CHANGE-REPL-ID",
            "HOT.LIKE b mug ann",
            "EXEC",
        ]);
        waiter.expect("['mug', 'kettle']");
        assert_eq!(first.info_number("sync_full"), 2);
    }
}

#[test]
fn a_server_with_waiters_shuts_down_cleanly() {
    let mut server = server_at_noon();
    furnish(&mut server.connect(), "b", "wall");
    let _waiters = [Waiter::on(&server, "b", "5"), Waiter::on(&server, "missing", "5")];
    server.restart();
    server.connect().expect("HOT.TOP b 1", "['kettle']");
}
