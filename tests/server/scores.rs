//! A window's `score`, `all` and `ranks`. The scores were worked out apart from the module.

use crate::common::{DAY, HOUR, MINUTE, NOON, Protocols, Waiter, add_many, server_at_noon};

const SIGNALS: &str =
    r#""fields": {"published": "time"}, "signals": {"up": {"kind": "toggle"}, "down": {"kind": "toggle"}}"#;
const GRAVITY: &str = "1000 * (up - down) / ((now - .published) / 1h + 2) ** 1.8";

fn with_window(window: &str) -> String {
    format!(r#"{SIGNALS}, "windows": {{"w": {{"kind": "calendar", "period": "day", {window}}}}}"#)
}

fn thread(window: &str) -> Protocols {
    let mut both = Protocols::defined(&with_window(window));
    for (post, ups, downs, hours) in [("old", 40, 10, 30), ("new", 5, 0, 1), ("bad", 1, 3, 2)] {
        both.run(&format!(r#"HOT.SET b {post} DATA '{{"published": {}}}'"#, NOON - hours * HOUR));
        (0..ups).for_each(|voter| _ = both.run(&format!("HOT.ADD b up {post} fan{voter}")));
        (0..downs).for_each(|voter| _ = both.run(&format!("HOT.ADD b down {post} foe{voter}")));
    }
    both
}

#[test]
fn each_formula_re_ranks_the_same_votes_without_force() {
    let mut both = thread(r#""keep": 1"#);
    for (score, list) in [
        ("up - down", "['old', 30.0, 'new', 5.0, 'bad', -2.0]"),
        ("wilson(up, down)", "['old', 0.669626, 'new', 0.565509, 'bad', 0.045586]"),
        (GRAVITY, "['new', 692.072744, 'old', 58.59375, 'bad', -164.938489]"),
        (
            "sign(up - down) * log10(max(abs(up - down), 1)) + .published / 45000s",
            "['new', 42105.25897, 'bad', 42104.17897, 'old', 42103.717121]",
        ),
    ] {
        both.expect(&Protocols::define(&with_window(&format!(r#""score": "{score}", "all": true"#))), "OK");
        both.expect("HOT.TOP b 5 WITHSCORES", list);
    }
}

#[test]
fn tiers_follow_the_score_and_cover_what_all_lists() {
    let tiered = r#""score": "up - down", "tiers": {"by": "percentile", "bounds": [40]}"#;
    let mut both = thread(tiered);
    both.expect("HOT.TOP b 5", "['old', 'new']");
    both.expect_fields("HOT.GET b new BY down ALL", "score rank tier", "0.0 3 2");
    both.expect_fields("HOT.EXPLAIN b bad", "score tier terms reasons", "-2.0 nil {} ['score']");
    both.run(&Protocols::define(&with_window(&format!(r#"{tiered}, "all": true"#))));
    both.expect_fields("HOT.GET b new", "rank tier", "2 1");
    both.expect_fields("HOT.GET b bad", "rank tier", "3 2");
}

#[test]
fn history_scores_each_period_at_the_present_now() {
    let mut both = thread(r#""score": "(up - down) * (now - .published) / 1h""#);
    both.tick(NOON + DAY);
    both.run("HOT.ADD b up new ann");
    let days = |first, second| format!("[[{}, {first}], [{}, {second}]]", NOON - 12 * HOUR, NOON + 12 * HOUR);
    both.expect("HOT.HISTORY b new", &days("125.0", "25.0"));
    both.expect("HOT.HISTORY b undated", &days("0.0", "0.0"));
}

#[test]
fn each_minute_re_ranks_a_score_that_uses_now_for_waiters_and_replicas() {
    let server = server_at_noon();
    let (replica, mut client) = (server.replica(), server.connect());
    client.run(&format!("HOT.DEFINE b '{{{}}}'", with_window(&format!(r#""score": "{GRAVITY}""#))));
    client.run(&format!(r#"HOT.SET b new DATA '{{"published": {}}}'"#, NOON - HOUR));
    add_many(&mut client, "b", "up", 0..5, |voter| ["new".into(), voter.to_string()]);
    client.expect("HOT.TOP b 5 WITHSCORES", "['new', 692.072744]");
    replica.assert_mirrors(&server);
    let waiters = [&server, &replica].map(|server| Waiter::on(server, "b", "5 WITHSCORES"));
    server.set_clock(NOON + MINUTE);
    waiters.into_iter().for_each(|waiter| waiter.expect("['new', 685.205468]"));
}

#[test]
fn equal_scores_share_a_rank_and_keep_their_order() {
    let server = server_at_noon();
    let mut client = server.connect();
    client.run(
        r#"HOT.DEFINE b '{"signals": {"goal": {"kind": "count", "dedup": "none"}},
            "windows": {"table": {"kind": "total", "ranks": "shared"}}}'"#,
    );
    client.run_all(
        ["a '' VALUE 9", "b '' VALUE 5", "c '' VALUE 5", "d ''"].map(|event| format!("HOT.ADD b goal {event}")),
    );
    let mut ranks =
        |line: &str| Vec::from_iter(client.run(line).items().iter().map(|row| row.pick("item rank"))).join(", ");
    assert_eq!(ranks("HOT.TOP b 9 DETAILS"), "'a' 1, 'b' 2, 'c' 2, 'd' 4");
    assert_eq!(ranks("HOT.TOP b 9 OFFSET 2 DETAILS"), "'c' 2, 'd' 4");
    assert_eq!(ranks("HOT.TOP b 1 AROUND c DETAILS"), "'c' 2");
    assert_eq!(ranks("HOT.MGET b 2 d c FILTER goal<9"), "'d' 3, 'c' 1");

    // The page has the same item with the same score, and only its rank moves.
    let mut waiter = Waiter::on(&server, "b", "1 OFFSET 2 DETAILS");
    server.run("HOT.ADD b goal b ''");
    assert_eq!(waiter.client.receive().items()[1].items()[0].pick("item rank"), "'c' 3");
}

#[test]
fn a_window_that_does_not_check_is_refused_with_the_cause() {
    let mut both = thread(r#""score": "up""#);
    for (window, cause) in [
        (r#""kind": "total", "score": "up - dwon""#, "windows.w.score: at position 6: unknown name 'dwon'"),
        (r#""kind": "total", "score": "up *""#, "windows.w.score: at position 5: expected a value"),
        (r#""kind": "total", "score": "up * $boost""#, "parameters can be used in FILTER and BY only"),
        (r#""kind": "total", "score": "mine.up""#, "FILTER only"),
        (r#""kind": "total", "score": "item""#, "this is a text"),
        (r#""kind": "total", "score": "up", "weights": {"up": 2}"#, "windows.w.weights: can't be used with score"),
        (r#""kind": "total", "score": "up", "log": ["up"]"#, "windows.w.log: can't be used with score"),
        (r#""kind": "decay", "half_life": "1h", "score": "up""#, "score: does not apply to a decay window"),
        (r#""kind": "decay", "half_life": "1h", "all": true"#, "all: does not apply to a decay window"),
        (r#""kind": "decay", "half_life": "1h", "ranks": "shared""#, "ranks: does not apply to a decay window"),
        (r#""kind": "rising", "length": "1h", "baseline": "1h", "step": "1h", "score": "up""#, "a rising window"),
        (r#""kind": "total", "ranks": "dense""#, "`unique` or `shared`"),
    ] {
        let define = Protocols::define(&format!(r#"{SIGNALS}, "windows": {{"w": {{{window}}}}}"#));
        let error = both.refuse(&format!("{define} FORCE"), "ERR");
        assert!(error.contains(cause), "{window}: {error}");
    }
}
