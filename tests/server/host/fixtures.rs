//! What each released format stored must open, and give the answers that it gave then.
//!
//! A directory of `tests/fixtures` is named `format-N` or `format-N-topic`. It holds the files that `history.txt` made, and in `answers.txt`
//! commands with their replies. In both, `CLOCK` sets the server's clock, and `CURSOR` stands for the last one that
//! `HOT.DRAIN` gave. Never change a released one.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use redis_hot::board::snapshot::VERSION;

use crate::common::{DAY, HOUR, NOON, server_at_noon};
use crate::support::{Reply, Server, free_port, wait_until};

const ARROW: &str = " => ";

/// Each with its format version.
fn fixtures() -> Vec<(u64, PathBuf)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")).unwrap();
    let version_of = |name: &str| name.split('-').nth(1).unwrap().parse().unwrap();
    let fixtures = Vec::from_iter(
        entries.map(Result::unwrap).map(|entry| (version_of(entry.file_name().to_str().unwrap()), entry.path())),
    );
    assert!((1..=VERSION).all(|version| fixtures.iter().any(|fixture| fixture.0 == version)), "a format has none");
    fixtures
}

fn clock_of(line: &str) -> Option<i64> {
    line.strip_prefix("CLOCK ").map(|time| time.parse().unwrap())
}

/// At the first time in the script, and with settings that must not matter.
fn server_for(script: &str) -> Server {
    let time = script.lines().find_map(clock_of).expect("a CLOCK line");
    Server::stopped().frozen_clock(time).config("hot.timezone Asia/Tehran\nhot.auto-create no")
}

