//! `HOT.SET`, `HIDE`, `SHOW`, `DEL` and `FORGET`.

use crate::common::{HOUR, MINUTE, NOON, Protocols, WINDOWS, add_many, all_new, every_feature, furnish};
use crate::support::{Reply, Server};

#[test]
fn an_invisible_item_leaves_every_list_and_returns_with_its_counts() {
    let mut both = Protocols::furnished();
    for (off, on) in [
        ("HOT.HIDE b kettle", "HOT.SHOW b kettle"),
        ("HOT.SET b kettle AVAILABLE 0", "HOT.SET b kettle AVAILABLE 1"),
        (&format!("HOT.SET b kettle FROM {}", NOON + 1), "HOT.SET b kettle FROM -"),
        (&format!("HOT.SET b kettle UNTIL {NOON}"), "HOT.SET b kettle UNTIL -"),
    ] {
        both.expect(off, "1");
        for window in WINDOWS {
            both.expect_fields(&format!("HOT.GET b kettle WINDOW {window}"), "visible rank", "0 nil");
        }
        both.expect("HOT.TOP b 2", "['mug', 'pan']");
        both.expect(on, "1");
        both.expect("HOT.TOP b 1 WITHSCORES", "['kettle', 7.0]");
    }
}

#[test]
fn hide_and_show_count_changes_and_are_apart_from_availability() {
    let mut both = Protocols::furnished();
    both.expect("HOT.HIDE b spam mug mug unborn", "2");
    both.expect("HOT.SET b mug AVAILABLE 1", "1");
    both.expect("HOT.VIEW b unborn ann", "1");
    both.expect("HOT.TOP b 5", "['kettle', 'pan']");
    both.expect("HOT.SHOW b unborn kettle stranger", "1");
    both.expect("HOT.TOP b 5", "['kettle', 'pan', 'unborn']");
}

#[test]
fn from_and_until_act_on_time() {
    let mut both = Protocols::furnished();
    both.run(&format!("HOT.SET b kettle FROM {} UNTIL {}", NOON + MINUTE, NOON + 2 * MINUTE));
    for (time, best) in [(MINUTE - 1, "mug"), (MINUTE, "kettle"), (2 * MINUTE - 1, "kettle"), (2 * MINUTE, "mug")] {
        both.tick(NOON + time);
        both.expect("HOT.TOP b 1", &format!("['{best}']"));
    }
}

#[test]
fn set_changes_what_it_names_unless_its_version_is_stale() {
    let mut both = Protocols::furnished();
    both.expect("HOT.SET b kettle AVAILABLE 0 VERSION 3", "0");
    both.expect("HOT.SET b kettle TAGS 3 sale copper sale VERSION 4", "1");
    both.expect_fields("HOT.GET b kettle", "visible tags data", r#"1 ['copper', 'sale'] '{"price": 39}'"#);
    both.expect("HOT.TOP b 5 TAG steel", "[]");
    both.expect("HOT.SET b kettle TAGS 0 DATA null", "1");
    both.expect_fields("HOT.GET b kettle", "tags data", "[] nil");
}

#[test]
fn del_removes_all_but_the_hiding() {
    let mut both = Protocols::furnished();
    both.expect("HOT.DEL b kettle spam stranger", "OK");
    for window in WINDOWS {
        both.expect_fields(
            &format!("HOT.GET b kettle WINDOW {window} FOR ann"),
            "score standing tags data mine.view mine.like mine.rating",
            "0.0 {like: 0, rating: 0} [] nil 0 0 nil",
        );
    }
    both.expect("HOT.VIEW b kettle ann", "1");
    both.expect_fields("HOT.VIEW b spam cy DETAILS", "outcome values.view visible", "'counted' 1 0");
}

#[test]
fn a_delayed_update_does_not_bring_a_deleted_item_back() {
    let mut both = Protocols::defined(r#""lateness": "1h""#);
    for item in ["kettle", "mug", "pan"] {
        both.run(&format!("HOT.SET b {item} TAGS 1 steel VERSION 8"));
        both.run(&format!("HOT.SET b {item} DATA 1 VERSION 20 FEED stock"));
    }
    both.run("HOT.DEL b kettle mug pan");
    both.server.run("DEBUG RELOAD");
    both.tick(NOON + HOUR);
    both.expect("HOT.SET b kettle TAGS 1 steel VERSION 7", "0");
    both.expect("HOT.SET b kettle DATA 1 VERSION 19 FEED stock", "0");
    both.expect("HOT.EXPORT b 0", "['0', []]");
    both.expect("HOT.SET b mug TAGS 1 steel VERSION 8", "1");
    both.tick(NOON + HOUR + 1);
    both.expect("HOT.SET b pan TAGS 1 steel VERSION 7", "1");
}

#[test]
fn forget_undoes_states_and_erases_marks_but_keeps_counts() {
    let mut both = Protocols::furnished();
    both.expect("HOT.FORGET b ann", "2");
    both.expect("HOT.FORGET b ann", "0");
    both.expect_fields(
        "HOT.GET b kettle WINDOW ever FOR ann",
        "values mine",
        "{like: 0, peek: 0, rating: 0.0, trade: 1, view: 2} {like: 0, peek: 0, rating: nil, trade: 0, view: 0}",
    );
    both.expect("HOT.MADD b trade 3 mug ann mug ann mug ann", "[1, 1, 0]");
}

#[test]
fn a_forgotten_actor_is_in_no_dump_once_its_rows_are_acknowledged() {
    const ACTOR: &str = "erase-me@example.com";
    let server =
        Server::stopped().clock(NOON).config("rdbcompression no\nappendonly yes\naof-use-rdb-preamble no").started();
    let mut client = server.connect();
    furnish(&mut client, "b", "wall");
    add_many(&mut client, "b", "view", 0..500, |number| [all_new(number)[0].clone(), ACTOR.into()]);
    client.run_all([
        format!("HOT.ADD b peek mug {ACTOR}"),
        format!("HOT.ADD b trade mug {ACTOR} ID {ACTOR}"),
        format!("HOT.RATE b mug {ACTOR} 2"),
        format!("HOT.LIKE b mug {ACTOR}"),
        format!("HOT.LIKE b pan {ACTOR}"),
        format!("HOT.UNLIKE b pan {ACTOR}"),
        format!("HOT.LIKE b deleted {ACTOR}"),
        "HOT.DEL b deleted".into(),
        format!("HOT.DEFINE b '{}' FORCE", every_feature("wall").replace("30m", "hour")),
    ]);
    let holders = || {
        server.run("SAVE");
        server.rewrite_aof();
        let files = std::fs::read_dir(server.dir().join("appendonlydir")).unwrap().map(|entry| entry.unwrap().path());
        let base = files.filter(|path| path.to_string_lossy().ends_with(".base.aof")).max().unwrap();
        let dumps = [
            server.run("DUMP b").bytes().to_vec(),
            std::fs::read(server.dir().join("dump.rdb")).unwrap(),
            std::fs::read(base).unwrap(),
        ];
        dumps.iter().filter(|dump| String::from_utf8_lossy(dump).contains(ACTOR)).count()
    };
    assert_eq!(holders(), 3);

    client.expect(&format!("HOT.FORGET b {ACTOR}"), "2");
    while let batch @ Reply::Map(_) = client.run("HOT.DRAIN b") {
        client.expect(&format!("HOT.ACK b {}", batch.field("batch")), "1");
    }
    assert_eq!(holders(), 0);
}
