//! A panic in the middle of a write, which `hot.debug-panic` causes.

use crate::common::{NOON, answers, furnish};
use crate::support::{Server, wait_until};

fn furnished() -> (Server, Server) {
    // Some hosts take commands away, and a rebuild must do without them.
    let config = "appendonly yes\nrename-command UNLINK ''\nrename-command DEL ''";
    let primary = Server::stopped().clock(NOON).config(config).started();
    furnish(&mut primary.connect(), "b", "event");
    let replica = primary.replica();
    (primary, replica)
}

#[test]
fn a_primary_rebuilds_the_board_and_sends_it_to_its_replica_and_its_aof() {
    let (primary, replica) = furnished();
    let mut primary = primary.expecting_a_panic();
    let mut client = primary.connect();
    client.run_all(["EXPIRE b 100000", "CONFIG SET hot.debug-panic yes", "MULTI"]);
    client.run_all(["HOT.VIEW b mug zoe", "HOT.TOP b 1", "INFO hot"]);
    let replies = client.run("EXEC");
    let [write, read, info] = replies.items() else { panic!("{replies}") };
    assert!(write.to_string().starts_with("(error) INTERNAL "), "{write}");
    assert!(read.to_string().contains("has damaged this board"), "{read}");
    assert!(info.text().contains("hot_boards_damaged:1"));

    wait_until("the board is rebuilt", || primary.info_number("hot_rebuilds") == 1);
    assert_eq!(["hot_panics", "hot_boards_damaged"].map(|field| primary.info_number(field)), [1, 0]);
    assert!(["the board 'b' is damaged", "the board 'b' is rebuilt"].iter().all(|line| primary.log().contains(line)));
    client.expect("HOT.VIEW b mug zoe", "0");
    client.expect("HOT.VIEW b pan zoe", "1");
    replica.assert_mirrors(&primary);
    assert_eq!(replica.run("PEXPIRETIME b"), client.run("PEXPIRETIME b"));
    assert_eq!(answers(&mut replica.connect(), "b"), answers(&mut client, "b"));
    primary.restart();
    assert_eq!(primary.digest(), replica.digest());
}

#[test]
fn a_replica_refuses_readers_until_it_has_a_sound_board() {
    let (primary, replica) = furnished();
    let replica = replica.expecting_a_panic();
    let damage = |actor: &str| {
        replica.run("CONFIG SET hot.debug-panic yes");
        primary.run(&format!("HOT.VIEW b mug {actor}"));
        replica.catch_up_with(&primary);
        assert_eq!(replica.info_number("hot_boards_damaged"), 1);
        replica.connect().expect_error("HOT.TOP b 1", "ERR");
    };
    damage("zoe");
    assert!(replica.log().contains("a replica needs a full resynchronisation"));
    let dump = primary.run("DUMP b");
    assert!(!primary.connect().call(&[&b"RESTORE"[..], b"b", b"0", dump.bytes(), b"REPLACE"]).is_error());
    wait_until("the damaged board is freed", || replica.info_number("hot_boards_damaged") == 0);
    assert_eq!(answers(&mut replica.connect(), "b"), answers(&mut primary.connect(), "b"));

    damage("yan");
    primary.run("HOT.VIEW b mug xia");
    replica.catch_up_with(&primary);
    replica.run("REPLICAOF NO ONE");
    wait_until("the promoted replica rebuilds it", || replica.info_number("hot_rebuilds") == 1);
    assert_eq!(answers(&mut replica.connect(), "b"), answers(&mut primary.connect(), "b"));
}
