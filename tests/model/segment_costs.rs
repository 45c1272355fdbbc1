//! What segments and `FILL` cost: their reads are sliced, a small segment stays cheap, and values are freed.

use fastrand::Rng;
use redis_hot::board::Extent::{Head, Whole};
use redis_hot::board::Plan;
use redis_hot::commands::{Slot, Value, WaitFor};

use crate::history::{DAY, HOUR};
use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::{read_in_slices, run};

const ITEMS: usize = 20_000;

const DEFINITION: &str = r#"HOT.DEFINE board {"segments":["country","city"],"fields":{"seller":"number"},"default_window":"today","signals":{"view":{"kind":"count","dedup":"none"}},"windows":{"today":{"kind":"calendar","period":"day"},"hour":{"kind":"sliding","length":"1h","step":"1m"},"ever":{"kind":"total"}}}"#;

/// The higher an item's number, the higher its score. Every item is in `KR`, and each of 1,000 cities has 20 of them.
fn markets() -> Node {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, DEFINITION);
    for n in 1..=ITEMS {
        run(&mut node, &format!(r#"HOT.SET board {n} DATA {{"seller":{}}}"#, n % 50));
        run(&mut node, &format!("HOT.ADD board view {n} u VALUE {n} IN country KR IN city {}", n % 1_000));
    }
    node.settings.slice = 100;
    node
}

fn items(numbers: &[usize]) -> Value {
    Value::Array(numbers.iter().map(|number| Value::Text(number.to_string().into())).collect())
}

/// Each event is large enough to move its item to the top of its lists.
fn upset(node: &mut Node, rng: &mut Rng, country: &str) {
    let (item, value, city) = (rng.usize(1..=ITEMS), rng.usize(1..2 * ITEMS), rng.usize(..1_000));
    run(node, &format!("HOT.ADD board view {item} u VALUE {value} IN country {country} IN city {city}"));
}

#[test]
fn long_reads_are_sliced_and_answered_under_steady_writes_as_of_one_instant() {
    let (mut node, mut rng) = (markets(), Rng::with_seed(1));
    for read in [
        "HOT.TOP board 20 IN country KR DETAILS",
        "HOT.TOP board 20 IN country KR OFFSET 15000 WITHSCORES",
        "HOT.TOP board 20 IN country KR BY view/(overall.view+20) WITHSCORES",
        "HOT.CARD board IN country KR FILTER view<overall.view",
        "HOT.GROUPS board seller 9 TOP 3 IN country KR",
        "HOT.GROUPS board country 9 TOP 3",
        "HOT.GROUPS board city 50 TOP 3 CAP seller 1",
        "HOT.TOP board 60 IN city 7 FILL hour FILL ever DETAILS",
        "HOT.TOP board 60 IN city 7 FILL hour FILL ever CAP seller 1 DETAILS",
        "HOT.TOP board 20 IN city 7 FILL ever OFFSET 9000 DETAILS",
    ] {
        for writes in [3, 300] {
            node.reload();
            let (reply, slices) = read_in_slices(&mut node, read, |node| {
                (0..writes).for_each(|number| upset(node, &mut rng, ["KR", "US"][number % 2]));
            });
            assert!(slices > 1, "{read} took {slices} slices");
            node.audit();
            // A board that has just been loaded has no lists, and so works the reply out afresh.
            node.reload();
            assert_eq!(reply, run(&mut node, read), "{read}, with {writes} writes between slices");
        }
    }
}

/// A changed item may be in any segment. Among so many, it is found by an index and not by looking in each.
#[test]
fn groups_of_thousands_of_values_keep_up_with_settings_and_deletions() {
    let (mut node, mut rng) = (markets(), Rng::with_seed(1));
    (1..=ITEMS).for_each(|n| _ = run(&mut node, &format!("HOT.VIEW board {n} u IN city town-{}", n % 4_000)));
    let mut change = |node: &mut Node| {
        let (item, available) = (rng.usize(1..=ITEMS), rng.u8(..2));
        match rng.u8(..4) {
            0 => run(node, &format!("HOT.DEL board {item}")),
            1 => run(node, &format!("HOT.VIEW board {item} u IN city town-{}", rng.usize(..5_000))),
            _ => {
                run(node, &format!(r#"HOT.SET board {item} AVAILABLE {available} DATA {{"seller":{}}}"#, rng.u8(..50)))
            }
        };
    };
    let read = "HOT.GROUPS board city 1000 TOP 2 FILTER .seller<40";
    let (_, undisturbed) = read_in_slices(&mut node, read, |_| {});
    node.reload();
    let (_, disturbed) = read_in_slices(&mut node, read, &mut change);
    // The index takes a second pass, and slices that had grown would have done the work in far fewer.
    assert!(
        (undisturbed / 2..5 * undisturbed).contains(&disturbed),
        "{disturbed} slices, and {undisturbed} undisturbed"
    );
    for _ in 0..5 {
        (0..100).for_each(|_| change(&mut node));
        let (reply, slices) = read_in_slices(&mut node, read, &mut change);
        assert!(slices < undisturbed / 10, "{slices} slices to catch up, and {undisturbed} to start anew");
        let mut fresh = Node::primary(node.clock_ms);
        fresh.load(&node.save()).unwrap();
        assert!(reply == run(&mut fresh, read));
    }
}

/// A scan takes 64 items at a time. Wherever it has paused, an item joins those that it has just taken.
#[test]
fn items_that_join_a_segment_during_its_scan_are_listed_once() {
    let mut node = markets();
    let view = |node: &mut Node, item: usize| _ = run(node, &format!("HOT.VIEW board {item} u IN country US"));
    let (late, early): (Vec<_>, Vec<_>) = (1..=ITEMS).partition(|item| item % 64 == 0);
    early.into_iter().for_each(|item| view(&mut node, item));
    let (read, mut late) = ("HOT.CARD board IN country US", late.into_iter());
    let (length, _) = read_in_slices(&mut node, read, |node| late.by_ref().for_each(|item| view(node, item)));
    assert_eq!(length, Value::Int(ITEMS as i64));
    node.audit();
}

#[test]
fn the_first_read_of_a_small_segment_does_not_scan_the_board() {
    let mut node = markets();
    assert_eq!(read_in_slices(&mut node, "HOT.TOP board 2 IN city 7", |_| {}), (items(&[19_007, 18_007]), 0));
    assert_eq!(read_in_slices(&mut node, "HOT.CARD board IN city 8 FILTER .seller==8", |_| {}), (Value::Int(20), 0));
    assert_eq!(read_in_slices(&mut node, "HOT.TOP board 2 IN city none", |_| {}), (items(&[]), 0));
    assert!(read_in_slices(&mut node, "HOT.TOP board 2", |_| {}).1 > 1);
}

#[test]
fn a_fill_that_is_not_needed_is_not_ranked() {
    let (mut node, read) = (markets(), "HOT.TOP board 2 IN city 7 FILL hour FILL ever");
    assert_eq!(read_in_slices(&mut node, read, |_| {}), (items(&[19_007, 18_007]), 0));
}

#[test]
fn a_segment_has_rankings_of_its_own_which_events_elsewhere_leave_ready() {
    let (mut node, mut rng) = (markets(), Rng::with_seed(1));
    node.settings.slice = usize::MAX / 4;
    let plan = |node: &mut Node, line: &str| {
        let (args, mut progress) = (Vec::from_iter(line.split(' ')), None);
        (0..2).find_map(|_| node.run_or_wait(&args, &mut progress).ok()).expect(line).1.plan.expect(line)
    };
    let page = "HOT.TOP board 10 DETAILS IN country KR";
    assert_eq!(plan(&mut node, "HOT.TOP board 10 DETAILS"), Plan::Rank(Head(24)));
    assert_eq!(plan(&mut node, page), Plan::Rank(Head(24)));
    (0..100).for_each(|_| upset(&mut node, &mut rng, "US"));
    assert_eq!(plan(&mut node, page), Plan::Ready(Head(24)));
    assert_eq!(plan(&mut node, "HOT.CARD board IN country KR"), Plan::Rank(Whole));
}

#[test]
fn a_waiter_has_no_work_for_events_in_other_segments() {
    let (mut node, mut rng) = (markets(), Rng::with_seed(1));
    let (Value::Array(first), _) = read_in_slices(&mut node, "HOT.BTOP board 0 0 2 IN country KR", |_| {}) else {
        panic!("no etag")
    };
    let Value::Text(etag) = &first[0] else { panic!("{first:?}") };
    let line = format!("HOT.BTOP board {} 0 2 IN country KR", etag.escape_ascii());
    let (args, mut progress) = (Vec::from_iter(line.split(' ')), None);
    for writes in [0, 1, 100, 2 * ITEMS] {
        (0..writes).for_each(|_| upset(&mut node, &mut rng, "US"));
        assert_eq!(node.run_or_wait(&args, &mut progress).err(), Some(WaitFor::Change), "after {writes} writes");
    }
    run(&mut node, &format!("HOT.ADD board view 7 u VALUE {ITEMS} IN country KR"));
    let Ok((Value::Array(reply), _)) = node.run_or_wait(&args, &mut progress) else { panic!("it still waits") };
    assert_eq!(reply[1], items(&[7, ITEMS]));
}

/// An item is held by each segment that has a value of it, so this shows that they have let go.
fn item_count(node: &Node) -> usize {
    let Slot::Board(board) = &node.slot else { panic!("no board") };
    board.item_count()
}

fn has_saved(node: &Node, text: &str) -> bool {
    memchr::memmem::find(&node.save().concat(), text.as_bytes()).is_some()
}

#[test]
fn a_value_is_let_go_when_its_window_has_passed_and_so_is_its_item() {
    for window in [
        r#"{"kind":"calendar","period":"hour"}"#,
        r#"{"kind":"sliding","length":"1h","step":"10m"}"#,
        r#"{"kind":"rising","length":"1h","baseline":"2h","step":"1h"}"#,
        r#"{"kind":"decay","half_life":"10m"}"#,
    ] {
        let mut node = Node::primary(CLOCK_MS);
        run(
            &mut node,
            &format!(r#"HOT.DEFINE board {{"segments":["city"],"journal":"1h","windows":{{"w":{window}}}}}"#),
        );
        for n in 0..500 {
            run(&mut node, &format!("HOT.VIEW board {n} u IN city visited-{n}"));
            run(&mut node, &format!("HOT.TOP board 1 IN city visited-{n}"));
        }
        run(&mut node, "HOT.LIKE board kettle ann IN city liked");
        assert!(has_saved(&node, "visited"), "{window}");
        for _ in 0..48 {
            node.clock_ms += 2 * HOUR;
            node.cron(usize::MAX);
        }
        assert_eq!((item_count(&node), has_saved(&node, "visited")), (1, false), "{window}");

        // A toggle holds its value for as long as it stands.
        assert!(has_saved(&node, "liked"), "{window}");
        run(&mut node, "HOT.FORGET board ann");
        node.clock_ms += DAY;
        node.cron(usize::MAX);
        assert!(!has_saved(&node, "liked"), "{window}");
        node.audit();
    }
}

#[test]
fn writes_alone_free_the_values_that_have_expired() {
    let mut node = Node::primary(CLOCK_MS);
    let windows = (0..16).map(|n| format!(r#""{n}":{{"kind":"rising","length":"1s","baseline":"1s","step":"1s"}}"#));
    let (windows, signals) = (Vec::from_iter(windows).join(","), r#"{"view":{"kind":"count","dedup":"none"}}"#);
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let fields = format!(r#""segments":{},"signals":{signals},"windows":{{{windows}}}"#, serde_json::json!(names));
    run(&mut node, &format!(r#"HOT.DEFINE board {{"default_window":"0",{fields}}}"#));
    for n in 0..20_000 {
        node.clock_ms += 1;
        let segments = String::from_iter(names.map(|name| format!(" IN {name} {n}")));
        run(&mut node, &format!("HOT.VIEW board item-{n} u{segments}"));
    }
    // A thousand a second, each needed for two seconds, and swept twice in its lifetime.
    assert!(item_count(&node) <= 4_000, "{} items", item_count(&node));
}
