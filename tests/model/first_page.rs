//! The copy of a first page is never stale, whatever writes and time do between two reads.

use fastrand::Rng;

use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::run;

const WINDOWS: [&str; 6] = [
    r#"{"kind":"calendar","period":"hour"}"#,
    r#"{"kind":"sliding","length":"20m","step":"5m"}"#,
    r#"{"kind":"rising","length":"10m","baseline":"30m","step":"5m"}"#,
    r#"{"kind":"decay","half_life":"2m"}"#,
    r#"{"kind":"total","score":"view/(1+abs(now-.listed)/1m)"}"#,
    r#"{"kind":"total"}"#,
];

#[test]
fn a_plain_first_page_equals_the_same_page_from_its_ranking() {
    for seed in 0..60 {
        let (mut rng, mut node, window) = (Rng::with_seed(seed), Node::primary(CLOCK_MS), WINDOWS[seed as usize % 6]);
        let fields = if window.contains("now") { r#"{"listed":"time"}"# } else { "{}" };
        run(&mut node, &format!(r#"HOT.DEFINE board {{"fields":{fields},"windows":{{"w":{window}}}}}"#));
        let mut copies = 0;
        for step in 0..400 {
            let (item, soon) = (rng.u8(..9), node.clock_ms + rng.i64(0..900_000));
            match rng.u8(..16) {
                0..3 => _ = run(&mut node, &format!("HOT.VIEW board {item} {step}")),
                3 => _ = run(&mut node, &format!(r#"HOT.SET board {item} TAGS 1 t DATA {{"listed":{soon}}}"#)),
                4 => _ = run(&mut node, &format!("HOT.SET board {item} {} {soon}", ["FROM", "UNTIL"][step % 2])),
                5 => _ = run(&mut node, &format!("HOT.DEL board {item}")),
                6 | 7 => _ = node.cron(1_000),
                _ => node.clock_ms += rng.i64(0..300_000),
            }
            let read = format!("HOT.TOP board {} {}", rng.u8(1..6), rng.choice(["WITHSCORES", "TAG t"]).unwrap());
            let (page, effects) = node.run(&Vec::from_iter(read.split(' ')));
            copies += usize::from(effects.plan.is_none());
            // A parameter that nothing uses makes the read take the general way.
            assert_eq!(page, run(&mut node, &format!("{read} PARAM unused 1")), "seed {seed}, step {step}");
        }
        assert!(copies > 20, "{copies} copies in seed {seed}");
    }
}
