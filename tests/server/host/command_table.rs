//! What the server is told about each command.

use std::collections::BTreeSet;

use crate::common::{READS, every_command, name_of};
use crate::support::Server;

pub const INTERNAL: [&str; 3] = ["hot.load", "hot.rebuild", "hot.sync"];

#[test]
fn the_tests_know_every_command() {
    let listed = Server::start().run("COMMAND LIST FILTERBY MODULE hot");
    let listed: BTreeSet<_> = listed.texts().into_iter().map(str::to_lowercase).collect();
    assert_eq!(listed, every_command().map(name_of).chain(INTERNAL.map(String::from)).collect());
}

#[test]
fn flags_and_key_specs_tell_reads_from_writes() {
    let server = Server::start();
    let mut client = server.connect();
    for line in every_command() {
        let reads = READS.contains(&line);
        let info = client.run(&format!("COMMAND INFO {}", name_of(line)));
        let [_, _, flags, first, last, step, ..] = info.items()[0].items() else { panic!("{info}") };
        let has = |flag| flags.texts().contains(&flag);
        assert_eq!((has("readonly"), has("write")), (reads, !reads), "{line}");
        assert_eq!(has("blocking"), line.starts_with("HOT.BTOP"), "{line}");
        assert_eq!([first.int(), last.int(), step.int()], [1, 1, 1], "{line}");

        let keys = client.run(&format!("COMMAND GETKEYSANDFLAGS {line}"));
        let [key] = keys.items() else { panic!("{keys}") };
        assert_eq!(key.items()[0].text(), "b");
        assert!(key.items()[1].texts().contains(&if reads { "RO" } else { "RW" }), "{line}: {key}");
    }
}

#[test]
fn too_few_arguments_are_refused_before_a_transaction_runs() {
    let server = Server::start();
    let mut client = server.connect();
    for (name, least) in [
        ("DEFINE", 2),
        ("INFO", 1),
        ("TICK", 1),
        ("CLEAR", 2),
        ("VIEW", 3),
        ("LIKE", 3),
        ("UNLIKE", 3),
        ("RATE", 4),
        ("ADD", 4),
        ("UNDO", 4),
        ("MADD", 5),
        ("TOP", 2),
        ("BTOP", 4),
        ("GET", 2),
        ("MGET", 3),
        ("CARD", 1),
        ("GROUPS", 3),
        ("EXPLAIN", 2),
        ("HISTORY", 2),
        ("TOTALS", 1),
        ("ADDPERSON", 5),
        ("SCAN", 2),
        ("HIDE", 2),
        ("SHOW", 2),
        ("DEL", 2),
        ("FORGET", 2),
        ("ITEMS", 4),
        ("ACTORS", 4),
        ("RETRACT", 2),
        ("BLOCK", 2),
        ("UNBLOCK", 2),
        ("MERGE", 3),
        ("DRAIN", 1),
        ("ACK", 2),
        ("REPLAY", 9),
        ("RECEIPTS", 2),
        ("ADDRECEIPT", 8),
    ] {
        client.run("MULTI");
        client.expect(&format!("HOT.{name}{}", " b".repeat(least)), "QUEUED");
        let error = client.expect_error(&format!("HOT.{name}{}", " b".repeat(least - 1)), "ERR");
        assert!(error.contains("wrong number of arguments"), "{error}");
        client.expect_error("EXEC", "EXECABORT");
    }
    client.expect_error("HOT.SET b kettle", "ERR");
}

#[test]
fn command_docs_describe_every_command() {
    let server = Server::start();
    for name in every_command().map(name_of).chain(INTERNAL.map(String::from)) {
        let reply = server.run(&format!("COMMAND DOCS {name}"));
        let docs = reply.entries()[0].1;
        assert!(["summary", "complexity"].iter().all(|field| !docs.field(field).text().is_empty()), "{docs}");
        let since = match &name["hot.".len()..] {
            "groups" | "explain" | "items" | "actors" | "retract" | "block" | "unblock" | "merge" | "export"
            | "import" => "2.0.0",
            "dump" | "rebuild" | "replay" | "receipts" | "addreceipt" | "totals" | "addperson" => "3.0.0",
            _ => "1.0.0",
        };
        assert_eq!(docs.pick("since module"), format!("'{since}' 'hot'"));
        assert_eq!(docs.field("arguments").items()[0].pick("name type key_spec_index"), "'key' 'key' 0");
    }
    let top = server.run("COMMAND DOCS hot.top").to_string();
    for token in
        "OFFSET AFTER AROUND WINDOW AGO DATE SPAN BY ALL TAG FILTER PARAM CAP WITHSCORES DETAILS JSON MOVES FOR INVISIBLE"
            .split(' ')
    {
        assert!(top.contains(&format!("token: '{token}'")), "{token} in {top}");
    }
}
