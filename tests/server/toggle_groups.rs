//! Toggles of which an actor has one at most.

use crate::common::{DAY, NOON, Protocols};

fn votes(group: &str) -> String {
    format!(
        r#""drain": true, "lateness": "2d", "signals": {{"star": {{"kind": "toggle"}},
            "up": {{"kind": "toggle" {group}}}, "down": {{"kind": "toggle", "limit": {{"events": 1, "per": "1h"}} {group}}}}}"#
    )
}

const GROUP: &str = r#", "group": "vote""#;

#[test]
fn a_vote_replaces_the_actors_other_vote_at_its_own_time() {
    let mut both = Protocols::defined(&votes(GROUP));
    for event in ["up post ann", "star post ann", "up post bob"] {
        both.run(&format!("HOT.ADD b {event}"));
    }
    both.tick(NOON + DAY);
    both.expect(&format!("HOT.ADD b down post ann AT {NOON}"), "1");
    both.expect_fields(
        "HOT.GET b post AGO 1 FOR ann",
        "values mine",
        "{down: 1, star: 1, up: 1} {down: 1, star: 1, up: 0}",
    );
    both.expect_fields("HOT.GET b post", "values", "{down: 0, star: 0, up: 0}");
    assert_eq!(
        both.server.run("HOT.DRAIN b").field("states").to_string(),
        "[['up', 'post', 'ann', 0], ['star', 'post', 'ann', 1], ['up', 'post', 'bob', 1], ['down', 'post', 'ann', 1]]"
    );
}

#[test]
fn a_vote_that_does_not_count_leaves_the_other() {
    let mut both = Protocols::defined(&votes(GROUP));
    both.run("HOT.ADD b down other ann ID click");
    both.run("HOT.ADD b up post ann");
    both.refuse("HOT.ADD b down post ann", "LIMITED");
    both.run("HOT.ADD b up other ann");
    both.expect("HOT.ADD b down other ann ID click", "0");
    both.expect_fields("HOT.GET b other FOR ann", "mine", "{down: 0, star: 0, up: 1}");
}

#[test]
fn an_imported_vote_replaces_the_other_as_an_import() {
    let mut both = Protocols::defined(&votes(GROUP));
    both.run("HOT.ADD b up post ann");
    both.run("HOT.ADD b down post ann IMPORT");
    both.expect_fields("HOT.GET b post", "values standing", "{down: 0, star: 0, up: 1} {down: 1, star: 0, up: 0}");
    both.expect_fields("HOT.INFO b", "pending", "2");
}

#[test]
fn both_votes_from_before_the_group_stay_until_one_is_cast_again() {
    let mut both = Protocols::defined(&votes(""));
    both.run("HOT.ADD b up post ann");
    both.run("HOT.ADD b down post ann");
    both.expect(&Protocols::define(&votes(GROUP)), "OK");
    both.expect_fields("HOT.ADD b up post ann DETAILS", "outcome mine", "'duplicate' {down: 1, star: 0, up: 1}");
    both.run("HOT.UNDO b up post ann");
    both.expect_fields("HOT.ADD b up post ann DETAILS", "outcome mine", "'counted' {down: 0, star: 0, up: 1}");
}
