//! A board that is gone must not come back as a default board without anyone noticing.

use crate::common::server_at_noon;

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
    let server = server_at_noon();
    let mut client = server.connect();
    for items in ["[]", "['mug']"] {
        for write in WRITES {
            client.expect_error(&format!("HOT.{write} NOMKBOARD"), "NOBOARD");
        }
        assert_eq!(client.run("HOT.SCAN b 0").items()[1].to_string(), items);
        client.run_all(["HOT.VIEW b mug bob", "DEBUG RELOAD"]);
        assert_eq!(client.run("HOT.INFO b").pick("defined"), "0");
    }
    let replica = server.replica();
    client.run("HOT.DEFINE b {}");
    client.expect("HOT.VIEW b kettle ann NOMKBOARD", "1");
    replica.assert_mirrors(&server);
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
