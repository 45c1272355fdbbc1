//! Lists can be thrown away, so they never make a server evict a key or refuse a write.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use crate::common::{Waiter, add_many, all_new, server_at_noon};
use crate::support::{Server, wait_until};

const ITEMS: u32 = 150_000;
const MEBIBYTE: i64 = 1 << 20;

/// A whole list of its board takes about 8 MB.
fn server_with(room: i64, policy: &str) -> Server {
    let server = server_at_noon();
    add_many(&mut server.connect(), "b", "view", 0..ITEMS, all_new);
    server.run(&format!("CONFIG SET maxmemory-policy {policy} maxmemory {}", server.info_number("used_memory") + room));
    server
}

fn deep_page(list: u32) -> String {
    format!("HOT.TOP b 1 OFFSET 100000 FILTER 'view < {}'", list + 2)
}

#[track_caller]
fn assert_nothing_is_lost(server: &Server) {
    server.connect().expect("SET k v", "OK");
    assert_eq!((server.info_number("evicted_keys"), server.run("EXISTS b").int()), (0, 1));
}

#[test]
fn old_lists_make_room_for_new_ones() {
    for policy in ["allkeys-lru", "noeviction"] {
        let server = server_with(16 * MEBIBYTE, policy);
        let mut readers = [(); 4].map(|()| server.connect());
        (0..).zip(&mut readers).for_each(|(list, reader)| reader.send(&deep_page(list)));
        for reader in &mut readers {
            assert_eq!(reader.receive().to_string(), "['item-0100000']");
            assert_nothing_is_lost(&server);
        }
        assert!(server.info_number("hot_list_memory") > 4 * MEBIBYTE, "the last list is kept");
    }
}

#[test]
fn a_read_with_no_room_gets_oom_and_the_reads_that_need_none_are_answered() {
    for policy in ["allkeys-lru", "noeviction"] {
        let server = server_with(4 * MEBIBYTE, policy);
        let mut client = server.connect();
        client.expect_error(&deep_page(0), "OOM");
        assert_nothing_is_lost(&server);
        let transaction = client.run_all(["MULTI", "HOT.GET b item-0000007"]).len();
        assert_eq!((transaction, client.run("EXEC").items()[0].field("rank").int()), (2, 8));
        client.expect("HOT.TOP b 1 OFFSET 2000", "['item-0002000']");
        client.expect("HOT.CARD b FILTER 'view > 0'", &ITEMS.to_string());
        assert_eq!(client.run("HOT.VIEW b item-0000009 new DETAILS").field("rank").int(), 1);
        assert_nothing_is_lost(&server);
    }
}

#[test]
fn lists_go_before_other_data_fills_the_server_or_the_limit_is_lowered() {
    let server = server_with(24 * MEBIBYTE, "allkeys-lru");
    let mut client = server.connect();
    let mut read = || {
        client.run_all([deep_page(0), "HOT.CARD b".into()]);
        assert!(server.info_number("hot_list_memory") > 8 * MEBIBYTE);
    };
    read();
    let mut writer = server.connect();
    (0..300).for_each(|key| _ = writer.run(&format!("SETRANGE filler-{key} 60000 x")));
    assert_nothing_is_lost(&server);

    writer.run_all((0..300).map(|key| format!("DEL filler-{key}")));
    wait_until("the filler is freed", || server.info_number("lazyfree_pending_objects") == 0);
    read();
    let lowered = server.info_number("used_memory") - 5 * MEBIBYTE;
    writer.run_all([format!("CONFIG SET maxmemory {lowered}"), "SET k v".into()]);
    assert_nothing_is_lost(&server);
}

#[test]
fn a_crowd_of_small_lists_does_not_fill_the_server() {
    let server = server_with(8 * MEBIBYTE, "allkeys-lru");
    let mut readers = Vec::from_iter((1..=80).map(|factor| (server.connect(), factor)));
    readers
        .iter_mut()
        .for_each(|(reader, factor)| reader.send(&format!("HOT.TOP b 1 OFFSET 2000 BY 'view * {factor}'")));
    let mut writer = server.connect();
    for (reader, _) in &mut readers {
        writer.expect("SET k v", "OK");
        assert_eq!(reader.receive().to_string(), "['item-0002000']");
    }
    assert_nothing_is_lost(&server);
}

#[test]
fn a_read_gets_its_oom_though_waiters_always_have_work() {
    let server = server_with(MEBIBYTE, "noeviction");
    let mut client = server.connect();
    client.run("CONFIG SET hot.cache-memory 0");
    let _waiters = Vec::from_iter((1..9).map(|factor| Waiter::on(&server, "b", &format!("1 BY 'view * {factor}'"))));
    let mut reader = server.connect();
    let is_answered = AtomicBool::new(false);
    thread::scope(|scope| {
        // Each write makes the waiters build their lists again.
        scope.spawn(|| {
            wait_until("the read is answered", || {
                client.run_all(["HOT.HIDE b item-0100000", "HOT.SHOW b item-0100000"]);
                is_answered.load(Relaxed)
            })
        });
        reader.expect_error(&deep_page(0), "OOM");
        is_answered.store(true, Relaxed);
    });
}

#[test]
fn a_wait_leaves_nothing_in_the_boards_memory_figure() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run_all(["CONFIG SET hot.cache-memory 0", "HOT.VIEW b kettle ann"]);
    let ids = Vec::from_iter((0..5_000).map(|n| format!(r#""some-long-id-{n:020}""#))).join(",");
    let list = format!("1 FILTER 'item not in $ids' PARAM ids '[{ids}]'");
    let etag = client.run(&format!("HOT.BTOP b 0 0 {list}")).items()[0].text().to_owned();
    wait_until("the cache is empty", || server.info_number("hot_list_memory") == 0);
    let before = client.run("MEMORY USAGE b").int();
    (0..3).for_each(|_| client.expect(&format!("HOT.BTOP b {etag} 30 {list}"), "nil"));
    wait_until("the memory is back", || client.run("MEMORY USAGE b").int() < before + 1_000);
}
