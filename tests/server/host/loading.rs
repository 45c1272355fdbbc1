//! Getting the module into a server.

use std::fs;

use crate::support::{Server, module_path};

#[track_caller]
fn assert_works(server: &Server) {
    let modules = server.run("MODULE LIST");
    let hot = modules.items().iter().find(|module| module.field("name").text() == "hot").expect("the module");
    assert_eq!(hot.field("ver").int(), 30000);

    let mut client = server.connect();
    client.run(r#"HOT.DEFINE b '{"clock": "event"}'"#);
    client.expect("HOT.VIEW b kettle ann AT 1700000000000", "1");
    client.expect("HOT.TOP b 5 WITHSCORES", "['kettle', 0.3]");
    client.expect("TYPE b", "hot-board");
}

#[test]
fn loads_at_start_up_without_a_warning() {
    let server = Server::start();
    assert_works(&server);
    assert!(!server.log().contains("# <hot>"));
}

#[test]
fn loads_into_a_running_server() {
    let server = Server::without_module().started();
    server.run(&format!("MODULE LOAD '{}'", module_path().display()));
    assert_works(&server);
}

#[test]
fn loadex_takes_configs() {
    let server = Server::without_module().started();
    server.run(&format!("MODULE LOADEX '{}' CONFIG hot.timezone Asia/Seoul", module_path().display()));
    assert_works(&server);
    assert_eq!(server.run("HOT.INFO b JSON").json()["definition"]["timezone"], "Asia/Seoul");
}

#[test]
fn a_bad_config_stops_start_up_with_its_name_in_the_log() {
    for (name, value) in [("hot.timezone", "Mars/Olympus"), ("hot.auto-create", "perhaps")] {
        let mut server = Server::stopped().config(&format!("{name} {value}"));
        assert_eq!(server.try_boot().unwrap_err().code(), Some(1));
        assert!(server.log().contains(name));
    }
}

#[test]
fn a_bad_config_fails_loadex_and_leaves_the_server_able_to_load() {
    let server = Server::without_module().started();
    let load = format!("MODULE LOADEX '{}'", module_path().display());
    let mut client = server.connect();
    client.expect_error(&format!("{load} CONFIG hot.timezone Mars/Olympus"), "ERR");
    assert!(!server.has_command("hot.view"));
    client.run(&format!("{load} CONFIG hot.timezone UTC"));
    assert_works(&server);
}

#[test]
fn module_arguments_are_refused_rather_than_ignored() {
    let mut server = Server::without_module().config(&format!("loadmodule {:?} timezone Asia/Seoul", module_path()));
    assert_eq!(server.try_boot().unwrap_err().code(), Some(1));
    assert!(server.log().contains("hot.timezone"));
}

#[test]
fn a_second_load_and_an_unload_are_refused_and_do_no_harm() {
    let server = Server::start();
    let mut client = server.connect();
    client.expect_error(&format!("MODULE LOAD '{}'", module_path().display()), "ERR");
    client.expect_error("MODULE UNLOAD hot", "ERR");
    assert_works(&server);
}

#[test]
fn the_example_config_starts_a_server() {
    let example = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/redis.conf.example")).unwrap();
    let mut server = Server::stopped().config(&example).started();
    assert_works(&server);
    server.restart();
    server.connect().expect("HOT.TOP b 5", "['kettle']");
}