/// The reply as the first release gave it, without the fields that details have gained.
fn as_first_released(reply: &Reply) -> Reply {
    match reply {
        Reply::Array(items) => Reply::Array(items.iter().map(as_first_released).collect()),
        Reply::Map(entries) => Reply::Map(entries.iter().filter(|(key, _)| key.bytes() != b"means").cloned().collect()),
        Reply::Bulk(json) if json.starts_with(b"{") || json.starts_with(b"[") => {
            let mut parts = reply.text().split(r#","means":{"#);
            let first = parts.next().unwrap().to_owned();
            Reply::Bulk(parts.fold(first, |kept, part| kept + part.split_once('}').unwrap().1).into())
        }
        other => other.clone(),
    }
}

/// The script, with the replies that this server gives.
fn answer(server: &Server, script: &str, version: u64) -> Vec<String> {
    let (mut client, mut cursor) = (server.connect(), String::new());
    let mut answer = |command: &str| {
        if let Some(time) = clock_of(command) {
            server.set_clock(time);
            return command.to_owned();
        }
        let reply = client.run(&command.replace("CURSOR", &cursor));
        if command.starts_with("HOT.DRAIN") && command.contains(" AFTER ") && reply != Reply::Nil {
            cursor = reply.field("cursor").text().into();
        }
        format!("{command}{ARROW}{}", if version == 1 { as_first_released(&reply) } else { reply })
    };
    script.lines().map(|line| answer(line.split(ARROW).next().unwrap())).collect()
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

fn open_rdb(server: Server, fixture: &Path) -> Server {
    fs::copy(fixture.join("dump.rdb"), server.dir().join("dump.rdb")).unwrap();
    server.started()
}

fn open_aof(server: Server, fixture: &Path) -> Server {
    copy_files(&fixture.join("appendonlydir"), &server.dir().join("appendonlydir"));
    server.config("appendonly yes").started()
}

fn assert_answers(open: impl Fn(Server, &Path) -> Server) {
    for (version, fixture) in fixtures() {
        let script = fs::read_to_string(fixture.join("answers.txt")).unwrap();
        let server = open(server_for(&script), &fixture);
        for (given, stored) in answer(&server, &script, version).iter().zip(script.lines()) {
            assert_eq!(given, stored, "in {}", fixture.display());
        }
    }
}

#[test]
fn an_rdb_file_opens() {
    assert_answers(open_rdb);
}

#[test]
fn an_aof_replays() {
    assert_answers(open_aof);
}

/// During an upgrade one replica loads what another has replayed, and then both follow the same primary.
#[test]
fn an_rdb_file_and_an_aof_of_one_history_give_the_same_digest() {
    for (_, fixture) in fixtures() {
        let script = fs::read_to_string(fixture.join("answers.txt")).unwrap();
        let [loaded, replayed] = [open_rdb, open_aof].map(|open| {
            // As a replica with no primary, so that it makes no write of its own.
            let server = server_for(&script).config(&format!("replicaof 127.0.0.1 {}", free_port()));
            open(server, &fixture).digest()
        });
        assert_eq!(loaded, replayed, "in {}", fixture.display());
    }
}

/// An upgrade makes this release the replica of an earlier one, which sends it the commands that it writes to an AOF.
#[test]
fn a_replica_follows_the_stream_of_each_release_and_takes_over() {
    assert_answers(|server, fixture| {
        let (primary, replica) = (Server::without_module().started(), server.started());
        replica.follow(&primary);
        let mut client = primary.connect();
        for file in ["appendonly.aof.2.base.aof", "appendonly.aof.2.incr.aof"] {
            let log = fs::read(fixture.join("appendonlydir").join(file)).unwrap();
            let mut rest = &log[..];
            while !rest.is_empty() {
                let command = Reply::read(&mut rest).unwrap();
                let words = [&b"DEBUG"[..], b"REPLICATE"].into_iter().chain(command.items().iter().map(Reply::bytes));
                client.call(&Vec::from_iter(words)).accepted("DEBUG REPLICATE");
            }
        }
        replica.catch_up_with(&primary);
        replica.run("REPLICAOF NO ONE");
        replica
    });
}

/// The two sets of rules keep a toggle's wipes for different times, so even a tick must say which of them applies.
#[test]
fn a_replica_agrees_when_time_alone_passes_after_an_upgrade() {
    let (old, heir) = (Server::without_module().started(), server_at_noon());
    heir.follow(&old);
    let definition =
        r#"{"timezone": "UTC", "journal": "1h", "windows": {"w": {"kind": "sliding", "length": "2d", "step": "1h"}}}"#;
    let zone = format!(r#"{{"offsets": [[0, 0]], "until": {}}}"#, NOON + 100 * DAY);
    let log = [
        &format!("HOT.SYNC b DEFINE '{definition}' '{zone}' {NOON}"),
        "HOT.LIKE b kettle ann",
        "HOT.CLEAR b w",
        "HOT.LIKE b kettle bob",
    ];
    old.connect().run_all(log.map(|command| format!("DEBUG REPLICATE {command}")));
    heir.catch_up_with(&old);
    heir.run("REPLICAOF NO ONE");
    let replica = heir.replica();

    heir.set_clock(NOON + 2 * HOUR);
    wait_until("the time has moved", || replica.run("HOT.INFO b").field("now").int() >= NOON + 2 * HOUR);
    heir.run("HOT.FORGET b ann");
    replica.assert_mirrors(&heir);
    replica.connect().expect("HOT.TOP b 5", "['kettle']");
}

#[test]
fn dump_payloads_restore() {
    assert_answers(|server, fixture| {
        let server = server.started();
        for file in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            let Some(key) = name.strip_suffix(".dump") else { continue };
            let payload = fs::read(file.path()).unwrap();
            assert_eq!(server.connect().call(&[b"RESTORE", key.as_bytes(), b"0", &payload]).to_string(), "OK");
        }
        server
    });
}

/// A server may crash soon after an upgrade, and load the same old files again.
#[test]
fn a_cursor_knows_the_queued_rows_of_each_release_whenever_they_are_loaded() {
    for (_, fixture) in fixtures().into_iter().filter(|(version, it)| it.ends_with(format!("format-{version}"))) {
        let (script, mut cursor) = (fs::read_to_string(fixture.join("answers.txt")).unwrap(), String::from("0"));
        let batches = [open_rdb, open_aof, open_rdb].map(|open| {
            let server = open(server_for(&script), &fixture);
            let mut next_batch = || {
                let batch @ Reply::Map(_) = server.run(&format!("HOT.DRAIN shop AFTER {cursor} COUNT 3")) else {
                    return None;
                };
                cursor = batch.field("cursor").text().into();
                Some(())
            };
            std::iter::from_fn(&mut next_batch).count()
        });
        assert!(matches!(batches, [(2..), 0, 0]), "{batches:?} in {}", fixture.display());
    }
}

/// Copy the last version's two text files, add to them, and run this on Redis 7.0, whose files every server reads.
#[test]
#[ignore = "writes the fixture of a new format version"]
fn write_the_fixture() {
    let unwritten = fixtures().into_iter().find(|(_, fixture)| !fixture.join("dump.rdb").exists());
    let (_, fixture) = unwritten.expect("a directory with only the two text files");
    let [history, answers] = ["history.txt", "answers.txt"].map(|name| fs::read_to_string(fixture.join(name)).unwrap());
    let server = server_for(&history).config("appendonly yes\naof-use-rdb-preamble no\nappendfsync always").started();
    let (before, after) = history.split_once("REWRITE\n").expect("a REWRITE line");
    answer(&server, before, VERSION);
    server.rewrite_aof();
    for lines in Vec::from_iter(after.lines()).split_inclusive(|line| clock_of(line).is_some()) {
        answer(&server, &lines.join("\n"), VERSION);
        // Lets the timer tick, so that the AOF has that too.
        thread::sleep(Duration::from_millis(500));
    }

    server.run("SAVE");
    fs::copy(server.dir().join("dump.rdb"), fixture.join("dump.rdb")).unwrap();
    copy_files(&server.dir().join("appendonlydir"), &fixture.join("appendonlydir"));
    for key in server.run("KEYS *").texts() {
        fs::write(fixture.join(format!("{key}.dump")), server.run(&format!("DUMP {key}")).bytes()).unwrap();
    }
    fs::write(fixture.join("answers.txt"), answer(&server, &answers, VERSION).join("\n") + "\n").unwrap();
}
