//! What a user's ACL rules allow.

use std::collections::BTreeSet;

use super::command_table::INTERNAL;
use crate::common::{READS, WRITES, every_command, furnish, name_of, server_at_noon};
use crate::support::{Client, Reply, Server};

fn user(server: &Server, rules: &str) -> Client {
    let name = format!("user-{}", fastrand::u64(..));
    server.run(&format!("ACL SETUSER {name} on nopass {rules}"));
    let mut client = server.connect();
    client.run(&format!("AUTH {name} any"));
    client
}

fn furnished() -> Server {
    let server = server_at_noon();
    furnish(&mut server.connect(), "b", "event");
    server
}

#[test]
fn a_user_with_read_access_to_the_key_can_read_and_not_write() {
    let server = furnished();
    let (mut reader, mut stranger) = (user(&server, "+@all %R~b"), user(&server, "+@all ~other"));
    for line in every_command() {
        stranger.expect_error(line, "NOPERM");
        if READS.contains(&line) {
            reader.run(line);
        } else {
            reader.expect_error(line, "NOPERM");
        }
    }
}

#[test]
fn a_user_with_only_write_access_cannot_read_through_a_write() {
    let server = furnished();
    let mut writer = user(&server, "+@all %W~b");
    for line in READS.into_iter().chain(["HOT.VIEW b kettle zoe DETAILS", "HOT.DRAIN b"]) {
        writer.expect_error(line, "NOPERM");
    }
}

#[test]
fn commands_can_be_granted_by_name() {
    let server = furnished();
    let mut site = user(&server, "~* +hot.view +hot.top");
    site.run_all(["HOT.VIEW b kettle zoe", "HOT.TOP b 5"]);
    site.expect_error("HOT.DEL b kettle", "NOPERM");
}

#[test]
fn commands_are_in_the_categories_that_the_server_allows() {
    let server = furnished();
    let members = |category: &str| -> BTreeSet<_> {
        let names = server.run(&format!("COMMAND LIST FILTERBY ACLCAT {category}"));
        names.texts().into_iter().map(str::to_lowercase).filter(|name| name.starts_with("hot.")).collect()
    };
    if server.version() < (7, 2) {
        assert_eq!(members("write"), BTreeSet::new());
        return;
    }
    let all: BTreeSet<_> = every_command().map(name_of).chain(INTERNAL.map(String::from)).collect();
    let reads = BTreeSet::from(READS.map(name_of));
    assert_eq!(members("read"), reads);
    assert_eq!(members("write"), &all - &reads);
    assert_eq!(&members("fast") ^ &members("slow"), all);
    assert_eq!(members("blocking"), BTreeSet::from(["hot.btop".to_owned()]));

    let personal = ["items", "actors", "export", "retract", "block", "unblock", "merge", "drain", "dump"];
    let personal = BTreeSet::from(personal.map(|name| format!("hot.{name}")));
    let allows_lists_alone = |category| {
        let mut site = user(&server, &format!("~* +@all -@{category}"));
        site.run("HOT.TOP b 5");
        site.expect_error("HOT.ITEMS b like ann 5", "NOPERM");
        site.expect_error("HOT.DRAIN b", "NOPERM");
    };
    assert_eq!(members("dangerous"), &personal | &BTreeSet::from(INTERNAL.map(String::from)));
    allows_lists_alone("dangerous");
    if server.version() >= (7, 4) || !server.info("valkey_version").is_empty() {
        assert_eq!(members("hot"), all);
        assert_eq!(members("hot-people"), personal);
        allows_lists_alone("hot-people");
        assert_eq!(user(&server, "~* +@hot").run("HOT.VIEW b kettle zoe"), Reply::Int(1));
    }
}

#[test]
fn a_user_without_writes_can_change_no_board_on_any_server() {
    let server = furnished();
    let (mut reader, before) = (user(&server, "~* +@all -@write -@connection +auth"), server.digest());
    reader.run_all(READS);
    for line in WRITES.into_iter().chain(["HOT.ACK b 1"]) {
        reader.expect_error(line, "NOPERM");
    }
    assert!(reader.try_run(r#"EVAL 'return redis.call("HOT.DEL", KEYS[1], "kettle")' 1 b"#).is_error());
    assert_eq!(server.digest(), before);
    user(&server, "~* +@all -del -@sortedset").run("HOT.DEL b kettle");
    user(&server, "~* +@read +hot.view").run("HOT.VIEW b kettle zoe");
}

#[test]
fn a_user_without_dangerous_commands_cannot_load_a_snapshot() {
    let server = furnished();
    let mut site = user(&server, "~* +@all -@dangerous");
    site.expect_error("HOT.LOAD other chunk", "NOPERM");
    site.expect_error("HOT.REBUILD b 0 view kettle 1 0", "NOPERM");
    site.run("HOT.VIEW b kettle zoe");
}

#[test]
fn a_server_with_no_restore_command_still_takes_a_snapshot_from_its_admin() {
    let server = Server::stopped().config("rename-command RESTORE ''").started();
    server.connect().expect_error("HOT.LOAD other chunk", "ERR");
}
