//! What each released format stored must open, and give the answers that it gave then.
//!
//! A directory of `tests/fixtures` is named `format-N` or `format-N-topic`. It holds the files that `history.txt` made.
//! Its `answers.txt` has commands, with the replies of the server that wrote those files. Never change a released one.
//!
//! In both scripts, `CLOCK` sets the server's clock, and `CURSOR` stands for the last one that `HOT.DRAIN` gave. A last
//! argument `FILE:path` stands for the contents of that file in `tests/fixtures`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use redis_hot::board::snapshot::{Chain, VERSION};
use redis_hot::commands::{Access, COMMANDS};

use crate::common::{DAY, HOUR, NOON, server_at_noon};
use crate::support::{Reply, Server, free_port, wait_until};

const ARROW: &str = " => ";
const AOF_FILES: [&str; 2] = ["appendonly.aof.2.base.aof", "appendonly.aof.2.incr.aof"];

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each with its format version.
fn fixtures() -> Vec<(u64, PathBuf)> {
    let entries = fs::read_dir(project_file("tests/fixtures")).unwrap();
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
        let reply = match command.split_once(" FILE:") {
            Some((words, path)) => {
                let contents = fs::read(project_file("tests/fixtures").join(path)).unwrap();
                client
                    .call(&Vec::from_iter(words.split(' ').map(str::as_bytes).chain([&contents[..]])))
                    .accepted(command)
            }
            None => client.run(&command.replace("CURSOR", &cursor)),
        };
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

fn logged_commands(fixture: &Path) -> Vec<Reply> {
    let log = AOF_FILES.map(|file| fs::read(fixture.join("appendonlydir").join(file)).unwrap()).concat();
    let mut rest = &log[..];
    std::iter::from_fn(|| (!rest.is_empty()).then(|| Reply::read(&mut rest).unwrap())).collect()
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
        for command in logged_commands(fixture) {
            let words = [&b"DEBUG"[..], b"REPLICATE"].into_iter().chain(command.items().iter().map(Reply::bytes));
            client.call(&Vec::from_iter(words)).accepted("DEBUG REPLICATE");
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

fn logged_in_the_newest_format() -> Vec<Reply> {
    let newest = fixtures().into_iter().filter(|(version, _)| *version == VERSION);
    newest.flat_map(|(_, fixture)| logged_commands(&fixture)).collect()
}

/// Returns the first word of each row of the table that has this header in a page of the manual.
fn first_column(page: &str, header: &str) -> BTreeSet<String> {
    let text = fs::read_to_string(project_file(page)).unwrap();
    let rows = text.lines().skip_while(|line| !line.starts_with(header)).skip(2).take_while(|line| !line.is_empty());
    rows.map(|row| row.split(['|', ' ', '`']).find(|word| !word.is_empty()).unwrap().to_owned()).collect()
}

fn take_number(stream: &mut &[u8]) -> u64 {
    let length = stream.iter().position(|byte| *byte < 0x80).unwrap() + 1;
    stream.split_off(..length).unwrap().iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

/// Reads a snapshot's stream as the manual describes it, since the module's loader does not say what it has met.
fn topics_in(mut stream: &[u8]) -> BTreeSet<String> {
    let (_version, mut topics) = (take_number(&mut stream), BTreeSet::new());
    loop {
        match take_number(&mut stream) {
            0 => return topics,
            1 => {
                let [topic, _window, _signal, _period] = [(); 4].map(|()| take_number(&mut stream));
                topics.insert(topic.to_string());
            }
            2 => {
                let length = take_number(&mut stream);
                stream = &stream[length as usize..];
            }
            row => (0..(row - 3) % 4).for_each(|_| _ = take_number(&mut stream)),
        }
    }
}

#[test]
fn the_newest_format_has_a_sample_of_every_topic() {
    let (mut loading, mut topics) = (BTreeMap::<_, (Chain, Vec<u8>)>::new(), BTreeSet::new());
    for command in logged_in_the_newest_format() {
        let [name, key, chunk] = command.items() else { continue };
        if name.bytes() == b"HOT.LOAD" {
            let (chain, stream) = loading.entry(key.text().to_owned()).or_default();
            stream.extend(chain.accept(chunk.bytes()).unwrap());
            if chain.is_complete {
                topics.extend(topics_in(&loading.remove(key.text()).unwrap().1));
            }
        }
    }
    assert_eq!(topics, first_column("docs/internals/format.md", "| Topic |"));
}

#[test]
fn the_newest_format_has_a_sample_of_every_logged_command() {
    let log = logged_in_the_newest_format();
    let names = BTreeSet::from_iter(log.iter().map(|command| command.items()[0].text().to_lowercase()));
    let writes = COMMANDS
        .iter()
        .filter(|it| !matches!(it.access, Access::Read | Access::Wait))
        .map(|it| it.name.to_str().unwrap());
    let only_logged_as_sync = ["hot.define", "hot.retract", "hot.drain"];
    assert_eq!(Vec::from_iter(writes.filter(|name| !names.contains(*name))), only_logged_as_sync);

    let mut forms = first_column("docs/internals/log-format.md", "| Form |");
    forms.remove("event");
    forms.extend(["VIEW", "LIKE", "UNLIKE", "RATE", "ADD", "UNDO"].map(String::from));
    let syncs = log.iter().map(Reply::items).filter(|words| words[0].bytes() == b"HOT.SYNC");
    assert_eq!(BTreeSet::from_iter(syncs.map(|words| words[2].text().to_owned())), forms);
}

/// Copy the last version's two text files, add to them, and run this on Redis 7.0, whose files every server reads.
/// To write an unreleased version again, delete its `dump.rdb` first. Afterwards, run `tests/sync/write_fixture.py`.
#[test]
#[ignore = "writes the fixture of a new format version"]
fn write_the_fixture() {
    let unwritten = fixtures().into_iter().find(|(_, fixture)| !fixture.join("dump.rdb").exists());
    let (_, fixture) = unwritten.expect("a directory with only the two text files");
    let [history, answers] = ["history.txt", "answers.txt"].map(|name| fs::read_to_string(fixture.join(name)).unwrap());
    // Only a panic makes a primary log `HOT.SYNC key REPLACE`, so the history causes one.
    let server = server_for(&history).expecting_a_panic();
    let server = server.config("appendonly yes\naof-use-rdb-preamble no\nappendfsync always").started();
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
