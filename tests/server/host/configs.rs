//! The settings that start with `hot.`.

use std::fs;

use crate::common::server_at_noon;
use crate::support::Server;

fn timezone_of(server: &Server, key: &str) -> serde_json::Value {
    server.run(&format!("HOT.INFO {key} JSON")).json()["definition"]["timezone"].clone()
}

#[test]
fn each_has_a_default() {
    let configs = Server::start().run("CONFIG GET hot.*");
    assert_eq!(configs.entries().len(), 6);
    assert_eq!(
        ["hot.timezone", "hot.auto-create", "hot.max-reply", "hot.cache-memory"].map(|name| configs.field(name).text()),
        ["UTC", "yes", "67108864", "67108864"]
    );
    assert_eq!(["hot.clock-settle", "hot.debug-time-offset"].map(|name| configs.field(name).text()), ["10m", "0"]);
}

#[test]
fn the_timezone_applies_to_new_boards_only() {
    let server = server_at_noon();
    server.run("HOT.VIEW old kettle ann");
    server.run("CONFIG SET hot.timezone Asia/Seoul");
    server.run("HOT.VIEW new kettle ann");
    server.run(r#"HOT.DEFINE old '{"lateness": "2h"}'"#);
    server.run(r#"HOT.DEFINE own '{"timezone": "Europe/Paris"}'"#);
    assert_eq!(["old", "new", "own"].map(|key| timezone_of(&server, key)), ["UTC", "Asia/Seoul", "Europe/Paris"]);
}

#[test]
fn a_bad_value_is_refused_and_the_old_one_stays() {
    let server = Server::stopped().config("hot.timezone Asia/Seoul").started();
    let mut client = server.connect();
    for zone in [&b"Mars/Olympus"[..], b"", b"../../etc/passwd", b"%s%n", b"UTC\0", b"\xff"] {
        assert!(client.call(&[&b"CONFIG"[..], b"SET", b"hot.timezone", zone]).is_error(), "{}", zone.escape_ascii());
    }
    for settle in ["10", "soon", "-1m", "''"] {
        client.expect_error(&format!("CONFIG SET hot.clock-settle {settle}"), "ERR");
    }
    client.expect_error("CONFIG SET hot.timezone UTC hot.auto-create perhaps", "ERR");
    client.expect("CONFIG GET hot.timezone", "{hot.timezone: 'Asia/Seoul'}");
}

#[test]
fn without_auto_create_only_define_makes_a_board() {
    let server = Server::stopped().config("hot.auto-create no").started();
    let mut client = server.connect();
    for line in [
        "HOT.VIEW b kettle ann",
        "HOT.UNLIKE b kettle ann",
        "HOT.MADD b view 1 kettle ann",
        "HOT.SET b kettle AVAILABLE 0",
        "HOT.HIDE b kettle",
    ] {
        client.expect_error(line, "NOBOARD");
    }
    client.expect("DBSIZE", "0");
    client.expect("HOT.DEFINE b {}", "OK");
    client.expect("HOT.VIEW b kettle ann", "1");
    client.run("CONFIG SET hot.auto-create yes");
    client.expect("HOT.VIEW other kettle ann", "1");
}

#[test]
fn config_rewrite_writes_a_file_that_starts_the_same_server() {
    let mut first = Server::start();
    first.run("CONFIG SET hot.timezone America/New_York hot.auto-create no");
    first.run("CONFIG REWRITE");
    first.kill();

    let second =
        Server::without_module().config(&fs::read_to_string(first.dir().join("redis.conf")).unwrap()).started();
    let mut client = second.connect();
    client.expect_error("HOT.VIEW b kettle ann", "NOBOARD");
    client.run("HOT.DEFINE b {}");
    assert_eq!(timezone_of(&second, "b"), "America/New_York");
}
