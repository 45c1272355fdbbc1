//! Filtered, capped, spanned and grouped lists: on a big board, as time passes, and for those who wait on them.

use crate::common::{DAY, MINUTE, NOON, Waiter, server_at_noon};
use crate::support::{Client, Server};

const ITEMS: u32 = 40_000;
const SHOP: &str = r#"HOT.DEFINE b '{"fields": {"seller": "text", "price": "number", "published": "time"},
    "signals": {"view": {"kind": "count", "dedup": "day"}, "sale": {"kind": "count", "dedup": "none"}}}'"#;

/// An item's number is its score and its price. One seller has all but the lowest three.
fn lopsided_shop(client: &mut Client) {
    client.run(SHOP);
    client.run_all((1..=ITEMS).flat_map(|n| {
        let data = format!(r#"{{"price":{n},"seller":"{}"}}"#, if n > 3 { "giant" } else { "stall" });
        [format!("HOT.ADD b sale {n} '' VALUE {n}"), format!("HOT.SET b {n} DATA {data}")]
    }));
}

#[test]
fn a_page_is_full_however_far_down_its_items_lie() {
    let server = server_at_noon();
    let mut client = server.connect();
    lopsided_shop(&mut client);
    let reads = [
        ("TOP b 5 CAP seller 2", "['40000', '39999', '3', '2']"),
        ("TOP b 2 FILTER .price<9 AFTER 7 7", "['6', '5']"),
        ("TOP b 3 AROUND 3 CAP seller 2", "['39999', '3', '2']"),
        ("CARD b FILTER .price>2 CAP seller 3", "4"),
        ("TOP b 2 BY -sale ALL", "['1', '2']"),
        ("GROUPS b seller 1 OFFSET 1 TOP 1", "[{group: 'stall', score: 6.0, items: 3, top: ['3']}]"),
    ];
    reads.iter().for_each(|(read, reply)| client.expect(&format!("HOT.{read}"), reply));
    assert!(server.info_number("hot_sliced_reads") >= 3);
    client.run("CONFIG SET hot.cache-memory 0");
    for (read, reply) in reads {
        assert_eq!(client.run_all(["MULTI", &format!("HOT.{read}"), "EXEC"])[2].to_string(), format!("[{reply}]"));
    }
}

#[test]
fn a_cap_and_a_group_find_new_leaders_when_theirs_sell_out() {
    let server = server_at_noon();
    let mut client = server.connect();
    lopsided_shop(&mut client);
    for best in (ITEMS - 300..=ITEMS).rev().step_by(10) {
        client.expect("HOT.TOP b 2 CAP seller 1", &format!("['{best}', '3']"));
        assert_eq!(
            client.run("HOT.GROUPS b seller 1 TOP 1").items()[0].pick("items top"),
            format!("{} ['{best}']", best - 3)
        );
        client.run_all((best - 9..=best).map(|n| format!("HOT.SET b {n} AVAILABLE 0")));
    }
}

#[test]
fn a_personal_page_keeps_nothing_and_a_costly_one_is_sliced() {
    let server = server_at_noon();
    let mut client = server.connect();
    lopsided_shop(&mut client);
    let page = |viewer| format!("HOT.TOP b 1 FILTER 'not mine.view' CAP price 1 FOR u{viewer}");
    client.run("HOT.VIEW b 40000 u0");
    let firsts = client.run_all((0..50).map(page)).iter().map(|page| page.items()[0].pick("item")).collect::<Vec<_>>();
    assert_eq!((&*firsts[0], &*firsts[49], server.info_number("hot_cache_memory")), ("'39999'", "'40000'", 0));

    client.run_all((1..=640).map(|n| format!(r#"HOT.SET b {n} TAGS 1 few"#)));
    let (sliced, costly) = (server.info_number("hot_sliced_reads"), "sale**1.1+".repeat(400));
    client.expect(&format!("HOT.TOP b 1 TAG few BY {costly}1"), "['640']");
    assert_eq!(server.info_number("hot_sliced_reads") - sliced, 1);
}

fn small_shop(server: &Server) {
    server.connect().run_all([
        SHOP.into(),
        format!(r#"HOT.SET b old DATA {{"price":5,"seller":"ann","published":{}}}"#, NOON - DAY),
        format!(r#"HOT.SET b new DATA {{"price":9,"seller":"ann","published":{}}}"#, NOON + MINUTE),
        "HOT.MADD b view 3 new u new v old v".into(),
    ]);
}

#[test]
fn a_patch_and_a_viewers_own_event_wake_those_whose_list_they_change() {
    let primary = server_at_noon();
    small_shop(&primary);
    let replica = primary.replica();
    for (list, change, then) in [
        ("5 FILTER .price<8", r#"HOT.SET b new PATCH {"price":7}"#, "['new', 'old']"),
        ("5 CAP seller 1", r#"HOT.SET b new PATCH {"seller":null}"#, "['new', 'old']"),
        ("1 BY sale ALL", "HOT.ADD b sale old u", "['old']"),
        ("5 FILTER !mine.view FOR u", "HOT.VIEW b old u", "[]"),
    ] {
        replica.catch_up_with(&primary);
        let waiters = [Waiter::on(&primary, "b", list), Waiter::on(&replica, "b", list)];
        primary.run(change);
        waiters.into_iter().for_each(|waiter| waiter.expect(then));
    }
}

#[test]
fn each_minute_reaches_waiters_caches_and_replicas_with_no_write() {
    let primary = Server::stopped().frozen_clock(NOON).started();
    small_shop(&primary);
    let (replica, list) = (primary.replica(), "5 FILTER .published<=now");
    let waiters = [Waiter::on(&primary, "b", list), Waiter::on(&replica, "b", list)];
    let mut caches = [primary.connect(), replica.connect()];
    for cache in &mut caches {
        cache.run("CLIENT TRACKING ON");
        cache.expect(&format!("HOT.TOP b {list}"), "['old']");
    }
    primary.set_clock(NOON + MINUTE);
    waiters.into_iter().for_each(|waiter| waiter.expect("['new', 'old']"));
    caches.iter_mut().for_each(|cache| assert_eq!(cache.next_push().to_string(), "(push) ['invalidate', ['b']]"));
}

#[test]
fn advice_names_the_fix() {
    let server = server_at_noon();
    small_shop(&server);
    let mut client = server.connect();
    client.run_all(["HOT.HIDE b spam", "HOT.VIEW b spam u", "HOT.SET b spam FROM 2031-01-01T00:00Z AVAILABLE 0"]);
    client.run_all(["HOT.SET b draft TAGS 1 a", "HOT.SET b later TAGS 1 a FROM 2031-01-01T00:00Z"]);
    for (question, reasons, advice) in [
        ("new", "[]", "rank 1"),
        ("typo", "['absent', 'score']", "check the id"),
        ("spam TAG a", "['hidden', 'unavailable', 'early', 'filter']", "HOT.SHOW"),
        ("later ALL", "['early']", "2031-01-01T00:00:00Z"),
        ("draft", "['score']", "ALL"),
        ("draft BY .price ALL", "['score']", "coalesce"),
        ("old CAP seller 1", "['cap']", "higher CAP"),
    ] {
        let reply = client.run(&format!("HOT.EXPLAIN b {question}"));
        assert!(
            reply.pick("reasons") == reasons && reply.field("advice").text().contains(advice),
            "{question}: {reply}"
        );
    }
    client.expect_error("HOT.EXPLAIN missing a", "NOBOARD");
}
