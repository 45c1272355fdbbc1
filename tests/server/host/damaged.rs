//! Stored boards that were cut, altered or written by a later release.

use std::fs;

use crate::common::{NOON, WINDOWS, add_many, all_new, every_command, furnish};
use crate::support::{Client, Reply, Server, seal};

/// The value's type, then the module type's id, whose last ten bits are the encoding version.
const HEADER_LENGTH: usize = 10;
const STRING_OPCODE: u8 = 5;

/// An uncompressed `DUMP` payload, taken apart.
struct Dump {
    header: Vec<u8>,
    /// What the chunks carry between their flag and their checksum.
    bodies: Vec<Vec<u8>>,
    rdb_version: Vec<u8>,
}

impl Dump {
    fn of(client: &mut Client, key: &str) -> Self {
        let payload = client.run(&format!("DUMP {key}")).bytes().to_vec();
        let (header, mut rest) = payload.split_at(HEADER_LENGTH);
        let mut bodies = Vec::new();
        while let [STRING_OPCODE, string @ ..] = rest {
            let (length, chunk) = match string {
                [short @ ..0x40, chunk @ ..] => (usize::from(*short), chunk),
                [high @ ..0x80, low, chunk @ ..] => (usize::from(u16::from_be_bytes([high & 0x3f, *low])), chunk),
                [0x80, a, b, c, d, chunk @ ..] => (u32::from_be_bytes([*a, *b, *c, *d]) as usize, chunk),
                _ => panic!("not a plain string"),
            };
            bodies.push(chunk[1..length - 8].to_vec());
            rest = &chunk[length..];
        }
        Self { header: header.to_vec(), bodies, rdb_version: rest[1..3].to_vec() }
    }

    fn value(&self, chunks: &[Vec<u8>]) -> Vec<u8> {
        let mut value = self.header.clone();
        for chunk in chunks {
            value.extend([STRING_OPCODE, 0x80]);
            value.extend((chunk.len() as u32).to_be_bytes());
            value.extend(chunk);
        }
        value.push(0);
        value
    }

    /// Restores a value to `b`, with the server's checksum made to fit.
    fn restore_value(&self, client: &mut Client, value: &[u8]) -> Reply {
        let mut payload = [value, &self.rdb_version].concat();
        payload.extend(crc64(&payload).to_le_bytes());
        client.call(&[&b"RESTORE"[..], b"b", b"0", &payload, b"REPLACE"])
    }

    fn restore(&self, client: &mut Client, chunks: &[Vec<u8>]) -> Reply {
        self.restore_value(client, &self.value(chunks))
    }
}

/// CRC-64/REDIS.
fn crc64(bytes: &[u8]) -> u64 {
    let shift = |crc: u64, _| (crc >> 1) ^ ((crc & 1) * 0x95ac_9329_ac4b_c9b5);
    bytes.iter().fold(0, |crc, byte| (0..8).fold(crc ^ u64::from(*byte), shift))
}

/// A server whose key `b` is free, and the dump of a furnished board with this many more items.
fn setup(more_items: u32) -> (Server, Client, Dump) {
    let server = Server::stopped().clock(NOON).config("rdbcompression no").started();
    let mut client = server.connect();
    furnish(&mut client, "source", "event");
    client.run("HOT.DRAIN source COUNT 9");
    add_many(&mut client, "source", "view", 0..more_items, all_new);
    let dump = Dump::of(&mut client, "source");
    assert_eq!(dump.restore(&mut client, &seal(&dump.bodies)).to_string(), "OK");
    assert_eq!(client.run("DEBUG DIGEST-VALUE b"), client.run("DEBUG DIGEST-VALUE source"));
    client.run("DEL b");
    (server, client, dump)
}

#[test]
fn every_truncation_is_refused() {
    let (_server, mut client, dump) = setup(0);
    let body = dump.bodies.concat();
    for length in 0..body.len() {
        assert!(dump.restore(&mut client, &seal(&[body[..length].to_vec()])).is_error(), "the body cut at {length}");
    }
    let value = dump.value(&seal(&dump.bodies));
    for length in HEADER_LENGTH..value.len() - 1 {
        // The server reads on into its own trailer, which by chance may be just the two bytes that were cut.
        if value[length..] != dump.rdb_version {
            let reply = dump.restore_value(&mut client, &value[..length]);
            assert!(reply.is_error(), "the value cut at {length} of {}", value.len());
        }
    }
    assert!(dump.restore(&mut client, &seal(&[[&body[..], &[0]].concat()])).is_error(), "a byte too many");
    client.expect("EXISTS b", "0");
}

#[test]
fn every_altered_byte_fails_the_checksum() {
    let (_server, mut client, dump) = setup(0);
    let chunks = seal(&dump.bodies);
    for place in 0..chunks[0].len() {
        let mut altered = chunks.clone();
        altered[0][place] ^= 1 << (place % 8);
        assert!(dump.restore(&mut client, &altered).is_error(), "byte {place}");
    }
    client.expect("EXISTS b", "0");
}

