//! What time alone does to people, to items that end and to segments, before and after the timer has run.

use redis_hot::commands::{Slot, Value};

use crate::history::{Answer, HOUR, MINUTE};
use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::run;
use crate::verdict::answer;

#[test]
fn a_history_by_people_is_right_straight_after_their_step_has_passed() {
    let mut node = Node::primary(CLOCK_MS);
    let people = r#"{"now":{"of":"view","length":"1m","step":"1m"}}"#;
    let windows = r#"{"w":{"kind":"calendar","period":"day","keep":0,"score":"view+10*people.now"}}"#;
    run(&mut node, &format!(r#"HOT.DEFINE board {{"people":{people},"windows":{windows}}}"#));
    run(&mut node, "HOT.MADD board view 2 mug ann mug bob");
    for score in [22.0, 2.0] {
        assert_eq!(*answer(run(&mut node, "HOT.HISTORY board mug")).at(0).at(1), Answer::Double(score));
        node.clock_ms += MINUTE;
    }
}

#[test]
fn each_run_of_the_timer_deletes_the_64_due_items_that_ended_first() {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, r#"HOT.DEFINE board {"expire_items":"1m"}"#);
    // An item's number is also its end, and the items arrive in another order.
    (0..300)
        .map(|n| n * 77 % 300)
        .for_each(|n| _ = run(&mut node, &format!("HOT.SET board {n} UNTIL {}", CLOCK_MS + n)));
    node.clock_ms += MINUTE + 149;
    for due in [0..64, 64..128, 128..150, 0..0] {
        let deletions = node.cron(1).log.into_iter().flatten().filter(|command| command[0] == b"HOT.DEL");
        let deleted = deletions.flat_map(|command| command.into_iter().skip(2));
        assert_eq!(Vec::from_iter(deleted), Vec::from_iter(due.map(|n| n.to_string().into_bytes())));
    }
}

/// The timer has deleted all items but one, with so little budget that their sums have yet to be freed.
fn board_after_many_auctions() -> Node {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, r#"HOT.DEFINE board {"expire_items":"1m"}"#);
    for n in 0..10_000 {
        run(&mut node, &format!("HOT.SET board {n} UNTIL {}", CLOCK_MS + n));
        run(&mut node, &format!("HOT.VIEW board {n} ann"));
    }
    run(&mut node, "HOT.SET board lasting TAGS 1 red");
    node.clock_ms += HOUR;
    while node.cron(1).log.is_some() {}
    assert!(matches!(&node.slot, Slot::Board(board) if board.item_count() == 1));
    node
}

#[test]
fn the_first_write_after_many_items_have_expired_does_only_its_own_share_of_work() {
    let backlog = board_after_many_auctions().cron_until_idle(100);
    let mut node = board_after_many_auctions();
    run(&mut node, "HOT.VIEW board lasting ann");
    let left = node.cron_until_idle(100);
    assert!(backlog > 100 && left > backlog * 9 / 10, "a write left {left} of {backlog} runs");
}

#[test]
fn an_item_that_fades_off_the_decay_list_of_a_segment_is_a_change() {
    let mut node = Node::primary(CLOCK_MS);
    let (signals, windows) =
        (r#"{"view":{"kind":"count","dedup":"none"}}"#, r#"{"w":{"kind":"decay","half_life":"1h"}}"#);
    run(&mut node, &format!(r#"HOT.DEFINE board {{"segments":["c"],"signals":{signals},"windows":{windows}}}"#));
    run(&mut node, "HOT.ADD board view mug u VALUE 1000000");
    run(&mut node, "HOT.ADD board view mug u IN c KR");
    node.clock_ms += 9 * HOUR;
    node.cron_until_idle(1_000);
    assert_eq!(run(&mut node, "HOT.CARD board IN c KR"), Value::Int(1));
    node.clock_ms += 2 * HOUR;
    assert!(node.cron(1_000).changed);
    assert_eq!([run(&mut node, "HOT.CARD board IN c KR"), run(&mut node, "HOT.CARD board")], [0, 1].map(Value::Int));
}
