//! Active defragmentation.

use crate::common::{DAY, NOON, add_many, every_feature, furnish, server_at_noon};
use crate::support::{Reply, Server, wait_until};

/// False if this server was built without it.
fn start_defrag(server: &Server) -> bool {
    server.run(
        "CONFIG SET hz 100 active-defrag-ignore-bytes 1 active-defrag-threshold-lower 1 active-defrag-cycle-min 60 \
         active-defrag-cycle-max 75",
    );
    !matches!(server.connect().try_run("CONFIG SET activedefrag yes"), Reply::Error(_))
}

#[test]
fn the_pages_that_expired_visitors_left_sparse_are_given_back() {
    let server = Server::start();
    let mut client = server.connect();
    client.run(
        r#"HOT.DEFINE b '{"clock": "event", "signals": {"view": {"kind": "count", "dedup": "day"}, "like": {"kind": "toggle"}}}'"#,
    );
    let start = 1_700_000_000_000;
    client.run(&format!("HOT.TICK b {start}"));
    let visit = |n: u32| [format!("item-{}", n % 5_003), format!("a visitor with a long cookie, number {n:060}")];
    let active = || server.info_number("allocator_active");
    let empty = active();
    // The two tables grow together, so each page has some of both.
    for first in (0..300_000).step_by(1_000) {
        add_many(&mut client, "b", "view", first..first + 1_000, visit);
        add_many(&mut client, "b", "like", first..first + 120, visit);
    }
    let usage = |client: &mut crate::support::Client| client.run("MEMORY USAGE b").int();
    let peak = usage(&mut client);
    client.run(&format!("HOT.TICK b {}", start + 2 * DAY));
    wait_until("the marks are freed", || usage(&mut client) < peak * 22 / 100);
    let (digest, board) = (server.digest(), usage(&mut client));
    assert!(active() - empty > 2 * board, "there is nothing to defragment");
    if start_defrag(&server) {
        wait_until("the pages are back", || active() - empty <= board * 3 / 2);
        assert_eq!(server.digest(), digest);
    }
}

#[test]
fn boards_and_their_lists_take_writes_in_the_middle_of_it() {
    let (defragmented, still) = (server_at_noon(), server_at_noon());
    defragmented.run("CONFIG SET active-defrag-max-scan-fields 100");
    let is_on = start_defrag(&defragmented);
    let mut clients = [&defragmented, &still].map(Server::connect);
    for client in &mut clients {
        furnish(client, "b", "event");
        furnish(client, "small", "event");
        client.run(&format!("HOT.TICK b {NOON}"));
    }
    let attempts = || defragmented.info_number("active_defrag_hits") + defragmented.info_number("active_defrag_misses");
    let mut rounds = (0..).step_by(200);
    wait_until("the boards have been gone over many times", || {
        let first = rounds.next().unwrap();
        let [moved, unmoved] = clients.each_mut().map(|client| {
            for signal in ["view", "like"] {
                add_many(client, "b", signal, first..first + 200, |n| [format!("{:020}", n % 999), format!("{n}")]);
            }
            client.run_all([format!("HOT.DEL b {:020}", first % 999), "HOT.TOP b 20 OFFSET 100 DETAILS".into()])
        });
        assert_eq!(moved, unmoved);
        first >= 5_000 && (!is_on || attempts() > 50_000)
    });
    // Each server gives its queue an epoch of its own, so the queues are compared by their rows and then dropped.
    let [moved, unmoved] = clients.each_mut().map(|client| {
        let rows = client.run_all(["COPY b copy", "HOT.DRAIN copy AFTER 0 COUNT 10000 TABLES", "DEL copy"])[1]
            .pick("changes pending");
        let without_drain = every_feature("event").replace(r#""drain": true"#, r#""drain": false"#);
        client.run_all(["b", "small"].map(|key| format!("HOT.DEFINE {key} '{without_drain}' FORCE")));
        rows
    });
    assert_eq!(moved, unmoved);
    assert_eq!(defragmented.digest(), still.digest());
}
