//! `HOT.RETRACT`, and the journal that it empties.

use crate::common::{DAY, HOUR, NOON, Protocols, WINDOWS, add_many, all_new, every_feature, server_at_noon};
use crate::support::wait_until;

#[test]
fn a_bot_leaves_every_window_as_it_found_it_and_stays_marked() {
    let mut both = Protocols::furnished();
    let lists = |both: &mut Protocols| WINDOWS.map(|window| both.run(&format!("HOT.TOP b 9 WINDOW {window} DETAILS")));
    let before = lists(&mut both);
    let batch = both.server.run("HOT.DRAIN b").field("batch").int();
    both.server.run(&format!("HOT.ACK b {batch}"));
    both.run(&format!("HOT.VIEW b pan bot AT {}", NOON - HOUR / 2));
    for event in
        ["LIKE b pan bot", "LIKE b mug bot", "UNLIKE b mug bot", "RATE b pan bot 5", "ADD b trade pan bot VALUE 50"]
    {
        both.run(&format!("HOT.{event}"));
    }
    both.expect("HOT.TOP b 1", "['pan']");
    both.expect("HOT.RETRACT b bot SIGNAL trade", "{events: 1, states: 0, more: 0}");
    both.expect("HOT.RETRACT b bot", "{events: 4, states: 2, more: 0}");
    assert_eq!(lists(&mut both), before);
    both.expect("HOT.RETRACT b bot", "{events: 0, states: 0, more: 0}");
    both.expect("HOT.VIEW b pan bot", "0");
    assert_eq!(
        both.server.run("HOT.DRAIN b").pick("counts states"),
        "[] [['like', 'pan', 'bot', 0], ['like', 'mug', 'bot', 0], ['rating', 'pan', 'bot', nil]]"
    );
}

