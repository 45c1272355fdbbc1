//! `HOT.ACTORS` of a count scans the journal in slices, however its events are spread over the actors.

use crate::history::{Answer, SECOND};
use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::{read_in_slices, run};
use crate::verdict::answer;

const EVENTS: i64 = 30_000;

/// A bot's event number n has the value n, and goes to one of three items. Each of 300 fans has one small event.
fn pumped_board(pause_ms: i64) -> Node {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, r#"HOT.DEFINE board {"journal":"1d","signals":{"bid":{"kind":"count","dedup":"none"}}}"#);
    for n in 1..=EVENTS {
        node.clock_ms += pause_ms;
        run(&mut node, &format!("HOT.ADD board bid {} bot VALUE {n}", n % 3));
        if n % 100 == 0 {
            run(&mut node, &format!("HOT.ADD board bid 0 fan-{n} VALUE {}", n / 100));
        }
    }
    node.settings.slice = 20;
    node
}

fn row(actor: &str, sum: i64, at: i64) -> Answer {
    Answer::Array(vec![Answer::Text(actor.into()), Answer::Int(sum), Answer::Int(at)])
}

#[test]
fn an_actor_of_very_many_events_is_added_up_in_slices_while_others_write() {
    for pause in [1, SECOND] {
        let (mut node, time) = (pumped_board(pause), |n| CLOCK_MS + n * pause);
        for (item, stride, first) in [("0", 3, 1), ("", 1, 1), ("", 1, EVENTS / 2)] {
            let (read, mut newcomers) = (format!("HOT.ACTORS board bid {item} 2 SINCE {}", time(first)), 0..);
            let (reply, slices) = read_in_slices(&mut node, &read, |node| {
                newcomers.by_ref().take(5).for_each(|n| _ = run(node, &format!("HOT.ADD board bid 0 new-{n}")));
            });
            assert!(slices > 10, "{read} took {slices} slices");
            let sum = (first..=EVENTS).filter(|n| n % stride == 0).sum();
            let rows = vec![row("bot", sum, time(EVENTS)), row("fan-30000", 300, time(EVENTS))];
            assert_eq!(answer(reply), Answer::Array(rows), "{read}");
        }
    }
}

#[test]
fn an_actor_who_goes_on_writing_has_each_earlier_event_counted_once() {
    for pause in [1, SECOND] {
        let (mut node, mut added) = (pumped_board(pause), 0);
        let (reply, _) = read_in_slices(&mut node, "HOT.ACTORS board bid  1", |node| {
            node.clock_ms += pause;
            (0..20).for_each(|n| _ = run(node, &format!("HOT.ADD board bid {} bot", n % 4)));
            added += 20;
        });
        let (reply, before) = (answer(reply), (1..=EVENTS).sum::<i64>());
        assert!(matches!(reply.at(0).at(1), Answer::Int(sum) if (before..=before + added).contains(sum)), "{reply:?}");
    }
}
