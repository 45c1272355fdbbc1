//! Keyspace notifications and client-side caching.

use crate::common::{HOUR, MIDNIGHT, NOON, READS, WRITES, furnish, name_of, server_at_noon};
use crate::support::{Client, Server};

const INVALIDATION: &str = "(push) ['invalidate', ['b']]";

fn subscriber(server: &Server, classes: &str) -> Client {
    let mut client = server.connect();
    client.run(&format!("CONFIG SET notify-keyspace-events {classes}"));
    client.send("SUBSCRIBE __keyspace@0__:b");
    client.next_push();
    client
}

fn events(subscriber: &mut Client) -> Vec<String> {
    subscriber.take_pushes().iter().map(|push| push.items()[2].text().to_owned()).collect()
}

fn caching_client(server: &Server) -> Client {
    let mut client = server.connect();
    client.run("CLIENT TRACKING ON");
    client
}

#[test]
fn each_write_is_announced_by_its_name_on_primary_and_replica() {
    let primary = server_at_noon();
    furnish(&mut primary.connect(), "b", "event");
    let replica = primary.replica();
    let (mut here, mut there) = (subscriber(&primary, "Kd"), subscriber(&replica, "Kd"));
    for line in WRITES {
        primary.run(line);
        assert_eq!(events(&mut here), [name_of(line)]);
        replica.catch_up_with(&primary);
        assert!(events(&mut there).contains(&name_of(line)), "{line}");
    }
}

#[test]
fn nothing_is_announced_without_a_change_or_outside_the_module_class() {
    let server = server_at_noon();
    let mut client = server.connect();
    let mut generic = subscriber(&server, "Kgz");
    client.run("HOT.VIEW b kettle ann");
    assert!(events(&mut generic).is_empty());

    client.run("DEL b");
    furnish(&mut client, "b", "event");
    let mut all = subscriber(&server, "KA");
    client.run_all(["HOT.VIEW b kettle ann", "HOT.LIKE b kettle ann", "HOT.SHOW b kettle"].into_iter().chain(READS));
    client.run_all(["HOT.VIEW b kettle troll", "HOT.BLOCK b troll", "HOT.RETRACT b zoe", "HOT.MERGE b zoe ann"]);
    client.expect_error("HOT.ADD b click kettle ann", "ERR");
    client.run("DEL b");
    assert_eq!(events(&mut all), ["del"]);
}

#[test]
fn a_change_by_time_is_announced_as_a_tick() {
    let server = server_at_noon();
    server.run("HOT.VIEW b kettle ann");
    let mut subscriber = subscriber(&server, "Kd");
    server.set_clock(MIDNIGHT);
    assert_eq!(subscriber.next_push().items()[2].text(), "hot.tick");
}

#[test]
fn every_read_is_tracked_and_every_write_invalidates() {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "event");
    let mut cache = caching_client(&server);
    for (write, read) in WRITES.into_iter().zip(READS.into_iter().cycle()) {
        cache.run(read);
        server.run(write);
        assert_eq!(format!("{:?}", cache.take_pushes()), format!("[{INVALIDATION}]"), "{read}, then {write}");
    }
}

#[test]
fn a_duplicate_leaves_a_cache_valid() {
    let server = server_at_noon();
    server.run("HOT.VIEW b kettle ann");
    let mut cache = caching_client(&server);
    cache.run("HOT.TOP b 5");
    server.connect().run_all(["HOT.VIEW b kettle ann", "HOT.MADD b view 1 kettle ann", "HOT.TOP b 5"]);
    assert_eq!(cache.take_pushes(), []);
}

#[test]
fn time_alone_invalidates_on_primary_and_replica() {
    let primary = server_at_noon();
    let replica = primary.replica();
    primary.connect().run_all([
        r#"HOT.DEFINE b '{"default_window": "today", "windows": {
            "today": {"kind": "calendar", "period": "day"}, "recent": {"kind": "sliding", "length": "3h", "step": "3h"}}}'"#,
        "HOT.MADD b view 2 kettle ann mug ann",
        &format!("HOT.SET b kettle UNTIL {}", NOON + HOUR),
    ]);
    replica.catch_up_with(&primary);
    for (time, read, after) in [
        (NOON + HOUR, "HOT.TOP b 5", "['mug']"),
        (NOON + 3 * HOUR, "HOT.TOP b 5 WINDOW recent", "[]"),
        (MIDNIGHT, "HOT.TOP b 5", "[]"),
    ] {
        let mut caches = [&primary, &replica].map(caching_client);
        for cache in &mut caches {
            assert_ne!(cache.run(read).to_string(), after);
        }
        primary.set_clock(time);
        for cache in &mut caches {
            assert_eq!(cache.next_push().to_string(), INVALIDATION);
            cache.expect(read, after);
        }
    }
}
