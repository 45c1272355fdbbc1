//! The numbers behind a list where they meet the server: waiting, storing, replicating and memory.

use crate::common::{
    DAY, HOUR, MINUTE, NOON, WAYS_OF_STORING, Waiter, add_many, all_new, assert_each_write_propagates, server_at_noon,
};
use crate::support::{Client, Reply, Server, wait_until};

/// Each kind of write that has to do with people, histograms or a limit by item, as it changes the board of `define`.
const WRITES: [&str; 13] = [
    "HOT.MADD b view 3 mug ann mug bob pan ann AT 1894708700000",
    // These two are duplicates, which move a person.
    "HOT.VIEW b mug ann AT 1894708760000",
    "HOT.MADD b view 1 mug bob",
    "HOT.ADD b view cup cy BACKFILL AT 1894600000000",
    "HOT.ADDPERSON b week jug dee 1894700000000",
    "HOT.MADD b play 3 mug ann mug ann pan bob",
    "HOT.RATE b mug ann 4.5",
    "HOT.RATE b mug bob 2",
    "HOT.MERGE b ann bob",
    "HOT.FORGET b dee",
    "HOT.RETRACT b cy",
    "HOT.TICK b 1894708770000 FORCE",
    "HOT.DEL b mug",
];

fn define(client: &mut Client, clock: &str) {
    let definition = format!(
        r#"{{"clock": "{clock}", "journal": "7d",
        "people": {{"now": {{"of": "view", "length": "2m", "step": "5s"}}, "week": {{"of": "view", "length": "7d", "step": "1h"}}}},
        "signals": {{"view": {{"kind": "count", "dedup": "day"}}, "rating": {{"kind": "rating", "histogram": 1}},
            "play": {{"kind": "count", "dedup": "none", "limit": {{"events": 2, "per": "1d", "scope": "item"}}}}}}}}"#
    );
    client.run_all([format!("HOT.DEFINE b '{definition}'"), format!("HOT.TICK b {NOON}")]);
}

fn answers(server: &Server) -> Vec<Reply> {
    let reads = ["MGET b 4 mug pan cup jug", "TOP b 9 BY people.week", "TOTALS b FILTER visible", "ACTORS b play '' 9"];
    server.connect().run_all(reads.map(|read| format!("HOT.{read}")))
}

#[test]
fn each_write_changes_the_digest_and_reaches_the_replica_and_the_aof() {
    assert_each_write_propagates(|client| define(client, "event"), &WRITES, answers);
}

#[test]
fn people_histograms_and_counters_survive_each_way_of_storing() {
    let mut server = server_at_noon();
    define(&mut server.connect(), "event");
    server.connect().run_all(&WRITES[..8]);
    let before = (server.digest(), answers(&server));
    for trip in WAYS_OF_STORING {
        trip(&mut server);
        server.connect().expect("HOT.ADD b play mug ann", "0");
        assert_eq!((server.digest(), answers(&server)), before);
    }
}

#[test]
fn a_waiter_wakes_when_people_come_and_go_on_a_primary_and_on_a_replica() {
    let primary = Server::stopped().frozen_clock(NOON).started();
    let (replica, mut client) = (primary.replica(), primary.connect());
    define(&mut client, "wall");
    let expect = |change: &dyn Fn(), list: &str| {
        replica.catch_up_with(&primary);
        let waiters = [&primary, &replica].map(|server| Waiter::on(server, "b", "5 WITHSCORES BY people.now"));
        change();
        waiters.into_iter().for_each(|waiter| waiter.expect(list));
    };
    expect(&|| _ = primary.run("HOT.MADD b view 2 mug ann mug bob"), "['mug', 2.0]");
    expect(&|| _ = primary.run("HOT.FORGET b bob"), "['mug', 1.0]");
    expect(&|| primary.set_clock(NOON + 2 * MINUTE), "[]");
    expect(&|| primary.connect().expect("HOT.VIEW b mug ann", "0"), "['mug', 1.0]");
}

#[test]
fn two_clients_that_ask_for_the_same_actors_each_see_their_own_earlier_write() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"journal": "1d", "signals": {"bid": {"kind": "count", "dedup": "none"}}}'"#);
    add_many(&mut client, "b", "bid", 0..100_000, all_new);
    let mut askers = [server.connect(), server.connect()];
    for round in 0..4 {
        for (asker, name) in askers.iter_mut().zip(["ann", "bob"]) {
            asker.run(&format!("HOT.ADD b bid mug {name}-{round} VALUE {}", 10 + round));
            asker.send("HOT.ACTORS b bid '' 2");
        }
        for (asker, name) in askers.iter_mut().zip(["ann", "bob"]) {
            let reply = asker.receive();
            assert!(reply.items().iter().any(|row| row.items()[0].text() == format!("{name}-{round}")), "{reply}");
        }
    }
}

#[test]
fn an_event_leaves_out_a_histogram_that_is_being_filled_and_a_read_waits_for_it() {
    let server = server_at_noon();
    let mut client = server.connect();
    let define = |more| format!(r#"HOT.DEFINE b '{{"signals": {{"rating": {{"kind": "rating"{more}}}}}}}'"#);
    client.run(&define(""));
    for start in (0..50_000).step_by(5_000) {
        client.run_all((start..start + 5_000).map(|n| format!("HOT.RATE b mug {n} {}", 1 + n % 5)));
    }
    let replies = client.run_all(["MULTI", &define(r#", "histogram": 2"#), "HOT.RATE b mug ann 1 DETAILS", "EXEC"]);
    assert_eq!(replies[3].items()[1].pick("histograms"), "{}");
    assert_eq!(client.run("HOT.GET b mug").pick("histograms.rating"), "[[1.0, 10001], [3.0, 20000], [5.0, 20000]]");
}

#[test]
fn memory_by_has_a_part_for_each_of_the_people_which_time_gives_back() {
    let server = server_at_noon();
    let mut client = server.connect();
    define(&mut client, "wall");
    add_many(&mut client, "b", "view", 0..50_000, |n| [format!("item-{}", n % 500), format!("actor-{}", n / 10)]);
    let info = client.run("HOT.INFO b");
    let parts = info.field("memory_by");
    let names = Vec::from_iter(parts.entries().into_iter().map(|(name, _)| name.text()));
    assert!(names.windows(3).any(|names| names == ["window:today", "people:now", "people:week"]), "{parts}");
    assert_eq!(parts.entries().iter().map(|(_, bytes)| bytes.int()).sum::<i64>(), info.field("memory").int());
    for (name, later) in [("people:now", HOUR), ("people:week", 20 * DAY)] {
        let mut bytes = || client.run("HOT.INFO b").field("memory_by").field(name).int();
        let before = bytes();
        assert!(before > 100_000, "{before} bytes for {name}");
        server.set_clock(NOON + later);
        wait_until("the memory is back", || bytes() <= before / 10);
    }
}
