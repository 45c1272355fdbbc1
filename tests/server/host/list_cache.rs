//! What reads make the server keep, within `hot.cache-memory`.

use crate::common::{MINUTE, NOON, add_many, all_new, server_at_noon};
use crate::support::{Client, Server, wait_until};

const MEBIBYTE: i64 = 1 << 20;

/// Every item has the same 25 tags, which make 300 pairs.
fn tag(client: &mut Client, key: &str, items: u32) {
    add_many(client, key, "view", 0..items, all_new);
    let tags: String = (0..25).map(|tag| format!(" tag-{tag}")).collect();
    client.run_all((0..items).map(|n| format!("HOT.SET {key} {} TAGS 25{tags}", all_new(n)[0])));
}

fn pairs() -> impl Iterator<Item = String> {
    (0..25).flat_map(|one| (0..one).map(move |other| format!("TAG tag-{one} TAG tag-{other}")))
}

fn read_pairs(client: &mut Client, key: &str, items: i64) {
    let lengths = client.run_all(pairs().map(|tags| format!("HOT.CARD {key} {tags}")));
    assert!(lengths.iter().all(|length| length.int() == items));
}

fn cached(server: &Server) -> i64 {
    server.info_number("hot_cache_memory")
}

#[test]
fn all_boards_share_one_limit_and_each_gets_room() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run("CONFIG SET hot.cache-memory 2mb");
    let keys = ["first", "second"];
    keys.iter().for_each(|key| tag(&mut client, key, 1_000));
    let usage = || keys.map(|key| server.run(&format!("MEMORY USAGE {key}")).int());
    let before = usage();
    keys.iter().for_each(|key| read_pairs(&mut client, key, 1_000));
    wait_until("the cache fits", || cached(&server) <= 2 * MEBIBYTE);
    let added = [0, 1].map(|at| usage()[at] - before[at]);
    assert!(added[0] + added[1] <= 2 * MEBIBYTE && added.iter().all(|bytes| *bytes > MEBIBYTE / 2), "{added:?}");

    client.run("UNLINK first");
    wait_until("its lists have gone with it", || cached(&server) < 3 * MEBIBYTE / 2);
    client.run("CONFIG SET hot.cache-memory 0");
    wait_until("the rest are evicted", || cached(&server) == 0);
    wait_until("the memory is back", || client.run("MEMORY USAGE second").int() < before[1] + MEBIBYTE / 16);
}

#[test]
fn the_figure_covers_heads_of_scattered_items() {
    let server = server_at_noon();
    let mut client = server.connect();
    add_many(&mut client, "b", "view", 0..30_000, all_new);
    client.run_all((0..30_000).map(|n| format!("HOT.SET b {} TAGS 1 tag-{}", all_new(n)[0], n % 300)));
    let before = client.run("MEMORY USAGE b").int();
    client.run_all((0..300).map(|tag| format!("HOT.TOP b 10 TAG tag-{tag}")));
    let added = client.run("MEMORY USAGE b").int() - before;
    assert!((added..2 * added).contains(&cached(&server)), "{added} bytes, counted as {}", cached(&server));
}

#[test]
fn an_array_that_a_filter_names_many_times_is_counted_once() {
    let server = server_at_noon();
    let mut client = server.connect();
    add_many(&mut client, "b", "view", 0..1_000, all_new);
    let ids = Vec::from_iter((0..10_000).map(|id| id.to_string()));
    let filter = ["item in $ids"; 20].join(" or ");
    client.run(&format!("HOT.CARD b FILTER '{filter}' PARAM ids '{ids:?}'"));
    assert!((MEBIBYTE / 4..2 * MEBIBYTE).contains(&cached(&server)), "{} bytes", cached(&server));
}

#[test]
fn lists_that_nobody_reads_any_more_are_dropped() {
    let server = server_at_noon();
    let mut client = server.connect();
    tag(&mut client, "b", 100);
    read_pairs(&mut client, "b", 100);
    assert!(cached(&server) > 0);
    server.set_clock(NOON + 2 * MINUTE);
    wait_until("they have gone", || cached(&server) == 0);
}

#[test]
fn a_crowd_of_readers_is_answered_with_no_cache_at_all() {
    let server = server_at_noon();
    let mut client = server.connect();
    tag(&mut client, "b", 12_000);
    client.run("CONFIG SET hot.cache-memory 0");
    let mut readers: Vec<_> = pairs().step_by(3).map(|tags| (server.connect(), tags)).collect();
    client.run("CLIENT PAUSE 200");
    readers.iter_mut().for_each(|(reader, tags)| reader.send(&format!("HOT.CARD b {tags}")));
    assert!(readers.iter_mut().all(|(reader, _)| reader.receive().int() == 12_000));
    assert!(server.info_number("hot_sliced_reads") > 0);
    wait_until("nothing is kept", || cached(&server) == 0);
}

#[test]
fn readers_who_arrive_together_share_one_turn() {
    let server = server_at_noon();
    let mut client = server.connect();
    tag(&mut client, "b", 12_000);
    let mut readers: Vec<_> = pairs().take(40).map(|tags| (server.connect(), tags)).collect();
    let (alone, tags) = readers.pop().unwrap();
    { alone }.run(&format!("HOT.TOP b 1 {tags}"));
    assert_eq!(server.info_number("hot_sliced_reads"), 0);

    client.run("CLIENT PAUSE 200");
    readers.iter_mut().for_each(|(reader, tags)| reader.send(&format!("HOT.TOP b 1 {tags}")));
    assert!(readers.iter_mut().all(|(reader, _)| reader.receive().items().len() == 1));
    assert!(server.info_number("hot_sliced_reads") > 20);
}

#[test]
fn the_figure_covers_filters_caps_and_groups() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"fields": {"few": "number", "many": "text"}}'"#);
    add_many(&mut client, "b", "view", 0..20_000, all_new);
    let set =
        |n| format!(r#"HOT.SET b {} TAGS 2 a{} b DATA {{"few":{},"many":"{n:040}"}}"#, all_new(n)[0], n % 9, n % 50);
    client.run_all((0..20_000).map(set));
    let ids = serde_json::to_string(&Vec::from_iter((0..5_000).map(|n| all_new(n)[0].clone()))).unwrap();
    let among = format!("CARD b FILTER 'item in $ids and .few == 1' PARAM ids {ids}");
    for read in ["CARD b CAP few 2", "CARD b CAP many 1", "GROUPS b many 1 TOP 1", "GROUPS b tags 1 TOP 3", &among] {
        let before = (client.run("MEMORY USAGE b").int(), cached(&server));
        client.run(&format!("HOT.{read}"));
        let (added, counted) = (client.run("MEMORY USAGE b").int() - before.0, cached(&server) - before.1);
        assert!((added..3 * added).contains(&counted), "{read:.40}: {added} bytes, counted as {counted}");
    }
}
