//! A board that is gone must not come back as a default board without anyone noticing.

use crate::common::{Protocols, server_at_noon};

const WRITES: [&str; 8] = [
    "VIEW b kettle ann",
    "LIKE b kettle ann",
    "UNLIKE b kettle ann",
    "ADD b view kettle ann",
    "UNDO b like kettle ann",
    "RATE b kettle ann 4",
    "MADD b view 1 kettle ann",
    "SET b kettle AVAILABLE 0",
];

#[test]
fn nomkboard_refuses_a_missing_board_and_one_that_a_write_created() {
    let mut both = Protocols::start();
    for _ in ["missing", "created by a write"] {
        for write in WRITES {
            both.refuse(&format!("HOT.{write} NOMKBOARD"), "NOBOARD");
        }
        both.run("HOT.VIEW b mug bob");
        both.server.run("DEBUG RELOAD");
        both.expect_fields("HOT.INFO b", "defined", "0");
    }
    let replica = both.server.replica();
    both.run("HOT.DEFINE b {}");
    both.expect("HOT.VIEW b kettle ann NOMKBOARD", "1");
    replica.assert_mirrors(&both.server);
    assert_eq!(replica.run("HOT.INFO b").pick("defined"), "1");
}

#[test]
fn define_nx_replaces_only_a_board_that_nobody_has_defined() {
    let server = server_at_noon();
    let mut client = server.connect();
    let zone = || server.run("HOT.INFO b JSON").json()["definition"]["timezone"].clone();
    client.run("HOT.VIEW b kettle ann");
    client.run(r#"HOT.DEFINE b '{"timezone": "Asia/Seoul"}' NX"#);
    assert_eq!(zone(), "Asia/Seoul");
    client.run("HOT.VIEW b kettle ann");
    client.run(r#"HOT.DEFINE b '{"timezone": "Europe/Paris"}' NX"#);
    assert_eq!(zone(), "Asia/Seoul");
    client.expect("HOT.TOP b 5", "['kettle']");
}