#[test]
fn what_a_window_never_had_or_has_lost_is_not_taken_from_it() {
    let mut both = Protocols::furnished();
    let three_days_ago = format!("HOT.VIEW b kettle bot AT {} BACKFILL", NOON - 3 * DAY);
    both.run(&three_days_ago);
    both.run("HOT.VIEW b kettle bot");
    both.run("HOT.CLEAR b hour SIGNAL view");
    let wider = every_feature("event").replace(r#""keep": 2}"#, r#""keep": 3}, "new": {"kind": "total"}"#);
    both.run(&format!("HOT.DEFINE b '{wider}'"));
    both.run(&three_days_ago);
    both.run("HOT.VIEW b kettle zoe");
    both.server.run("DEBUG RELOAD");
    both.expect("HOT.RETRACT b bot", "{events: 3, states: 0, more: 0}");
    for (list, views) in [("today", "3"), ("today AGO 3", "0"), ("hour", "1"), ("new", "1"), ("ever", "3")] {
        both.expect_fields(&format!("HOT.GET b kettle WINDOW {list}"), "values.view", views);
    }
}

#[test]
fn events_that_add_up_to_less_than_nothing_stay() {
    let mut both = Protocols::furnished();
    both.run("HOT.ADD b trade kettle bot VALUE -5 BACKFILL");
    both.run("HOT.ADD b trade kettle bot VALUE 4");
    both.expect("HOT.RETRACT b bot", "{events: 0, states: 0, more: 0}");
    both.expect_fields("HOT.GET b kettle", "values.trade", "0");
    both.expect("HOT.ITEMS b trade bot 9", "[]");
}

#[test]
fn a_like_is_taken_from_where_it_went_after_a_clock_repair() {
    let mut both = Protocols::defined(
        r#""journal": "7d", "signals": {"like": {"kind": "toggle", "timing": "first"}}, "default_window": "today",
           "windows": {"today": {"kind": "calendar", "period": "day"}, "ever": {"kind": "total"}}"#,
    );
    both.run("HOT.LIKE b pan bot");
    both.run("HOT.UNLIKE b pan bot");
    both.run(&format!("HOT.TICK b {} FORCE", NOON - HOUR));
    both.expect("HOT.LIKE b pan bot", "1");
    both.expect_fields("HOT.GET b pan", "values.like", "1");
    both.tick(NOON);
    both.expect("HOT.UNLIKE b pan bot", "1");
    for _ in ["before", "after"] {
        both.expect_fields("HOT.GET b pan", "values.like", "0");
        both.expect_fields("HOT.GET b pan WINDOW ever", "values.like", "0");
        both.run("HOT.RETRACT b bot");
    }
}

#[test]
fn nothing_is_taken_from_a_value_that_an_import_has_replaced() {
    let mut both = Protocols::furnished();
    both.run("HOT.ADD b trade pan bot VALUE 100");
    both.run("HOT.ADD b trade mug bot VALUE 7");
    both.expect("HOT.IMPORT b today trade pan 5", "1");
    both.run("HOT.ADD b trade pan bot VALUE 2 BACKFILL");
    both.server.run("DEBUG RELOAD");
    both.expect("HOT.RETRACT b bot", "{events: 3, states: 0, more: 0}");
    for (list, trades) in [("pan", "5"), ("pan WINDOW ever", "0"), ("pan WINDOW hour", "0"), ("mug", "0")] {
        both.expect_fields(&format!("HOT.GET b {list}"), "values.trade", trades);
    }
}

#[test]
fn a_like_that_is_older_than_the_journal_leaves_its_day_too() {
    let mut both =
        Protocols::defined(r#""journal": "7d", "windows": {"day": {"kind": "calendar", "period": "day", "keep": 30}}"#);
    both.run("HOT.MADD b like 2 pan bot pan ann");
    both.tick(NOON + 10 * DAY);
    both.expect("HOT.RETRACT b bot", "{events: 0, states: 1, more: 0}");
    both.expect_fields("HOT.GET b pan AGO 10", "values.like", "1");
}

#[test]
fn it_needs_a_journal_and_makes_no_board() {
    let mut both = Protocols::start();
    both.expect("HOT.RETRACT b bot", "{events: 0, states: 0, more: 0}");
    both.expect("EXISTS b", "0");
    both.run("HOT.LIKE b kettle bot");
    assert!(both.refuse("HOT.RETRACT b bot", "ERR").contains(r#""journal""#));
}

#[test]
fn a_heavy_actor_goes_a_thousand_items_at_a_time_and_the_same_ones_everywhere() {
    let server = server_at_noon();
    server.run("CONFIG SET appendonly yes");
    let mut client = server.connect();
    client.run(&format!("HOT.DEFINE b '{}'", every_feature("event")));
    client.run(&format!("HOT.TICK b {NOON}"));
    let by_the_bot = |number| [format!("item-{number}"), "bot".into()];
    add_many(&mut client, "b", "like", 0..2_500, by_the_bot);
    add_many(&mut client, "b", "view", 1_000..3_000, by_the_bot);
    // Its tables are built anew, in another order.
    let replica = server.replica();
    server.rewrite_aof();
    let (mut events, mut states) = (0, 0);
    for (left, more) in [(2_000, 1), (1_000, 1), (0, 0)] {
        let reply = client.run("HOT.RETRACT b bot");
        (events, states) = (events + reply.field("events").int(), states + reply.field("states").int());
        assert_eq!((client.run("HOT.CARD b").int(), reply.field("more").int()), (left, more));
        replica.assert_mirrors(&server);
        client.run("DEBUG LOADAOF");
        assert_eq!(server.digest(), replica.digest());
    }
    assert_eq!((events, states), (4_500, 2_500));
}

#[test]
fn the_journal_gives_its_memory_back_as_it_expires_and_as_items_are_deleted() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(
        r#"HOT.DEFINE b '{"journal": "8h", "signals": {"view": {"kind": "count", "dedup": "none"}},
            "windows": {"recent": {"kind": "sliding", "length": "1m", "step": "1m"}}}'"#,
    );
    let (memory, empty) = (|| server.run("MEMORY USAGE b").int(), server.run("MEMORY USAGE b").int());
    add_many(&mut client, "b", "view", 0..20_000, all_new);
    server.set_clock(NOON + 7 * HOUR);
    add_many(&mut client, "b", "view", 0..20_000, |number| ["spam".into(), format!("bot-{}", number % 3)]);
    assert!(memory() > empty + 1_000_000);
    client.run("HOT.DEL b spam");
    server.set_clock(NOON + 9 * HOUR + 1_000);
    wait_until("the board is as good as empty", || memory() < empty + 10_000);
}

#[test]
fn a_call_takes_fewer_items_if_each_has_many_events() {
    let mut both = Protocols::defined(r#""journal": "1d", "signals": {"view": {"kind": "count", "dedup": "none"}}"#);
    let mut client = both.server.connect();
    add_many(&mut client, "b", "view", 0..45_000, |number| [(number % 3).to_string(), "bot".into()]);
    client.expect("HOT.RETRACT b bot", "{events: 30000, states: 0, more: 1}");
    client.expect("HOT.RETRACT b bot", "{events: 15000, states: 0, more: 0}");
    both.expect("HOT.CARD b", "0");
}