#[test]
fn chunks_that_are_missing_repeated_or_out_of_order_are_refused() {
    let (_server, mut client, dump) = setup(10_000);
    let chunks = seal(&dump.bodies);
    assert!(chunks.len() >= 3);
    let changes: [fn(&mut Vec<Vec<u8>>); 4] = [
        |chunks| drop(chunks.pop()),
        |chunks| drop(chunks.remove(1)),
        |chunks| chunks.insert(1, chunks[0].clone()),
        |chunks| chunks.swap(0, 1),
    ];
    for change in changes {
        let mut changed = chunks.clone();
        change(&mut changed);
        assert!(dump.restore(&mut client, &changed).is_error());
    }
    client.expect("EXISTS b", "0");
}

#[test]
fn an_alteration_with_fitting_checksums_is_refused_or_is_a_sound_board() {
    let (server, mut client, dump) = setup(0);
    let body = dump.bodies.concat();
    let huge_varints: [&[u8]; 2] =
        [&[0xff, 0xff, 0xff, 0xff, 0x07], &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01]];
    let mut accepted = 0;
    for place in 0..body.len() {
        for replacement in [&[body[place] ^ 1][..], &[0], &[0x7f]].into_iter().chain(huge_varints) {
            let altered = [&body[..place], replacement, &body[place + 1..]].concat();
            if altered != body && !dump.restore(&mut client, &seal(&[altered])).is_error() {
                accepted += 1;
                exercise(&mut client, &format!("byte {place} as {replacement:?}"));
            }
        }
    }
    assert!(accepted > 0, "another letter in an id is still a board");
    assert!(server.info_number("used_memory_peak") < 64 << 20);
}

/// The server's log shows any panic that this causes.
fn exercise(client: &mut Client, case: &str) {
    let copy_is_equal =
        r#"EVAL 'return redis.call("RESTORE", KEYS[2], 0, redis.call("DUMP", KEYS[1]), "REPLACE")' 2 b copy"#;
    let lists = WINDOWS.map(|window| format!("HOT.TOP b 10 WINDOW {window} FOR ann"));
    let later = format!("HOT.TICK b {}", NOON + 200_000);
    let uses =
        lists.iter().map(String::as_str).chain([&*later]).chain(every_command().filter(|line| !line.contains("FORCE")));
    for stage in [vec![], uses.collect::<Vec<_>>()] {
        client.call_all(&stage.iter().map(|line| line.split(' ').collect()).collect::<Vec<Vec<_>>>());
        assert_eq!(client.try_run(copy_is_equal).to_string(), "OK", "{case}");
        let digests = client.run("DEBUG DIGEST-VALUE b copy");
        assert_eq!(digests.items()[0], digests.items()[1], "{case}");
    }
}

#[test]
fn a_later_format_is_refused_with_advice() {
    let (server, mut client, mut dump) = setup(0);
    let advice_count = || server.log().to_lowercase().matches("upgrade").count();
    let mut later = dump.bodies.clone();
    later[0][0] += 1;
    assert!(dump.restore(&mut client, &seal(&later)).is_error());
    assert_eq!(advice_count(), 1);
    let load = client.call(&[&b"HOT.LOAD"[..], b"b", &seal(&later)[0]]);
    assert!(load.is_error() && load.to_string().to_lowercase().contains("upgrade"), "{load}");

    dump.header[HEADER_LENGTH - 1] += 1;
    assert!(dump.restore(&mut client, &seal(&dump.bodies)).is_error());
    assert_eq!(advice_count(), 2);
    client.expect("EXISTS b", "0");
}

#[test]
fn a_damaged_rdb_file_stops_start_up_without_a_crash() {
    let mut server = Server::stopped().clock(NOON).config("rdbcompression no\nrdbchecksum no").started();
    furnish(&mut server.connect(), "b", "event");
    server.shut_down();
    let path = server.dir().join("dump.rdb");
    let mut file = fs::read(&path).unwrap();
    let place = file.windows(8).position(|bytes| bytes == b"heirloom").unwrap();
    file[place] = b'H';
    fs::write(&path, file).unwrap();
    // The exit code is that of the server's own check of the file, which skips modules' data.
    assert!(server.try_boot().unwrap_err().code().is_some(), "it ended by a signal");
    assert!(server.log().contains("checksum"));
}

#[test]
fn a_board_that_is_half_loaded_is_saved_and_replicated_as_such() {
    let (mut server, mut client, dump) = setup(10_000);
    let replica = server.replica();
    let chunks = seal(&dump.bodies);
    let load = |client: &mut Client, chunk: &[u8]| client.call(&[&b"HOT.LOAD"[..], b"b", chunk]).to_string();
    assert_eq!(load(&mut client, &chunks[0]), "OK");
    assert!(load(&mut client, &chunks[2]).starts_with("(error) ERR"));
    client.expect_error("HOT.VIEW b kettle zoe", "ERR");
    replica.assert_mirrors(&server);

    server.restart();
    let mut client = server.connect();
    for chunk in &chunks[1..] {
        assert_eq!(load(&mut client, chunk), "OK");
    }
    assert_eq!(client.run("DEBUG DIGEST-VALUE b"), client.run("DEBUG DIGEST-VALUE source"));
    replica.assert_mirrors(&server);
}
